"""Starting a host in a process group of its own, and leaving nothing of that group behind."""

import json
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial

from hflz.race.preload import forget_working_directory, preload
from hflz.race.processes import Channel, Child, encoded, pipes, readable, send_signal
from hflz.race.request import Caller, Job, Request
from hflz.support.messages import Loaded, Message, Started, Update

_TICK = 0.2
_SECONDS_TO_CLEAN_UP = 0.25

_loaded: set[str] = set()
"""The modules that the earlier races of this process needed."""


class Host:
    """`process` is 0 until it is known. `unsent` is what the host has yet to be sent, which never blocks the caller."""

    def __init__(self, channel: Channel[Message, str], process: int = 0, unsent: bytes = b"") -> None:
        self._channel, self.process, self.unsent = channel, process, memoryview(unsent)
        # A forked host has the caller's own modules too, and no forkserver may run those.
        self._inherited = set(sys.modules) if process else set()
        os.set_blocking(channel.writing, False)

    def messages(self, deadline: float) -> Iterator[Message | None]:
        """Until the deadline or the host's end, with `None` now and then."""
        while not self._channel.has_ended and (left := deadline - time.monotonic()) > 0:
            yield from (messages := self._receive(min(left, _TICK)))
            if not messages:
                yield None

    def _receive(self, seconds: float) -> list[Message]:
        channel = self._channel
        ready = readable([channel.reading], seconds, [channel.writing] if self.unsent else [])
        if channel.writing in ready:
            try:
                self.unsent = self.unsent[os.write(channel.writing, self.unsent) :]
            except BrokenPipeError:
                self.unsent = self.unsent[:0]
        messages = channel.receive() if channel.reading in ready else []
        for message in messages:
            if isinstance(message, Started):
                self.process = message.process
            elif isinstance(message, Loaded):
                _loaded.update(message.modules - self._inherited)
        return messages

    def stop(self) -> None:
        """The host reaps its workers if it can. The pipe closes when the last of them is gone."""
        deadline, answers = time.monotonic() + _SECONDS_TO_CLEAN_UP, self._channel.reading
        if not self.process:
            self._receive(0)
        if self.process and not self._channel.has_ended:
            try:
                send_signal(self.process, signal.SIGTERM)
                while readable([answers], deadline - time.monotonic()) and os.read(answers, 1 << 16):
                    pass
            finally:
                send_signal(-self.process, signal.SIGKILL)


@contextmanager
def launched(request: Request, job: Job | None = None) -> Iterator[Host]:
    """Only a host, which can always fork, may give a `job` in the place of the request's own."""
    with ExitStack() as ending:
        if job is not None or _may_fork():
            preload(_loaded)
            child = ending.enter_context(Child[Message, str](partial(_serve, request, job)))
            host = Host(child, child.process)
        else:
            from hflz.race.forkserver_client import Assignment, shared_forkserver

            near, far = pipes()
            with closing(Channel(*far)):
                channel = ending.enter_context(closing(Channel[Message, str](*near)))
                host = Host(channel, unsent=encoded(Assignment(_plain(request), _working_directory())))
                forkserver = ending.enter_context(shared_forkserver())
                forkserver.start_host(far, frozenset(_loaded))
                ending.callback(lambda: forkserver.reap(host.process) if host.process else None)
        ending.callback(host.stop)
        yield host


def _plain(request: Request) -> Request:
    """A string or a number may be of a class of the caller's, such as an enumeration, that another Python lacks."""
    return Request(*json.loads(json.dumps(request)))


def _may_fork() -> bool:
    """A fork would copy the locks that other threads hold. Outside Linux, the system's libraries may have threads."""
    with suppress(OSError):
        return sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1
    return False


def _serve(request: Request, job: Job | None, caller: Caller) -> None:
    os.setpgid(0, 0)
    forget_working_directory()
    try:
        from hflz.race.host import serve
    except Exception as error:
        caller.send(Update({"reason": f"hflz cannot load its own code: {error!r}"}, is_final=True))
    else:
        serve(request, caller, job)


def _working_directory() -> str:
    with suppress(OSError):
        return os.getcwd()
    return os.sep
