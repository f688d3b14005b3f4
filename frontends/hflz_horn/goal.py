"""The answers to a script about clauses: models and derivations. Most runs need neither, so imports come late."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from hflz.frontend import Witness
from hflz_chc.evidence import ClauseEvidence, Derivation, Proof
from hflz_chc.smtlib.commands import Question
from hflz_horn.claims.clauses import HornClaim


class HornGoal(HornClaim):
    no_explanation = '(error "no model or derivation was ready in time")'
    no_model = '(error "the clauses have no model")'
    has_model_if = True

    def __init__(self, asked: Question, explains: Collection[bool] = (), gets_model: bool = False) -> None:
        super().__init__(asked)
        self.explains, self._gets_model = explains, gets_model

    def with_get_model(self) -> "HornGoal":
        return HornGoal(self._asked, [*self.explains, True], gets_model=True)

    def report(self, holds: bool, witness: Witness | None) -> Sequence[str]:
        return [self.no_model] if self._gets_model and not holds else []

    def explanations(self, holds: bool, evidence: Witness | ClauseEvidence | None) -> Iterator[Sequence[str]]:
        from hflz_horn.explanation import derivation_lines, derivation_reply, model_replies

        if isinstance(evidence, Derivation):
            yield (derivation_reply if holds in self.explains else derivation_lines)(self._asked, evidence)
        elif holds:
            yield from model_replies(self._asked, evidence if isinstance(evidence, Proof) else None)
        else:
            yield ['(error "this back end gives no derivation")']

    def info(self) -> Mapping[str, str]:
        from hflz_horn.explanation import theories

        clause_set = self.clauses()
        return {
            "predicates": str(len(clause_set.predicates)),
            "clauses": str(len(clause_set.clauses)),
            "linear": "yes" if clause_set.is_linear else "no",
            "theories": ", ".join(theories(clause_set)) or "Booleans",
        }
