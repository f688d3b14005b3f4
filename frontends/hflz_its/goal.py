"""The searches for a ranking or an endless run of a transition system, and their reports."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hflz.frontend import Search, Witness
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import ClauseEvidence
from hflz_chc.terms import Term
from hflz_its.claims.termination import TerminationClaim

if TYPE_CHECKING:
    from hflz_chc.termination.narration import Narration


class TerminationGoal(TerminationClaim):
    prefers_witness = True

    def searches(self) -> Sequence[Search]:
        return [
            Search("ranking", self._prove, 16),
            Search("lasso", self._refute, 16),
            Search("trap", self._trap, 5, late=True),
        ]

    def _prove(self, seed: int) -> Witness:
        from hflz_chc.termination.proving import prove

        return Witness(prove(self._chart), holds=True)

    def _refute(self, seed: int) -> Witness:
        from hflz_chc.termination.refuting import refute

        return Witness(refute(self._chart, Session(seed)))

    def _trap(self, seed: int) -> Witness:
        from hflz_chc.termination.traps import find_trap

        return Witness(find_trap(self._chart, Session(seed)))

    def _narration(self, witness: Witness) -> "Narration":
        from hflz_chc.termination.narration import Narration

        return Narration(self._chart, witness.data, self._system.variables, _shown)

    def report(self, holds: bool, witness: Witness | None) -> Sequence[str]:
        return self._narration(witness).lines() if witness else ()

    def explain(self, evidence: Witness | ClauseEvidence) -> Sequence[str]:
        assert isinstance(evidence, Witness)
        return self._narration(evidence).invariants() or ["no invariant is needed"]


def _shown(term: Term) -> str:
    """As in a formula, but with `div(x, 2)` and `mod(x, 2)` for those operators of the input."""
    from hflz.syntax.printer import print_term

    return print_term(term, {"div": "div(", "mod": "mod("})
