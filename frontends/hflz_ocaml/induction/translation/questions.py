"""The kinds of question that a conjecture about a program can state."""

from collections.abc import Collection
from typing import NamedTuple

from hflz_ocaml.induction.translation.outcomes import Ending


class Question(NamedTuple):
    """That no run fails; or, with `places`, that none fails at an assertion or a contract there; or that all end."""

    termination: bool = False
    places: Collection[int] | None = None

    @property
    def forbidden(self) -> Ending:
        return Ending.DIVERGES if self.termination else Ending.FAILS

    def failure(self, at: int | None, is_specified: bool) -> Ending:
        """How a failure ends a run. It `is_specified` by an assertion or a contract, and its place may be unknown."""
        if self.termination:
            return Ending.STOPS
        is_asked = self.places is None or (is_specified and (at is None or at in self.places))
        return Ending.FAILS if is_asked else Ending.IGNORED
