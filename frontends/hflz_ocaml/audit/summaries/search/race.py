"""The engines for Horn clauses race on one core: each in turn gets a process, and the same share of CPU time."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from hflz.race.processes import Channel, Child, limit_cpu
from hflz_chc.clauses import ClauseSet
from hflz_chc.engines.engine import Session
from hflz_chc.engines.solving import solve
from hflz_chc.evidence import Model, Undecided
from hflz_ocaml.audit.summaries.search.budgets import Budget

ENGINES = ("ice", "spacer-global", "guess")
_FAILURE = "no engine has found an invariant"

_Made = TypeVar("_Made")


def race(problem: ClauseSet, budget: Budget, use: Callable[[Model], _Made]) -> _Made:
    """What `use` makes of the first model that suits it. A derivation of false ends the race."""
    for engine in ENGINES:
        if budget.allows_long_query:
            budget.asked_at_length()
            with Child[_Made | None, None](partial(_turn, problem, engine, budget.longest_query, use)) as child:
                for found in child:
                    if found is None:
                        raise Undecided(_FAILURE)
                    return found
    raise Undecided(_FAILURE)


def _turn(
    problem: ClauseSet,
    engine: str,
    seconds: float,
    use: Callable[[Model], _Made],
    parent: Channel[None, _Made | None],
) -> None:
    """If the engine or `use` gives up, the child ends without a message."""
    limit_cpu(seconds)
    answer = solve(problem, engine, Session())
    parent.send(use(answer) if isinstance(answer, Model) else None)
