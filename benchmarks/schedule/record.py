"""Record what each strategy of the schedule does with each problem, and in how much CPU time.

    python benchmarks/schedule/record.py suites --suite lia,nu --every 2

The strategies share one core, more evenly than in a race, and go on for a while after the first verdict. A problem that
is in the file already is skipped, so a run can be stopped and resumed.
"""

import argparse
import gc
import json
import os
import time
import zlib
from pathlib import Path
from random import Random
from typing import Any, NamedTuple
from unittest.mock import patch

import psutil

from hflz.bench.problems import Problem, Selection, collect
from hflz.frontend import Goal
from hflz.frontend.loading import frontend_for, load
from hflz.frontend.options import FLAG
from hflz.race import preload, schedule, supervisor, worker
from hflz.race.head_start import HeadStart
from hflz.race.processes import fork, limit_memory
from hflz.race.request import DEFAULT_MEMORY, Request
from hflz.race.strategies import Strategy, strategies
from hflz.support.inputs import problem as source_of
from hflz.support.messages import Message, State, Tell, Update
from hflz_chc.engines.engine import Board
from hflz_chc.support.limits import unlimited

RUNS = Path(__file__).with_name("runs.jsonl")
_EASY, _SAMPLED = 0.5, 5
"""Of the problems that are solved in so many seconds, one in so many is recorded and stands for the others."""

_SECONDS_EACH, _MOST_FURTHER_SECONDS = 0.06, 3


class Ended(NamedTuple):
    strategy: str
    is_solved: bool
    seconds: float


class Recording:
    def __init__(self, problem: Problem, seconds: float) -> None:
        command, *flags = problem.ask.split()
        source = source_of(problem.path)
        options = {flag.removeprefix("--"): FLAG for flag in flags}
        self._request = Request(command, source.name, source.text, options=options)
        self._frontend = frontend_for(source, None, command)
        self._goal = load(self._frontend, source, options)
        self._key, self._seconds = str(problem.key), seconds
        self._ends: dict[str, tuple[bool, float]] = {}
        self._stands_for = self._count = 1
        self._start = self._last = 0.0

    def make(self) -> dict[str, Any] | None:
        if not isinstance(self._goal, Goal):
            return None
        with patch.object(schedule, "rows_for", wraps=schedule.rows_for) as asked:
            text = HeadStart(self._request, self._frontend.name)
            every = list(strategies(self._goal, self._goal.backends, 1, text=text))
        if not asked.called:
            return None
        table, *shape = asked.call_args.args
        lane = supervisor.Lane((each._replace(weight=each.weight**0.5) for each in every), self._attempt, self._hear)
        self._count, self._start = len(every), _seconds_of_children()
        with patch.object(supervisor, "STAGGER", 0), supervisor.Supervisor(1, os.pipe()[0]) as race:
            race.race(lambda: [lane] if _seconds_of_children() < self._start + self._seconds else [])
        runs = [
            [each.listed or each.name, None if each.listed else each.weight, *self._ends.get(each.name, (False, None))]
            for each in every
        ]
        record = {"problem": self._key, "stands_for": self._stands_for, "table": table}
        return {**record, "shape": sorted(*shape or [()]), "runs": runs if self._stands_for else []}

    def _attempt(self, strategy: Strategy, board: Board, tell: Tell) -> None:
        def relay(message: Message) -> None:
            is_solved = isinstance(message, Update)
            if is_solved or (isinstance(message, State) and message.state != "checking"):
                tell(Ended(strategy.name, is_solved, round(time.process_time(), 3)))
            if is_solved:
                os._exit(0)
            tell(message)

        assert isinstance(self._goal, Goal)
        worker.attempt(self._request, self._frontend.name, self._goal, (), strategy, board, relay, lambda: True)

    def _hear(self, message: Message | Ended) -> None:
        if isinstance(message, Ended):
            is_first = message.is_solved and not any(solved for solved, _ in self._ends.values())
            self._ends[message.strategy] = message.is_solved, message.seconds
            self._last = message.seconds
            if is_first:
                self._shorten(_seconds_of_children() - self._start)
        elif isinstance(message, State) and message.state not in ("running", "checking"):
            # Its view is futile, as another strategy has just shown, or it has crashed.
            self._ends.setdefault(message.strategy, (False, self._last))

    def _shorten(self, elapsed: float) -> None:
        self._seconds = elapsed + min(elapsed, _MOST_FURTHER_SECONDS) + _SECONDS_EACH * self._count
        if elapsed < _EASY:
            self._stands_for = _SAMPLED * (zlib.adler32(self._key.encode()) % _SAMPLED == 0)
            self._seconds *= bool(self._stands_for)


def _seconds_of_children() -> float:
    """CPU time, so that the load of the machine does not matter."""
    own = psutil.Process()
    times = own.cpu_times()
    return times.children_user + times.children_system + sum(sum(each.cpu_times()[:2]) for each in own.children())


def _record(problem: Problem, seconds: float, path: Path) -> None:
    gc.disable()
    limit_memory(DEFAULT_MEMORY)
    with unlimited():
        if record := Recording(problem, seconds).make():
            with path.open("a", encoding="utf-8") as file:
                print(json.dumps(record, separators=(",", ":")), file=file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", help="files, or folders with or without a manifest")
    parser.add_argument("--suite", default="", help="only these suites, between commas")
    parser.add_argument("--every", type=int, default=1, help="only every Nth problem of each suite")
    parser.add_argument("--seconds", type=float, default=24, help="for all strategies of one problem together")
    parser.add_argument("--runs", type=Path, default=RUNS, help="the file to add to")
    options = parser.parse_args()
    problems = Selection(options.suite.replace(",", " ").split(), every=options.every).of(collect(options.paths))
    Random(0).shuffle(problems)
    options.runs.touch()
    done = {json.loads(line)["problem"] for line in options.runs.read_text(encoding="utf-8").splitlines()}
    preload.preload({"hflz_ocaml.program", "hflz_horn.turns", "hflz_chc.smt.context"})
    for problem in problems:
        if str(problem.key) not in done:
            os.waitpid(fork(lambda each=problem: _record(each, options.seconds, options.runs)), 0)


if __name__ == "__main__":
    main()
