"""Choose the reader. The compiler starts here, before the imports that the rest of the front end needs."""

import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from hflz.support.inputs import is_whole
from hflz_chc.support.source import InputError, Source
from hflz_ocaml.readers.compiler.exported import Export
from hflz_ocaml.readers.compiler.toolchain import Toolchain, Unavailable, toolchain

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from hflz_ocaml.ir.places import Places
    from hflz_ocaml.ir.units import Reading
    from hflz_ocaml.readers.projects.project import Project

Reader = Callable[["Places", bool], "Reading"]
"""Takes the places of the source, and whether arithmetic must not overflow. It is called once."""

READERS = ("compiler", "embedded")
_INSTALL = "install OCaml 4.13 to 5.4 with opam, or as the package `ocaml` of your system"
_MAGIC = "Caml1999"
_IN_DUNE = (".ml", ".mli", ".mll", ".mly")


def begin(source: Source, name: str | None, for_clients: bool = False) -> Reader:
    """Without a `name`, the compiler reads wherever there is one that works.

    A reading `for_clients` has each export once, and those of functors too.
    """
    _check_name(name)
    if kind := kind_of_project(source):
        return partial(_read_project, _toolchain_for(kind, source, name), for_clients)
    if source.text.startswith(_MAGIC):
        raise InputError("a .cmt must be given as a file, since the units that it uses are beside it", source.name)
    if source.text.startswith("\x7fELF"):
        raise InputError("this is a binary; name its main .ml file, or its .exe in the dune project", source.name)
    if not source.text.strip():  # What a failed command leaves in a pipe must not pass for a safe program.
        raise source.error(0, "the input is empty")
    return partial(_read_alone_or_not, _begin_script(source, name, for_clients), name, for_clients)


def project_in(folder: Source, name: str | None) -> "AbstractContextManager[Project]":
    from hflz_ocaml.readers.projects.finding import find

    _check_name(name)
    return find(_toolchain_for("a folder", folder, name), folder.name)


def _check_name(name: str | None) -> None:
    if name not in (None, *READERS):
        raise InputError(f"there is no reader '{name}'; choose from {', '.join(READERS)}")


def _begin_script(source: Source, name: str | None, for_clients: bool) -> Reader:
    if name == "embedded":
        return partial(_read_embedded, "so leave out `--reader embedded`")
    try:
        found = _toolchain_for("this", source, name) if name else toolchain(insists=False)
    except Unavailable as reason:
        return partial(_read_embedded, f"but {reason}; {_INSTALL}")
    return partial(_read_script, found, Export(found, "script", source), name is None, for_clients)


def _read_embedded(advice: str, places: "Places", overflow: bool) -> "Reading":
    from hflz_ocaml.ir.core import ProgramError, Unsupported
    from hflz_ocaml.readers.embedded.top_level import read

    try:
        return read(places.source, overflow)
    except Unsupported as lack:
        message = f"{lack.message} by the embedded reader: the file needs the OCaml compiler, {advice}"
        raise ProgramError(lack.at, message) from None


def _read_script(
    toolchain: Toolchain, export: Export, is_default: bool, for_clients: bool, places: "Places", overflow: bool
) -> "Reading":
    from hflz_ocaml.readers.compiler.units import read_script

    tree = export.tree()
    if is_default and "Integer literal exceeds" in str(tree.header.get("error")):
        return _read_embedded("which has no unbounded literals", places, overflow)
    return read_script(toolchain, tree, places, overflow, for_clients)


def kind_of_project(source: Source) -> str | None:
    """`None` for a script, which costs only a look for its `.mli` and for a dune file in each folder above it."""
    if is_whole(source.name):
        return "a folder" if os.path.isdir(source.name) else "compiled code"
    if not source.name.endswith(_IN_DUNE) or not os.path.isfile(source.name):
        return None
    folder = os.path.realpath(os.path.dirname(source.name))
    while not os.path.isfile(os.path.join(folder, "dune")) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    if os.path.isfile(os.path.join(folder, "dune")) or "_build" in os.path.abspath(source.name):
        from hflz_ocaml.readers.projects.workspace import builders_of, located, workspace_of

        if builders_of(path := located(source.name)) or workspace_of(path):
            return "a file of a dune project"
    return "a file with an .mli" if source.name.endswith(".ml") and os.path.isfile(f"{source.name}i") else None


def _toolchain_for(kind: str, source: Source, name: str | None) -> Toolchain:
    if name == "embedded":
        raise InputError(f"only the compiler can read {kind}: leave out `--reader embedded`", source.name)
    try:
        return toolchain()
    except Unavailable as reason:
        raise InputError(f"{kind} needs the OCaml compiler, but {reason}; {_INSTALL}", source.name) from None


def _read_alone_or_not(
    script: Reader, name: str | None, for_clients: bool, places: "Places", overflow: bool
) -> "Reading":
    """The files beside a script count only if it is no program without them."""
    from hflz_ocaml.ir.core import ProgramError

    try:
        return script(places, overflow)
    except ProgramError as error:
        from hflz_ocaml.readers.siblings import is_standard, namesakes

        neighbours, complaint = namesakes(places.source), error
    own = [file for module, file in neighbours.items() if not is_standard(module)]
    if not neighbours and not _may_be_installed(places.source.name):
        raise complaint
    try:
        kind = f"a program that uses {', '.join(own)}"
        return _read_project(_toolchain_for(kind, places.source, name), for_clients, places, overflow)
    except InputError:
        if own:
            raise
    raise complaint


def _may_be_installed(file: str) -> bool:
    from hflz_ocaml.readers.projects.findlib import meta_over
    from hflz_ocaml.readers.projects.workspace import located

    return os.path.isfile(file) and meta_over(located(file).parent) is not None


def _read_project(toolchain: Toolchain, for_clients: bool, places: "Places", overflow: bool) -> "Reading":
    from hflz_ocaml.readers.projects.finding import find

    with find(toolchain, places.source.name) as project:
        return project.read(places, overflow, for_clients)
