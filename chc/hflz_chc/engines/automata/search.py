"""Finds a finite model, and reads it as a tree automaton: a function from each datatype to its states."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import cache, partial

from hflz_chc.certificate.theories import obligation, resolved
from hflz_chc.clauses import ClauseSet
from hflz_chc.engines.automata.grounding import Grounding, States, is_enumeration, rules_of, size_of, sorts_of
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Model, Theory, Undecided, parameters
from hflz_chc.evidence.proofs import Admission, Lemma, Proof
from hflz_chc.smt.searches.propositional import true_variables
from hflz_chc.support.graphs import cycles
from hflz_chc.terms import (
    BOOL,
    INT,
    Function,
    Names,
    Predicate,
    Sort,
    Term,
    boolean,
    by_constructor,
    call,
    eq,
    field,
    ite,
    num,
    subterms,
    var,
)
from hflz_chc.terms.conjectures import Definition, call_graph, needed
from hflz_chc.terms.folds import contained

_MOST_CLAUSES = 1_500_000
_EFFORT = 30_000_000
_MOST_STATES = 8


def automata(problem: ClauseSet, session: Session) -> Model:
    rules, sorts = rules_of(problem), sorts_of(problem)
    for size in range(2, _MOST_STATES + 1):
        # The table of a wide record soon outgrows all the rest.
        choices = [partial(_states, size, records) for records in range(size, 1, -1)]
        if (states := next((each for each in choices if size_of(rules, each) <= _MOST_CLAUSES), None)) is None:
            break
        grounding = Grounding(rules, sorts, states)
        with suppress(Undecided):
            if (true := true_variables(grounding.clauses, grounding.variables, _EFFORT)) is not None:
                return _Automaton(problem, sorts[1:], states, grounding, true).model()
    raise Undecided("no small automaton is an invariant")


@cache
def _states(recursive: int, other: int, sort: Sort) -> int:
    """An enumeration is kept as it is, and a number is forgotten."""
    if is_enumeration(sort):
        return len(sort.constructors) or 2
    if not sort.group or sort.is_opaque:
        return 1
    return recursive if sort in contained(sort) else other


class _Automaton:
    def __init__(
        self, problem: ClauseSet, sorts: Sequence[Sort], states: States, grounding: Grounding, true: set[int]
    ) -> None:
        self._problem, self._states, self._grounding, self._true = problem, states, grounding, true
        names = Names(each.name for each in problem.predicates)
        self._functions = {
            sort: Function(names.fresh(f"state.{number}"), (sort,), INT)
            for number, sort in enumerate(sorts)
            if states(sort) > 1
        }

    def model(self) -> Model:
        """Each clause follows from one unfolding on each of its datatype terms."""
        definitions = {each: self._predicate(each) for each in self._problem.predicates}
        functions = {function: self._transitions(sort) for sort, function in self._functions.items()}
        functions = needed(functions, definitions.values())
        lemmas = []
        for clause in resolved(self._problem, definitions):
            formula = obligation(clause, definitions)
            calls = [self._state(part) for part in subterms([formula, *clause.atoms]) if part.sort in self._functions]
            lemmas.append(Lemma(formula, tuple(each for each in calls if each.function in functions)))
        recursive = [each for group in cycles(call_graph(functions)) for each in group]
        admissions = {each: Admission(functions[each].parameters) for each in recursive}
        return Model(definitions, Theory(functions, Proof((), admissions, tuple(lemmas), tuple(range(len(lemmas))))))

    def _holds(self, relation: Hashable, sorts: Sequence[Sort], values: Sequence[int]) -> bool:
        return self._grounding.variable(relation, sorts, values) in self._true

    def _state(self, term: Term) -> Term:
        return call(self._functions[term.sort], [term])

    def _table(
        self, terms: Sequence[Term], entry: Callable[[tuple[int, ...]], Term], chosen: tuple[int, ...] = ()
    ) -> Term:
        """The entry for the states of the terms."""
        if len(chosen) == len(terms):
            return entry(chosen)
        term = terms[len(chosen)]
        *earlier, result = [self._table(terms, entry, (*chosen, state)) for state in range(self._states(term.sort))]
        if term.sort is BOOL:
            return ite(term, result, earlier[0])
        for state, value in reversed(list(enumerate(earlier))):
            result = ite(eq(self._state(term), num(state)), value, result)
        return result

    def _predicate(self, predicate: Predicate) -> Term:
        return self._table(
            parameters(predicate), lambda values: boolean(self._holds(predicate, predicate.sorts, values))
        )

    def _transitions(self, sort: Sort) -> Definition:
        value = var("x0", sort)
        cases = [
            (name, self._table([field(name, i, value) for i in range(len(fields))], partial(self._target, sort, name)))
            for name, fields in sort.constructors
        ]
        return Definition(self._functions[sort], (value,), by_constructor(value, cases))

    def _target(self, sort: Sort, name: str, values: tuple[int, ...]) -> Term:
        sorts = [*[each for _, each in sort.constructor(name).fields], sort]
        return num(next(s for s in range(self._states(sort)) if self._holds((sort, name), sorts, (*values, s))))
