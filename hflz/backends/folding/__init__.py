"""The strategy `fold`, for first-order formulas that relate several fixpoints. See docs/internals/folding.md."""

from collections import deque
from collections.abc import Iterator
from itertools import chain

from hflz.backends.backend import Backend, Insufficient
from hflz.certificate.checker import Evidence
from hflz.passes.steps import Reduced
from hflz.tactics.approximate import approximations
from hflz.tactics.folds import folds
from hflz.tactics.instances import instances
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Undecided

_LARGEST = 1500
"""Looking for the places to fold takes quadratic time."""


def solve(reduced: Reduced, backend: Backend, engine: str, session: Session) -> Evidence:
    system = reduced.system
    if system.order > 1 or system.goal.size + sum(each.body.size for each in system.equations) > _LARGEST:
        raise Undecided("only small first-order formulas are folded")
    failure = Undecided("there is nothing to fold")
    for attempt in _attempts(reduced):
        try:
            return backend.solve(attempt, engine, session)
        except Insufficient as insufficient:
            failure = insufficient
    raise failure


def _attempts(reduced: Reduced) -> Iterator[Reduced]:
    """Every fold gets its first bound before any gets its second, since large bounds are slow to refute."""
    ladders: deque[Iterator[Reduced]] = deque()
    starts = chain(instances(reduced), folds(reduced))
    while (start := next(starts, None)) is not None or ladders:
        ladder = ladders.popleft() if start is None else approximations(start, 0)
        if (attempt := next(ladder, None)) is not None:
            ladders.append(ladder)
            yield attempt
