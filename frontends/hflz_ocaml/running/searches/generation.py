"""Random inputs. A failure often needs many choices to lean the same way, so each run has a style of its own."""

from collections.abc import Callable
from itertools import count, cycle
from math import isfinite
from random import Random

from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.primitives import CALLER, MAX_INT, MIN_INT
from hflz_ocaml.running.choices import ALIAS, CASE, CHARACTER, FLOAT_RANK, LIMITS, MORE, ROUTE, SEQUENCE, TEXT
from hflz_ocaml.running.machine import Chooser
from hflz_ocaml.running.runs import Runner, is_boolean
from hflz_ocaml.running.searches.float_inputs import random_float

_SCALES = (1, 2, 3, 5, 10, 10, 30, 100, 300, 1000, 3000, 100_000)
_LENGTHS = (1, 2, 3, 3, 5, 5, 8, 12, 20, 40, 150, 600)
_LONGEST = 20_000
_ALPHABETS = (
    b"ab",
    b"0123456789",
    b"abcdefghijklmnopqrstuvwxyz",
    b"aZ09 ,.-_\n",
    bytes(range(32, 127)),
    bytes(range(256)),
)
_FILLERS = (b"", b"", b"a", b"a1", b"19", b"059")  # To go with the program's own characters.

_Source = Callable[[int | None], int]


class Generator:
    """It favours the constants of the program."""

    def __init__(self, runner: Runner, seed: int) -> None:
        self.runner, self.random = runner, Random(seed)
        literals, patterns = (
            traversal.literals(runner.program.whole),
            traversal.all_patterns(traversal.walk(runner.program.whole)),
        )
        numbers = {int(each.value) for each in literals if isinstance(each.value, int)}
        self.floats = sorted(
            {each.value for each in literals if isinstance(each.value, float) and isfinite(each.value)}
        )
        self.integers = sorted(
            {0, *numbers, *([MIN_INT, MAX_INT, 1 << 31, 1 << 61] if runner.program.overflow else [])}
        )
        self.texts = sorted({b"", *[each.value for each in literals if isinstance(each.value, bytes)]})
        codes = {each.value for each in literals if isinstance(each, core.Character) and isinstance(each.value, int)}
        codes |= {code for each in patterns if isinstance(each, core.Interval) for code in (each.low, each.high)}
        self.alphabets = [*_ALPHABETS, *[bytes(sorted({*codes, *more})) for more in _FILLERS if codes]]

    def chooser(self) -> Chooser:
        return _Style(self).choose


class _Style:
    """The choices of one run. Either all places in the program have the same habits, or each has its own."""

    def __init__(self, generator: Generator) -> None:
        self._generator, self._random = generator, generator.random
        self._is_uniform = self._random.random() < 0.4
        self._habits = self._new_habits()
        self._sources: dict[core.Primitive, _Source] = {}
        self._earlier: list[int] = []
        self._left: list[int] = []  # Elements to come, for each sequence that is being built.
        self._last_length, self._regularity = 0, self._random.choice((0.1, 0.3, 1.0))
        self._text: list[int] = []

    def choose(self, choice: core.Primitive, bound: int | None) -> int:
        if choice is MORE or choice is SEQUENCE or choice is TEXT:
            if choice is not MORE or not self._left:
                self._left.append(self._new_text() if choice is TEXT else self._length())
            self._left[-1] -= 1
            return int(self._left[-1] >= 0 or self._left.pop() >= 0)
        if choice is CHARACTER and self._text:
            return self._text.pop()
        if choice not in self._sources:
            self._sources[choice] = self._source(choice)
        return self._sources[choice](bound)

    def _new_habits(self) -> tuple[int, int, float]:
        """The range of plain integers, and the share of special ones."""
        scale = self._random.choice(_SCALES)
        return self._random.choice((-scale, -scale, 0, 1)), scale, self._random.choice((0.0, 0.3, 0.9))

    def _length(self) -> int:
        random, luck = self._random, self._random.random()
        if luck < self._regularity and self._last_length:
            return self._last_length
        length = random.randint(0, random.choice(_LENGTHS[:6] if self._left else _LENGTHS))
        if luck > 0.85 and not self._left and 0 <= (special := self._special()) <= _LONGEST:
            length = special
        self._last_length = length if length < 20 or not self._left else 0
        return length

    def _new_text(self) -> int:
        random, texts = self._random, self._generator.texts
        text = bytes(random.choices(random.choice(self._generator.alphabets), k=self._length()))
        if random.random() < 0.4:
            text = b"".join(random.choices([*texts, text[:3]], k=random.choice((1, 1, 1, 2, 3))))
        self._text = list(text[::-1])
        return len(text)

    def _special(self) -> int:
        random, constants = self._random, self._generator.integers
        base = random.choice(self._earlier if self._earlier and random.random() < 0.4 else constants)
        if random.random() < 0.15:
            other = random.choice(constants)
            base = random.choice((-base, 2 * base, base + other, base - other, base * min(other, 1000)))
        return base + random.choice((0, 0, 1, -1))

    def _source(self, choice: core.Primitive) -> _Source:
        random, fitted = self._random, self._generator.runner.fitted
        lowest, scale, special = self._habits if self._is_uniform else self._new_habits()
        is_case = choice is CASE or choice.name == CALLER
        heads = random.choice((0.0, 0.1, 0.5, 0.5, 0.5, 0.9, 1.0))
        alphabet = random.choice(self._generator.alphabets)

        def fresh(bound: int | None) -> int:
            if is_boolean(choice):
                return random.random() < heads
            if choice is CHARACTER:
                return random.choice(alphabet)
            if choice is FLOAT_RANK:
                return random_float(random, lowest, scale, special, self._generator.floats)
            if choice in LIMITS and random.random() < special / 2:
                return random.choice([*LIMITS[choice], random.randint(*LIMITS[choice])])
            if choice in (ALIAS, ROUTE) and random.random() < heads:
                return 0
            value = (
                self._special() if random.random() < special else lowest + int(random.random() * (scale - lowest + 1))
            )
            if bound is not None and (is_case or not 0 <= value < bound or random.random() < 0.3):
                # The cases that end a recursive type come first.
                ending = is_case and len(self._earlier) > scale and random.random() < heads
                value = 0 if ending else bound - 1 if random.random() < special / 2 else random.randrange(bound)
            self._earlier.append(value)
            return value if bound is not None else fitted(choice, bound, value)

        habit = random.choice(("fresh",) * 5 + ("repeat", "repeat", "cycle", "count"))
        if (
            habit == "fresh"
            or choice in (ALIAS, ROUTE)
            or (habit == "count" and (is_boolean(choice) or choice is FLOAT_RANK))
        ):
            return fresh
        pattern: list[int] = []
        period, step = (
            1 if habit != "cycle" else random.randint(2, 4),
            random.choice((1, 1, -1, 2)) * (habit == "count"),
        )
        turns, offsets = cycle(range(period)), count(0, step)

        def patterned(bound: int | None) -> int:
            if len(pattern) < period:
                pattern.append(fresh(bound))
            return fitted(choice, bound, pattern[next(turns)] + next(offsets))

        return fresh if is_case and not self._left else patterned
