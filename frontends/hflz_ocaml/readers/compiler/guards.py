"""The failures of the run-time system's C functions, for audits. Each call is preceded by checks from `runtime.ml`."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from hflz_ocaml.ir.core import Apply, Binder, Constant, Expression, ForeignCode, If, Primitive, Use, Wildcard, let
from hflz_ocaml.ir.traversal import walk
from hflz_ocaml.ir.types import INT, Type, arrows, function_type
from hflz_ocaml.readers.compiler.declarations import revealed
from hflz_ocaml.readers.compiler.environment import World

_RANGES = {
    **dict.fromkeys(["caml_ml_input", "caml_ml_output_bytes"], ("in_bytes", 1)),
    **dict.fromkeys(["caml_md5_bytes", "caml_output_value_to_buffer"], ("in_bytes", 0)),
    "caml_ml_output": ("in_string", 1),
    "caml_md5_string": ("in_string", 0),
}
"""The functions that trust a range, with its check and the position of the text, which its start and length follow."""

_FIRSTS = {"c_layout": 0, "fortran_layout": 1}

_Operand = Callable[[], Expression]
_Check = tuple[str, Sequence[_Operand]]


def guarded(world: World, name: str, type: Callable[[], Type], params: Sequence[Binder], call: Apply) -> Expression:
    """The `call` of a primitive, or of a value of `Bigarray` by its path, with all its `params`."""
    args = [partial(Use, call.at, each) for each in params]
    if name in _RANGES:
        check, start = _RANGES[name]
        checks: list[_Check] = [(check, args[start : start + 3])] if len(args) >= start + 3 else []
    else:
        is_wanted = args and re.match(r"%?caml_(ba|bigstring)_|Bigarray\.", name)
        checks = _Bigarrays(call, type(), args).checks(name) if is_wanted else []
    whole: Expression = call
    for check, operands in reversed(checks):
        function = world.internal_value(f"Runtime.{check}", call.at)
        for part in walk(function):
            if isinstance(part, Primitive):
                part.library = name
        whole = let(Wildcard(call.at), Apply(call.at, function, [each() for each in operands]), whole)
    return whole


class _Bigarrays:
    """The type of the first argument may show its layout and its number of dimensions."""

    def __init__(self, call: Apply, type: Type, args: Sequence[_Operand]) -> None:
        self._at, self._code, self._args = call.at, call.function, args
        self._shown = shown = revealed(arrows(revealed(type))[0].args[0])
        layout = revealed(shown.args[2]) if len(shown.args) == 3 else shown
        self._known_first = _FIRSTS.get(layout.name) if layout.declaration else None
        rank = re.search(r"Array([123])\.$", shown.declaration.prefix) if shown.declaration else None
        self._rank = int(rank[1]) if rank else 0

    def checks(self, name: str) -> list[_Check]:
        args, axes = self._args, range(1, self._rank + 1)
        if found := re.fullmatch(r"%caml_ba_(unsafe_)?(?:ref|set)_([123])", name):
            check, indices = "unchecked_index" if found[1] else "index", enumerate(args[1 : int(found[2]) + 1], 1)
            return [(check, [self._first, self._size(axis), self._number(1), each]) for axis, each in indices]
        if (found := re.fullmatch(r"%caml_bigstring_[gs]et(16|32|64)(u?)", name)) and args[1:]:
            width = self._number(int(found[1]) // 8)
            return [("unchecked_index" if found[2] else "index", [self._number(0), self._size(1), width, args[1]])]
        if found := re.fullmatch(r"Bigarray\.Array([123])\.(create|init)", name):
            return [("dimension", [each]) for each in args[2 : int(found[1]) + 2]]
        if name == "caml_ba_sub" and len(args) == 3 and axes and (self._rank == 1 or self._known_first is not None):
            assert isinstance(self._code, ForeignCode)
            self._code.cuts_first_axis = self._rank == 1 or not self._known_first
            return [("part", [self._first, self._size(self._rank if self._known_first else 1), *args[1:]])]
        if name == "caml_ba_blit" and len(args) == 2:
            return [("same_dimension", [self._size(axis), self._size(axis, 1)]) for axis in axes]
        return []

    def _number(self, number: int) -> _Operand:
        return partial(Constant, self._at, number)

    def _first(self) -> Expression:
        if self._known_first is not None:
            return Constant(self._at, self._known_first)
        layout = Apply(self._at, ForeignCode(self._at, "the C function `caml_ba_layout`", True), [self._args[0]()])
        return If(self._at, Primitive(self._at, "proving"), layout, Constant(self._at, 0))  # Runs have the C layout.

    def _size(self, axis: int, position: int = 0) -> _Operand:
        def size() -> Expression:
            code = ForeignCode(self._at, f"the C function `%caml_ba_dim_{axis}`", True)
            code.signature = function_type([self._shown], INT)
            return Apply(self._at, code, [self._args[position]()])

        return size
