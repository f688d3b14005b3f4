"""Translate LTL to an automaton that accepts the runs which satisfy it.

A location is a set of formulas that the rest of the run owes. An edge says what this step must satisfy, what is owed
afterwards, and which `until`s it puts off. A run is accepted if it puts none off for ever.
"""

from collections.abc import Iterable
from typing import NamedTuple

from hflz.temporal import properties as p
from hflz.temporal.properties import Property
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.support.graphs import cycles
from hflz_chc.terms import Term

_MOST_WORK = 60_000
_MOST_EDGES = 5000

_Owed = frozenset[Property]
_Ways = dict[tuple[_Owed, _Owed], Term]
"""For what is owed and what is put off, the condition on the step."""

_NOTHING: _Owed = frozenset()


class Edge(NamedTuple):
    source: int
    guard: Term
    target: int
    postponed: frozenset[int]


class Automaton(NamedTuple):
    """It starts at 0. Nothing is `owed` at the location `done`, if there is one. The `until`s are numbered."""

    edges: list[Edge]
    outgoing: list[list[int]]
    untils: int
    done: int | None
    owed: list[Property]

    def components(self) -> list[tuple[set[int], list[int] | None]]:
        """The sets of locations in which a run can stay. One that can accept has the `until`s that it may put off."""
        found = []
        for group in map(set, cycles({i: [self.edges[k].target for k in own] for i, own in enumerate(self.outgoing)})):
            postponed = [edge.postponed for edge in self.edges if edge.source in group and edge.target in group]
            found.append((group, None if frozenset.intersection(*postponed) else sorted(frozenset.union(*postponed))))
        return found


def automaton(formula: Property) -> Automaton:
    """Raises `Undecided` if it is too large."""
    order = {each: i for i, each in enumerate(p.subformulas(formula))}
    tableau = _Tableau()
    locations = [_owed([formula])]
    numbers = {locations[0]: 0}
    untils: dict[Property, int] = {}
    edges: list[Edge] = []
    outgoing = []
    for source, location in enumerate(locations):
        first = len(edges)
        for (owed, postponed), guard in tableau.all(sorted(location, key=order.__getitem__)).items():
            if owed not in numbers:
                numbers[owed] = len(locations)
                locations.append(owed)
            marks = [untils.setdefault(each, len(untils)) for each in sorted(postponed, key=order.__getitem__)]
            edges.append(Edge(source, guard, numbers[owed], frozenset(marks)))
        outgoing.append(list(range(first, len(edges))))
        if len(edges) > _MOST_EDGES:
            raise Undecided(f"the automaton of the formula has more than {_MOST_EDGES} edges")
    debts = [p.both(*sorted(each, key=order.__getitem__)) for each in locations]
    return Automaton(edges, outgoing, len(untils), numbers.get(_NOTHING), debts)


def _owed(formulas: Iterable[Property]) -> _Owed:
    """`a release b` asks for `b` at once, so `b` need not be listed beside it."""
    listed = {part for each in formulas for part in p.conjuncts(each)}
    return frozenset(listed - {part for each in listed if each.op == "release" for part in p.conjuncts(each.args[1])})


class _Tableau:
    def __init__(self) -> None:
        self._known: dict[Property, _Ways] = {}
        self._work = 0

    def all(self, formulas: Iterable[Property]) -> _Ways:
        ways = _now(terms.TRUE)
        for each in formulas:
            ways = self._both(ways, self._ways(each))
        return ways

    def _both(self, left: _Ways, right: _Ways) -> _Ways:
        self._work += len(left) * len(right)
        if self._work > _MOST_WORK:
            raise Undecided("the automaton of the formula is too large")
        return _merged(
            {(_owed(owed | more), postponed | further): terms.and_([guard, other])}
            for (owed, postponed), guard in left.items()
            for (more, further), other in right.items()
        )

    def _either(self, first: _Ways, second: _Ways) -> _Ways:
        """Where the first owes nothing, the second is of no use. Leaving it out saves the searches a choice."""
        return _merged([first, self._both(_now(terms.not_(first.get((_NOTHING, _NOTHING), terms.FALSE))), second)])

    def _ways(self, formula: Property) -> _Ways:
        if formula not in self._known:
            self._known[formula] = self._expand(formula)
        return self._known[formula]

    def _expand(self, formula: Property) -> _Ways:
        if formula.op == "atom":
            return _now(formula.data)
        if formula.op == "next":
            return {(_owed(formula.args), _NOTHING): terms.TRUE}
        if formula.op == "and":
            return self.all(formula.args)
        first, *rest = [self._ways(each) for each in formula.args]
        again = frozenset([formula])
        if formula.op == "until":
            return self._either(rest[0], self._both(first, {(again, again): terms.TRUE}))
        if formula.op == "release":
            return self._both(rest[0], self._either(first, {(again, _NOTHING): terms.TRUE}))
        return self._either(first, _merged(rest))


def _now(guard: Term) -> _Ways:
    return {(_NOTHING, _NOTHING): guard}


def _merged(parts: Iterable[_Ways]) -> _Ways:
    guards: dict[tuple[_Owed, _Owed], list[Term]] = {}
    for ways in parts:
        for key, guard in ways.items():
            if guard is not terms.FALSE:
                guards.setdefault(key, []).append(guard)
    return {key: terms.or_(each) for key, each in guards.items()}
