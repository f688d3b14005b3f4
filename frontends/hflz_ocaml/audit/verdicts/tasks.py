"""The interfaces of an audit: a method searches for evidence, task by task, and its checker says what follows."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from hflz_ocaml.audit.verdicts.sites import Site
from hflz_ocaml.ir.core import Binder

if TYPE_CHECKING:
    from hflz_chc.queries import Oracle

Json = Any

Facts = Mapping[str, Json]
"""The `facts` of earlier conclusions of the same method, by the names of their tasks."""


class Proved(NamedTuple):
    """With unbounded integers, no call of the `function` ends at one of the `sites`.

    None ends at one of the `huge` sites while the client's numbers and lengths are at most 2^30.
    If the proof `covers_overflow`, it holds with 63-bit integers as well, for all arguments.
    """

    function: str
    sites: Collection[Site]
    huge: Collection[Site] = ()
    covers_overflow: bool = False
    is_universal: bool = False
    """Whether no run fails at those sites in code that the function may run, whoever has called that code."""


class Witnessed(NamedTuple):
    """A client's `code` ends in a call of the `function`, which fails at the `site` with this `outcome`."""

    function: str
    site: Site
    code: str
    outcome: str
    is_huge: bool = False


class Precondition(NamedTuple):
    """No call of the `function` that meets the `condition`, in OCaml's syntax, ends at one of the `sites`."""

    function: str
    sites: Collection[Site]
    condition: str


class Conclusion(NamedTuple):
    """`facts` are for the tasks that need this one, such as a summary or an invariant.

    Proofs that `use_invariants` of data hold only until a call has had undefined behaviour, which may break those.
    """

    proved: Sequence[Proved] = ()
    witnessed: Sequence[Witnessed] = ()
    preconditions: Sequence[Precondition] = ()
    facts: Json = None
    use_invariants: bool = False


class Standing(NamedTuple):
    """What is known of one function so far. A site that is `open` has neither a proof nor a witness."""

    open: Collection[Site]
    witnessed: Mapping[Site, Witnessed]
    proved: Collection[Site]
    covers_overflow: bool


class Task(NamedTuple):
    """Its `name` is unique in a run. `order` says what to do, in any form.

    What it finds depends on the code of the top-level variables that it is `about`, and on all that they mention.
    It starts when the tasks that it `needs`, which come before it, have ended. It gets the facts of those that
    concluded. Tasks of a smaller `size` go first. One that takes over twice its `seconds` of CPU time is killed.

    Its `aims` are functions, each with any sites that it is for. Tasks of one `kind` and effort do the same for an aim.
    Unless it `settles` sites, it only adds details to the report. A task without aims runs when another needs it.
    """

    name: str
    order: Any
    about: Sequence[Binder]
    seconds: float
    size: int = 0
    needs: Sequence[str] = ()
    aims: Mapping[str, Collection[Site]] = {}
    kind: str = ""
    settles: bool = True


class Checker(ABC):
    """The trusted half of a method. It is made from the subject and the exposures alone."""

    @abstractmethod
    def check(self, evidence: Json, facts: Facts, oracle: "Oracle") -> Conclusion:
        """Raises `Rejected` unless the evidence, which may be damaged or about older code, is right."""


class Method(ABC):
    """`tasks` runs in the host, which then forks the workers that `search` and check."""

    checker: Checker

    @abstractmethod
    def tasks(self, effort: int, standings: Mapping[str, Standing]) -> Sequence[Task]:
        """`effort` counts from 0. A method may have no task for some."""

    def prepare(self) -> None:  # noqa: B027
        """What is done here, before the workers are forked, is done once."""

    def recall(self, name: str, conclusion: Conclusion) -> None:  # noqa: B027
        """A task of an earlier audit has this conclusion, and tasks may need it by this name."""

    @abstractmethod
    def search(self, task: Task, facts: Facts) -> Json:
        """Evidence. Raises `Undecided` if there is nothing to report."""
