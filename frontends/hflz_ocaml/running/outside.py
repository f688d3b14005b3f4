"""Simulate the world outside a run: its arguments, its environment, its input and its files.

The model of the library asks with `Primitive.ask`, which names a method here or in `files.py`. Each answer is drawn
once and then kept, so that all of them describe one situation, which `--replay` can set up.
"""

import hashlib
import os
import re
from collections.abc import Callable
from functools import lru_cache
from operator import index
from typing import TYPE_CHECKING

from hflz_ocaml.ir import types
from hflz_ocaml.ir.core import Expression, Primitive
from hflz_ocaml.ir.predefined import LIST, NONE, SOME
from hflz_ocaml.ir.traversal import literals
from hflz_ocaml.running.choices import CASE, INTEGER, MORE, SEQUENCE, Builder
from hflz_ocaml.running.failure_places import is_certain
from hflz_ocaml.running.files import Files
from hflz_ocaml.running.texts import quoted
from hflz_ocaml.running.values import (
    ARRAY,
    CHARS,
    SOME_TEXT,
    STRING,
    TUPLE,
    UNIT,
    UNKNOWN,
    Mutable,
    OutOfFuel,
    Value,
    string,
    text_of,
)

if TYPE_CHECKING:
    from hflz_ocaml.running.machine import Machine
    from hflz_ocaml.running.seeded import Seeded

_NUMBERS = LIST.of(types.INT)
_TEXTS, _SEVERAL_NUMERALS, _DECIMAL, _KINDS = 2, 6, 7, 8
"""What a word or a line is made of, in a program that reads numbers. The first kinds are any text, and the
others one numeral."""

_REDIRECTED = ("variable", "exists", "remove", "rename", "open_in", "open_out", "new_generator")
"""The questions whose places must see the definitions of a replay, which are kept in `redirected`."""

_NEWLINE = CHARS[ord("\n")]


class Outside:
    """Its draws are those of an entry point's arguments, which the searches know how to vary, while it `is_drawing`.

    They leave out much that may really happen. So a run that `is_partial` is no part of a proof.
    """

    def __init__(self, machine: "Machine") -> None:
        self._machine, self._program = machine, machine.program
        self._builder = Builder(self._choose, (), lambda route: UNIT)
        self._reads_numbers = any("parse" in name for name in self._program.operations)
        self.generators: list[Seeded | None] = []
        self._changes = 0
        self._has_drawn = self.is_drawing = False
        self.files = Files(lambda count: self._choose(CASE, count), self._lines, self._program.handles_system_errors)
        self.redirected: set[int] = set()
        self.command_line: list[Value] = []
        self.environment: dict[bytes, Value | None] = {}

    @property
    def is_partial(self) -> bool:
        return self._has_drawn or (self.files.is_used and self._program.handles_system_errors)

    @property
    def state(self) -> int:
        """It grows whenever the same question could get another answer."""
        return self._changes + self.files.changes

    def answer(self, question: str, operand: Value) -> Value:
        operands = operand[1:] if isinstance(operand, tuple) and operand[0] is TUPLE else [operand]
        self._machine.spend(1)
        if question in _REDIRECTED:
            self.redirected.add(self._machine.node.at)
        self._machine.effects += 1
        return (getattr(self, question, None) or getattr(self.files, question))(*operands)

    def _choose(self, choice: Primitive, bound: int | None) -> int:
        self._has_drawn = self.is_drawing = True
        self._changes += 1
        try:
            return self._machine.choose(choice, bound)
        finally:
            self.is_drawing = False

    def _word(self) -> list[Value]:
        kind = self._choose(CASE, _KINDS) if self._reads_numbers else 0
        if kind < _TEXTS:
            return list(self._builder.build(types.STRING)[1:])
        numerals = [index(self._choose(INTEGER, None))]
        cell: Value = self._builder.build(_NUMBERS) if kind == _SEVERAL_NUMERALS else ()
        while len(cell) > 1:
            numerals, cell = [*numerals, index(cell[1])], cell[2]
        return list(string(" ".join(map(str, numerals)).encode() + (b".5" if kind == _DECIMAL else b""))[1:])

    def _argument(self) -> list[Value]:
        if (options := _options(self._program.whole)) and self._choose(CASE, 2) == 1:
            return list(string(options[index(self._choose(CASE, len(options)))])[1:])
        return self._word()

    def _several(self, draw: Callable[[], list[Value]]) -> list[list[Value]]:
        words: list[list[Value]] = []
        while self._choose(MORE if words else SEQUENCE, 2) > 0:
            words.append(draw())
        return words

    def _lines(self) -> list[Value]:
        text = [code for line in self._several(self._word) for code in (*line, _NEWLINE)]
        return text[:-1] if text and self._choose(CASE, 2) == 1 else text

    def arguments(self) -> Value:
        self.command_line = [
            string(os.fsencode(self._program.source.name)),
            *map(_c_string, self._several(self._argument)),
        ]
        return Mutable([ARRAY, *self.command_line])

    def variable(self, name: Value) -> Value:
        if (key := text_of(name)) not in self.environment:
            may_be_set = key and b"=" not in key and b"\0" not in key
            self._has_drawn = True
            self.environment[key] = _c_string(self._word()) if may_be_set and self._choose(CASE, 2) == 1 else None
        return (NONE,) if (value := self.environment[key]) is None else (SOME, value)

    def unknown(self) -> Value:
        return UNKNOWN

    def give_up(self) -> Value:
        raise OutOfFuel

    def has_text(self, text: Value) -> bool:
        return text is SOME_TEXT or len(text) > 1

    def is_same(self, left: Value, right: Value) -> bool:
        return left is right

    def position_here(self) -> Value:
        """`__POS__`."""
        at, places = self._machine.node.at, self._program.places
        if not places.is_in_source(at) or not is_certain(*places.text_around(at)):
            return TUPLE, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN
        line, column = places.position(at)
        return TUPLE, string(os.fsencode(places.file(at))), line, column, column + len("__POS__")

    def location_here(self) -> Value:
        _, file, *numbers = self.position_here()
        if file is UNKNOWN:
            return UNKNOWN
        return string("File {}, line {}, characters {}-{}".format(quoted(text_of(file), '"'), *numbers).encode())

    def digest(self, algorithm: Value, size: int, text: Value) -> Value:
        if text_of(algorithm) == b"md5":
            return string(hashlib.md5(text_of(text), usedforsecurity=False).digest())
        return string(hashlib.blake2b(text_of(text), digest_size=size).digest())

    def new_generator(self) -> int:
        self.generators.append(None)
        return len(self.generators) - 1

    def copy_generator(self, number: int) -> int:
        """Without a seed, the copy would have to repeat the draws of the original."""
        original = self.generators[number] or self.give_up()
        self._machine.spend(original.state[1])
        self.generators.append(original.copy())
        return len(self.generators) - 1

    def swap_generator(self, number: int) -> Value:
        self._changes += self.generators[number] is not None or self._machine.seeded is not None
        self.generators[number], self._machine.seeded = self._machine.seeded, self.generators[number]
        return UNIT


@lru_cache(maxsize=1)
def _options(program: Expression) -> list[bytes]:
    """The literals that look like options of a command."""
    texts = {each.value for each in literals(program) if isinstance(each.value, bytes)}
    return sorted([text for text in texts if re.fullmatch(rb"--?\w[-\w]*", text)])


def _c_string(codes: list[Value]) -> Value:
    return STRING, *[code for code in codes if code != 0]
