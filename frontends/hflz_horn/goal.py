"""The question that a script asks: are its clauses satisfiable?

Most runs need only `clauses()`, so the other methods import what they use.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence

from hflz.frontend.scripts import ClauseGoal

from hflz.frontend import View, Witness
from hflz_chc.clauses import ClauseSet
from hflz_chc.evidence import ClauseEvidence, Derivation, Proof
from hflz_chc.smtlib.commands import Question


class HornGoal(ClauseGoal):
    """It holds if the clauses have a model. For a query Z3's word for that is `unsat`, since nothing satisfies it."""

    no_explanation = '(error "no model or derivation was ready in time")'
    no_model = '(error "the clauses have no model")'
    has_model_if = True

    def __init__(self, asked: Question, explains: Collection[bool] = (), gets_model: bool = False) -> None:
        self.verdicts = ("unsat", "sat") if asked.is_query else ("sat", "unsat")
        self.question, self.explains = {}, explains
        self._asked, self._gets_model = asked, gets_model
        self._views: list[View] = []

    def with_get_model(self) -> "HornGoal":
        return HornGoal(self._asked, [*self.explains, True], gets_model=True)

    def clauses(self) -> ClauseSet:
        return self._asked.clauses

    def origins(self) -> Sequence[str]:
        return [f"line {each.line}" for each in self._asked.origins]

    def essence(self) -> object:
        """What two askings of one question have in common."""
        return set(self.clauses().clauses)

    def views(self) -> Sequence[View]:
        from hflz_horn.translation import to_system

        if not self._views:
            self._views = [View("clauses", to_system(self.clauses()), proves=True, refutes=True)]
        return self._views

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
