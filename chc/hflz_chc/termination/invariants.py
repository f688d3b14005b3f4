"""Invariants of the places that lead to a component, from the engine `guess`."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from hflz_chc.certificate.flowcharts import START, Flowchart, as_clause, atom_at, is_state
from hflz_chc.clauses import ClauseSet
from hflz_chc.engines.guessing.guess import linear_invariants
from hflz_chc.evidence import instance
from hflz_chc.support.graphs import reachable
from hflz_chc.terms import Term, free_variables


def live_variables(chart: Flowchart) -> dict[int, list[Term]]:
    """For each place, those on whose present values some later guard depends."""
    feeds: dict[tuple[int, Term], list[tuple[int, Term]]] = defaultdict(list)
    for edge in chart.edges:
        for each in chart.variables:
            sources = free_variables(edge.updates[each]) if each in edge.updates else [each]
            feeds[edge.target, each] += [(edge.source, x) for x in sources if is_state(x)]
    live = reachable(feeds, [(edge.source, x) for edge in chart.edges for x in free_variables(edge.guard)])
    return {place: [x for x in chart.variables if (place, x) in live] for place in range(len(chart.names))}


def invariants_for(chart: Flowchart, component: Collection[int]) -> Iterator[dict[int, Term]]:
    """Each is stronger than the one before."""
    sources = defaultdict(list)
    for edge in chart.edges:
        sources[edge.target].append(edge.source)
    places, live = reachable(sources, component), live_variables(chart)
    clauses = [as_clause(edge, live[edge.source], live[edge.target]) for edge in chart.edges if edge.target in places]
    atoms = {place: atom_at(place, live[place]) for place in places - {START}}
    for known in linear_invariants(ClauseSet.of(clauses)):
        yield {place: instance(known[atom.predicate], atom) for place, atom in atoms.items()}
