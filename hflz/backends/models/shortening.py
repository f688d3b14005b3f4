"""Shorten a random run that breaks a spec."""

from collections.abc import Sequence

from hflz.certificate.models.runs import Run
from hflz.temporal.models.product import Product
from hflz.temporal.models.space import Move, Space, State, Step

_MOST_STEPS = 100_000
"""Of all the runs that are tried."""


def shortened(product: Product, start: State, moves: Sequence[Move]) -> Run | None:
    """Leaves out ever smaller stretches. None if the moves do not settle the formula."""
    space, effort = Space(product.model), 0
    if (run := _settling(product, space, start, moves)) is None:
        return None
    size = len(run.steps) // 2
    while size and effort < _MOST_STEPS:
        before = len(run.steps)
        for at in range(before - size, -1, -size):
            rest = [each[:2] for each in (*run.steps[:at], *run.steps[at + size :])]
            if (effort := effort + len(rest)) < _MOST_STEPS:
                run = _settling(product, space, start, rest) or run
        size = size // 2 or int(len(run.steps) < before)
    return run


def _settling(product: Product, space: Space, start: State, moves: Sequence[Move]) -> Run | None:
    """Takes those of the moves that are enabled, until the formula is settled."""
    state, steps, pending = start, list[Step](), iter(moves)
    ways: dict[int, tuple[int, ...]] = {0: ()}
    while not (ended := [edges for location, edges in ways.items() if product.ends(state)[location]]):
        if (step := next(filter(None, (space.step(state, *each) for each in pending)), None)) is None:
            return None
        ways = {
            product.edges[edge].target: (*edges, edge)
            for location, edges in ways.items()
            for edge, _ in product.moves(state, location, step)
        }
        state = step.target
        steps.append(step)
    return Run(start, steps, ended[0])
