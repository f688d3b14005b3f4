"""The parts of what a path stands for. Nothing that a client does with one changes what the others do."""

import os
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple, TypeVar

from hflz_chc.source import Source
from hflz_ocaml.audit.sites import REGISTRIES
from hflz_ocaml.audit.subject import Subject, read_subject, subject_from
from hflz_ocaml.ir.core import Primitive, first_literal
from hflz_ocaml.ir.traversal import walk
from hflz_ocaml.readers.choice import project_in

_Known = TypeVar("_Known")


class Part(NamedTuple):
    """Only one of several has a `name`. Only a part of a library has a `digest`, of all that its subject rests on."""

    name: str
    digest: Callable[[], str] | None = None


WHOLE_PATH = Part("")


def parts_of(
    source: Source, reader: str | None, recall: Callable[[Part], _Known | None]
) -> Sequence[tuple[Part, Subject | _Known]]:
    """Each is read, unless `recall` has something in its place."""
    if not os.path.isdir(source.name):
        return [(WHOLE_PATH, read_subject(source, reader))]
    from hflz_ocaml.readers.projects.parts import Division
    from hflz_ocaml.readers.projects.project import Project

    def part(name: str, own: Project) -> Part:
        return Part(name, cache(partial(division.digest, own)))

    def read(own: Project) -> Subject:
        return subject_from(source, partial(own.read, for_clients=True))

    with project_in(source, reader) as project:
        if project.entry_prefixes != [""]:
            return [(WHOLE_PATH, read(project))]
        division = Division(project)
        if known := recall(whole := part("", project)):
            return [(whole, known)]
        parts = {part(name, own): own for name, own in division.parts.items()}
        recalled = {each: recall(each) for each in parts}
        project.export([own for each, own in parts.items() if not recalled[each]])
        found = list[tuple[Part, Subject | _Known]]()
        for each, own in parts.items():
            found.append((each, outcome := recalled[each] or read(own)))
            if isinstance(outcome, Subject) and (not division.is_closed(own) or _registers_code(outcome)):
                return [(whole, read(project))]
        return found or [(whole, read(project))]


def _registers_code(subject: Subject) -> bool:
    nodes = (node for unit in subject.reading.units for _, value in unit.bindings for node in walk(value))
    return any(first_literal(x) in REGISTRIES for x in nodes if isinstance(x, Primitive) and x.name == "once")
