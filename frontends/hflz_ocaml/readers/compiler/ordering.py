"""The blocks whose order of evaluation is not that of the text: recursive modules, and the operands of an application.

Where the order would matter and is not certain, an opaque step comes first.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from hflz_chc.support.graphs import components, reachable
from hflz_ocaml.ir.core import Construct, Definition, Expression, Function, Opaque, Wildcard, plain_variable
from hflz_ocaml.ir.purity import may_work
from hflz_ocaml.ir.traversal import named, walk
from hflz_ocaml.readers.compiler.blocks import Block, Later, forced
from hflz_ocaml.readers.compiler.environment import Module, Unknown
from hflz_ocaml.readers.compiler.signatures import Described
from hflz_ocaml.readers.embedded.scopes import Key, Modelled, Space


def acts(definition: Definition) -> bool:
    """Whether evaluating it may do more than allocate."""
    nodes = [part for _, value in definition.bindings for part in walk(value, into_functions=False)]
    return any(may_work(node) and not isinstance(node, Construct) for node in nodes)


def dependencies(definitions: Sequence[Definition]) -> dict[Definition, list[Definition]]:
    """For each, those among them that it mentions, even in code that was not read."""
    defining = {binder: definition for definition in definitions for binder in definition.binders}
    return {
        definition: [defining[each] for _, value in definition.bindings for each in named(value) if each in defining]
        for definition in definitions
    }


def _opaque_step(at: int, what: str) -> Definition:
    return Definition([(Wildcard(at), Opaque(at, what))])


class Operands(Block):
    """The argument of a functor, and then the functor. Native code may take them in the other order."""

    def __init__(self, at: int) -> None:
        super().__init__()
        self._at = at

    def definitions(self) -> list[Definition]:
        parts = [part.definitions() for part in self.parts]
        whole = [definition for part in parts for definition in part]
        if len(parts) > 1 and all(parts) and all(any(map(acts, part)) for part in parts):
            return [_opaque_step(self._at, "the order of effects in a functor and its argument"), *whole]
        return whole


class Recursion(Block):
    """`module rec`, with a part for each module.

    If the signatures have only functions, OCaml evaluates the modules in order; otherwise it may not. A function of a
    module that has not been evaluated yet raises `Undefined_recursive_module`.
    """

    def __init__(self, at: int) -> None:
        super().__init__()
        self._at = at
        self._declared: list[Described] = []
        self._ties: dict[Expression, int] = {}
        """The uses of a value through the name of a module of the group, with the position of that."""

    def member(self, module: Later, declared: Described, use: Callable[[int, Any], Expression]) -> Module:
        """The module of the last part, as the group's own text sees it."""
        position = len(self.parts) - 1
        self._declared.append(declared)

        def tied(value: Any, at: int) -> Expression:
            self._ties[expression := use(at, value)] = position
            return expression

        return RecursiveModule(module, declared, tied)

    def definitions(self) -> list[Definition]:
        owners = {definition: position for position, part in enumerate(self.parts) for definition in part.definitions()}
        needs = dependencies(list(owners))
        is_plain = self._is_plain(owners, needs)
        ordered = [] if is_plain else [_opaque_step(self._at, "the start of these recursive modules")]
        position = {definition: number for number, definition in enumerate(owners)}
        for group in components(needs):
            ordered += self._joined(sorted(group, key=position.__getitem__), group[0] in needs[group[0]])
        return ordered

    def _joined(self, group: Sequence[Definition], needs_itself: bool) -> list[Definition]:
        bindings = [binding for definition in group for binding in definition.bindings]
        if len(group) == 1 and (group[0].recursive or not needs_itself):
            return list(group)
        # A cycle of mere aliases never gets a value, and a call of it raises `Undefined_recursive_module`.
        is_made = any(isinstance(part, Function | Construct) for _, value in bindings for part in walk(value))
        if is_made and all(plain_variable(pattern) for pattern, _ in bindings) and not any(map(acts, group)):
            return [Definition(bindings, recursive=True)]
        return [Definition([(pattern, self._cyclic(value))]) for pattern, value in bindings]

    def _cyclic(self, value: Expression) -> Opaque:
        node = Opaque(self._at, "a cyclic value of recursive modules")
        node.hidden = list(dict.fromkeys(named(value)))
        return node

    def _is_plain(self, owners: dict[Definition, int], needs: dict[Definition, list[Definition]]) -> bool:
        """Whether the effects happen in the order of the text, and none of them can meet an undefined function."""
        acting, is_in_order = list(filter(acts, owners)), all(map(_has_only_functions, self._declared))
        if not is_in_order and len({owners[each] for each in acting}) > 1:
            return False
        return all(
            is_in_order and self._ties[part] < owners[definition]
            for definition in acting
            for reached in reachable(needs, [definition])
            for _, value in reached.bindings
            for part in walk(value)
            if part in self._ties
        )


def _has_only_functions(module: Described) -> bool:
    env, node = module.signature
    return node[0] == "signature" and all(
        space in ("type constructor", "module type")
        or (space == "value" and env.unit.tree[specification[0]][0] == "arrow" and not specification[1])
        for (space, _), (_, specification) in module.items.items()
    )


class RecursiveModule(Module):
    """In `module rec M : S = M`, the types are those that were `declared`."""

    def __init__(self, module: Later, declared: Module | None, tied: Callable[[Any, int], Expression]) -> None:
        self.identity, self._module, self._declared, self._tied = module, module, declared, tied

    def _inside(self) -> Module:
        found: Module = forced(self._module) or Unknown("a recursive module")
        return found

    def keys(self) -> Iterable[Key]:
        return self._inside().keys()

    def get(self, space: Space, name: str) -> Any:
        found = self._inside().get(space, name)
        if found is None and self._declared and space in ("type constructor", "module type"):
            return self._declared.get(space, name)
        if space == "module" and found is not None:
            part = RecursiveModule(Later(lambda: found), None, self._tied)
            part.identity = found.identity
            return part
        return Modelled(partial(self._tied, found)) if space == "value" else found
