"""Say how to build a project again from its sources, without dune and away from its folders."""

import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from hflz_chc.support.graphs import closure
from hflz_ocaml.ir.builds import Recipe, SourceFile
from hflz_ocaml.readers.compiler.units import Root
from hflz_ocaml.readers.projects.compiled import Catalogue, Compiled, Unit, stem_of
from hflz_ocaml.readers.projects.findlib import Package

_TREE = b"Caml1999"
_FLAGS = ("-no-alias-deps", "-no-app-funct", "-noassert", "-nolabels", "-nopervasives", "-rectypes")
_FLAGS_WITH_VALUES = ("-open", "-pp", "-ppx")
_DISTRIBUTED = {"Unix": "unix", "UnixLabels": "unix", "Str": "str"}


def source_file(unit: Unit, compiled: Compiled, source: Path) -> SourceFile | None:
    """A line directive gives it the name under which it was compiled."""
    if not compiled.is_made_from(source):
        return None
    if not (content := source.read_bytes()).startswith(_TREE):
        content = os.fsencode('# 1 "{}"\n'.format(re.sub(r'["\r\n]', "?", compiled.source))) + content
    flags = [each for each in compiled.arguments if each in _FLAGS]
    flags += [word for flag in _FLAGS_WITH_VALUES for value in compiled.after(flag) for word in (flag, value)]
    return SourceFile(unit.stem.name + (".ml" if compiled is unit.code else ".mli"), content, flags)


class Rebuilder(NamedTuple):
    """`files` has the sources of the `own` units, and `shown` has the typed tree for each file name of reports."""

    catalogue: Catalogue
    roots: Sequence[Root]
    own: Sequence[Unit]
    files: Mapping[Path, SourceFile | None]
    libraries: Callable[[], Sequence[Package]]
    stubs: Sequence[Path]
    shown: Mapping[str, Compiled]

    def recipe(self, wanted: Collection[str], is_called: bool) -> Recipe:
        """Installed libraries are linked as they are, unless a file of theirs is `wanted`."""
        packages, files, units = self.libraries(), dict(self.files), list(self.own)
        standard = self.catalogue.standard_library.resolve()
        folders = [each for package in packages for each in (package.folder, package.folder / ".private")]
        folders = [each for each in dict.fromkeys(folders) if each.is_dir() and each != standard]
        untouched = [name for name in wanted if name in self.shown and self.shown[name].path not in files]
        installed = self._installed(folders) if untouched else []
        more = {part.path: source_file(unit, part, part.source_beside) for unit in installed for part in unit.parts}
        if installed and all(more.values()) and all(unit.parts for unit in installed):
            files, units, untouched = {**more, **files}, [*installed, *units], []
        else:
            installed = []
        untouched += [part.source for unit in self.own for part in unit.parts if not files[part.path]]
        main = next((Path(root.path) for root in self.roots if root.prefix == ""), None)
        if main and is_called and any(root.ignores_interface for root in self.roots):
            del files[main.with_suffix(".cmti")]
        linked = [unit.code.path for unit in installed if unit.code] + [Path(root.path) for root in self.roots]
        distributed = sorted(
            {
                _DISTRIBUTED[name]
                for unit in (*units, *self._installed_roots())
                for name in unit.imports
                if name in _DISTRIBUTED
            }
        )
        archives = [*distributed, *[name for package in packages for name in package.archives]]
        return Recipe(
            [file for part in _in_order(units) if (file := files.get(part.path))],
            [file.name for path in dict.fromkeys(linked) if (file := files.get(path))],
            [unit.name for unit in self.own if unit.name == "Dune__exe"]
            + [unit.name for unit in self.own if unit.code and unit.code.path == main],
            [unit.name for unit in self._installed_roots()],
            [*map(os.fspath, folders), *[f"+{each}" for each in distributed]],
            list(dict.fromkeys(archives)),
            [SourceFile(each.name, each.read_bytes()) for each in self.stubs],
            untouched,
        )

    def _installed_roots(self) -> list[Unit]:
        own = {unit.stem for unit in self.own}
        return self.catalogue.units(
            [stem for root in self.roots if (stem := Path(root.path).with_suffix("")) not in own]
        )

    def _installed(self, folders: Sequence[Path]) -> list[Unit]:
        own = {unit.name for unit in self.own}
        found: dict[str, Unit] = {}
        waiting = [*self.own, *self._installed_roots()]
        found.update({unit.name: unit for unit in waiting if unit.name not in own})
        while waiting:
            names = sorted({name for unit in waiting for name in unit.imports} - own - found.keys())
            waiting = self.catalogue.units([stem for name in names if (stem := stem_of(name, folders))])
            found.update({unit.name: unit for unit in waiting})
        return closure(found.values(), lambda unit: [found[name] for name in unit.imports if name in found])


def _in_order(units: Sequence[Unit]) -> list[Compiled]:
    """Each after the files that give the interfaces that it needs."""
    parts = {part.path: part for unit in units for part in unit.parts}
    giving = {unit.name: unit.parts[0].path for unit in units if unit.parts}
    return [parts[path] for path in closure(parts, lambda path: filter(None, map(giving.get, parts[path].imports)))]
