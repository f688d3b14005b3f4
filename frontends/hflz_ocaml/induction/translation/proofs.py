"""Proofs of a program by induction, as JSON: `{"induction": PROOF}`, with a conclusion for each entry point.

A mixed proof is about some of the `assertions` only, which count from 0 in the order of the program. For all other
checks it has the evidence `rest`, about the formula of a `view`. The first failure of a run would be of either kind.
"""

from collections.abc import Sequence
from typing import Any

from hflz.certificate.checker import check
from hflz.frontend.loading import FormulaGoal
from hflz_chc.certificate.lemmas import check_proof
from hflz_chc.codec.proof_codec import decode_proof
from hflz_chc.evidence import Rejected
from hflz_chc.evidence.proofs import Proof
from hflz_chc.queries import Oracle
from hflz_ocaml.encoding.failures import Site
from hflz_ocaml.encoding.views import Formulas
from hflz_ocaml.induction.translation.conjectures import Translation, translate
from hflz_ocaml.induction.translation.questions import Question
from hflz_ocaml.ir.core import Primitive, broken_clause
from hflz_ocaml.ir.traversal import walk
from hflz_ocaml.program import Program

_MIXED = {"induction", "assertions", "view", "rest"}


class Claims:
    """The conjectures of one program."""

    def __init__(self, program: Program, formulas: Formulas, termination: bool) -> None:
        self.program, self.formulas, self.termination = program, formulas, termination
        self._translations: dict[Question, Translation] = {}

    def assertions(self) -> list[Site]:
        """With the clauses of contracts."""
        nodes = [node for node in walk(self.program.whole) if isinstance(node, Primitive) and node.name == "undefined"]
        clauses = {(node.at, broken_clause(node)) for node in nodes}
        return [site for site in self.formulas.sites if site[1] == "assertion" or site in clauses]

    def translation(self, sites: Sequence[Site] | None = None) -> Translation:
        """Of these assertions, or else of the whole question."""
        question = Question(self.termination, None if sites is None else frozenset([at for at, _ in sites]))
        if question not in self._translations:
            self._translations[question] = translate(self.program, question)
        return self._translations[question]

    def _sites(self, data: dict[str, Any]) -> list[Site] | None:
        if data.keys() == {"induction"}:
            return None
        if data.keys() != _MIXED or self.termination:
            raise Rejected("a proof by induction does not have these fields")
        return [self.assertions()[position] for position in data["assertions"]]

    def proof(self, data: dict[str, Any]) -> tuple[Translation, Proof]:
        translation = self.translation(self._sites(data))
        return translation, decode_proof(data["induction"], translation.conjecture, translation.goals)

    def check(self, data: dict[str, Any], oracle: Oracle) -> None:
        translation, proof = self.proof(data)
        check_proof(translation.conjecture, proof, oracle, translation.goals)
        if (sites := self._sites(data)) is not None:
            rest = FormulaGoal(self.formulas.without(sites, data["view"]))
            if not check(rest, data["rest"], oracle).holds:
                raise Rejected("the evidence does not prove the other checks")
