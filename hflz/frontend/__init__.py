"""The interface of a source language. A package registers a `Frontend` under the entry point group `hflz.frontends`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from hflz.logic.system import System
from hflz.support.messages import Tell
from hflz.syntax.hints import Hints
from hflz_chc.evidence import ClauseEvidence, Rejected, Undecided
from hflz_chc.support.source import InputError, Source

if TYPE_CHECKING:
    from hflz_chc.queries import Oracle


class Obstacle(Undecided):
    """A search gave up for a reason that lies in the input, so `unknown` shows it."""


class View(NamedTuple):
    """A formula that stands for a goal, and the verdicts that carry over from it.

    `proves`: if it is valid, the goal holds. `refutes`: if it is invalid, the goal fails. A view that does not
    refute may still lead to a witness, through `ExecutableGoal.witness_from`. `hints` are never trusted.
    Unless it is `exact`, it may be invalid although the goal holds.
    """

    name: str
    system: System
    proves: bool
    refutes: bool
    hints: Hints = Hints()
    exact: bool = True


class Witness(NamedTuple):
    """Evidence, in a front end's own terms, that its goal fails, or that it `holds`. `data` is JSON data."""

    data: Any
    holds: bool = False


class Search(NamedTuple):
    """A front end's own way to find a witness.

    `run(seed)` runs in a worker, which is killed when time is up; it gives up by raising `Undecided`.
    `weight` is its share of the time, where a main proof strategy has 1. One that is `late` starts after the
    first of those, so that an easy proof does not wait for it; or `after` so many more.
    """

    name: str
    run: Callable[[int], Witness]
    weight: float
    late: bool = False
    after: int = 0


class Check(NamedTuple):
    """A part of a goal that `unknown` can name, such as an assertion. It holds if `formula()` is valid."""

    label: str
    formula: Callable[[], System] | None


class Output(NamedTuple):
    """A file that the user asked for, such as a script that repeats a failure. `what` names it in errors."""

    path: str
    text: str
    what: str


class Goal(ABC):
    """One question about one input. The modules `programs` and `scripts` have kinds of goal that offer more."""

    verdicts: tuple[str, str]
    """The words for "holds" and "fails"."""

    question: Mapping[str, str]
    """The options from which `Frontend.load` builds this goal again. Certificates store them."""

    backends: Sequence[str] = ()
    """The searches and back ends that run unless the user chooses others. None means all."""

    prefers_witness: bool = False
    """After a refutation of a view, the searches get a little longer to find evidence that the user can read."""

    warnings: Sequence[str] = ()
    """What is wrong with the input without making it unfit, each as `file:line:col: warning: ...`."""

    @abstractmethod
    def views(self) -> Sequence[View]:
        """The goal as formulas, from the cheapest on. The same input must always give the same ones.

        They may be made on demand, so ask for no more than you need: `views()[1:2]` rather than `len(views()) > 1`.
        """

    def every_view(self) -> Iterator[View]:
        yield from self.views()

    def view_named(self, name: str) -> View | None:
        return next((each for each in self.every_view() if each.name == name), None)

    def searches(self) -> Sequence[Search]:
        return ()

    def check_witness(self, witness: Witness, oracle: "Oracle") -> None:
        """Raise `Rejected` unless the witness, which may be damaged, shows that the goal fails."""
        raise Rejected("this kind of input has no witnesses")

    def check_proof(self, witness: Witness, oracle: "Oracle") -> None:
        """Raise `Rejected` unless the witness, which may be damaged, shows that the goal holds."""
        raise Rejected("this kind of input has no proofs of its own")

    def statement(self) -> str | None:
        """The problem as the certificate of a witness states it, if not as the first view. Comments must not count."""
        return None

    def report(self, holds: bool, witness: Witness | None) -> Sequence[str]:
        """The lines that always follow a verdict."""
        return ()

    def details(self, holds: bool, witness: Witness | None) -> Mapping[str, Any]:
        """What `report` says, as JSON data."""
        return {}

    def explain(self, evidence: Witness | ClauseEvidence) -> Sequence[str]:
        """What `--explain` adds for a witness, or for evidence about its clauses. May call Z3."""
        return ()

    def take_hints(self, hints: Source) -> bool:
        """Keep the hints for the goal's own searches, if they are in its own language. Raises `InputError`."""
        return False

    def checks(self) -> Sequence[Check]:
        return ()

    def info(self) -> Mapping[str, str]:
        """What `hflz info` prints besides the facts about the formula."""
        return {}


class Part(NamedTuple):
    """One of several goals. The answer waits only a little for one that is `optional`, such as that of a warning.

    One that is `presumed` is about what the user's question takes for granted, such as that a model has a run. The
    user's choice of back ends does not apply to it, and it is not explained. An optional one that is `awaited` may
    take until the time limit.
    """

    name: str
    goal: Goal
    optional: bool = False
    presumed: bool = False
    awaited: bool = False


class Outcome(NamedTuple):
    """What the checker has accepted about a part. The fields are those of `Result`."""

    holds: bool
    report: Sequence[str] = ()
    explanation: Sequence[str] = ()
    details: Mapping[str, Any] = {}
    strategy: str | None = None


class Summary(NamedTuple):
    """The answer to the whole input. `holds` is `None` as long as it is open.

    With an `error`, the outcomes show that the input is bad. It is raised when the race ends.
    """

    holds: bool | None
    report: Sequence[str] = ()
    warnings: Sequence[str] = ()
    details: Mapping[str, Any] = {}
    outputs: Sequence[Output] = ()
    error: InputError | None = None


class Goals(ABC):
    """Several questions about one input, which race side by side. `outcomes` are by the names of the parts."""

    verdicts: tuple[str, str]
    question: Mapping[str, str]

    @abstractmethod
    def parts(self, outcomes: Mapping[str, Outcome]) -> Sequence[Part]:
        """The goals that matter, decided or not. One that is no longer listed is stopped."""

    @abstractmethod
    def summary(self, outcomes: Mapping[str, Outcome]) -> Summary:
        """The answer if time ran out now."""

    @abstractmethod
    def whole(self) -> Goal:
        """One goal with the same verdict, for `info` and `convert`."""


class Answer(NamedTuple):
    """To one question of a dialogue. The fields are those of `Result`, and `is_late` says that time ran out."""

    verdict: str
    holds: bool | None
    reason: str | None
    explanation: Sequence[str] = ()
    is_late: bool = False
    report: Sequence[str] = ()


class Partner(ABC):
    """What a `Dialogue` hears, prints and decides through."""

    @abstractmethod
    def listen(self) -> str:
        """Wait for more of the input. At its end there is none."""

    @abstractmethod
    def say(self, *lines: str) -> None:
        """Print these at once."""

    @abstractmethod
    def warn(self, text: str) -> None:
        """Print this on standard error."""

    @abstractmethod
    def decide(self, part: Part, line: int, seconds: float | None, later: int) -> Answer:
        """`seconds` is the input's own limit, and `later` counts the questions that are known to follow."""

    @abstractmethod
    def decline(self, name: str, line: int, reason: str) -> Answer:
        """Answer `unknown` to a question that bad input has spoilt."""

    @abstractmethod
    def explain(self) -> Sequence[str]:
        """The explanation of the last answer, which was not `unknown`."""


class Dialogue(Goals):
    """Commands that are answered in order, each before the next is heard. Its `parts` serve only to check answers."""

    mistakes: int = 0
    """How many commands were bad input."""

    @abstractmethod
    def converse(self, partner: Partner) -> None:
        """Answer the source, and then whatever more the partner hears."""


class Option(NamedTuple):
    """`--name METAVAR` on the command line, and `name=` in the API. Without a `metavar` it is a flag.

    A `_` in the name is a `-` on the command line. One that is `repeated` may be given several times, or as a list; its
    text then has one value a line. One that is `for_check` is no part of the question, so `hflz check` takes it too.
    """

    name: str
    metavar: str
    help: str
    repeated: bool = False
    for_check: bool = False


Load = Callable[[Source, Mapping[str, str]], Goal | Goals]


class Survey(NamedTuple):
    """What `hflz info` prints of an input, and the goal whose formula it describes, if there is one."""

    facts: Mapping[str, str | int]
    goal: Goal | None


class Command(NamedTuple):
    """A front end's own subcommand, `hflz NAME FILE`. It races what `load` gives, prints the answer and exits with 0.

    `summary` and `outcome` are for `--help`.
    """

    name: str
    summary: str
    outcome: str
    load: Load
    options: tuple[Option, ...] = ()


class AuditRequest(NamedTuple):
    """The whole audit has `seconds` from its `start` on the monotonic clock, and `jobs` workers may run at once."""

    sources: Sequence[Source]
    options: Mapping[str, str]
    start: float
    seconds: float
    jobs: int
    certify: bool


class Audits(NamedTuple):
    """`hflz audit` for one language. `run` may send messages to the caller, and returns the fields of the result.

    `check` takes a source, options, a certificate and a solver. It returns the lines after `accepted`.
    """

    options: tuple[Option, ...]
    run: Callable[[AuditRequest, Tell], Mapping[str, Any]]
    check: Callable[[Source, Mapping[str, str], Mapping[str, Any], "Oracle"], Sequence[str]]


class Competition(NamedTuple):
    """What `--competition` prints as the first line, and exits with, for each value of `Result.holds`."""

    lines: Mapping[bool | None, str]
    statuses: Mapping[bool | None, int]


class Frontend(NamedTuple):
    """A light descriptor: it is imported on every run, so `load` imports the real work when it is called.

    `name` is the value of `--format`, and `command` is `verify` or `solve`. A file is taken if it has one of the
    `extensions`, or else if the front end `recognises` its text. `load` raises `InputError` on bad input.
    `load_open` takes its place for the start of an input that is still being written. `upgrade` takes the question
    and the verdict of a certificate of format version 1, and gives those that mean the same today.
    `survey` takes the place of `load` for `hflz info`.
    """

    name: str
    command: str
    extensions: tuple[str, ...]
    recognises: Callable[[str], bool]
    load: Load
    options: tuple[Option, ...] = ()
    commands: tuple[Command, ...] = ()
    load_open: Callable[[Source, Mapping[str, str]], Dialogue] | None = None
    competition: Competition | None = None
    upgrade: Callable[[Source, Mapping[str, str], str], tuple[Mapping[str, str], str]] | None = None
    survey: Callable[[Source, Mapping[str, str]], Survey] | None = None
    audits: Audits | None = None
