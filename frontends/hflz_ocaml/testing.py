"""Looking for a failure by running the program on boundary and random inputs."""

from collections.abc import Sequence
from random import Random

from hflz_chc.evidence import Undecided
from hflz_ocaml import core
from hflz_ocaml.interpreter import Chooser
from hflz_ocaml.witnesses import FULL_FUEL, Run, Runner, is_boolean

_FIRST_FUEL = 100
_LAST_RANDOM_FUEL = 1_000_000
_FIRST_BUDGET = 10_000
_SCALES = (1, 2, 3, 5, 10, 10, 30, 100, 1000, 100_000)


def find_failure(runner: Runner, seed: int) -> Run:
    """Run until a run fails. Raise `Undecided` if there are so few inputs that all have been tried."""
    random, constants = Random(seed), _constants(runner.program.whole)
    fuel, budget = _FIRST_FUEL, _FIRST_BUDGET
    while True:
        if run := _enumerate(runner, fuel, budget):
            return run
        left, cut_short = max(budget, 3 * fuel), False
        while left > 0:
            run = Run(runner.interpreter, _random_chooser(random, constants), fuel)
            if run.failure:
                return run
            left -= run.cost
            cut_short |= not run.finished
        # Long runs may all be endless, so short ones get their turn again, and more of it.
        if cut_short and fuel < _LAST_RANDOM_FUEL:
            fuel *= 10
        else:
            fuel, budget = _FIRST_FUEL, budget + budget // 2


def _enumerate(runner: Runner, fuel: int, budget: int) -> Run | None:
    """Count through the runs in order, as long as each choice is from a finite range."""
    values: list[int] = []
    ranges: list[int | None] = []

    def choose(choice: core.Primitive, bound: int | None) -> int:
        value = values[len(ranges)] if len(ranges) < len(values) else 0
        ranges.append(2 if is_boolean(choice) else bound)
        return bool(value) if is_boolean(choice) else value

    while budget > 0:
        ranges.clear()
        run = Run(runner.interpreter, choose, fuel)
        if not run.finished and not ranges:
            # There is nothing to vary, so this one run deserves all the fuel.
            run = Run(runner.interpreter, choose, FULL_FUEL)
            if not run.finished and not ranges:
                raise Undecided("the program runs for too long before it takes any input")
        if run.failure:
            return run
        if not run.finished or None in ranges:
            return None
        budget -= run.cost
        values = run.values
        while values and values[-1] + 1 == ranges[len(values) - 1]:
            values.pop()
        if not values:
            raise Undecided("no run fails, on any of the finitely many inputs")
        values[-1] += 1
    return None


def _constants(program: core.Expression) -> list[int]:
    found = {0}
    for expression in core.walk(program):
        for part in expression, *[each for pattern in core.patterns(expression) for each in core.subpatterns(pattern)]:
            if isinstance(part, core.Constant) and not isinstance(part.value, str):
                found.add(int(part.value))
    return sorted(found)


def _random_chooser(random: Random, constants: Sequence[int]) -> Chooser:
    """Each run has a style of its own, since a failure often needs many choices to lean the same way."""
    scale, heads = random.choice(_SCALES), random.choice((0.1, 0.5, 0.5, 0.9))
    lowest, special = random.choice((-scale, -scale, 0, 1)), random.choice((0.0, 0.3, 0.9))
    earlier: list[int] = []

    def integer() -> int:
        if random.random() >= special:
            return random.randint(lowest, scale)
        base = random.choice(earlier if earlier and random.random() < 0.4 else constants)
        if random.random() < 0.15:
            base = random.choice((-base, 2 * base, base + random.choice(constants), base - random.choice(constants)))
        return base + random.choice((0, 0, 1, -1))

    def choose(choice: core.Primitive, bound: int | None) -> int:
        if is_boolean(choice):
            return random.random() < heads
        value = integer()
        if bound is not None and (not 0 <= value < bound or random.random() < 0.3):
            value = bound - 1 if random.random() < special / 2 else random.randrange(bound)
        earlier.append(value)
        return value

    return choose
