"""Forked workers that search for evidence and check it. One that overruns its task is killed and replaced."""

import json
import os
import pickle
import signal
import time
from collections.abc import Sequence
from contextlib import suppress
from math import inf
from typing import NamedTuple

from hflz.race.failures import describe
from hflz.race.processes import fork, kill_group, readable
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


class _Worker:
    def __init__(self, tasks: Sequence[tuple[Method, Task]]) -> None:
        (orders, to_worker), (from_worker, replies) = os.pipe(), os.pipe()
        self.process = fork(lambda: _serve(tasks, orders, replies))
        os.close(orders)
        os.close(replies)
        self.orders, self.replies = os.fdopen(to_worker, "wb"), os.fdopen(from_worker, "rb")
        self.position, self.seconds = 0, 0.0

    def end(self) -> None:
        kill_group(self.process)
        self.replies.close()
        with suppress(OSError):
            self.orders.close()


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
        worker = self._idle.pop() if self._idle else _Worker(self._tasks)
        self._busy[worker.replies.fileno()], worker.position = worker, order.position
        with suppress(BrokenPipeError):  # Its end shows when the reply is read.
            worker.orders.write(pickle.dumps(order))
            worker.orders.flush()

    def finished(self, seconds: float) -> list[tuple[int, Reply]]:
        """Waits for some tasks to end."""
        found = []
        for descriptor in readable(self._busy, seconds):
            worker = self._busy.pop(descriptor)
            try:
                reply = pickle.load(worker.replies)
                worker.seconds += reply.seconds
            except (EOFError, pickle.UnpicklingError):
                reply, worker.seconds = Reply(seconds=_allowance(self._tasks[worker.position][1])), inf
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


def _serve(tasks: Sequence[tuple[Method, Task]], from_host: int, to_host: int) -> None:
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    with os.fdopen(from_host, "rb") as orders, os.fdopen(to_host, "wb") as replies:
        while True:
            order: Order = pickle.load(orders)
            (method, task), start = tasks[order.position], time.process_time()
            signal.setitimer(signal.ITIMER_PROF, _allowance(task))
            reply = _attempt(method, task, order)
            signal.setitimer(signal.ITIMER_PROF, 0)
            replies.write(pickle.dumps(reply._replace(seconds=time.process_time() - start)))
            replies.flush()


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
