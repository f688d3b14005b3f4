"""The environments that resolve names in the embedded reader."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from hflz_ocaml.ir.core import Binder, Expression, ProgramError, Sealed, Unsupported, Use
from hflz_ocaml.ir.platforms import PLATFORMS, VERSIONS, describe
from hflz_ocaml.ir.types import Type, substitute, variables
from hflz_ocaml.readers.embedded.parsing import name, parts, refusal

if TYPE_CHECKING:
    from tree_sitter import Node

Space = Literal["value", "constructor", "field", "type constructor", "module", "module type"]
Key = tuple[Space, str]

LAZY = "lazy"
"""The library's `Lazy` under a name that nothing can hide."""

_IN_SIGNATURES: dict[str, Space] = {
    "type_constructor": "type constructor",
    "module_name": "module",
    "module_type_name": "module type",
}


class Exported(NamedTuple):
    """A value behind a signature. The two types share their variables."""

    value: Value
    inside: Type
    outside: Type


class Builtin(NamedTuple):
    """A name that `builtins.py` expands. If its module has a model, `model(name, at)` reads a value of that."""

    name: str
    model: Callable[[str, int], Expression] | None = None


class Modelled(NamedTuple):
    """A value of the library that is written in OCaml. `copy(at)` reads its definition anew."""

    copy: Callable[[int], Expression]


Value = Binder | Exported | Builtin | Modelled


class Refused(NamedTuple):
    """A name that exists and hides others, but that a program must not use."""

    message: str


class Names(NamedTuple):
    """A signature of the library. It hides other names, and leaves the types as they are."""

    required: Sequence[Key]
    optional: Sequence[Key]


class Dated(NamedTuple):
    """A name of the library that only some `versions` of OCaml have."""

    meaning: Any
    path: str
    versions: frozenset[int]


class Abbreviation(NamedTuple):
    """What a type constructor stands for."""

    params: Sequence[Type]
    body: Type

    def of(self, args: Sequence[Type]) -> Type:
        return substitute(self.body, dict(zip(self.params, args, strict=True)))


class Module:
    """Of several `entries` with one key, the last counts."""

    def __init__(self, entries: Sequence[tuple[Key, Any]]) -> None:
        self._entries = entries

    @property
    def entries(self) -> Sequence[tuple[Key, Any]]:
        return self._entries

    @cached_property
    def _index(self) -> dict[Key, list[Any]]:
        index: dict[Key, list[Any]] = {}
        for key, meaning in reversed(self.entries):
            index.setdefault(key, []).append(meaning)
        return index

    def all(self, key: Key) -> list[Any]:
        """The meanings of a name, the latest first."""
        return self._index.get(key, [])

    def get(self, space: Space, spelling: str, at: int) -> Any:
        """The meaning of a name that is used at `at`, or `None`."""
        return usable(self.all((space, spelling)), at)


def usable(meanings: Sequence[Any], at: int) -> Any:
    """The first of the meanings. It must be the same in every version of OCaml that has any of them."""
    found = meanings[0] if meanings else None
    if isinstance(found, Dated):
        for version in VERSIONS:
            present = (each for each in meanings if not isinstance(each, Dated) or version in each.versions)
            other = next(present, found)
            if (other.meaning if isinstance(other, Dated) else other) != found.meaning:
                those = describe([each for each in PLATFORMS if each.version in found.versions])
                message = f"this name means `{found.path}` in {those}, and another definition in other versions"
                raise ProgramError(at, f"{message}; rename it, or write its path")
        found = found.meaning
    if isinstance(found, Refused):
        raise Unsupported(at, found.message)
    return found


def sealed(at: int, exported: Exported, inner: Expression) -> Expression:
    copies = {variable: Type() for variable in variables([exported.outside])}
    return Sealed(at, inner, substitute(exported.inside, copies), substitute(exported.outside, copies))


def mention(at: int, value: Value) -> Expression | None:
    """The use of a value that the program itself defines."""
    if isinstance(value, Exported):
        inner = mention(at, value.value)
        return inner and sealed(at, value, inner)
    return Use(at, value) if isinstance(value, Binder) else None


class Scope:
    """`outer(key)` gives the meanings that the library has for a name. A constructor or field may have several."""

    def __init__(self, outer: Callable[[Key], list[Any]]) -> None:
        self._outer = outer
        self._meanings: dict[Key, list[Any]] = {}
        self._trail: list[tuple[Key, Any, bool]] = []

    def define(self, space: Space, spelling: str, meaning: Any, exported: bool = True) -> None:
        self._meanings.setdefault((space, spelling), []).append(meaning)
        self._trail.append(((space, spelling), meaning, exported))

    def open(self, module: Module, exported: bool = False) -> None:
        for (space, spelling), meaning in module.entries:
            self.define(space, spelling, meaning, exported)

    def mark(self) -> int:
        return len(self._trail)

    def since(self, mark: int) -> Module:
        return Module([(key, meaning) for key, meaning, exported in self._trail[mark:] if exported])

    def everything(self) -> Module:
        """With what was opened."""
        return Module([(key, meaning) for key, meaning, _ in self._trail])

    def frozen(self) -> Callable[[Key], list[Any]]:
        """The program's own meanings as they are now."""
        trail = list(self._trail)
        return lambda key: [meaning for each, meaning, _ in reversed(trail) if each == key]

    def undo(self, mark: int) -> None:
        while len(self._trail) > mark:
            self._meanings[self._trail.pop()[0]].pop()

    @contextmanager
    def local(self) -> Iterator[int]:
        mark = self.mark()
        yield mark
        self.undo(mark)

    def snapshot(self, signature: Node) -> Scope:
        """Of the names that the signature mentions."""
        copy, stack = Scope(self._outer), [signature]
        while stack:
            stack += (node := stack.pop()).named_children
            if (space := _IN_SIGNATURES.get(node.type)) and (key := (space, name(node))) not in copy._meanings:
                copy._meanings[key] = list(self._meanings.get(key, ()))
        return copy

    def get(self, space: Space, spelling: str, at: int) -> Any:
        """The meaning of a plain name that is used at `at`, or `None`."""
        own = self._meanings.get((space, spelling))
        if own and not isinstance(own[-1], Dated):
            return usable(own[-1:], at)
        return usable([*reversed(own or ()), *self._outer((space, spelling))], at)

    def lazy_value(self, spelling: str, at: int) -> Expression:
        """A use of a value of the library's `Lazy`, whatever that name means here."""
        copy: Expression = self._outer(("module", LAZY))[0].get("value", spelling, at).copy(at)
        return copy

    def candidates(self, space: Space, path: Node) -> tuple[list[Any], Callable[[], list[Any]]]:
        """The meanings of a name or path, the latest first, and a reader of those that the library has besides."""
        *prefix, last = parts(path) if path.type.endswith("_path") else [path]
        key = space, name(last)
        if prefix:
            return self.module(prefix[0]).all(key), list
        own = self._meanings.get(key)
        return (own[::-1], partial(self._outer, key)) if own else (self._outer(key), list)

    def find(self, space: Space, path: Node) -> Any:
        *prefix, last = parts(path) if path.type.endswith("_path") else [path]
        found = (self.module(prefix[0]) if prefix else self).get(space, name(last), path.start_byte)
        if found is None:
            raise ProgramError(path.start_byte, f"unbound {space} `{name(path)}`")
        return found

    def module(self, path: Node) -> Module:
        if not path.type.endswith("module_path") or parts(path)[-1].type != "module_name":
            raise refusal(path)
        if not isinstance(found := self.find("module", path), Module):
            raise ProgramError(path.start_byte, f"`{name(path)}` is a functor, and must be applied here")
        return found
