"""What names mean at a place in a program."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

from tree_sitter import Node

from hflz_ocaml.core import Binder, Expression, ProgramError, Sealed, Use, unsupported
from hflz_ocaml.reading.parsing import name, parts, refusal
from hflz_ocaml.types import Type, substitute, variables

Space = Literal["value", "constructor", "field", "type constructor", "module", "module type"]
Key = tuple[Space, str]

_OTHER_MODULES = """Arg Atomic Bigarray Bytes BytesLabels Callback Complex Condition Digest Domain Dynarray Effect
Ephemeron Filename Float Fmt Gc In_channel Int32 Int64 Lazy Lexing Map Marshal MoreLabels Mutex Nativeint Obj Oo
Out_channel Parsing Printexc Scanf Semaphore Seq Set Str Stream Thread Uchar Unit Unix Weak"""


class Exported(NamedTuple):
    """A value behind a signature. The two types share their variables."""

    value: "Value"
    inside: Type
    outside: Type


class Builtin(NamedTuple):
    """A name that `builtins.py` expands."""

    name: str


class Modelled(NamedTuple):
    """A value of the library that is written in OCaml. `copy(at)` reads its definition anew."""

    copy: Callable[[int], Expression]


Value = Binder | Exported | Builtin | Modelled


class Abbreviation(NamedTuple):
    """What a type constructor stands for."""

    params: Sequence[Type]
    body: Type

    def of(self, args: Sequence[Type]) -> Type:
        return substitute(self.body, dict(zip(self.params, args, strict=True)))


class Module(NamedTuple):
    """Of several `entries` with one key, the last counts. A `library` module may lack what the real one has."""

    entries: Sequence[tuple[Key, Any]]
    library: bool = False
    submodules: Callable[[Key], list[Any]] | None = None

    def all(self, key: Key) -> list[Any]:
        if self.submodules and key[0] == "module":
            return self.submodules(key)
        return [meaning for each, meaning in reversed(self.entries) if each == key]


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

    def undo(self, mark: int) -> None:
        while len(self._trail) > mark:
            self._meanings[self._trail.pop()[0]].pop()

    @contextmanager
    def local(self) -> Iterator[int]:
        mark = self.mark()
        yield mark
        self.undo(mark)

    def snapshot(self) -> "Scope":
        """Without the values."""
        copy = Scope(self._outer)
        copy.open(Module([entry for entry in self.everything().entries if entry[0][0] != "value"]))
        return copy

    def get(self, space: Space, spelling: str) -> Any:
        """The meaning of a plain name, or `None`."""
        own = self._meanings.get((space, spelling))
        return own[-1] if own else next(iter(self._outer((space, spelling))), None)

    def candidates(self, space: Space, path: Node) -> list[Any]:
        """The meanings of a name or path, the latest first."""
        *prefix, last = parts(path) if path.type.endswith("_path") else [path]
        key = space, name(last)
        if prefix:
            return self.module(prefix[0]).all(key)
        return self._meanings.get(key, [])[::-1] or self._outer(key)

    def find(self, space: Space, path: Node) -> Any:
        *prefix, last = parts(path) if path.type.endswith("_path") else [path]
        module = self.module(prefix[0]) if prefix else None
        found = next(iter(module.all((space, name(last)))), None) if module else self.get(space, name(last))
        if found is not None:
            return found
        if (module and module.library) or (space == "module" and name(path) in _OTHER_MODULES.split()):
            raise unsupported(path.start_byte, f"the library {space} `{name(path)}`")
        raise ProgramError(path.start_byte, f"unbound {space} `{name(path)}`")

    def module(self, path: Node) -> Module:
        if not path.type.endswith("module_path") or parts(path)[-1].type != "module_name":
            raise refusal(path)
        found: Module = self.find("module", path)
        return found
