"""The goals that a round can refute. Only workers import the code that finds and checks one."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from hflz.frontend import Search, Witness
from hflz_chc.evidence import ClauseEvidence
from hflz_ocaml.goal import ProgramGoal

if TYPE_CHECKING:
    from hflz.temporal.monitors import Spec
    from hflz_chc.queries import Oracle
    from hflz_ocaml.running.runs import Run, Runner
    from hflz_ocaml.temporal.reports import Reporter
    from hflz_ocaml.temporal.rounds import RoundRunner
    from hflz_ocaml.temporal.watching import Watcher

_WEIGHT = 0.2


def has_round(witness: "Witness | ClauseEvidence") -> bool:
    return isinstance(witness, Witness) and isinstance(witness.data, dict) and "round" in witness.data


class EndlessGoal(ProgramGoal):
    """Plain termination. Its program has no events, and each endless run breaks its one spec."""

    @cached_property
    def _specs(self) -> "list[Spec]":
        from hflz.temporal.monitors import Spec
        from hflz.temporal.properties import FALSE

        return [Spec(FALSE)]

    @cached_property
    def _watcher(self) -> "Watcher":
        from hflz.temporal.monitors import FINAL
        from hflz_ocaml.temporal.watching import Watcher

        watcher = Watcher(self._specs, [[] for _ in FINAL])
        watcher.start()
        return watcher

    def _reporter(self, runner: "Runner") -> "Reporter":
        from hflz_ocaml.temporal.reports import Reporter

        return Reporter(runner, (), self._watcher, [()])

    def searches(self) -> Sequence[Search]:
        """Only a lasso has a replay script."""
        rounds = [Search("rounds", self._find_round, _WEIGHT, late=True)] if self._replay is None else []
        return [*super().searches(), *rounds]

    @cached_property
    def _round_runner(self) -> "RoundRunner":
        from hflz_ocaml.temporal.rounds import RoundRunner

        return RoundRunner(self._runner, self._watcher, self._specs)

    def _find_round(self, seed: int) -> Witness:
        from hflz_ocaml.temporal.searches.recurrence import search

        return search(self._round_runner, self._watcher, self._specs, seed)

    def _run_of(self, witness: Witness) -> "Run":
        return self._round_runner.confirmed(witness) if has_round(witness) else super()._run_of(witness)

    def check_witness(self, witness: Witness, oracle: "Oracle") -> None:
        if not has_round(witness):
            return super().check_witness(witness, oracle)
        from hflz_ocaml.temporal.rounds import Round, check

        found = self._run_of(witness).lasso
        assert isinstance(found, Round)
        return check(found, oracle)

    def failure_report(self, witness: Witness) -> Sequence[str]:
        if not has_round(witness):
            return super().failure_report(witness)
        lines = self._reporter(self._round_runner).round(self._run_of(witness), witness.data["round"]["calls"])
        return [*lines, next(self._assumptions(False))]

    def explain(self, evidence: Witness | ClauseEvidence) -> Sequence[str]:
        if not has_round(evidence):
            return super().explain(evidence)
        return ["The round was run from a general state. From each state of the set it leads to another such."]
