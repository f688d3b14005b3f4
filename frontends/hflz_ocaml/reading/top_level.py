"""A whole file."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from hflz_chc.source import Source
from hflz_ocaml.core import Binder, Definition, ProgramError
from hflz_ocaml.reading.library import Library
from hflz_ocaml.reading.literals import Literals, line_ends
from hflz_ocaml.reading.parsing import parse_program, parts
from hflz_ocaml.reading.scopes import Exported, Key, Module, Refused, Scope, mention
from hflz_ocaml.reading.structures import Reader


class TopLevel(NamedTuple):
    """`visible` holds the program's own values that can be named after its end, by path.

    `ends` has the byte offset at which the phrase that defines a variable ends.
    """

    definitions: Sequence[Definition]
    visible: Mapping[str, Binder | Exported]
    ends: Mapping[Binder, int]
    outside_modules: set[Binder]
    library: Library


def read(source: Source, overflow: bool) -> TopLevel:
    library = Library(overflow)
    scope = Scope(_outside(source.name, library))
    reader = Reader(scope, checked=overflow, literals=Literals(line_ends(source)))
    definitions: list[Definition] = []
    ends: dict[Binder, int] = {}
    outside: set[Binder] = set()
    for node in parts(parse_program(source.encode())):
        definitions += (new := reader.item(node))
        bound = [binder for definition in new for binder in definition.binders]
        ends.update(dict.fromkeys(bound, node.end_byte))
        outside.update(bound if node.type == "value_definition" else ())
    visible: dict[str, Binder | Exported] = {}
    _add_values(scope.everything(), "", visible)
    return TopLevel(definitions, visible, ends, outside, library)


def _outside(file: str, library: Library) -> Callable[[Key], list[Any]]:
    """What the names mean that the file does not define. In a dune project, its neighbours hide library modules."""
    if not _below_dune_file(file):
        return library.meanings
    from hflz_ocaml.reading.projects import Project

    project = Project(file)
    project.check_flags()

    def meanings(key: Key) -> list[Any]:
        module = key[1] if key[0] == "module" else "Stdlib"
        if not (path := project.neighbour(module)):
            return library.meanings(key)
        message = f"in this dune project `{module}` comes from {path}; reading several files is not supported"
        if key[0] != "module":
            raise ProgramError(0, message)
        return [Refused(message)]

    return meanings


def _below_dune_file(file: str) -> bool:
    path = os.path.abspath(file)
    while path != (path := os.path.dirname(path)):
        if os.path.isfile(os.path.join(path, "dune")):
            return os.path.isfile(file)
    return False


def _add_values(module: Module, prefix: str, found: dict[str, Binder | Exported]) -> None:
    for (space, name), meaning in dict(module.entries).items():
        if space == "value" and mention(0, meaning):
            found[prefix + name] = meaning
        elif space == "module" and type(meaning) is Module:
            _add_values(meaning, f"{prefix}{name}.", found)
