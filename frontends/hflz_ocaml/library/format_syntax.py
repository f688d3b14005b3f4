"""Parses the text of a format, as OCaml 4.13 does. That accepts more than the later versions do by default."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from hflz_ocaml.ir.core import ProgramError
from hflz_ocaml.ir.primitives import MAX_INT, MAX_STRING_LENGTH, MIN_INT

INTEGERS, FLOATS, COUNTERS = "diuxXo", "feEgGFhH", "lnLN"
_LETTERS = f"{INTEGERS}{FLOATS}{COUNTERS}sScCbBatr!%@,[{{("

_CONVERSION = rb"(?s)%(_?)([-+ #0]*)(\*|[0-9]*)(\.(?:\*|[-+]?[0-9]*))?([lnL][diuxXo]|.?)"
_SIZE = rb" *-?[0-9]+ *"
_DIRECTIVE = rb"(?s)@(?:;<%s(?:%s)?>|<%s>|%%%%|[^%%])" % (_SIZE, _SIZE, _SIZE)
_SET = rb"(?s)(\^?)(.(?:%[%@]|[^]])*)\]"
_BOX = rb"[ \t]*(b|h|v|hv|hov)?[ \t]*(?:(-?)0*([0-9]{1,19}))?[ \t]*"


class Text(NamedTuple):
    text: bytes


class Directive(NamedTuple):
    """It starts with `@`. If the `<...>` after `@[` or `@{` is not plain text, it is the next `described` items."""

    text: bytes
    described: int = 0


class Conversion(NamedTuple):
    """`letter` may have a size in front, as in `Ld`. `precision` has its dot.

    `%[...]` has `characters`, and `%(...%)` and `%{...%}` have an `inner` format.
    """

    letter: str
    ignored: bool = False
    flags: bytes = b""
    width: bytes = b""
    precision: bytes = b""
    characters: frozenset[int] = frozenset()
    inner: bytes = b""


Item = Text | Directive | Conversion


def parse(at: int, format: bytes) -> list[Item]:
    items: list[Item] = []
    while format:
        if format.startswith(b"%"):
            item, format = _conversion(at, format)
            items += filter(None, [item])
        elif format.startswith((b"@[<", b"@{<")) and (end := format.find(b">") + 1):
            description = parse(at, format[2:end])
            texts = [each.text for each in description if isinstance(each, Text)]
            if len(texts) == len(description):
                items.append(Directive(b"".join([format[:2], *texts])))
            else:
                items += [Directive(format[:2], len(description)), *description]
            format = format[end:]
        elif found := re.match(_DIRECTIVE, format):
            fits = all(_is_size(digits) for digits in re.findall(rb"[0-9]+", found[0]))
            items.append(Directive(text := found[0] if fits else format[:2]))
            format = format[len(text) :]
        else:
            found = re.match(rb"@|[^%@]+", format)
            assert found
            items.append(Text(found[0]))
            format = format[found.end() :]
    return items


def _is_size(digits: bytes) -> bool:
    return len(digits := digits.lstrip(b"0")) <= 18 and int(b"0" + digits) <= MAX_STRING_LENGTH


def _conversion(at: int, format: bytes) -> tuple[Item | None, bytes]:
    """The first item of the format, and what follows it."""
    found = re.match(_CONVERSION, format)
    assert found
    ignored, flags, width, precision, _ = found.groups(b"")
    letter, rest, spelled = found[5].decode("latin-1"), format[found.end() :], found[0].decode("ascii", "replace")
    if not letter:
        raise _invalid(at, f"it ends in the middle of `{spelled}`")
    if letter[-1] not in _LETTERS or (ignored and letter in "at"):
        raise _invalid(at, f"there is no conversion `{spelled}`")
    if width == b"*" and (letter in "c[{(" or (ignored and letter not in "!%@,Cr")):
        raise _invalid(at, f"`{spelled}` cannot take a width")
    if not all(map(_is_size, re.findall(rb"[0-9]+", found[0]))):
        raise _invalid(at, f"a number in `{spelled}` exceeds the length of any string")
    if letter in "%@,":
        return None if letter == "," else Text(found[5]), rest
    conversion = Conversion(letter, bool(ignored) and letter != "!", flags, width, precision)
    if letter == "[":
        if not (found := re.match(_SET, rest)) or found[0] == b"^]":
            raise _invalid(at, "it ends in the middle of `%[`")
        listed = _characters(found[2])
        return conversion._replace(characters=frozenset(range(256)) - listed if found[1] else listed), rest[
            found.end() :
        ]
    if letter in "{(":
        end = _closing(at, rest, 0, letter)
        parse(at, rest[:end])
        return conversion._replace(inner=rest[:end]), rest[end + 2 :]
    return conversion, rest


def _characters(listed: bytes) -> frozenset[int]:
    one = rb"%[%@]|."
    parts = re.findall(rb"(?s)(%s)(?:-(%s))?" % (one, one), listed)
    return frozenset([code for low, high in parts for code in range(low[-1], (high or low)[-1] + 1)])


def _closing(at: int, format: bytes, start: int, bracket: str) -> int:
    """Where the `%}` or `%)` is that closes a format inside this one."""
    closing = b"}" if bracket == "{" else b")"
    while found := re.compile(rb"(?s)%(_[({]|.)").search(format, start):
        if found[1] == closing:
            return found.start()
        start = _closing(at, format, found.end(), chr(found[1][-1])) + 2 if found[1][-1] in b"({" else found.end()
    raise _invalid(at, f"`%{bracket}` is not closed")


def _invalid(at: int, reason: str) -> ProgramError:
    return ProgramError(at, f"invalid format: {reason}")


def box(description: bytes) -> tuple[str, int] | None:
    """The kind and the indentation that the text between `@[<` and `>` gives, unless `Format` rejects it."""
    if not (found := re.fullmatch(_BOX, description)):
        return None
    kind, sign, digits = found.groups(b"")
    indentation = int(sign + b"0" + digits)
    return (kind.decode() or "b", indentation) if MIN_INT <= indentation <= MAX_INT else None


class Piece(NamedTuple):
    """What `Scanf` reads in one step: the text `before`, and any `conversion`, which may end at a `stop` character."""

    before: bytes
    conversion: Conversion | None = None
    stop: int | None = None

    @property
    def may_fail(self) -> bool:
        letter = self.conversion.letter if self.conversion else "s"
        is_total = letter in ("s", "r", *COUNTERS) or (letter == "[" and self.stop is None)
        return bool(self.before.strip(b" ")) or not is_total


def misuse(item: Item) -> bytes:
    """If `Scanf` rejects a conversion when it gets there, how it names that."""
    if not isinstance(item, Conversion) or item.ignored or item.letter in f"{COUNTERS}cCr!{{([":
        return b""
    if item.letter in "at":
        return b"%" + item.letter.encode()
    if b"-" in item.flags and item.width.isdigit():
        return b"%-"
    return b"%*" if item.width == b"*" or (item.precision == b".*" and item.letter not in "sSbB") else b""


def pieces(items: Sequence[Item]) -> list[Piece]:
    """Up to the first misuse."""
    found, before, is_after_string = list[Piece](), b"", False
    for item in takewhile(lambda each: not misuse(each), items):
        if isinstance(item, Conversion):
            found.append(Piece(before, item))
            before = b""
        elif isinstance(item, Directive) and is_after_string:
            found[-1], before = found[-1]._replace(stop=item.text[1]), item.text[2:]
        else:
            before += item.text
        is_after_string = isinstance(item, Conversion) and item.letter in "s["
    return [*found, Piece(before)] if before else found
