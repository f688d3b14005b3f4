"""A coarse account of what an expression may do, for telling whether its order beside another one matters."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

from hflz_chc.support.graphs import reachable
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Apply, Expression, Function, Primitive
from hflz_ocaml.ir.coverage import covers, is_exhaustive
from hflz_ocaml.ir.primitives import CHOICES, ON_BYTES, ON_FORMATS, ORDERINGS, PRIMITIVES
from hflz_ocaml.ir.types import BOOL, CHAR, INT, STRING, UNIT, constituents

_Effect = tuple[str, Hashable]
"""`read` or `write` with a field, `array`, `bytes` or `None` for anything; or `stop`, `loop` or `event`.

A draw writes to `draws`, since a replay gives its results in order.
"""

_STOP, _LOOP, _READ_ANY, _EVENT = ("stop", None), ("loop", None), ("read", None), ("event", None)


class Effects:
    def __init__(self, nodes: Sequence[Expression], has_types: bool) -> None:
        self._has_types = has_types
        definitions = [node.definition for node in nodes if isinstance(node, core.Let)]
        self._functions = [node for node in nodes if isinstance(node, Function)]
        self._recursive = {value for each in definitions if each.recursive for _, value in each.bindings}
        self._named = core.named_values(definitions)
        self._of_calls: dict[Function | None, set[_Effect]] = {}

    def conflict(self, one: Expression, other: Expression) -> bool:
        first, second = self._of(one), self._of(other)
        return _disturbs(first, second) or _disturbs(second, first)

    def _of(self, expression: Expression) -> set[_Effect]:
        own, callees = self._direct(expression)
        for callee in callees - self._of_calls.keys():
            reached = reachable(self._callees, [callee])
            self._of_calls[callee] = {effect for each in reached if each for effect in self._bodies[each][0]}
            self._of_calls[callee] |= set() if self._recursive.isdisjoint(reached) else {_LOOP}
        return own.union(*[self._of_calls[callee] for callee in callees])

    @cached_property
    def _bodies(self) -> dict[Function, tuple[set[_Effect], set[Function | None]]]:
        return {function: self._direct(core.curried(function)[1]) for function in self._functions}

    @cached_property
    def _callees(self) -> dict[Function | None, Sequence[Function | None]]:
        """An unknown function, `None`, may be any."""
        return {None: self._functions, **{function: list(each[1]) for function, each in self._bodies.items()}}

    def _direct(self, expression: Expression) -> tuple[set[_Effect], set[Function | None]]:
        parts = list(traversal.walk(expression, into_functions=False))
        own = {effect for part in parts for effect in _own(part, self._has_types)}
        callees = {callee for part in parts if isinstance(part, Apply) for callee in self._called(part)}
        return own | ({_LOOP} if None in callees else set()), callees

    def _called(self, call: Apply) -> list[Function | None]:
        head = call.function
        while isinstance(head, core.Let | core.Sealed):
            head = head.body if isinstance(head, core.Let) else head.value
        function = self._named.get(head.binder) if isinstance(head, core.Use) else head
        if not isinstance(function, Function):
            return [None]
        missing = len(core.curried(function)[0]) - len(call.args)
        return [] if missing > 0 else [function] if missing == 0 else [function, None]


def _own(node: Expression, has_types: bool) -> Iterator[_Effect]:
    if isinstance(node, core.Get | core.Set) and node.constructor.fields[node.position].mutable:
        yield "write" if isinstance(node, core.Set) else "read", (node.constructor, node.position)
    elif isinstance(node, core.Construct) and node.base and node.constructor.is_mutable:
        yield _READ_ANY
    elif isinstance(node, Primitive):
        if PRIMITIVES[node.name].raises or node.name in (
            "raise",
            "exit",
            "undefined",
            "opaque",
            "ask",
            "failed",
            "fits",
        ):
            yield _STOP
        if node.name in CHOICES or node.name in ("ask", "mark"):
            yield "write", "draws"
        if node.name == "mark":
            yield _EVENT
        if node.name.startswith(("array_get", "array_set", "string_of_array")):
            yield "write" if "set" in node.name else "read", "array"
        if node.name in ON_FORMATS and not PRIMITIVES[node.name].pure:
            yield "write", "draws"
        if node.name in ON_BYTES and node.name not in ("bytes_create", "bytes_make", "bytes_length"):
            yield "write" if PRIMITIVES[node.name].types[-1] is UNIT else "read", "bytes"
        if node.name in ORDERINGS and not (has_types and node.args[0].type.resolved() in (INT, BOOL, CHAR, STRING)):
            yield _READ_ANY
            if not has_types or any(part.name == "->" for part in constituents([node.args[0].type])):
                yield _STOP
    elif isinstance(node, core.Match | core.Let):
        if not (is_exhaustive(node) if isinstance(node, core.Match) else covers(traversal.patterns(node)[-1:])):
            yield _STOP
        for part in traversal.all_patterns([node]):
            if isinstance(part, core.Cells) or (isinstance(part, core.Constructed) and part.constructor.is_mutable):
                yield _READ_ANY


def _disturbs(first: set[_Effect], second: set[_Effect]) -> bool:
    written = {place for kind, place in first if kind == "write"}
    if not written.isdisjoint([place for _, place in second]):
        return True
    if (written and _STOP in second) or (written - {"draws"} and _READ_ANY in second):
        return True
    return (_STOP in first or _EVENT in first) and (_STOP in second or _LOOP in second)
