"""The work on one subject: its methods, what has been concluded, and what is remembered of it."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property

from hflz_ocaml.audit.cache import Cache
from hflz_ocaml.audit.digests import Digests, digest
from hflz_ocaml.audit.history import WHOLE, History, Record
from hflz_ocaml.audit.methods import METHODS
from hflz_ocaml.audit.verdicts.knowledge import Entry, Knowledge
from hflz_ocaml.audit.verdicts.sites import Exposure
from hflz_ocaml.audit.verdicts.subject import Subject
from hflz_ocaml.audit.verdicts.tasks import Conclusion, Json, Method, Task

_TANGLED = "other code may pass it closures, and the library has more flow of those than hflz follows"


class Audit:
    def __init__(self, subject: Subject, cache: Cache, part: str = "") -> None:
        self.subject, self._cache = subject, cache
        self.is_cut_short = False
        """Whether more time would bring on further searches."""
        self.facts: dict[tuple[str, str], Json] = {}
        self.lemmas: dict[tuple[str, str], Task] = {}
        """The tasks without aims, by their method and name."""
        self.begun: set[tuple[str, str]] = set()
        """The tasks that have had their turn. One without aims has it when another needs it."""
        self._methods: dict[str, Method] = {}
        self._births: dict[str, int] = {}
        self._conclusions: list[Conclusion] = []
        self._path = os.fsencode(os.path.join(os.path.realpath(subject.places.source.name), part))
        self.expose({})

    def expose(self, exposures: Mapping[str, Exposure]) -> None:
        self._exposures, self.knowledge = exposures, Knowledge(self.subject, exposures)

    def method(self, name: str) -> Method:
        if name not in self._methods:
            self._methods[name] = METHODS[name](self.subject, self._exposures)
        return self._methods[name]

    @cached_property
    def digests(self) -> Digests:
        return Digests(self.subject.reading, {site for each in self._exposures.values() for site in each.sites})

    @property
    def has_digests(self) -> bool:
        return "digests" in vars(self)

    @cached_property
    def history(self) -> History:
        return History(self._cache.get(self._path, self._content))

    @cached_property
    def _content(self) -> str:
        build = self.subject.reading.build
        return digest([self.subject.places.source.text, build and build.digest])

    def save(self, time_limit: float, is_thorough: bool) -> None:
        """The audit has had its time under this limit. It `is_thorough` if it got through the first efforts.

        Then the evidence that later evidence covers goes.
        """
        if self._cache.is_used:
            self.history.code, self.history.was_cut_short = self.digests.whole if is_thorough else "", self.is_cut_short
            if is_thorough:
                later = Knowledge(self.subject, self._exposures)
                self.history.keep_only([later.learn(each) for each in reversed(self._conclusions)][::-1])
            aims = {WHOLE, *self.digests.sites.values()}
            self._cache.put(self._path, self._content, self.history.text(self.digests.everything, aims, time_limit))

    def entries(self) -> list[Entry]:
        return self.knowledge.entries(_TANGLED if self._exposures else "the time limit was reached first")

    def marks(self, method: str, effort: int, task: Task) -> list[str]:
        if not task.aims:
            return [f"{WHOLE} {method} {task.name}"]
        names, kind = self.digests.sites, f"{method} {effort} {task.kind}"
        return [
            f"{name} {kind} {function}"
            for function, sites in task.aims.items()
            for name in [names.get(site, WHOLE) for site in sites] or [WHOLE]
        ]

    def birth(self, method: str, task: Task) -> int:
        """The run since which nothing has changed that matters to the task."""
        lemmas = [self.lemmas[method, name] for name in task.needs if (method, name) in self.lemmas]
        code = self.digests.of(task.about)
        code.update([self.digests.holders.get(site, "") for sites in task.aims.values() for site in sites])
        births = [self._birth_of_lemma(method, each) for each in (lemmas if task.aims else [task])]
        return max([self.history.birth(code - {""}), *births])

    def _birth_of_lemma(self, method: str, task: Task) -> int:
        """What holds of all the code that touches some data may come to hold when some of that goes."""
        if (key := f"{method} {task.name}") not in self._births:
            code = self.digests.of(task.about)
            self._births[key] = self.history.birth_of_group(key, digest([key, sorted(code)]), code)
        return self._births[key]

    def may_be_improved(self, record: Record, conclusion: Conclusion) -> bool:
        """A proof for ordinary arguments still checks after an edit that makes the function safe for huge ones too."""
        exports = self.subject.reading.exports
        weak = [exports[each.function].binder for each in conclusion.proved if each.huge and each.function in exports]
        return bool(weak) and self.history.birth(self.digests.of(weak)) > record.run

    def learn(self, record: Record, conclusion: Conclusion) -> None:
        """The marks of an earlier record count only if its evidence still says the same."""
        method, name = record.step.method, record.step.name
        gist = _gist(conclusion)
        marks: Sequence[str] = record.marks if record.gist in ("", gist) else ()
        self.facts[method, name] = conclusion.facts
        self._conclusions.append(conclusion)
        is_news = self.knowledge.learn(conclusion)
        self.history.confirm(record._replace(marks=marks, gist=gist), is_news)


def _gist(conclusion: Conclusion) -> str:
    proved = {(each.function, site.exception) for each in conclusion.proved for site in (*each.sites, *each.huge)}
    witnessed = [(each.function, each.site.exception, each.is_huge) for each in conclusion.witnessed]
    return digest([sorted(proved), witnessed, [each.function for each in conclusion.preconditions]])
