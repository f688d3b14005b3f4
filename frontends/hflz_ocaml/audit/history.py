"""Record the evidence and the failed searches of earlier audits.

Their evidence is checked again. The rest says only which searches are not worth repeating: a search has *marks*, one
for each of its aims, and is left out if all of them were made since the latest change to the code that it is about.
"""

import json
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from hflz_ocaml.audit.verdicts.certificate import Step

WHOLE = "all"
"""In a mark, in place of a site."""

LIKE_LIMIT = 1.2
"""A time limit that is larger by no more than this factor brings on no further search."""


class Record(NamedTuple):
    """A step from the audit with the number `run`. `gist` is a digest of its conclusion."""

    step: Step
    seconds: float
    run: int
    marks: Sequence[str]
    gist: str = ""


class History:
    """Text that is no history counts as an empty one."""

    def __init__(self, text: str | None) -> None:
        self.run, self.earlier = 0, list[Record]()
        self._births: dict[str, int] = {}
        """For each digest, the run since which the code has had it."""
        self._failures: dict[str, int] = {}
        self._time_limit = 0.0
        """Under which the last run has had its time."""
        self.code, self.was_cut_short = "", False
        """The digest of all the code of the last run, if that got through the first efforts."""
        if text:
            try:
                self._load(json.loads(text))
            except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError):
                self.earlier, self._births, self._failures, self.code = [], {}, {}, ""
        self._tried, self._doubted, self._groups = dict(self._failures), set[str](), dict[str, int]()
        self._records: list[tuple[Record, bool]] = []

    def _load(self, data: Any) -> None:
        self.run, self._time_limit = int(data["run"]) + 1, float(data["time limit"])
        self.code, self.was_cut_short = str(data["code"]), bool(data["cut short"])
        self._births = {digest: int(run) for digest, run in data["births"].items()}
        self._failures = {mark: int(run) for mark, run in data["failures"].items()}
        for (method, name, needs, evidence), seconds, run, marks, gist in data["records"]:
            step = Step(str(method), str(name), list(map(str, needs)), str(evidence))
            self.earlier.append(Record(step, min(max(1.0, float(seconds)), 1e4), int(run), [*map(str, marks)], gist))

    @property
    def steps(self) -> list[Step]:
        return [record.step for record, _ in self._records]

    def birth(self, digests: Collection[str]) -> int:
        """The run since which all of this code has been as it is."""
        return max([self._births.get(each, self.run) for each in digests], default=0)

    def birth_of_group(self, name: str, digest: str, members: Collection[str]) -> int:
        """The `digest` is that of all the members. A group that no run has looked at is as old as they are."""
        birth = self.birth([digest] if name in self._births else members)
        self._groups |= {name: birth, digest: birth}
        return birth

    def doubt(self, record: Record) -> None:
        """Its evidence has failed, so all searches for its sites are open again."""
        self._doubted.update(map(_aim, record.marks))

    def is_doubted(self, marks: Iterable[str]) -> bool:
        return bool(self._doubted) and not self._doubted.isdisjoint(map(_aim, marks))

    def has_tried(self, marks: Iterable[str], birth: int) -> bool:
        return all(self._tried.get(mark, -1) >= birth for mark in marks)

    def has_had_time(self, birth: int, time_limit: float) -> bool:
        return birth < self.run and time_limit <= LIKE_LIMIT * self._time_limit

    def is_upheld(self, time_limit: float) -> bool:
        """Whether the last run has had as much time, and all its evidence has been accepted again."""
        return self.has_had_time(0, time_limit) and len(self._records) == len(self.earlier)

    def confirm(self, record: Record, is_news: bool) -> None:
        """Its evidence has been accepted in this run."""
        self._records.append((record, is_news))
        self._note(self._tried, record.marks, record.run)

    def keep_only(self, are_news: Sequence[bool]) -> None:
        """For each record that has been confirmed."""
        self._records = [(record, is_news) for (record, _), is_news in zip(self._records, are_news, strict=True)]

    def give_up(self, marks: Sequence[str]) -> None:
        self._note(self._failures, marks, self.run)

    def _note(self, runs: dict[str, int], marks: Sequence[str], run: int) -> None:
        runs.update({mark: max(run, runs.get(mark, run)) for mark in marks})

    def text(self, digests: Collection[str], aims: Collection[str], time_limit: float) -> str:
        """It keeps what concerns the present `digests` and `aims`, and the steps that the report rests on."""
        kept, needed = list[Record](), set[tuple[str, str]]()
        failures = {mark: run for mark, run in self._failures.items() if run == self.run or not self.is_doubted([mark])}
        for record, is_news in reversed(self._records):
            method, name, needs, _ = record.step
            if is_news or (method, name) in needed:
                kept.append(record)
                needed.discard((method, name))
                needed.update([(method, each) for each in needs])
            else:
                self._note(failures, record.marks, record.run)
        births = {each: self._births.get(each, self.run) for each in digests} | self._groups
        failures = {mark: run for mark, run in failures.items() if mark.partition(" ")[0] in aims}
        data = {"run": self.run, "time limit": time_limit, "births": births, "failures": failures}
        data |= {"code": self.code, "cut short": self.was_cut_short, "records": kept[::-1]}
        return json.dumps(data, separators=(",", ":"))


def _aim(mark: str) -> str:
    """A mark names a site, a method, an effort, a kind and a function. This keeps the first and the last."""
    site, *rest = mark.split(" ", 4)
    return mark if site == WHOLE else " ".join([site, *rest[3:]])
