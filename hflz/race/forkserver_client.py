"""The caller's end of the forkserver. Calls that overlap or follow each other closely share one."""

import atexit
import os
import socket
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from hflz.race.processes import encoded, kill_group, readable, spawn
from hflz.race.request import Request

_IDLE_SECONDS = 1.0
_SECONDS_TO_END = 0.25


class Start(NamedTuple):
    """It comes with the pipes of a new host. The `modules` are loaded first."""

    modules: frozenset[str]


class Reap(NamedTuple):
    host: int


Order = Start | Reap


class Assignment(NamedTuple):
    """The first thing that the new host reads. `folder` is the caller's working directory."""

    request: Request
    folder: str


class Forkserver:
    def __init__(self) -> None:
        self.setting = _setting()
        self.users = 0
        self.timer: threading.Timer | None = None
        self.socket, other = socket.socketpair()
        with other:
            self.socket.setblocking(True)
            other.setblocking(True)
            with open(os.devnull, "wb") as nowhere:
                self._process = spawn("hflz.race.forkserver", other.fileno(), nowhere.fileno(), self.setting)

    def start_host(self, pipes: Sequence[int], modules: frozenset[str]) -> None:
        """If the forkserver has been killed, the pipes just close."""
        with _lock:
            self._order(Start(modules), pipes)

    def reap(self, host: int) -> None:
        with _lock:
            self._order(Reap(host))

    def _order(self, order: Order, pipes: Sequence[int] = ()) -> None:
        """After an order that Ctrl-C has cut short, no further call may use this forkserver."""
        data, setting = encoded(order), self.setting
        self.setting = {}
        with suppress(ConnectionError):
            sent = socket.send_fds(self.socket, [data], pipes) if pipes else 0
            self.socket.sendall(data[sent:])
        self.setting = setting

    def has_ended(self, seconds: float = 0) -> bool:
        """It never writes, so only its end makes the socket readable."""
        return bool(readable([self.socket.fileno()], seconds))

    def close(self) -> None:
        with _lock:
            if self.users or self not in _open:
                return
            _open.remove(self)
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_WR)
        self.has_ended(_SECONDS_TO_END)
        kill_group(self._process)
        self.socket.close()


_lock = threading.Lock()
_open: list[Forkserver] = []


@contextmanager
def shared_forkserver() -> Iterator[Forkserver]:
    with _lock:
        if not _open or _open[-1].setting != _setting() or _open[-1].has_ended():
            _open.append(Forkserver())
        forkserver = _open[-1]
        forkserver.users += 1
        if forkserver.timer is not None:
            forkserver.timer.cancel()
    try:
        yield forkserver
    finally:
        with _lock:
            forkserver.users -= 1
            if not forkserver.users:
                forkserver.timer = threading.Timer(_IDLE_SECONDS, forkserver.close)
                forkserver.timer.daemon = True
                with suppress(RuntimeError):  # No thread starts once Python is exiting, and then the socket closes.
                    forkserver.timer.start()


def _setting() -> dict[str, str]:
    """The environment in which a new Python imports what this one would, except from the working directory."""
    return {**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, filter(None, sys.path)))}


@atexit.register
def _close_all() -> None:
    for forkserver in _open[:]:
        forkserver.close()


def _disown() -> None:
    """A forked copy of the caller must neither give orders to its parent's forkserver nor keep that alive."""
    global _lock
    _lock = threading.Lock()
    while _open:
        _open.pop().socket.close()


os.register_at_fork(after_in_child=_disown)
