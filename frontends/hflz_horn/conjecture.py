"""The searches for a proof or a counterexample of a script about functions, and its answers."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from hflz.frontend import Search, Witness
from hflz_chc.codec.proof_codec import decode_proof, encode_proof
from hflz_chc.evidence import ClauseEvidence, Undecided
from hflz_chc.evidence.counterexamples import Counterexample, decode_counterexample, encode_counterexample
from hflz_chc.smtlib.posing import Posed
from hflz_chc.smtlib.wording import Wording
from hflz_chc.support.source import Source
from hflz_chc.terms.conjectures import Conjecture
from hflz_horn import answers
from hflz_horn.claims.conjectures import ConjectureClaim

if TYPE_CHECKING:
    from hflz_chc.coq.statements.document import Exported

_PATIENCE = 2000


class ConjectureGoal(ConjectureClaim):
    no_explanation = '(error "no model or proof was ready in time")'
    no_model = '(error "the assertions have no model")'
    has_model_if = False

    def __init__(self, posed: Posed, dumps_model: bool = False, gets_model: bool = False) -> None:
        super().__init__(posed)
        self.explains: Collection[bool] = [False] if (dumps_model or gets_model) and not posed.is_prove else []
        self._gets_model, self._hinted = gets_model, posed.conjecture

    def with_get_model(self) -> "ConjectureGoal":
        return ConjectureGoal(self._posed, gets_model=True)

    def take_hints(self, hints: Source) -> bool:
        from hflz_chc.induction.testing import Tester
        from hflz_chc.smtlib.lemmas import with_hints

        self._hinted, lemmas = with_hints(self._posed, hints)
        tester, wording = Tester(self._hinted), Wording(self._posed)
        self.warnings = [
            f"{hints.name}:{line}:1: warning: this lemma is false{answers.assignment(wording, values)}"
            for formula, line in lemmas
            if (values := tester.counterexample(formula)) is not None
        ]
        return True

    def searches(self) -> Sequence[Search]:
        from hflz_chc.induction import refutation

        return [
            Search("induction", partial(self._prove, False), 3),
            Search("testing", partial(self._refute, refutation.by_testing), 0.7),
            Search(
                "unrolling", partial(self._refute, lambda problem, _: refutation.by_solving(problem, _PATIENCE)), 1.3
            ),
            Search("exploration", partial(self._prove, True), 2),
        ]

    def _prove(self, explores: bool, seed: int) -> Witness:
        from hflz_chc.induction.proving import Prover
        from hflz_chc.induction.proving.exploring import Explorer

        prover = (Explorer if explores else Prover)(self._hinted)
        if not prover.prove(self._problem.goal):
            raise Undecided("no proof was found")
        proof = prover.proof([self._problem.goal])
        further = [
            each for function, each in self._hinted.definitions.items() if function not in self._problem.definitions
        ]
        return Witness(encode_proof(proof._replace(definitions=(*further, *proof.definitions))), holds=True)

    def _refute(self, search: Callable[[Conjecture, int], Iterator[Counterexample | None]], seed: int) -> Witness:
        from hflz_chc.induction.models import as_model, consistency_proof

        if not self._posed.is_exact:
            raise Undecided("a counterexample would not show that the polymorphic assertions or the lambdas hold")
        found = as_model(self._problem, search(self._problem, seed), self._total)
        proof = consistency_proof(self._written.definitions)
        return Witness({**encode_counterexample(self._problem, found), "consistency": proof and encode_proof(proof)})

    def coq_files(self, witness: Witness | None, is_refuted: bool = False) -> Iterator["Exported"]:
        from hflz_chc.coq.conjectures import drafts, export_conjecture

        if witness is not None:
            decode = decode_proof if witness.holds else decode_counterexample
            yield export_conjecture(self._problem, decode(witness.data, self._problem))
        elif is_refuted:
            yield export_conjecture(self._problem, None, is_refuted=True)
        else:
            yield from drafts(self._problem, self._hinted)

    def statement(self) -> str:
        return answers.statement(self._posed)

    def report(self, holds: bool, witness: Witness | None) -> Sequence[str]:
        if holds or witness is None or not self._posed.is_prove:
            return [self.no_model] if holds and self._gets_model else []
        return answers.counterexample_lines(self._posed, decode_counterexample(witness.data, self._problem))

    def details(self, holds: bool, witness: Witness | None) -> Mapping[str, Any]:
        if witness is None:
            return {}
        if holds:
            return {"lemmas": answers.lemmas(self._posed, decode_proof(witness.data, self._problem))}
        return {"values": answers.values(self._posed, decode_counterexample(witness.data, self._problem))}

    def explain(self, evidence: Witness | ClauseEvidence) -> Sequence[str]:
        assert isinstance(evidence, Witness)
        if evidence.holds:
            return answers.proof_lines(self._posed, decode_proof(evidence.data, self._problem))
        found = decode_counterexample(evidence.data, self._problem)
        return (answers.evaluation_lines if self._posed.is_prove else answers.model_reply)(self._posed, found)

    def info(self) -> Mapping[str, str]:
        problem = self._problem
        return {
            "definitions": str(len(problem.definitions)),
            "uninterpreted functions": str(len(problem.uninterpreted()) + len(self._posed.constants)),
            "assumptions": str(len(problem.assumptions)),
        }
