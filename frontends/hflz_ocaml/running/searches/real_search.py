"""The search that comes before `safe`: runs with 63-bit arithmetic and OCaml's limits, on ordinary inputs.

It is deterministic, and its budgets count fuel. A proof already covers each run that passes no limit, so the search
heads for the limits: it repeats a run at larger scales, and pays for a long one only where the numbers grow fast
enough to wrap around in it.
"""

from collections.abc import Iterator
from itertools import count
from math import exp, inf, log
from typing import NamedTuple

from hflz.frontend import Witness
from hflz_chc.evidence import Undecided
from hflz_ocaml.ir import core
from hflz_ocaml.ir.primitives import MAX_INT, MIN_INT
from hflz_ocaml.program import Program
from hflz_ocaml.running.interpreter import Interpreter
from hflz_ocaml.running.machine import ARITHMETIC, LARGE_SIZE
from hflz_ocaml.running.runs import Run, Runner, is_boolean
from hflz_ocaml.running.searches.scaled_inputs import ORDINARY, ScaledInputs, ordinary_constants
from hflz_ocaml.running.values import Code, Frame, Value

_SHORT_RUN, _SHORT_BUDGET, _FOR_AN_ENTRY = 800, 8000, 400
_BUDGET_ONCE_WRAPPED, _LONG_BUDGET = 40_000, 600_000
_OPENING_FUELS = (2000, 200_000, 3_000_000)
_FIRST_SCALES = (12, 30)
_EXTENSIONS, _EXTENDED_RUN = 2, 6000
_RUN_COST, _DEFINITIONS_PER_FUEL = 15, 8


def search(runner: Runner) -> Witness:
    """`runner` is a real one."""
    for run in _Search(runner).runs():
        if runner.refutes(run):
            from hflz_ocaml.running.checkers.witnesses import witness_of
            from hflz_ocaml.running.searches.shrinking import shrink

            return witness_of(runner, shrink(runner, run))
    raise Undecided("no run on ordinary inputs fails")


class _Measuring(Interpreter):
    """`peak` is the largest result of a run before wrapping.

    `size` is that nearest to its limit, scaled so that the limit is `max_int`. It has its own rate of growth.
    """

    peak = size = 1

    def _binary(self, primitive: core.Primitive, left: Code, right: Code) -> Code:
        if primitive.name not in ARITHMETIC or isinstance(primitive, core.Step):
            return super()._binary(primitive, left, right)
        operation = ARITHMETIC[primitive.name]

        def calculate(frame: Frame) -> int:
            second = right(frame)
            result = operation(left(frame), second)
            if abs(result) > self.peak:
                self.peak = abs(result)
            return result if MIN_INT <= result <= MAX_INT else self.weigh(result)

        return calculate

    def _exceeds(self, size: Value, limit: int, kind: str = LARGE_SIZE) -> bool:
        self.size = max(self.size, size * MAX_INT // limit)
        return super()._exceeds(size, limit, kind)


class _Point(NamedTuple):
    """What a run at some scale cost, and its peak and size."""

    scale: int
    cost: int
    peak: int
    size: int

    @property
    def wrapped(self) -> bool:
        return max(self.peak, self.size) > -MIN_INT


def _wrapping_scale(before: _Point, last: _Point) -> float:
    """Where the peak or the size is just past `max_int`, if it grows as a power of the scale."""

    def passing(earlier: int, later: int) -> float:
        degree = log(later / earlier) / log(last.scale / before.scale)
        return last.scale * exp(log(1.4 * MAX_INT / later) / degree) if degree > 0.5 else inf

    return min(passing(before.peak, last.peak), passing(before.size, last.size))


def _cost_at(scale: float, before: _Point, last: _Point) -> float:
    degree = max(log(last.cost / before.cost) / log(last.scale / before.scale), 0)
    return last.cost * exp(min(degree * log(scale / last.scale), 40))


class _Search:
    def __init__(self, runner: Runner) -> None:
        program: Program = runner.program
        self._interpreter, self._constants = _Measuring(program, real=True), ordinary_constants(program)
        self._short = _SHORT_BUDGET + _FOR_AN_ENTRY * min(len(program.entries), 100)
        self._long, self._has_wrapped = _LONG_BUDGET, False
        self._extensions = _EXTENSIONS
        self._opening = 0
        """The fuel that each run uses before its first choice."""
        self._overhead = _RUN_COST + len(self._interpreter.slots) // _DEFINITIONS_PER_FUEL
        self._last = _Point(0, 0, 0, 0)

    def runs(self) -> Iterator[Run]:
        yield (run := self._open())
        if run.values:
            self._short += 8 * self._opening
            for seed in count():
                yield from self._climb(seed)
                if self._short <= 0:
                    return

    def _open(self) -> Run:
        """A run on zeros, as far as the first choice or the end."""

        def choose(choice: core.Primitive, bound: int | None) -> int:
            self._opening = self._opening or fuel - self._interpreter.fuel
            self._interpreter.fuel = min(self._interpreter.fuel, _SHORT_RUN)
            return False if is_boolean(choice) else 0

        points: list[_Point] = []
        for fuel in _OPENING_FUELS:
            if len(points) > 1 and not points[-1].wrapped and _wrapping_scale(*points[-2:]) > fuel:
                break
            self._interpreter.peak = self._interpreter.size = 1
            run = Run(self._interpreter, choose, fuel)
            if run.finished or run.values:
                break
            points.append(_Point(fuel, fuel, self._interpreter.peak, self._interpreter.size))
        return run

    def _run(self, seed: int, scale: int, is_long: bool = False) -> Run:
        """A short run at a first scale gets more fuel if it is cut off with large numbers, as in filling a table."""
        run = self._run_with(seed, scale, self._long if is_long else _SHORT_RUN)
        if not run.finished and scale <= _FIRST_SCALES[-1] and self._extensions and self._last.peak > _SHORT_RUN:
            self._extensions -= 1
            return self._run_with(seed, scale, _EXTENDED_RUN)
        return run

    def _run_with(self, seed: int, scale: int, fuel: int) -> Run:
        self._interpreter.peak = self._interpreter.size = 1
        inputs = ScaledInputs(seed, scale, self._constants)
        run = Run(self._interpreter, inputs.choose, self._opening + fuel)
        self._last = _Point(scale, max(run.cost - self._opening, 1), self._interpreter.peak, self._interpreter.size)
        self._short -= self._overhead + self._opening + min(self._last.cost, _SHORT_RUN)
        self._long -= max(self._last.cost - _SHORT_RUN, 0)
        if self._last.wrapped and not self._has_wrapped:
            self._short, self._has_wrapped = self._short + _BUDGET_ONCE_WRAPPED, True
        return run

    def _climb(self, seed: int) -> Iterator[Run]:
        """Runs of one style, at growing scales."""
        points: list[_Point] = []
        step: tuple[int, bool] | None = _FIRST_SCALES[0], False
        while step:
            yield (run := self._run(seed, *step))
            if self._last.wrapped:
                yield from self._around(seed, points[-1].scale if points else 0, self._last)
                return
            if not run.finished:
                return
            points.append(self._last)
            step = self._next_step(*points[-2:]) if len(points) > 1 else (_FIRST_SCALES[1], False)

    def _next_step(self, before: _Point, last: _Point) -> tuple[int, bool] | None:
        """The next scale, and whether its run may be long."""
        if last.scale >= ORDINARY:
            return None
        target = _wrapping_scale(before, last)
        if target <= 1.5 * ORDINARY and _cost_at(target, before, last) <= self._long:
            return min(max(int(target), last.scale + 1), 8 * last.scale, ORDINARY), True
        for scale in min(200 * last.scale, ORDINARY), min(4 * last.scale, ORDINARY):
            if _cost_at(scale, before, last) <= _SHORT_RUN:
                return scale, False
        return None

    def _around(self, seed: int, low: int, wrapped: _Point) -> Iterator[Run]:
        """Whether a wrapped number does harm is a matter of luck, which is best where it first wraps."""
        high, is_long = wrapped.scale, wrapped.cost > _SHORT_RUN
        for scale in high + 1, high + high // 7, 2 * high:
            if scale <= ORDINARY and 2 * wrapped.cost <= max(self._long, _SHORT_RUN):
                yield self._run(seed, scale, is_long)
        while high - low > 1 + high // 50 and wrapped.cost <= max(self._long, _SHORT_RUN):
            yield self._run(seed, middle := (low + high) // 2, is_long)
            low, high = (low, middle) if self._last.wrapped else (middle, high)
