"""Execute the runs of a bench on this machine, several side by side."""

import os
import shlex
import signal
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing, suppress
from datetime import UTC, datetime
from hashlib import sha256
from itertools import takewhile
from typing import NamedTuple, Protocol

import psutil

from hflz.bench import cores
from hflz.bench.contestants import Contestant
from hflz.bench.problems import Problem, extension
from hflz.bench.results import Limits, Run
from hflz.bench.runner import FOLDER, Measurement, Order
from hflz.bench.scripts import is_query
from hflz.bench.verdicts import VERDICTS, answer, lack
from hflz.bench.versions import machine, version_of
from hflz.race.processes import Channel, pipes, readable, reap, spawn
from hflz_chc.support.source import InputError

_GRACE = 1.0
"""hflz keeps its own time limit, and is at fault if it needs this much longer."""

_EXIT_BAD_INPUT = 2
_LONGEST_MESSAGE = 300


class Job(NamedTuple):
    """All that another machine needs for a run."""

    problem: Problem
    content: bytes
    contestant: Contestant
    version: str
    limits: Limits
    repeat: int


class Venue(Protocol):
    """Where jobs run."""

    def versions(self, contestants: Sequence[Contestant]) -> list[str]: ...

    def run(self, jobs: Iterable[Job]) -> Generator[Run, None, None]:
        """Yields each run as it ends."""


class Attempt:
    """A job that is under way, in the care of a runner."""

    def __init__(self, job: Job) -> None:
        self._job, self._date = job, datetime.now(UTC).isoformat(timespec="seconds")
        # A neutral name tells the solver nothing, and cannot pass for an option.
        file = "problem" + extension(job.problem.path)
        command = job.contestant.command(os.path.join(FOLDER, file), job.content, job.problem.ask, job.limits)
        seconds = job.limits.timeout + _GRACE * job.contestant.is_hflz
        order = Order(command, file, job.content, seconds, job.limits.memory, cores.slots(job.limits.cores))
        near, far = pipes()
        with closing(Channel(*far)):
            self._process = spawn("hflz.bench.runner", *far, os.environ)
        self.runner = Channel[Measurement | str, Order](*near)
        with suppress(BrokenPipeError):
            self.runner.send(order)

    def abandon(self) -> None:
        """Waits for the runner to tidy up."""
        self.runner.close()
        reap(self._process)

    def result(self) -> Run:
        try:
            measured = next(iter(self.runner), "its runner was killed")
        finally:
            self.abandon()
        problem, content, contestant, version, limits, repeat = self._job
        if not isinstance(measured, Measurement):
            raise InputError(f"cannot run {contestant.name} on {problem.key}: {measured}")
        verdict, ending = judge(measured, limits.timeout, contestant.is_hflz)
        if ending == "crashed" and contestant.lacks_theory_of(content):
            ending = "unsupported"
        return Run(
            *problem.key,
            contestant.name,
            problem.expected,
            verdict,
            ending,
            round(measured.seconds, 4),
            round(measured.cpu_seconds, 3),
            measured.peak_memory,
            measured.status,
            _message(measured, ending),
            *limits,
            sha256(content).hexdigest(),
            shlex.join(contestant.words),
            version,
            machine(),
            self._date,
            is_query(content),
            repeat,
        )


def judge(measured: Measurement, timeout: float, is_hflz: bool) -> tuple[str | None, str]:
    """The verdict and the ending."""
    word = answer(measured.stdout, measured.stderr)
    verdict = word if word in VERDICTS else None
    lacking = "" if is_hflz else lack(measured.stdout, measured.stderr)
    # A bare `unsupported` may be about an option, so it does not excuse being killed.
    if lacking and (lacking != "unsupported" or measured.status >= 0):
        return None, "unsupported"
    if measured.exceeded == "memory":
        return verdict, "memory"
    if measured.exceeded:
        return verdict, "overran" if is_hflz else "timeout"
    if verdict:
        return verdict, "answered" if measured.seconds <= timeout else "timeout"
    if word in ("unknown", "timeout"):
        return None, "timeout" if word == "timeout" or measured.seconds >= timeout else "unknown"
    mistaken = measured.stderr.startswith(("usage:", "hflz: error: internal error"))
    return (
        None,
        "refused" if is_hflz and measured.status == _EXIT_BAD_INPUT and not word and not mistaken else "crashed",
    )


def _message(measured: Measurement, ending: str) -> str:
    if ending == "answered":
        # Z3 skips a command that it cannot read, and answers for the rest.
        before = takewhile(lambda line: line.strip() not in VERDICTS, measured.stdout.splitlines())
        return next((line for line in before if line.startswith("(error ")), "")[:_LONGEST_MESSAGE]
    if ending == "unsupported" and (line := lack(measured.stdout, measured.stderr)):
        return line[:_LONGEST_MESSAGE]
    if ending not in ("crashed", "unsupported"):
        lines = (measured.stdout.partition("\n")[2] or measured.stderr).strip().splitlines()
        return "".join(lines[:1])[:_LONGEST_MESSAGE]
    how = signal.strsignal(-measured.status) if measured.status < 0 else f"exit status {measured.status}"
    said = [*measured.stdout.strip().splitlines()[:1], *measured.stderr.strip().splitlines()[-1:]]
    return "; ".join([f"no verdict, {how}", *said])[:_LONGEST_MESSAGE]


class ThisMachine:
    def __init__(self, limits: Limits, parallel: int | None) -> None:
        """By default, as many runs go side by side as the cores and the memory allow."""
        room = len(cores.slots(limits.cores))
        if parallel is not None and parallel > room:
            raise InputError(f"only {room} at a time can have cores of their own here; lower --parallel or --cores")
        self._parallel = parallel or max(1, min(room, (psutil.virtual_memory().total >> 20) // limits.memory))

    def versions(self, contestants: Sequence[Contestant]) -> list[str]:
        return [version_of(each) for each in contestants]

    def run(self, jobs: Iterable[Job]) -> Generator[Run, None, None]:
        waiting = iter(jobs)
        running: dict[int, Attempt] = {}
        try:
            while True:
                while len(running) < self._parallel and (job := next(waiting, None)) is not None:
                    attempt = Attempt(job)
                    running[attempt.runner.reading] = attempt
                if not running:
                    return
                for descriptor in readable(running, float("inf")):
                    yield running.pop(descriptor).result()
        finally:
            for attempt in running.values():
                attempt.abandon()
