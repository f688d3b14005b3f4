"""What the caller asks of the host, and what comes back. Both are plain data."""

from collections.abc import Callable, Mapping, Sequence
from math import inf
from typing import Any, NamedTuple

from hflz.race.processes import Channel
from hflz.support.messages import Message
from hflz_chc.support.source import Source

DEFAULT_TIMEOUT = 60.0
DEFAULT_MEMORY = 4096

MU_METHODS = ("bound", "rank", "fold")
"""The ways to remove least fixpoints."""


class Request(NamedTuple):
    """`command` is `verify`, `solve`, `audit`, `check`, `export` or a front end's own; or `decide`, for whichever of
    the first two the input takes. `to_check` is a certificate's text.
    """

    command: str
    name: str
    text: str
    format: str | None = None
    options: Mapping[str, str] = {}
    backends: Sequence[str] = ()
    jobs: int = 1
    memory: int = DEFAULT_MEMORY
    seed: int = 0
    explain: bool = False
    certify: bool = False
    to_check: str = ""
    solver: str = "z3"
    seconds: float = DEFAULT_TIMEOUT
    hints_name: str = ""
    hints_text: str = ""
    verbose: bool = False
    mu: str | None = None
    dump: str = ""
    is_open: bool = False
    """`text` is the start of a dialogue, and the host asks for the rest."""
    question_seconds: float = inf
    """The seconds for each question of a dialogue, unless that sets its own."""
    saved: str = ""
    more_paths: Sequence[str] = ()
    """What an audit reads besides the source."""
    notes: Sequence[str] = ()
    """What an export says of its open goals."""
    is_overdue: bool = False
    """An export only writes its first draft."""

    @property
    def source(self) -> Source:
        return Source(self.name, self.text, self.saved)


Caller = Channel[str, Message]
"""A host's channel to its caller, which sends nothing but the further text of a dialogue."""

Job = Callable[[Request, Caller], None]
"""What a host does with a request."""


class Result(NamedTuple):
    """The outcome of `verify`, `solve`, `audit` or `check`."""

    verdict: str
    """The first line that the command prints, such as `safe`, `unsat`, `accepted` or `unknown`."""

    holds: bool | None = None
    """True for a verdict such as `safe`, `holds`, `sat` or `accepted`, false for its opposite, else `None`."""

    reason: str | None = None
    """Why the verdict is `unknown` or `rejected`."""

    certificate: Mapping[str, Any] | None = None
    """JSON data that `check` accepts."""

    report: Sequence[str] = ()
    """The lines that follow the verdict, such as the failing call."""

    explanation: Sequence[str] = ()
    """The further lines that `explain` asks for."""

    strategy: str | None = None
    """The strategy that won."""

    tried: Mapping[str, str] = {}
    """What became of each other strategy that was started."""

    seconds: float = 0.0

    unproved: Sequence[str] = ()
    """After `unknown`, the assertions and other checks that were not proved, each as `file:line:col: what`."""

    warnings: Sequence[str] = ()
    """The hints that did not hold, and a model's warnings, each as `file:line:col: warning: ...`."""

    proved: Sequence[str] = ()
    """After `unknown`, the checks that were proved, each on its own."""

    details: Mapping[str, Any] = {}
    """The report as JSON data: the specs of a model with their traces, its examples, a CNF's assignments, an audit."""
