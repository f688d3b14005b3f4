"""Start, watch, limit and kill child processes, and exchange messages with them. No child outlives its parent."""

import fcntl
import os
import pickle
import resource
import select
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from types import FrameType
from typing import Generic, Self, TypeVar

from hflz_chc.support.limits import unlimited

In = TypeVar("In")
Out = TypeVar("Out")

_PR_SET_PDEATHSIG = 1
_LONGEST_WAIT = 1e6
_HEADER = 8
_CHUNK = 1 << 16


class Channel(Generic[In, Out]):
    """One process's ends of two pipes. Both processes run hflz's own code, so messages are pickled."""

    def __init__(self, reading: int, writing: int) -> None:
        self.reading, self.writing = reading, writing
        self.has_ended = False
        """The other process has closed its end, or is gone."""
        self._unread = bytearray()

    def send(self, message: Out) -> None:
        data = memoryview(encoded(message))
        while data:
            data = data[os.write(self.writing, data) :]

    def receive(self) -> list[In]:
        """Reads once, so call it when the pipe is `readable`."""
        return self.decoded(os.read(self.reading, _CHUNK))

    def decoded(self, chunk: bytes) -> list[In]:
        """The messages that a further chunk completes."""
        self.has_ended = not chunk
        self._unread += chunk
        messages = []
        while len(self._unread) >= (end := _HEADER + int.from_bytes(self._unread[:_HEADER])):
            messages.append(pickle.loads(self._unread[_HEADER:end]))
            del self._unread[:end]
        return messages

    def __iter__(self) -> Iterator[In]:
        """Waits for each message. Stop early only where the other process waits for its turn, or some may be lost."""
        while not self.has_ended:
            yield from self.receive()

    def stop_sending(self) -> None:
        if self.writing >= 0:
            os.close(self.writing)
            self.writing = -1

    def close(self) -> None:
        os.close(self.reading)
        self.stop_sending()


class Child(Channel[In, Out]):
    """A forked process that runs `work` with the other end of the channel. It is killed at the end of a `with`."""

    def __init__(self, work: Callable[[Channel[Out, In]], object]) -> None:
        near, far = pipes()
        super().__init__(*near)
        self.status: int | None = None
        """Once it has been ended: its exit status, or the negated signal that it died of."""

        def run() -> None:
            self.close()
            work(Channel(*far))

        try:
            self.process = fork(run)
        except OSError:
            self.close()
            raise
        finally:
            Channel(*far).close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.end()

    def signal(self, number: int) -> None:
        if self.status is None:
            send_signal(self.process, number)

    def end(self) -> None:
        if self.status is None:
            self.status = kill_group(self.process)
            self.close()


def pipes() -> tuple[tuple[int, int], tuple[int, int]]:
    """The ends for two channels. None takes the place of a closed standard stream, which a child may replace."""
    ends: list[int] = []
    with ExitStack() as on_failure:
        for _ in range(2):
            with closing(Channel[None, None](*os.pipe())) as low:
                for each in low.reading, low.writing:
                    ends.append(fcntl.fcntl(each, fcntl.F_DUPFD_CLOEXEC, 3))
                    on_failure.callback(os.close, ends[-1])
        on_failure.pop_all()
    return (ends[0], ends[3]), (ends[2], ends[1])


def encoded(message: object) -> bytes:
    with unlimited():
        data = pickle.dumps(message)
    return len(data).to_bytes(_HEADER) + data


def die_with(parent: int) -> None:
    """On Linux the kernel sees to it, even for a stopped child. Elsewhere the host watches the caller's pipe."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
    if os.getppid() != parent:
        os._exit(1)


def fork(work: Callable[[], object]) -> int:
    """Run `work` in a child that never returns into its parent's code. Signals wait until that is ensured."""
    parent = os.getpid()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
    try:
        if child := os.fork():
            return child
        try:
            for number in signal.SIGINT, signal.SIGPIPE:
                signal.signal(number, signal.SIG_IGN)
            for number in signal.SIGTERM, signal.SIGCHLD, signal.SIGPROF:
                signal.signal(number, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_SETMASK, ())
            die_with(parent)
            work()
        finally:
            os._exit(0)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def spawn(module: str, reading: int, writing: int, environment: Mapping[str, str]) -> int:
    """Run a module's `main` in a new Python, with a process group of its own and a channel on its standard streams.

    This is for a parent that may have threads. The child has to end when its input does.
    """
    return os.posix_spawn(
        sys.executable,
        [sys.executable, "-P", "-c", f"from {module} import main; main()"],
        environment,
        file_actions=[
            (os.POSIX_SPAWN_DUP2, reading, 0),
            (os.POSIX_SPAWN_DUP2, writing, 1),
            (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
        ],
        setpgroup=0,
    )


def limit_cpu(seconds: float) -> None:
    """End this process after so much more CPU time, even inside Z3. What it has sent stands. 0 lifts the limit."""
    signal.setitimer(signal.ITIMER_PROF, seconds)


def limit_memory(megabytes: int) -> None:
    """The address space that this process may add to what it has, which for a large program can exceed any limit."""
    held = 0
    with suppress(OSError), open("/proc/self/statm", "rb") as file:
        held = int(file.read().split()[0]) * resource.getpagesize()
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    if soft == resource.RLIM_INFINITY or held + (megabytes << 20) < soft:
        with suppress(ValueError, OverflowError):  # The system sets no such limit, or this one is beyond any.
            resource.setrlimit(resource.RLIMIT_AS, (held + (megabytes << 20), hard))


@contextmanager
def periodically(work: Callable[[], object], seconds: float) -> Iterator[None]:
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


def kill_group(child: int) -> int:
    """Kill and reap a child, with the group that it leads or is about to lead."""
    send_signal(-child, signal.SIGKILL)
    send_signal(child, signal.SIGKILL)
    return reap(child)


def reap(child: int) -> int:
    """Waits for its exit status, or the negated signal that it died of."""
    with suppress(ChildProcessError):  # The caller of the API may have the system reap its children.
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return 0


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
