"""Python's own limits, lifted for deep terms and long numerals.

NOTE(depth): since Python 3.11 a call from Python to Python uses no C stack, so recursion is safe at any depth
provided that no C frame lies on the cycle. Code that recurses over a term therefore uses plain calls and list
comprehensions: no generator expression, `map`, `any`, `f(*args)`, `functools.cache` or decorator.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_RECURSION_LIMIT = 1_000_000
_lock = threading.Lock()
_saved: list[tuple[int, int]] = []


@contextmanager
def unlimited() -> Iterator[None]:
    """Lift the limits on recursion and on digits. They are process-wide, so the last thread out restores them."""
    with _lock:
        _saved.append((sys.getrecursionlimit(), sys.get_int_max_str_digits()))
        sys.setrecursionlimit(_RECURSION_LIMIT)
        sys.set_int_max_str_digits(0)
    try:
        yield
    finally:
        with _lock:
            recursion, digits = _saved.pop()
            sys.setrecursionlimit(recursion)
            sys.set_int_max_str_digits(digits)
