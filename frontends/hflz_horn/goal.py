"""The question that a script asks: are its clauses satisfiable?

Most runs need only `clauses()`, so the other methods import what they use.
"""

from collections.abc import Mapping, Sequence

from hflz.frontend import Goal, View, Witness
from hflz_chc.clauses import ClauseSet
from hflz_chc.evidence import ClauseEvidence, Derivation, Proof
from hflz_chc.smtlib.reader import Script


class HornGoal(Goal):
    verdicts = ("sat", "unsat")
    no_explanation = '(error "no model or derivation was ready in time")'

    def __init__(self, script: Script) -> None:
        self.question = {}
        self.wants_explanation = script.wants_model
        self._script = script
        self._views: list[View] = []

    def clauses(self) -> ClauseSet:
        return self._script.clauses

    def views(self) -> Sequence[View]:
        from hflz_horn.translation import to_system

        if not self._views:
            self._views = [View("clauses", to_system(self.clauses()), proves=True, refutes=True)]
        return self._views

    def report(self, holds: bool, witness: Witness | None) -> Sequence[str]:
        return ['(error "the clauses have no model")'] if self.wants_explanation and not holds else []

    def explain(self, evidence: Witness | ClauseEvidence) -> Sequence[str]:
        from hflz_horn.explanation import derivation_lines, proof_lines

        if isinstance(evidence, Derivation):
            return derivation_lines(self._script, evidence)
        return proof_lines(self._script, evidence) if isinstance(evidence, Proof) else ()

    def info(self) -> Mapping[str, str]:
        from hflz_horn.explanation import theories

        clause_set = self.clauses()
        return {
            "predicates": str(len(clause_set.predicates)),
            "clauses": str(len(clause_set.clauses)),
            "linear": "yes" if clause_set.is_linear else "no",
            "theories": ", ".join(theories(clause_set)) or "Booleans",
        }
