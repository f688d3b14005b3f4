"""Reads the commands of a script into turns: what is to be printed, and what has to be decided for it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from hflz_chc.smtlib.commands import QUESTIONS, Context, Question
from hflz_chc.smtlib.expressions import Expression
from hflz_chc.smtlib.ordering import Numbered
from hflz_chc.smtlib.reader import read_commands
from hflz_chc.support.source import Mistake, Source
from hflz_horn.goal import HornGoal
from hflz_horn.settings import Settings, query_explains

if TYPE_CHECKING:
    from hflz_chc.smtlib.posing import Posed
    from hflz_horn.conjecture import ConjectureGoal

_WITHOUT_SUCCESS = ("declare-rel", "declare-var", "rule")
"""Z3 prints no `success` for these, so a caller does not wait for one."""

_WITHOUT_EFFECT = ("apply", "display", "eval", "help", "labels", "simplify")
_KEEP_THE_MODEL = ("declare-", "define-")


class Say(NamedTuple):
    text: str


class Ask(NamedTuple):
    """`seconds` is the script's own limit, if it has set one."""

    goal: "HornGoal | ConjectureGoal"
    line: int
    seconds: float | None


class Decline(NamedTuple):
    """A question that can only be answered with `unknown`."""

    reason: str
    line: int


class ShowModel(NamedTuple):
    """`(get-model)`, with the assertions as they were at the last question."""


class ShowReason(NamedTuple):
    """`(get-info :reason-unknown)`."""


class Warn(NamedTuple):
    text: str
    line: int


class Fail(NamedTuple):
    """A command that was skipped."""

    message: str
    line: int
    column: int


Turn = Say | Ask | Decline | ShowModel | ShowReason | Warn | Fail


def error_reply(message: str) -> str:
    return f"(error {string(message)})"


def string(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


_TOO_EARLY = Say(error_reply("no check-sat has left a model"))


class TurnReader:
    """A command that raises `Mistake` has no effect."""

    def __init__(self, options: Mapping[str, str]) -> None:
        self.context, self.settings = Context(), Settings(options)
        self.has_asked = self.has_exited = False
        self._is_answered, self._as_z3 = False, "as_z3" in options

    def read_all(self, source: Source) -> list[Turn]:
        """Raises `InputError` at the first mistake."""
        turns: list[Turn] = []
        self.context.characters = len(source.text)
        try:
            for command, line in _assertions_first(read_commands(source.text)):
                turns += self.read(command, line)
                if self.has_exited:
                    break
            if not self.has_asked and self.context.assertions:
                goal: HornGoal | ConjectureGoal
                if self.context.is_conjecture():
                    goal = self._conjecture(self.context.posed())
                else:
                    goal = HornGoal(self.context.question(), self.settings.explains)
                ask = Ask(goal, source.text.count("\n") + 1, self.settings.seconds)
                turns = [*turns[:-1], ask, ShowModel()] if turns[-1:] == [_TOO_EARLY] else [*turns, ask]
            if not turns:
                raise Mistake(0, "there is nothing to solve: no assertion or rule is in force, and nothing is asked")
        except Mistake as mistake:
            raise source.error(mistake.offset, mistake.message) from None
        return turns

    def knows(self, name: str) -> bool:
        own = name in (*QUESTIONS, *_WITHOUT_EFFECT, "echo", "exit", "prove", "set-info", "set-logic", "set-option")
        return own or name.startswith("get-") or self.context.knows(name)

    def read(self, command: Expression, line: int) -> Iterator[Turn]:
        name = command.command_name()
        if not self.knows(name.text):
            raise name.error(f"unknown command {name.symbol('a command')}")
        if name.text in QUESTIONS:
            yield from self._question(command, line)
        elif name.text == "prove":
            goal = self._conjecture(self.context.posed(prove=command))
            self.has_asked, self._is_answered = True, False
            yield from self._about_rules("prove", line)
            yield Ask(goal, line, self.settings.seconds)
        elif name.text in ("echo", *_WITHOUT_EFFECT) or name.text.startswith("get-"):
            yield self._reply(command)
        else:
            is_supported = True
            if name.text == "exit":
                self.has_exited = True
            elif name.text.startswith("set-"):
                is_supported = self.settings.run(command)
                self.context.keeps_declarations = self.settings.is_on("global-declarations")
                self.context.logic = self.settings.logic
            else:
                yield from self._change(command, line)
            if self.settings.is_on("print-success") and name.text not in _WITHOUT_SUCCESS:
                yield Say("success" if is_supported else "unsupported")

    def _change(self, command: Expression, line: int) -> Sequence[Turn]:
        self.context.run(command, line)
        if command.head == "reset":
            self.context.logic = self.settings.logic = ""
        self._is_answered &= command.head.startswith(_KEEP_THE_MODEL)
        if command.head in ("pop", "reset-assertions") and self.context.has_spared_rules and not self._as_z3:
            return [Warn(f"as in Z3, {command.head} leaves the rules in force: only reset removes them", line)]
        return []

    def _question(self, command: Expression, line: int) -> Iterator[Turn]:
        is_query = command.head == "query"
        added = self.context.added_by(command, line)
        self.has_asked, self._is_answered = True, False
        if not is_query and self.context.is_conjecture(added):
            self._is_answered = True
            yield from self._about_rules(f"as in Z3, {command.head}", line)
            yield Ask(self._conjecture(self.context.posed(added)), line, self.settings.seconds)
            return
        question = self.context.question(added, is_query)
        if self.context.has_uninterpreted_sorts and not is_query and self.settings.logic != "HORN":
            _require_any_size(question, command)
        explains = query_explains(self.settings, command.items[2:]) if is_query else self.settings.explains
        if not is_query:
            yield from self._about_rules(f"as in Z3, {command.head}", line)
        self._is_answered = True
        yield Ask(HornGoal(question, explains), line, self.settings.seconds)

    def _about_rules(self, asking: str, line: int) -> Iterator[Turn]:
        if any(each.is_rule for each in self.context.assertions):
            yield Warn(f"{asking} ignores the rules: ask about them with query", line)

    def _conjecture(self, posed: "Posed") -> "ConjectureGoal":
        from hflz_horn.conjecture import ConjectureGoal

        return ConjectureGoal(posed, dumps_model=bool(self.settings.explains))

    def _reply(self, command: Expression) -> Turn:
        match command.head:
            case "echo":
                text = command.listed('(echo "text")', 2)[1]
                if text.text[0] != '"':
                    raise text.expected("a string")
                return Say(
                    text.text if self.settings.is_on("smtlib2-compliant") else text.text[1:-1].replace('""', '"')
                )
            case "get-model":
                return ShowModel() if self._is_answered else _TOO_EARLY
            case "get-option":
                return Say(self.settings.option(command.listed("(get-option :keyword)", 2)[1]))
            case "get-info":
                keyword = command.listed("(get-info :keyword)", 2)[1]
                if keyword.text == ":reason-unknown":
                    return ShowReason()
                return Say(self.settings.info(keyword, self.context.depth))
        return Say("unsupported")


def _assertions_first(commands: Iterator[Numbered]) -> Iterator[Numbered]:
    """TIP writes its lemmas after the goal. So a first `prove` waits for the assertions that end the script."""
    for first in commands:
        if first[0].head == "prove":
            rest = list(commands)
            is_lone = all(each.head == "assert" for each, _ in rest)
            yield from [*rest, first] if is_lone else [first, *rest]
        else:
            yield first


def _require_any_size(question: Question, command: Expression) -> None:
    from hflz_chc.smtlib.uninterpreted import size_may_matter

    if size_may_matter(question.clauses):
        raise command.error(
            "the answer may depend on how many values an uninterpreted sort has: (set-logic HORN) makes them infinite"
        )


def only_goal(turns: Sequence[Turn]) -> "HornGoal | ConjectureGoal | None":
    """The goal of a script that prints nothing but one verdict, and perhaps its model."""
    match turns:
        case [Ask(goal, _, None)]:
            return goal
        case [Ask(goal, _, None), ShowModel()]:
            return goal.with_get_model()
    return None
