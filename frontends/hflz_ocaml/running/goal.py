"""The half of a goal that is answered by running the program. Only workers import the interpreter."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from hflz.frontend.programs import ExecutableGoal

from hflz.frontend import Obstacle, Output, Search, View, Witness
from hflz_chc.evidence import ClauseEvidence, Undecided
from hflz_chc.terms import Term
from hflz_ocaml.program import Program

if TYPE_CHECKING:
    from hflz_chc.queries import Oracle
    from hflz_ocaml.running.runs import Run, Runner

_TESTING_WEIGHT, _PATHS_WEIGHT, _MACHINE_WEIGHT = 0.2, 0.3, 0.2
_WITH_CONTRACTS = 6
"""Many runs end at a `requires`, and the proofs of contracts have large shares too."""


class RunningGoal(ExecutableGoal):
    """No run fails or, with `termination`, every run ends. `replay` is where to write a script for a witness."""

    def __init__(self, program: Program, termination: bool, replay: str | None) -> None:
        self.program, self.is_termination, self._replay = program, termination, replay
        self._confirmed: tuple[Witness, Run] | None = None

    @cached_property
    def _runner(self) -> "Runner":
        from hflz_ocaml.running.runs import Runner

        return Runner(self.program, self.is_termination)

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

        return search(self._runner.judge)

    def _test(self, seed: int) -> Witness:
        from hflz_ocaml.running.searches.testing import test

        return test(self._runner, seed)

    def _explore(self, seed: int) -> Witness:
        from hflz_ocaml.running.searches.exploration import explore

        return explore(self._runner, seed)

    def witness_from(self, view: View, values: Sequence[Term]) -> Witness:
        from hflz_ocaml.running.checkers.witnesses import witness_of
        from hflz_ocaml.running.searches.shrinking import shrink

        runner = self._runner
        for group in range(len(self.program.platforms)):
            run = runner.attempt_on(group, [value.data for value in values], of_formula=True)
            if runner.refutes(run):
                return witness_of(runner, shrink(runner, run))
        if runner.goes_wrong(run):
            raise Obstacle(runner.excuse(run))
        ending = "does not fail" if run.finished else "runs for too long"
        raise Undecided(f"the program {ending} on the values that refute its formula")

    def _run_of(self, witness: Witness) -> "Run":
        """A run may take seconds, and the reports about it come straight after its check."""
        from hflz_ocaml.running.checkers.witnesses import confirm

        if self._confirmed is None or self._confirmed[0] is not witness:
            self._confirmed = witness, confirm(self._runner.judge, witness)
        return self._confirmed[1]

    def check_witness(self, witness: Witness, oracle: "Oracle") -> None:
        self._confirmed = None
        self._run_of(witness)

    def check_proof(self, witness: Witness, oracle: "Oracle") -> None:
        from hflz_ocaml.running.checkers.cover import check_proof

        check_proof(self._runner, witness, oracle)

    def failure_report(self, witness: Witness) -> Sequence[str]:
        from hflz_ocaml.running.reports import describe

        return describe(self._runner.judge, self._run_of(witness))

    def outputs(self, witness: Witness | None) -> Sequence[Output]:
        if self._replay is None or witness is None or witness.holds:
            return ()
        from hflz_ocaml.running.replay import script

        return [Output(self._replay, script(self._runner.judge, self._run_of(witness)), "replay script")]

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
        from hflz_ocaml.running.printing import printable
        from hflz_ocaml.running.traces import trace

        calls = trace(self._runner.judge, self._run_of(evidence), full=True)
        return ["calls and their results:", *map(printable, calls)] if calls else []
