"""The dependencies among definitions: what the top level calls, what nothing mentions, and what a run can reach."""

from collections.abc import Iterable, Mapping, Sequence

from hflz_chc.support.graphs import components, reachable
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Apply, Binder, Definition, Expression, Function, Let, LibraryFunction, Sealed, Use
from hflz_ocaml.ir.types import arrows


class Usage:
    """The definitions must have their types."""

    def __init__(self, definitions: Sequence[Definition], originals: Mapping[Binder, Binder]) -> None:
        self._functions = {binder for binder, original in originals.items() if arrows(original.type)}
        self._definitions = definitions
        bindings = [binding for definition in definitions for binding in definition.bindings]
        self._values = {binder: value for pattern, value in bindings for binder in core.binders(pattern)}
        self._mentions = {
            value: [each for each in traversal.mentions(value) if each in self._values] for _, value in bindings
        }
        self._edges = {binder: self._mentions[value] for binder, value in self._values.items()}
        evaluated = {value: _evaluated(value) for _, value in bindings}
        inner = [part.definition for parts in evaluated.values() for part in parts if isinstance(part, Let)]
        known = self._known = core.named_values([*definitions, *inner])
        calling = [value for value, parts in evaluated.items() if any(_is_call(part, known) for part in parts)]
        storing = [value for value, parts in evaluated.items() if any(isinstance(part, core.Set) for part in parts)]
        self.has_calls = bool(calling)
        self._called = reachable(self._edges, [each for value in calling for each in self._mentions[value]])
        self._stored = [each for value in storing for each in self._mentions[value]]

    def is_called(self, function: Binder) -> bool:
        """Whether the top level calls it, perhaps through other functions. To store or return it is no call."""
        if function not in self._called:
            return False
        nodes = [node for value in self._mentions for node in traversal.walk(value)]
        values = core.named_values(node.definition for node in nodes if isinstance(node, Let)) | self._known
        # An edge says that to call one thing is to call the other.
        edges: dict[Binder | Expression, list[Binder | Expression]] = {key: [value] for key, value in values.items()}
        for node in nodes:
            if isinstance(node, Function):
                edges[node] = [*_heads(core.curried(node)[1])]
            elif source := _source(node):
                edges[node] = [source]
            if isinstance(node, Apply):
                callee, given = _callee(node, values)
                for pattern, arg in zip(core.curried(callee)[0] if callee else (), given, strict=False):
                    if param := core.plain_variable(pattern):
                        edges.setdefault(param, []).append(arg)
        return function in reachable(edges, [head for value in self._mentions for head in _heads(value)])

    def unreached(self, entries: Iterable[Binder]) -> list[Binder]:
        """The user's functions that neither the top level nor these entry points can run."""
        reached = self._called | reachable(self._edges, [*entries, *self._stored])
        return [each for each in self._values if each not in reached and not each.internal and each in self._functions]

    def is_mentioned(self, binder: Binder) -> bool:
        return any(binder in each for each in self._mentions.values())

    def unmentioned(self) -> list[Binder]:
        """If nothing would be verified otherwise, a mention in data, as in `let _ = f`, does not count."""
        found = self._unmentioned(self._definitions)
        if found or self.has_calls:
            return found
        return self._unmentioned([each for each in self._definitions if not self._functions.isdisjoint(each.binders)])

    def _unmentioned(self, definitions: Sequence[Definition]) -> list[Binder]:
        """Functions that mention only each other all count, for otherwise none of them would be verified."""
        bindings = [binding for definition in definitions for binding in definition.bindings]
        position = {binder: i for i, (pattern, _) in enumerate(bindings) for binder in core.binders(pattern)}
        used = [[binder for binder in self._mentions[value] if binder in position] for _, value in bindings]
        edges = {i: [position[binder] for binder in each] for i, each in enumerate(used)}
        group = {i: members[0] for members in components(edges) for i in members}
        mentioned = {binder for i, each in enumerate(used) for binder in each if group[position[binder]] != group[i]}
        entered = {group[position[binder]] for binder in mentioned}
        recursive = {binder for definition in definitions if definition.recursive for binder in definition.binders}
        return [
            binder
            for binder, i in position.items()
            if binder in self._functions
            and (group[i] not in entered if binder in recursive else binder not in mentioned)
        ]


def _evaluated(value: Expression) -> list[Expression]:
    """The parts outside functions, where a loop is no function."""
    parts, stack = [], [value]
    while stack:
        parts.append(part := stack.pop())
        if isinstance(part, Let) and core.is_loop(part):
            stack += traversal.children(part.definition.bindings[0][1])
        elif not isinstance(part, Function):
            stack += traversal.children(part)
    return parts


def _heads(value: Expression) -> list[Expression]:
    return [part.function for part in _evaluated(value) if isinstance(part, Apply)]


def _source(function: Expression) -> Binder | Expression | None:
    """Where its code comes from."""
    if isinstance(function, Use | Apply):
        return function.binder if isinstance(function, Use) else function.function
    return function.body if isinstance(function, Let) else function.value if isinstance(function, Sealed) else None


def _callee(call: Apply, values: Mapping[Binder, Expression]) -> tuple[Function | None, list[Expression]]:
    """The function that is applied, if it is known, and all the arguments that it has by then."""
    callee: Binder | Expression | None = call
    given: list[Expression] = []
    while callee is not None and not isinstance(callee, Function):
        given = [*callee.args, *given] if isinstance(callee, Apply) else given
        callee = values.get(callee) if isinstance(callee, Binder) else _source(callee)
    return callee, given


def _is_call(application: Expression, values: Mapping[Binder, Expression]) -> bool:
    """Whether it runs a function of the file. A partial application runs nothing of it."""
    if not isinstance(application, Apply):
        return False
    callee: Expression | None = application
    given: list[Expression] = []
    internal = False
    while isinstance(callee, Apply | Use | Let | Sealed):
        internal = isinstance(callee, Use) and callee.binder.internal
        if isinstance(callee, Apply):
            given += callee.args
            callee = callee.function
        elif isinstance(callee, Use):
            callee = None if internal else values.get(callee.binder)
        else:
            callee = callee.body if isinstance(callee, Let) else callee.value
    if internal or isinstance(callee, LibraryFunction):
        # The library runs a function of the file only if it is given one.
        used = [
            binder for arg in given for binder in traversal.mentions(arg) if binder in values and not binder.internal
        ]
        own = [each for each in used if arrows(each.type) and not isinstance(values[each], LibraryFunction)]
        return bool(own) and not arrows(application.type)
    if not isinstance(callee, Function):
        return not arrows(application.type)
    return len(given) >= len(core.curried(callee)[0])
