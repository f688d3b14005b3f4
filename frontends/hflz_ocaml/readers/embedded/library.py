"""Reads the standard library as far as it is used: the builtins, the predefined types, and `library/model`."""

from __future__ import annotations

import os
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from hflz_ocaml.ir import predefined
from hflz_ocaml.ir.core import (
    Definition,
    Expression,
    Function,
    LibraryFunction,
    Named,
    Primitive,
    Tuple,
    Use,
    Wildcard,
    nest,
    subpatterns,
)
from hflz_ocaml.ir.maps import MAP
from hflz_ocaml.ir.platforms import VERSIONS
from hflz_ocaml.ir.traversal import patterns, walk
from hflz_ocaml.ir.types import (
    BOOL,
    BYTES,
    CHAR,
    FLOAT,
    FLOAT_ARRAY,
    INT,
    INT32,
    INT64,
    NATIVEINT,
    STRING,
    UCHAR,
    UNIT,
    Constructor,
    Declaration,
    Type,
    array_of,
)
from hflz_ocaml.library import builtins
from hflz_ocaml.library.names import names_in, split_path, versions_with
from hflz_ocaml.readers.embedded.annotations import TypeReader, abbreviation, constructor_entries
from hflz_ocaml.readers.embedded.interfaces import LibraryModule
from hflz_ocaml.readers.embedded.labelled import LABELS, with_labels
from hflz_ocaml.readers.embedded.parsing import name, parse, parts
from hflz_ocaml.readers.embedded.scopes import LAZY, Abbreviation, Builtin, Key, Modelled, Module, Refused, Scope

if TYPE_CHECKING:
    from tree_sitter import Node

_MODEL = os.path.join(os.path.dirname(builtins.__file__), "model")
_INTERNAL = os.path.join(_MODEL, "internal")
"""The modules that only the model sees."""

_WITH_FUNCTORS = ("Map", "Set", "Hashtbl")
_PREFIXES = {"Stdlib": "", "Table": "Hashtbl."}
"""Where a message would not name a type by the module that defines it."""

_OTHER_TYPES = "eff continuation iarray"

_EXTENSION = Declaration("extension_constructor")
_EXTENSION.hidden = True

_AS_IN_STDLIB = {"Bool": "&& ||", "Format": "print_char print_int print_newline print_string"}
"""Values of other modules that have the same model as their namesakes in `Stdlib`."""


def _predefined() -> Module:
    scope, element = Scope(lambda key: []), Type()
    named = {type.name: type for type in (INT, BOOL, CHAR, STRING, BYTES, FLOAT, INT32, INT64, NATIVEINT)}
    for spelling, type in {**named, "unit": UNIT, "floatarray": FLOAT_ARRAY}.items():
        scope.define("type constructor", spelling, Abbreviation((), type))
    for spelling in _OTHER_TYPES.split():
        scope.define("type constructor", spelling, Refused(f"the type `{spelling}` is not supported"))
    scope.define("type constructor", "array", Abbreviation([element], array_of(element)))
    for declaration in predefined.LIST, predefined.OPTION, predefined.REF, predefined.EXCEPTIONS:
        scope.define("type constructor", declaration.name, abbreviation(declaration))
        constructor_entries(declaration, scope)
    scope.define("type constructor", "format6", abbreviation(predefined.FORMAT))
    scope.define("type constructor", _EXTENSION.name, abbreviation(_EXTENSION))
    for constructor in predefined.BUILT_IN_EXCEPTIONS:
        scope.define("constructor", constructor.name, constructor)
    scope.open(_builtins(""), exported=True)
    return scope.since(0)


@cache
def _builtins(module: str) -> Module:
    own = [each for each in builtins.NAMES if each.startswith(f"{module}.") or not (module or each[0].isupper())]
    return Module([(("value", split_path(each)[1]), Builtin(each)) for each in own])


def _event(at: int) -> Expression:
    name = Wildcard(at)
    name.declared = (STRING,)
    function = LibraryFunction(at, [name], Tuple(at, ()))
    function.origin = "event"
    return function


def _model_file(module: str, folder: str = _MODEL) -> str | None:
    path = os.path.join(folder, f"{module.lower()}.ml")
    is_plain = all(part == part.capitalize() for part in module.split("."))
    return path if os.path.exists(path) and (is_plain or names_in(module)) else None


@cache
def _items(path: str) -> list[Node]:
    with open(path, "rb") as file:
        return parts(parse(file.read()))


class Library:
    """With `overflow`, the model's own checks for it count. `versions` are those that have all that has been used."""

    def __init__(self, overflow: bool) -> None:
        self._overflow = overflow
        self.versions = set(VERSIONS)
        self._predefined = _predefined()
        self._stdlib = LibraryModule("Stdlib", partial(self._read, "Stdlib", _model_file("Stdlib")), self._module)
        self._modules: dict[str, LibraryModule | None] = {"Stdlib": self._stdlib, "Primitive": None}
        self._internals: dict[str, Module] = {}
        self._insides: dict[str, Module] = {}

    def meanings(self, key: Key) -> list[Any]:
        """Of a name that the program does not define."""
        space, spelling = key
        if space == "module" and (module := self._module("Lazy" if spelling == LAZY else spelling)):
            return [module]
        if key == ("type constructor", "lazy_t"):
            return list(self.meanings(("module", LAZY))[0].all(("type constructor", "t")))
        if key == ("value", "event"):
            return [Modelled(_event)]
        return self._predefined.all(key) or self._stdlib.all(key)

    def inside(self, path: str) -> Module:
        """A modelled module with its private names, which other models call `M_`."""
        module = self._module(path)
        assert module
        return module.model and self._insides[path]

    def lazy_value(self, spelling: str, at: int) -> Expression:
        return Scope(self.meanings).lazy_value(spelling, at)

    def internal_value(self, path: str, at: int) -> Expression | None:
        module, spelling = split_path(path)
        found = self._internal(module).all(("value", spelling))
        return found[0].copy(at) if found else None

    def _internal(self, spelling: str) -> Module:
        if spelling not in self._internals:
            self._internals[spelling] = self._read(spelling, _model_file(spelling, _INTERNAL))
        return self._internals[spelling]

    def _inner_meanings(self, own: dict[Key, Any], key: Key) -> list[Any]:
        if key == ("module", "Primitive"):
            fits = Builtin("Primitive.fits" if self._overflow else "Primitive.same")
            uchar: tuple[Key, Any] = ("type constructor", "uchar"), Abbreviation((), UCHAR)
            map: tuple[Key, Any] = ("type constructor", "map"), abbreviation(MAP)
            nodes: list[tuple[Key, Any]] = [(("constructor", each.name), each) for each in MAP.constructors]
            return [Module([*_builtins("Primitive").entries, (("value", "fits"), fits), uchar, map, *nodes])]
        if key[0] == "module" and (key[1] in self._internals or _model_file(key[1], _INTERNAL)):
            return [self._internal(key[1])]
        if key[0] == "module" and key[1].endswith("_"):
            return [self.inside(key[1][:-1].replace("__", "."))]
        return [own[key]] if key in own else self.meanings(key)

    def _module(self, path: str) -> LibraryModule | None:
        if path.startswith("StdLabels."):
            path = f"{path.removeprefix('StdLabels.')}Labels"
        path = path.removeprefix("Pervasives.").replace("ArrayLabels.", "Array.")
        if path not in self._modules:
            exists = _model_file(path) or _builtins(path).entries or names_in(path)
            module = LibraryModule(path, partial(self._model, path), self._module, self._formatters(path))
            self._modules[path] = module if exists else None
        return self._modules[path]

    def _formatters(self, path: str) -> Module:
        """The builtins that may fall back on the model of their module."""

        def model(value: str, at: int) -> Expression:
            copy: Expression = self.inside(path).get("value", value, at).copy(at)
            return copy

        own = [(key, each) for key, each in _builtins(path).entries if each.name in builtins.FORMATTERS]
        return Module([(key, each._replace(model=model)) for key, each in own])

    def _model(self, path: str) -> Module:
        if path == "Pervasives":
            return self._stdlib.model
        if (plain := path.removesuffix("Labels")) != path and plain in LABELS and (module := self._module(plain)):
            return with_labels(module.model, LABELS[plain])
        keys: list[Key] = [("value", each) for each in _AS_IN_STDLIB.get(path, "").split()]
        entries = [*[(key, self.meanings(key)[0]) for key in keys], *self._read(path, _model_file(path)).entries]
        if path == "MoreLabels.Hashtbl" and (module := self._module("Hashtbl")):
            entries += [
                each for each in with_labels(module.model, LABELS["Hashtbl"]).entries if "module" not in each[0][0]
            ]
        if path.removeprefix("MoreLabels.") in _WITH_FUNCTORS:
            from hflz_ocaml.readers.embedded.functors import functor_entries

            entries += functor_entries(path, self._internal, self.versions.intersection_update)
        return Module(entries)

    def _read(self, spelling: str, path: str | None) -> Module:
        given = self._predefined if spelling == "Stdlib" else _builtins(spelling)
        if not path:
            return given
        own: dict[Key, Any] = {}
        scope = Scope(partial(self._inner_meanings, own))
        types = TypeReader(scope, _PREFIXES.get(spelling, f"{spelling}."))
        for item in _items(path):
            if item.type == "type_definition":
                for declaration in types.define(item):
                    declaration.at = None
                    declaration.hidden = _is_abstract(spelling, declaration)
            elif item.type == "exception_definition":
                types.exception(item)
            elif item.type == "external":
                value = name(parts(item)[0])
                scope.define("value", value, Modelled(partial(self._declared, f"{spelling}.{value}", own, item)))
            else:
                for position, binding in enumerate(parts(item)):
                    value = name(parts(binding)[0])
                    copy = partial(self._copy, f"{spelling}.{value}", own, item, position)
                    scope.define("value", value, Modelled(copy))
        entries = scope.since(0).entries
        own.update(entries)
        self._insides[spelling] = Module(entries)
        public = [(key, meaning) for key, meaning in entries if _is_public(key, meaning)]
        return Module([*public, *given.entries])

    def _declared(self, path: str, own: dict[Key, Any], item: Node, at: int) -> Expression:
        from hflz_ocaml.readers.embedded.declared import declared_value

        self.versions &= versions_with(path)
        return _marked(declared_value(path, item, Scope(partial(self._inner_meanings, own)), at), path)

    def _copy(self, path: str, own: dict[Key, Any], item: Node, position: int, at: int) -> Expression:
        from hflz_ocaml.readers.embedded.structures import Reader

        self.versions &= versions_with(path)
        definitions = Reader(Scope(partial(self._inner_meanings, own)), checked=False).item(item)
        value = _value(definitions, position, at)
        value.origin = path
        return _marked(placed(value, at), path)


def _is_abstract(module: str, declaration: Declaration) -> bool:
    """A record is, unless the real module has its fields."""
    if not declaration.is_record:
        return not declaration.constructors or declaration.name.startswith("_")
    first = "field", declaration.constructors[0].fields[0].name
    return all((name.kind, name.spelling) != first for name in names_in(module))


def _is_public(key: Key, meaning: Any) -> bool:
    is_private = key[1].startswith("_") and not key[1].endswith("__")
    return not is_private and not (isinstance(meaning, Constructor) and meaning.declaration.hidden)


def _value(definitions: list[Definition], position: int, at: int) -> Expression:
    if definitions[0].recursive:
        return nest(definitions, Use(at, definitions[0].binders[position]))
    value = definitions[position].bindings[0][1]
    return LibraryFunction(at, value.params, value.body, value.labels) if isinstance(value, Function) else value


def _marked(copy: Expression, path: str) -> Expression:
    for part in walk(copy):
        if isinstance(part, Primitive):
            part.library = path
    return copy


def placed(copy: Expression, at: int) -> Expression:
    for part in walk(copy):
        part.at = at
        for pattern in patterns(part):
            for inner in subpatterns(pattern):
                inner.at = at
                if isinstance(inner, Named):
                    inner.binder.at, inner.binder.internal = at, True
    return copy
