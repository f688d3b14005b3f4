"""Read the top level of a file."""

from functools import partial

from hflz_chc.support.source import Source
from hflz_ocaml.ir.contracts import Scopes, may_have_contracts
from hflz_ocaml.ir.core import Binder, Definition, Expression
from hflz_ocaml.ir.traversal import mentions
from hflz_ocaml.ir.types import Constructor, variables
from hflz_ocaml.ir.units import Export, Reading
from hflz_ocaml.readers.embedded.checking import Checker
from hflz_ocaml.readers.embedded.library import Library
from hflz_ocaml.readers.embedded.literals import Literals, line_ends
from hflz_ocaml.readers.embedded.parsing import parse_program, parts
from hflz_ocaml.readers.embedded.scopes import Module, Scope, mention
from hflz_ocaml.readers.embedded.structures import Reader


def read(source: Source, overflow: bool) -> Reading:
    library = Library(overflow)
    scope = Scope(library.meanings)
    reader = Reader(scope, checked=overflow, literals=Literals(line_ends(source)))
    reader.scopes = {} if may_have_contracts(source.encode()) else None
    definitions: list[Definition] = []
    ends: dict[Binder, int] = {}
    for node in parts(parse_program(source.encode())):
        definitions += (new := reader.item(node))
        if node.type == "value_definition":
            ends.update({binder: node.end_byte for definition in new for binder in definition.binders})
    if reader.has_lazy_patterns:
        from hflz_ocaml.readers.laziness import force_patterns

        definitions = force_patterns(definitions, library.lazy_value)
    inference = Checker()
    for definition in definitions:
        inference.define(definition)
    inference.place_formats(definitions)
    exports: dict[str, Export] = {}
    _add_values(scope.everything(), "", exports, inference)

    def exception(name: str) -> Constructor:
        found: Constructor = library.meanings(("constructor", name))[0]
        return found

    reading = Reading(definitions, exports, ends, library.versions, exception, partial(_standard, library))
    reading = reading._replace(internal=library.internal_value)
    return reading if reader.scopes is None else reading._replace(scopes=Scopes(library.meanings, reader.scopes))


def _standard(library: Library, path: str) -> Expression:
    (phrase,) = parts(parse_program(f"let _ = ( {path} )".encode()))
    (definition,) = Reader(Scope(library.meanings), checked=False).item(phrase)
    checker = Checker()
    checker.define(definition)
    checker.place_formats([definition])
    return definition.bindings[0][1]


def _add_values(module: Module, prefix: str, found: dict[str, Export], inference: Checker) -> None:
    for (space, name), meaning in dict(module.entries).items():
        if space == "value" and isinstance(meaning, Binder):
            found[prefix + name] = Export(meaning, meaning.type, meaning.generics)
        elif space == "value" and (use := mention(0, meaning)):
            (binder,) = mentions(use)
            inference.infer(mention(binder.at, meaning) or use)  # It must have the type that its signature gives it.
            found[prefix + name] = Export(binder, meaning.outside, variables([meaning.outside]))
        elif space == "module" and type(meaning) is Module:
            _add_values(meaning, f"{prefix}{name}.", found, inference)
