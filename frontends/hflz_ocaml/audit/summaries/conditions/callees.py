"""Resolve the calls whose callee is statically known, and find the functions that may be stored in data."""

from collections import defaultdict
from collections.abc import Iterable

from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Apply, Binder, Definition, Expression, Function, Let, Pattern, Use
from hflz_ocaml.ir.types import arrows
from hflz_ocaml.ir.units import Reading

_Callee = tuple[Function, int]
"""A function, and how many arguments it has been given."""


class Callees:
    """A function is `stored` unless it is only called with all its arguments, or passed to parameters that are.

    A node is `indirect` if evaluating it may call a value that is neither a known function nor a parameter.
    """

    def __init__(self, reading: Reading) -> None:
        self.stored: dict[Function, None] = {}
        self.indirect: set[Expression] = set()
        self._shapes: dict[Function, tuple[list[Pattern], Expression]] = {}
        self._free: dict[Function, list[Binder]] = {}
        self._known: dict[Binder, _Callee] = {}
        self._counts: dict[Binder, set[int]] = {}
        """For each parameter, the numbers of arguments with which it is used. With none, it may be stored."""
        self._passed: dict[Binder, list[tuple[Binder | _Callee | None, Expression]]] = defaultdict(list)
        self._top = {binder for unit in reading.units for binder in unit.binders}
        self._handed: list[tuple[_Callee, Expression]] = []
        for unit in reading.units:
            self._define(unit)
        for export in reading.exports.values():
            self._use(self._meaning(export.binder), len(arrows(export.type)), Use(0, export.binder))
        for code in reading.unread.values():
            self._store_all(code.hidden or (), code)
        # A function that is passed on gets arguments that the text does not show.
        self.indirect.update([node for callee, node in self._handed if self.calls_parameter(*callee)])

    def shape(self, function: Function) -> tuple[list[Pattern], Expression]:
        if function not in self._shapes:
            self._shapes[function] = core.curried(function)
        return self._shapes[function]

    def free(self, function: Function) -> list[Binder]:
        return traversal.free_binders(function, self._free)

    def calls_parameter(self, function: Function, start: int = 0) -> bool:
        names = [core.plain_variable(each) for each in self.shape(function)[0][start:]]
        return any(any(self._counts.get(name, ())) for name in names if name)

    def _meaning(self, binder: Binder) -> Binder | _Callee | None:
        return self._known.get(binder) or (binder if binder in self._counts else None)

    def _define(self, definition: Definition) -> None:
        for pattern, value in definition.bindings if definition.recursive else ():
            if isinstance(value, Function) and (name := core.plain_variable(pattern)):
                self._known[name] = value, 0
                self._declare(value)
        for pattern, value in definition.bindings:
            found, name = self._walk(value), core.plain_variable(pattern)
            if name and isinstance(found, tuple) and (isinstance(value, Function) or not definition.recursive):
                self._known[name] = found
            else:
                self._use(found, 0, value)

    def _declare(self, function: Function) -> None:
        for param in self.shape(function)[0]:
            if name := core.plain_variable(param):
                self._counts.setdefault(name, set())

    def _walk(self, node: Expression) -> Binder | _Callee | None:
        """The parameter or function that is its value, if that is plain."""
        while isinstance(node, Let):
            self._define(node.definition)
            node = node.body
        if isinstance(node, Use):
            return self._meaning(node.binder)
        if isinstance(node, Function):
            self._declare(node)
            body = self.shape(node)[1]
            self._use(self._walk(body), 0, body)
            return node, 0
        if isinstance(node, Apply):
            return self._apply(node)
        if isinstance(node, core.Opaque):
            self._store_all(node.hidden or (), node)
        for child in traversal.children(node):
            if found := self._walk(child):
                self._use(found, 0, node)
        return None

    def _apply(self, node: Apply) -> _Callee | None:
        callee, args = self._walk(node.function), [self._walk(arg) for arg in node.args]
        params = self.shape(callee[0])[0][callee[1] :] if isinstance(callee, tuple) else []
        for position, arg in enumerate(args):
            if position < len(params) and (name := core.plain_variable(params[position])):
                self._passed[name].append((arg, node))
                for count in list(self._counts[name]):
                    self._use(arg, count, node)
                if isinstance(arg, tuple):
                    self._handed.append((arg, node))
            else:
                self._use(arg, 0, node)
        if isinstance(callee, tuple) and len(args) < len(params):
            return callee[0], callee[1] + len(args)
        if not isinstance(node.function, core.Opaque):
            self._use(callee, len(args), node)
        return None

    def _use(self, value: Binder | _Callee | None, count: int, node: Expression) -> None:
        if isinstance(value, Binder):
            if count not in self._counts[value]:
                self._counts[value].add(count)
                for arg, call in list(self._passed[value]):
                    self._use(arg, count, call)
            return
        missing = len(self.shape(value[0])[0]) - value[1] if value else 0
        if count > missing:
            self.indirect.add(node)
        if value and count < missing and value[0] not in self.stored:
            self.stored[value[0]] = None
            names = [name for each in self.shape(value[0])[0] if (name := core.plain_variable(each))]
            self._store_all([*names, *[each for each in self.free(value[0]) if each not in self._top]], node)

    def _store_all(self, binders: Iterable[Binder], node: Expression) -> None:
        for binder in binders:
            self._use(self._meaning(binder), 0, node)
