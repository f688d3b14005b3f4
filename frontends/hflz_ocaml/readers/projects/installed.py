"""Compiled files that no dune project is known for: the folder of an installed library, or a single `.cmt`."""

import os
import re
from pathlib import Path

from hflz_chc.support.graphs import closure
from hflz_chc.support.source import InputError
from hflz_ocaml.readers.compiler.units import Root
from hflz_ocaml.readers.projects.compiled import Catalogue, Compiled, Unit, stem_of
from hflz_ocaml.readers.projects.project import Project, client_path, library_roots
from hflz_ocaml.readers.projects.workspace import module_name

_MODULE_PATH = re.compile(r"[A-Z][\w'.]*")
"""A file such as `my-tool.ml` compiles, but no client can name it."""


class _Loose(Project):
    """What a Makefile or a command has compiled. The sources may have changed since."""

    def source_of(self, compiled: Compiled) -> Path:
        beside = compiled.source_beside
        return beside if beside.is_file() else Path(compiled.builddir, compiled.source)

    def shown(self, compiled: Compiled, recorded: str) -> str:
        is_own = recorded == compiled.source and not self.is_installed(compiled.path.parent)
        return os.path.relpath(self.source_of(compiled)) if is_own else super().shown(compiled, recorded)

    def gather(self, start: list[Unit]) -> None:
        """Find and check the units that these depend on."""
        found, waiting = {unit.name: unit for unit in start}, start
        while waiting:
            self.check_readable(waiting)
            parts = [part for unit in waiting for part in unit.parts]
            self.search([each for part in parts for each in self.included_by(part, _folder_of_compilation(part))])
            names = sorted({name for unit in waiting for name in unit.imports} - found.keys())
            stems = [stem for name in names if (stem := stem_of(name, self.folders))]
            waiting = self.catalogue.units([stem for stem in stems if not self.is_installed(stem.parent)])
            found.update({unit.name: unit for unit in waiting})
        self.own = closure(start, lambda unit: [found[name] for name in unit.imports if name in found])
        for part in [part for unit in self.own for part in unit.parts]:
            if (source := self.source_of(part)).is_file() and not part.is_made_from(source):
                raise self.stale(source, "this file has changed since it was compiled", part.path)


def _folder_of_compilation(compiled: Compiled) -> Path:
    """The files may have been moved since."""
    inner = Path(os.path.normpath(compiled.source)).parent.parts
    is_beside = compiled.source_beside.is_file() and compiled.path.parts[-1 - len(inner) : -1] == inner
    return compiled.path.parents[len(inner)] if is_beside else Path(compiled.builddir)


def library_in(catalogue: Catalogue, folder: Path) -> Project:
    """The units in the folder itself. A subfolder is another library."""
    units, project = catalogue.folder(folder), Project(catalogue)
    project.check_readable(units.values())
    if project.is_installed(folder):
        project.search([folder])
        ordered = closure(units.values(), lambda unit: [units[name] for name in unit.imports if name in units])
    else:
        project = _Loose(catalogue)
        project.search([folder])
        project.gather(list(units.values()))
        ordered = project.own
    project.roots, project.entry_prefixes = library_roots(ordered, units), [""]
    return project


def unit_in(catalogue: Catalogue, file: Path) -> Project:
    """An installed unit is a module of a library. Any other is a program, and the units that it needs run first."""
    (unit,), project = catalogue.units([file.with_suffix("")]), Project(catalogue)
    project.check_readable([unit])
    if not unit.code:
        raise InputError("this is not the typed tree of an implementation", os.path.relpath(file))
    if project.is_installed(file.parent):
        project.search([file.parent])
        outer = ["__".join(unit.name.split("__")[:length]) for length in range(1, unit.name.count("__") + 1)]
        around = catalogue.units([stem for name in outer if (stem := stem_of(name, [file.parent]))])
        prefix = f"{client_path(unit.name, {each.name: each for each in around}) or unit.name}."
        project.roots, project.entry_prefixes = [Root(os.fspath(file), prefix)], [prefix]
        return project
    project = _Loose(catalogue)
    project.search([file.parent])
    project.gather([unit])
    project.links_all = "-linkall" in unit.code.arguments and "-c" not in unit.code.arguments
    link_program(project, unit)
    return project


def link_program(project: Project, main: Unit) -> None:
    """All the project's own units run. With an interface, the `main` one is called by what that exports."""
    others = [Root(os.fspath(unit.code.path), None) for unit in project.own if unit.code and unit is not main]
    path = client_path(main.name, {unit.name: unit for unit in project.own}) or main.name
    prefix = f"{path}." if _MODULE_PATH.fullmatch(path) else ""
    project.roots = [*others, Root(os.fspath(main.file(".cmt")), client_prefix=prefix)]
    project.entry_prefixes = [""] if main.interface else None


def installed_from(catalogue: Catalogue, source: Path) -> Path | None:
    """The typed tree that was installed along with a source file."""
    if not Project(catalogue).is_installed(source.parent):
        return None
    named = [
        each for each in source.parent.glob("*.cmt") if module_name(each.name.split("__")[-1]) == module_name(source)
    ]
    units = catalogue.units([each.with_suffix("") for each in sorted(named)])
    return next((unit.code.path for unit in units if unit.code and unit.code.is_made_from(source)), None)
