"""The input that `Scanf` reads, made up as the run goes: each value is drawn, and then a text is found that gives it.

A read looks at the character after its token. So the input keeps which characters may come next, where `None` is its
end, and a run that would need another gives up.
"""

from collections.abc import Callable, Collection
from operator import index

from hflz_ocaml.ir.numbers import FIXED, INT_BITS, wrapped
from hflz_ocaml.library.conversions import TYPES
from hflz_ocaml.library.format_syntax import COUNTERS, FLOATS, INTEGERS, Conversion, Piece
from hflz_ocaml.running.scanning import BLANKS, DECIMALS, DIGITS, UNLIMITED, Refusal, Scanner, width_of
from hflz_ocaml.running.texts import quoted
from hflz_ocaml.running.values import OutOfFuel, Value

_BYTES = frozenset(range(256))
_ANY = frozenset([*_BYTES, None])
_AFTER_BLANKS, _AFTER_DECIMAL = _ANY - {*BLANKS}, _ANY - {*DECIMALS, *b"_"}
_NUMERAL_STARTS = frozenset(b"-" + DECIMALS)
_LONGEST = 1000
_PREFERRED = b"?xa0 \n" + bytes(range(256))

Draw = Callable[[int | None], Value]
"""Gives any integer, or one from 0 up to a bound. It may be symbolic."""


class Input:
    """While it `is_general`, the draws so far could have given all that a real input can."""

    def __init__(self) -> None:
        self.following: frozenset[int | None] = _ANY
        self.is_used, self.is_general = False, True
        self._parts: list[tuple[bytes, Value]] = []  # Each is a pattern for `%`, so that numbers stay symbolic.

    @property
    def tokens(self) -> int:
        return len(self._parts)

    def text(self, start: int = 0, stop: int | None = None) -> bytes:
        """What has been read, or some of its `tokens`."""
        parts = self._parts[start:stop]
        return b"".join([form % (value if isinstance(value, bytes) else index(value)) for form, value in parts])

    @property
    def rest(self) -> bytes:
        """What must follow that."""
        return b"" if None in self.following else bytes([next(each for each in _PREFERRED if each in self.following)])

    def _add(self, text: bytes) -> None:
        if text:
            self._require({text[0]})
            self._parts.append((b"%s", text))
            self.following = _ANY

    def _require(self, codes: Collection[int | None]) -> None:
        self.following = self.following.intersection(codes)
        if not self.following:
            raise OutOfFuel

    def _skip_blanks(self) -> None:
        if self.following is not _ANY:
            self._add(bytes([each for each in BLANKS if each in self.following][:1]))
        self._require(_AFTER_BLANKS)

    def decide_end(self, is_wanted: bool) -> bool:
        """Whether the input ends here."""
        is_end = None in self.following and (is_wanted or len(self.following) == 1)
        self._require({None} if is_end else _BYTES)
        return is_end

    def fail(self, piece: Piece, kind: int) -> Refusal:
        """Makes the piece fail in that way, before it has read anything but blanks."""
        self.is_general = False
        if piece.before.startswith(b" "):
            self._skip_blanks()
        for code in [each for each in (None, *_PREFERRED) if each in self.following][:8]:
            scanner = Scanner(b"" if code is None else bytes([code]))
            try:
                scanner.read(piece)
            except Refusal as refusal:
                if refusal.kind == kind and not scanner.position:
                    self._require({code})
                    return refusal
        raise OutOfFuel

    def pass_over(self, piece: Piece) -> None:
        """Reads all of it but a value that the program wants."""
        for code in piece.before:
            if code == ord(" "):
                self._skip_blanks()
            else:
                self._add(bytes([code]))
        if (conversion := piece.conversion) and conversion.letter == "!":
            self._require({None})
        elif conversion and conversion.ignored and conversion.letter not in f"{COUNTERS}r":
            self.is_general = False
            self.value(piece, lambda bound: 1)

    def value(self, piece: Piece, draw: Draw) -> Value:
        """A `Token`, or a list with the codes of a string."""
        conversion = piece.conversion
        assert conversion
        letter, width = conversion.letter, width_of(conversion)
        if letter in "di" and width == UNLIMITED and self.following >= _NUMERAL_STARTS:
            self._parts.append((b"%d", number := draw(None)))
            self.following = _AFTER_DECIMAL if letter == "d" else _AFTER_DECIMAL - {*b"xXob"}
            self.is_general &= letter == "d"
            return number
        if letter == "c" and width:
            code = draw(256)
            if not _is_among(code, self.following):
                raise OutOfFuel
            self._parts.append((b"%c", code))
            self.following = _ANY
            return code
        self.is_general = False
        if letter in "s[":
            return self._word(conversion, piece.stop, draw)
        if letter in COUNTERS:
            raise OutOfFuel
        if letter == "c":
            self._require({code := index(draw(256))})
            return code
        text, going_on = self._token(conversion, draw)
        try:
            token = (scanner := Scanner(text)).read(Piece(b"", conversion))
        except Refusal:
            raise OutOfFuel from None
        if scanner.position < len(text):
            raise OutOfFuel
        self._add(text)
        if going_on and len(text) != width:
            self._require(_ANY - {*going_on})
        return token

    def _token(self, conversion: Conversion, draw: Draw) -> tuple[bytes, bytes]:
        """A text, and the characters that would be taken for more of it."""
        letter = conversion.letter[-1]
        if letter in INTEGERS:
            bits = FIXED[name].bits if (name := TYPES[conversion.letter].name) in FIXED else INT_BITS
            number = wrapped(index(draw(None)), bits)
            if letter in "di":
                sign = "+" if ord("0") not in self.following else ""
                return format(number, f"{sign}d").encode(), DECIMALS + b"_xXob"
            return format(number % (1 << bits), letter.replace("u", "d")).encode(), DIGITS["x"] + b"_"
        if letter in FLOATS:
            text = f"{index(draw(None))}.{index(draw(100)):02}"
            text = float(text).hex() if letter in "hH" and len(text) < 20 else text.removesuffix("0")
            return text.encode(), DIGITS["x"] + b"_.pP"
        if letter in "bB":
            return b"true" if draw(2) else b"false", b""
        if letter == "C":
            return quoted(bytes([index(draw(256))]), "'").encode(), b""
        return quoted(bytes([index(_letter(draw)) for _ in range(index(draw(_LONGEST)))]), '"').encode(), b""

    def _word(self, conversion: Conversion, stop: int | None, draw: Draw) -> list[Value]:
        width, is_range = width_of(conversion), conversion.letter == "["
        taken = (conversion.characters if is_range else _BYTES - set(BLANKS if stop is None else ())) - {stop}
        codes: list[Value] = []
        for _ in range(index(draw(min(width + 1, _LONGEST)))):
            if not (possible := taken & self.following):
                break
            code = _letter(draw)
            codes.append(code if _is_among(code, possible) else next(each for each in _PREFERRED if each in possible))
            self._parts.append((b"%c", codes[-1]))
            self.following = _ANY
        if stop is not None and (is_range or len(codes) < width):
            if stop in self.following:
                self._add(bytes([stop]))
            else:
                self._require({None})
        elif len(codes) < width:
            self._require(_ANY - taken)
        return codes


def _letter(draw: Draw) -> Value:
    """The least draw gives `a`."""
    return (draw(256) + ord("a")) % 256


def _is_among(code: Value, codes: Collection[int | None]) -> bool:
    """By intervals, which keeps a symbolic code so."""
    if isinstance(code, int):
        return code in codes
    ends = [each for each in range(257) if (each in codes) != (each - 1 in codes)]
    return any(low <= code < high for low, high in zip(ends[::2], ends[1::2], strict=True))
