"""Runs more workers than there are cores, in weighted time slices. Calls no Z3."""

import os
import signal
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import NoReturn, Self

from hflz.race.board import FileBoard
from hflz.race.processes import Inbox, Message, fork, readable, send, send_signal
from hflz.race.schedule import Strategy
from hflz_chc.engines.engine import Board

Attempt = Callable[[Strategy, Board, Callable[[Message], None]], None]

_SLICE = 0.03
_STAGGER = 0.04
"""How far the others must have come before a further strategy joins, so that an easy problem pays for few."""

_CHECKING_PRIORITY = 8


class _Worker:
    """`progress` is the time that it has run, divided by its weight. The least advanced workers run."""

    def __init__(self, strategy: Strategy, process: int, inbox: Inbox, progress: float) -> None:
        self.name, self.weight, self.process, self.inbox, self.progress = (
            strategy.name,
            strategy.weight,
            process,
            inbox,
            progress,
        )
        self.running = True
        self.state = "running"


class Supervisor:
    def __init__(self, jobs: int, from_caller: int, to_caller: int) -> None:
        self._jobs, self._from_caller, self._to_caller = jobs, from_caller, to_caller
        self._workers: list[_Worker] = []
        self._board = FileBoard()
        self._decided = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._remove(self._workers)

    def abort(self) -> NoReturn:
        self._remove(self._workers)
        os._exit(0)

    def race(self, strategies: Iterator[Strategy], attempt: Attempt) -> None:
        """Returns when the caller has a final result."""
        waiting, entry = True, 0.0
        clock = time.monotonic()
        while True:
            ahead = sum(worker.progress < entry for worker in self._workers)
            if waiting and not self._decided and ahead < self._jobs:
                self._allot(self._jobs - 1)
                strategy = next(strategies, None)
                waiting = strategy is not None
                if strategy is not None:
                    self._start(strategy, attempt, min([entry, *[worker.progress for worker in self._workers]]))
                    entry += _STAGGER
            if not self._workers:
                result = {} if self._decided else {"reason": "every strategy gave up"}
                send(self._to_caller, {"result": result, "final": True})
                return
            self._allot(self._jobs)
            if self._listen():
                return
            elapsed, clock = time.monotonic() - clock, time.monotonic()
            for worker in self._workers:
                worker.progress += worker.running * elapsed / worker.weight

    def _start(self, strategy: Strategy, attempt: Attempt, progress: float) -> None:
        reading, writing = os.pipe()
        process = fork(lambda: attempt(strategy, self._board, partial(send, writing)))
        self._workers.append(_Worker(strategy, process, Inbox(reading), progress))
        os.close(writing)
        send(self._to_caller, {"strategy": strategy.name, "state": "running"})

    def _allot(self, cores: int) -> None:
        for rank, worker in enumerate(sorted(self._workers, key=lambda worker: worker.progress)):
            if worker.running != (rank < cores):
                worker.running = rank < cores
                send_signal(worker.process, signal.SIGCONT if worker.running else signal.SIGSTOP)

    def _listen(self) -> bool:
        """Handle the messages of one slice. True if the race is over."""
        ready = readable([self._from_caller, *[worker.inbox.descriptor for worker in self._workers]], _SLICE)
        if self._from_caller in ready:
            return True
        for worker in self._workers:
            if worker.inbox.descriptor in ready:
                return self._hear(worker)
        return False

    def _hear(self, worker: _Worker) -> bool:
        for message in worker.inbox.receive():
            if "result" in message:
                send(self._to_caller, message)
                self._decided = True
                self._remove([other for other in self._workers if other is not worker])
                if message["final"]:
                    return True
            elif "state" not in message:
                send(self._to_caller, message)
            else:
                self._report(worker, message["state"])
                worker.weight *= _CHECKING_PRIORITY
                worker.progress = min(other.progress for other in self._workers) - _SLICE
        if worker.inbox.closed:
            self._remove([worker])
            if worker.state in ("running", "checking") and not self._decided:
                self._report(worker, "crashed")
        return False

    def _report(self, worker: _Worker, state: str) -> None:
        worker.state = state
        send(self._to_caller, {"strategy": worker.name, "state": state})

    def _remove(self, workers: list[_Worker]) -> None:
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
        for worker in workers:
            send_signal(worker.process, signal.SIGKILL)
        for worker in workers:
            os.waitpid(worker.process, 0)
            os.close(worker.inbox.descriptor)
        self._workers = [worker for worker in self._workers if worker not in workers]
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
