"""Spacer and guessing in turns, for the engines that first translate their clauses into others."""

from collections.abc import Iterator

from hflz_chc.engines.engine import Session
from hflz_chc.engines.guess import guess_by_stages
from hflz_chc.engines.spacer import spacer_by_turns
from hflz_chc.evidence import Model, Trace
from hflz_chc.passes.reduction import Reduction


def by_turns(reduction: Reduction, session: Session) -> Iterator[Model | Trace | None]:
    """`None` after each turn that settles nothing."""
    problem = reduction.problem
    guesses = guess_by_stages(problem, session)
    for answer in spacer_by_turns(problem, session):
        yield answer or next(guesses, None)
