"""Child processes that cannot outlive their parent, and the messages between them."""

import json
import os
import select
import signal
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from hflz_chc.limits import unlimited

Message = dict[str, Any]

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
            signal.pthread_sigmask(signal.SIG_SETMASK, ())
            die_with(parent)
            work()
        finally:
            os._exit(0)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def send_signal(process: int, number: int) -> None:
    """A negative `process` is a group."""
    with suppress(ProcessLookupError, PermissionError):
        os.kill(process, number)


def send(descriptor: int, message: Message) -> None:
    data = memoryview(json.dumps(message).encode() + b"\n")
    while data:
        data = data[os.write(descriptor, data) :]


def readable(descriptors: Iterable[int], seconds: float) -> set[int]:
    """Waits for one to have data or reach its end. Unlike select(), poll() takes any descriptor."""
    poll = select.poll()
    for descriptor in descriptors:
        poll.register(descriptor, select.POLLIN)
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
