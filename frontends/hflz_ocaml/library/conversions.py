"""The arguments that a conversion takes in printing, and the expression for its text.

OCaml accepts flags, widths and precisions that mean nothing, such as those of `%+5.2c`. They are dropped here, so the
primitive `format` gets only those that count.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce

from hflz_ocaml.ir.core import Constant, Expression, If, Opaque, Primitive, Tuple, Wildcard, let
from hflz_ocaml.ir.primitives import MAX_STRING_LENGTH
from hflz_ocaml.ir.types import BOOL, CHAR, FLOAT, INT, INT32, INT64, NATIVEINT, STRING, Type
from hflz_ocaml.library.format_syntax import COUNTERS, FLOATS, INTEGERS, Conversion, Directive, Item, Text, box

Maker = Callable[[], Expression]
"""Makes a use of an argument."""

TYPES = {
    **dict.fromkeys(INTEGERS + COUNTERS, INT),
    **dict.fromkeys(FLOATS, FLOAT),
    **dict.fromkeys("bB", BOOL),
    **dict.fromkeys("sS[", STRING),
    **dict.fromkeys("cC", CHAR),
    **{size + each: type for size, type in {"l": INT32, "L": INT64, "n": NATIVEINT}.items() for each in INTEGERS},
}
"""For the conversions of plain values."""


def is_printed(conversion: Conversion) -> bool:
    """Whether it prints a plain value."""
    return conversion.letter in TYPES and conversion.letter != "[" and not conversion.ignored


def argument_types(conversion: Conversion) -> list[Type]:
    """Each `*` takes an integer, before the value."""
    return [*[INT] * _spelling(conversion).count(b"*"), TYPES[conversion.letter]]


def _spelling(conversion: Conversion) -> bytes:
    letter, _, flags, width, precision, _, _ = conversion
    type = TYPES[letter]
    if letter in COUNTERS or letter in "cC[":
        return b"%u" if letter in COUNTERS else b"%" + letter.encode()
    if type is STRING or type is BOOL:
        # For want of a width, it takes its precision as one. A lone `0` is a width.
        is_left = b"-" in flags
        if not width and (is_left or b"0" not in flags):
            is_left, width = is_left or b"-" in precision, precision.lstrip(b".+-0")
        flags, precision = (b"-" if is_left else b""), b""
    elif precision and type is not FLOAT:
        flags = flags.replace(b"0", b"")
    return b"%" + flags + width + precision + letter.encode()


def text_of(at: int, conversion: Conversion, args: Sequence[Maker]) -> Expression:
    first, *rest = _spelling(conversion).split(b"*")
    parts: list[Expression] = [Constant(at, first)]
    for size, after in zip(args, rest, strict=False):
        parts += [_formatted(at, b"%d", size()), Constant(at, after)]
    return Primitive(at, "format", [joined(at, parts), args[-1]()])


def size_checks(at: int, conversion: Conversion, args: Sequence[Maker]) -> Iterator[Expression]:
    """A text that is only printed is made just if a `*` asks for more than a string can hold."""
    for size in args[:-1]:
        for amount in size(), Primitive(at, "-", [Constant(at, 0), size()]):
            too_long = Primitive(at, "exceeds", [amount, Constant(at, MAX_STRING_LENGTH)])
            yield If(at, too_long, in_turn(at, [text_of(at, conversion, args)]), Tuple(at, ()))


def command_for(item: Item) -> bytes:
    """The command of a formatter that prints its text."""
    return b"directive" if isinstance(item, Directive) else b"text"


def description(items: Sequence[Item], index: int) -> Sequence[Item]:
    """Of the box or tag that the item at `index` may open."""
    item = items[index]
    return items[index + 1 : index + 1 + item.described] if isinstance(item, Directive) else ()


def objection(at: int, directive: Directive, described: Sequence[Item]) -> Expression | None:
    """What `Format` does in place of opening a box or a tag whose description it rejects, or may reject."""
    if not all(isinstance(each, Text) or (isinstance(each, Conversion) and is_printed(each)) for each in described):
        return Opaque(at, "a directive or a printer in the description of a box or tag")
    if not directive.text.startswith(b"@["):
        return None
    if described:
        # A number that is printed plainly is a good indentation if only the kind of the box is around it.
        numbers = [Conversion("d"), Conversion("i")]
        texts = [each.text if isinstance(each, Text) else b"-1" if each in numbers else b"?" for each in described]
        found = box(b"".join(texts)[1:-1])
        return None if found and found[1] == -1 else Opaque(at, "a computed description of a box")
    if box(text := directive.text[3:-1]):
        return None
    message = [Constant(at, b"invalid box description "), _formatted(at, b"%S", Constant(at, text))]
    return Primitive(at, "failwith", [joined(at, message)])


def in_turn(at: int, steps: Sequence[Expression], last: Expression | None = None) -> Expression:
    rest = last or Tuple(at, ())
    for step in reversed(steps):
        rest = let(Wildcard(at), step, rest)
    return rest


def _formatted(at: int, conversion: bytes, value: Expression) -> Expression:
    return Primitive(at, "format", [Constant(at, conversion), value])


def joined(at: int, texts: Sequence[Expression]) -> Expression:
    return reduce(lambda left, right: Primitive(at, "^", [left, right]), texts)
