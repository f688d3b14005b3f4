"""The result file: one JSON object a line, each whole in itself. docs/manual/bench.md describes the fields."""

import fcntl
import json
import math
import os
from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple, Self, get_type_hints

from hflz.bench.problems import Key
from hflz.bench.verdicts import OPPOSITE, POSITIVE, VERDICTS
from hflz.support.inputs import read
from hflz_chc.support.source import InputError

FORMAT, VERSION = "hflz-bench", 1
ENDINGS = ("answered", "unknown", "timeout", "memory", "refused", "unsupported", "crashed", "overran")
FAULTS = ("wrong", "crashed", "overran")
_START = f'{{"{FORMAT}":'


class Limits(NamedTuple):
    """Seconds, megabytes and cores for all the processes of a run together."""

    timeout: float
    memory: int
    cores: int

    def __str__(self) -> str:
        return f"--timeout {self.timeout:g} --memory {self.memory} --cores {self.cores}"


class Run(NamedTuple):
    """One contestant on one problem. Results of hflz 0.2.0 have neither `is_query` nor `repeat`."""

    suite: str
    name: str
    ask: str
    contestant: str
    expected: str | None
    verdict: str | None
    ending: str
    seconds: float
    cpu_seconds: float
    peak_memory: int
    status: int
    message: str
    timeout: float
    memory: int
    cores: int
    sha256: str
    command: str
    version: str
    machine: str
    date: str
    is_query: bool | None = None
    repeat: int = 1

    @property
    def key(self) -> Key:
        return Key(self.suite, self.name, self.ask)

    @property
    def limits(self) -> Limits:
        return Limits(self.timeout, self.memory, self.cores)

    @property
    def solver(self) -> tuple[str, str]:
        return self.command, self.version

    @property
    def is_proof(self) -> bool:
        return self.verdict is not None and (self.verdict in POSITIVE) != bool(self.is_query)

    @property
    def outcome(self) -> str:
        """`solved`, `wrong` or the ending. A verdict against the label is wrong even if it came too late."""
        if self.verdict and self.expected not in (None, self.verdict):
            return "wrong"
        return "solved" if self.ending == "answered" else self.ending

    def within(self, timeout: float) -> Self:
        """As if the time limit had been this lower one. A late verdict stays, since it may be wrong."""
        is_late = timeout < min(self.timeout, self.seconds)
        return self._replace(timeout=timeout, ending="timeout" if is_late else self.ending)


_TYPES = {name: int | float if kind is float else kind for name, kind in get_type_hints(Run).items()}
_CHOICES = {
    "ending": ENDINGS,
    "verdict": (*VERDICTS, None),
    "expected": (*VERDICTS, None),
    "is_query": (True, False, None),
}


def read_runs(path: str, warn: Callable[[str], None]) -> list[Run]:
    """Every run in the file, oldest first."""
    runs: list[Run] = []
    for number, line in enumerate(read(path).text.split("\n"), 1):
        # After a power cut, a file system may show zeros in place of what it had not stored.
        if not (text := line.replace("\0", "").strip()):
            continue
        try:
            runs.append(_run(json.loads(text)))
            if runs[-1].limits != runs[0].limits:
                raise ValueError(f"this run had {runs[-1].limits}, but the first had {runs[0].limits}")
        except (json.JSONDecodeError, RecursionError) as error:
            if not _START.startswith(text[: len(_START)]):
                raise InputError("this is no result of hflz bench: expected JSON", path, number, 1, line) from error
            warn(f"{path}:{number}:1: warning: this line is cut short or damaged, and is left out")
        except (ValueError, OverflowError) as error:
            raise InputError(str(error), path, number, 1, line) from error
    return runs


def _run(fields: Any) -> Run:
    if not isinstance(fields, dict) or FORMAT not in fields:
        raise ValueError(f"this is no result of hflz bench: it has no field '{FORMAT}'")
    if fields[FORMAT] != VERSION:
        raise ValueError(f"this result has format {fields[FORMAT]}, but this hflz reads only format {VERSION}")
    fields = {**Run._field_defaults, **fields}
    for name, kind in _TYPES.items():
        if name not in fields:
            raise ValueError(f"the field '{name}' is missing")
        if not _fits(name, value := fields[name], kind):
            raise ValueError(f"the field '{name}' cannot be {json.dumps(value)[:40]}")
    if fields["ending"] == "answered" and not fields["verdict"]:
        raise ValueError("this run is marked as answered, but has no verdict")
    return Run(*[fields[name] for name in Run._fields])


def _fits(name: str, value: Any, kind: Any) -> bool:
    if name in _CHOICES:
        return value in _CHOICES[name]
    if not isinstance(value, kind) or isinstance(value, bool):
        return False
    if name in ("seconds", "cpu_seconds", "timeout"):
        return math.isfinite(value) and bool(value > 0 if name == "timeout" else value >= 0)
    return name != "repeat" or bool(value >= 1)


def in_z3_words(runs: Iterable[Run], queries: Collection[str]) -> list[Run]:
    """hflz 0.2.0 answered a `query` with the opposite word. `queries` are the digests of such problems."""

    def translated(run: Run) -> Run:
        verdict = OPPOSITE[run.verdict] if run.verdict and run.version.startswith("hflz ") else run.verdict
        return run._replace(is_query=True, verdict=verdict)

    return [translated(run) if run.is_query is None and run.sha256 in queries else run for run in runs]


def current(runs: Iterable[Run]) -> list[Run]:
    """The last run for each contestant, problem and repeat, with the latest label.

    Runs of an earlier version of the contestant or the problem are left out.
    """
    runs = list(runs)
    runs = in_z3_words(runs, {run.sha256 for run in runs if run.is_query})
    solvers = {run.contestant: run.solver for run in runs}
    problems = {run.key: run for run in runs}
    return list(
        {
            (run.key, run.contestant, run.repeat): run._replace(expected=problems[run.key].expected)
            for run in runs
            if run.solver == solvers[run.contestant] and run.sha256 == problems[run.key].sha256
        }.values()
    )


class Log:
    """A result file that is open for appending, by one bench at a time. Nothing in it is ever rewritten."""

    def __init__(self, path: str) -> None:
        self.path = path
        if os.path.exists(path) and not os.path.isfile(path):
            raise InputError("the results need a regular file", path)
        try:
            self._descriptor = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o666)
        except OSError as error:
            raise InputError(f"cannot write the results: {error.strerror}", path) from error
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            os.close(self._descriptor)
            raise InputError("another hflz bench is writing to this file", path) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        os.close(self._descriptor)

    def append(self, run: Run) -> None:
        size = os.fstat(self._descriptor).st_size
        torn = size > 0 and os.pread(self._descriptor, 1, size - 1) != b"\n"
        data = (b"\n" if torn else b"") + json.dumps({FORMAT: VERSION, **run._asdict()}).encode() + b"\n"
        try:
            while data:
                data = data[os.write(self._descriptor, data) :]
            os.fsync(self._descriptor)
        except OSError as error:
            message = f"cannot write the results: {error.strerror}; the same command will resume"
            raise InputError(message, self.path) from error
