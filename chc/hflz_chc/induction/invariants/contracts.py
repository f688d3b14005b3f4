"""Guess pre- and postconditions of functions, over the predicates and measures of the problem.

The candidates are what holds of all the calls that were reached. They include the parts of a predicate one level down,
so a result may be "valid but for its root". The largest set of them that is inductive is the contract.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations

from hflz_chc.certificate.descent import recursive_calls
from hflz_chc.evidence import Undecided
from hflz_chc.induction.generation import all_values
from hflz_chc.induction.invariants.reaching import Runs, State
from hflz_chc.induction.invariants.steps import Steps
from hflz_chc.induction.proving.library import Library
from hflz_chc.induction.proving.patterns import calls_in
from hflz_chc.induction.values import to_term
from hflz_chc.terms import (
    BOOL,
    INT,
    TRUE,
    Function,
    Term,
    add,
    and_,
    call,
    conjuncts,
    eq,
    field,
    ge,
    implies,
    is_,
    ite,
    le,
    not_,
    num,
    or_,
    sub,
    with_constructor,
)
from hflz_chc.terms.conjectures import Definitions

_ROUNDS = 2
_FEWEST_STATES, _LEAST_SUPPORT = 8, 4
_MOST_CANDIDATES = 120
_LARGEST_GAP = 2


class _Views:
    """The tests and the numbers that say something of a value."""

    def __init__(self, definitions: Definitions) -> None:
        self._definitions = definitions

    def calls(self, term: Term) -> list[Term]:
        return [call(each, [term]) for each in self._definitions if each.sorts == (term.sort,) and term.sort.group]

    def tests(self, term: Term) -> Iterator[Term]:
        yield from [term] if term.sort is BOOL else [each for each in self.calls(term) if each.sort is BOOL]
        for name, fields in term.sort.constructors:
            yield is_(name, term)
            for position, (_, sort) in enumerate(fields):
                for value in (all_values(sort) or ())[:4]:
                    yield and_([is_(name, term), eq(field(name, position, term), to_term(value, sort))])

    def numbers(self, term: Term) -> Iterator[Term]:
        yield from [term] if term.sort is INT else [each for each in self.calls(term) if each.sort is INT]
        for name, fields in term.sort.constructors:
            places = [position for position, (_, sort) in enumerate(fields) if sort is INT]
            yield from [ite(is_(name, term), field(name, position, term), num(0)) for position in places]

    def parts(self, term: Term) -> Iterator[Term]:
        """The conjuncts of each predicate, for each constructor."""
        for predicate in [each for each in self.calls(term) if each.sort is BOOL]:
            body = self._definitions[predicate.function].at([term])
            for name, _ in term.sort.constructors:
                own = with_constructor(body, term, name)
                yield from [implies(is_(name, term), each) for each in conjuncts(own)]


def _origins(head: Term) -> Iterator[Term]:
    """An integer at the top of the result is an argument, or is at the top of one."""
    for name, fields in head.sort.constructors:
        for position in [position for position, (_, sort) in enumerate(fields) if sort is INT]:
            own = field(name, position, head)
            tops = [
                and_([is_(name, each), eq(own, field(name, position, each))])
                for each in head.args
                if each.sort is head.sort
            ]
            numbers = [eq(own, each) for each in head.args if each.sort is INT]
            yield implies(is_(name, head), or_([*tops, *numbers]))


class _Table:
    """The values of terms in the reached calls of one function."""

    def __init__(self, runs: Runs, parameters: Sequence[Term], states: Sequence[State]) -> None:
        self._runs, self._parameters, self.states = runs, parameters, states
        self._columns: dict[Term, list[int]] = {}

    def column(self, term: Term) -> list[int]:
        if term not in self._columns:
            code = self._runs.code(term, self._parameters)
            self._columns[term] = [code(*state) for state in self.states]
        return self._columns[term]

    def rows(self, test: Term, value: bool = True) -> set[int]:
        return {row for row, each in enumerate(self.column(test)) if each is not None and bool(each) == value}

    def holds(self, test: Term) -> bool:
        return test is not TRUE and not self.rows(test, False)

    def bounds(self, number: Term) -> Iterator[Term]:
        if values := [each for each in self.column(number) if each is not None]:
            if abs(min(values)) <= _LARGEST_GAP:
                yield (ge(number, num(min(values))))
            if abs(max(values)) <= _LARGEST_GAP:
                yield (le(number, num(max(values))))


class Contracts:
    """`facts` has for each function the numbers of the contracts that speak of it."""

    def __init__(self, library: Library, runs: Runs, definitions: Definitions) -> None:
        self._library, self._runs, self._definitions = library, runs, definitions
        self._views = _Views(definitions)
        self._studied: set[Function] = set()
        self.facts: dict[Function, list[int]] = {}

    def learn(self, function: Function, states: Sequence[State]) -> None:
        """Its callees should come first."""
        if function not in self._library.admissions or len(states) < _FEWEST_STATES or function in self._studied:
            return
        self._studied.add(function)
        definition = self._definitions[function]
        table, head = _Table(self._runs, definition.parameters, states), definition.head
        needs = [self._library.admissions[function].domain]
        if function.result is BOOL:
            table = _Table(self._runs, head.args, [states[row] for row in sorted(table.rows(head))])
            claims = [implies(head, each) for each in self._positive(table, head.args)] if table.states else []
        else:
            tests = [each for one in head.args for each in self._views.calls(one) if each.sort is BOOL]
            tests += [ge(each, num(0)) for each in head.args if each.sort is INT]
            needs += filter(table.holds, tests) if function.result.group else []
            claims = list(dict.fromkeys(self._claims(table, head)))[:_MOST_CANDIDATES]
        claims = [each for each in claims if each not in needs]
        if claims and (fact := self._inductive(head, and_(needs), claims)) is not None:
            stated = calls_in([self._library.facts[fact].formula])
            for each in [head, *[one for one in self._companions(head) if one in stated and one not in needs]]:
                self.facts.setdefault(each.function, []).append(fact)

    def _positive(self, table: _Table, terms: Sequence[Term]) -> Iterator[Term]:
        numbers = [each for term in terms if term.sort.group for each in self._views.numbers(term)]
        yield from filter(table.holds, [ge(each, num(0)) for each in numbers if each.op != "call"])

    def _claims(self, table: _Table, head: Term) -> Iterator[Term]:
        views = self._views
        outputs = [*views.tests(head), *self._companions(head)]
        outputs += [not_(each) for each in outputs]
        yield from filter(table.holds, outputs)
        if not all(table.holds(each) for each in views.calls(head) if each.sort is BOOL):
            yield from filter(table.holds, views.parts(head))
        given = [each for one in head.args for each in views.numbers(one)]
        sums = [add(pair) for pair in combinations(given, 2) if all(each.op == "call" for each in pair)]
        for number in views.numbers(head):
            for other in num(0), *given, *sums:
                yield from table.bounds(gap := sub(number, other))
                for flag in [each for each in head.args if each.sort is BOOL]:
                    yield from filter(table.holds, [eq(gap, ite(flag, num(1), num(0)))])
        yield from filter(table.holds, _origins(head))
        derived = [each for one in head.args for each in views.calls(one) if each.sort.group and each is not head]
        inputs = [each for one in (*head.args, *derived) for each in views.tests(one)]
        for premise in [side for each in inputs for side in (each, not_(each))]:
            if len(rows := table.rows(premise)) >= _LEAST_SUPPORT:
                yield from [
                    implies(premise, each)
                    for each in outputs
                    if rows.isdisjoint(table.rows(each, False)) and not table.holds(each)
                ]

    def _companions(self, head: Term) -> list[Term]:
        """Predicates of the same parameters, such as the one that says that the function does not fail."""
        predicates = [each.head for each in self._definitions.values() if each.function.result is BOOL]
        return [each for each in predicates if each.args and set(each.args) <= set(head.args)]

    def _inductive(self, head: Term, needs: Term, claims: list[Term]) -> int | None:
        steps, group = Steps(self._library, self.facts), self._library.groups[head.function]
        steps.induct_as(head)
        sites = recursive_calls(self._definitions[head.function].body, [head.function])
        steps.hypotheses = [dict(zip(head.args, each.args, strict=True)) for each in sites]
        assumed = {
            claim: and_([steps.hypothesis(implies(needs, claim), each) for each in steps.hypotheses])
            for claim in claims
        }
        steps.surround([needs, *claims, *assumed.values()], _ROUNDS, group if head.sort.group else ())
        solver = steps.solver(and_(claims))
        solver.add([needs, *steps.premises])
        with suppress(Undecided):
            while claims and solver.satisfiable([not_(and_(claims)), *[assumed[each] for each in claims]]):
                claims = [each for each in claims if solver.holds(each)]
            return steps.lemma(implies(needs, and_(claims))) if claims else None
        return None
