"""Divides libraries into parts whose code has nothing in common but the standard library."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from functools import cache, cached_property
from pathlib import Path

from hflz_chc.graphs import components
from hflz_ocaml.ir.contracts import may_have_contracts
from hflz_ocaml.readers.projects.compiled import Unit
from hflz_ocaml.readers.projects.project import Project

_STANDARD = re.compile(r"Stdlib(__\w+)?|Camlinternal\w+")


class Division:
    """Of a project that stands for whole libraries. Its `parts` are projects too, by the names of their first units."""

    def __init__(self, project: Project) -> None:
        self._project = project
        stems = [Path(root.path).with_suffix("") for root in project.roots]
        known = {unit.stem: unit for unit in project.own}
        known |= {unit.stem: unit for unit in project.catalogue.units([each for each in stems if each not in known])}
        self._units = {unit.name: unit for unit in known.values()}
        self._stems = {unit.stem: name for name, unit in self._units.items()}
        self._roots = {root.path: known[stem].name for root, stem in zip(project.roots, stems, strict=True)}
        self._wrappers = {name for name, unit in self._units.items() if _only_names_modules(unit)}
        self._installed, self._files = cache(self._installed_with), cache(self._files_of)

    @cached_property
    def parts(self) -> dict[str, Project]:
        """None, if it does not fall apart. A contract may name any module, so code with contracts does not."""
        groups = [each for each in self._groups() if not each.isdisjoint(self._roots.values())]
        if len(groups) < 2 or any(self._files(name)[1] for name in self._units):
            return {}
        return {min(each): self._part(each) for each in groups}

    def _groups(self) -> list[set[str]]:
        links: dict[object, list[object]] = defaultdict(list)
        for name in [each for each in (*self._roots.values(), *self._units) if each not in self._wrappers]:
            for other in [name, *self._neighbours(self._units[name])]:
                links[name].append(other)
                links[other].append(name)
        return [{name for name in self._units if name in group} for group in map(set, components(links))]

    def _neighbours(self, unit: Unit) -> Iterator[object]:
        """The units that it names, and the installed libraries whose state it may reach."""
        for outer, _, inner in [path.partition(".") for path in unit.aliases.values()]:
            if outer in self._wrappers and (name := self._units[outer].aliases.get(inner.partition(".")[0])):
                yield name
        facts = self._project.catalogue.facts([part.path for part in unit.parts])
        for name in sorted({name for each in facts for name in each["imports"]} - self._wrappers):
            if name in self._units:
                yield name
            elif not _STANDARD.fullmatch(name):
                yield from self._installed(name)

    def _installed_with(self, name: str) -> list[object]:
        project, stem = self._project, self._project.stem_of(name)
        if not stem or stem.parent == project.catalogue.standard_library:
            return [name]
        needed = {each.folder for each in project.packages.needed_by([stem.parent])}
        return [stem.parent, *sorted(needed - {project.catalogue.standard_library})]

    def _part(self, names: set[str]) -> Project:
        """Its wrappers are hidden, since they show the other parts too. Its own modules have their names anyway."""
        wrappers = {each for name in names for each in self._units[name].imports if each in self._wrappers}
        part, whole = copy(self._project), self._project
        roots = [(root, self._roots[root.path]) for root in whole.roots]
        part.roots = [
            root._replace(is_visible=root.is_visible and name in names)
            for root, name in roots
            if name in names or name in wrappers
        ]
        part.own = [unit for unit in whole.own if unit.name in names or unit.name in wrappers]
        return part

    def is_closed(self, part: Project) -> bool:
        """Whether its reading has kept to its own units. Imports do not show an alias that goes through a wrapper."""
        names = {self._stems.get(each.with_suffix("")) for each in part.loaded}
        return names <= {None, *self._names(part)}

    def _names(self, part: Project) -> list[str]:
        return sorted({*[self._roots[root.path] for root in part.roots], *[unit.name for unit in part.own]})

    def digest(self, part: Project) -> str:
        """Of all that a reading of it depends on, with the names that its files have in reports."""
        words = self._surroundings, os.getcwd(), part.roots, [self._files(name)[0] for name in self._names(part)]
        return hashlib.sha256(ascii(words).encode()).hexdigest()

    def _files_of(self, name: str) -> tuple[Sequence[object], bool]:
        """The digests of a unit's compiled files and sources, and whether those may have contracts."""
        project, unit = self._project, self._units[name]
        shown = [Path(project.shown(part, part.source)) for part in unit.parts]
        sources = dict.fromkeys([*shown, *[each.with_suffix(".mli") for each in shown if each.name]])
        compiled = [unit.file(".cmi"), *[part.path for part in unit.parts]]
        contents = {file: _content(file) for file in (*compiled, *sources)}
        digests = [(os.fspath(file), data and hashlib.sha256(data).digest()) for file, data in contents.items()]
        return digests, any(may_have_contracts(contents[each] or b"") for each in sources)

    @cached_property
    def _surroundings(self) -> str:
        """The compiler and the installed libraries. Any change of a file changes the time of its status."""
        project = self._project
        folders = [project.catalogue.standard_library, *filter(project.is_installed, project.folders)]
        words = project.catalogue.toolchain, [sorted(_statuses(each)) for each in folders]
        return hashlib.sha256(ascii(words).encode()).hexdigest()


def _only_names_modules(unit: Unit) -> bool:
    """Whether it is a module of aliases that dune has generated."""
    return bool(unit.code and unit.code.source.endswith(".ml-gen") and all(map(_STANDARD.fullmatch, unit.imports)))


def _content(file: Path) -> bytes | None:
    with suppress(OSError):
        return file.read_bytes()
    return None


def _statuses(folder: Path) -> Iterable[tuple[str, int, int, int]]:
    for entry in list(os.scandir(folder)):
        if entry.is_file():
            status = entry.stat()
            yield entry.path, status.st_size, status.st_mtime_ns, status.st_ctime_ns
