"""The engines for Horn clauses race on one core: each in turn gets a process, and the same share of CPU time."""

import os
import pickle
import signal
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from hflz.race.processes import fork, kill_group
from hflz_chc.clauses import ClauseSet
from hflz_chc.engines.engine import Session
from hflz_chc.engines.solving import solve
from hflz_chc.evidence import Model, Undecided
from hflz_ocaml.audit.summaries.search.budgets import Budget

ENGINES = ("ice", "spacer-global", "guess")

_Result = TypeVar("_Result")


def race(problem: ClauseSet, budget: Budget, use: Callable[[Model], _Result]) -> _Result:
    """What `use` makes of the first model that suits it. A derivation of false ends the race."""
    for engine in ENGINES:
        if budget.allows_long_query:
            budget.asked_at_length()
            with suppress(EOFError, pickle.UnpicklingError):
                if (found := _turn(problem, engine, budget.longest_query, use)) is None:
                    break
                return found
    raise Undecided("no engine has found an invariant")


def _turn(problem: ClauseSet, engine: str, seconds: float, use: Callable[[Model], _Result]) -> _Result | None:
    reading, writing = os.pipe()

    def work() -> None:
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        with suppress(Undecided), os.fdopen(writing, "wb") as pipe:
            answer = solve(problem, engine, Session())
            pipe.write(pickle.dumps(use(answer) if isinstance(answer, Model) else None))

    child = fork(work)
    os.close(writing)
    try:
        with os.fdopen(reading, "rb") as pipe:
            found: _Result | None = pickle.load(pipe)
        return found
    finally:
        kill_group(child)
