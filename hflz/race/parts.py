"""The race for an input with several goals: a lane for each, and a new summary whenever one is decided."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from hflz.frontend import Goals, Outcome, Part
from hflz.race.failures import describe
from hflz.race.request import Request
from hflz.race.strategies import Strategy, strategies
from hflz.race.supervisor import Lane, Supervisor
from hflz.race.worker import attempt
from hflz.support.messages import Decided, File, Message, State, Tell, Update
from hflz_chc.support.source import InputError

_OPTIONAL_SECONDS = 2
_OPTIONAL_SHARE = 1 / 15
"""How long optional parts go on after the others, in seconds and as a share of the time limit, whichever is more."""


class Parts:
    def __init__(self, request: Request, language: str, goals: Goals, tell: Tell) -> None:
        self._request, self._language, self._goals, self._tell = request, language, goals, tell
        self._lanes: dict[str, Lane] = {}
        self._wanted: list[Lane] = []
        self._results: dict[str, dict[str, Any]] = {}

    def race(self, supervisor: Supervisor) -> None:
        self._update()
        supervisor.race(lambda: self._wanted, max(_OPTIONAL_SECONDS, _OPTIONAL_SHARE * self._request.seconds))
        summary = self._goals.summary(self._outcomes())
        if summary.error is not None:
            raise summary.error
        self._tell(Update({"reason": "every strategy gave up"} if summary.holds is None else {}, is_final=True))

    def _outcomes(self) -> dict[str, Outcome]:
        return {
            name: Outcome(**{field: result[field] for field in Outcome._fields if field in result})
            for name, result in self._results.items()
        }

    def _update(self) -> None:
        outcomes = self._outcomes()
        parts = self._goals.parts(outcomes)
        # A lane that is not wanted loses its workers, so it has to start afresh if it is wanted again.
        names = {part.name for part in parts}
        self._lanes = {name: x for name, x in self._lanes.items() if name in names or x.decided or x.finished}
        # A lane that joins late must not have the cores to itself until it has caught up.
        progress = min((lane.progress for lane in self._wanted if not lane.finished), default=0)
        for part in parts:
            if part.name not in self._lanes:
                self._lanes[part.name] = self._lane(part)
                self._lanes[part.name].progress = progress
            self._lanes[part.name].optional = part.optional and not part.awaited
        self._wanted = [self._lanes[part.name] for part in parts]
        holds, report, warnings, details, outputs, _ = self._goals.summary(outcomes)
        for output in outputs:
            self._tell(File(output.path, output.text, output.what))
        verdict = "unknown" if holds is None else self._goals.verdicts[not holds]
        result = {"verdict": verdict, "holds": holds, "report": report, "warnings": warnings, "details": details}
        if self._request.certify and holds is not None:
            from hflz.certificate.file import about_parts, assemble

            proved = [(name, each["certificate"]) for name, each in self._results.items() if "certificate" in each]
            source = self._request.source
            result["certificate"] = assemble(source, self._language, self._goals, holds, about_parts(proved))
        self._tell(Update(result, is_final=False))

    def _lane(self, part: Part) -> Lane:
        request = self._request._replace(certify=False, explain=False) if part.optional else self._request
        if part.presumed:
            request = request._replace(backends=(), mu=None, explain=False)
        searches = [f"{part.name}: {search.name}" for search in part.goal.searches()]
        work = partial(attempt, request, self._language, part.goal, ())
        return Lane(self._strategies(part, request), work, partial(self._hear, part.name), searches)

    def _strategies(self, part: Part, request: Request) -> Iterator[Strategy]:
        """A goal that cannot be translated must not cost the others their verdicts."""
        try:
            for each in strategies(part.goal, request.backends or part.goal.backends, request.jobs, request.mu):
                yield each._replace(name=f"{part.name}: {each.name}")
        except InputError:
            raise
        except Exception as error:
            self._tell(State(describe(error), f"{part.name}: translation"))

    def _hear(self, name: str, message: Message) -> None:
        if not isinstance(message, Update):
            self._tell(message)
        elif "holds" in (result := message.fields):
            self._tell(State(result["verdict"], result["strategy"]))
            self._tell(Decided(f"{name}: "))
            self._results[name] = {**result, "strategy": result["strategy"].removeprefix(f"{name}: ")}
            self._update()
        elif "explanation" in result:
            self._results[name].update(result)
            self._update()
