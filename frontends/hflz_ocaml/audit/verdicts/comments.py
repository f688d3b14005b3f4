"""Finds the comments that belong to each value in the text of an interface, or of an implementation."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

_STRING = r'"(?:[^"\\]|\\.)*"' + r"|'(?:[^\\'\n]|\\.[0-9a-fA-F]{0,3})'|\{(?P<mark>[a-z_]*)\|.*?\|(?P=mark)\}"
_IN_COMMENT = re.compile(rf"\(\*|\*\)|{_STRING}", re.S)
_KEYWORDS = "val|external|let|and|type|exception|module|include|open|class|end"
_TOKEN = re.compile(rf"\(\*|{_STRING}|^[ \t]*(?P<keyword>{_KEYWORDS})\b", re.S | re.M)
_NAME = re.compile(r"\w+(?:\s*\[@[^\]]*\])*\s+(?:rec\s+)?(?:\(\s*([^\s)]+)\s*\)|([\w']+))")
_VALUES = ("val", "external", "let", "and")
_BLANK = re.compile(r"\n[ \t]*\n")

RAISING = re.compile(r"(?i)\b(?:rais(?:es?|ed|ing)|throw(?:s|n|ing)?|fails? with)\b")
SENTENCE_END = re.compile(r"\.(?:\s+|$)|\n[ \t]*\n|\s(?=@)")
_STOP = "(**/**)"
_LENT = re.compile(r"external\b|let\s+([\w']+)\s*=\s*(?:[A-Z][\w']*\.)*\1[ \t]*$", re.M)
_ON_SEVERAL = re.compile(r"(?i)\b(?:functions|operations|accessors|getters|setters|conversions)\b")
_HEADING = re.compile(r"\{[0-9][:\s]")


class _Piece(NamedTuple):
    """A comment, or the start of an item, whose `keyword` is not empty."""

    start: int
    end: int
    keyword: str = ""


def _pieces(text: str) -> Iterator[_Piece]:
    at = 0
    while found := _TOKEN.search(text, at):
        at = found.end()
        if found["keyword"]:
            yield _Piece(found.start("keyword"), at, found["keyword"])
        elif found[0] == "(*":
            depth = 1
            while depth and (inner := _IN_COMMENT.search(text, at)):
                at, depth = inner.end(), depth + {"(*": 1, "*)": -1}.get(inner[0], 0)
            yield _Piece(found.start(), at)


class Commented:
    """An item is the number of the piece with which a value starts."""

    def __init__(self, text: str) -> None:
        self._text, self._pieces = text, list(_pieces(text))
        self._starts = [each.start for each in self._pieces]
        self._lines = [0, *[each.end() for each in re.finditer("\n", text)]]
        self._general = list(self._on_several())
        self._hidden = set(self._after_stops())

    def item_at(self, line: int) -> int | None:
        """The one that starts in this line."""
        if not 0 < line <= len(self._lines):
            return None
        number = bisect_left(self._starts, self._lines[line - 1])
        is_in_line = number < len(self._starts) and bisect_right(self._lines, self._starts[number]) == line
        return number if is_in_line and self._pieces[number].keyword in _VALUES else None

    def name(self, item: int) -> str:
        found = _NAME.match(self._text, self._pieces[item].start)
        return found[1] or found[2] if found else ""

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        items: dict[str, list[int]] = {}
        for number, piece in enumerate(self._pieces):
            if piece.keyword in _VALUES:
                items.setdefault(self.name(number), []).append(number)
        return items

    def nearest(self, name: str, to: int) -> int | None:
        """Another item with this name."""
        others = [each for each in self._by_name.get(name, ()) if each != to]
        return min(others, key=lambda each: abs(each - to), default=None)

    def start_of_module(self, name: str) -> int | None:
        found = re.search(rf"^[ \t]*module\s+(?:type\s+)?{name}\b", self._text, re.M)
        return bisect_left(self._starts, found.start()) if found else None

    def first_after(self, name: str, start: int) -> int | None:
        return next((each for each in self._by_name.get(name, ()) if each >= start), None)

    def is_hidden(self, item: int) -> bool:
        """Whether a stop comment keeps it out of the documentation."""
        return item in self._hidden

    def is_lent(self, item: int) -> bool:
        """Whether it is an `external`, or passes a value on under its own name."""
        return bool(_LENT.match(self._text, self._pieces[item].start))

    def comments(self, item: int) -> list[str]:
        """Its own; without those, the ones of the run of items that it stands in."""
        own = [*self._before(item), *self._after(item)]
        first = last = item
        while not own and self._joins(last, last + 1) and self._pieces[last + 1].keyword in _VALUES[:2]:
            own = self._after(last := last + 1)
        while not own and self._joins(first - 1, first) and self._pieces[first - 1].keyword in _VALUES[:2]:
            own = self._before(first := first - 1)
        return [self._comment(each) for each in own]

    def general(self, item: int) -> list[str]:
        """What is said about its whole section or module."""
        return [text for start, end, text in self._general if start < item < end]

    def _comment(self, number: int) -> str:
        return self._text[self._pieces[number].start : self._pieces[number].end]

    def _is_comment(self, number: int) -> bool:
        return 0 <= number < len(self._pieces) and not self._pieces[number].keyword

    def _joins(self, one: int, other: int) -> bool:
        """Whether there is no blank line between two pieces."""
        is_inside = one >= 0 and other < len(self._pieces)
        return is_inside and not _BLANK.search(self._text, self._pieces[one].end, self._pieces[other].start)

    def _follows_value(self, comment: int) -> bool:
        return self._joins(comment - 1, comment) and self._pieces[comment - 1].keyword in _VALUES[:2]

    def _before(self, item: int) -> list[int]:
        if not self._is_comment(item - 1) or not self._joins(item - 1, item):
            return []
        return [] if self._follows_value(item - 1) and not self._before(item - 2) else [item - 1]

    def _after(self, item: int) -> list[int]:
        """The comments in the body of a `let` are not its interface."""
        found, is_code = list[int](), self._pieces[item].keyword in _VALUES[2:]
        while not is_code and self._is_comment(following := item + len(found) + 1):
            precedes = self._joins(following, following + 1) and not self._is_comment(following + 1)
            is_alone = not found and not precedes and not _HEADING.search(self._comment(following))
            if (precedes and self._before(item)) or not (self._joins(following - 1, following) or is_alone):
                break
            found.append(following)
        return found

    def _after_stops(self) -> Iterator[int]:
        """A stop comment holds until the next one, or until an `end` that is indented less."""
        indentation = None
        for number, (start, end, keyword) in enumerate(self._pieces if _STOP in self._text else ()):
            column = start - self._lines[bisect_right(self._lines, start) - 1]
            if self._text[start:end] == _STOP:
                indentation = column if indentation is None else None
            elif indentation is not None and keyword == "end" and column < indentation:
                indentation = None
            elif indentation is not None:
                yield number

    def _on_several(self) -> Iterator[tuple[int, int, str]]:
        """The sentences of comments that stand alone and speak of several functions, each with its range of pieces."""
        comments = [number for number in range(len(self._pieces)) if self._is_comment(number)]
        headings = [number for number in comments if _HEADING.search(self._comment(number))]
        first_value = next((number for number, each in enumerate(self._pieces) if each.keyword in _VALUES), 0)
        for number in comments:
            if not self._follows_value(number) and RAISING.search(text := self._comment(number)):
                is_header = number < first_value and not any(each <= number for each in headings)
                later = [each for each in headings if each > number and not is_header]
                later += [each for each in range(number, len(self._pieces)) if self._pieces[each].keyword == "end"][
                    : not is_header
                ]
                for sentence in SENTENCE_END.split(text):
                    if _ON_SEVERAL.search(sentence) or (number in headings and sentence.startswith("@raise")):
                        yield number, min(later, default=len(self._pieces)), sentence
