"""Making a refuting run small, and preferring one that a real machine can repeat."""

from collections.abc import Iterable, Iterator

from hflz_ocaml.ir.core import Primitive
from hflz_ocaml.running.choices import CHARACTER, FLOAT_RANK, MORE, SEQUENCE, TEXT
from hflz_ocaml.running.runs import Run, Runner
from hflz_ocaml.running.searches.float_inputs import complexity, plainer_floats

_SHRINKING_FUEL = 200_000
_FUEL_FOR_A_BETTER_ONE = 200_000
_LONGEST_SPAN, _ENDLESS_FACTOR = 8, 6
_SMALL, _FIRST_FEW = 33, 4
_QUESTIONS = (SEQUENCE, TEXT, MORE)


def best_refutation(runner: Runner, runs: Iterable[Run]) -> Run | None:
    """The first of `runs` that refutes the goal, shrunk. If that passes a machine limit, a few more get a chance."""
    best, left = None, _FUEL_FOR_A_BETTER_ONE
    for run in runs:
        if runner.refutes(run) and (best is None or not run.limits):
            best = shrink(runner, run)
        if best and (not best.limits or (left := left - run.cost) < 0):
            break
    return best


def shrink(runner: Runner, run: Run) -> Run:
    shrinker = _Shrinker(runner, run)
    # In a long run, the fuel would be gone before the single values had their turn.
    for choice in dict.fromkeys(run.choices):
        if choice not in _QUESTIONS:
            pairs = zip(shrinker.best.choices, shrinker.best.values, strict=True)
            shrinker.improve([[_origin(choice) if kind is choice else value for kind, value in pairs]])
    position, improved = 0, False
    while shrinker.fuel > 0 and (position < len(shrinker.best.values) or improved):
        if position >= len(shrinker.best.values):
            position, improved = 0, False
        elif shrinker.improve(_simpler(shrinker.best, position)):
            improved = True
        else:
            position += 1
    return shrinker.best


class _Shrinker:
    def __init__(self, runner: Runner, run: Run) -> None:
        self.best, self.fuel = run, _SHRINKING_FUEL
        self._runner = runner

    def improve(self, candidates: Iterable[list[int]]) -> bool:
        """Take the first that gives a smaller refuting run."""
        for values in candidates:
            if self.fuel <= 0:
                break
            run = self._runner.attempt(values, min(2 * self.best.cost + 100, self.fuel))
            # In a program that loops for ever, nearly every attempt uses all its fuel and shows nothing.
            self.fuel -= (run.cost + len(values)) * (1 if run.finished or run.lasso else _ENDLESS_FACTOR)
            if self._runner.refutes(run) and _size(run) < _size(self.best):
                self.best = run
                return True
        return False


def _origin(choice: Primitive) -> int:
    """The plainest result."""
    return ord("a") if choice is CHARACTER else 0


def _size(run: Run) -> tuple[int, int, int]:
    pairs = zip(run.choices, run.values, strict=True)
    distances = [complexity(value) if choice is FLOAT_RANK else value - _origin(choice) for choice, value in pairs]
    return len(run.limits), len(distances), sum([2 * abs(each) + (each < 0) for each in distances])


def _simpler(run: Run, position: int) -> Iterator[list[int]]:
    """The values of the run with something left out at `position`, or with a plainer value there."""
    values, choice = run.values, run.choices[position]
    before, value, after = values[:position], values[position], values[position + 1 :]
    if any(after):
        yield [*before, value]
    if choice in _QUESTIONS:
        # Leave out whole elements: as far as a later question, at distances that halve.
        ends = [i for i in range(position + 1, len(values)) if run.choices[i] is MORE] if value else []
        halves = [ends[(len(ends) - 1) >> shift] for shift in range(len(ends).bit_length())]
        for end in dict.fromkeys([*halves, *ends[:_LONGEST_SPAN]]):
            yield [*before, *values[end:]]
        return
    if choice is FLOAT_RANK:
        yield from ([*before, plainer, *after] for plainer in plainer_floats(value))
        return
    origin = _origin(choice)
    if value != origin:
        # Of many choices at one place, most do not matter.
        same = [i for i in range(position, len(values)) if run.choices[i] is choice and values[i] != origin]
        for shift in range(len(same).bit_length() - 1):
            plain = set(same[: len(same) >> shift])
            yield [origin if i in plain else each for i, each in enumerate(values)]
    for skipped in dict.fromkeys([len(after) // 2, 3, 2, 1, 0]):
        yield [*before, *after[skipped:]]
    if distance := abs(value - origin):
        sign = 1 if value > origin else -1
        halves = [distance >> shift for shift in range(1, distance.bit_length())]
        # Small values make short runs, so they come first. All of the smallest are for a failure that depends on a
        # remainder.
        small = range(min(distance, _SMALL if position < _FIRST_FEW and not origin else 1))
        for nearer in dict.fromkeys([*small, *halves[::-1], *[distance - half for half in halves]]):
            yield [*before, origin + sign * nearer, *after]
        if sign < 0:
            yield [*before, origin + distance, *after]
        # Inputs often have to stay equal, or a fixed distance apart.
        for step in dict.fromkeys([distance, (distance + 1) // 2, 1]):
            rest = zip(run.choices[position:], values[position:], strict=True)
            yield [*before, *[v - sign * step if v * sign >= step and kind is not MORE else v for kind, v in rest]]
