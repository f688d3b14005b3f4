"""Expands the commonest calls with a literal format in place, which gives smaller formulas than the model does."""

from collections.abc import Callable, Sequence

from hflz_ocaml.ir.core import Apply, Constant, Expression, If, Primitive, Tuple, first_literal
from hflz_ocaml.ir.types import STRING, UNIT, Type
from hflz_ocaml.library.conversions import (
    Maker,
    argument_types,
    command_for,
    description,
    in_turn,
    is_printed,
    joined,
    objection,
    size_checks,
    text_of,
)
from hflz_ocaml.library.format_syntax import Conversion, Directive, Item, Piece, parse
from hflz_ocaml.library.formats import Literal, is_scanned, reading

_AFTER_AN_ARGUMENT = ("Printf.fprintf", "Printf.ksprintf", "Format.fprintf")

Model = Callable[[str, int], Expression]
"""Reads a value of the model of the called function's module, for a place."""

Expansion = tuple[list[Type], Callable[..., Expression] | None]
"""The types of the parameters, and a maker of the body unless the call only prints."""


def expansion(name: str, args: list[Expression], model: Model) -> Expansion | None:
    """If there is one, the format among the `args` becomes a plain string."""
    position = int(name in _AFTER_AN_ARGUMENT)
    format = args[position] if len(args) > position else None
    text = format.text if isinstance(format, Literal) else format.value if isinstance(format, Constant) else None
    if format is None or format.declared or not isinstance(text, bytes):
        return None
    items = parse(format.at, text)
    if name == "Scanf.scanf":
        found = _scanning(text, items, model)
    elif name == "Format.fprintf":
        found = _pretty_printing(format.at, items, model)
    elif name == "Printf.fprintf" and not _is_standard(args[0]):
        found = _writing(format.at, items, model)
    else:
        found = _printing(format.at, name, position, items)
    if found:
        args[position] = Constant(format.at, text)
    return found


def _is_standard(channel: Expression) -> bool:
    return isinstance(channel, Primitive) and channel.name == "once" and first_literal(channel) in ("stdout", "stderr")


def _writing(at: int, items: Sequence[Item], model: Model) -> Expansion | None:
    """What goes to a file may be read again, so `fprintf` is `ksprintf` with a function that writes."""
    flushes = [isinstance(each, Conversion) and each.letter == "!" for each in items]
    if any(flushes[:-1]) or not (found := _printing(at, "Printf.ksprintf", 1, items)):
        return None
    types, text = found
    assert text

    def body(at: int, channel: Maker, *given: Maker) -> Expression:
        return text(at, lambda: Apply(at, model("_write", at), [channel(), Constant(at, any(flushes))]), *given)

    return types, body


def _scanning(text: bytes, items: Sequence[Item], model: Model) -> Expansion | None:
    if not all(is_scanned(each) and each.letter != "r" for each in items if isinstance(each, Conversion)):
        return None

    def body(at: int, _: Maker, receiver: Maker) -> Expression:
        def step(index: int, piece: Piece) -> Expression:
            read = model("_read" if piece.may_fail else "_read_surely", at)
            return Apply(at, read, [model("_stdin", at), Constant(at, text), Constant(at, index)])

        return reading(at, items, step, lambda values: Apply(at, receiver(), values) if values else receiver())

    return [STRING, Type()], body


def _printing(at: int, name: str, position: int, items: Sequence[Item]) -> Expansion | None:
    """To `Printf`, a directive is text."""
    is_used, is_pretty = name.endswith("sprintf"), name.startswith("Format")
    directives = [(each, description(items, i)) for i, each in enumerate(items) if isinstance(each, Directive)]
    items = [each for each in items if not isinstance(each, Conversion) or each.letter != "!"]
    conversions = [each for each in items if isinstance(each, Conversion)]
    if not all(map(is_printed, conversions)):
        return None
    if is_pretty and any(is_used or objection(at, *each) for each in directives):
        return None

    def operands(given: Sequence[Maker]) -> list[tuple[Conversion, list[Maker]]]:
        rest = iter(given[position + 1 :])
        return [(each, [next(rest) for _ in argument_types(each)]) for each in conversions]

    def text(at: int, *given: Maker) -> Expression:
        texts = [b""]
        for each in items:
            texts[-1:] = [texts[-1], b""] if isinstance(each, Conversion) else [texts[-1] + each.text]
        parts: list[Expression] = [Constant(at, texts[0])]
        for (conversion, own), after in zip(operands(given), texts[1:], strict=True):
            parts += [text_of(at, conversion, own), Constant(at, after)]
        return Apply(at, given[0](), [joined(at, parts)]) if position else joined(at, parts)

    def failures(at: int, *given: Maker) -> Expression:
        return in_turn(at, [step for conversion, own in operands(given) for step in size_checks(at, conversion, own)])

    types = [type for each in conversions for type in argument_types(each)]
    may_fail = len(types) > len(conversions)
    return [*[Type()] * position, STRING, *types], text if is_used else failures if may_fail else None


def _pretty_printing(at: int, items: Sequence[Item], model: Model) -> Expansion | None:
    types: list[Type] = []
    for each in items:
        if isinstance(each, Directive) and (each.described or objection(at, each, ())):
            return None
        if isinstance(each, Conversion) and each.letter in "at":
            types += [Type() for _ in range(1 + (each.letter == "a"))]
        elif isinstance(each, Conversion) and each.letter != "!":
            if not is_printed(each) or len(argument_types(each)) > 1:
                return None
            types += argument_types(each)

    def body(at: int, formatter: Maker, _: Maker, *given: Maker) -> Expression:
        rest, waiting = iter(given), list[Expression]()
        steps: list[Expression] = [Apply(at, model("_formatter", at), [formatter()])]

        def command(primitive: str, name: bytes, argument: Expression) -> Expression:
            return Primitive(at, primitive, [formatter(), Constant(at, name), argument])

        def pause() -> list[Expression]:
            commands = If(at, Primitive(at, "pretty_keeps_text", [formatter()]), in_turn(at, waiting), Tuple(at, ()))
            waiting.clear()
            return [commands, command("pretty_print", b"pause", Tuple(at, ()))]

        for each in items:
            if not isinstance(each, Conversion):
                waiting.append(command("pretty", command_for(each), Constant(at, each.text)))
            elif each.letter == "!":
                waiting.append(command("pretty", b"flush", Tuple(at, ())))
            elif each.letter not in "at":
                waiting.append(command("pretty", b"text", text_of(at, each, [next(rest)])))
            else:
                call = Apply(at, next(rest)(), [formatter(), *([next(rest)()] if each.letter == "a" else [])])
                call.declared = (UNIT,)
                steps += [*pause(), call]
        return in_turn(at, [*steps, *pause()])

    return [Type(), STRING, *types], body
