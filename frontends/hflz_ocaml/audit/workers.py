"""Forked workers that search for evidence and check it. One that overruns its task is killed and replaced."""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from math import inf
from typing import NamedTuple

from hflz.race.failures import describe
from hflz.race.processes import Channel, Child, limit_cpu, readable
from hflz_chc.evidence import Undecided
from hflz_chc.queries import ask_z3
from hflz_ocaml.audit.verdicts.tasks import Conclusion, Facts, Method, Task

_SECONDS_TO_SET_UP = 1.0
_SECONDS_TO_RETIRE = 10
"""A worker collects no garbage. To replace it costs less, and bounds its memory."""


class Order(NamedTuple):
    """The position of a task among those that the workers were forked with. With `evidence`, that is only checked."""

    position: int
    facts: Facts
    evidence: str | None


class Reply(NamedTuple):
    """The `evidence` is JSON text. Without a `conclusion` the search gave up, unless there is a `problem`."""

    evidence: str | None = None
    conclusion: Conclusion | None = None
    problem: str = ""
    seconds: float = 0.0


class _Worker(Child[Reply, Order]):
    position, seconds = 0, 0.0


class Workers:
    def __init__(self, tasks: Sequence[tuple[Method, Task]], most: int) -> None:
        self._tasks, self._most = tasks, most
        self._idle: list[_Worker] = []
        self._busy: dict[int, _Worker] = {}

    @property
    def has_room(self) -> bool:
        return len(self._busy) < self._most

    @property
    def is_busy(self) -> bool:
        return bool(self._busy)

    def start(self, order: Order) -> None:
        worker = self._idle.pop() if self._idle else _Worker(partial(_serve, self._tasks))
        self._busy[worker.reading], worker.position = worker, order.position
        with suppress(BrokenPipeError):  # Its end shows when the reply is read.
            worker.send(order)

    def finished(self, seconds: float) -> list[tuple[int, Reply]]:
        """Waits for some tasks to end."""
        found = []
        for descriptor in readable(self._busy, seconds):
            worker = self._busy.pop(descriptor)
            if (reply := next(iter(worker), None)) is None:
                reply, worker.seconds = Reply(seconds=_allowance(self._tasks[worker.position][1])), inf
            worker.seconds += reply.seconds
            found.append((worker.position, reply))
            if worker.seconds < _SECONDS_TO_RETIRE:
                self._idle.append(worker)
            else:
                worker.end()
        return found

    def end(self) -> None:
        for worker in *self._idle, *self._busy.values():
            worker.end()


def _allowance(task: Task) -> float:
    return 2 * task.seconds + _SECONDS_TO_SET_UP


def _serve(tasks: Sequence[tuple[Method, Task]], host: Channel[Order, Reply]) -> None:
    for order in host:
        (method, task), start = tasks[order.position], time.process_time()
        limit_cpu(_allowance(task))
        reply = _attempt(method, task, order)
        limit_cpu(0)
        host.send(reply._replace(seconds=time.process_time() - start))


def _attempt(method: Method, task: Task, order: Order) -> Reply:
    """The checker gets exactly what a file would hold."""
    if order.evidence is not None:
        with suppress(Exception):  # Whatever is wrong with cached evidence, a search replaces it.
            return Reply(order.evidence, method.checker.check(json.loads(order.evidence), order.facts, ask_z3))
        return Reply()
    try:
        evidence = json.dumps(method.search(task, order.facts), separators=(",", ":"))
        return Reply(evidence, method.checker.check(json.loads(evidence), order.facts, ask_z3))
    except Undecided:
        return Reply()
    except Exception as error:
        return Reply(problem=describe(error))
