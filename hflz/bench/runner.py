"""The process that runs one command under limits, and leaves none of its processes or files behind.

It gets an `Order` on standard input, and answers with a `Measurement` or an error message. Standard input then stays
open as a lifeline: when it closes, for whatever reason, the command is killed.
"""

import ctypes
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from typing import NamedTuple, NoReturn

import psutil

from hflz.bench import cores
from hflz.race.processes import Channel, die_with, readable

FOLDER = "\0"
"""Stands in a command for the scratch folder. No real argument can hold it."""

_PR_SET_CHILD_SUBREAPER = 36
_LIFELINE = 0
_TICK = 0.1
_KEPT_BYTES = 1 << 22
"""Of each stream. A solver may acknowledge every command of a long script before it answers."""
_MEGABYTE = 1 << 20


class Order(NamedTuple):
    """The `problem` is stored as `file` in the scratch folder. `memory` is in megabytes."""

    command: list[str]
    file: str
    problem: bytes
    seconds: float
    memory: int
    slots: list[list[int]]


class Measurement(NamedTuple):
    """`exceeded` is `time`, `memory` or empty. A negative `status` is a signal."""

    status: int
    exceeded: str
    seconds: float
    cpu_seconds: float
    peak_memory: int
    stdout: str
    stderr: str


class _Tree:
    """The processes of a run. Linux hands its orphans to the runner; elsewhere they are known by their session."""

    def __init__(self, leader: subprocess.Popen[bytes]) -> None:
        self._leader = leader
        self._seen: set[psutil.Process] = set()

    def _members(self) -> set[psutil.Process]:
        found = set(psutil.Process().children(recursive=True))
        if sys.platform != "linux":
            for number in psutil.pids():
                with suppress(OSError, psutil.Error):
                    if os.getsid(number) == self._leader.pid:
                        found.add(psutil.Process(number))
            found |= {each for each in self._seen if each.is_running()}
        self._seen = found
        return found

    def memory(self, limit: int) -> int:
        """Resident sizes count a shared page many times, so a sum over the limit is measured again, slowly."""
        members, resident, own = self._members(), 0, 0
        for member in members:
            with suppress(psutil.Error):
                resident += member.memory_info().rss
        if resident <= limit:
            return resident
        for member in members:
            with suppress(psutil.Error):
                sizes = member.memory_full_info()
                own += getattr(sizes, "pss", sizes.uss)
        return own

    def end(self) -> None:
        alive = True
        while alive:
            alive = False
            for member in self._members():
                with suppress(psutil.Error):
                    if member.status() != psutil.STATUS_ZOMBIE or member.num_threads() > 1:
                        member.kill()
                        alive = True
            self._leader.wait()
            with suppress(ChildProcessError):
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
                alive = True
            time.sleep(0.002 * alive)


def _measure(order: Order, folder: str) -> Measurement:
    wakeups, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    (stdout, to_stdout), (stderr, to_stderr) = os.pipe(), os.pipe()
    kept = {stdout: bytearray(), stderr: bytearray(), wakeups: bytearray()}

    def listen(seconds: float) -> bool:
        ready = readable([_LIFELINE, *kept], seconds)
        if _LIFELINE in ready:
            _leave()
        for descriptor in ready:
            kept[descriptor] += os.read(descriptor, _KEPT_BYTES)[: _KEPT_BYTES - len(kept[descriptor])]
        return bool(ready)

    start = time.monotonic()
    leader = subprocess.Popen(
        [word.replace(FOLDER, folder) for word in order.command],
        stdin=subprocess.DEVNULL,
        stdout=to_stdout,
        stderr=to_stderr,
        env={**os.environ, "TMPDIR": folder},
        start_new_session=True,
        preexec_fn=partial(die_with, os.getpid()),
    )
    tree, limit = _Tree(leader), order.memory * _MEGABYTE
    exceeded, peak, sample, deadline = "", 0, start + _TICK, start + order.seconds
    try:
        while not exceeded and leader.poll() is None:
            if (now := time.monotonic()) >= deadline:
                exceeded = "time"
            elif now >= sample:
                peak, sample = max(peak, tree.memory(limit)), time.monotonic() + _TICK
                exceeded = "memory" if peak > limit else ""
            else:
                listen(min(sample, deadline) - now)
        seconds = time.monotonic() - start
    finally:
        tree.end()
    listen(0)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = max(peak, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
    out, err = (kept[each].decode(errors="replace").replace(folder + os.sep, "") for each in (stdout, stderr))
    return Measurement(leader.wait(), exceeded, seconds, usage.ru_utime + usage.ru_stime, peak // _MEGABYTE, out, err)


def _leave(*_: object) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise SystemExit(1)


def main() -> None:
    signal.signal(signal.SIGTERM, _leave)
    bench = Channel[Order, Measurement | str](_LIFELINE, 1)
    try:
        bench.send(_run(next(iter(bench), None) or _leave()))
    except Exception as failure:
        bench.send(str(failure))


def _run(order: Order) -> Measurement:
    while (slot := cores.claim(order.slots)) is None:
        if readable([_LIFELINE], _TICK):
            _leave()
    if cores.CAN_PIN:
        os.sched_setaffinity(0, slot)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    with tempfile.TemporaryDirectory(prefix="hflz-bench-", ignore_cleanup_errors=True) as folder:
        with open(os.path.join(folder, order.file), "wb") as file:
            file.write(order.problem)
        return _measure(order, folder)
