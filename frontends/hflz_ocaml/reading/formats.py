"""Expand the calls of `Printf` and `Format`, whose types depend on a literal format."""

import re
from collections.abc import Callable, Sequence
from functools import reduce

from hflz_ocaml.core import Apply, Constant, Expression, Primitive, unsupported
from hflz_ocaml.types import BOOL, CHAR, INT, STRING, Type

FORMATTERS = {
    **dict.fromkeys(["Printf.printf", "Printf.eprintf", "Format.printf", "Format.eprintf"], (0, False)),
    **dict.fromkeys(["Printf.sprintf", "Format.sprintf", "Format.asprintf"], (0, True)),
    "Printf.fprintf": (1, False),
    "Printf.ksprintf": (1, True),
}
"""For each, the position of the format, and whether the text is used."""

_CONVERSIONS = {b"dixXou": INT, b"bB": BOOL, b"sS": STRING, b"cC": CHAR}


def formatter(at: int, name: str, args: Sequence[Expression]) -> tuple[list[Type], Callable[..., Expression] | None]:
    """The types of the parameters, and a maker of the body unless the call only prints."""
    position, used = FORMATTERS[name]
    format = args[position] if len(args) > position else None
    if not isinstance(format, Constant) or not isinstance(format.value, bytes):
        raise unsupported(at, "printing with a format that is not a string literal")
    if used and name.startswith("Format") and b"@" in format.value:
        raise unsupported(format.at, "pretty-printing to a string")
    texts, conversions, types = [b""], list[bytes](), [*[Type()] * position, STRING]
    for index, piece in enumerate(re.split(rb"(%[-+ #0-9*.]*.?)", format.value, flags=re.DOTALL)):
        type = next((type for letters, type in _CONVERSIONS.items() if piece[-1:] in letters), None)
        if index % 2 == 0 or piece in (b"%%", b"%@", b"%!", b"%,"):
            texts[-1] += piece[1:].strip(b"!,") if index % 2 else piece
        elif type is None or (used and not re.fullmatch(rb"%(-?\*|[^*.]*).", piece)):
            raise unsupported(format.at, f"the conversion `{piece.decode('ascii', 'replace')}`")
        else:
            texts, conversions, types = [*texts, b""], [*conversions, piece], [*types, *[INT] * piece.count(b"*"), type]
    if not used:
        return types, None

    def text(at: int, *given: Callable[[], Expression]) -> Expression:
        values = (each() for each in given[position + 1 :])
        pieces: list[Expression] = [Constant(at, texts[0])]
        for conversion, after in zip(conversions, texts[1:], strict=True):
            before, star, letter = conversion.partition(b"*")
            width = [Primitive(at, "format", [Constant(at, b"%d"), next(values)])] if star else []
            spelled = _joined(at, [Constant(at, before), *width, *[Constant(at, letter)] * bool(star)])
            pieces += [Primitive(at, "format", [spelled, next(values)]), Constant(at, after)]
        whole = _joined(at, pieces)
        return Apply(at, given[0](), [whole]) if position else whole

    return types, text


def _joined(at: int, texts: Sequence[Expression]) -> Expression:
    return reduce(lambda left, right: Primitive(at, "^", [left, right]), texts)
