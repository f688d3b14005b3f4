"""The meaning in a run of the primitives of `Format` and `Scanf`."""

from collections.abc import Callable, Hashable
from functools import lru_cache, partial
from operator import index
from typing import Any

from hflz_ocaml.ir.core import Primitive
from hflz_ocaml.ir.numbers import FIXED, INT_BITS
from hflz_ocaml.ir.numerals import parse_float, parse_integer
from hflz_ocaml.ir.primitives import CHOICES
from hflz_ocaml.library.conversions import TYPES
from hflz_ocaml.library.format_syntax import FLOATS, INTEGERS, Piece, parse, pieces
from hflz_ocaml.running.formatters import Formatter
from hflz_ocaml.running.machine import Machine
from hflz_ocaml.running.scanned_input import Input
from hflz_ocaml.running.scanning import FAILURE, Refusal, Scanner, Token
from hflz_ocaml.running.values import CHARS, STRING, TUPLE, UNIT, OutOfFuel, Value, string, text_of

_STANDARD_FORMATTERS = 3
"""`std_formatter`, `err_formatter` and `str_formatter`, of which only the last keeps its text."""

_BYTES_PER_FUEL = 4


def operation(machine: Machine, primitive: Primitive) -> Callable[..., Value]:
    def operate(*operands: Value) -> Value:
        machine.formats = formats = machine.formats or Formats(machine)
        machine.spend(1)
        if primitive.name.startswith("scanned_"):
            return formats.scanned(primitive)
        return getattr(formats, primitive.name)(*operands)

    return operate


@lru_cache(maxsize=256)
def _pieces(format: bytes) -> list[Piece]:
    return pieces(parse(0, format))


def _plain(value: Value) -> Any:
    if not isinstance(value, tuple):
        return index(value)
    return tuple(map(_plain, value[1:])) if value[0] is TUPLE else text_of(value)


class Formats:
    """The formatters and the sources of a run. Programs know them by number. `input` is the standard one.

    Each public method but `scanned` is the primitive of its name.
    """

    def __init__(self, machine: Machine) -> None:
        self.input, self._machine = Input(), machine
        self._formatters = [Formatter(each == 2, self._spend) for each in range(_STANDARD_FORMATTERS)]
        self._scanners: dict[int, Scanner] = {}
        self._changes, self._inputs = 0, 1
        self._reader: int | None = None
        self._last: tuple[int, Piece] = 0, Piece(b"")
        self._value: Value = None
        self._refusal = ""

    @property
    def state(self) -> Hashable:
        """If it is the same at two times, the program cannot tell them apart by what it does here."""
        return self._changes, self.input.following

    def _spend(self, length: int) -> None:
        self._machine.spend(length // _BYTES_PER_FUEL)

    def _change(self) -> None:
        self._changes += 1
        self._machine.effects += 1

    def pretty_new(self, unit: Value) -> int:
        self._formatters.append(Formatter(True, self._spend))
        return len(self._formatters) - 1

    def _known(self, formatter: Value) -> Formatter:
        """A formatter that a caller makes up is not known."""
        if type(formatter[1]) is not int or not 0 <= formatter[1] < len(self._formatters):
            raise OutOfFuel
        return self._formatters[formatter[1]]

    def pretty_keeps_text(self, formatter: Value) -> bool:
        return self._known(formatter).keeps_text

    def pretty(self, formatter: Value, command: Value, args: Value) -> Value:
        self._change()
        self._spend(len(args) if isinstance(args, tuple) else 0)
        self._known(formatter).obey(text_of(command), _plain(args))
        return UNIT

    def pretty_print(self, formatter: Value, command: Value, args: Value) -> Value:
        return self.pretty(formatter, command, args) if self._known(formatter).keeps_text else UNIT

    def pretty_number(self, formatter: Value, question: Value) -> int:
        return self._known(formatter).number(text_of(question))

    def pretty_string(self, formatter: Value, question: Value) -> Value:
        return string(self._known(formatter).string(text_of(question)))

    def scan_new(self, text: Value) -> int:
        self._spend(len(text))
        self._scanners[len(self._scanners) + 1] = Scanner(text_of(text))
        return len(self._scanners)

    def scan_new_input(self, unit: Value) -> int:
        self._inputs += 1
        return -self._inputs

    def _claim(self, source: int) -> None:
        """A buffer on the standard input reads ahead, so a run can follow only one. It follows no file."""
        if source <= 0 and self._machine.outside and not self._machine.outside.files.is_open(0):
            raise OutOfFuel
        if source <= 0 and self._reader is None:
            self._reader, self.input.is_used = source, True
        if source == -1 or (source <= 0 and source != self._reader) or source > len(self._scanners):
            raise OutOfFuel

    def _piece(self, source: int, format: Value, position: int) -> Piece:
        self._claim(source)
        piece, (last_source, last) = _pieces(text_of(format))[position], self._last
        is_open = last_source == source and last.conversion and last.conversion.letter in "s[" and last.stop is None
        if is_open and not position and piece.before.startswith(b"@"):
            raise OutOfFuel  # After `^^`, the `@` may mark the end of the string that has just been read.
        self._last = source, piece
        return piece

    def scan_text(self, source: int, format: Value, position: int) -> int:
        piece, scanner = self._piece(source, format, position), self._scanners[source]
        self._change()
        try:
            self._value = _value(piece, scanner.read(piece))
        except Refusal as refusal:
            self._refusal = refusal.message
            return refusal.kind
        return 0

    def scan_input(self, source: int, format: Value, position: int) -> Value:
        self.input.pass_over(self._piece(source, format, position))
        return UNIT

    def scan_failure(self, source: int, format: Value, position: int, kind: int) -> Value:
        self._refusal = self.input.fail(self._piece(source, format, position), kind).message
        return UNIT

    def scan_message(self, unit: Value) -> Value:
        return string(self._refusal.encode("latin-1"))

    def scan_position(self, source: int) -> int:
        return self._scanners[source].position if source > 0 else len(self.input.text())

    def scan_is_at(self, source: int, is_end: bool) -> bool:
        self._claim(source)
        if source <= 0 and is_end:
            node = self._machine.node
            assert isinstance(node, Primitive)
            return self.input.decide_end(bool(self._machine.choose(node, 2)))
        if source <= 0:
            raise OutOfFuel
        self._change()
        return self._scanners[source].peek() is None if is_end else self._scanners[source].is_untouched

    def scanned(self, node: Primitive) -> Value:
        """The value of the piece that has just been read."""
        source, piece = self._last
        if source <= 0:
            return _value(piece, self.input.value(piece, partial(self._machine.choose, node)))
        if node.name in CHOICES:
            self._machine.on_question()  # The formula has a choice here, and the run has none.
        return self._value


def _value(piece: Piece, token: Token | list[Value]) -> Value:
    if isinstance(token, list):
        return STRING, *[CHARS[code] if isinstance(code, int) else code for code in token]
    if not isinstance(token, bytes) or not piece.conversion:
        return token
    letter, name = piece.conversion.letter, TYPES[piece.conversion.letter].name
    if letter[-1] not in INTEGERS + FLOATS:
        return string(token)
    kind = FIXED.get(name)
    number = parse_float(token) if letter in FLOATS else parse_integer(token, kind.bits if kind else INT_BITS)
    if number is None:
        raise Refusal(FAILURE, f"{name.capitalize()}.of_string" if kind else f"{name}_of_string")
    return kind(number) if kind else number
