"""That no run of a program fails, or that every run ends. Only workers import the interpreter and the checkers."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from hflz.frontend import Witness
from hflz_chc.support.source import Source
from hflz_ocaml.encoding.views import Formulas
from hflz_ocaml.program import Program, Watch
from hflz_ocaml.readers.choice import Reader

if TYPE_CHECKING:
    from hflz.temporal.monitors import Spec
    from hflz_chc.evidence import ClauseEvidence
    from hflz_chc.queries import Oracle
    from hflz_ocaml.induction.translation.proofs import Claims
    from hflz_ocaml.running.runs import Run, Runner
    from hflz_ocaml.temporal.rounds import RoundRunner
    from hflz_ocaml.temporal.watching import Watcher


class RunClaim:
    """No run ends in an uncaught exception; or, for `termination`, every run ends. Runs are its only evidence."""

    def __init__(self, program: Program, termination: bool) -> None:
        self.program, self.is_termination = program, termination
        self.verdicts = ("terminating", "nonterminating") if termination else ("safe", "unsafe")
        self._confirmed: tuple[Witness, Run] | None = None

    @cached_property
    def runner(self) -> "Runner":
        from hflz_ocaml.running.runs import Runner

        return Runner(self.program, self.is_termination)

    def run_of(self, witness: Witness) -> "Run":
        """A run may take seconds, and the reports about it come straight after its check."""
        from hflz_ocaml.running.checkers.witnesses import confirm

        if self._confirmed is None or self._confirmed[0] is not witness:
            self._confirmed = witness, confirm(self.runner.judge, witness)
        return self._confirmed[1]

    def check_witness(self, witness: Witness, oracle: "Oracle") -> None:
        self._confirmed = None
        self.run_of(witness)

    def check_proof(self, witness: Witness, oracle: "Oracle") -> None:
        from hflz_ocaml.running.checkers.cover import check_proof

        check_proof(self.runner, witness, oracle)


class ProgramClaim(RunClaim):
    """The claim that the `options` make of a source. It may also be proved through formulas, or by induction."""

    def __init__(
        self, source: Source, options: Mapping[str, str], reader: Reader | None = None, watch: Watch | None = None
    ) -> None:
        termination = "termination" in options or watch is not None
        flags = "overflow" in options, "ideal" in options, "no_entry" in options
        for_spec = watch is not None and "termination" not in options
        program = Program(
            source, options.get("entry"), *flags, reader=reader, termination=termination, watch=watch, for_spec=for_spec
        )
        super().__init__(program, termination)
        self.formulas = self._make_formulas()
        self.question = {name: value for name, value in sorted(options.items()) if name not in ("replay", "reader")}

    def _make_formulas(self) -> Formulas:
        return Formulas(self.program, self.is_termination)

    @cached_property
    def by_induction(self) -> "Claims":
        from hflz_ocaml.induction.translation.proofs import Claims

        return Claims(self.program, self.formulas, self.is_termination)

    def check_proof(self, witness: Witness, oracle: "Oracle") -> None:
        if is_by_induction(witness):
            self.by_induction.check(witness.data, oracle)
        else:
            super().check_proof(witness, oracle)

    def unchecked(self) -> list[str]:
        """The clauses of contracts that could not be read. No proof counts while there is any."""
        return [f"{self.program.place(at)}: unchecked: {reason}" for at, reason, _ in self.program.reading.unchecked]


class EndlessClaim(ProgramClaim):
    """Plain termination, which a round refutes too. Its program has no events, and each endless run breaks its spec."""

    @cached_property
    def specs(self) -> "list[Spec]":
        from hflz.temporal.monitors import Spec
        from hflz.temporal.properties import FALSE

        return [Spec(FALSE)]

    @cached_property
    def watcher(self) -> "Watcher":
        from hflz.temporal.monitors import FINAL
        from hflz_ocaml.temporal.watching import Watcher

        watcher = Watcher(self.specs, [[] for _ in FINAL])
        watcher.start()
        return watcher

    @cached_property
    def round_runner(self) -> "RoundRunner":
        from hflz_ocaml.temporal.rounds import RoundRunner

        return RoundRunner(self.runner, self.watcher, self.specs)

    def run_of(self, witness: Witness) -> "Run":
        return self.round_runner.confirmed(witness) if has_round(witness) else super().run_of(witness)

    def check_witness(self, witness: Witness, oracle: "Oracle") -> None:
        if not has_round(witness):
            return super().check_witness(witness, oracle)
        from hflz_ocaml.temporal.rounds import Round, check

        found = self.run_of(witness).lasso
        assert isinstance(found, Round)
        return check(found, oracle)


def is_by_induction(witness: Witness) -> bool:
    return isinstance(witness.data, dict) and "induction" in witness.data


def has_round(witness: "Witness | ClauseEvidence") -> bool:
    return isinstance(witness, Witness) and isinstance(witness.data, dict) and "round" in witness.data
