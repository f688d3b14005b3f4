"""Spacer and guessing by turns in one process, for a caller that needs a model or a derivation before it can go on."""

from collections.abc import Iterator

from hflz_chc.clauses import ClauseSet
from hflz_chc.engines.engine import Session
from hflz_chc.engines.guessing.guess import guess_by_stages
from hflz_chc.engines.spacer import spacer_by_turns
from hflz_chc.evidence import Model, Trace, Undecided


def alternate(problem: ClauseSet, session: Session) -> Model | Trace:
    if (answer := next(filter(None, by_turns(problem, session)), None)) is None:
        raise Undecided("neither Spacer nor guessing settles the clauses")
    return answer


def by_turns(problem: ClauseSet, session: Session) -> Iterator[Model | Trace | None]:
    """`None` after each turn that settles nothing."""
    guesses = guess_by_stages(problem, session)
    for answer in spacer_by_turns(problem, session):
        yield answer or next(guesses, None)
