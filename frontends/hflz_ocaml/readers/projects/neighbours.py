"""A source file outside dune, with the files beside it that it mentions. They are typed in a temporary folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from hflz_chc.support.graphs import closure
from hflz_ocaml.readers.compiler.sources import compile_sources, needed
from hflz_ocaml.readers.projects.compiled import Catalogue, Compiled
from hflz_ocaml.readers.projects.installed import link_program
from hflz_ocaml.readers.projects.project import Project
from hflz_ocaml.readers.siblings import files_of


class _Copies(Project):
    """A line directive in each copy names the original."""

    def __init__(self, catalogue: Catalogue, originals: Path) -> None:
        super().__init__(catalogue)
        self._originals = originals

    def shown(self, compiled: Compiled, recorded: str) -> str:
        is_copy = recorded == compiled.source
        return os.path.relpath(self._originals / recorded) if is_copy else recorded


@contextmanager
def with_neighbours(catalogue: Catalogue, main: Path) -> Iterator[Project]:
    def mentioned(file: str) -> list[str]:
        return [each for name in needed(catalogue.toolchain, file) for each in files_of(name, os.path.dirname(file))]

    name = os.path.relpath(main)
    files = closure([name, *filter(os.path.isfile, [f"{name}i"])], mentioned)
    with TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        order = compile_sources(catalogue.toolchain, files, os.fspath(folder))
        project = _Copies(catalogue, main.parent)
        project.folders = [folder]
        interfaces = [unit for unit in catalogue.folder(folder).values() if not unit.code]
        project.own = [*interfaces, *catalogue.units([Path(each).with_suffix("") for each in order])]
        link_program(project, next(unit for unit in project.own if unit.stem.name == main.stem))
        project.facts["files"] = ", ".join(sorted(files))
        if len(project.roots) > 2:  # With fewer, there is only one.
            project.facts["order of linking"] = ", ".join([f"{Path(each.path).stem}.ml" for each in project.roots])
        yield project
