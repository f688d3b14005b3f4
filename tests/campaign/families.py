"""What a generator yields: a problem together with its mutants."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Problem(NamedTuple):
    """The extension of `file` gives the format. If it `flips`, its verdict is the opposite of its family's.

    If it `wraps`, it may fail though its formula is valid. The `favoured` searches and engines get it first.
    """

    mutation: str
    file: str
    text: str
    options: Mapping[str, str] = {}
    flips: bool = False
    wraps: bool = False
    favoured: Sequence[str] = ()


class Case(NamedTuple):
    """One problem given to one strategy. The `outcome` is whether it holds, or why there is no verdict.

    A verdict on a program comes with its `report`, and with a replay `script` if it has a failing run.
    """

    problem: Problem
    strategy: str
    outcome: bool | str
    report: Sequence[str] = ()
    script: str = ""


class Family(NamedTuple):
    """`holds` is the oracle's answer, or `None` if it has none. What is no goal for a strategy comes as `done`."""

    holds: bool | None
    problems: Sequence[Problem]
    done: Sequence[Case] = ()
