"""Making a refuting run small, and preferring one that a real machine can repeat."""

from collections.abc import Iterable, Iterator

from hflz_ocaml.running.arguments import CHARACTER, MORE, SEQUENCE, TEXT
from hflz_ocaml.running.runs import Run, Runner

_SHRINKING_FUEL = 200_000
_FUEL_FOR_A_BETTER_ONE = 200_000
_LONGEST_SPAN = 8
_PLAINEST_CHARACTER = ord("a")


def best_refutation(runner: Runner, runs: Iterable[Run]) -> Run | None:
    """The first of `runs` that refutes the goal, shrunk. If that passes a machine limit, a few more get a chance."""
    best, left = None, _FUEL_FOR_A_BETTER_ONE
    for run in runs:
        if runner.refutes(run) and (best is None or not run.limits):
            best = shrink(runner, run)
        if best and (not best.limits or (left := left - run.cost) < 0):
            break
    return best


def shrink(runner: Runner, best: Run) -> Run:
    budget, position, improved, size = _SHRINKING_FUEL, 0, False, _size(best)
    while budget > 0 and (position < len(best.values) or improved):
        if position >= len(best.values):
            position, improved = 0, False
            continue
        for values in _simpler(best, position):
            run = runner.attempt(values, min(2 * best.cost + 100, budget))
            budget -= run.cost + len(values)
            if runner.refutes(run) and (smaller := _size(run)) < size:
                best, size, improved = run, smaller, True
                break
            if budget <= 0:
                break
        else:
            position += 1
    return best


def _size(run: Run) -> tuple[int, int, int]:
    pairs = zip(run.choices, run.values, strict=True)
    distances = [value - _PLAINEST_CHARACTER if choice is CHARACTER else value for choice, value in pairs]
    return len(run.limits), len(distances), sum([2 * abs(each) + (each < 0) for each in distances])


def _simpler(run: Run, position: int) -> Iterator[list[int]]:
    """The values of the run with something left out at `position`, or with a plainer value there."""
    values, choice = run.values, run.choices[position]
    before, value, after = values[:position], values[position], values[position + 1 :]
    if any(after):
        yield [*before, value]
    if choice in (SEQUENCE, TEXT, MORE):
        # Leave out whole elements: as far as a later question, at distances that halve.
        ends = [i for i in range(position + 1, len(values)) if run.choices[i] is MORE] if value else []
        halves = [ends[(len(ends) - 1) >> shift] for shift in range(len(ends).bit_length())]
        for end in dict.fromkeys([*halves, *ends[:_LONGEST_SPAN]]):
            yield [*before, *values[end:]]
        return
    for skipped in dict.fromkeys([len(after) // 2, 3, 2, 1, 0]):
        yield [*before, *after[skipped:]]
    origin = _PLAINEST_CHARACTER if choice is CHARACTER else 0
    if distance := abs(value - origin):
        sign = 1 if value > origin else -1
        steps = (distance >> shift for shift in range(distance.bit_length()))
        # The small values are for a property that is not monotone, such as a remainder.
        for smaller in dict.fromkeys([origin, *range(1, min(distance, 4)), *[value - sign * step for step in steps]]):
            yield [*before, smaller, *after]
        if value < 0:
            yield [*before, -value, *after]
        # Inputs often have to stay equal, or a fixed distance apart.
        yield [
            origin if each == value and kind is choice else each for kind, each in zip(run.choices, values, strict=True)
        ]
        for step in dict.fromkeys([distance, (distance + 1) // 2, 1]):
            rest = zip(run.choices[position:], values[position:], strict=True)
            yield [*before, *[v - sign * step if v * sign >= step and kind is not MORE else v for kind, v in rest]]
