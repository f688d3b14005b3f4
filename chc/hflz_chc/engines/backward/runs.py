"""Random runs of a program."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from random import Random

from hflz_chc.engines.backward.moves import DRAWS, Move
from hflz_chc.engines.backward.samples import Sample, Samples, Values
from hflz_chc.terms import Predicate
from hflz_chc.terms.arithmetic import plain_number

_COST_OF_SOLVING, _COST_OF_A_FRACTION = 100, 5
"""In steps on integers that need no solver."""
_PATIENCE = 1000
"""The effort to spend on runs that meet no new state."""
_CURIOSITY = 0.02
"""How often the solver is asked for a path although some are known."""
_LARGEST = 1 << 64


class Runs:
    """`failure` is a run to a query, once there is one."""

    def __init__(self, moves: Sequence[Move], samples: Mapping[Predicate, Samples], seed: int) -> None:
        self._samples, self.random = samples, Random(seed)
        self._leaving: dict[Predicate | None, list[Move]] = {each: [] for each in (None, *samples)}
        for move in moves:
            self._leaving[move.step.source].append(move)
        tested = dict.fromkeys(plain_number(test.args[1].data) for move in moves for test in move.tests)
        self._constants = [*tested, *range(-2, 6)]
        self.failure: Sample | None = None
        self._effort = self._at_last_news = 0

    def record(self, start: Sample | None, move: Move, values: Values, most: float) -> Sample:
        """It is kept if its predicate has fewer samples than the `most`."""
        target = move.step.target
        sample = Sample(target, values, start, start.length + 1 if start else 1)
        if target is None:
            self.failure = sample
        elif (old := self._samples[target].by_values.get(values)) is not None:
            return old if old.length <= sample.length else sample
        elif len(self._samples[target].listed) < most:
            self._samples[target].add(sample)
            self._at_last_news = self._effort
        return sample

    def wander(self, start: Sample | None, effort: int, length: int, most: float) -> None:
        """Makes runs of up to `length` further steps from the `start`."""
        self._effort = self._at_last_news = effort
        while self._effort > max(0, self._at_last_news - _PATIENCE) and self.failure is None:
            sample = start
            for _ in range(length):
                if (sample := self._next(sample, most)) is None or self.failure or self._effort <= 0:
                    break

    def _next(self, start: Sample | None, most: float) -> Sample | None:
        values = start.values if start else ()
        self._effort -= 1 + _COST_OF_A_FRACTION * list(map(type, values)).count(Fraction)
        moves = [each for each in self._leaving[start and start.predicate] if each.whole.is_open(values)[0]]
        self.random.shuffle(moves)
        for move in moves:
            found = self._drawn(move, values)
            if found is None:
                self._effort -= _COST_OF_SOLVING
                found = move.solved(start, (), self.random)
            if found is not None and all(abs(each.numerator) < _LARGEST for each in found):
                return self.record(start, move, found, most)
        return None

    def _drawn(self, move: Move, values: Values) -> Values | None:
        paths = [move.whole]
        if move.paths and self.random.random() > _CURIOSITY:
            paths = [each for each in move.paths.values() if each.is_open(values)[0]]
            self.random.shuffle(paths)
            self._effort -= len(move.paths) // 4
        for path in paths:
            self._effort -= len(path.inputs)
            if (found := path.drawn(values, self.random, self._constants)) is not None:
                return found
            self._effort -= DRAWS * len(path.inputs)
        return None
