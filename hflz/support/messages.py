"""The messages of a race. Most go from a worker through the host to the caller."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from hflz_chc.support.source import InputError


class Update:
    """New values for some `fields` of the `Result`, as JSON data. None follows one that `is_final`."""

    def __init__(self, fields: Mapping[str, Any], *, is_final: bool, lacks_witness: bool = False) -> None:
        self.fields: dict[str, Any] = json.loads(json.dumps(fields))
        self.is_final = is_final
        self.lacks_witness = lacks_witness
        """The goal is refuted, but a failing run would explain that better."""


class State(NamedTuple):
    """A strategy is `running` or `checking`, or has ended for the reason given. A worker leaves its name to the host.

    If it `is_futile`, no other strategy can win on its view.
    """

    state: str
    strategy: str = ""
    is_futile: bool = False


class Decided(NamedTuple):
    """The strategies whose names have this prefix are no longer needed."""

    prefix: str


class Note(NamedTuple):
    """It is shown if the verdict is `unknown`."""

    text: str


class Log(NamedTuple):
    """It is shown by `--verbose`."""

    text: str


class Progress(NamedTuple):
    done: int
    total: int
    title: str


class Warnings(NamedTuple):
    lines: Sequence[str]


class Checks(NamedTuple):
    """The checks of the goal, none of which is proved yet."""

    labels: Sequence[str]


class Proved(NamedTuple):
    """One of the `Checks`."""

    position: int


class File(NamedTuple):
    """Only the caller writes files, since any other process may be killed in the middle."""

    path: str
    text: str
    what: str


class Printed(NamedTuple):
    """What a dialogue prints at once: a reply, or a warning for standard error."""

    lines: Sequence[str]
    is_warning: bool = False


class InputWanted:
    """A dialogue waits for the caller to send it more text, which is empty at the end of the input."""


class Loaded(NamedTuple):
    """The modules that a race has needed, which the caller loads ahead of the next."""

    modules: frozenset[str]


class Started(NamedTuple):
    """The first message of a host that the forkserver has made."""

    process: int


_OfStrategies = Update | State | Decided | Checks | Proved
_ForTheUser = Note | Log | Progress | Warnings | File | Printed | InputError
Message = _OfStrategies | _ForTheUser | InputWanted | Loaded | Started
Tell = Callable[[Message], None]
