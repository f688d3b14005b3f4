"""Choose the reader. The compiler starts here, before the imports that the rest of the front end needs."""

import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from hflz_chc.source import InputError, Source
from hflz_ocaml.readers.compiler.exported import Export
from hflz_ocaml.readers.compiler.toolchain import Toolchain, Unavailable, toolchain

if TYPE_CHECKING:
    from hflz_ocaml.ir.places import Places
    from hflz_ocaml.ir.units import Reading

Reader = Callable[["Places", bool], "Reading"]
"""Takes the places of the source, and whether arithmetic must not overflow. It is called once."""

READERS = ("compiler", "embedded")
_INSTALL = "install OCaml 4.13 to 5.4 with opam, or as the package `ocaml` of your system"
_MAGIC = "Caml1999"


def is_compiled(source: Source) -> bool:
    return source.text.startswith(_MAGIC) or source.name.endswith(".cmt")


def begin(source: Source, name: str | None) -> Reader:
    """Without a `name`, the compiler reads wherever there is one that works."""
    if name not in (None, *READERS):
        raise InputError(f"there is no reader '{name}'; choose from {', '.join(READERS)}")
    if is_compiled(source):
        if name == "embedded":
            raise InputError("only the compiler can read a .cmt: leave out `--reader embedded`", source.name)
        if not os.path.isfile(source.name):
            raise InputError("a .cmt must be given as a file, since the units that it uses are beside it", source.name)
        return partial(_read_compiled, required_toolchain(source))
    return _begin_script(source, name)


def _begin_script(source: Source, name: str | None) -> Reader:
    if name == "embedded":
        return partial(_read_embedded, "so leave out `--reader embedded`")
    try:
        found = required_toolchain(source) if name else toolchain(insists=False)
    except Unavailable as reason:
        return partial(_read_embedded, f"but {reason}; {_INSTALL}")
    return partial(_read_script, found, Export(found, "script", source), name is None)


def required_toolchain(source: Source) -> Toolchain:
    try:
        return toolchain()
    except Unavailable as reason:
        raise InputError(f"this needs the OCaml compiler, but {reason}; {_INSTALL}", source.name) from None


def _read_embedded(advice: str, places: "Places", overflow: bool) -> "Reading":
    from hflz_ocaml.ir.core import ProgramError, Unsupported
    from hflz_ocaml.readers.embedded.top_level import read

    try:
        return read(places.source, overflow)
    except Unsupported as lack:
        message = f"{lack.message} by the embedded reader: the file needs the OCaml compiler, {advice}"
        raise ProgramError(lack.at, message) from None


def _read_script(toolchain: Toolchain, export: Export, is_default: bool, places: "Places", overflow: bool) -> "Reading":
    from hflz_ocaml.readers.compiler.units import read_script

    tree = export.tree()
    if is_default and "Integer literal exceeds" in str(tree.header.get("error")):
        return _read_embedded("which has no unbounded literals", places, overflow)
    return read_script(toolchain, tree, places, overflow)


def _read_compiled(toolchain: Toolchain, places: "Places", overflow: bool) -> "Reading":
    from hflz_ocaml.readers.compiler.units import Root, read_units

    return read_units(toolchain, [Root(places.source.name)], (), places, overflow)
