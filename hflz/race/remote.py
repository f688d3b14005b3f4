"""The caller's end of the nursery. Calls that overlap or follow each other closely share one."""

import atexit
import os
import socket
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from hflz.race.processes import Message, encoded, kill_group, readable

_IDLE_SECONDS = 1.0
_SECONDS_TO_END = 0.25


class Nursery:
    def __init__(self) -> None:
        self.setting = _setting()
        self.users = 0
        self.timer: threading.Timer | None = None
        self._known: set[tuple[str, str]] = set()
        self.socket, other = socket.socketpair()
        with other:
            self.socket.setblocking(True)
            other.setblocking(True)
            self._process = os.posix_spawn(
                sys.executable,
                [sys.executable, "-P", "-m", "hflz.race.nursery"],
                self.setting,
                file_actions=[
                    (os.POSIX_SPAWN_DUP2, other.fileno(), 0),
                    *[(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)],
                ],
                setpgroup=0,
            )

    def start_host(self, from_caller: int, to_caller: int, needs: Iterable[tuple[str, str]]) -> None:
        """If the nursery has been killed, the pipes just close."""
        with _lock:
            new = set(needs) - self._known
            self._known |= new
            self._order({"warm": list(new)}, [from_caller, to_caller])

    def reap(self, host: int) -> None:
        with _lock:
            self._order({"reap": host})

    def _order(self, order: Message, pipes: Sequence[int] = ()) -> None:
        """After an order that Ctrl-C has cut short, no further call may use this nursery."""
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
_open: list[Nursery] = []


@contextmanager
def shared_nursery() -> Iterator[Nursery]:
    with _lock:
        if not _open or _open[-1].setting != _setting() or _open[-1].has_ended():
            _open.append(Nursery())
        nursery = _open[-1]
        nursery.users += 1
        if nursery.timer is not None:
            nursery.timer.cancel()
    try:
        yield nursery
    finally:
        with _lock:
            nursery.users -= 1
            if not nursery.users:
                nursery.timer = threading.Timer(_IDLE_SECONDS, nursery.close)
                nursery.timer.daemon = True
                with suppress(RuntimeError):  # No thread starts once Python is exiting, and then the socket closes.
                    nursery.timer.start()


def _setting() -> dict[str, str]:
    """The environment in which a new Python imports what this one would, except from the working directory."""
    return {**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, filter(None, sys.path)))}


@atexit.register
def _close_all() -> None:
    for nursery in _open[:]:
        nursery.close()


def _disown() -> None:
    """A forked copy of the caller must neither give orders to its parent's nursery nor keep that alive."""
    global _lock
    _lock = threading.Lock()
    while _open:
        _open.pop().socket.close()


os.register_at_fork(after_in_child=_disown)
