"""Refutes "it is always possible to..." among infinitely many states: a run to a state where it is not."""

from collections.abc import Iterator
from itertools import islice

from hflz.backends.models.exploring import Guesser, require_small
from hflz.backends.models.invariants import invariant
from hflz.certificate.models.claims import Demand
from hflz.certificate.models.runs import Run, only
from hflz.temporal.models.model import Model
from hflz.temporal.models.space import Space, State, Step
from hflz_chc.support.graphs import breadth_first, reachable, way_to
from hflz_chc.terms.compiling import compiled

_MOST_STARTS = 5000
_HORIZONS = (300, 5000, 30_000, 70_000)
_LOOKAHEAD = 300
_MOST_PROOFS = 20
"""For each horizon."""

_Parents = dict[State, tuple[State, Step] | None]


def find_trap(model: Model, trap: Demand, seed: int, *, far: bool) -> Run | None:
    """A run to a state with its `arrival`, from which only states with its `staying` can be reached.

    Of the states within a horizon, those that are seen to get out are passed over. The later horizons are `far`.
    """
    staying = trap.staying
    assert staying is not None
    space, tests = Space(model, Guesser()), compiled(model.state, [trap.arrival, staying])
    parents: _Parents = dict.fromkeys(starts := list(islice(space.initial(), _MOST_STARTS)))
    sources: dict[State, list[State]] = {}
    states, escaping, proofs = _reachable(space, parents, sources), set[State](), 0
    for horizon in _HORIZONS[: None if far else 2]:
        found = list(islice(states, horizon))
        escaping = reachable(sources, [*escaping, *[each for each in found if not tests(each)[1]]])
        proofs += _MOST_PROOFS
        for state in found if trap.anywhere else starts:
            if state in escaping or not all(tests(state)) or not proofs:
                continue
            ahead = islice(_reachable(space, {state: None}, {}), _LOOKAHEAD)
            if not any(each in escaping or not tests(each)[1] for each in ahead):
                if (region := invariant(model, only(model, state), staying, seed)) is not None:
                    return _run_to(state, parents)._replace(region=region)
                proofs -= 1
            escaping.add(state)
    return None


def runs_to(model: Model, demand: Demand) -> Iterator[Run]:
    """To states with its `arrival`, the nearest first."""
    space, test = Space(model, Guesser()), compiled(model.state, [demand.arrival])
    parents: _Parents = dict.fromkeys(islice(space.initial(), _MOST_STARTS))
    states = islice(_reachable(space, parents, {}), _MOST_STARTS) if demand.anywhere else list(parents)
    return (_run_to(each, parents) for each in states if test(each)[0])


def nearest_states(model: Model, start: State) -> Iterator[State]:
    return islice(_reachable(Space(model, Guesser()), {start: None}, {}), _LOOKAHEAD)


def _run_to(state: State, parents: _Parents) -> Run:
    way = way_to(state, parents.get)
    return Run(way[0][0] if way else state, [step for _, step in way])


def _reachable(space: Space, parents: _Parents, sources: dict[State, list[State]]) -> Iterator[State]:
    """Notes in `sources` where the steps to each state come from."""
    for state in breadth_first(parents, lambda state: [each.target for each in space.steps(state)]):
        require_small(state)
        for step in space.steps(state):
            sources.setdefault(step.target, []).append(state)
            parents.setdefault(step.target, (state, step))
        yield state
