"""The parts of what a path stands for. Nothing that a client does with one changes what the others do."""

import os
from collections.abc import Collection, Mapping
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from hflz_chc.support.graphs import connected
from hflz_chc.support.source import Source
from hflz_ocaml.audit.verdicts.sites import registries_filled, registries_run
from hflz_ocaml.audit.verdicts.subject import Subject, read_subject, subject_from
from hflz_ocaml.ir.traversal import walk
from hflz_ocaml.readers.choice import project_in

if TYPE_CHECKING:
    from hflz_ocaml.readers.projects.parts import Division, Group


class _Ties(NamedTuple):
    """What only reading shows: other `units` that an alias leads to, and the registries of the standard library."""

    units: Collection[str]
    fills: Collection[str]
    runs: Collection[str]


def parts_of(source: Source, reader: str | None) -> dict[str, Subject]:
    """Only a part of a folder of libraries has a name."""
    if not os.path.isdir(source.name):
        return {"": read_subject(source, reader)}
    from hflz_ocaml.readers.projects.parts import Division

    with project_in(source, reader) as project:
        if project.entry_prefixes != [""] or not project.roots:
            return {"": subject_from(source, partial(project.read, for_clients=True))}
        return _divided(source, Division(project))


def _divided(source: Source, division: "Division") -> dict[str, Subject]:
    @cache
    def subject(group: "Group") -> Subject:
        return subject_from(source, partial(division.project(group).read, for_clients=True))

    @cache
    def ties(group: "Group") -> _Ties:
        nodes = [node for unit in subject(group).reading.units for _, value in unit.bindings for node in walk(value)]
        return _Ties(division.strays(group), [*registries_filled(nodes)], [*registries_run(nodes)])

    division.export(groups := division.groups)
    while len(groups) > 1 and len(joined := _joined({each: ties(each) for each in groups})) < len(groups):
        groups = joined
    return {min(group): subject(group) for group in groups}


def _joined(ties: Mapping["Group", _Ties]) -> list["Group"]:
    """A registry joins those that use it only if some fill it and some run what it holds."""
    homes = {name: group for group in ties for name in group}
    active = {x for each in ties.values() for x in each.fills} & {x for each in ties.values() for x in each.runs}
    links: dict[object, list[object]] = {
        group: [*[homes[name] for name in each.units if name in homes], *active & {*each.fills, *each.runs}]
        for group, each in ties.items()
    }
    return [frozenset().union(*[each for each in own if isinstance(each, frozenset)]) for own in connected(links)]
