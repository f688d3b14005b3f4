"""Numbers and texts for arguments: boundary values, the constants of the code, and what calls have returned."""

import math
import re
from collections.abc import Sequence
from random import Random
from typing import Any

from hflz_ocaml.audit.witnesses.checker.programs import HUGE, Scalar
from hflz_ocaml.ir.numbers import FIXED, INT_BITS, SURROGATES, limits, wrapped
from hflz_ocaml.ir.primitives import MAX_INT, MAX_STRING_LENGTH, MIN_INT

KINDS = ("int", "bool", "char", "float", "Uchar.t", *FIXED)
LONGEST_TEXT = 70_000

_SMALL = (0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 3, 3, -1, -1, 4, 5, 7, 8, -2, 10)
_BOUNDARIES = (16, 31, 32, 63, 64, 100, 127, 128, 255, 256, 1000, 65535, 65536, 10**6, -100, -(10**6), HUGE, -HUGE)
_HUGE = (MAX_INT, MAX_INT, MAX_INT, MIN_INT, MAX_INT - 1, MAX_INT // 2 + 1, 1 << 31, 1 << 32, MAX_STRING_LENGTH + 1)
_FLOATS = (
    0.0,
    0.0,
    1.0,
    1.0,
    -1.0,
    0.5,
    2.0,
    -0.5,
    1.5,
    100.0,
    1e-9,
    1e9,
    1e19,
    -1e19,
    1e300,
    math.nan,
    math.inf,
    -math.inf,
)
_CHARACTERS = b'aaab0019 AZzf-.,:/=%\\"\n\0\0\x01\x7f\x80\xc3\xe2\xf0\xff\xff'
_NUMERALS = (b"0", b"1", b"-1", b"12", b"00", b"256", b"99999", b"0x", b"1.5", b"9" * 10, b"9" * 20)
_FIELD = re.compile(rb"([0-9A-Za-z]+)")
_LONG = (17, 33, 65, 129, 200, 257, 300, 1025)
_LONGEST_WORD, _MOST_LEARNT = 32, 200


def fitted(kind: str, number: Any) -> Scalar:
    """The value of this kind that is closest to the number, in some sense."""
    if kind == "float":
        return Scalar(kind, float(number))
    number = int(number) if math.isfinite(number) else 0
    if kind in ("bool", "char"):
        return Scalar(kind, bool(number % 2) if kind == "bool" else number % 256)
    if kind == "Uchar.t":
        return Scalar(kind, number if 0 <= number <= 0x10FFFF and number not in SURROGATES else 0x10FFFF)
    return Scalar(kind, wrapped(number, FIXED[kind].bits if kind in FIXED else INT_BITS))


class Literals:
    """`huge_share` is that of the integers which are huge."""

    def __init__(self, random: Random, constants: Sequence[Any]) -> None:
        self._random, self.huge_share = random, 0.0
        self._numbers = [int(each) for each in constants if isinstance(each, int)] or [0]
        self._floats = [each for each in constants if isinstance(each, float)] or [0.0]
        self._words = [each for each in constants if isinstance(each, bytes) and _is_word(each)] or [b"a"]
        self._characters = b"".join([each for each in self._words if len(each) == 1]) or b"".join(self._words)
        self._separators = bytes([each for each in self._characters if not bytes([each]).isalnum()]) or b" "
        self._learnt: list[bytes] = []

    def learn(self, value: bytes | int) -> None:
        """Of a text or a number that the library has made, or that has been of use."""
        known: list[Any] = self._learnt if isinstance(value, bytes) else self._numbers
        if value not in known:
            known.append(value)
        if len(self._learnt) > _MOST_LEARNT:
            del self._learnt[self._random.randrange(_MOST_LEARNT)]

    def scalar(self, kind: str) -> Scalar:
        random = self._random
        if kind in ("bool", "char"):
            return Scalar(kind, random.random() < 0.5 if kind == "bool" else self.character())
        if kind == "float" and (dice := random.random()) < 0.8:
            return Scalar(kind, random.choice(_FLOATS if dice < 0.65 else self._floats))
        if kind == "Uchar.t":
            return fitted(kind, random.choice((self.character(), 0x7FF, 0x800, 0xFFFF, 0x10000, -1, self.integer())))
        if kind in FIXED and random.random() < self.huge_share:
            return Scalar(kind, random.choice(limits(FIXED[kind].bits)))
        return fitted(kind, self.integer())

    def integer(self) -> int:
        random = self._random
        if (dice := random.random()) < self.huge_share:
            return random.choice(_HUGE)
        if (dice := random.random()) < 0.7:
            return random.choice(_SMALL)
        if dice < 0.9:
            return random.choice(self._numbers) + random.choice((0, 0, 1, -1))
        if dice < 0.96:
            return random.choice(_BOUNDARIES)
        return random.choice((1, 1, -1)) * random.randrange(1 << random.randrange(31))

    def character(self) -> int:
        dice = self._random.random()
        if dice > 0.85:
            return self._random.randrange(256) if dice > 0.93 else self._random.choice(self._numbers) % 256
        return self._random.choice(self._characters if dice < 0.5 else _CHARACTERS)

    def length(self) -> int:
        """A long one."""
        length = self._random.choice(self._numbers) + self._random.randrange(2)
        longest = LONGEST_TEXT if self._random.random() < 0.2 else _LONG[-1]
        return length if 8 < length <= longest else self._random.choice(_LONG)

    def token(self) -> bytes:
        random = self._random
        if (dice := random.random()) < 0.5:
            return bytes([self.character()])
        if dice < 0.85:
            return random.choice(self._learnt if dice < 0.6 and self._learnt else self._words)
        return self._numeral()

    def _numeral(self) -> bytes:
        if (dice := self._random.random()) < 0.35:
            return self._random.choice(_NUMERALS)
        return (b"%d" if dice < 0.85 else self._random.choice((b"%02x", b"%04x"))) % abs(self.integer())

    def text(self) -> bytes:
        random = self._random
        if (dice := random.random()) < 0.3:
            return random.choice((b"", b"", b"a", b"a", b"b", b"ab", b"abc"))
        if dice < 0.5 and self._learnt:
            return random.choice(self._learnt)
        if dice < 0.58:
            separator, field = bytes([random.choice(self._separators)]), random.choice((self._numeral, self.token))
            return separator.join([field() for _ in range(random.choice((2, 3, 3, 4, 4, 6, 8)))])
        if dice < 0.64:
            return self._line()
        if dice < 0.86:
            return b"".join([self.token() for _ in range(random.choice((1, 1, 2, 2, 3, 4, 6)))])
        filler = bytes([random.choice((0, 0, 255, ord("a"), self.character()))])
        return filler * (self.length() if dice > 0.96 else random.choice((1, 2, 3, 4, 4, 6, 8, 8, 12, 16)))

    def _line(self) -> bytes:
        """A keyword and its operands."""
        random = self._random
        operands = [random.choice((self._numeral, self.token))() for _ in range(random.choice((1, 1, 2, 2, 3)))]
        return bytes([random.choice(self._separators)]).join([random.choice(self._words), *operands])

    def varied_text(self, text: bytes) -> bytes:
        random = self._random
        start = random.randint(0, len(text))
        end = min(start + random.choice((1, 1, 1, 2, 3, 4, len(text))), len(text))
        if random.random() < 0.25 and (changed := self._with_other_field(text)):
            return changed
        match random.randrange(10):
            case 0 | 1:
                return text + self.token()
            case 2:
                return text[:start] + self.token() + text[start:]
            case 3:
                return text[:start] + self.token() + text[end:]
            case 4:
                return text[:start] + bytes([self.character()]) + text[start + 1 :]
            case 5:
                return text[:start] + text[end:]
            case 6:
                return text[: random.choice((start, len(text) - 1))]
            case 7:
                return (text[:end] + text[start:end] * random.choice((1, 1, 2, 3, 7, 20)) + text[end:])[:LONGEST_TEXT]
            case 8:
                run = bytes([random.choice((0, 255, 255, 128, 127, ord("9")))]) * random.choice((1, 2, 4, 4, 8, 10))
                return text[:start] + run + text[start + len(run) * random.randrange(2) :]
        return (self.token() + text if random.random() < 0.6 else text + self.text())[:LONGEST_TEXT]

    def _with_other_field(self, text: bytes) -> bytes | None:
        """One numeral or word is replaced, or two change places, or a separator and another follow."""
        random, parts = self._random, _FIELD.split(text[: _LONG[-1]])
        if not (fields := range(1, len(parts), 2)):
            return None
        one, other, dice = random.choice(fields), random.choice(fields), random.random()
        new = self._numeral() if parts[one].isdigit() else self.token()
        if dice < 0.3 and parts[one] != parts[other]:
            parts[one], parts[other] = parts[other], parts[one]
        elif dice < 0.75:
            parts[one] = new
        else:
            parts.append(bytes([random.choice(self._separators)]) + new)
        return b"".join(parts)

    def varied_scalar(self, scalar: Scalar) -> Scalar:
        kind, value = scalar
        if kind == "bool":
            return Scalar(kind, not value)
        if self._random.random() < 0.5:
            return self.scalar(kind)
        far = value * self._random.choice((-1000, -30, 30, 1000)) if abs(value) < HUGE // 1000 else 0
        return fitted(kind, self._random.choice((value + 1, value - 1, value + 2, -value, value * 2, value / 2, far)))


def _is_word(text: bytes) -> bool:
    return 0 < len(text) <= _LONGEST_WORD and text.count(b" ") < 2
