"""The engine `testing`: inputs on which a query fails, found by running the functions, become a derivation."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import count, product

from hflz_chc.certificate.theories import resolved
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines.engine import Session
from hflz_chc.engines.functions.cases import Unscheduled, cases_of
from hflz_chc.engines.functions.goals import goal_of, with_terms
from hflz_chc.engines.functions.recognition import Reading, conditions_of, readings, renamed
from hflz_chc.evidence import ClauseEvidence, Fact, Trace, Undecided, parameters
from hflz_chc.evidence.counterexamples import Counterexample
from hflz_chc.induction.evaluation import Evaluator
from hflz_chc.induction.generation import Generator, smallest
from hflz_chc.induction.refutation import Search, by_solving, by_testing, efforts
from hflz_chc.induction.values import Stuck, Value, to_term
from hflz_chc.passes.reduction import Reduction
from hflz_chc.terms import INT, TRUE, Predicate, Term, and_, apply, eq, free_variables, num, substitute
from hflz_chc.terms.conjectures import Conjecture, Definitions, conjecture

_MOST_FACTS = 20_000
_FUEL = 200_000
_CALLS, _COST_OF_A_RUN = 1500, 5
"""What a unit of effort buys, and what a run costs besides its calls."""
_RARELY = 2000

_Atom = tuple[Predicate, tuple[Value, ...]]
_Way = tuple[Term, list[Term]]
"""Where the condition on a predicate's parameters holds, it follows from these atoms."""


def testing(problem: ClauseSet, session: Session) -> ClauseEvidence:
    reading = next(readings(problem, exact_only=True))
    queries = [each for each in resolved(problem, reading.definitions) if each.head is None]
    searches: dict[Clause, list[Search]] = {}
    for query in queries:
        stated = conjecture(reading.functions.values(), goal_of(query, reading.definitions))
        if stated.goal is not TRUE:
            searches[query] = [_by_counting(stated), by_testing(stated, session.seed), by_solving(stated)]
    while searches:
        for query, own in list(searches.items()):
            if found := next(filter(None, (next(each, None) for each in own)), None):
                with suppress(Undecided):
                    return derivation(problem, reading, query, found.values)
                del searches[query]
    raise Undecided("the inputs that fail a query give no derivation")


def _tabled(functions: Definitions) -> Evaluator:
    return Evaluator(functions.values(), Generator(), tabled=True)


def _by_counting(stated: Conjecture) -> Search:
    """Tries integers in the order of their size. Each run builds on the results of those before it."""
    variables = free_variables(stated.goal)
    if any(each.sort is not INT for each in variables):
        return
    evaluator = _tabled(stated.definitions)
    holds = evaluator.compiled(stated.goal, variables)
    for effort in efforts():
        calls = effort * _CALLS
        for values in _outwards(len(variables)):
            # A recursion often does not end on negative numbers.
            fuel = evaluator.fuel = min(calls, _FUEL) // (_RARELY if min(values, default=0) < 0 else 4)
            with suppress(Stuck):
                if not holds(*values):
                    yield Counterexample(dict(zip(variables, map(num, values), strict=True)), (), {})
            calls -= fuel - max(evaluator.fuel, 0) + _COST_OF_A_RUN
            if calls < 0:
                break
        yield None


def _outwards(length: int) -> Iterator[tuple[int, ...]]:
    yield (0,) * length
    for size in count(1) if length else ():
        for first in range(length):
            inner, whole = range(1 - size, size), range(-size, size + 1)
            yield from product(*[inner] * first, (size, -size), *[whole] * (length - first - 1))


def derivation(problem: ClauseSet, reading: Reading, query: Clause, values: Mapping[Term, Term]) -> ClauseEvidence:
    """The `values` falsify the goal of the query. Raises `Undecided` where the reading is not exact."""
    _, atoms = with_terms(query, reading.definitions, query.body)
    others = {each: to_term(smallest(each.sort), each.sort) for each in free_variables(*atoms)}
    deriver = _Deriver(problem, reading, _tabled(reading.functions))
    try:
        premises = [deriver.derive(deriver.atom(substitute(each, {**others, **values}), (), ())) for each in atoms]
    except Stuck:
        raise Undecided("the inputs that fail a query give no derivation") from None
    reduction = Reduction(problem)
    reduction.inlined.update(each.name for each in problem.predicates if each not in reading.definitions)
    return reduction.back(Trace([*deriver.facts, Fact(None, tuple(premises))]))


class _Deriver:
    """Derives an atom from the top down. The functions tell which clause applies, and to which premises."""

    def __init__(self, problem: ClauseSet, reading: Reading, evaluator: Evaluator) -> None:
        self.facts: list[Fact] = []
        self._definitions, self._evaluator = reading.definitions, evaluator
        self._clauses = resolved(problem, reading.definitions)
        self._positions: dict[_Atom, int | None] = {}
        """`None` while the atom's own derivation is under way."""
        self._ways = cache(lambda predicate: list(self._ways_to(predicate)))

    def _ways_to(self, predicate: Predicate) -> Iterator[_Way]:
        params = parameters(predicate)
        for clause in [renamed(each) for each in self._clauses if each.target == predicate]:
            assert clause.head is not None
            conditions = [*map(eq, params, clause.head.args), *conditions_of(clause, self._definitions)]
            with suppress(Unscheduled):
                yield from [(and_(guards), list(atoms)) for guards, atoms in cases_of(conditions, clause.body, params)]

    def _value(self, term: Term, variables: Sequence[Term], values: Sequence[Value]) -> Value:
        code = self._evaluator.compiled(term, variables)
        self._evaluator.fuel = _FUEL
        return code(*values)

    def atom(self, atom: Term, variables: Sequence[Term], values: Sequence[Value]) -> _Atom:
        return atom.predicate, tuple(self._value(arg, variables, values) for arg in atom.args)

    def derive(self, atom: _Atom) -> int:
        """The position of its fact. Raises `Stuck` if it finds none."""
        if (position := self._positions.get(atom)) is not None:
            return position
        if atom in self._positions or len(self._positions) > _MOST_FACTS:
            raise Stuck
        self._positions[atom] = None
        predicate, values = atom
        params = parameters(predicate)
        for condition, body in self._ways(predicate):
            with suppress(Stuck):
                if self._value(condition, params, values):
                    premises = tuple([self.derive(self.atom(each, params, values)) for each in body])
                    self.facts.append(Fact(apply(predicate, map(to_term, values, predicate.sorts)), premises))
                    position = self._positions[atom] = len(self.facts) - 1
                    return position
        raise Stuck
