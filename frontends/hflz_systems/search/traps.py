"""Refutes "it is always possible to..." among infinitely many states: a run into a set that no step leaves."""

from collections.abc import Iterator
from itertools import islice

from hflz_chc import terms
from hflz_chc.terms import Term
from hflz_systems.evaluation import assignment, compiled
from hflz_systems.evidence.runs import Run
from hflz_systems.model import Model
from hflz_systems.search.exploring import Guesser, require_small
from hflz_systems.search.invariants import invariant
from hflz_systems.space import Space, State, Step

_MOST_CANDIDATES = 5000
_LOOKAHEAD = 300


def find_trap(model: Model, arrival: Term, staying: Term, *, anywhere: bool, seed: int) -> Run | None:
    """A state with `arrival` from which only states with `staying` can be reached: `anywhere`, or an initial one."""
    space, tests = Space(model, Guesser()), compiled(model.state, [arrival, staying])
    parents: dict[State, tuple[State, Step] | None] = dict.fromkeys(islice(space.initial(), _MOST_CANDIDATES))
    escaping: set[State] = set()
    for state in islice(_reachable(space, parents) if anywhere else list(parents), _MOST_CANDIDATES):
        if not all(tests(state)):
            continue
        ahead = islice(_reachable(space, {state: None}), _LOOKAHEAD)
        here = terms.and_([terms.eq(each, value) for each, value in assignment(model.state, state).items()])
        if (
            any(each in escaping or not tests(each)[1] for each in ahead)
            or (region := invariant(model, here, staying, seed)) is None
        ):
            escaping.add(state)
            continue
        steps = []
        while (parent := parents[state]) is not None:
            state = parent[0]
            steps.append(parent[1])
        return Run(state, steps[::-1], region=region)
    return None


def _reachable(space: Space, parents: dict[State, tuple[State, Step] | None]) -> Iterator[State]:
    queue = list(parents)
    for state in queue:
        require_small(state)
        yield state
        for step in space.steps(state):
            if step.target not in parents:
                parents[step.target] = state, step
                queue.append(step.target)
