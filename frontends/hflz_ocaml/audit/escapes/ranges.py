"""A syntactic range analysis: find the expression that defines a value, and bounds on it.

This holds in every context, with unbounded integers and with the machine's.
"""

import operator
import re
from collections.abc import Callable, Sequence

from hflz_ocaml.audit.verdicts.sites import answer
from hflz_ocaml.ir import core
from hflz_ocaml.ir.core import Binder, Expression, Pattern, Primitive, plain_variable
from hflz_ocaml.ir.primitives import MAX_ARRAY_LENGTH, MAX_INT, MAX_STRING_LENGTH, MIN_INT

Range = tuple[int, int]
"""The least and the greatest value. False is 0 and true is 1."""

_LENGTHS = ("string_length", "bytes_length", "array_length")
_FIXED = {
    **dict.fromkeys(["string_length", "bytes_length"], (0, MAX_STRING_LENGTH)),
    **dict.fromkeys(["array_length", "list_length", "map_cardinal"], (0, MAX_ARRAY_LENGTH)),
    "char_code": (0, 255),
}
_MONOTONE: dict[str, Callable[[int, int], int]] = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_ORDERS: dict[str, Callable[[int, int], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_BINARY = frozenset([*_MONOTONE, *_ORDERS, "=", "<>", "land", "lsr", "asr", "/", "mod"])
_SIZED = re.compile(r"\.(make|create|init|really_input)(_float|_matrix|_string)?$")
"""The library functions whose caller chooses a size."""


def inlined(call: core.Apply) -> core.Function | None:
    """The library function that it gives exactly its arguments. Nothing else can call that."""
    function = call.function
    return function if isinstance(function, core.LibraryFunction) and len(function.params) == len(call.args) else None


class Ranges:
    def __init__(self) -> None:
        self._definitions: dict[Binder, Expression] = {}
        self._known: dict[Expression, Range | None] = {}

    def define(self, pattern: Pattern, value: Expression) -> None:
        """The pattern is never matched with anything else."""
        if binder := plain_variable(pattern):
            self._definitions[binder] = value

    def origin(self, node: Expression) -> Expression:
        """An expression that computes the value of this one."""
        while True:
            if isinstance(node, core.Use) and node.binder in self._definitions:
                node = self._definitions[node.binder]
            elif isinstance(node, core.Apply) and (function := inlined(node)):
                for param, arg in zip(function.params, node.args, strict=True):
                    self.define(param, arg)
                node = function.body
            elif isinstance(node, core.Let):
                node = node.body
            else:
                return node

    def decides(self, condition: Expression) -> bool | None:
        found = self.of(condition)
        return bool(found[0]) if found and found[0] == found[1] else None

    def is_within(self, node: Expression, low: int, high: int) -> bool:
        found = self.of(node)
        return found is not None and low <= found[0] and found[1] <= high

    def is_nonzero(self, node: Expression) -> bool:
        found = self.of(node)
        return found is not None and not found[0] <= 0 <= found[1]

    def length(self, node: Expression) -> int | None:
        """Of a string or an array that is written out."""
        node = self.origin(node)
        if isinstance(node, core.Constant) and isinstance(node.value, bytes):
            return len(node.value)
        return len(node.args) if isinstance(node, Primitive) and node.name == "array_literal" else None

    def of(self, node: Expression) -> Range | None:
        if node not in self._known:
            self._known[node] = self._find(self.origin(node), node)
        return self._known[node]

    def _find(self, node: Expression, asked: Expression) -> Range | None:
        if isinstance(node, core.Constant):
            return (int(node.value),) * 2 if isinstance(node.value, int) else None
        if node is not asked:
            return self.of(node)
        if isinstance(node, Primitive):
            return self._primitive(node)
        if not isinstance(node, core.If):
            return None
        if (choice := self.decides(node.condition)) is not None:
            return self.of(node.then if choice else node.otherwise)
        one = self.of(node.then)
        other = one and self.of(node.otherwise)
        return (min(one[0], other[0]), max(one[1], other[1])) if one and other else None

    def _primitive(self, node: Primitive) -> Range | None:
        if node.name in _BINARY:
            right = self.of(node.args[1])
            left = self.of(node.args[0]) if right or node.name == "land" else None
            return _combined(node.name, left, right) if left and right else _masked(node.name, [left, right])
        if node.name in _LENGTHS and (length := self.length(node.args[0])) is not None:
            return length, length
        if node.name == "exceeds" and _SIZED.search(node.library):
            size, limit = self.of(node.args[0]), self.of(node.args[1])
            return _combined(">", size, limit) if size and limit else None
        known = answer(node)
        return _FIXED.get(node.name) if known is None else (int(known),) * 2


def _masked(name: str, operands: Sequence[Range | None]) -> Range | None:
    masks = [each[1] for each in operands if each and each[0] >= 0]
    return (0, min(masks)) if name == "land" and masks else None


def _combined(name: str, left: Range, right: Range) -> Range | None:
    if name in _MONOTONE:
        ends = [_MONOTONE[name](one, other) for one in left for other in right]
        return (min(ends), max(ends)) if min(ends) >= MIN_INT and max(ends) <= MAX_INT else None
    if name in _ORDERS:
        ends = [int(_ORDERS[name](one, other)) for one in left for other in right]
        return min(ends), max(ends)
    if name in ("=", "<>"):
        is_apart, is_same = left[1] < right[0] or right[1] < left[0], len({*left, *right}) == 1
        return (int(is_same == (name == "=")),) * 2 if is_apart or is_same else None
    if name == "land" or left[0] < 0 or right[0] < 1:
        return _masked(name, [left, right])
    if name == "/":
        return left[0] // right[1], left[1] // right[0]
    if name == "mod":
        return 0, right[1] - 1
    return (left[0] >> right[1], left[1] >> right[0]) if right[1] < 63 else None
