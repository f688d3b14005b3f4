"""Resolve a name at a place of a compiled unit. The compiler resolves those in code, but not in comments."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from hflz_ocaml.ir.core import Unsupported
from hflz_ocaml.ir.types import Constructor, Type
from hflz_ocaml.readers.compiler.blocks import Later, Variable, forced
from hflz_ocaml.readers.compiler.declarations import Types
from hflz_ocaml.readers.compiler.environment import Module, Visible
from hflz_ocaml.readers.compiler.standard import Standard
from hflz_ocaml.readers.compiler.values import Shown, unsealed
from hflz_ocaml.readers.embedded import scopes
from hflz_ocaml.readers.embedded.scopes import Abbreviation, Builtin, Exported, Key, Modelled, Refused

if TYPE_CHECKING:
    from hflz_ocaml.readers.compiler.units import Loader


def meanings(loader: "Loader", visible: Visible | None, unit: str, key: Key) -> list[Any]:
    """As the embedded reader has them, the latest first. `unit` is the name of the compiled unit."""
    found: list[Any] = []
    while visible and (not found or key[0] in ("constructor", "field")):
        for each in reversed(visible.entries[: visible.length]):
            if isinstance(each, Later):
                found += _Adapted(loader, forced(each)).all(key)
            else:
                found += _among(loader, [each], key)
        visible = visible.outer
    if not found and key[0] == "module":
        library = unit.rpartition("__")[0] or unit
        units = filter(None, map(loader.loaded, [f"{library}__{key[1]}", key[1]]))
        return [_Adapted(loader, each) for each in units]
    return found


class _Adapted(scopes.Module):
    def __init__(self, loader: "Loader", module: Module) -> None:
        super().__init__(())
        self._loader, self._module = loader, module

    def all(self, key: Key) -> list[Any]:
        module = self._module
        if isinstance(module, Standard):
            return module.model.all(key) if module.model else []
        keys: Iterable[Key] = module.keys() if key[0] in ("constructor", "field") else {key} & {*module.keys()}
        return _among(self._loader, [(each, Later(lambda each=each: module.get(*each))) for each in keys], key)  # type: ignore[misc]


def _among(loader: "Loader", entries: Sequence[tuple[Key, Any]], key: Key) -> list[Any]:
    """The constructors and fields of a type have no entries of their own."""
    found: list[Any] = []
    for own, later in reversed(entries):
        try:
            if own == key:
                found.append(_adapted(loader, forced(later), key))
            elif own[0] == "type constructor" and key[0] in ("constructor", "field"):
                found += _members(loader, forced(later), key)
        except Unsupported:
            if own == key:
                found.append(_refusal(key))
    return found


def _members(loader: "Loader", type: Any, key: Key) -> list[Constructor]:
    loader.finish_types()
    declaration = type.body.declaration if isinstance(type, Abbreviation) else None
    constructors = declaration.constructors if declaration else []
    if key[0] == "field":
        return [each for each in constructors if not each.name and key[1] in each.positions]
    return [each for each in constructors if each.name == key[1]]


def _adapted(loader: "Loader", meaning: Any, key: Key) -> Any:
    if isinstance(meaning, Shown):
        inside, outside = _adapted(loader, unsealed(meaning), key), Types(meaning.env).read(meaning.number)
        meaning = inside if isinstance(inside, Refused) else Exported(inside, Type(), outside)
    elif isinstance(meaning, Variable) and meaning.is_own and meaning.binder.type.resolved().name:
        meaning = meaning.binder
    elif isinstance(meaning, Module):
        meaning = _Adapted(loader, meaning)
    elif not isinstance(meaning, Builtin | Modelled | Abbreviation | Constructor):
        meaning = _refusal(key)
    loader.finish_types()
    return meaning


def _refusal(key: Key) -> Refused:
    return Refused(f"the {key[0]} `{key[1]}` is not supported in a contract")
