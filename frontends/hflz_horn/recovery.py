"""Reads a script as it arrives, and goes on after a mistake, as Z3 does.

A command that Z3 refuses too has no effect. One that only hflz refuses would have had one, so every question is
declined for as long as that command would be in force.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hflz_chc.smt.parsing import Parser
from hflz_chc.smtlib.commands import NotHornMistake
from hflz_chc.smtlib.expressions import Expression
from hflz_chc.smtlib.pieces import pieces
from hflz_chc.smtlib.reader import read_commands
from hflz_chc.support.source import TOO_DEEP, Mistake, Source
from hflz_horn.turns import Ask, Decline, Fail, Say, Turn, TurnReader

_MAY_ASSERT = re.compile(r"(?:assert|declare|define|include)(?!-soft|-tactic)")
"""Further commands of Z3's that can bear on an answer."""


class _Gap(NamedTuple):
    """A command that is missing from the assertions. A `pop` to less than `depth` would have removed it."""

    head: str
    depth: int
    reason: str


class RecoveringReader:
    def __init__(self, name: str, reader: TurnReader) -> None:
        self.has_skipped = False
        self._name, self._reader, self._z3 = name, reader, Parser()
        self._gaps: list[_Gap] = []
        self._line, self._column = 1, 0
        """Where the current piece starts."""

    def turns(self, chunks: Iterable[str], ends_with_question: bool) -> Iterator[Turn]:
        """Takes the next chunk only when every whole command so far has had its turn."""
        for piece in pieces(self._name, chunks):
            self._reader.context.characters += len(piece)
            try:
                for number, (command, line) in enumerate(read_commands(piece, self._line)):
                    if number == 0 or command.text == "(":  # A row of stray words is one mistake.
                        yield from self._read(command, line, piece)
            except Mistake as mistake:
                yield self._failure(mistake, piece)
                if mistake.message == TOO_DEEP:
                    self._gaps.append(_Gap("", 0, f"line {self._line} was skipped: {TOO_DEEP}"))
            if self._reader.has_exited:
                break
            self._line, self._column = self._place(piece, len(piece))
        if ends_with_question and not self._reader.has_asked and self._reader.context.assertions:
            yield from self._read(Expression("(", 0, [Expression("check-sat", 0, ())]), self._line, "")

    def _read(self, command: Expression, line: int, piece: str) -> Iterator[Turn]:
        head, context = command.head, self._reader.context
        if head not in ("", "(") and not self._reader.knows(head):
            self.has_skipped = True
            if _MAY_ASSERT.match(head):
                self._leave_gap(head, line, f"{head} is not supported")
            yield Say("unsupported")
            return
        try:
            for turn in self._reader.read(command, line):
                yield Decline(self._gaps[0].reason, line) if isinstance(turn, Ask) and self._gaps else turn
        except Mistake as mistake:
            if isinstance(mistake, NotHornMistake):
                self.has_skipped = True
                yield Decline(f"line {mistake.line} is not a Horn clause: {mistake.message}", line)
                return
            yield self._failure(mistake, piece)
            if context.knows(head) and self._z3.accepts(piece[command.offset :]):
                self._leave_gap(head, line, mistake.message)
            return
        if context.knows(head):
            self._z3.note(piece[command.offset :])
            self._gaps = [gap for gap in self._gaps if not self._removes(head, gap)]

    def _leave_gap(self, head: str, line: int, cause: str) -> None:
        context = self._reader.context
        is_lasting = head == "rule" or (context.keeps_declarations and head != "assert")
        self._gaps.append(_Gap(head, 0 if is_lasting else context.depth, f"line {line} was skipped: {cause}"))

    def _removes(self, head: str, gap: _Gap) -> bool:
        is_retracted = head == "reset-assertions" and gap.head == "assert"
        return head == "reset" or is_retracted or gap.depth > self._reader.context.depth

    def _failure(self, mistake: Mistake, piece: str) -> Fail:
        self.has_skipped = True
        line, before = self._place(piece, mistake.offset)
        return Fail(mistake.message, line, before + 1)

    def _place(self, piece: str, offset: int) -> tuple[int, int]:
        """The line, and the number of characters before the offset in it."""
        line, column = Source(self._name, piece).position(offset)
        return self._line + line - 1, column - 1 + (self._column if line == 1 else 0)
