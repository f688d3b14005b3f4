"""The budgets of the searches for proofs.

Work is counted and not timed, so that results do not depend on the machine.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from hflz_chc.evidence import Undecided

_QUERY, _TERM, _CLAIM, _RESOURCE = 400e-6, 1e-6, 5e-6, 0.4e-6
"""The usual seconds for a query, for each of its terms and claims, and for a unit of Z3's `rlimit`."""
_SHARE_OF_ONE_QUERY, _SHARE_KEPT = 0.15, 0.25


class Exhausted(Undecided):
    """The budget is used up."""


class Budget:
    """A search that `is_rich` tries more claims. One that `races` asks all engines for what those leave."""

    def __init__(self, seconds: float, is_rich: bool = False, races: bool = False) -> None:
        self._left, self.is_rich, self.races = seconds, is_rich, races
        self.longest_query = _SHARE_OF_ONE_QUERY * seconds
        self.rlimit = int(self.longest_query / _RESOURCE)

    def asked(self, terms: int) -> None:
        self._spend(_QUERY + _TERM * terms)

    def weakened(self, claims: int) -> None:
        self._spend(_CLAIM * claims)

    @property
    def allows_long_query(self) -> bool:
        return self._left > 2 * self.longest_query

    def asked_at_length(self) -> None:
        self._spend(self.longest_query)

    @contextmanager
    def keeping_some(self) -> Iterator[None]:
        """If the budget ends inside, enough is left to report what was known before."""
        self._left -= (kept := self._left * _SHARE_KEPT)
        try:
            yield
        finally:
            self._left = max(self._left, 0) + kept

    def renew(self) -> None:
        """A little more, so that what has been found is not lost for want of a last query."""
        self._left = max(self._left, self.longest_query)

    def _spend(self, seconds: float) -> None:
        self._left -= seconds
        if self._left < 0:
            raise Exhausted("the search takes too long")
