"""Ordinary inputs that grow with a scale. Runs with one seed have the same style at every scale."""

from collections.abc import Callable, Sequence
from random import Random

from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.numbers import rank_of
from hflz_ocaml.ir.primitives import CALLER, ENTRY, INPUT
from hflz_ocaml.program import Program
from hflz_ocaml.running.choices import ALIAS, CASE, CHARACTER, FLOAT_RANK, LIMITS, MORE, ROUTE, SEQUENCE, TEXT
from hflz_ocaml.running.machine import PLATFORM
from hflz_ocaml.running.runs import is_boolean

ORDINARY = 1_000_000
"""The largest number, and the greatest length."""

_ALPHABETS = (b"abcdefghijklmnopqrstuvwxyz", b"z", b"9", b"0123456789", b"1", b"01", bytes(range(256)))


def ordinary_constants(program: Program) -> list[int]:
    values = [each.value for each in traversal.literals(program.whole)]
    return sorted({1, *[value for value in values if type(value) is int and abs(value) < ORDINARY]})


class ScaledInputs:
    """Each place that chooses has a habit. In the first style of each entry point, every number is the scale."""

    def __init__(self, seed: int, scale: int, constants: Sequence[int]) -> None:
        self._seed, self._scale, self._constants = seed, scale, constants
        self._habits, self._noise = Random(seed), Random(~seed)
        self._sources: dict[tuple[core.Primitive, int], Callable[[], int]] = {}
        self._left: list[int] = []  # Elements to come, for each sequence that is being built.
        self._loose = 0  # Choices so far that belong to no sequence.

    def choose(self, choice: core.Primitive, bound: int | None) -> int:
        if bound is not None and (choice.name == ENTRY or choice is PLATFORM):
            self._seed, chosen = divmod(self._seed, bound)
            return chosen
        if choice is MORE:
            return self._goes_on()
        if choice in (ALIAS, ROUTE) or choice.name == "order":
            return 0
        # The parts of the arguments share their choices, so the first few are told apart by their position.
        self._loose += not self._left and choice.at == 0
        key = choice, min(self._loose, 8) if choice.at == 0 else 0
        if key not in self._sources:
            self._sources[key] = self._source(choice, bound)
        value = self._sources[key]()
        if choice is SEQUENCE or choice is TEXT:
            self._left.append(min(abs(value), 3) if self._left else abs(value))
            return self._goes_on()
        if choice in LIMITS:
            return rank_of(float(value)) if choice is FLOAT_RANK else max(value, LIMITS[choice][0])
        return value if bound is None else min(abs(value), bound - 1)

    def _goes_on(self) -> int:
        self._left[-1] -= 1
        return int(self._left[-1] >= 0 or self._left.pop() >= 0)

    def _source(self, choice: core.Primitive, bound: int | None) -> Callable[[], int]:
        habits, noise = self._habits, self._noise
        turns = iter(range(self._scale))
        if choice is CHARACTER:
            alphabet = habits.choice(_ALPHABETS)
            return lambda: noise.choice(alphabet)
        if is_boolean(choice):
            usual, fickle = habits.random() < 0.5, habits.random() < 0.3
            return lambda: noise.random() < 0.5 if fickle else usual == (next(turns, None) is not None)
        if bound is not None and choice.name == INPUT:
            failure = habits.randrange(1, bound)
            return lambda: failure if next(turns, None) is None else 0
        if choice is CASE or choice.name == CALLER:
            # The cases that end a recursive type come first.
            cases = range(bound or 1)
            liked = habits.choice([cases[-1:], cases, habits.choices(cases, k=2)])
            return lambda: 0 if next(turns, None) is None else noise.choice(liked)
        number = self._number(may_be_large=choice is not SEQUENCE and choice is not TEXT)
        if self._seed and habits.random() < 0.25:
            return lambda: number - int(number * noise.random() / 2)
        return lambda: number

    def _number(self, may_be_large: bool) -> int:
        habits = self._habits
        luck, sign = habits.random(), habits.choice((1, 1, 1, -1))
        if not self._seed or luck < 0.45:
            return self._scale if not self._seed else sign * (self._scale // habits.choice((1, 1, 2)))
        if luck < 0.65 and may_be_large:
            return sign * habits.choice((ORDINARY, ORDINARY - 1, int(10 ** (3 + 3 * habits.random()))))
        if 0.65 <= luck < 0.82:
            return habits.choice((0, 1, 2, 3, 10))
        return habits.choice(self._constants) + habits.choice((0, 0, 1, -1))
