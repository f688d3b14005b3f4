"""The half of a goal that is answered by running the program. Only workers import the interpreter."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hflz.frontend import Obstacle, Output, Search, View, Witness
from hflz.frontend.programs import ExecutableGoal
from hflz_chc.evidence import ClauseEvidence, Undecided
from hflz_chc.terms import Term
from hflz_ocaml.claims.programs import RunClaim

if TYPE_CHECKING:
    from hflz_chc.queries import Oracle

_TESTING_WEIGHT, _PATHS_WEIGHT, _MACHINE_WEIGHT = 0.2, 0.3, 0.2
_WITH_CONTRACTS = 6
"""Many runs end at a `requires`, and the proofs of contracts have large shares too."""


class RunningGoal(ExecutableGoal):
    """Finds and reports the runs that settle a `claim`. `replay` is where to write a script for a witness."""

    def __init__(self, claim: RunClaim, replay: str | None) -> None:
        self.claim, self._replay = claim, replay
        self.program, self.is_termination, self.verdicts = claim.program, claim.is_termination, claim.verdicts

    def check_witness(self, witness: Witness, oracle: "Oracle") -> None:
        self.claim.check_witness(witness, oracle)

    def check_proof(self, witness: Witness, oracle: "Oracle") -> None:
        self.claim.check_proof(witness, oracle)

    def searches(self) -> Sequence[Search]:
        factor = _WITH_CONTRACTS if self.program.reading.contracts else 1
        return [
            Search("testing", self._test, factor * _TESTING_WEIGHT),
            Search("paths", self._explore, factor * _PATHS_WEIGHT, late=True),
            *filter(None, [self.veto()]),
        ]

    def veto(self) -> Search | None:
        if self.is_termination or not self.program.may_pass_limit:
            return None
        return Search("machine", self._search_on_machine, _MACHINE_WEIGHT, late=True)

    def _search_on_machine(self, seed: int) -> Witness:
        from hflz_ocaml.running.searches.real_search import search

        return search(self.claim.runner.judge)

    def _test(self, seed: int) -> Witness:
        from hflz_ocaml.running.searches.testing import test

        return test(self.claim.runner, seed)

    def _explore(self, seed: int) -> Witness:
        from hflz_ocaml.running.searches.exploration import explore

        return explore(self.claim.runner, seed)

    def witness_from(self, view: View, values: Sequence[Term]) -> Witness:
        from hflz_ocaml.running.checkers.witnesses import witness_of
        from hflz_ocaml.running.searches.shrinking import shrink

        runner = self.claim.runner
        for group in range(len(self.program.platforms)):
            run = runner.attempt_on(group, [value.data for value in values], of_formula=True)
            if runner.refutes(run):
                return witness_of(runner, shrink(runner, run))
        if runner.goes_wrong(run):
            raise Obstacle(runner.excuse(run))
        ending = "does not fail" if run.finished else "runs for too long"
        raise Undecided(f"the program {ending} on the values that refute its formula")

    def failure_report(self, witness: Witness) -> Sequence[str]:
        from hflz_ocaml.reports.failures import describe

        return describe(self.claim.runner.judge, self.claim.run_of(witness))

    def outputs(self, witness: Witness | None) -> Sequence[Output]:
        if self._replay is None or witness is None or witness.holds:
            return ()
        from hflz_ocaml.reports.replay import script

        return [Output(self._replay, script(self.claim.runner.judge, self.claim.run_of(witness)), "replay script")]

    def explain(self, evidence: Witness | ClauseEvidence) -> Sequence[str]:
        assert isinstance(evidence, Witness)
        if evidence.holds:
            count, outcome = len(evidence.data["paths"]), "ends" if self.is_termination else "ends without a failure"
            if count == 1:
                return [f"The program has only one path, which {outcome}."]
            return [f"Every input takes one of {count} paths through the program, and each of them {outcome}."]
        if self.is_termination:
            return [
                "Before that call returns, it is made again in the same state. With the same draws, so is the next."
            ]
        from hflz_ocaml.reports.traces import trace
        from hflz_ocaml.running.printing import printable

        calls = trace(self.claim.runner.judge, self.claim.run_of(evidence), full=True)
        return ["calls and their results:", *map(printable, calls)] if calls else []
