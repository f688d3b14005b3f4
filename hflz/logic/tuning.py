"""The sizes at which trusted steps change what they produce. Any values are sound, but evidence fits only its own.

So a certificate records them, and is checked with those that it was made with.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Tuning(NamedTuple):
    copied_size: int = 40
    """The size up to which β-reduction copies an argument."""

    context_atoms: int = 6
    context_guards: int = 32
    """How many calls and guards a typing context gathers before it gets a predicate of its own."""

    fold_cases: int = 256
    """The most cases into which fold/unfold splits a formula."""

    ghost_seeds: int = 3
    """How many of the integers that a closure has captured become ghost parameters."""


_IN_FORCE = ContextVar("tuning", default=Tuning())  # noqa: B039, since a tuple cannot change
tuning = _IN_FORCE.get


@contextmanager
def tuned(values: Tuning) -> Iterator[None]:
    token = _IN_FORCE.set(values)
    try:
        yield
    finally:
        _IN_FORCE.reset(token)
