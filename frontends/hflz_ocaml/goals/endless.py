"""The goals that a round can refute. Only workers import the code that finds and checks one."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hflz.frontend import Search, Witness
from hflz_chc.evidence import ClauseEvidence
from hflz_ocaml.claims.programs import EndlessClaim, has_round
from hflz_ocaml.goals.programs import ProgramGoal

if TYPE_CHECKING:
    from hflz_ocaml.reports.events import Reporter
    from hflz_ocaml.running.runs import Runner

_WEIGHT = 0.2


class EndlessGoal(ProgramGoal):
    """Adds the search for a round: a call that leads to a call of the same code, in a recurrent set."""

    claim: EndlessClaim

    def _reporter(self, runner: "Runner") -> "Reporter":
        from hflz_ocaml.reports.events import Reporter

        return Reporter(runner, (), self.claim.watcher, [()])

    def searches(self) -> Sequence[Search]:
        """Only a lasso has a replay script."""
        rounds = [Search("rounds", self._find_round, _WEIGHT, late=True)] if self._replay is None else []
        return [*super().searches(), *rounds]

    def _find_round(self, seed: int) -> Witness:
        from hflz_ocaml.temporal.searches.recurrence import search

        return search(self.claim.round_runner, self.claim.watcher, self.claim.specs, seed)

    def failure_report(self, witness: Witness) -> Sequence[str]:
        if not has_round(witness):
            return super().failure_report(witness)
        lines = self._reporter(self.claim.round_runner).round(
            self.claim.run_of(witness), witness.data["round"]["calls"]
        )
        return [*lines, next(self._assumptions(False))]

    def explain(self, evidence: Witness | ClauseEvidence) -> Sequence[str]:
        if not has_round(evidence):
            return super().explain(evidence)
        return ["The round was run from a general state. From each state of the set it leads to another such."]
