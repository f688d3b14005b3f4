"""Expand the calls of `Printf` and `Format`, whose types depend on a literal format.

OCaml accepts flags, widths and precisions that mean nothing, such as those of `%+5.2c`. They are dropped here, so the
primitive `format` gets only those that count.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from hflz_ocaml.ir.core import (
    Apply,
    Constant,
    Expression,
    If,
    Primitive,
    ProgramError,
    Tuple,
    Wildcard,
    let,
    unsupported,
)
from hflz_ocaml.ir.primitives import MAX_INT, MAX_STRING_LENGTH, MIN_INT
from hflz_ocaml.ir.types import BOOL, CHAR, INT, STRING, Type

FORMATTERS = {
    **dict.fromkeys(["Printf.printf", "Printf.eprintf", "Format.printf", "Format.eprintf"], (0, False)),
    **dict.fromkeys(["Printf.sprintf", "Format.sprintf", "Format.asprintf"], (0, True)),
    "Printf.fprintf": (1, False),
    "Printf.ksprintf": (1, True),
}
"""For each, the position of the format, and whether the text is used."""

_Maker = Callable[[], Expression]
"""Makes a use of an argument."""

_TYPES = {
    bytes([letter]): type
    for letters, type in {b"dixXou": INT, b"bB": BOOL, b"sS": STRING, b"cC": CHAR}.items()
    for letter in letters
}
_TEXTS = {b"%": b"%", b"@": b"@", b"!": b"", b",": b""}
_UNSUPPORTED_LETTERS = b"aeEfFgGhHlLnNrt{(["

_CONVERSION = rb"(?s)%(_?)([-+ #0]*)(\*|[0-9]*)(\.(?:\*|[-+]?[0-9]*))?(.?)"
_DIRECTIVE = rb"(?s)%_?[-+ #0-9*.]*.|@([\[{])<([^>]*)>|@[^%]"
_BOX = rb"[ \t]*(?:b|h|v|hv|hov)?[ \t]*(?:(-?)0*([0-9]{1,19})|%[di])?[ \t]*"


class _Conversion(NamedTuple):
    """Each `*` in `spelling` takes an integer, before the value."""

    spelling: bytes
    type: Type

    @property
    def types(self) -> list[Type]:
        return [*[INT] * self.spelling.count(b"*"), self.type]

    def text(self, at: int, args: Sequence[_Maker]) -> Expression:
        first, *rest = self.spelling.split(b"*")
        pieces: list[Expression] = [Constant(at, first)]
        for size, after in zip(args, rest, strict=False):
            pieces += [_formatted(at, b"%d", size()), Constant(at, after)]
        return Primitive(at, "format", [_joined(at, pieces), args[-1]()])


def formatter(at: int, name: str, args: Sequence[Expression]) -> tuple[list[Type], Callable[..., Expression] | None]:
    """The types of the parameters, and a maker of the body unless the call only prints."""
    position, used = FORMATTERS[name]
    format = args[position] if len(args) > position else None
    if not isinstance(format, Constant) or not isinstance(format.value, bytes):
        raise unsupported(at, "printing with a format that is not a string literal")
    texts, conversions = _pieces(format.at, format.value)
    is_pretty = name.startswith("Format") and b"@" in format.value
    if used and is_pretty:
        raise unsupported(format.at, "pretty-printing to a string")
    bad_boxes = list(_bad_boxes(format.at, format.value)) if is_pretty else []
    types = [*[Type()] * position, STRING, *[type for each in conversions for type in each.types]]

    def operands(given: Sequence[_Maker]) -> list[tuple[_Conversion, list[_Maker]]]:
        rest = iter(given[position + 1 :])
        return [(each, [next(rest) for _ in each.types]) for each in conversions]

    def text(at: int, *given: _Maker) -> Expression:
        pieces: list[Expression] = [Constant(at, texts[0])]
        for (conversion, own), after in zip(operands(given), texts[1:], strict=True):
            pieces += [conversion.text(at, own), Constant(at, after)]
        whole = _joined(at, pieces)
        return Apply(at, given[0](), [whole]) if position else whole

    def failures(at: int, *given: _Maker) -> Expression:
        steps = [step for conversion, own in operands(given) for step in _size_checks(at, conversion, own)]
        for box in bad_boxes[:1]:
            message = [Constant(at, b"invalid box description "), _formatted(at, b"%S", Constant(at, box))]
            steps.append(Primitive(at, "failwith", [_joined(at, message)]))
        return _in_turn(at, steps)

    may_fail = bad_boxes or any(b"*" in each.spelling for each in conversions)
    return types, text if used else failures if may_fail else None


def _pieces(at: int, format: bytes) -> tuple[list[bytes], list[_Conversion]]:
    """The texts around the conversions, and the conversions. To `Printf`, a directive with `@` is text."""
    texts, conversions, end = [b""], [], 0
    for found in re.finditer(_CONVERSION, format):
        texts[-1] += format[end : found.start()]
        end = found.end()
        ignored, flags, width, precision, letter = found.groups(b"")
        spelled = found[0].decode("ascii", "replace")
        if not letter:
            raise ProgramError(at, f"invalid format: it ends in the middle of `{spelled}`")
        if letter not in _TYPES and letter not in _TEXTS and letter not in _UNSUPPORTED_LETTERS:
            raise ProgramError(at, f"invalid format: there is no conversion `{spelled}`")
        if letter == b"c" and width == b"*":
            raise ProgramError(at, f"invalid format: `{spelled}` cannot take a width")
        for digits in re.findall(rb"[1-9][0-9]*", found[0]):
            if len(digits) > 18 or int(digits) > MAX_STRING_LENGTH:
                raise ProgramError(at, f"invalid format: a number in `{spelled}` exceeds the length of any string")
        if letter in _TEXTS:
            texts[-1] += _TEXTS[letter]
        elif ignored or letter not in _TYPES:
            raise unsupported(at, f"the conversion `{spelled}`")
        else:
            texts.append(b"")
            conversions.append(_Conversion(b"%" + _options(flags, width, precision, letter) + letter, _TYPES[letter]))
    texts[-1] += format[end:]
    return texts, conversions


def _options(flags: bytes, width: bytes, precision: bytes, letter: bytes) -> bytes:
    """The part of them that counts."""
    if _TYPES[letter] is CHAR:
        return b""
    if _TYPES[letter] is INT:
        return (flags.replace(b"0", b"") if precision else flags) + width + precision
    # For want of a width, a string or a Boolean takes its precision as one. A lone `0` is a width.
    is_left = b"-" in flags
    if not width and (is_left or b"0" not in flags):
        is_left, width = is_left or b"-" in precision, precision.lstrip(b".+-0")
    return b"-" * is_left + width


def _bad_boxes(at: int, format: bytes) -> Iterator[bytes]:
    """The descriptions of boxes that `Format` rejects when it comes to print them."""
    for found in re.finditer(_DIRECTIVE, format):
        bracket, description = found.groups(b"")
        box = re.fullmatch(_BOX, description)
        if b"@" in description or (bracket == b"[" and not box and b"%" in description):
            raise unsupported(at, f"the computed description `{found[0].decode('ascii', 'replace')}`")
        if bracket == b"[" and not (box and MIN_INT <= int(b"0".join(box.groups(b""))) <= MAX_INT):
            yield description


def _size_checks(at: int, conversion: _Conversion, args: Sequence[_Maker]) -> Iterator[Expression]:
    """A text that is only printed is made just if a `*` asks for more than a string can hold."""
    for size in args[:-1]:
        for amount in size(), Primitive(at, "-", [Constant(at, 0), size()]):
            too_long = Primitive(at, "exceeds", [amount, Constant(at, MAX_STRING_LENGTH)])
            yield If(at, too_long, _in_turn(at, [conversion.text(at, args)]), Tuple(at, ()))


def _in_turn(at: int, steps: Sequence[Expression]) -> Expression:
    rest: Expression = Tuple(at, ())
    for step in reversed(steps):
        rest = let(Wildcard(at), step, rest)
    return rest


def _formatted(at: int, conversion: bytes, value: Expression) -> Expression:
    return Primitive(at, "format", [Constant(at, conversion), value])


def _joined(at: int, texts: Sequence[Expression]) -> Expression:
    return reduce(lambda left, right: Primitive(at, "^", [left, right]), texts)
