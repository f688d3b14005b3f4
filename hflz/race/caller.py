"""The caller's side of a race. It does no work on the problem, so nothing can keep it from its deadline."""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from hflz.files import write_whole
from hflz.race.processes import Inbox, Message, fork, readable, send, send_signal
from hflz.race.request import Request, Result
from hflz_chc.source import InputError

_TICK = 0.2
_SECONDS_TO_CLEAN_UP = 0.25
_LONGEST = 1e8

Observer = Callable[[float, Message], None]
"""Gets the seconds so far and each message of the host, and an empty message now and then."""


def run(request: Request, timeout: float, observe: Observer | None = None, started: float | None = None) -> Result:
    """`started` is the `time.monotonic()` from which `timeout` counts. Raises `InputError` on bad input."""
    started = time.monotonic() if started is None else started
    result = timed_out(timeout)
    request = request._replace(seconds=min(started + timeout - time.monotonic(), _LONGEST))
    tried: dict[str, str] = {}
    unproved: dict[int, str] = {}
    proved: dict[int, str] = {}
    with _host(request) as inbox:
        for message in _messages(inbox, started + timeout):
            if observe is not None:
                observe(time.monotonic() - started, message)
            match message:
                case {"bad_input": fields}:
                    raise InputError(*fields)
                case {"strategy": name, "state": state}:
                    tried[name] = state
                case {"decided": prefix}:
                    tried = {name: state for name, state in tried.items() if not name.startswith(prefix)}
                case {"checks": labels}:
                    unproved = dict(enumerate(labels))
                case {"proved": position}:
                    proved[position] = unproved.pop(position)
                case {"file": path, "text": text, "what": what}:
                    write_whole(path, text, what)
                case {"warnings": warnings}:
                    result = result._replace(warnings=warnings)
                case {"result": fields, "final": final}:
                    result = result._replace(reason=None)._replace(**fields)
                    if final:
                        break
        else:
            if time.monotonic() < started + timeout and result.holds is None:
                result = result._replace(reason="the process that runs the race was killed")
    if result.holds is None:
        result = result._replace(reason=result.reason or timed_out(timeout).reason)
        result = result._replace(unproved=list(unproved.values()), proved=[proved[at] for at in sorted(proved)])
    others = {name: state for name, state in tried.items() if name != result.strategy}
    return result._replace(tried=others, seconds=time.monotonic() - started)


def timed_out(timeout: float) -> Result:
    return Result("unknown", reason=f"the time limit of {timeout:g} s was reached")


def _messages(inbox: Inbox, deadline: float) -> Iterator[Message]:
    while not inbox.closed and (left := deadline - time.monotonic()) > 0:
        yield from inbox.receive() if readable([inbox.descriptor], min(left, _TICK)) else [{}]


@contextmanager
def _host(request: Request) -> Iterator[Inbox]:
    """Start the host in a process group of its own, and leave nothing of that group behind."""
    answers, to_caller = os.pipe()
    from_caller, lifeline = os.pipe()
    inbox = Inbox(answers)
    process = 0
    try:
        try:
            forking = sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1
            process = _fork(request, from_caller, to_caller, lifeline) if forking else _spawn(from_caller, to_caller)
        finally:
            os.close(from_caller)
            os.close(to_caller)
        if not forking:
            with suppress(BrokenPipeError):
                send(lifeline, {"request": request._asdict(), "caller": os.getpid()})
        yield inbox
    finally:
        if process:
            _stop(process, inbox)
        os.close(answers)
        os.close(lifeline)


def _fork(request: Request, from_caller: int, to_caller: int, lifeline: int) -> int:
    def work() -> None:
        os.setpgid(0, 0)
        os.close(lifeline)
        from hflz.race.host import serve

        serve(request, from_caller, to_caller)

    return fork(work)


def _spawn(from_caller: int, to_caller: int) -> int:
    """A fork would copy the locks that other threads hold, so a program with threads starts a new Python."""
    return os.posix_spawn(
        sys.executable,
        [sys.executable, "-P", "-m", "hflz.race.host"],
        {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        file_actions=[(os.POSIX_SPAWN_DUP2, from_caller, 0), (os.POSIX_SPAWN_DUP2, to_caller, 1)],
        setpgroup=0,
    )


def _stop(process: int, inbox: Inbox) -> None:
    """The host reaps its workers if it can. The pipe closes when the last of them is gone."""
    try:
        send_signal(process, signal.SIGTERM)
        deadline = time.monotonic() + _SECONDS_TO_CLEAN_UP
        while readable([inbox.descriptor], deadline - time.monotonic()) and os.read(inbox.descriptor, 1 << 20):
            pass
    finally:
        send_signal(-process, signal.SIGKILL)
        send_signal(process, signal.SIGKILL)
        with suppress(ChildProcessError):
            os.waitpid(process, 0)
