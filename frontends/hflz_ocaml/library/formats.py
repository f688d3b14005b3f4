"""Format literals as values.

A format is a record of its text, two functions, and whether it `substitutes` another with `%(`. Over that the model
writes `Printf`, `Format` and `Scanf`. For `"%d: %a"` and for `" %d"`:

    printer = fun k n f x -> k (fun (is_wanted, is_pretty, put, call) text ->
      let text = if is_wanted then put (put text "text" (format "%d" n)) "text" ": " else text in
      call text (fun out -> f out x))
    scanner = fun k -> k (fun (step, channel, translate) -> step true " %d" 0; let n = scanned_int in fun f -> f n)

So nothing is printed or called until all arguments are given. `text` is what `sprintf` has gathered so far, and the
second argument of `put` is a command of `running/formatters.py`. `step` reads one of the format's `pieces`, and is
told whether that may fail; for the piece -1 it raises `Invalid_argument`. `translate` makes of a reader's exception
the one that `Scanf` raises.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from hflz_ocaml.ir.core import (
    Apply,
    Binder,
    Case,
    Components,
    Constant,
    Construct,
    Expression,
    Function,
    Get,
    If,
    Match,
    Named,
    Opaque,
    Primitive,
    Tuple,
    Use,
    at_field,
    bind,
    temporary,
)
from hflz_ocaml.ir.predefined import FORMAT_RECORD
from hflz_ocaml.ir.types import BOOL, CHAR, FLOAT, INT, STRING, Type
from hflz_ocaml.library.conversions import (
    TYPES,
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
from hflz_ocaml.library.format_syntax import FLOATS, Conversion, Directive, Item, Piece, misuse, parse, pieces

_SIGNS = {INT: b"%i", STRING: b"%s", CHAR: b"%c", BOOL: b"%B", FLOAT: b"%f"}

_Wrapper = Callable[[Expression], Expression]


class Literal(Construct):
    text: bytes


def literal(at: int, text: bytes) -> Literal:
    items = parse(at, text)
    substitutes = any(isinstance(each, Conversion) and each.letter == "(" for each in items)
    fields = Constant(at, text), _Printer(at).of(items), _scanner(at, text, items), Constant(at, substitutes)
    result = Literal(at, fields, FORMAT_RECORD)
    result.text = text
    return result


def _use(binder: Binder) -> Expression:
    return Use(binder.at, binder)


def _call(function: Binder, *args: Expression) -> Expression:
    return Apply(function.at, _use(function), args)


def _function(params: Sequence[Binder], body: Expression) -> Expression:
    return Function(body.at, [Named(each) for each in params], body)


def _wrapped(wrappers: Sequence[_Wrapper], innermost: Expression) -> Expression:
    for wrapper in reversed(wrappers):
        innermost = wrapper(innermost)
    return innermost


class _Printer:
    """`_taking` has what precedes the call of `k`, and `_steps` what precedes the end of the printing."""

    def __init__(self, at: int) -> None:
        self._at = at
        self._sink, self._is_wanted, self._is_pretty, self._put, self._call = [temporary(at) for _ in range(5)]
        self._text = temporary(at)
        self._taking: list[_Wrapper] = []
        self._steps: list[_Wrapper] = []
        self._waiting: list[tuple[bytes, list[Expression]]] = []

    def of(self, items: Sequence[Item]) -> Expression:
        at, k, start, joins_until = self._at, temporary(self._at), self._text, -1
        for index, item in enumerate(items):
            described = description(items, index)
            if isinstance(item, Directive) and (failure := objection(at, item, described)):
                self._do(If(at, _use(self._is_pretty), failure, Tuple(at, ())))
            text = self._conversion(item) if isinstance(item, Conversion) else Constant(at, item.text)
            if text and index <= joins_until and self._waiting:
                self._waiting[-1][1].append(text)
            elif text:
                self._waiting.append((command_for(item), [text]))
            joins_until = max(joins_until, index + len(described))
        self._put_waiting()
        parts = [Named(each) for each in (self._is_wanted, self._is_pretty, self._put, self._call)]
        params = [Named(self._sink, Components(at, parts)), Named(start)]
        run = Function(at, params, _wrapped(self._steps, _use(self._text)))
        return _function([k], _wrapped(self._taking, _call(k, run)))

    def _take(self, *declared: Type) -> Binder:
        """The next argument."""
        param = Named(temporary(self._at))
        param.declared = declared
        self._taking.append(partial(Function, self._at, [param]))
        return param.binder

    def _extend(self, extended: _Wrapper) -> None:
        """A step that makes a new text from the one so far."""
        value, self._text = extended(_use(self._text)), temporary(self._at)
        self._steps.append(partial(bind, self._text, value))

    def _put_waiting(self) -> None:
        at, text = self._at, _use(self._text)
        for command, parts in self._waiting:
            text = _call(self._put, text, Constant(at, command), joined(at, parts))
        if self._waiting:
            self._extend(partial(If, at, _use(self._is_wanted), text))
        self._waiting = []

    def _do(self, step: Expression) -> None:
        self._put_waiting()
        self._steps.append(partial(in_turn, self._at, [step]))

    def _conversion(self, conversion: Conversion) -> Expression | None:
        """Takes its arguments. Returns its text, unless it does something else."""
        at, letter = self._at, conversion.letter
        if is_printed(conversion):
            args = [partial(_use, self._take(type)) for type in argument_types(conversion)]
            self._steps += [partial(in_turn, at, [check]) for check in size_checks(at, conversion, args)]
            return text_of(at, conversion, args)
        if letter == "r":
            self._taking.append(partial(in_turn, at, [Opaque(at, "printing with `%r`")]))
            if not conversion.ignored:
                self._take()
        elif conversion.ignored or letter == "[":
            if letter == "(":
                self._take_arguments(literal(at, conversion.inner))
            elif not conversion.ignored:
                self._take(STRING)
            message = b"Printf: bad conversion %" + (b"_" if conversion.ignored else b"[")
            self._do(Primitive(at, "invalid_arg", [Constant(at, message)]))
        elif letter == "!":
            self._waiting.append((b"flush", [Constant(at, b"")]))
        elif letter == "{":
            self._take_format(conversion.inner)
            return Constant(at, b"".join(_signature(at, conversion.inner)))
        elif letter == "(":
            run = self._take_arguments(_use(self._take_format(conversion.inner)))
            self._put_waiting()
            self._extend(lambda text: _call(run, _use(self._sink), text))
        else:
            function, out = self._take(), temporary(at)
            printing = _function([out], _call(function, _use(out), *([_use(self._take())] if letter == "a" else [])))
            self._put_waiting()
            self._extend(lambda text: _call(self._call, text, printing))
        return None

    def _take_format(self, pattern: bytes) -> Binder:
        """An argument that has the type of the format `pattern`."""
        at, format = self._at, self._take()
        same_type = _function([temporary(at)], If(at, Constant(at, True), _use(format), literal(at, pattern)))
        self._taking.append(partial(in_turn, at, [same_type]))
        return format

    def _take_arguments(self, format: Expression) -> Binder:
        """Those of another format. The result prints them."""
        at, run = self._at, temporary(self._at)
        printer = at_field(Get(at, format), FORMAT_RECORD, FORMAT_RECORD.positions["printer"])
        self._taking.append(lambda rest: Apply(at, printer, [_function([run], rest)]))
        return run


def _signature(at: int, format: bytes) -> Iterator[bytes]:
    """What `%{...%}` prints."""
    for each in parse(at, format):
        if not isinstance(each, Conversion) or each.letter == "!":
            continue
        letter, inner = each.letter.encode(), b"".join(_signature(at, each.inner))
        if each.ignored:
            yield {b"r": b"%_r", b"(": inner}.get(letter, b"")
        elif each.letter in TYPES:
            yield from [_SIGNS.get(type, b"%%%ci" % letter[0]) for type in argument_types(each)]
        else:
            yield b"%" + letter + {b"{": inner + b"%}", b"(": inner + b"%)"}.get(letter, b"")


def is_scanned(conversion: Conversion) -> bool:
    """Whether the model can read it."""
    has_options = b"-" in conversion.flags + conversion.precision or b"*" in conversion.width + conversion.precision
    has_options |= bool(conversion.precision) and conversion.letter not in FLOATS
    return (conversion.letter in TYPES or conversion.letter in "r!") and not has_options


def reading(
    at: int,
    items: Sequence[Item],
    step: Callable[[int, Piece], Expression],
    finish: Callable[[Sequence[Expression]], Expression],
) -> Expression:
    """Make each `step`, which for `%r` gives the value, and then `finish` with the values."""
    steps: list[_Wrapper] = []
    values: list[Expression] = []
    for index, piece in enumerate(pieces(items)):
        conversion, value = piece.conversion, step(index, piece)
        if not conversion or conversion.ignored or conversion.letter == "!":
            steps.append(partial(in_turn, at, [value]))
            continue
        if conversion.letter != "r":
            value = in_turn(at, [value], _scanned(at, conversion))
        steps.append(partial(bind, name := temporary(at), value))
        values.append(_use(name))
    return _wrapped(steps, finish(values))


def _scanned(at: int, conversion: Conversion) -> Expression:
    type = TYPES[conversion.letter]
    if type is not CHAR and type is not BOOL:
        return Primitive(at, f"scanned_{type.name}")
    code = Primitive(at, "scanned_code", [Constant(at, 256 if type is CHAR else 2)])
    return Primitive(at, "char_unchecked", [code]) if type is CHAR else Primitive(at, "=", [code, Constant(at, 1)])


def _scanner(at: int, text: bytes, items: Sequence[Item]) -> Expression:
    k, step, channel, translate, receiver = [temporary(at) for _ in range(5)]
    readers = [temporary(at) for each in items if isinstance(each, Conversion) and each.letter == "r"]
    unused = iter(readers)

    def read(index: int, piece: Piece) -> Expression:
        made = _call(step, Constant(at, piece.may_fail), Constant(at, text), Constant(at, index))
        if not piece.conversion or piece.conversion.letter != "r":
            return made
        value, failure = temporary(at), temporary(at)
        handler = Case(Named(failure), Primitive(at, "raise", [_call(translate, _use(failure))]))
        attempt = Match(at, _call(next(unused), _use(channel)), [Case(Named(value), _use(value))], [handler])
        return in_turn(at, [made], attempt)

    def hand_over(values: Sequence[Expression]) -> Expression:
        return _function([receiver], _call(receiver, *values) if values else _use(receiver))

    def reject(values: Sequence[Expression]) -> Expression:
        message = Constant(at, b'scanf: bad conversion "%s"' % next(filter(None, map(misuse, items))))
        return in_turn(at, [_call(step, Constant(at, True), message, Constant(at, -1))], Primitive(at, "unreachable"))

    if all(is_scanned(each.conversion) for each in pieces(items) if each.conversion):
        body = reading(at, items, read, reject if any(map(misuse, items)) else hand_over)
    else:
        body = Opaque(at, "scanning with this format")
    source = Components(at, [Named(each) for each in (step, channel, translate)])
    return _function([k, *readers], _call(k, Function(at, [source], body)))
