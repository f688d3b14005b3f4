"""The line breaking of `Format`, by Oppen's method.

What is to be printed waits in a queue until its width is known, or until more than a line's worth has piled up. The
width of a box runs to its end, and that of a break hint to the next hint in the same box.
"""

from bisect import insort
from collections import deque
from collections.abc import Callable
from functools import partial

from hflz_ocaml.ir.primitives import MAX_INT

INFINITY = 1_000_000_010

Gap = tuple[bytes, int, bytes]
"""Some spaces, or an indentation, with the texts around."""


class _Job:
    """`act` is given the `width`, which is negative while it is open. `length` is its own share of a line."""

    __slots__ = ("act", "is_box", "length", "width")

    def __init__(self, act: Callable[[int], object], width: int = 0, length: int = 0, is_box: bool = False) -> None:
        self.act, self.width, self.length, self.is_box = act, width, length, is_box


class Page:
    """`spend` is told the length of each run of spaces, before it is written to `output`."""

    def __init__(self, spend: Callable[[int], None]) -> None:
        self.output, self._spend = bytearray(), spend
        self.margin, self.max_indent, self._least_room = 78, 68, 10
        self.max_boxes, self.ellipsis = MAX_INT, b"."
        self._is_fresh_line = True
        self._restart()

    def _restart(self) -> None:
        self._queue: deque[_Job] = deque()
        self._open: list[tuple[int, _Job]] = []  # Those without a width, and how much was queued up to them.
        self._boxes: list[tuple[str, int]] = []  # The kind, and the room on a new line in it.
        self._tabs: list[list[int]] = []
        self._marks: list[bytes] = []
        self._done = self._queued = 1
        self._room, self._indentation, self.depth = self.margin, 0, 0
        self.open_box("hov", 0)

    def set_margin(self, margin: int) -> None:
        if margin >= 1:
            self.margin = min(margin, INFINITY - 1)
            fallback = max(self.margin - self._least_room, self.margin // 2, 1)
            self.set_max_indent(self.max_indent if self.max_indent <= self.margin else fallback)

    def set_max_indent(self, limit: int) -> None:
        if 1 < limit < self.margin:
            self.max_indent, self._least_room = limit, self.margin - limit
            self._restart()

    def _add(self, job: _Job) -> None:
        self._queue.append(job)
        self._queued += job.length

    def _advance(self) -> None:
        while self._queue and (self._queue[0].width >= 0 or self._queued - self._done >= self._room):
            job = self._queue.popleft()
            job.act(job.width if job.width >= 0 else INFINITY)
            self._done += job.length

    def _do(self, act: Callable[[], object]) -> None:
        if self.depth < self.max_boxes:
            self._add(_Job(lambda _: act()))
            self._advance()

    def _add_open(self, act: Callable[[int], object], length: int = 0, is_box: bool = False) -> None:
        self._add(job := _Job(act, -self._queued, length, is_box))
        if not is_box:
            self._measure(is_box=False)
        self._open.append((self._queued, job))

    def _measure(self, is_box: bool) -> None:
        """The latest open box or hint ends here."""
        if self._open and self._open[-1][0] < self._done:
            self._open.clear()
        elif self._open and self._open[-1][1].is_box == is_box:
            self._open.pop()[1].width += self._queued

    def text(self, text: bytes, width: int) -> None:
        if self.depth < self.max_boxes:
            self._add_text(text, width)

    def _add_text(self, text: bytes, width: int) -> None:
        self._add(_Job(partial(self._write, text), width, width))
        self._advance()

    def _write(self, text: bytes, width: int) -> None:
        self.output += text
        self._room, self._is_fresh_line = self._room - width, False

    def open_box(self, kind: str, indentation: int) -> None:
        self.depth += 1
        if self.depth < self.max_boxes:
            self._add_open(partial(self._enter, kind, indentation), is_box=True)
        elif self.depth == self.max_boxes:
            self._add_text(self.ellipsis, len(self.ellipsis))

    def _enter(self, kind: str, indentation: int, width: int) -> None:
        if self.margin - self._room > self.max_indent:
            outer, room = self._boxes[-1] if self._boxes else ("", self._room + 1)
            if outer != "h" and room > self._room:
                self._new_line()
        self._boxes.append((kind if kind == "v" or width > self._room else "h", self._room - indentation))

    def close_box(self) -> None:
        if self.depth > 1:
            if self.depth < self.max_boxes:
                self._add(_Job(lambda _: self._boxes and self._boxes.pop()))
                self._measure(is_box=False)
                self._measure(is_box=True)
            self.depth -= 1

    def hint(self, fits: Gap, breaks: Gap) -> None:
        if self.depth < self.max_boxes:
            self._add_open(partial(self._choose, fits, breaks), len(fits[0]) + fits[1] + len(fits[2]))

    def _choose(self, fits: Gap, breaks: Gap, width: int) -> None:
        if not self._boxes:
            return
        (kind, room), overflows = self._boxes[-1], width + len(breaks[0]) > self._room
        moves_left = self._indentation > self.margin - room + breaks[1]
        splits = {"h": False, "hov": overflows, "b": not self._is_fresh_line and (overflows or moves_left)}
        if splits.get(kind, True):
            self._split(breaks, room)
        else:
            self._stay(fits)

    def _gap(self, before: bytes, make_space: Callable[[], int], after: bytes) -> None:
        if before:
            self._write(before, len(before))
        self._spend(spaces := max(make_space(), 0))
        self.output += b" " * spaces
        if after:
            self._write(after, len(after))

    def _stay(self, gap: Gap) -> None:
        def advance() -> int:
            self._room -= gap[1]
            return gap[1]

        self._gap(gap[0], advance, gap[2])

    def _split(self, gap: Gap, room: int) -> None:
        def indent() -> int:
            self.output += b"\n"
            self._indentation = min(self.margin - room + gap[1], self.max_indent)
            self._room, self._is_fresh_line = self.margin - self._indentation, True
            return self._indentation

        self._gap(gap[0], indent, gap[2])

    def _new_line(self) -> None:
        if self._boxes:
            self._split((b"", 0, b""), self._boxes[-1][1])
        else:
            self.output += b"\n"

    def force_newline(self) -> None:
        self._do(self._new_line)

    def if_newline(self) -> None:
        def skip_next() -> None:
            if self._indentation != self.margin - self._room and self._queue:
                job = self._queue.popleft()
                self._done, self._room = self._done - job.length, self._room + job.width

        self._do(skip_next)

    def open_table(self) -> None:
        self.depth += 1
        self._do(lambda: self._tabs.append([]))

    def close_table(self) -> None:
        if 1 < self.depth < self.max_boxes:
            self._do(lambda: self._tabs and self._tabs.pop())
            self.depth -= 1

    def set_tab(self) -> None:
        self._do(lambda: insort(self._tabs[-1], self.margin - self._room) if self._tabs else None)

    def tab(self, spaces: int, indentation: int) -> None:
        def move(_: int) -> None:
            if self._tabs:
                column, tabs = self.margin - self._room, self._tabs[-1]
                target = next((each for each in tabs if each >= column), tabs[0] if tabs else column)
                if target >= column:
                    self._stay((b"", target - column + spaces, b""))
                else:
                    self._split((b"", target + indentation, b""), self.margin)

        if self.depth < self.max_boxes:
            self._add_open(move, spaces)

    def open_mark(self, opening: bytes, closing: bytes) -> None:
        """Marks take no room."""

        def write(_: int) -> None:
            self.output += opening
            self._marks.append(closing)

        self._add(_Job(write))

    def close_mark(self) -> None:
        self._add(_Job(lambda _: self.output.extend(self._marks.pop() if self._marks else b"")))

    def flush(self, ending: bytes) -> None:
        while self.depth > 1:
            self.close_box()
        self._queued = INFINITY
        self._advance()
        self.output += ending
        self._restart()
