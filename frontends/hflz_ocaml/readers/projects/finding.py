"""Find the compiled units that a path stands for."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hflz.support.inputs import EXECUTABLES
from hflz_chc.support.source import InputError
from hflz_ocaml.readers.compiler.toolchain import Toolchain
from hflz_ocaml.readers.projects.compiled import Catalogue
from hflz_ocaml.readers.projects.dune_builds import DuneProject
from hflz_ocaml.readers.projects.dune_files import lists
from hflz_ocaml.readers.projects.freshness import original_of
from hflz_ocaml.readers.projects.installed import installed_from, library_in, unit_in
from hflz_ocaml.readers.projects.neighbours import with_neighbours
from hflz_ocaml.readers.projects.project import Project
from hflz_ocaml.readers.projects.workspace import Stanza, Workspace, builders_of, located, module_name, workspace_of


@contextmanager
def find(toolchain: Toolchain, name: str) -> Iterator[Project]:
    """Takes a `.ml`, a `.cmt`, a dune executable or a folder. Raises `InputError` if a typed tree is missing or stale.

    The project can be read until the context ends.
    """
    catalogue, path = Catalogue(toolchain), located(name)
    try:
        if project := _built(catalogue, path, name):
            yield project
        else:
            with with_neighbours(catalogue, path) as project:
                yield project
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}", error.filename or name) from error


def _built(catalogue: Catalogue, path: Path, name: str) -> Project | None:
    path = path.resolve() if path.resolve().suffix in (".cmt", *EXECUTABLES) else path
    if workspace := workspace_of(path):
        return _in_build_folder(catalogue, workspace, path, name)
    if path.is_dir():
        return _folder(catalogue, Workspace.around(path), path, name)
    if path.suffix == ".cmt":
        return unit_in(catalogue, path)
    if path.suffix in EXECUTABLES:
        return _executable(catalogue, Workspace.around(path.parent), path, name)
    if stanzas := builders_of(path):
        return _module(catalogue, stanzas[0], path)
    installed = installed_from(catalogue, path)
    return unit_in(catalogue, installed) if installed else None


def _in_build_folder(catalogue: Catalogue, workspace: Workspace, path: Path, name: str) -> Project:
    """It stands for its source."""
    own = workspace.root / path.relative_to(workspace.context)
    if path.suffix in EXECUTABLES:
        return _executable(catalogue, workspace, own, name)
    if path.is_dir():
        return _folder(catalogue, workspace, own, name)
    if path.suffix == ".cmt":
        stanzas = [each for each in workspace.stanzas(own.parents[2]) if each.objects == path.parent]
        (unit,) = catalogue.units([path.with_suffix("")])
        own = workspace.root / unit.code.source if unit.code else own.parents[2] / f"{path.stem.split('__')[-1]}.ml"
    else:
        stanzas = workspace.stanzas_over(own.parent)
        stanzas = [each for each in stanzas if _has_module(each, own)] or stanzas
    if not stanzas:
        raise InputError("no stanza of the dune project builds this file", name)
    return _module(catalogue, stanzas[0], original_of(own))


def _has_module(stanza: Stanza, file: Path) -> bool:
    return any(module_name(each.name.split("__")[-1]) == module_name(file) for each in stanza.objects.glob("*.cmt"))


def _module(catalogue: Catalogue, stanza: Stanza, file: Path) -> Project:
    project = DuneProject(catalogue, [stanza])
    project.choose_modules([file])
    return project


def _executable(catalogue: Catalogue, workspace: Workspace | None, path: Path, name: str) -> Project:
    for stanza in workspace.stanzas(path.parent) if workspace else ():
        if not stanza.is_library and path.stem in stanza.names:
            return _module(catalogue, stanza, path.with_suffix(".ml"))
    raise InputError("no dune file describes this executable", name)


def _folder(catalogue: Catalogue, workspace: Workspace | None, folder: Path, name: str) -> Project:
    """Its libraries, and those below it; or else its only executable."""
    trees = sorted(folder.glob("*.cmt"))
    if trees and (linked := workspace_of(target := trees[0].resolve())) and target.parent != folder:
        workspace, folder = linked, linked.root / target.parents[2].relative_to(linked.context)
    stanzas = _stanzas(workspace, folder) if workspace else []
    if workspace and not stanzas and (project := _part_of_stanza(catalogue, workspace, folder)):
        return project
    if not stanzas and trees:
        return library_in(catalogue, folder)
    if not stanzas and any(folder.glob("*.cmi")):
        raise InputError("this library has no typed trees (.cmt files); compile it with `-bin-annot`", name)
    if not stanzas:
        raise InputError("this folder has no dune library or executable, and no .cmt files; name a .ml file", name)
    executables = [(stanza, stanza.folder / f"{each}.exe") for stanza in stanzas for each in stanza.names]
    executables = [(stanza, path) for stanza, path in executables if not stanza.is_library]
    libraries = [each for each in stanzas if each.is_library and not _is_left_out(each)]
    names = ", ".join([os.path.relpath(path) for _, path in executables])
    if not libraries:
        chosen = [each for each in executables if each[0].form[0] not in ("test", "tests")] or executables
        if len(chosen) != 1:
            raise InputError(f"name one of the executables: {names}" if chosen else "dune builds nothing here", name)
        project = _module(catalogue, chosen[0][0], chosen[0][1].with_suffix(".ml"))
        project.facts["executable"] = os.path.relpath(chosen[0][1])
        names = ", ".join([os.path.relpath(each[1]) for each in executables if each != chosen[0]])
    else:
        project = DuneProject(catalogue, libraries)
        project.choose_libraries()
        project.facts["libraries" if len(libraries) > 1 else "library"] = ", ".join([x.names[0] for x in libraries])
    if names:
        project.facts["not covered unless named"] = names
    return project


def _part_of_stanza(catalogue: Catalogue, workspace: Workspace, folder: Path) -> Project | None:
    """The modules in a folder that a stanza further up includes."""
    for stanza in workspace.stanzas_over(folder):
        if files := [each for each in stanza.sources if each.is_relative_to(folder) and each.suffix != ".mli"]:
            project = DuneProject(catalogue, [stanza])
            project.choose_modules(files)
            return project
    return None


def _stanzas(workspace: Workspace, folder: Path) -> list[Stanza]:
    """Vendored code counts only if it is named."""
    inner = [
        each for each in workspace.below(folder) if workspace.is_vendored(folder) or not workspace.is_vendored(each)
    ]
    return [stanza for each in inner for stanza in workspace.stanzas(each)]


def _is_left_out(library: Stanza) -> bool:
    return bool(lists(library.form, "optional", "enabled_if")) and not any(library.objects.glob("*.cmi"))
