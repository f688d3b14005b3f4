"""The parts of what a path stands for. Nothing that a client does with one changes what the others do."""

import json
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from hflz_chc.graphs import connected
from hflz_chc.source import Source
from hflz_ocaml.audit.cache import Cache
from hflz_ocaml.audit.sites import registries_filled, registries_run
from hflz_ocaml.audit.subject import Subject, read_subject, subject_from
from hflz_ocaml.ir.traversal import walk
from hflz_ocaml.readers.choice import project_in

if TYPE_CHECKING:
    from hflz_ocaml.readers.projects.parts import Division, Group

_Known = TypeVar("_Known")


class Part(NamedTuple):
    """Only a part of a folder of libraries has a `name`, and a `digest` of all that its subject rests on."""

    name: str = ""
    digest: Callable[[], str] | None = None


WHOLE_PATH = Part()


class _Ties(NamedTuple):
    """What only reading shows: other `units` that an alias leads to, and the registries of the standard library."""

    units: Collection[str]
    fills: Collection[str]
    runs: Collection[str]


def subjects_of(source: Source, reader: str | None) -> list[Subject]:
    return [subject for _, subject in parts_of(source, reader, Cache(None, False), lambda part: None) if subject]


def parts_of(
    source: Source, reader: str | None, memory: Cache, recall: Callable[[Part], _Known | None]
) -> Sequence[tuple[Part, Subject | _Known]]:
    """Each is read, unless `recall` has something in its place."""
    if not os.path.isdir(source.name):
        return [(WHOLE_PATH, read_subject(source, reader))]
    from hflz_ocaml.readers.projects.parts import Division

    with project_in(source, reader) as project:
        if project.entry_prefixes != [""] or not project.roots:
            return [(WHOLE_PATH, subject_from(source, partial(project.read, for_clients=True)))]
        return _Folder(source, Division(project), memory, recall).parts()


class _Folder(Generic[_Known]):
    def __init__(
        self, source: Source, division: "Division", memory: Cache, recall: Callable[[Part], _Known | None]
    ) -> None:
        self._source, self._division, self._memory, self._recall = source, division, memory, recall
        self._digest, self._subject = cache(division.digest), cache(self._read)

    def parts(self) -> list[tuple[Part, Subject | _Known]]:
        groups = self._division.groups
        while len(groups) > 1 and len(joined := _joined(self._ties(groups))) < len(groups):
            groups = joined
        parts = {group: Part(min(group), partial(self._digest, group)) for group in groups}
        recalled = {group: self._recall(part) for group, part in parts.items()}
        self._division.export([group for group in groups if not recalled[group]])
        return [(part, recalled[group] or self._subject(group)) for group, part in parts.items()]

    def _read(self, group: "Group") -> Subject:
        return subject_from(self._source, partial(self._division.project(group).read, for_clients=True))

    def _ties(self, groups: Sequence["Group"]) -> dict["Group", _Ties]:
        keys = {group: f"ties {self._digest(group)}" if self._memory.is_used else "" for group in groups}
        known = {group: _Ties(*json.loads(text)) for group in groups if (text := self._memory.sealed(keys[group]))}
        self._division.export(new := [group for group in groups if group not in known])
        for group in new:
            units = self._subject(group).reading.units
            nodes = [node for unit in units for _, value in unit.bindings for node in walk(value)]
            known[group] = _Ties(self._division.strays(group), [*registries_filled(nodes)], [*registries_run(nodes)])
        self._memory.seal({keys[group]: json.dumps(known[group]) for group in new})
        return {group: known[group] for group in groups}


def _joined(ties: Mapping["Group", _Ties]) -> list["Group"]:
    """A registry joins those that use it only if some fill it and some run what it holds."""
    homes = {name: group for group in ties for name in group}
    active = {x for each in ties.values() for x in each.fills} & {x for each in ties.values() for x in each.runs}
    links: dict[object, list[object]] = {
        group: [*[homes[name] for name in each.units if name in homes], *active & {*each.fills, *each.runs}]
        for group, each in ties.items()
    }
    return [frozenset().union(*[each for each in own if isinstance(each, frozenset)]) for own in connected(links)]
