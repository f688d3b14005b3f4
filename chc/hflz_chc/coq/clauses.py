"""The export of Horn clauses. `docs/manual/coq-clauses.md` describes the file."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from hflz_chc.clauses import ClauseSet
from hflz_chc.coq.derivations import prove_derivation
from hflz_chc.coq.goals import Goals, inductive_part
from hflz_chc.coq.statements.clauses import Statement
from hflz_chc.coq.statements.document import Document, Exported, Untranslatable
from hflz_chc.coq.theories import prove_model
from hflz_chc.evidence import ClauseEvidence, Derivation, Model
from hflz_chc.models.paths import implied_model
from hflz_chc.support.limits import unlimited
from hflz_chc.terms import Predicate, Term


def export_clauses(
    clauses: ClauseSet,
    evidence: ClauseEvidence | None,
    invariants: Mapping[Predicate, Term] | None = None,
    origins: Sequence[str] = (),
    *,
    is_refuted: bool = False,
) -> Exported:
    """The evidence must have been checked. Raises `Untranslatable` rather than write a proof that Coq might refuse.

    Without evidence, the file has those of the `invariants` that every rule preserves, and a goal for each query that
    does not follow from them. The `origins` say where each clause stands, for the comments on those goals.
    If the clauses are known to be refuted, the one goal is that.
    """
    with unlimited():
        if evidence is None and not is_refuted:
            with suppress(Untranslatable):
                return _open(clauses, inductive_part(clauses, invariants or {}), origins)
            return _open(clauses, None, origins)
        statement = Statement(Document(), clauses)
        if evidence is None:
            return statement.document.admit_refutation()
        if isinstance(evidence, Derivation):
            prove_derivation(statement, evidence)
        else:
            prove_model(statement, evidence if isinstance(evidence, Model) else implied_model(clauses, evidence))
        return Exported(statement.document.text(), 0)


def _open(clauses: ClauseSet, invariants: Mapping[Predicate, Term] | None, origins: Sequence[str]) -> Exported:
    document = Document()
    goals = Goals(Statement(document, clauses))
    if invariants is not None:
        goals.prove(invariants)
    count = goals.conclude(origins)
    return Exported(document.text(), count)
