"""Analyse the side effects of a contract's clause, and whether a function depends on global state."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from hflz_ocaml.contracts.by_type import can_change
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Apply, Binder, Definition, Expression, Function, Let, Match, Primitive, Use
from hflz_ocaml.ir.coverage import covers, is_exhaustive
from hflz_ocaml.ir.primitives import CHOICES, PRIMITIVES
from hflz_ocaml.ir.purity import works
from hflz_ocaml.ir.types import Type, constituents

_WRITTEN = {
    **dict.fromkeys(["array_set", "array_set_unchecked", "bytes_set", "bytes_set_unchecked", "bytes_fill"], 0),
    **dict.fromkeys(["bytes_blit", "bytes_blit_string"], 2),
}
_ALLOCATING = ("array_make", "array_literal", "bytes_create", "bytes_make")
_ENDING = ("raise", "failwith", "invalid_arg", "assert false")
_OUTSIDE = frozenset([*CHOICES, "exit", "ask", "seed", "scan_text", "scan_input"]) - {"quantified"}


class Effects:
    def __init__(self, units: Sequence[Definition]) -> None:
        self.values = {
            binder: value for unit in units for pattern, value in unit.bindings for binder in core.binders(pattern)
        }
        self._units = units
        self._recursive = {binder for unit in units if unit.recursive for binder in unit.binders}

    def _reached(self, root: Expression) -> list[Expression]:
        """Its nodes, and those of the code that it may call."""
        nodes, seen = list(traversal.walk(root)), set[Binder]()
        for node in nodes:
            if isinstance(node, Use) and node.binder in self.values and node.binder not in seen:
                seen.add(node.binder)
                nodes += traversal.walk(self.values[node.binder]) if _may_hold_code(node.binder) else ()
        return nodes

    def is_state(self, binder: Binder) -> bool:
        value = self.values.get(binder)
        if value is None or isinstance(value, Function):
            return False
        return can_change(binder.type) or (works(value) and _may_hold_code(binder))

    def reads_state(self, root: Expression) -> bool:
        return any(
            self.is_state(node.binder) if isinstance(node, Use) else isinstance(node, Primitive) and node.name == "once"
            for node in self._reached(root)
        )

    def may_raise(self, root: Expression) -> bool:
        return any(map(_may_raise, self._reached(root)))

    def recursions(self, root: Expression) -> list[str]:
        """The names of the functions and loops that it may run, and that need not end."""
        nodes = self._reached(root)
        found = [node.binder for node in nodes if isinstance(node, Use) and node.binder in self._recursive]
        local = [node.definition for node in nodes if isinstance(node, Let) and node.definition.recursive]
        found += [binder for each in local for binder in each.binders]
        return [binder.name for binder in found if not core.surely_ends(binder)]

    @cached_property
    def _has_none(self) -> bool:
        """Whether no code of the program writes or takes input."""
        nodes = [node for unit in self._units for _, value in unit.bindings for node in traversal.walk(value)]
        names = {node.name for node in nodes if isinstance(node, Primitive)}
        return names.isdisjoint([*_WRITTEN, *_OUTSIDE]) and not any(isinstance(node, core.Set) for node in nodes)

    def is_pure(self, root: Expression, given: Iterable[Type]) -> bool:
        """It may write only to what it has allocated itself. It looks at values of the `given` types.

        A function inside one of those, or inside a mutable variable, may be any of the program.
        """
        nodes = self._reached(root)
        state = [node.binder for node in nodes if isinstance(node, Use) and self.is_state(node.binder)]
        unknown = constituents([*given, *[each.type for each in state if can_change(each.type)]])
        if any(part.name == "->" for part in unknown) and not self._has_none:
            return False
        freshness = _Freshness(nodes, {each: value for each, value in self.values.items() if not self.is_state(each)})
        primitives = [node for node in nodes if isinstance(node, Primitive)]
        written = [node.args[_WRITTEN[node.name]] for node in primitives if node.name in _WRITTEN]
        written += [node.record for node in nodes if isinstance(node, core.Set)]
        return _OUTSIDE.isdisjoint([node.name for node in primitives]) and all(map(freshness.is_fresh, written))


def _may_hold_code(binder: Binder) -> bool:
    return any(part.name in ("->", "") or part.name.startswith("_") for part in constituents([binder.type]))


def _may_raise(node: Expression) -> bool:
    if isinstance(node, Primitive) and node.name in ("/", "mod"):
        return not (isinstance(node.args[1], core.Constant) and node.args[1].value)
    if isinstance(node, Primitive):
        return bool(PRIMITIVES[node.name].raises) or node.name in ("raise", "opaque")
    if isinstance(node, Match):
        return not is_exhaustive(node)
    return isinstance(node, Let) and not all(covers([pattern]) for pattern in traversal.patterns(node))


class _Freshness:
    """Whether an expression among these nodes surely gives something that they have allocated."""

    def __init__(self, nodes: Sequence[Expression], known: dict[Binder, Expression]) -> None:
        self._values, self._seen = known, set[Expression]()
        for node in nodes:
            if isinstance(node, Let):
                self._bind(node.definition.bindings)
            elif isinstance(node, Match):
                self._bind([(case.pattern, node.subject) for case in node.cases])
        calls = [(node, callee) for node in nodes if isinstance(node, Apply) and (callee := self._callee(node))]
        heads = {call.function for call, _ in calls}
        named = {value for value in self._values.values() if isinstance(value, Function)}
        loose = [node for node in nodes if node not in heads and node not in named and isinstance(node, Use | Function)]
        escaping = set(map(self._function, loose))
        self._arguments: dict[Binder, list[Expression]] = {}
        for call, callee in calls:
            for param, arg in zip(callee.params, call.args, strict=True):
                if callee not in escaping and (binder := core.plain_variable(param)):
                    self._arguments.setdefault(binder, []).append(arg)

    def _bind(self, bindings: Iterable[tuple[core.Pattern, Expression]]) -> None:
        for pattern, value in bindings:
            if binder := core.plain_variable(pattern):
                self._values[binder] = value

    def _function(self, node: Expression | None) -> Function | None:
        node = self._values.get(node.binder) if isinstance(node, Use) else node
        return node if isinstance(node, Function) else None

    def _callee(self, call: Apply) -> Function | None:
        callee = self._function(call.function)
        return callee if callee and len(callee.params) == len(call.args) else None

    def is_fresh(self, node: Expression) -> bool:
        if node in self._seen:  # The first that is not fresh ends all questions.
            return True
        self._seen.add(node)
        match node:
            case core.Construct():
                return True
            case Primitive():
                return node.name in (*_ALLOCATING, *_ENDING)
            case Use() if node.binder in self._values:
                return self.is_fresh(self._values[node.binder])
            case Use():
                return node.binder in self._arguments and all(map(self.is_fresh, self._arguments[node.binder]))
            case Let():
                return self.is_fresh(node.body)
            case core.If():
                return self.is_fresh(node.then) and self.is_fresh(node.otherwise)
            case Match():
                return all(self.is_fresh(case.body) for case in (*node.cases, *node.handlers))
            case Apply():
                return (callee := self._callee(node)) is not None and self.is_fresh(callee.body)
        return False
