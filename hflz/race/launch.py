"""Starting a host in a process group of its own, and leaving nothing of that group behind."""

import fcntl
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from hflz.race.preload import forget_working_directory, preload
from hflz.race.processes import Inbox, Message, encoded, fork, kill_group, readable, send_signal
from hflz.race.request import Job, Request

_TICK = 0.2
_SECONDS_TO_CLEAN_UP = 0.25

_needs: set[tuple[str, str]] = set()
"""What the earlier races of this process had to load."""


class Host:
    """`process` is 0 until it is known. `unsent` is what the host has yet to be sent."""

    def __init__(self, answers: int, lifeline: int) -> None:
        self.process, self.unsent = 0, memoryview(b"")
        self._inbox, self._lifeline = Inbox(answers), lifeline

    def messages(self, deadline: float) -> Iterator[Message]:
        """Until the deadline or the host's end, with an empty one now and then."""
        while not self._inbox.closed and (left := deadline - time.monotonic()) > 0:
            yield from self._receive(min(left, _TICK)) or [{}]

    def _receive(self, seconds: float) -> list[Message]:
        ready = readable([self._inbox.descriptor], seconds, [self._lifeline] if self.unsent else [])
        if self._lifeline in ready:
            try:
                self.unsent = self.unsent[os.write(self._lifeline, self.unsent) :]
            except BrokenPipeError:
                self.unsent = self.unsent[:0]
        messages = self._inbox.receive() if self._inbox.descriptor in ready else []
        for message in messages:
            self.process = message.get("host", self.process)
            _needs.update(map(tuple, message.get("needs", ())))
        return messages

    def stop(self) -> None:
        """The host reaps its workers if it can. The pipe closes when the last of them is gone."""
        deadline, answers = time.monotonic() + _SECONDS_TO_CLEAN_UP, self._inbox.descriptor
        if not self.process:
            self._receive(0)
        if self.process and not self._inbox.closed:
            try:
                send_signal(self.process, signal.SIGTERM)
                while readable([answers], deadline - time.monotonic()) and os.read(answers, 1 << 20):
                    pass
            finally:
                send_signal(-self.process, signal.SIGKILL)


@contextmanager
def launched(request: Request, job: Job | None = None) -> Iterator[Host]:
    """Only a host, which can always fork, may give a `job` in the place of the request's own."""
    with ExitStack() as ending:
        with ExitStack() as far_ends:
            answers, to_caller = _pipe(ending, far_ends)
            from_caller, lifeline = _pipe(far_ends, ending)
            host = Host(answers, lifeline)
            if job is not None or _may_fork():
                preload(_needs)
                host.process = fork(lambda: _serve(request, from_caller, to_caller, lifeline, job))
                ending.callback(kill_group, host.process)
            else:
                from hflz.race.forkserver_client import shared_forkserver

                os.set_blocking(lifeline, False)
                host.unsent = memoryview(encoded({"request": request._asdict(), "folder": _working_directory()}))
                forkserver = ending.enter_context(shared_forkserver())
                forkserver.start_host(from_caller, to_caller, _needs.copy())
                ending.callback(lambda: forkserver.reap(host.process) if host.process else None)
            ending.callback(host.stop)
        yield host


def _pipe(reader: ExitStack, writer: ExitStack) -> list[int]:
    """Each end closes with its stack. Neither takes the place of a closed standard stream, which the host replaces."""
    ends = []
    with ExitStack() as low:
        for end in (pipe := os.pipe()):
            low.callback(os.close, end)
        for end, owner in zip(pipe, (reader, writer), strict=True):
            ends.append(fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 3))
            owner.callback(os.close, ends[-1])
    return ends


def _may_fork() -> bool:
    """A fork would copy the locks that other threads hold. Outside Linux, the system's libraries may have threads."""
    with suppress(OSError):
        return sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1
    return False


def _serve(request: Request, from_caller: int, to_caller: int, lifeline: int, job: Job | None) -> None:
    os.setpgid(0, 0)
    os.close(lifeline)
    forget_working_directory()
    from hflz.race.host import serve

    serve(request, from_caller, to_caller, job)


def _working_directory() -> str:
    with suppress(OSError):
        return os.getcwd()
    return os.sep
