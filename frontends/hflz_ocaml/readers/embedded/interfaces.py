"""A module of the library with all its real names: each means its model, or is refused where it is used."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from hflz_ocaml.ir.predefined import EXCEPTIONS
from hflz_ocaml.ir.types import Constructor, Declaration, Field, Type
from hflz_ocaml.library.names import Name, names_in
from hflz_ocaml.readers.embedded.scopes import Dated, Key, Module, Refused, Space

_SPACES: dict[str, Space] = {
    "value": "value",
    "constructor": "constructor",
    "exception": "constructor",
    "field": "field",
    "type": "type constructor",
    "module": "module",
    "signature": "module type",
}


class LibraryModule(Module):
    """`model()` reads what is modelled of it, and `module(path)` finds another module of the library.

    The real names are read only when it is opened, or asked for a name that the model lacks. The model is not
    read for a name that is `at_hand`.
    """

    def __init__(
        self,
        path: str,
        model: Callable[[], Module],
        module: Callable[[str], Module | None],
        at_hand: Module | None = None,
    ) -> None:
        self._path, self._read_model, self._module, self._at_hand = path, model, module, at_hand or Module(())

    @cached_property
    def model(self) -> Module:
        return self._read_model()

    @cached_property
    def entries(self) -> Sequence[tuple[Key, Any]]:
        return [((_SPACES[name.kind], name.spelling), self._dated(name)) for name in names_in(self._path)]

    def all(self, key: Key) -> list[Any]:
        return self._at_hand.all(key) or self.model.all(key) or super().all(key)

    @cached_property
    def _versions(self) -> frozenset[int]:
        """Those that have the module."""
        return frozenset([version for name in names_in(self._path) for version in name.versions])

    def _dated(self, name: Name) -> Any:
        meaning = self._meaning(name)
        if name.versions == self._versions or isinstance(meaning, Constructor):
            return meaning
        return Dated(meaning, self._qualified(name), name.versions)

    def _qualified(self, name: Name) -> str:
        return name.spelling if self._path == "Stdlib" else f"{self._path}.{name.spelling}"

    def _meaning(self, name: Name) -> Any:
        space, path = _SPACES[name.kind], self._qualified(name)
        if modelled := self._at_hand.all(key := (space, name.spelling)) or self.model.all(key):
            return modelled[0]
        if space == "module" and (module := self._module(path)):
            return module
        message = f"the library {name.kind} `{path}` is not supported"
        if space not in ("constructor", "field"):
            return Refused(message)
        # The type of its use may choose another constructor or record of this name, so it is refused only later.
        fields = [Field(Type(), each.spelling) for each in names_in(self._path) if each.kind == "field" == space]
        stand_in = Constructor(name.spelling, EXCEPTIONS if name.kind == "exception" else Declaration(path), fields)
        stand_in.refusal = message
        return stand_in
