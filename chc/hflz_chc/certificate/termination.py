"""The check that a flowchart has no endless run, or has one. See docs/internals/flowcharts.md.

Each step keeps the endless runs and adds none. A ranking changes only which edges are live: the tuple never rises on a
live edge of the component, so an edge that lowers it is taken finitely often.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from operator import index
from typing import Any, NamedTuple

from hflz_chc import codec
from hflz_chc.certificate.derivations import check_derivation
from hflz_chc.certificate.descent import descends
from hflz_chc.certificate.flowcharts import (
    START,
    Edge,
    Flowchart,
    Refinement,
    as_clause,
    atom_at,
    chained,
    composed,
    refined,
    retired,
)
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.evidence import Derivation, Rejected
from hflz_chc.queries import Oracle
from hflz_chc.smtlib.term_reader import read_term
from hflz_chc.terms import BOOL, INT, TRUE, Sort, Term, and_, not_, or_

Data = Mapping[str, Any]


class Ranking(NamedTuple):
    """A tuple for each place of a component, and the positions of the edges that lower it."""

    tuples: Mapping[int, Sequence[Term]]
    lowering: Sequence[int]


class Recurrence(NamedTuple):
    """From each of the `states`, one of the `cycles` leads to another. They start at one place, and choose nothing."""

    states: Term
    cycles: Sequence[Edge]


def check_termination(chart: Flowchart, evidence: Data, satisfiable: Oracle) -> bool:
    """Whether every run ends. Raises `Rejected` if the evidence shows neither."""
    for before, step, after in steps_of(chart, evidence):
        if isinstance(step, Refinement):
            _check_refinement(before, step, satisfiable)
        elif isinstance(step, Ranking):
            _check_ranking(before, step, satisfiable)
        chart = after
    if "recurrence" not in evidence:
        if chart.components():
            raise Rejected("a cycle is left that no ranking rules out")
        return True
    states, cycles = recurrence = recurrence_of(chart, evidence["recurrence"])
    if satisfiable([states, not_(or_([and_([each.guard, each.after(states)]) for each in cycles]))]):
        raise Rejected("a recurrent state has no recurrent successor")
    clauses = reaching(chart, [recurrence])
    check_derivation(clauses, stem_of(clauses, evidence), satisfiable)
    return False


def steps_of(chart: Flowchart, evidence: Data) -> Iterator[tuple[Flowchart, Refinement | Ranking | None, Flowchart]]:
    """Each step, unchecked, between the charts before and after it."""
    for data in evidence["steps"]:
        step: Refinement | Ranking | None = None
        if "chain" in data:
            after = chained(chart, map(index, data["chain"]))
        elif "ranking" in data:
            tuples = {index(place): [_term(chart, each, INT) for each in texts] for place, texts in data["ranking"]}
            step = Ranking(tuples, list(map(index, data["lowering"])))
            after = retired(chart, step.lowering)
        else:
            places = [(index(origin), _term(chart, text, BOOL)) for origin, text in data["places"]]
            targets = {(index(place), index(edge)): list(map(index, to)) for place, edge, to in data["edges"]}
            step = Refinement([origin for origin, _ in places], [each for _, each in places], targets)
            after = refined(chart, step)
        yield chart, step, after
        chart = after


def _term(chart: Flowchart, text: str, sort: Sort) -> Term:
    if (term := read_term(text, chart.variables, [each.sort for each in chart.variables])).sort is not sort:
        raise Rejected(f"{text[:60]} is not of sort {sort}")
    return term


def _check_refinement(chart: Flowchart, refinement: Refinement, satisfiable: Oracle) -> None:
    """Every run of the chart must be one of the refinement, and the converse holds by construction."""
    origins, invariants, targets = refinement
    places, positions = range(len(origins)), range(len(chart.edges))
    if origins[START] != START or invariants[START] is not TRUE or START in origins[1:]:
        raise Rejected("a refinement must keep the start")
    for (source, position), options in targets.items():
        if source not in places or position not in positions or any(each not in places for each in options):
            raise Rejected("a refinement names a place or an edge that does not exist")
        edge = chart.edges[position]
        if origins[source] != edge.source or any(origins[each] != edge.target for each in options):
            raise Rejected("a refinement moves an edge to another place")
    leaving = defaultdict(list)
    for position, edge in enumerate(chart.edges):
        leaving[edge.source].append((position, edge))
    for source, origin in enumerate(origins):
        for position, edge in leaving[origin]:
            arrives = or_([edge.after(invariants[each]) for each in targets.get((source, position), ())])
            if satisfiable([invariants[source], edge.guard, not_(arrives)]):
                raise Rejected(f"a refinement loses a step from {chart.names[origin] or 'the start'}")


def _check_ranking(chart: Flowchart, ranking: Ranking, satisfiable: Oracle) -> None:
    tuples, edges = ranking.tuples, chart.within(ranking.tuples)
    if sorted(tuples) not in chart.components() or len(set(map(len, tuples.values()))) != 1:
        raise Rejected("a ranking needs tuples of one length for the places of one component")
    if not edges.keys() >= set(ranking.lowering):
        raise Rejected("a ranking names an edge outside its component")
    for position, edge in edges.items():
        later = [edge.after(each) for each in tuples[edge.target]]
        if satisfiable([edge.guard, not_(descends(tuples[edge.source], later, position in ranking.lowering))]):
            raise Rejected(f"a ranking does not hold from {chart.names[edge.source]} to {chart.names[edge.target]}")


def recurrence_of(chart: Flowchart, data: Data) -> Recurrence:
    cycles = []
    for each in data["cycles"]:
        path = reduce(composed, [chart.edges[index(position)] for position in each["edges"]])
        values = zip(path.choices(), each["choices"], strict=True)
        cycles.append(path.choosing({choice: _term(chart, text, choice.sort) for choice, text in values}))
    if len({place for each in cycles for place in (each.source, each.target)}) != 1:
        raise Rejected("the cycles must start and end at one place")
    return Recurrence(_term(chart, data["states"], BOOL), cycles)


def reaching(chart: Flowchart, recurrences: Sequence[Recurrence]) -> ClauseSet:
    """A clause for each edge, and then a query for each recurrence."""
    clauses = [as_clause(edge, chart.variables, chart.variables) for edge in chart.edges]
    queries = [Clause((atom_at(each.cycles[0].source, chart.variables),), each.states, None) for each in recurrences]
    return ClauseSet.of([*clauses, *queries])


def stem_of(clauses: ClauseSet, evidence: Data) -> Derivation:
    stem = codec.decode(clauses, {"derivation": evidence["stem"]})
    assert isinstance(stem, Derivation)
    return stem
