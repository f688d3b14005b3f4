"""The abstract states of one predicate.

States are kept apart by the tested constants that the tracked arguments have. Those that agree on that form a *cell*,
of which only some facts are kept: the equalities, conditions and orders that all its states so far have had.
An argument that a step may give any value joins one cell with all its values, rather than one for each constant.
"""

from collections.abc import Container, Iterable, Iterator, Sequence
from enum import IntEnum
from functools import lru_cache, partial
from itertools import combinations, permutations

from hflz_chc.engines.explore.program import Program
from hflz_chc.engines.predicates import abstract_states
from hflz_chc.evidence import parameters, successors
from hflz_chc.smt.searches.wishes import satisfiable_wishing
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import (
    INT,
    REAL,
    TRUE,
    Number,
    Predicate,
    Term,
    and_,
    eq,
    free_variables,
    le,
    not_,
    num,
    or_,
    sub,
    substitute,
)
from hflz_chc.terms.arithmetic import order

Key = tuple[Term, ...]
"""For each tracked argument, its equation with a constant or else `true`."""

_REMEMBERED = 1 << 16


class Precision(IntEnum):
    """Each adds to those before it."""

    EQUALITIES = 0
    CONSTANTS = 1
    """An arbitrary value gets a cell for each constant too."""
    ORDERS = 2
    CONDITIONS = 3
    """They keep states apart, as constants do."""


class Cells:
    """Keys and facts are over the `parameters`. A solver's model holds a state in the `successors`."""

    def __init__(self, program: Program, predicate: Predicate, variables: Container[int], precision: Precision) -> None:
        olds, news = parameters(predicate), successors(predicate)
        self.tracked = [i for i in range(len(olds)) if program.variables[predicate, i] in variables]
        self.facts: dict[Key, list[Term]] = {}
        self._precision, self._later = precision, dict(zip(olds, news, strict=True))
        constants = {olds[i]: program.constants((predicate, i), precision >= Precision.CONSTANTS) for i in self.tracked}
        self._equations = {
            old: {each: _equation(old, each) for each in sorted(tested, key=order)} for old, tested in constants.items()
        }
        self._untested = {old: and_(map(not_, each.values())) for old, each in self._equations.items()}
        inputs = [olds[i] for i in self.tracked if program.is_input((predicate, i)) and precision < Precision.CONSTANTS]
        self._wishes = [self._after(self._untested[old]) for old in inputs if old.sort in (INT, REAL)]
        conditions = program.conditions[predicate]
        self._conditions = [each for each in conditions if all(one in self._equations for one in free_variables(each))]

    def take_in(self, solver: Solver) -> Iterator[Key]:
        """Grows the cells until they hold every state that the solver allows. Gives those that have grown."""
        met: list[Key] = []
        # The best state to take in is one in which few inputs have a tested constant.
        finds = partial(satisfiable_wishing, solver, [each for each in self._wishes if each is not TRUE])
        for key, has_grown in abstract_states(solver, partial(self._joined, solver, met), finds):
            met.append(key)
            if has_grown:
                yield key

    def _joined(self, solver: Solver, met: Sequence[Key]) -> tuple[tuple[Key, bool], Term]:
        """Puts the solver's state into a cell. Gives its key and whether it has grown, and its states."""
        values = {old: solver.value(self._later[old]) for old in self._equations}
        key = tuple([self._equations[old].get(value, TRUE) for old, value in values.items()])
        if self._precision >= Precision.CONDITIONS:
            key += tuple(self._truths(solver))
        elif self._wishes:
            key = next((each for each in met if _covers(each, key)), key)
        old = self.facts.get(key)
        if old is None:
            self.facts[key] = list(dict.fromkeys([*self._truths(solver), *self._relations(values)]))
        else:
            self.facts[key] = [each for each in old if solver.holds(self._after(each))]
        return (key, self.facts[key] != old), and_(map(self._after, [*key, *self.facts[key]]))

    def _after(self, fact: Term) -> Term:
        if fact not in self._later:
            self._later[fact] = substitute(fact, self._later)
        return self._later[fact]

    def _truths(self, solver: Solver) -> list[Term]:
        return [each if solver.holds(self._after(each)) else not_(each) for each in self._conditions]

    def _relations(self, values: dict[Term, Term]) -> Iterator[Term]:
        free = [old for old, value in values.items() if value not in self._equations[old] and old.sort in (INT, REAL)]
        for old in free:
            yield from (self._untested[old], _equation(old, values[old]))
        for first, second in _alike(combinations(free, 2)):
            yield _apart(first, second, values[first].data - values[second].data)
        for first, second in _alike(permutations(values, 2) if self._precision >= Precision.ORDERS else ()):
            if (first in free or second in free) and values[first].data <= values[second].data:
                yield _at_most(first, second)

    def formula(self) -> Term:
        return diagram([(*key, and_(facts)) for key, facts in self.facts.items()], {})


_equation, _at_most = lru_cache(_REMEMBERED)(eq), lru_cache(_REMEMBERED)(le)


@lru_cache(_REMEMBERED)
def _apart(first: Term, second: Term, distance: Number) -> Term:
    return eq(sub(first, second), num(distance, first.sort))


def _alike(pairs: Iterable[tuple[Term, Term]]) -> list[tuple[Term, Term]]:
    return [(first, second) for first, second in pairs if first.sort is second.sort]


def _covers(wider: Key, key: Key) -> bool:
    return all(each is TRUE or each is other for each, other in zip(wider, key, strict=True))


def diagram(rows: Sequence[Key], done: dict[frozenset[Key], Term]) -> Term:
    """The disjunction of the rows with their common ends shared, which a solver takes far more easily than a list."""
    if len(rows) == 1:
        return and_(rows[0])
    key = frozenset(rows)
    if key not in done:
        groups: dict[Term, list[Key]] = {}
        for row in rows:
            groups.setdefault(row[0], []).append(row[1:])
        done[key] = or_([and_([test, diagram(rest, done)]) if rest[0] else test for test, rest in groups.items()])
    return done[key]
