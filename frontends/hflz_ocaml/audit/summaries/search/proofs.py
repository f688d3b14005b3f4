"""Search for the evidence of one task."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy

from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.terms import TRUE, Term, and_
from hflz_ocaml.audit.summaries.conditions.checker import FUNCTION, Posed, ProofChecker, Question
from hflz_ocaml.audit.summaries.conditions.claims import Claim
from hflz_ocaml.audit.summaries.conditions.machine import DATA, KEPT
from hflz_ocaml.audit.summaries.conditions.problems import Invariants, Problem
from hflz_ocaml.audit.summaries.conditions.recursion import POST, PRE
from hflz_ocaml.audit.summaries.search.budgets import Budget, Exhausted
from hflz_ocaml.audit.summaries.search.data_candidates import data_claims, is_of_trees, trend_claims
from hflz_ocaml.audit.summaries.search.horn import Horn
from hflz_ocaml.audit.summaries.search.houdini import Houdini, essentials
from hflz_ocaml.audit.summaries.search.local_candidates import Candidates
from hflz_ocaml.audit.summaries.search.pools import Pool, pools_of
from hflz_ocaml.audit.verdicts.sites import Site
from hflz_ocaml.audit.verdicts.tasks import Facts, Json


def data_evidence(checker: ProofChecker, group: str, level: int, is_rich: bool, wraps: bool, seconds: float) -> Json:
    """Where an attempt takes too long, the next one asks for less."""
    attempts = [(False, True), (False, False), (True, False)]
    if not is_rich and is_of_trees(checker.survey, group):
        attempts = [(True, False)]
    elif is_rich:
        attempts.insert(2, (True, True))
    for is_modular, minds_loops in attempts:
        with suppress(Undecided):
            budget = Budget(seconds if minds_loops else 2 * seconds, is_rich)
            return _data_evidence(checker, group, level, budget, wraps, is_modular, minds_loops)
    raise Undecided("no invariant was found")


def _data_evidence(
    checker: ProofChecker, group: str, level: int, budget: Budget, wraps: bool, is_modular: bool, minds_loops: bool
) -> Json:
    survey, is_rich = checker.survey, budget.is_rich
    constructors = [
        each for each in survey.groups[group] if not (is_modular and (each.is_mutable or each in survey.initialisers))
    ]
    if not constructors:
        raise Undecided("all the records have state")
    owned = sorted([slot.name for slot in survey.ownable if slot.constructor in constructors and not is_modular])
    while disowned := {
        slot.name for each in checker.writers(group, owned, level, wraps, is_modular) for slot in each.machine.disowned
    }:
        owned = [name for name in owned if name not in disowned]
    slots, shared = {survey.slots[name] for name in owned}, {}
    for each in constructors:
        shared[f"{DATA} {survey.names[each]}"] = pools_of(
            data_claims(survey, each, slots, survey.touching([each]), is_rich), learns=True
        )
    if not any(shared.values()):
        raise Undecided("the records hold no numbers")
    trends = {slot.name: pools_of(trend_claims(slot)) for each in constructors for slot in survey.slots_of(each)}
    for pool in [pool for pools in trends.values() for pool in pools]:
        pool.assume_all()
    records = dict(shared)
    shared |= {f"{DATA} {name}": pools for name, pools in trends.items()}
    problems, searches = checker.writers(group, owned, level, wraps, is_modular), list[Houdini]()
    own = {problem: dict[str, list[Pool]]() for problem in problems}
    # Those without loops go first, and leave few claims for the others to try.
    for problem in sorted(problems, key=lambda each: (_has_loops(each), each.machine.steps)):
        if any(shared.get(point.predicate) for point in problem.log.required):
            if _has_loops(problem) and (minds_loops or not is_modular):
                settle(searches)
                left = {
                    name: [each for pool in pools for each in pool.prospects(minds_loops)]
                    for name, pools in shared.items()
                }
                candidates = Candidates(problem, [], left, is_rich)
                own[problem] = _pools(candidates.claims() if minds_loops else candidates.borrowed())
            searches.append(Houdini(problem, {**own[problem], **shared}, {}, budget))
    settle(searches)
    claims = {name.removeprefix(f"{DATA} "): essentials(pools) for name, pools in records.items()}
    invariants = [invariants_of(own[each]) for each in problems]
    question = {DATA: group, "level": level, "wraps": wraps, "owned": owned, "modular": is_modular}
    return {**question, "claims": claims, "trends": invariants_of(trends), "invariants": invariants}


def _has_loops(problem: Problem) -> bool:
    return any(point.predicate.startswith(f"{PRE} ") for point in problem.log.required)


def settle(searches: Sequence[Houdini]) -> None:
    while [each for each in searches if each.stabilise()]:
        pass


def _pools(claims: Mapping[str, Sequence[Claim]]) -> dict[str, list[Pool]]:
    return {name: pools_of(each, name.startswith(f"{POST} ")) for name, each in claims.items()}


def invariants_of(pools: Mapping[str, Sequence[Pool]]) -> Invariants:
    found = {name: essentials(each) for name, each in pools.items()}
    return {name: claims for name, claims in found.items() if claims}


def posed(checker: ProofChecker, question: Question, facts: Facts) -> tuple[Question, Posed]:
    try:
        found = checker.posed(question, facts)
        if any(each.machine.disowned for each in found.problems):
            found = checker.posed(question := question._replace(owns=False), facts)
    except Rejected as refusal:
        raise Undecided(str(refusal)) from None
    return question, found


def strengthened(
    problem: Problem,
    given: Invariants,
    sites: Sequence[Site],
    budget: Budget,
    hope: Callable[[Houdini], Callable[[], bool]] = lambda _: lambda: True,
) -> Iterator[Houdini]:
    """Finished searches over more and more claims, while the budget lasts. `sites` may shrink meanwhile.

    A search is given up when its `hope` says so.
    """
    names = {point.predicate for point in problem.log.assumed if point.predicate.startswith(f"{KEPT} ")}
    kept = {name: given[DATA + name.removeprefix(KEPT)] for name in sorted(names)}
    problem.hypotheses(given)
    for is_rich, is_lean in [(False, True), (False, False), (True, False)][: 2 + budget.is_rich]:
        goals = [problem.failing(site) for site in sites]
        candidates = Candidates(problem, goals, {**given, **kept}, is_rich, minds_top_level=not is_lean)
        if is_lean and not candidates.leave_out_loops and (budget.is_rich or not candidates.have_tests):
            continue
        pools = _pools({**candidates.claims(is_lean and not budget.is_rich), **kept})
        for pool in [pool for name in kept for pool in pools[name]]:
            pool.assume_all()
        if not any(pools.values()):
            continue
        search = Houdini(problem, pools, given, budget)
        try:
            with budget.keeping_some():
                search.stabilise(hope(search))
        except Exhausted:
            return
        if search.is_stable:
            yield search


class _Findings:
    """Of one problem: the sites that are `left`, those of them that are `huge`, and the `invariants` for that."""

    def __init__(self, problem: Problem, given: Invariants, sites: Sequence[Site], budget: Budget) -> None:
        self.left, self.huge, self.invariants = list(sites), set[Site](), dict[str, Sequence[Claim]]()
        self.search, self._is_rich = Houdini(problem, {}, given, budget), budget.is_rich
        self._learn(self.search)
        last = None
        with suppress(Exhausted):
            for last in strengthened(problem, given, self.left, budget, self._hope) if self.left else ():
                self._learn(last)
                if not self.left:
                    break
            if budget.is_rich and last and (hard := [site for site in self.left if site not in self.huge]):
                self._ask_engines(last, given, hard, budget)

    def _hope(self, search: Houdini) -> Callable[[], bool]:
        """Claims only get weaker, so a site that they allow now is lost. Spacer, though, starts from their end."""
        problem, sites = search.problem, list(self.left)
        ordinary = _ordinary(problem)

        def is_left() -> bool:
            while sites:
                if not search.is_possible(
                    and_([TRUE if sites[-1] in self.huge else ordinary, problem.failing(sites[-1])])
                ):
                    return True
                sites.pop()
            return False

        return (lambda: True) if self._is_rich else is_left

    def _learn(self, search: Houdini) -> None:
        problem = search.problem
        failing = {site: problem.failing(site) for site in self.left}
        ordinary = search.possible({x: failing[x] for x in failing if x not in self.huge}, _ordinary(problem))
        huge = search.possible({x: failing[x] for x in failing if x not in ordinary and problem.args})
        left = [site for site in self.left if site in ordinary or site in huge]
        if left != self.left or huge != self.huge:
            self._add(invariants_of(search.pools))
            self.search, self.left[:], self.huge = search, left, huge

    def _add(self, invariants: Invariants) -> None:
        """A conjunction of inductive invariants is inductive."""
        for name, claims in invariants.items():
            self.invariants[name] = list(dict.fromkeys([*self.invariants.get(name, ()), *claims]))

    def _ask_engines(self, search: Houdini, given: Invariants, sites: Sequence[Site], budget: Budget) -> None:
        known = invariants_of(search.pools)
        horn = Horn(search.problem, search.pools, {**given, **known})
        for site in sites:
            if budget.allows_long_query:
                budget.asked_at_length()
                with suppress(Undecided):
                    self._add(horn.against(search.problem.failing(site), budget))
                    self._add(known)
                    self.left.remove(site)


def site_evidence(
    checker: ProofChecker, question: Question, facts: Facts, wanted: Collection[Site], budget: Budget
) -> Json:
    question, (problems, given, sites) = posed(checker, question, facts)
    proved = [site for site in sites if site in wanted and checker.survey.is_modelled(site, question.kind == FUNCTION)]
    huge, invariants = list[Site](), []
    for problem in problems:
        if not proved and not huge:
            break
        found = _Findings(problem, given, proved + huge, budget)
        left = found.left
        budget.renew()
        large = sorted(found.search.possible({site: problem.exceeding(site) for site in proved if site not in left}))
        huge = [site for site in dict.fromkeys(huge + large + left) if site not in left or site in found.huge]
        proved = [site for site in proved if site not in left and site not in large]
        invariants.append(found.invariants)
    if not proved and not huge:
        raise Undecided("no site is proved")
    numbers = {key: [sites.index(site) for site in each] for key, each in (("proved", proved), ("huge", huge))}
    return {"question": question, **numbers, "invariants": invariants}


def caller_evidence(
    checker: ProofChecker, question: Question, facts: Facts, wanted: Collection[Site], budget: Budget
) -> Json:
    """Each caller has the whole budget."""
    question, (problems, given, sites) = posed(checker, question, facts)
    targets, avoided, invariants = [site for site in sites if site in wanted], [], []
    for problem in problems:
        found = _Findings(problem, given, targets, own := copy(budget))
        own.renew()
        safe = [site for site in targets if site not in found.left]
        avoided.append([sites.index(site) for site in safe if not found.search.is_possible(problem.exceeding(site))])
        invariants.append(found.invariants if avoided[-1] else {})
    if not any(avoided):
        raise Undecided("no site is proved")
    return {"question": question, "avoided": avoided, "invariants": invariants}


def _ordinary(problem: Problem) -> Term:
    """Only a client's call can be huge."""
    return problem.assuming_ordinary() if problem.args else TRUE
