"""Gives problems to strategies, as the race would, but one at a time and each to its end."""

import signal
from collections.abc import Callable, Iterator
from random import Random
from typing import Any

from campaign.choosing import chosen, is_favoured
from campaign.families import Case, Problem
from hflz.frontend import Goals
from hflz.frontend.loading import frontend_for, load
from hflz.race.board import FileBoard
from hflz.race.failures import describe
from hflz.race.processes import Child, limit_cpu
from hflz.race.request import Request
from hflz.race.worker import attempt
from hflz.support.messages import File, Update
from hflz_chc.support.source import Source

OUT_OF_TIME = "ran out of time"
RUNNABLE = "p.ml"
"""The name of the programs whose verdicts go to the real OCaml."""

_PATIENCE = 3
_EFFORT = 4
"""A favoured strategy gets so many times the time of the others."""

Message = dict[str, Any]
Tell = Callable[[Message], None]


def in_child(work: Callable[[Tell], None]) -> Iterator[Message]:
    """What `work` tells in a process of its own, and then its `death` unless it returned."""

    def guarded(parent) -> None:
        try:
            work(parent.send)
        except Exception as error:
            parent.send({"death": f"crashed: {describe(error)}"})

    with Child(guarded) as child:
        yield from child
    if child.status:
        yield {"death": OUT_OF_TIME if child.status == -signal.SIGPROF else f"crashed with status {child.status}"}


def cases(problem: Problem, expected: bool, rng: Random, seconds: float) -> Iterator[Case]:
    """Those of some strategies."""
    source = Source(problem.file, problem.text)
    frontend = frontend_for(source, None, None)
    reader = {"reader": "embedded"} if frontend.name == "ocaml" else {}
    replay = {"replay": "replay.ml"} if problem.file == RUNNABLE else {}
    goal = load(frontend, source, {**reader, **replay, **problem.options})
    goal = goal.parts({})[0].goal if isinstance(goal, Goals) else goal
    request = Request(frontend.command, problem.file, problem.text, seed=rng.randrange(100))
    pending, board, patience = chosen(goal, expected or problem.wraps, rng, problem.favoured), FileBoard(), _PATIENCE

    def work(tell: Tell) -> None:
        left = patience
        for strategy in pending:
            limit_cpu(seconds * (_EFFORT if is_favoured(strategy.name, problem.favoured) else 1))
            told = []
            attempt(request, frontend.name, goal, (), strategy, board, told.append)
            limit_cpu(0)
            result = told[-1].fields if isinstance(told[-1], Update) else {}
            outcome = result["holds"] if result else told[-1].state
            script = "".join(message.text for message in told if isinstance(message, File))
            tell({"outcome": outcome, "report": result.get("report", ()), "script": script})
            if (left := left - _cost(outcome)) <= 0:
                return

    # One child takes as many strategies as it survives, since a fork costs as much as an easy case.
    while pending and patience > 0:
        for message in in_child(work):
            outcome = message.get("outcome", message.get("death"))
            patience -= _cost(outcome)
            yield Case(problem, pending.pop(0).name, outcome, message.get("report", ()), message.get("script", ""))


def _cost(outcome: bool | str) -> int:
    """Only a verdict can be wrong, so the time goes to the problems that get verdicts."""
    return 0 if isinstance(outcome, bool) else 3 if outcome == OUT_OF_TIME else 1
