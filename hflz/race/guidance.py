"""The strategies that talk to the user: one follows the hints, and one finds out which checks are left unproved."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from hflz.certificate.checker import Evidence
from hflz.frontend import Check, Goal
from hflz.passes.steps import Reduced
from hflz.race.strategies import Strategy
from hflz.support.messages import Checks, Proved, Tell, Warnings
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Undecided

if TYPE_CHECKING:
    from hflz.explanation.hints import Claim


HINTED = "hints"
_HINTED_WEIGHT = 2
_CHECKS_WEIGHT = 0.25
_CHECKS_DELAY = 2.0
"""Seconds, or a quarter of the time limit if that is less. Problems that are solved by then pay nothing."""


class Reporting:
    """The `run` of a strategy that sends messages on its way. Its worker sets `tell`."""

    def __init__(self, work: Callable[[Tell], Evidence]) -> None:
        self._work = work
        self.tell: Tell = lambda message: None

    def __call__(self, session: Session) -> Evidence:
        return self._work(self.tell)


def guided(
    ordinary: Iterator[Strategy], goal: Goal, hints: Sequence["Claim"], seconds: float, tell: Tell
) -> Iterator[Strategy]:
    due = time.monotonic() + min(_CHECKS_DELAY, seconds / 4)
    # The first ordinary strategy is made first, since that is when bad options are found.
    strategy = next(ordinary, None)
    if hints:
        yield Strategy(HINTED, _HINTED_WEIGHT, Reporting(partial(_follow, goal, hints)))
    while strategy is not None:
        yield strategy
        if time.monotonic() >= due:
            break
        strategy = next(ordinary, None)
    if checks := goal.checks():
        tell(Checks([each.label for each in checks]))
    if len(checks) > 1:
        hints = () if goal.views()[1:2] else hints
        yield Strategy("single checks", _CHECKS_WEIGHT, Reporting(partial(_try_each, checks, hints)))
    yield from ordinary


def _warn(tell: Tell, warnings: list[str]) -> None:
    tell(Warnings(warnings))


def _follow(goal: Goal, hints: Sequence["Claim"], tell: Tell) -> Evidence:
    from hflz.explanation.hints import hinted_view
    from hflz.explanation.inference import prove_with_hints, thorough

    return prove_with_hints(Reduced.of(hinted_view(goal, hints)), hints, thorough, partial(_warn, tell))


def judge_hints(goal: Goal, hints: Sequence["Claim"], tell: Tell) -> None:
    """For when another strategy has won before the hints were judged."""
    from hflz.explanation.hints import hinted_view
    from hflz.explanation.inference import audit_hints

    audit_hints(Reduced.of(hinted_view(goal, hints)), hints, partial(_warn, tell))


def _try_each(checks: Sequence[Check], hints: Sequence["Claim"], tell: Tell) -> Evidence:
    from hflz.explanation.checks import provable

    count = 0
    for position in provable(checks, hints):
        count += 1
        tell(Proved(position))
    raise Undecided(f"proved {count} of {len(checks)}, each on its own")
