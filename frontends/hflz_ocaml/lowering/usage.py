"""Which top-level definitions use which: what the top level calls, what nothing mentions, and what a run can reach."""

from collections.abc import Iterable, Mapping, Sequence

from hflz_chc.graphs import components, reachable
from hflz_ocaml.ir import core
from hflz_ocaml.ir.core import Apply, Binder, Definition, Expression, Function, Let, LibraryFunction, Sealed, Use
from hflz_ocaml.ir.types import arrows


class Usage:
    """The definitions must have their types. `called` has all that the calls of the top level may reach."""

    def __init__(self, definitions: Sequence[Definition], originals: Mapping[Binder, Binder]) -> None:
        self._functions = {binder for binder, original in originals.items() if arrows(original.type)}
        self._definitions = definitions
        bindings = [binding for definition in definitions for binding in definition.bindings]
        self._values = {binder: value for pattern, value in bindings for binder in core.binders(pattern)}
        self._mentions = {
            value: [each for each in core.mentions(value) if each in self._values] for _, value in bindings
        }
        self._edges = {binder: self._mentions[value] for binder, value in self._values.items()}
        evaluated = {value: _evaluated(value) for _, value in bindings}
        inner = [part.definition for parts in evaluated.values() for part in parts if isinstance(part, Let)]
        known = {
            binder: value
            for definition in (*definitions, *inner)
            for pattern, value in definition.bindings
            if (binder := core.plain_variable(pattern))
        }
        calling = [value for value, parts in evaluated.items() if any(_is_call(part, known) for part in parts)]
        storing = [value for value, parts in evaluated.items() if any(isinstance(part, core.Set) for part in parts)]
        self.has_calls = bool(calling)
        self.called = reachable(self._edges, [each for value in calling for each in self._mentions[value]])
        self._stored = [each for value in storing for each in self._mentions[value]]

    def unreached(self, entries: Iterable[Binder]) -> list[Binder]:
        """The user's functions that neither the top level nor these entry points can run."""
        reached = self.called | reachable(self._edges, [*entries, *self._stored])
        return [each for each in self._values if each not in reached and not each.internal and each in self._functions]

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
            stack += core.children(part.definition.bindings[0][1])
        elif not isinstance(part, Function):
            stack += core.children(part)
    return parts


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
        used = [binder for arg in given for binder in core.mentions(arg) if binder in values and not binder.internal]
        own = [each for each in used if arrows(each.type) and not isinstance(values[each], LibraryFunction)]
        return bool(own) and not arrows(application.type)
    if not isinstance(callee, Function):
        return not arrows(application.type)
    return len(given) >= len(core.curried(callee)[0])
