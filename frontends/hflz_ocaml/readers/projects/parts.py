"""Divides libraries into parts whose code has nothing in common but the standard library."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import copy
from functools import cache, cached_property
from pathlib import Path

from hflz_chc.support.graphs import connected
from hflz_ocaml.ir.contracts import may_have_contracts
from hflz_ocaml.readers.projects.compiled import Unit
from hflz_ocaml.readers.projects.project import Project

Group = frozenset[str]
"""The names of some units."""

_STANDARD = re.compile(r"Stdlib(__\w+)?|Camlinternal\w+")


class Division:
    """Of a project that stands for whole libraries. Each group of its units is a `project` too."""

    def __init__(self, project: Project) -> None:
        self._project = project
        stems = [Path(root.path).with_suffix("") for root in project.roots]
        known = {unit.stem: unit for unit in project.own}
        known |= {unit.stem: unit for unit in project.catalogue.units([each for each in stems if each not in known])}
        self._units = {unit.name: unit for unit in known.values()}
        self._stems = {unit.stem: name for name, unit in self._units.items()}
        self._roots = {known[stem].name: position for position, stem in enumerate(stems)}
        self._wrappers = {name for name, unit in self._units.items() if _only_names_modules(unit)}
        self._installed = cache(self._installed_with)
        self.project = cache(self._project_of)

    @cached_property
    def groups(self) -> list[Group]:
        """By their imports. A contract may name any module, so code with contracts is not divided."""
        names = [each for each in (*self._roots, *self._units) if each not in self._wrappers]
        links: dict[object, list[object]] = {name: [*self._neighbours(self._units[name])] for name in names}
        groups = [frozenset(self._units.keys() & own) for own in connected(links)]
        groups = [each for each in groups if not self._roots.keys().isdisjoint(each)]
        is_whole = len(groups) < 2 or any(map(self._has_contracts, self._units.values()))
        return [frozenset(self._units)] if is_whole else groups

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

    def _with_wrappers(self, group: Group) -> Group:
        return group.union(*[self._wrappers.intersection(self._units[name].imports) for name in group])

    def _project_of(self, group: Group) -> Project:
        """Its wrappers are hidden, since they show the other groups too. Its own modules have their names anyway."""
        part, whole, names = copy(self._project), self._project, self._with_wrappers(group)
        roots = sorted([(self._roots[name], name) for name in names if name in self._roots])
        part.roots = [whole.roots[x]._replace(is_visible=whole.roots[x].is_visible and y in group) for x, y in roots]
        part.own = [unit for unit in whole.own if unit.name in names]
        return part

    def export(self, groups: Iterable[Group]) -> None:
        """It is quicker to get the trees of several at once."""
        self._project.export(map(self.project, groups))

    def strays(self, group: Group) -> list[str]:
        """The other units that its reading has needed. Imports do not show an alias that goes through a wrapper."""
        stems = {each.with_suffix("") for each in self.project(group).loaded}
        return sorted({self._stems[each] for each in stems if each in self._stems} - group - self._wrappers)

    def _has_contracts(self, unit: Unit) -> bool:
        shown = [Path(self._project.shown(part, part.source)) for part in unit.parts]
        sources = {*shown, *[each.with_suffix(".mli") for each in shown if each.name]}
        return any(may_have_contracts(_content(each) or b"") for each in sources)


def _only_names_modules(unit: Unit) -> bool:
    """Whether it is a module of aliases that dune has generated."""
    return bool(unit.code and unit.code.source.endswith(".ml-gen") and all(map(_STANDARD.fullmatch, unit.imports)))


def _content(file: Path) -> bytes | None:
    with suppress(OSError):
        return file.read_bytes()
    return None
