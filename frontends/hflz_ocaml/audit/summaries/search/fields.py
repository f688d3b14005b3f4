"""Search for what holds at all times, of a private field or of the values of an abstract type."""

from hflz_chc.evidence import Undecided
from hflz_chc.terms import TRUE
from hflz_ocaml.audit.summaries.conditions.abstracts import ABSTRACT
from hflz_ocaml.audit.summaries.conditions.checker import ProofChecker
from hflz_ocaml.audit.summaries.conditions.machine import DATA, FIELD
from hflz_ocaml.audit.summaries.conditions.problems import Problem
from hflz_ocaml.audit.summaries.search.budgets import Budget
from hflz_ocaml.audit.summaries.search.data_candidates import abstract_claims, field_claims
from hflz_ocaml.audit.summaries.search.houdini import Houdini, essentials
from hflz_ocaml.audit.summaries.search.local_candidates import Candidates
from hflz_ocaml.audit.summaries.search.pools import Pool, pools_of
from hflz_ocaml.audit.summaries.search.proofs import invariants_of, settle
from hflz_ocaml.audit.verdicts.tasks import Json


def field_evidence(checker: ProofChecker, group: str, wraps: bool, seconds: float) -> Json:
    """Loops get invariants only in the units that make a record. Their results are what its fields start from."""
    claims = field_claims(checker.survey, group)
    shared = {f"{FIELD} {name}": pools_of(each) for name, each in claims.items()}
    wanted, budget = {f"{FIELD} {name}": each for name, each in claims.items()}, Budget(seconds)
    searches, own = [], []
    for problem in checker.writers(group, (), 0, wraps, True, claims):
        is_maker = any(each.constructor in checker.survey.groups[group] for each in problem.machine.objects)
        candidates = Candidates(problem, [], wanted, False).claims(is_lean=True) if is_maker else {}
        own.append({name: pools_of(each) for name, each in candidates.items()})
        searches.append(Houdini(problem, {**own[-1], **shared}, {}, budget))
    settle(searches)
    fields = {name: essentials(shared[f"{FIELD} {name}"]) for name in claims}
    if not any(fields.values()):
        raise Undecided("no field has an invariant")
    question = {DATA: group, "level": 0, "wraps": wraps, "owned": [], "modular": True, "claims": {}, "trends": {}}
    return {**question, "fields": fields, "invariants": [invariants_of(each) for each in own]}


def abstract_evidence(checker: ProofChecker, name: str, wraps: bool, seconds: float) -> Json:
    survey, (declaration, makers), predicate = checker.survey, checker.makers[name], f"{ABSTRACT} {name}"
    claims = abstract_claims(survey, declaration, [survey.unit_of[each.binder] for each in makers])
    if not claims:
        raise Undecided("the type holds no numbers")
    pools, budget, problems = pools_of(claims, learns=True), Budget(seconds), checker.making(name, wraps)
    own: dict[Problem, dict[str, list[Pool]]] = {}
    searches: list[Houdini] = []
    for problem in sorted(problems, key=lambda each: each.machine.steps):
        left = {predicate: [each for pool in pools for each in pool.prospects(True)]}
        own[problem] = {key: pools_of(each) for key, each in Candidates(problem, [], left, False).claims().items()}
        searches.append(Houdini(problem, {**own[problem], predicate: pools}, {}, budget))
        settle(searches)
        if all(pool.formula is TRUE for pool in pools):
            raise Undecided("no claim holds of all the values")
    invariants = [invariants_of(own[each]) for each in problems]
    return {ABSTRACT: name, "wraps": wraps, "claims": essentials(pools), "invariants": invariants}
