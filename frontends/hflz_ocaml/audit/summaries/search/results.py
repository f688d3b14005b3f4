"""Summaries of results, for the functions that are too large to inline. Each builds on those of its callees."""

from hflz_chc.evidence import Rejected, Undecided
from hflz_ocaml.audit.summaries.conditions.calls import RESULT
from hflz_ocaml.audit.summaries.conditions.checker import ProofChecker
from hflz_ocaml.audit.summaries.search.budgets import Budget
from hflz_ocaml.audit.summaries.search.data_candidates import result_claims
from hflz_ocaml.audit.summaries.search.houdini import Houdini, essentials
from hflz_ocaml.audit.summaries.search.local_candidates import Candidates
from hflz_ocaml.audit.summaries.search.pools import pools_of
from hflz_ocaml.audit.summaries.search.proofs import invariants_of
from hflz_ocaml.audit.verdicts.tasks import Facts, Json


def result_evidence(checker: ProofChecker, name: str, seconds: float, facts: Facts) -> Json:
    try:
        problem, given = checker.returning(name, facts)
    except Rejected as refusal:
        raise Undecided(str(refusal)) from None
    claims, predicate = result_claims(checker.survey, checker.survey.functions[name]), f"{RESULT} {name}"
    problem.hypotheses(given)
    loops = Candidates(problem, [], {**given, predicate: claims}, False).claims(is_lean=True)
    own, pools = {key: pools_of(each) for key, each in loops.items()}, pools_of(claims, learns=True)
    Houdini(problem, {**own, predicate: pools}, given, Budget(seconds)).stabilise()
    return {RESULT: name, "claims": essentials(pools), "invariants": invariants_of(own)}
