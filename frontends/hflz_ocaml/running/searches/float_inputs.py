"""Floats for the searches to try, as the choices that `arguments.py` makes them of."""

from collections.abc import Sequence
from math import inf, isfinite, nan
from random import Random
from sys import float_info

from hflz_ocaml.ir.numbers import rank_of, with_rank
from hflz_ocaml.running.choices import NEGATIVE_ZERO

_EXTREMES = (nan, nan, inf, -inf, float_info.max, -float_info.max, 1e16, -1e16, 1e100, 1e-16, 1e-200, 5e-324)


def random_float(random: Random, lowest: int, highest: int, special: float, literals: Sequence[float]) -> int:
    """`special` is the share of those that are extreme, or at one of the program's `literals`."""
    if random.random() >= special:
        return rank_of(round(random.uniform(lowest, highest), random.choice((0, 0, 1, 2, 17))))
    if random.random() < 0.35:
        return random.choice([NEGATIVE_ZERO, *map(rank_of, _EXTREMES)])
    number = random.choice([0.0, 1.0, *literals]) * random.choice((1, 1, 1, -1))
    return rank_of(number + random.choice((0, 0, 0, 0.5, -0.5, 1, -1, 1e-9, -1e-9)))


def _number(choice: int) -> float:
    return -0.0 if choice == NEGATIVE_ZERO else with_rank(choice)


def complexity(choice: int) -> int:
    """By the length of its text, and then by its size."""
    number = _number(choice)
    if not isfinite(number):
        return 1000
    return choice and 10 * len(repr(number)) + min(int(abs(number)), 9)


def plainer_floats(choice: int) -> list[int]:
    number = _number(choice)
    rounded = [float(f"{number:.{digits}e}") for digits in range(16)] if isfinite(number) else []
    others = [0.0, 1.0, -1.0, 2.0, 0.5, -0.5, *rounded[:1], abs(number), number / 10, *rounded]
    return [each for each in dict.fromkeys(map(rank_of, others)) if complexity(each) < complexity(choice)]
