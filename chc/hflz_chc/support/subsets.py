"""Small subsets that still serve a purpose."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


def thinned(items: Sequence[T], suffices: Callable[[list[T]], bool], order: Iterable[T] | None = None) -> list[T]:
    """Without each item that is not needed. They are tried in the `order`, or else from the last one back."""
    kept = list(items)
    for item in reversed(items) if order is None else order:
        if suffices(rest := [each for each in kept if each != item]):
            kept = rest
    return kept
