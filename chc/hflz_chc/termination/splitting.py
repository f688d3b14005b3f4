"""Splits the places of a component by what is known on arrival, which separates the phases and the modes of a loop."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from contextlib import suppress

from hflz_chc.certificate.flowcharts import Edge, Flowchart, Refinement, is_state, tested_variables
from hflz_chc.engines.predicates import surviving
from hflz_chc.evidence import Undecided
from hflz_chc.smt.solver import Solver
from hflz_chc.termination.draft import SETTINGS
from hflz_chc.terms import INT, TRUE, Term, and_, conjuncts, eq, free_variables, ge, le, not_, num, sub

_MOST_PROPERTIES = 40
_MOST_EDGES = 300


def split(chart: Flowchart, component: Collection[int], by_edge: bool) -> Refinement | None:
    """A place for each set of properties that holds on arrival, and with `by_edge` for each edge that it came by."""
    inside = chart.within(component)
    properties = list(dict.fromkeys(_properties(chart, inside.values(), component)))[:_MOST_PROPERTIES]
    solver, leaving = Solver(SETTINGS), defaultdict(list)
    for position, edge in enumerate(chart.edges):
        leaving[edge.source].append((position, edge))
    places: list[tuple[int, Term]] = [(0, TRUE)]
    numbers: dict[Hashable, int] = {}
    targets: dict[tuple[int, int], list[int]] = {}
    for source, (origin, invariant) in enumerate(places):
        for position, edge in leaving[origin]:
            if not solver.may_hold([invariant, edge.guard]):
                continue
            is_split = edge.target in component
            known = TRUE if not is_split else _implied(solver, TRUE if by_edge else invariant, edge, properties)
            key = edge.target, known, position if by_edge and is_split else None
            if key not in numbers:
                numbers[key] = len(places)
                places.append((edge.target, known))
            targets[source, position] = [numbers[key]]
            if len(targets) > len(chart.edges) + _MOST_EDGES:
                return None
    return Refinement([origin for origin, _ in places], [each for _, each in places], targets)


def _properties(chart: Flowchart, edges: Collection[Edge], component: Collection[int]) -> Iterator[Term]:
    """Tests, their negations, constants that are assigned, and the signs of what is added."""
    tested = set(tested_variables(edges))
    tests = [each for edge in edges for each in conjuncts(edge.guard)]
    arriving = [edge for edge in chart.edges if edge.target in component]
    tests += [
        eq(x, value) for edge in arriving for x, value in edge.updates.items() if x in tested and value.op == "const"
    ]
    for edge in edges:
        changes = [sub(value, x) for x, value in edge.updates.items() if x in tested and x.sort is INT]
        tests += [eq(each, num(0)) for each in changes]
    for test in tests:
        if (variables := free_variables(test)) and all(map(is_state, variables)):
            sides = [le(*test.args), ge(*test.args)] if test.op == "=" and test.args[0].sort is INT else [test]
            yield from (literal for each in sides for literal in (each, not_(each)))


def _implied(solver: Solver, invariant: Term, edge: Edge, properties: list[Term]) -> Term:
    """Those that hold after the step."""
    with solver.scope([invariant, edge.guard]), suppress(Undecided):
        return and_(surviving(solver, {each: edge.after(each) for each in properties}, assumed=False))
    return TRUE
