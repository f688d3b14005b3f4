"""The formatters of a run, and the commands that `library/model/format.ml` gives them."""

import re
from collections.abc import Callable
from typing import Any

from hflz_ocaml.library.format_syntax import box
from hflz_ocaml.running.line_breaking import Page
from hflz_ocaml.running.values import OutOfFuel

_LARGEST = 1 << 40
"""Sums of smaller amounts do not wrap around."""


class Formatter:
    """Unless it `keeps_text`, nothing can read its output, and it only has its settings.

    From OCaml 5.4 on, the width of a text is counted in Unicode characters. So the output is not known once there are
    both such characters and a use for widths.
    """

    def __init__(self, keeps_text: bool, spend: Callable[[int], None]) -> None:
        self._page, self.keeps_text = Page(spend), keeps_text
        self._marks_tags = self._prints_tags = self._has_accents = self._measures = False
        self._open_tags = self._flushes = 0
        self._next_width: int | None = None

    def obey(self, command: bytes, args: Any) -> None:
        """The `args` are a string, an integer, or a tuple of those."""
        page, width, self._next_width = self._page, self._next_width, None
        match command:
            case b"text":
                self._text(args, len(args) if width is None else width)
            case b"words":
                for word in re.findall(rb"[^ \n]*[ \n]|[^ \n]+", args):
                    self.obey(b"text", bare := word.rstrip(b" \n"))
                    if bare != word:
                        self._directive(b"@" + word[-1:])
            case b"text as":
                self._text(args[1], _moderate(args[0]))
            case b"directive":
                self._directive(args)
            case b"flush":
                self._flush(b"")
            case b"box":
                self._measures |= self._has_accents
                page.open_box(args[0].decode(), _moderate(args[1]))
            case b"hint":
                self._measures = True
                self._has_accents |= not b"".join([*args[0][::2], *args[1][::2]]).isascii()
                page.hint(*[(before, _moderate(amount), after) for before, amount, after in args])
            case b"tab":
                self._measures = True
                page.tab(*map(_moderate, args))
            case b"if newline" | b"open table" | b"close table" | b"set tab":
                self._measures = True
                getattr(page, command.decode().replace(" ", "_"))()
            case b"tag":
                self._open_tag(args)
            case b"margin":
                page.set_margin(args)
            case b"max indent":
                page.set_max_indent(args)
            case b"max boxes":
                page.max_boxes = args if args > 1 else page.max_boxes
            case b"ellipsis":
                page.ellipsis, self._has_accents = args, self._has_accents or not args.isascii()
            case b"mark tags":
                self._marks_tags = bool(args)
            case b"print tags":
                self._prints_tags = bool(args)
            case _:
                assert command == b"pause"

    def number(self, question: bytes) -> int:
        page = self._page
        if question == b"flushed":
            flushes, self._flushes = self._flushes, 0
            return flushes
        if question == b"over max boxes" and not self.keeps_text:
            raise OutOfFuel
        return {
            b"margin": page.margin,
            b"max indent": page.max_indent,
            b"max boxes": page.max_boxes,
            b"over max boxes": int(page.depth == page.max_boxes),
            b"mark tags": int(self._marks_tags),
            b"print tags": int(self._prints_tags),
        }[question]

    def string(self, question: bytes) -> bytes:
        """The `ellipsis`, or the `output` since it was last asked for."""
        if question == b"ellipsis":
            return self._page.ellipsis
        if self._has_accents and self._measures:
            raise OutOfFuel
        output = bytes(self._page.output)
        self._page.output.clear()
        return output

    def _text(self, text: bytes, width: int) -> None:
        self._has_accents |= not text.isascii()
        self._page.text(text, width)

    def _flush(self, ending: bytes) -> None:
        for _ in range(self._open_tags):
            self._close_tag()
        self._page.flush(ending)
        self._flushes += 1

    def _open_tag(self, name: bytes) -> None:
        self._open_tags += self._prints_tags
        if self._marks_tags:
            self._page.open_mark(b"<%s>" % name, b"</%s>" % name)

    def _close_tag(self) -> None:
        self._open_tags -= self._prints_tags and self._open_tags > 0
        if self._marks_tags:
            self._page.close_mark()

    def _directive(self, text: bytes) -> None:
        sign, description = text[1:2], text[3:-1]
        match sign:
            case b"[":
                self.obey(b"box", _box(description))
            case b"]":
                self._page.close_box()
            case b"{":
                self._open_tag(description)
            case b"}":
                self._close_tag()
            case b"," | b" " | b";":
                spaces, indentation, *_ = [*map(int, re.findall(rb"-?[0-9]+", description) or [sign != b","]), 0]
                self.obey(b"hint", ((b"", spaces, b""), (b"", indentation, b"")))
            case b"?" | b".":
                self._flush(b"\n" if sign == b"." else b"")
            case b"\n":
                self._page.force_newline()
            case b"<" if len(text) > 2:
                self._next_width = _moderate(int(text[2:-1]))
            case _:
                for char in sign if sign in b"@%" else text:
                    self._text(bytes([char]), 1)


def _box(description: bytes) -> tuple[bytes, int]:
    found = box(description)
    assert found
    return found[0].encode(), found[1]


def _moderate(amount: int) -> int:
    if abs(amount) > _LARGEST:
        raise OutOfFuel
    return amount
