"""Child processes that cannot outlive their parent, and the messages between them."""

import json
import os
import resource
import select
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any

from hflz_chc.support.limits import unlimited

Message = dict[str, Any]
Tell = Callable[[Message], None]

_PR_SET_PDEATHSIG = 1
_LONGEST_WAIT = 1e6


def die_with(parent: int) -> None:
    """On Linux the kernel sees to it, even for a stopped child. Elsewhere the host watches the caller's pipe."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
    if os.getppid() != parent:
        os._exit(1)


def fork(work: Callable[[], None]) -> int:
    """Run `work` in a child that never returns into its parent's code. Signals wait until that is ensured."""
    parent = os.getpid()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
    try:
        if child := os.fork():
            return child
        try:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_SETMASK, ())
            die_with(parent)
            work()
        finally:
            os._exit(0)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def limit_memory(megabytes: int) -> None:
    """The address space that this process may add to what it has, which for a large program can exceed any limit."""
    held = 0
    with suppress(OSError), open("/proc/self/statm", encoding="ascii") as file:
        held = int(file.read().split()[0]) * resource.getpagesize()
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    if soft == resource.RLIM_INFINITY or held + (megabytes << 20) < soft:
        with suppress(ValueError, OverflowError):  # The system sets no such limit, or this one is beyond any.
            resource.setrlimit(resource.RLIMIT_AS, (held + (megabytes << 20), hard))


@contextmanager
def now_and_then(work: Callable[[], object], seconds: float) -> Iterator[None]:
    """Interrupt the block for `work` after so much CPU time, again and again. `work` may send and receive."""
    active = True

    def interrupt(number: int, frame: FrameType | None) -> None:
        if active:
            # There a message may be half sent, or the lock of `unlimited` held.
            if frame is not None and frame.f_globals.get("__name__") not in (__name__, unlimited.__module__):
                work()
            signal.setitimer(signal.ITIMER_VIRTUAL, seconds)

    signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        active = False
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def send_signal(process: int, number: int) -> None:
    """A negative `process` is a group."""
    with suppress(ProcessLookupError, PermissionError):
        os.kill(process, number)


def kill_group(child: int) -> None:
    """Kill and reap a child, with the group that it leads or is about to lead."""
    send_signal(-child, signal.SIGKILL)
    send_signal(child, signal.SIGKILL)
    with suppress(ChildProcessError):
        os.waitpid(child, 0)


def encoded(message: Message) -> bytes:
    return json.dumps(message).encode() + b"\n"


def send(descriptor: int, message: Message) -> None:
    data = memoryview(encoded(message))
    while data:
        data = data[os.write(descriptor, data) :]


def readable(descriptors: Iterable[int], seconds: float, writing: Iterable[int] = ()) -> set[int]:
    """Waits for one to have data or reach its end, or for one of `writing` to have room.

    Unlike select(), poll() takes any descriptor.
    """
    poll = select.poll()
    for descriptor in descriptors:
        poll.register(descriptor, select.POLLIN)
    for descriptor in writing:
        poll.register(descriptor, select.POLLOUT)
    return {descriptor for descriptor, _ in poll.poll(min(max(seconds, 0), _LONGEST_WAIT) * 1000)}


class Inbox:
    """The reading end of a pipe that carries one JSON object a line."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.closed = False
        self._partial = bytearray()

    def receive(self) -> list[Message]:
        """Reads once, so call it when the pipe is ready."""
        chunk = os.read(self.descriptor, 1 << 20)
        self.closed = not chunk
        self._partial += chunk
        if b"\n" not in chunk:
            return []
        *lines, self._partial = self._partial.split(b"\n")
        with unlimited():
            return [json.loads(line) for line in lines]
