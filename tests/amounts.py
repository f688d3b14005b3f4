"""How much the tests try, and for how long. `HFLZ_ROUNDS=1` is the full amount, which `.ci/run` uses."""

import os
from collections.abc import Callable, Sequence
from math import ceil
from typing import TypeVar

Case = TypeVar("Case")

ROUNDS = float(os.environ.get("HFLZ_ROUNDS", "0.2"))

DEPTH = max(1200, int(10_000 * min(ROUNDS, 1) ** 2))
"""For nested input. It is always beyond Python's default limit on recursion."""


def rounds(full: int) -> int:
    """How many cases to draw."""
    return ceil(full * ROUNDS)


def floor(full: int) -> int:
    """How many of those must be decided. It is never zero, and it leaves a small sample more room for chance."""
    return full if ROUNDS >= 1 else ceil(full * ROUNDS / 2)


def some(cases: Sequence[Case]) -> Sequence[Case]:
    """An even share of a long table."""
    return cases[(step := max(1, round(1 / ROUNDS))) // 3 :: step] or cases[:1]


def in_time(attempt: Callable[[float], Case], is_enough: Callable[[Case], object]) -> Case:
    """For a run that lasts until its time limit. The limit grows until the run gets far enough, whatever the load."""
    for seconds in 1, 3, 9, 27, 81:
        if is_enough(result := attempt(seconds)):
            break
    return result
