"""The forkserver: a Python with one thread, which forks hosts for a caller that cannot safely fork.

Its standard input is a socket. An order to start a host comes with the host's two pipes. A host is reaped only on the
caller's order, so that its number cannot pass to another process while the caller may still signal it.
"""

import json
import os
import signal
import socket
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from hflz.race.failures import describe
from hflz.race.host import serve
from hflz.race.preload import preload
from hflz.race.processes import Inbox, Message, fork, kill_group, send
from hflz.race.request import Request


def _orders(caller: socket.socket, pipes: deque[int]) -> Iterator[Message]:
    rest = b""
    with suppress(ConnectionError):
        while (received := socket.recv_fds(caller, 1 << 16, 64))[0]:
            pipes += received[1]
            *lines, rest = (rest + received[0]).split(b"\n")
            yield from map(json.loads, lines)


def _host(from_caller: int, to_caller: int, others: Sequence[int]) -> None:
    os.setpgid(0, 0)
    for descriptor in others:
        os.close(descriptor)
    send(to_caller, {"host": os.getpid()})
    inbox = Inbox(from_caller)
    while not inbox.closed:
        for message in inbox.receive():
            with suppress(OSError):
                os.chdir(message["folder"])
            serve(Request(**message["request"]), from_caller, to_caller)
            return


def _main() -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    pipes, hosts = deque[int](), set[int]()
    caller = socket.socket(fileno=0)
    for order in _orders(caller, pipes):
        if "reap" in order:
            hosts.discard(order["reap"])
            kill_group(order["reap"])
            continue
        preload(map(tuple, order["preload"]))
        ends = pipes.popleft(), pipes.popleft()
        try:
            hosts.add(fork(partial(_host, *ends, pipes)))
        except OSError as error:
            with suppress(OSError):
                send(ends[1], {"result": {"reason": describe(error)}, "final": True})
        for descriptor in ends:
            os.close(descriptor)
    for host in hosts:
        kill_group(host)
    os._exit(0)


if __name__ == "__main__":
    _main()
