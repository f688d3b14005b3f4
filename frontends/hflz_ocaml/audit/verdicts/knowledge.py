"""Combine the checked conclusions into each function's entry in the report. Verdicts rest on this."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import Any

from hflz_ocaml.audit.verdicts.sites import (
    BROKEN,
    DELIBERATE,
    NOTHING_UNDEFINED,
    OPAQUE,
    TOP_LEVEL,
    UNDEFINED,
    Cause,
    Exposure,
    Site,
)
from hflz_ocaml.audit.verdicts.subject import Exported, Subject
from hflz_ocaml.audit.verdicts.tasks import Conclusion, Precondition, Proved, Standing, Witnessed
from hflz_ocaml.ir.core import Primitive
from hflz_ocaml.ir.traversal import walk

Entry = dict[str, Any]
"""A function, or a place at which it may fail, as `--json` prints it."""

LISTS = {UNDEFINED: "undefined", BROKEN: "broken", OPAQUE: "opaque"}
"""The fields of a function's entry, besides `raises`, for the sites that are no exceptions."""

_LIMIT = Cause("a limit of the machine")


class _Function:
    def __init__(self, exposure: Exposure) -> None:
        self.exposure = exposure
        self.witnessed: dict[Site, Witnessed] = {}
        self.proved: set[Site] = set()
        self.huge: set[Site] = set()
        self.proved_with_overflow: set[Site] = set()
        self.has_overflow_proof = self.uses_invariants = False
        self.unreached: set[Site] = set()
        self.preconditions: list[Precondition] = []

    def add_witness(self, new: Witnessed) -> None:
        """The best one is not huge, and short."""
        old = self.witnessed.get(new.site, new)
        self.witnessed[new.site] = min(old, new, key=lambda each: (each.is_huge, len(each.code), each.code))

    def add_unreached(self, sites: Collection[Site]) -> None:
        """`Lazy.force` raises again only what a computation has raised, which has a site of its own here."""
        self.unreached.update(sites)
        for repeat in self._repeats:
            sources = [each for each in self.exposure.sites if each.exception in (repeat.exception, OPAQUE)]
            if (sources := [each for each in sources if each not in self._repeats]) and self.unreached >= {*sources}:
                self.proved.add(repeat)

    @cached_property
    def _repeats(self) -> list[Site]:
        return [site for site, cause in self.exposure.sites.items() if cause.is_repeat]

    def is_open(self, site: Site) -> bool:
        """A huge witness leaves open whether an ordinary call fails there too."""
        witness = self.witnessed.get(site)
        return site not in self.proved and site not in self.huge and (witness is None or witness.is_huge)

    @property
    def extent(self) -> object:
        """It changes whenever something new is learnt."""
        sizes = (
            len(self.proved) + (len(self.unreached) if self._repeats else 0),
            len(self.huge),
            len(self.proved_with_overflow),
            self.has_overflow_proof,
        )
        return sizes, [*self.witnessed.values()], {(each.condition, *each.sites) for each in self.preconditions}

    @property
    def open(self) -> list[Site]:
        return [site for site in self.exposure.sites if self.is_open(site)]

    @property
    def covers_overflow(self) -> bool:
        """Whether nothing but the listed sites escapes with 63-bit integers either."""
        excluded = self.proved - self.witnessed.keys()
        if self.open or not excluded <= self.proved_with_overflow:
            return False
        return self.has_overflow_proof or not self.exposure.sites


class Knowledge:
    """A function without an exposure has not been analysed."""

    def __init__(self, subject: Subject, exposures: Mapping[str, Exposure]) -> None:
        self._subject = subject
        self._functions = {name: _Function(exposure) for name, exposure in exposures.items()}

    def learn(self, conclusion: Conclusion) -> bool:
        """Returns whether any of it is news."""
        parts: list[Proved | Witnessed | Precondition]
        parts = [*conclusion.proved, *conclusion.witnessed, *conclusion.preconditions]
        functions = [self._functions[name] for name in {each.function for each in parts}]
        before = [each.extent for each in functions]
        for proved in conclusion.proved:
            function = self._functions[proved.function]
            function.proved.update(proved.sites)
            function.huge.update(proved.huge)
            function.uses_invariants |= conclusion.use_invariants
            function.add_unreached(proved.sites if proved.is_universal else ())
            if proved.covers_overflow:
                function.has_overflow_proof = True
                function.proved_with_overflow.update(proved.sites)
        for witnessed in conclusion.witnessed:
            self._functions[witnessed.function].add_witness(witnessed)
        for precondition in conclusion.preconditions:
            self._functions[precondition.function].preconditions.append(precondition)
        return before != [each.extent for each in functions]

    def is_open(self, function: str, site: Site) -> bool:
        return self._functions[function].is_open(site)

    def is_proved(self, function: str, site: Site) -> bool:
        return site in self._functions[function].proved

    def shares(self, aims: Mapping[str, Collection[Site]]) -> dict[tuple[str, Site], float]:
        """Each of these sites that is open, with its share in all the open sites of its function."""
        opened = {name: set(self._functions[name].open) for name in aims}
        return {(name, site): 1 / len(own) for name, own in opened.items() for site in aims[name] if site in own}

    def standings(self) -> dict[str, Standing]:
        return {
            name: Standing(each.open, dict(each.witnessed), frozenset(each.proved), each.covers_overflow)
            for name, each in self._functions.items()
        }

    def entries(self, unanalysed: str = "") -> list[Entry]:
        """`unanalysed` is the reason for the functions that have no exposure."""
        top_level = [self._subject.top_level] if TOP_LEVEL in self._functions else []
        found = [self._entry(each, unanalysed) for each in [*top_level, *self._subject.functions]]
        if any(LISTS[UNDEFINED] in each for each in found):
            for each in found:
                if each["status"] != "skipped" and self._functions[each["name"]].uses_invariants:
                    each["assumes"].append(NOTHING_UNDEFINED)
        return found

    def _entry(self, exported: Exported, unanalysed: str) -> Entry:
        entry: Entry = {"name": exported.name, **self._place(exported.export.binder.at)}
        entry |= {"documented": sorted(exported.documented), "caveat": exported.caveat or None}
        if exported.skipped or (function := self._functions.get(exported.name)) is None:
            reason = exported.skipped or unanalysed
            return entry | {"checks": 0, "status": "skipped", "reason": reason, "assumes": [], "raises": []}
        entry |= {"checks": function.exposure.checks, "status": "open" if function.open else "decided"}
        assumes = [*function.exposure.assumes, *(self._subject.reading.assumptions if entry["checks"] else ())]
        entry |= {"covers_overflow": function.covers_overflow, "assumes": assumes, "raises": []}
        for site, failure in self._failures(exported, function):
            entry.setdefault(LISTS.get(site.exception, "raises"), []).append(failure)
        return entry

    def _failures(self, exported: Exported, function: _Function) -> Iterator[tuple[Site, Entry]]:
        for site in sorted(function.exposure.sites.keys() - function.proved | function.witnessed.keys()):
            cause = function.exposure.sites.get(site) or self._unforeseen(site, function)
            witness = function.witnessed.get(site)
            conditions = [each.condition for each in function.preconditions if site in each.sites]
            failure = {
                "exception": site.exception,
                **self._place(site.at),
                "what": cause.what,
                "documented": site.exception in exported.documented,
                "deliberate": cause.is_deliberate,
                "huge": witness.is_huge if witness else site in function.huge,
                "open": site in function.exposure.sites and function.is_open(site),
                "witness": witness and witness.code,
                "outcome": witness and witness.outcome,
                "precondition": min(conditions, key=lambda each: (len(each), each), default=None),
            }
            yield site, failure

    def _unforeseen(self, site: Site, function: _Function) -> Cause:
        """A run has failed at a place that the exposure does not list."""
        if not any(each.exception == OPAQUE for each in function.exposure.sites):
            return Cause("the end of the input") if site.exception == "End_of_file" else _LIMIT
        return Cause("a `raise`", True) if site.at in self._own_raises else Cause("a check behind opaque code")

    @cached_property
    def _own_raises(self) -> set[int]:
        reading = self._subject.reading
        nodes = (node for unit in reading.units for _, value in unit.bindings for node in walk(value))
        raises = (node for node in nodes if isinstance(node, Primitive) and node.name in DELIBERATE)
        return {node.at for node in raises if not node.library and reading.is_own(node.at)}

    def _place(self, at: int) -> Entry:
        file, line, column = self._subject.places.place(at).rsplit(":", 2)
        return {"file": file, "line": int(line), "col": int(column)}
