"""Relations that the values of terms suggest: conditions that suffice, and linear equations between numbers."""

from collections.abc import Sequence
from typing import NamedTuple

from hflz_chc.induction.discovery.bank import Entry
from hflz_chc.induction.discovery.samples import NO, TESTS, YES, where
from hflz_chc.support.linear import explaining_last
from hflz_chc.terms import Term, not_

_LEAST_SUPPORT = 5
"""The tests that must meet the premises."""
_LARGEST_FACTOR = 4


class Literal(NamedTuple):
    """`tests` are those in which it holds."""

    entry: Entry
    holds: bool
    tests: int

    @property
    def term(self) -> Term:
        return self.entry.term if self.holds else not_(self.entry.term)


def literals(entries: Sequence[Entry]) -> list[Literal]:
    """Those that are neither always true nor always false, in the same order."""
    both = [(each, where(each.vector, YES), where(each.vector, NO)) for each in entries]
    return [
        Literal(each, holds, yes if holds else no) for each, yes, no in both if yes and no for holds in (True, False)
    ]


def sufficient(candidates: Sequence[Literal], good: int, bad: int) -> list[Literal]:
    """The literals that hold in none of the `bad` tests. Those that cover most `good` ones come first."""
    useful = [each for each in candidates if (each.tests & good).bit_count() >= _LEAST_SUPPORT and not each.tests & bad]
    weakest: list[Literal] = []
    for literal in sorted(useful, key=lambda each: -(each.tests & good).bit_count()):
        if all(literal.tests & good & ~earlier.tests for earlier in weakest):
            weakest.append(literal)
    return weakest


def dependency(tests: Sequence[Sequence[int]]) -> list[int] | None:
    """Small factors under which the values of each test add up to zero. The last factor is positive."""
    if not tests or (kernel := explaining_last(tests, len(tests[0]))) is None:
        return None
    row, rank = kernel.rows[-1], len(tests[0]) - len(kernel.rows)
    if max(map(abs, row)) > _LARGEST_FACTOR or rank >= min(len(tests), TESTS) // 2:
        return None
    return row if row[-1] > 0 else [-each for each in row]
