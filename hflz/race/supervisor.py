"""Runs more workers than there are cores, in weighted time slices. Calls no Z3.

Each goal has a lane. The cores go to the lanes that have had the least time, and within a lane to the workers that
have had the least for their weight.
"""

import os
import signal
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from math import inf
from typing import Any, NoReturn, Self

from hflz.race.board import FileBoard
from hflz.race.processes import Child, periodically, readable
from hflz.race.strategies import Strategy
from hflz.support.messages import Message, State, Tell, Update
from hflz_chc.engines.engine import Board

Attempt = Callable[[Strategy, Board, Tell], None]

_SLICE = 0.03
STAGGER = 0.04
"""How far the others must have come before a further strategy joins, so that an easy problem pays for few."""

_LIGHT = 0.5
_CHECKING_PRIORITY = 8
_OPTIONAL_WEIGHT = 0.5
"""The share of all optional lanes together, where each other lane has 1."""

_SECONDS_FOR_A_WITNESS = 2


class Lane:
    """The race for one goal. `tell` gets its messages, of which the last is a final result.

    The strategies named in `searches` go on for a while after a result that `lacks_witness`.
    If it `is_interruptible`, its workers are heard even in the middle of making its next strategy, which may take many
    seconds. `tell` must then leave the goal alone.
    """

    def __init__(
        self, strategies: Iterator[Strategy], attempt: Attempt, tell: Tell, searches: Collection[str] = ()
    ) -> None:
        self.strategies, self.attempt, self.tell, self.searches = strategies, attempt, tell, searches
        self.optional = self.is_interruptible = False
        self.waiting, self.decided, self.finished = True, False, False
        self.futile: set[str] = set()
        """The views on which no strategy can win."""
        self.entry = 0.0
        """The progress at which the next strategy joins."""
        self.progress = 0.0
        self.seconds_left = inf

    def finish(self) -> None:
        self.finished = True
        self.tell(Update({} if self.decided else {"reason": "every strategy gave up"}, is_final=True))


class _Worker(Child[Message, None]):
    """`progress` is the time that it has run, divided by its weight. The least advanced workers run."""

    def __init__(self, lane: Lane, strategy: Strategy, board: Board, progress: float) -> None:
        super().__init__(lambda host: lane.attempt(strategy, board, host.send))
        self.stop_sending()  # Hundreds of workers may wait for their turn, and descriptors are limited.
        self.lane, self.progress = lane, progress
        self.name, self.weight, self.view = strategy.name, strategy.weight, strategy.view
        self.running, self.lacks_witness = True, False
        self.state, self.birth = "running", time.monotonic()


class Supervisor:
    """The race ends if the pipe `from_caller` does. `others` are further children, which end with it."""

    def __init__(self, jobs: int, from_caller: int, others: Sequence[Child[Any, Any]] = ()) -> None:
        self._jobs, self._from_caller, self._others = jobs, from_caller, others
        self._workers: list[_Worker] = []
        self._board = FileBoard()

    def __enter__(self) -> Self:
        signal.signal(signal.SIGTERM, self._abort)
        return self

    def __exit__(self, *exception: object) -> None:
        self._remove([*self._workers, *self._others])

    def _abort(self, *_: object) -> NoReturn:
        self.__exit__()
        os._exit(0)

    def race(self, wanted: Callable[[], Sequence[Lane]], optional_seconds: float = 0) -> None:
        """Returns when the `wanted` lanes have finished, or only optional ones have run for `optional_seconds`."""
        while optional_seconds >= 0 and (lanes := [lane for lane in wanted() if not lane.finished]):
            clock = time.monotonic()
            self._remove([worker for worker in self._workers if worker.lane not in lanes])
            optional = sum(lane.optional for lane in lanes)
            weights = {lane: _OPTIONAL_WEIGHT / optional if lane.optional else 1 for lane in lanes}
            cores = Counter[Lane]()
            for _ in range(self._jobs):
                cores[min(lanes, key=lambda lane: lane.progress + cores[lane] * _SLICE / weights[lane])] += 1
            for lane in cores:
                self._admit(lane, cores)
            self._allot(cores)
            wait = 0 if any(self._wastes_a_core(lane, count) for lane, count in cores.items()) else _SLICE
            if not any(lane.finished for lane in cores) and self._listen(wait):
                return
            elapsed = time.monotonic() - clock
            for worker in self._workers:
                # A check must not lose its turn for having run while the host made a strategy.
                charged = min(elapsed, _SLICE) if worker.state == "checking" else elapsed
                charged = min(charged, clock + elapsed - worker.birth)  # Nor is one charged for its own making.
                worker.progress += worker.running * charged / worker.weight
            for lane, count in cores.items():
                lane.progress += count * elapsed / weights[lane]
                lane.seconds_left -= elapsed
            optional_seconds -= elapsed * (optional == len(lanes))

    def _of(self, lane: Lane) -> list[_Worker]:
        return [worker for worker in self._workers if worker.lane is lane]

    def _wastes_a_core(self, lane: Lane, cores: int) -> bool:
        """A main strategy gets one slice to itself, in case that is enough. A light one is not worth waiting for."""
        workers = self._of(lane)
        return lane.waiting and not lane.decided and len(workers) < cores and sum(w.weight for w in workers) < _LIGHT

    def _admit(self, lane: Lane, cores: Counter[Lane]) -> None:
        """Start the lane's next strategy if it is due, and finish the lane if nothing is left to wait for."""
        progress = [worker.progress for worker in self._of(lane)]
        if lane.waiting and not lane.decided and sum(each < lane.entry for each in progress) < cores[lane]:
            self._allot(others := cores - Counter([lane]))
            with periodically(partial(self._attend, others), _SLICE) if lane.is_interruptible else nullcontext():
                strategy = next((each for each in lane.strategies if each.view not in lane.futile), None)
            lane.waiting = strategy is not None
            if strategy is not None and not lane.decided:
                self._workers.append(_Worker(lane, strategy, self._board, min([lane.entry, *progress])))
                self._report(self._workers[-1], "running")
                lane.entry += max(STAGGER, strategy.lead)
        if not self._of(lane) or lane.seconds_left < 0:
            lane.finish()

    def _attend(self, cores: Counter[Lane]) -> None:
        self._listen(0)
        self._allot(cores)

    def _allot(self, cores: Counter[Lane]) -> None:
        left = cores.copy()
        for worker in sorted(self._workers, key=lambda worker: worker.progress):
            left[worker.lane] -= 1
            if worker.running != (left[worker.lane] >= 0):
                worker.running = not worker.running
                worker.signal(signal.SIGCONT if worker.running else signal.SIGSTOP)

    def _listen(self, seconds: float) -> bool:
        """Handle the messages of one slice. True if the caller has gone."""
        ready = readable([self._from_caller, *[worker.reading for worker in self._workers]], seconds)
        if self._from_caller in ready:
            return True
        if worker := next((worker for worker in self._workers if worker.reading in ready), None):
            self._hear(worker)
        return False

    def _hear(self, worker: _Worker) -> None:
        lane = worker.lane
        for message in worker.receive():
            if isinstance(message, Update):
                self._accept(worker, message)
            elif isinstance(message, State):
                self._report(worker, message.state)
                worker.weight *= _CHECKING_PRIORITY
                worker.progress = min(other.progress for other in self._of(lane)) - _SLICE
                if message.is_futile:
                    self._abandon(worker)
            else:
                lane.tell(message)
        if worker.has_ended:
            self._remove([worker])
            if worker.state in ("running", "checking") and not lane.decided:
                killed = worker.status == -signal.SIGKILL
                self._report(worker, "was killed, perhaps for lack of memory" if killed else "crashed")

    def _abandon(self, refuter: _Worker) -> None:
        refuter.lane.futile.add(refuter.view)
        others = [each for each in self._of(refuter.lane) if each.view == refuter.view and each is not refuter]
        for worker in others:
            self._report(worker, refuter.state)
        self._remove(others)

    def _accept(self, worker: _Worker, update: Update) -> None:
        lane = worker.lane
        worker.lacks_witness |= update.lacks_witness
        searches = lane.searches if worker.lacks_witness else ()
        staying = [other for other in self._of(lane) if other is not worker and other.name in searches]
        lane.seconds_left = _SECONDS_FOR_A_WITNESS if staying and update.is_final else inf
        lane.decided = True
        lane.finished = update.is_final = update.is_final and not staying
        lane.tell(update)
        self._remove([other for other in self._of(lane) if other is not worker and other not in staying])

    def _report(self, worker: _Worker, state: str) -> None:
        worker.state = state
        worker.lane.tell(State(state, worker.name))

    def _remove(self, children: Sequence[Child[Any, Any]]) -> None:
        if not children:
            return
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
        for child in children:  # They die side by side.
            child.signal(signal.SIGKILL)
        for child in children:
            child.end()
        self._workers = [worker for worker in self._workers if worker not in children]
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
