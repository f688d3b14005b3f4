"""A script that prints more than one verdict: its commands are answered in order."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain

from hflz.frontend import Answer, Dialogue, Goal, Outcome, Part, Partner, Summary
from hflz.frontend.options import FLAG
from hflz_chc.support.source import InputError, Source
from hflz_horn.turns import (
    Ask,
    Decline,
    Fail,
    Say,
    ShowModel,
    ShowReason,
    Turn,
    TurnReader,
    Warn,
    error_reply,
    string,
)


class Script(Dialogue):
    """`turns` are those of the whole source, if it has been read. Else it is read as it arrives."""

    verdicts = ("sat", "unsat")

    def __init__(self, source: Source, options: Mapping[str, str], turns: Sequence[Turn] | None = None) -> None:
        self.question = {}
        self._source, self._options, self._turns = source, options, turns
        self._reader = TurnReader(options)
        self._warned: set[str] = set()

    def _arriving(self, more: Iterable[str]) -> Iterator[Turn]:
        from hflz_horn.recovery import RecoveringReader

        reader = RecoveringReader(self._source.name, self._reader)
        yield from reader.turns(chain([self._source.text], more), ends_with_question="as_z3" not in self._options)
        # Only then does a certificate depend on how the script is read.
        self.question = {"as_z3": FLAG} if reader.has_skipped else {}

    def converse(self, partner: Partner) -> None:
        turns = self._turns or self._arriving(iter(partner.listen, ""))
        later = sum(isinstance(turn, Ask) for turn in self._turns or ())
        last, number = Answer("unknown", None, "nothing has been asked"), 0
        # Z3's callers often read both streams as one, and it prints neither errors nor reasons on standard error.
        name, is_quiet = self._source.name, "as_z3" in self._options
        for turn in turns:
            match turn:
                case Say(text):
                    partner.say(text)
                case Ask(asked, line, seconds):
                    number, later = number + 1, max(later - 1, 0)
                    last = partner.decide(Part(_name(number), asked), line, seconds, later)
                    partner.say(last.verdict, *last.report, *last.explanation)
                    if last.reason and not is_quiet:
                        partner.warn(f"{name}:{line}: {last.reason}")
                case Decline(reason, line):
                    number, self.mistakes = number + 1, self.mistakes + 1
                    last = partner.decline(_name(number), line, reason)
                    partner.say(last.verdict)
                    self._warn_once(partner, f"{name}:{line}: ", reason)
                case ShowModel() if last.holds is None:
                    partner.say(error_reply("the last answer was unknown"))
                case ShowModel():
                    partner.say(*partner.explain() if last.holds == asked.has_model_if else [asked.no_model])
                case ShowReason():
                    reason = "timeout" if last.is_late else last.reason or ""
                    partner.say(f"(:reason-unknown {string(reason)})")
                case Warn(text, line):
                    self._warn_once(partner, f"{name}:{line}:1: warning: ", text)
                case Fail(message, line, column):
                    partner.say(error_reply(f"line {line} column {column}: {message}"))
                    self.mistakes += 1
                    if not is_quiet:
                        partner.warn(f"{name}:{line}:{column}: error: {message}")

    def _warn_once(self, partner: Partner, place: str, text: str) -> None:
        """A caller that never reads standard error must not find it full."""
        if text not in self._warned:
            self._warned.add(text)
            partner.warn(place + text)

    @cached_property
    def _questions(self) -> list[Ask | Decline]:
        return [turn for turn in self._turns or self._arriving(()) if isinstance(turn, Ask | Decline)]

    @cached_property
    def _parts(self) -> dict[str, Part]:
        asked = {_name(number): turn for number, turn in enumerate(self._questions, 1)}
        return {name: Part(name, turn.goal) for name, turn in asked.items() if isinstance(turn, Ask)}

    def parts(self, outcomes: Mapping[str, Outcome]) -> Sequence[Part]:
        return list(self._parts.values())

    def summary(self, outcomes: Mapping[str, Outcome]) -> Summary:
        """The first word that was decided stands for the whole."""
        for name, outcome in outcomes.items():
            return Summary(self._parts[name].goal.verdicts[not outcome.holds] == self.verdicts[0])
        return Summary(None)

    def whole(self) -> Goal:
        """A question may be repeated, but the script must not ask two."""
        asked = [turn for turn in self._questions if isinstance(turn, Ask)]
        if not asked:
            raise InputError("the script asks no question", self._source.name)
        for other in asked[1:]:
            if other.goal.essence() != asked[0].goal.essence():
                raise InputError(
                    f"line {other.line} asks a second question, and this takes only one", self._source.name
                )
        asked[0].goal.question = self.question
        return asked[0].goal


def _name(number: int) -> str:
    return f"question {number}"
