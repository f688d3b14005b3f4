"""Definitions in the order of their evaluation, although each is read only when something needs it."""

from collections.abc import Callable
from typing import Any

from hflz_ocaml.ir.core import Binder, Definition

_UNMADE = object()


class Later:
    """A meaning that is made on first use. While it is being made, it is `None`."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make, self._value = make, _UNMADE

    def value(self) -> Any:
        if self._value is _UNMADE:
            self._value = None
            try:
                self._value = self._make()
            except Exception:
                self._value = _UNMADE
                raise
        return self._value


def forced(meaning: Any) -> Any:
    while isinstance(meaning, Later):
        meaning = meaning.value()
    return meaning


class Pending:
    """A `let` of a structure. Unless it `is_needed`, it is read only if one of its variables is used."""

    def __init__(self, read: Callable[[], list[Definition]], is_needed: bool) -> None:
        self._read: Callable[[], list[Definition]] | None = read
        self._is_needed, self._definitions = is_needed, list[Definition]()

    def read(self) -> None:
        if read := self._read:
            self._read = None
            self._definitions = read()

    def settle(self) -> None:
        if self._is_needed:
            self.read()

    def definitions(self) -> list[Definition]:
        return self._definitions


class Variable:
    """The meaning of a variable that a `Pending` defines."""

    def __init__(self, binder: Binder, definition: Pending, is_own: bool) -> None:
        self.binder, self.definition, self.is_own = binder, definition, is_own


class Block:
    """The definitions of a module. Its `parts` are there once `module` has been made, if it has one."""

    def __init__(self) -> None:
        self.parts: list[Pending | Block] = []
        self.module: Later | None = None

    def add(self, *definitions: Definition) -> None:
        self.parts.append(pending := Pending(lambda: list(definitions), is_needed=True))
        pending.read()

    def inner(self) -> "Block":
        self.parts.append(block := Block())
        return block

    def settle(self) -> None:
        """Read all that is needed."""
        forced(self.module)
        for part in self.parts:
            part.settle()

    def definitions(self) -> list[Definition]:
        """Those that have been read."""
        return [definition for part in self.parts for definition in part.definitions()]
