"""Spacer and guessing in one process, for a caller that needs either a model or a derivation before it can go on."""

from hflz_chc.clauses import ClauseSet
from hflz_chc.engines.engine import Session
from hflz_chc.engines.turns import by_turns
from hflz_chc.evidence import Model, Trace, Undecided
from hflz_chc.passes.reduction import Reduction


def alternate(problem: ClauseSet, session: Session) -> Model | Trace:
    for answer in by_turns(Reduction(problem), session):
        if answer is not None:
            return answer
    raise Undecided("neither Spacer nor guessing settles the clauses")
