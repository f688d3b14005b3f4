"""An endless run that repeats no short cycle: from one reachable state on, some cycle is always possible.

That is a safety property, and its invariant is a recurrent set.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from hflz_chc.certificate.flowcharts import Edge, Flowchart, as_clause, atom_at, composed, tested_variables
from hflz_chc.certificate.termination import Data, Recurrence, reaching
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines import solving
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Derivation, Inference, Model, Undecided, instance
from hflz_chc.models.completion import complete
from hflz_chc.termination.draft import Draft
from hflz_chc.termination.proving import rank_all
from hflz_chc.termination.recurrences import ways_to_choose
from hflz_chc.termination.refuting import Path, cycle_data, lasso
from hflz_chc.terms import Term, all_equal, and_, not_, or_

_MOST_CYCLES = 30
_ATTEMPTS = 8


def find_trap(chart: Flowchart, session: Session) -> Data:
    draft = Draft(chart)
    draft.shorten()
    rank_all(ranked := draft.copy(), 1)
    searches = [_attempts(draft, ranked.chart, each, session) for each in ranked.chart.components()]
    for _ in range(_ATTEMPTS):
        for search in searches:
            with suppress(Undecided):
                if evidence := next(search, None):
                    return evidence
    raise Undecided("each run that was tried comes to an end")


def _attempts(draft: Draft, live: Flowchart, component: list[int], session: Session) -> Iterator[Data | None]:
    """Each from another state."""
    paths = islice(_returning(live, component), _MOST_CYCLES)
    options = [(each, choices) for each in paths if (choices := next(ways_to_choose(each[1]), None)) is not None]
    cycles = [cycle.choosing(choices) for (_, cycle), choices in options]
    variables, untried = tested_variables(cycles), or_([each.guard for each in cycles])
    while cycles and isinstance(
        stem := solving.solve(reaching(draft.chart, [Recurrence(untried, cycles)]), "accelerate", session), Derivation
    ):
        query = stem.inferences[-1]
        assert isinstance(query, Inference)
        start = all_equal(variables, [query.values[each] for each in variables])
        if states := _never_stuck(start, cycles, variables, session):
            data = {"states": draft.text(states), "cycles": [cycle_data(draft, *each) for each in options]}
            yield lasso(draft, Recurrence(states, cycles), data, stem)
        untried = and_([untried, not_(start)])
        yield None


def _returning(chart: Flowchart, component: list[int]) -> Iterator[Path]:
    """The cycles through its first place that take no edge twice, short ones first."""
    edges, head = chart.within(component), component[0]
    paths: list[Path] = [((position,), edge) for position, edge in edges.items() if edge.source == head]
    for positions, path in islice(paths, _MOST_CYCLES**2):
        if path.target == head:
            yield positions, path
        else:
            further = [i for i, edge in edges.items() if edge.source == path.target and i not in positions]
            paths += [((*positions, i), composed(path, edges[i])) for i in further]


def _never_stuck(start: Term, cycles: list[Edge], variables: list[Term], session: Session) -> Term | None:
    atom = atom_at(cycles[0].source, variables)
    stuck = Clause((atom,), not_(or_([each.guard for each in cycles])), None)
    problem = ClauseSet.of(
        [Clause((), start, atom), *[as_clause(each, variables, variables) for each in cycles], stuck]
    )
    answer = solving.solve(problem, "alternate", session)
    return instance(complete(problem, answer)[atom.predicate], atom) if isinstance(answer, Model) else None
