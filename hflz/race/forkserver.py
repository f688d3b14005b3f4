"""The forkserver: a Python with one thread, which forks hosts for a caller that cannot safely fork.

Its standard input is a socket. An order to start a host comes with the host's two pipes. A host is reaped only on the
caller's order, so that its number cannot pass to another process while the caller may still signal it.
"""

import os
import signal
import socket
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import partial

from hflz.race.failures import describe
from hflz.race.forkserver_client import Assignment, Order, Reap
from hflz.race.host import serve
from hflz.race.preload import preload
from hflz.race.processes import Channel, fork, kill_group
from hflz.race.request import Caller
from hflz.support.messages import Message, Started, Update


def _orders(pipes: deque[int]) -> Iterator[Order]:
    caller, channel = socket.socket(fileno=0), Channel[Order, None](0, 1)
    with suppress(ConnectionError):
        while (received := socket.recv_fds(caller, 1 << 16, 64))[0]:
            pipes += received[1]
            yield from channel.decoded(received[0])


def _host(caller: Caller, others: Sequence[int]) -> None:
    os.setpgid(0, 0)
    for descriptor in others:
        os.close(descriptor)
    caller.send(Started(os.getpid()))
    for request, folder in Channel[Assignment, Message](caller.reading, caller.writing):
        with suppress(OSError):
            os.chdir(folder)
        serve(request, caller)
        return


def main() -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    preload({"hflz.race.supervisor", "hflz.race.worker"})  # Or each of many first calls would load them.
    pipes, hosts = deque[int](), set[int]()
    for order in _orders(pipes):
        if isinstance(order, Reap):
            hosts.discard(order.host)
            kill_group(order.host)
            continue
        preload(order.modules)
        with closing(Caller(pipes.popleft(), pipes.popleft())) as caller:
            try:
                hosts.add(fork(partial(_host, caller, pipes)))
            except OSError as error:
                with suppress(OSError):
                    caller.send(Update({"reason": describe(error)}, is_final=True))
    for host in hosts:
        kill_group(host)
    os._exit(0)
