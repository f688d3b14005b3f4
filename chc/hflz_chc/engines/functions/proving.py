"""The engine `induction`: proves that a reading of the predicates as functions is a model."""

from collections.abc import Iterable, Mapping, Sequence

from hflz_chc.certificate.theories import resolved
from hflz_chc.clauses import ClauseSet
from hflz_chc.engines.engine import Session
from hflz_chc.engines.functions.accumulators import weighted_sums
from hflz_chc.engines.functions.goals import goal_of
from hflz_chc.engines.functions.recognition import readings
from hflz_chc.engines.functions.refuting import derivation
from hflz_chc.evidence import ClauseEvidence, Model, Theory, Undecided
from hflz_chc.induction.proving import Prover
from hflz_chc.induction.testing import Tester
from hflz_chc.terms import INT, TRUE, Predicate, Term, and_, conjuncts, implies, subterms
from hflz_chc.terms.conjectures import Definitions, called, conjecture

_EFFORT_TO_ADMIT = 1000
_FIRST_EFFORT = 100
_MOST_EFFORT = 10_000_000


def induction(problem: ClauseSet, session: Session) -> ClauseEvidence:
    reason = Undecided("a test shows that the predicates are not functions that satisfy the clauses")
    for reading in readings(problem):
        goals = {each: goal_of(each, reading.definitions) for each in resolved(problem, reading.definitions)}
        tester = Tester(conjecture(reading.functions.values(), and_(goals.values())), session.seed)
        queries_first = sorted(goals, key=lambda clause: clause.head is not None)
        failed = next((each for each in queries_first if not tester.is_plausible(goals[each])), None)
        try:
            if failed is None:
                queries = and_(goal for clause, goal in goals.items() if clause.head is None)
                hints = filter(tester.is_plausible, weighted_sums(queries, reading.functions))
                return proved(problem, reading.definitions, reading.functions, hints)
            if failed.head is None:
                return derivation(problem, reading, failed, tester.counterexample(goals[failed]) or {})
        except Undecided as undecided:
            reason = undecided
    raise reason


def proved(
    problem: ClauseSet, definitions: Mapping[Predicate, Term], functions: Definitions, hints: Iterable[Term] = ()
) -> Model:
    """The model, with a proof of each clause. Raises `Undecided` if the prover runs out of ideas."""
    clauses = resolved(problem, definitions)
    queries = [each for each in clauses if each.head is None]
    prover = Prover(conjecture(functions.values(), and_(goal_of(each, definitions) for each in queries), hints=hints))
    definitions = _within_domains(definitions, functions, prover)
    goals = {each: goal_of(each, definitions) for each in clauses}
    # Most rules only restate a definition, and as lemmas they would be in the way.
    _prove_all(prover, [goals[each] for each in queries])
    _prove_all(prover, list(goals.values()))
    return Model(definitions, Theory(functions, prover.proof([goals[each] for each in clauses])))


def _within_domains(
    definitions: Mapping[Predicate, Term], functions: Definitions, prover: Prover
) -> Mapping[Predicate, Term]:
    """Where a function on integers may not end, its equation is not to be had, so the model says nothing there."""
    counting = [each for each in functions if INT in each.sorts and not any(sort.group for sort in each.sorts)]
    if prover.admit(counting, _EFFORT_TO_ADMIT):
        return definitions
    admissions = prover.proof([], counting).admissions
    domains = {
        each: functions[each]._replace(body=admissions[each].domain)
        for each in counting
        if each in admissions and not called([admissions[each].domain])
    }

    def guarded(part: Term) -> Term:
        calls = [each for each in subterms([part]) if each.op == "call" and each.function in domains]
        return implies(and_(domains[each.function].at(each.args) for each in calls), part)

    return {each: body if body is TRUE else and_(map(guarded, conjuncts(body))) for each, body in definitions.items()}


def _prove_all(prover: Prover, goals: Sequence[Term]) -> None:
    """By turns, since one goal is often a lemma for another."""
    left, effort = sorted(dict.fromkeys(goals), key=lambda goal: goal.size), _FIRST_EFFORT
    while left := [each for each in left if not prover.prove(each, effort)]:
        if (effort := 3 * effort) > _MOST_EFFORT:
            raise Undecided("induction does not prove a clause")
