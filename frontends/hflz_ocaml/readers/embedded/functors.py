"""The functors of the library. Their models take the argument's values first, and an application supplies those."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from hflz_ocaml.ir.core import Expression, Function, If, LibraryFunction, Wildcard, bind, plain_variable
from hflz_ocaml.ir.maps import MAP
from hflz_ocaml.ir.platforms import VERSIONS, since
from hflz_ocaml.ir.types import BOOL, INT, UNIT, Declaration, Type, function_type
from hflz_ocaml.readers.embedded.annotations import abbreviation
from hflz_ocaml.readers.embedded.checking import Checker
from hflz_ocaml.readers.embedded.labelled import LABELS, with_labels
from hflz_ocaml.readers.embedded.scopes import Abbreviation, Dated, Exported, Key, Modelled, Module, Names, sealed

Values = Mapping[str, Callable[[int], Expression]]
"""Each makes a use of a value at a place. Evaluating that must have no effect."""

_SINCE_5_1 = ("add_to_list", "to_list", "Map.of_list")
_SEEDED_HASH_SINCE = 500


class _Kind(NamedTuple):
    """`model` is an internal module, and `key` is what the result calls the argument's type."""

    model: str
    key: str
    wanted: Sequence[str]


_KINDS = {
    "Map.Make": _Kind("Map_make", "key", ["compare"]),
    "Set.Make": _Kind("Set_make", "elt", ["compare"]),
    "Hashtbl.Make": _Kind("Hashtbl_make", "key", ["equal", "hash"]),
    "Hashtbl.MakeSeeded": _Kind("Hashtbl_make", "key", ["equal", "hash", "seeded_hash"]),
}


class _Result(Module):
    """Opening it hides a name only in the versions that have it."""

    def all(self, key: Key) -> list[Any]:
        return [each.meaning if isinstance(each, Dated) else each for each in super().all(key)]


class LibraryFunctor:
    """`model(name)` reads an internal module, and `require(versions)` notes that the program compiles only in those."""

    def __init__(self, path: str, model: Callable[[str], Module], require: Callable[[frozenset[int]], None]) -> None:
        self.path, plain = path, path.removeprefix("MoreLabels.")
        self._family, self._kind, self._is_seeded = plain.partition(".")[0], _KINDS[plain], plain.endswith("Seeded")
        self._has_labels, self._model, self._require = plain != path, model, require
        self.wanted = self._kind.wanted

    def members(self) -> list[str]:
        keys = [key for key, _ in self._model(self._kind.model).entries]
        return [name for space, name in keys if space == "value" and not name.endswith("_seeded")]

    def result_names(self) -> Names:
        types: list[Key] = [("type constructor", self._kind.key), ("type constructor", "t")]
        values: list[Key] = [("value", name) for name in self.members()]
        return Names([*types, *[each for each in values if self._versions(each[1]) == frozenset(VERSIONS)]], values)

    def argument_names(self) -> Names:
        values: list[Key] = [("value", name) for name in self.wanted]
        return Names([("type constructor", "t"), *values[: 1 if self._is_seeded else None]], values)

    def _versions(self, name: str) -> frozenset[int]:
        is_late = name in _SINCE_5_1 or f"{self._family}.{name}" in _SINCE_5_1
        return frozenset([each for each in VERSIONS if each >= 501 or not is_late])

    def declaration(self, key: Type, prefix: str) -> Declaration:
        """A new abstract type for the `t` of an application."""
        made = Declaration("t", int(self._family != "Set"), prefix)
        made.representation, made.hidden = self._representation().of(key, *(made.params or [UNIT])), True
        return made

    def _representation(self) -> Declaration:
        if self._family != "Hashtbl":
            return MAP
        table: Declaration = self._model("Table").all(("type constructor", "t"))[0].body.declaration
        return table

    def apply(self, values: Values, key: Type | None = None, abstract: Declaration | None = None) -> Module:
        """With an `abstract` type from `declaration`, the members are sealed with it."""
        key = key or Type()
        own = abstract or self.declaration(key, "")
        assert own.representation
        whole = abbreviation(own) if abstract else Abbreviation(own.params, own.representation)
        entries: list[tuple[Key, Any]] = [
            (("type constructor", self._kind.key), Abbreviation((), key)),
            (("type constructor", "t"), whole),
        ]
        for name in self.members():
            copy = partial(self._member, name, values)
            if abstract:
                copy = partial(_sealed, copy, cache(partial(self._types, name, key, abstract)))
            entries.append((("value", name), Modelled(copy)))
        if self._has_labels:
            entries = list(with_labels(Module(entries), LABELS[self._family]).entries)
        return _Result([(key, self._dated(key[1], meaning)) for key, meaning in entries])

    def _dated(self, name: str, meaning: Any) -> Any:
        versions = self._versions(name)
        return meaning if len(versions) == len(VERSIONS) else Dated(meaning, f"{self._family}.S.{name}", versions)

    def _definition(self, name: str, at: int) -> Expression:
        seeded = f"{name}_seeded" if self._is_seeded and name in ("create", "of_seq") else name
        copy: Expression = self._model(self._kind.model).all(("value", seeded))[0].copy(at)
        return copy

    def _member(self, name: str, values: Values, at: int) -> Expression:
        self._require(self._versions(name))
        if not isinstance(function := self._definition(name, at), Function):
            return function
        given, body = self._operands(values, at), function.body
        for param, value in zip(function.params, given, strict=False):
            binder = plain_variable(param)
            assert binder
            body = bind(binder, value, body)
        return LibraryFunction(at, function.params[len(given) :], body, function.labels[len(given) :])

    def _operands(self, values: Values, at: int) -> list[Expression]:
        if self._family != "Hashtbl":
            return [values["compare"](at)]
        if not self._is_seeded:
            return [values["equal"](at), Function(at, [Wildcard(at)], values["hash"](at))]
        new, old = values.get("seeded_hash"), values.get("hash")
        if new and old:
            return [values["equal"](at), If(at, since(at, _SEEDED_HASH_SINCE), new(at), old(at))]
        self._require(frozenset([each for each in VERSIONS if (each >= _SEEDED_HASH_SINCE) == bool(new)]))
        return [values["equal"](at), (new or values["hash"])(at)]

    def missing(self, values: Collection[str]) -> str | None:
        """A value that an argument with these `values` should also have."""
        has_hash = self._is_seeded and "seeded_hash" in values
        return next(
            (each for each in self.wanted[:2] if each not in values and not (each == "hash" and has_hash)), None
        )

    def value_type(self, name: str, key: Type) -> Type | None:
        """The type that a value of the argument must have, unless that depends on the version."""
        if name in ("compare", "equal"):
            return function_type([key, key], INT if name == "compare" else BOOL)
        return None if self._is_seeded else function_type([key], INT)

    def _types(self, name: str, key: Type, abstract: Declaration) -> tuple[Type, Type]:
        """Of a member: with the representation, and with the abstract type."""
        definition = self._definition(name, 0)
        if isinstance(definition, Function):
            definition.params[0].declared += (function_type([key, key], Type()),)
        else:
            definition.declared += (self._representation().of(key, Type()),)
        inside = Checker().infer(definition).resolved()
        for _ in range(isinstance(definition, Function) * (1 + (self._family == "Hashtbl"))):
            inside = inside.args[1].resolved()
        return inside, _hidden(inside, self._representation(), abstract)


def _sealed(copy: Callable[[int], Expression], types: Callable[[], tuple[Type, Type]], at: int) -> Expression:
    return sealed(at, Exported(Modelled(copy), *types()), copy(at))


def _hidden(type: Type, representation: Declaration, abstract: Declaration) -> Type:
    if not (type := type.resolved()).args:
        return type
    args = [_hidden(arg, representation, abstract) for arg in type.args]
    if type.declaration is representation:
        return abstract.of(*args[1 : 1 + len(abstract.params)])
    return Type(type.name, args, declaration=type.declaration, label=type.label)


def functor_entries(
    path: str, model: Callable[[str], Module], require: Callable[[frozenset[int]], None]
) -> list[tuple[Key, Any]]:
    """The functors and signatures of `Map`, `Set` or `Hashtbl`, or of its namesake in `MoreLabels`."""
    entries: list[tuple[Key, Any]] = []
    for seeded in ("", "Seeded") if path.endswith("Hashtbl") else ("",):
        functor = LibraryFunctor(f"{path}.Make{seeded}", model, require)
        argument = f"{seeded}HashedType" if path.endswith("Hashtbl") else "OrderedType"
        entries += [
            (("module", f"Make{seeded}"), functor),
            (("module type", argument), functor.argument_names()),
            (("module type", f"{seeded}S"), functor.result_names()),
        ]
    return entries
