"""The export of Horn clauses. `docs/coq-clauses.md` describes the file."""

from collections.abc import Mapping

from hflz_chc.clauses import ClauseSet
from hflz_chc.coq.derivations import prove_derivation
from hflz_chc.coq.document import Document, Exported, Untranslatable
from hflz_chc.coq.models import prove_model
from hflz_chc.coq.statement import Statement
from hflz_chc.evidence import ClauseEvidence, Derivation, Model
from hflz_chc.limits import unlimited
from hflz_chc.path_models import implied_model
from hflz_chc.terms import Predicate, Term


def export_clauses(
    clauses: ClauseSet, evidence: ClauseEvidence | None, invariants: Mapping[Predicate, Term] | None = None
) -> Exported:
    """The evidence must have been checked. Raises `Untranslatable` rather than write a proof that Coq might refuse.

    Without evidence, the file has those of the `invariants` that hold of all derivable atoms, and goals for the rest.
    """
    with unlimited():
        document = Document()
        statement = Statement(document, clauses)
        goals = 0
        if evidence is None:
            raise Untranslatable("there is no evidence")
        if isinstance(evidence, Derivation):
            prove_derivation(statement, evidence)
        else:
            model = evidence if isinstance(evidence, Model) else implied_model(clauses, evidence)
            if model.theory is not None:
                raise Untranslatable("a model with recursive functions has no translation to Coq")
            prove_model(statement, model.definitions)
        return Exported(document.text(), goals)
