"""The checker for evidence about clauses. It asks only plain SMT queries, and only `unsat` counts."""

from hflz_chc.certificate.derivations import check_derivation
from hflz_chc.certificate.models import check_model
from hflz_chc.certificate.paths import check_covering, check_induction
from hflz_chc.clauses import ClauseSet
from hflz_chc.evidence import ClauseEvidence, Covering, Derivation, Induction, Model
from hflz_chc.queries import Oracle, ask_z3


def check(problem: ClauseSet, evidence: ClauseEvidence, satisfiable: Oracle = ask_z3) -> bool:
    """Whether the evidence shows the clauses satisfiable or not. Raises `Rejected` or `Undecided` if neither."""
    if isinstance(evidence, Model):
        check_model(problem, evidence, satisfiable)
    elif isinstance(evidence, Induction):
        check_induction(problem, evidence, satisfiable)
    elif isinstance(evidence, Covering):
        check_covering(problem, evidence, satisfiable)
    else:
        check_derivation(problem, evidence, satisfiable)
    return not isinstance(evidence, Derivation)
