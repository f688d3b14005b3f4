"""What a generator yields: a problem together with its mutants."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Problem(NamedTuple):
    """The extension of `file` gives the format. If it `flips`, its verdict is the opposite of its family's.

    If it `wraps`, it may fail though its formula is valid.
    """

    mutation: str
    file: str
    text: str
    options: Mapping[str, str] = {}
    flips: bool = False
    wraps: bool = False


class Family(NamedTuple):
    """`holds` is the oracle's answer, or `None` if it has none."""

    holds: bool | None
    problems: Sequence[Problem]
