"""Implement `Scanf` on a text, with the messages of its failures."""

import re
from collections.abc import Callable, Collection

from hflz_ocaml.library.format_syntax import COUNTERS, FLOATS, INTEGERS, Conversion, Piece
from hflz_ocaml.running.texts import quoted
from hflz_ocaml.running.values import OutOfFuel

BLANKS, DECIMALS = b" \t\n\r", b"0123456789"
DIGITS = {"x": DECIMALS + b"abcdefABCDEF", "X": DECIMALS + b"abcdefABCDEF", "o": DECIMALS[:8], "b": b"01"}
UNLIMITED = 1 << 62

END_OF_FILE, SCAN_FAILURE, FAILURE = 1, 2, 3

_BASES = {"x": "hexadecimal", "X": "hexadecimal", "o": "octal", "b": "binary"}
_ESCAPES = dict(zip(b"\\'\"ntbr", b"\\'\"\n\t\b\r", strict=True))
_UNSIGNED = rb"[0-9][0-9_]*(?=[.eE])(\.[0-9][0-9_]*|\.)?([eE][-+]?[0-9][0-9_]*)?(?![eE])"
_HEXADECIMAL = rb"0[xX][0-9a-fA-F]+(\.[0-9a-fA-F]*)?([pP][-+]?[0-9]+)?(?![pP_.0-9a-fA-F])"

Token = bytes | int | None
"""A numeral as `int_of_string` or `float_of_string` takes it, a string, the code of a character, or a count."""


class Refusal(Exception):
    """`kind` says which exception OCaml raises."""

    def __init__(self, kind: int, message: str = "") -> None:
        self.kind, self.message = kind, message


def width_of(conversion: Conversion) -> int:
    """A lone `0` is a width."""
    return int(conversion.width) if conversion.width else 0 if b"0" in conversion.flags else UNLIMITED


def _shown(code: int) -> str:
    return quoted(bytes([code]), "'")


class Scanner:
    """`position` counts what has been read. Where OCaml's result is not modelled, the run gives up."""

    def __init__(self, text: bytes) -> None:
        self._text, self.position = text, 0
        self._seen = self._tokens = 0  # A line counts as read as soon as its end has been looked at.
        self._left, self._token = UNLIMITED, bytearray()

    def peek(self) -> int | None:
        self._seen = self.position + 1
        return self._text[self.position] if self.position < len(self._text) else None

    @property
    def is_untouched(self) -> bool:
        return not self._seen or not self._text

    def _next(self) -> int:
        if (code := self.peek()) is None:
            raise Refusal(END_OF_FILE)
        return code

    def _skip(self) -> int:
        code = self._next()
        self.position, self._left = self.position + 1, self._left - 1
        return code

    def _accept(self, codes: Collection[int]) -> bool:
        if not self._left or (code := self.peek()) is None or code not in codes:
            return False
        self._token.append(self._skip())
        return True

    def _expect(self, code: int) -> None:
        if (found := self._next()) != code:
            raise Refusal(SCAN_FAILURE, f"looking for {_shown(code)}, found {_shown(found)}")
        self._skip()

    def read(self, piece: Piece) -> Token:
        for code in piece.before:
            if code == ord(" "):
                while (found := self.peek()) is not None and found in BLANKS:
                    self._skip()
                continue
            if code == ord("\n") and self._next() == ord("\r"):
                self._skip()
            self._expect(code)
        if not (conversion := piece.conversion):
            return None
        if conversion.letter in COUNTERS:
            lines = self._text.count(b"\n", 0, self._seen)
            return {"l": lines, "n": self.position}.get(conversion.letter, self._tokens)
        if conversion.letter == "!" and self.peek() is not None:
            raise Refusal(SCAN_FAILURE, "end of input not found")
        if conversion.letter in "!r":
            return None
        if conversion.letter == "c" and not width_of(conversion):
            return self._next()
        self._left, self._token = UNLIMITED if conversion.letter in "cCbB" else width_of(conversion), bytearray()
        token = self._convert(conversion, piece.stop)
        self._tokens += 1
        return token

    def _convert(self, conversion: Conversion, stop: int | None) -> Token:
        letter = conversion.letter[-1]
        if letter in INTEGERS:
            return self._integer(letter)
        if letter in "FhH":
            return self._literal_float(conversion)
        if letter in FLOATS:
            return self._float(int(b"0" + conversion.precision.lstrip(b".+")) if conversion.precision else UNLIMITED)
        if letter in "bB":
            return self._boolean()
        if letter == "[":
            return self._range(conversion.characters - {stop}, stop)
        readers: dict[str, Callable[[], Token]] = {
            "s": lambda: self._word(stop),
            "S": self._quoted_string,
            "c": self._skip,
            "C": self._quoted_character,
        }
        return readers[letter]()

    def _more_digits(self, digits: bytes) -> None:
        while self._accept(digits + b"_"):
            self._token = self._token.removesuffix(b"_")

    def _digits(self, base: str = "d") -> None:
        self._need_room("digits" if base in DIGITS else "decimal digits")
        if (found := self._next()) not in (digits := DIGITS.get(base, DECIMALS)):
            kind = f"valid {_BASES[base]}" if base in _BASES else "decimal"
            raise Refusal(SCAN_FAILURE, f"character {_shown(found)} is not a {kind} digit")
        self._more_digits(digits)

    def _need_room(self, what: str) -> None:
        if not self._left:
            raise Refusal(SCAN_FAILURE, f"scanning of {what} failed: the specified length was too short for token")

    def _sign(self) -> None:
        if self._next() in b"+-":
            self._token.append(self._skip())

    def _integer(self, letter: str) -> bytes:
        if letter in "di":
            self._sign()
        if letter == "i" and self._next() == ord("0"):
            self._token.append(self._skip())
            if self._accept(b"xXob"):
                self._digits(chr(self._token[-1]))
            else:
                self._more_digits(DECIMALS)
        else:
            self._digits(letter)
        return (b"" if letter in "di" else b"0" + letter.encode()) + self._token.removeprefix(b"+")

    def _float(self, precision: int) -> bytes:
        self._sign()
        self._more_digits(DECIMALS)
        if self._accept(b"."):
            spare, self._left = max(self._left - precision, 0), min(self._left, precision)
            if self._accept(DECIMALS):
                self._more_digits(DECIMALS)
            self._left += spare
        if self._accept(b"eE"):
            self._sign()
            self._digits()
        return bytes(self._token)

    def _literal_float(self, conversion: Conversion) -> bytes:
        """Only well-formed numerals are modelled."""
        form = rb"[-+]?(%s|%s)" % (_HEXADECIMAL, _UNSIGNED if conversion.letter == "F" else _HEXADECIMAL)
        found = re.compile(form).match(self._text, self.position)
        if not found or self._left != UNLIMITED or conversion.precision:
            raise OutOfFuel
        if conversion.letter == "F" and b"x" in found[0].lower() and not re.search(rb"[.pP]", found[0]):
            raise OutOfFuel
        self.position = found.end()
        if (following := self.peek()) is not None and following in DECIMALS + b"._":
            raise OutOfFuel
        return found[0]

    def _boolean(self) -> int:
        if (first := self._next()) not in b"tf":
            raise Refusal(SCAN_FAILURE, f"the character {_shown(first)} cannot start a boolean")
        self._left = len("true" if first == ord("t") else "false")
        if (word := self._word(None)) not in (b"true", b"false"):
            raise Refusal(SCAN_FAILURE, f"invalid boolean '{word.decode('latin-1')}'")
        return int(word == b"true")

    def _word(self, stop: int | None) -> bytes:
        while self._left and (code := self.peek()) is not None and (stop is not None or code not in BLANKS):
            if self._skip() == stop:
                break
            self._token.append(code)
        return bytes(self._token)

    def _range(self, codes: Collection[int], stop: int | None) -> bytes:
        while self._accept(codes):
            pass
        if self.peek() is not None and stop is not None:
            self._expect(stop)
        return bytes(self._token)

    def _inside(self, what: str) -> int:
        self._need_room(what)
        if (code := self.peek()) is None:
            message = f"scanning of {what} failed: premature end of file occurred before end of token"
            raise Refusal(SCAN_FAILURE, message)
        return code

    def _escape(self) -> int:
        """After a backslash."""
        if (code := self._inside("a Char")) in _ESCAPES:
            return _ESCAPES[self._skip()]
        if code not in DECIMALS + b"x":
            raise Refusal(SCAN_FAILURE, f"illegal escape character {_shown(code)}")
        escape = self._text[self.position : self.position + 3]
        if not re.fullmatch(rb"[01][0-9][0-9]|2[0-4][0-9]|25[0-5]|x[0-9a-fA-F]{2}", escape) or self._left < 3:
            raise OutOfFuel
        self.position, self._left = self.position + 3, self._left - 3
        return int(escape) if escape.isdigit() else int(escape[1:], 16)

    def _quoted_character(self) -> int:
        self._expect(ord("'"))
        self._inside("a Char")
        code = self._escape() if (first := self._skip()) == ord("\\") else first
        self._inside("a Char")
        self._expect(ord("'"))
        return code

    def _quoted_string(self) -> bytes:
        self._expect(ord('"'))
        while self._inside("a String") != ord('"'):
            if (code := self._skip()) != ord("\\"):
                self._token.append(code)
            elif self._inside("a String") == ord("\r"):
                raise OutOfFuel
            elif self._next() == ord("\n"):
                self._skip()
                while self._inside("a String") == ord(" "):
                    self._skip()
            else:
                self._token.append(self._escape())
        self._skip()
        return bytes(self._token)
