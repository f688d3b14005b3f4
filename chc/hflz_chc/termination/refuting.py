"""An endless run: cycles of growing length give recurrent sets, and `accelerate` looks for a run into one."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice

from hflz_chc import codec
from hflz_chc.certificate.flowcharts import Edge, Flowchart, composed
from hflz_chc.certificate.termination import Data, Recurrence, reaching
from hflz_chc.engines import solving
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Derivation, Inference, Undecided
from hflz_chc.smt.solver import Solver
from hflz_chc.termination.draft import SETTINGS, Draft
from hflz_chc.termination.proving import rank_all
from hflz_chc.termination.recurrences import recurrent_sets
from hflz_chc.terms import Term

_LONGEST = 12
_MOST_PATHS = 300
_FIRST_BATCH = 4

Path = tuple[tuple[int, ...], Edge]


def refute(chart: Flowchart, session: Session) -> Data:
    draft = Draft(chart)
    draft.shorten()
    for batch in _batches(draft):
        recurrences = [recurrence for recurrence, _ in batch]
        with suppress(Undecided):
            stem = solving.solve(reaching(draft.chart, recurrences), "accelerate", session)
            if isinstance(stem, Derivation):
                query = stem.inferences[-1]
                assert isinstance(query, Inference)
                return lasso(draft, *batch[query.clause - len(draft.chart.edges)], stem)
    raise Undecided("no recurrent set was reached")


def lasso(draft: Draft, recurrence: Recurrence, data: Data, stem: Derivation) -> Data:
    """The stem ends in a state of the recurrent set, by whichever query."""
    *path, query = stem.inferences
    assert isinstance(query, Inference)
    stem = Derivation([*path, query._replace(clause=len(draft.chart.edges))])
    encoded = codec.encode(reaching(draft.chart, [recurrence]), stem)
    return {"steps": draft.steps, "recurrence": data, "stem": encoded["derivation"]}


def cycle_data(draft: Draft, path: Path, choices: Mapping[Term, Term]) -> Data:
    return {"edges": list(path[0]), "choices": [draft.text(choices[each]) for each in path[1].choices()]}


def _batches(draft: Draft) -> Iterator[list[tuple[Recurrence, Data]]]:
    """Those of one length together, but at first only a few."""
    ranked, size = draft.copy(), _FIRST_BATCH
    rank_all(ranked, 1)
    for cycles in _cycles(ranked.chart):
        found = _recurrences(draft, cycles)
        while batch := list(islice(found, size)):
            yield batch
            size *= 2


def _recurrences(draft: Draft, cycles: list[Path]) -> Iterator[tuple[Recurrence, Data]]:
    for positions, cycle in cycles:
        for states, choices in recurrent_sets(cycle):
            data = cycle_data(draft, (positions, cycle), choices)
            yield Recurrence(states, [cycle.choosing(choices)]), {"states": draft.text(states), "cycles": [data]}


def _cycles(chart: Flowchart) -> Iterator[list[Path]]:
    """The possible ones of each length, each from its edge of the lowest position."""
    edges = {position: edge for each in chart.components() for position, edge in chart.within(each).items()}
    paths: list[Path] = [((position,), edge) for position, edge in edges.items()]
    solver = Solver(SETTINGS)
    for _ in range(_LONGEST):
        yield [(positions, path) for positions, path in paths if path.source == path.target]
        longer = (
            ((*positions, position), composed(path, edge))
            for positions, path in paths
            for position, edge in edges.items()
            if edge.source == path.target and position >= positions[0]
        )
        paths = list(islice((each for each in longer if solver.may_hold([each[1].guard])), _MOST_PATHS))
