"""Python's own limits, lifted for deep terms and long numerals.

NOTE(depth): since Python 3.11 a call from Python to Python uses no C stack, so recursion is safe at any depth
provided that no C frame lies on the cycle. Code that recurses over a term therefore uses plain calls and list
comprehensions: no generator expression, `map`, `any`, `f(*args)`, `functools.cache` or decorator.
Where a C frame cannot be avoided, as with a constructor, the larger stack gives room for some 100,000 levels.
"""

import resource
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_RECURSION_LIMIT = 1_000_000
_STACK_BYTES = 120 << 20
"""Linux lets the main thread's stack grow while the process runs, and always leaves 128 MB free for it."""

_lock = threading.Lock()
_saved: list[tuple[int, int, int]] = []


@contextmanager
def unlimited() -> Iterator[None]:
    """Lift the limits on recursion, stack and digits. They are process-wide, so the last thread out restores them."""
    with _lock:
        stack = resource.getrlimit(resource.RLIMIT_STACK)[0]
        _saved.append((sys.getrecursionlimit(), sys.get_int_max_str_digits(), stack))
        _limit_stack(stack if stack == resource.RLIM_INFINITY else max(stack, _STACK_BYTES))
        sys.setrecursionlimit(_RECURSION_LIMIT)
        sys.set_int_max_str_digits(0)
    try:
        yield
    finally:
        with _lock:
            recursion, digits, stack = _saved.pop()
            _limit_stack(stack)
            sys.setrecursionlimit(recursion)
            sys.set_int_max_str_digits(digits)


def with_room_for_frames(work: Callable[[], object]) -> None:
    """CPython keeps frames in chunks of 16 KB, and maps and unmaps one whenever a call crosses the end of another.

    The frame of this function is so large that its chunk has 2 MB to spare.
    """
    work()


with_room_for_frames.__code__ = with_room_for_frames.__code__.replace(co_stacksize=1 << 18)


def _limit_stack(size: int) -> None:
    with suppress(ValueError):  # The system allows no more.
        resource.setrlimit(resource.RLIMIT_STACK, (size, resource.getrlimit(resource.RLIMIT_STACK)[1]))
