"""The standard library: `builtins.py`, the predefined types, and the model in `stdlib/`, read as far as it is used."""

import os
from functools import partial
from typing import Any

from tree_sitter import Node

from hflz_ocaml import predefined
from hflz_ocaml.core import (
    Definition,
    Expression,
    Function,
    LibraryFunction,
    Named,
    Use,
    nest,
    patterns,
    subpatterns,
    walk,
)
from hflz_ocaml.platforms import VERSIONS
from hflz_ocaml.reading import builtins
from hflz_ocaml.reading.annotations import TypeReader, abbreviation, constructor_entries
from hflz_ocaml.reading.availability import versions_with
from hflz_ocaml.reading.labelled import LABELS, with_labels
from hflz_ocaml.reading.parsing import name, parse, parts
from hflz_ocaml.reading.scopes import Abbreviation, Builtin, Key, Modelled, Module, Scope
from hflz_ocaml.reading.structures import Reader
from hflz_ocaml.types import BOOL, CHAR, INT, STRING, UNIT, Type, array_of

_MODEL = os.path.join(os.path.dirname(os.path.dirname(__file__)), "stdlib")


def _predefined() -> Scope:
    scope, element = Scope(lambda key: []), Type()
    for spelling, type in {"int": INT, "bool": BOOL, "char": CHAR, "string": STRING, "unit": UNIT}.items():
        scope.define("type constructor", spelling, Abbreviation((), type))
    scope.define("type constructor", "array", Abbreviation([element], array_of(element)))
    for declaration in predefined.LIST, predefined.OPTION, predefined.REF, predefined.EXCEPTIONS:
        scope.define("type constructor", declaration.name, abbreviation(declaration))
        constructor_entries(declaration, scope)
    for constructor in predefined.BUILT_IN_EXCEPTIONS:
        scope.define("constructor", constructor.name, constructor)
    scope.open(_builtins(""), exported=True)
    return scope


def _builtins(module: str) -> Module:
    own = [each for each in builtins.NAMES if each.rpartition(".")[0] == module]
    return Module([(("value", each.rpartition(".")[2]), Builtin(each)) for each in own], library=True)


class Library:
    """With `overflow`, the model's own checks for it count. `versions` are those that have all that has been used."""

    def __init__(self, overflow: bool) -> None:
        self._overflow = overflow
        self.versions = set(VERSIONS)
        self._predefined = _predefined()
        self._modules: dict[str, Module | None] = {}

    def meanings(self, key: Key) -> list[Any]:
        """Of a name that the program does not define."""
        space, spelling = key
        if space == "module":
            module = None if spelling == "Primitive" else self._module(spelling.replace("Pervasives", "Stdlib"))
            return [module] if module else []
        found = self._predefined.get(space, spelling)
        stdlib = None if found else self._module("Stdlib")
        return stdlib.all(key) if stdlib else [found] if found else []

    def _inner_meanings(self, own: dict[Key, Any], key: Key) -> list[Any]:
        if key == ("module", "Primitive"):
            fits = Builtin("Primitive.fits" if self._overflow else "Primitive.same")
            return [Module([*_builtins("Primitive").entries, (("value", "fits"), fits)])]
        return [own[key]] if key in own else self.meanings(key)

    def _module(self, spelling: str) -> Module | None:
        if spelling not in self._modules:
            self._modules[spelling] = None
            self._modules[spelling] = self._read(spelling)
        return self._modules[spelling]

    def _read(self, spelling: str) -> Module | None:
        if spelling == "StdLabels":
            return Module([(("module", each), self._module(f"{each}Labels")) for each in LABELS], library=True)
        if (plain := spelling.removesuffix("Labels")) != spelling and plain in LABELS:
            return with_labels(self._module(plain) or Module(()), LABELS[plain])
        path = os.path.join(_MODEL, f"{spelling.lower()}.ml")
        given = self._predefined.since(0) if spelling == "Stdlib" else _builtins(spelling)
        if spelling != spelling.capitalize() or not os.path.exists(path):
            return given if given.entries else None
        with open(path, "rb") as file:
            items = parts(parse(file.read()))
        own: dict[Key, Any] = {}
        scope = Scope(partial(self._inner_meanings, own))
        types = TypeReader(scope, "" if spelling == "Stdlib" else f"{spelling}.")
        for item in items:
            if item.type == "type_definition":
                for declaration in types.define(item):
                    declaration.at = None
                    declaration.hidden = declaration.is_record or not declaration.constructors
            elif item.type == "exception_definition":
                types.exception(item)
            else:
                for position, binding in enumerate(parts(item)):
                    value = name(parts(binding)[0])
                    copy = partial(self._copy, f"{spelling}.{value}", own, item, position)
                    scope.define("value", value, Modelled(copy))
        entries = scope.since(0).entries
        own.update(entries)
        public = [(key, meaning) for key, meaning in entries if key[0] != "field" and not key[1].startswith("_")]
        if spelling == "Stdlib":
            return Module([*public, *given.entries], library=True, submodules=self.meanings)
        return Module([*public, *given.entries], library=True)

    def _copy(self, path: str, own: dict[Key, Any], item: Node, position: int, at: int) -> Expression:
        self.versions &= versions_with(path)
        definitions = Reader(Scope(partial(self._inner_meanings, own)), checked=False).item(item)
        return _placed(_value(definitions, position, at), at)


def _value(definitions: list[Definition], position: int, at: int) -> Expression:
    if definitions[0].recursive:
        return nest(definitions, Use(at, definitions[0].binders[position]))
    value = definitions[position].bindings[0][1]
    return LibraryFunction(at, value.params, value.body, value.labels) if isinstance(value, Function) else value


def _placed(copy: Expression, at: int) -> Expression:
    for part in walk(copy):
        part.at = at
        for pattern in patterns(part):
            for inner in subpatterns(pattern):
                inner.at = at
                if isinstance(inner, Named):
                    inner.binder.at, inner.binder.internal = at, True
    return copy
