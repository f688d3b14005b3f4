"""The host's side of a dialogue. It reads the commands, and is itself the caller of a race for each question."""

import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial

from hflz.certificate.checker import Evidence, check
from hflz.certificate.file import Certificate, about_parts, assemble
from hflz.frontend import Answer, Dialogue, Goal, Part, Partner
from hflz.frontend.scripts import ScriptGoal, no_explanation
from hflz.race.caller import run, timed_out
from hflz.race.preload import prepare_solver
from hflz.race.request import DEFAULT_TIMEOUT, Caller, Request, Result
from hflz.race.worker import tell_explanations
from hflz.support.messages import Decided, InputWanted, Loaded, Message, Printed, State, Update
from hflz.support.outputs import make_folder
from hflz_chc.support.source import Source

Race = Callable[[Goal, Request, Caller], None]

_SECONDS_TO_FINISH = 0.1
_SECONDS_FOR_EACH_LATER = 1
"""What a question leaves to each that is known to follow it, up to half of the time."""

_ANSWER_FIELDS = ("verdict", "holds", "reason", "explanation", "strategy", "seconds")


class Conversation(Partner):
    def __init__(self, request: Request, language: str, race: Race, deadline: float, caller: Caller) -> None:
        self._request, self._language, self._race = request._replace(text="", saved=""), language, race
        self._caller, self._tell = caller, caller.send
        self._deadline = deadline - _SECONDS_TO_FINISH
        self._heard = [request.text]
        self._results: dict[str, Result] = {}
        self._lines: dict[str, int] = {}
        self._goal: Goal | None = None
        self._replies: list[str] = []
        self._warnings: list[str] = []

    def hold(self, dialogue: Dialogue) -> None:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # On the way out, the race of the moment is stopped.
        prepare_solver()
        dialogue.converse(self)
        answers = [
            {"line": self._lines[name], **{field: getattr(result, field) for field in _ANSWER_FIELDS}}
            for name, result in self._results.items()
        ]
        first = next(iter(self._results.values()), Result("unknown", reason="the script asks no question"))
        result = first._replace(
            certificate=self._certificate(dialogue) if self._request.certify else None,
            warnings=self._warnings,
            details={"answers": answers, "replies": self._replies, "mistakes": dialogue.mistakes},
        )
        self._tell(Update(result._asdict(), is_final=True))

    def _certificate(self, dialogue: Dialogue) -> Certificate | None:
        """That of a lone question is the same as without any other command."""
        proved = [(name, each.certificate) for name, each in self._results.items() if each.certificate]
        if not proved:
            return None
        source, (name, first) = Source(self._request.name, "".join(self._heard)), proved[0]
        if len(self._results) == 1 and self._goal is not None:
            self._goal.question = dialogue.question
            return assemble(source, self._language, self._goal, bool(self._results[name].holds), first["evidence"])
        return assemble(source, self._language, dialogue, first["verdict"] == dialogue.verdicts[0], about_parts(proved))

    def listen(self) -> str:
        if not self._request.is_open:
            return ""
        self._tell(InputWanted())
        text = next(iter(self._caller), "")
        if self._request.certify:
            self._heard.append(text)
        return text

    def say(self, *lines: str) -> None:
        self._replies += lines
        self._tell(Printed(lines))

    def warn(self, text: str) -> None:
        self._warnings.append(text)
        self._tell(Printed([text], is_warning=True))

    def decide(self, part: Part, line: int, seconds: float | None, later: int) -> Answer:
        left = max(self._deadline - time.monotonic(), 0)
        limit = min(seconds or self._request.question_seconds, left - min(left / 2, later * _SECONDS_FOR_EACH_LATER))
        request = self._request._replace(certify=True)
        is_one_of_many = bool(later or self._results or request.is_open)
        if request.dump and is_one_of_many:
            make_folder(folder := os.path.join(request.dump, part.name.replace(" ", "-")))
            request = request._replace(dump=folder)
        self._goal = part.goal
        observe = partial(self._pass_on, f"{part.name}: " if is_one_of_many else "")
        result = run(request, limit, observe, job=partial(self._race, part.goal)) if limit else timed_out(0)
        is_late = result.holds is None and result.seconds >= limit
        if is_late:
            result = result._replace(reason=timed_out(round(limit, 2)).reason)
        return self._record(part.name, line, result)._replace(is_late=is_late)

    def decline(self, name: str, line: int, reason: str) -> Answer:
        return self._record(name, line, Result("unknown", reason=reason))

    def _record(self, name: str, line: int, result: Result) -> Answer:
        if not self._request.certify and self._results:
            # Only the latest evidence can still be asked for.
            before = next(reversed(self._results))
            self._results[before] = self._results[before]._replace(certificate=None)
        self._results[name], self._lines[name] = result, line
        return Answer(result.verdict, result.holds, result.reason, result.explanation, report=result.report)

    def _pass_on(self, prefix: str, seconds: float, message: Message | None) -> None:
        if isinstance(message, State):
            self._tell(message._replace(strategy=prefix + message.strategy))
        elif isinstance(message, Loaded):
            self._tell(message)
        elif prefix and isinstance(message, Update) and (winner := message.fields.get("strategy")):
            self._tell(State(message.fields["verdict"], prefix + winner))
            self._tell(Decided(prefix))

    def explain(self) -> Sequence[str]:
        name, result = next(reversed(self._results.items()))
        assert self._goal is not None and result.certificate is not None
        if not result.explanation:
            limit = min(max(self._request.question_seconds, DEFAULT_TIMEOUT), self._deadline - time.monotonic())
            job = partial(_explain, self._goal, result.certificate["evidence"])
            lines = run(self._request, limit, job=job).explanation or [no_explanation(self._goal)]
            self._results[name] = result = result._replace(explanation=lines)
        return result.explanation


def _explain(goal: Goal, evidence: Evidence, request: Request, caller: Caller) -> None:
    checked = check(goal, evidence)
    if isinstance(goal, ScriptGoal):
        goal.explains = [checked.holds]
    tell_explanations(request, goal, checked, (), caller.send)
    caller.send(Update({}, is_final=True))
