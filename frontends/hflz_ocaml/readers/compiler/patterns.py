"""Read the literals and patterns of the compiler's typed tree."""

from collections.abc import Sequence

from hflz_ocaml.ir.core import (
    Alternatives,
    Binder,
    Case,
    Cells,
    Character,
    Components,
    Constant,
    Constructed,
    Interval,
    Named,
    Pattern,
    Use,
    Wildcard,
    unsupported,
)
from hflz_ocaml.ir.numerals import literal
from hflz_ocaml.ir.tags import tag
from hflz_ocaml.ir.types import BOOL, UNIT, Constructor
from hflz_ocaml.readers import sugar
from hflz_ocaml.readers.compiler.blocks import Later
from hflz_ocaml.readers.compiler.declarations import (
    Generalised,
    Package,
    Types,
    constructor_of,
    extension_of,
    revealed,
    type_at,
)
from hflz_ocaml.readers.compiler.environment import Environment, Module, Unknown, name_of
from hflz_ocaml.readers.compiler.exported import Json
from hflz_ocaml.readers.compiler.packages import Unpacked
from hflz_ocaml.readers.compiler.signatures import Signature

Bound = dict[str, Binder]


class PatternReader:
    def __init__(self, env: Environment) -> None:
        self._env, self._world, self._base = env, env.world, env.unit.base
        self._guarded: Case | None = None
        """The case whose guard can test what the pattern in hand binds, if there is one."""
        self._keeps_returns: bool | None = None
        """Which reading of a CRLF in a string has been chosen."""
        self._refinements = 0
        """Counts the patterns whose types may rule out other constructors."""

    def _literal(self, node: Json) -> Constant:
        at = self._base + node[1]
        match node[0]:
            case "int":
                return Constant(at, node[2])
            case "char":
                return Character(at, node[2])
            case "numeral":
                return literal(at, node[2])
        return Constant(at, self._text(node))

    def _text(self, node: Json) -> bytes:
        saved = self._world.string(self._base + node[1], node[3], bool(self._keeps_returns))
        return node[2].encode("utf-8", "surrogateescape") if saved is None else saved

    def _depends_on_version(self, node: Json) -> bool:
        if self._keeps_returns is not None or node[0] not in ("string", "format"):
            return False
        at, string = self._base + node[1], self._world.string
        return string(at, node[3], True) != string(at, node[3], False)

    def _constructor(self, node: Json) -> Constructor | bool | None:
        """`true` and `false` are themselves, and `()` is `None`."""
        _, _, path, name, extension, _ = node
        if extension:
            return extension_of(self._env, extension)
        if name in ("true", "false", "()") and (type := type_at(self._env, path)) in (BOOL, UNIT):
            return name == "true" if type is BOOL else None
        return constructor_of(self._env, path, name)

    def _pattern(self, node: Json, bound: Bound) -> Pattern:
        """Its variables are taken from `bound`, or added to it and to the environment."""
        at = self._base + node[1]
        match node[0]:
            case "named":
                return self._named(at, node, bound)
            case "any":
                return Wildcard(at)
            case "construct":
                return self._constructed(at, node, bound)
            case "tuple":
                return Components(at, self._patterns(node[2], bound))
            case "record":
                constructor = constructor_of(self._env, node[2], "")
                given = {name: self._pattern(item, bound) for name, item in node[3]}
                return Constructed(at, [given.get(name) or Wildcard(at) for name in constructor.positions], constructor)
            case "or":
                guarded, self._guarded = self._guarded, None
                alternatives = Alternatives(at, self._patterns(node[2], bound))
                self._guarded = guarded
                return alternatives
            case "tag":
                self._refinements += 1
                return Constructed(at, self._patterns(node[3:] if node[3] else [], bound), tag(node[2], bool(node[3])))
            case "array":
                return Cells(at, self._patterns(node[2], bound))
            case "interval":
                return Interval(at, node[2], node[3])
            case "lazy":
                from hflz_ocaml.readers.laziness import Forced

                self._world.lazy_patterns += 1
                return Forced(at, self._pattern(node[2], bound))
            case "string" if self._depends_on_version(node):
                raise unsupported(at, "a CRLF in a string pattern, whose meaning changes in OCaml 5.2,")
        return self._literal(node)

    def _patterns(self, nodes: Sequence[Json], bound: Bound) -> list[Pattern]:
        return [self._pattern(node, bound) for node in nodes]

    def _named(self, at: int, node: Json, bound: Bound) -> Pattern:
        _, _, ident, is_written, inner, package = node
        pattern = self._pattern(inner, bound) if inner else None
        if ident not in bound:
            self._env.meanings[ident] = bound[ident] = Binder(at, name_of(ident) if is_written else "x", not is_written)
        binder = bound[ident]
        if package is not None:
            self._env.meanings["unpacked", ident] = Later(lambda: self._unpacked(binder, package))
        return Named(binder, pattern)

    def _unpacked(self, binder: Binder, number: int) -> Module:
        package = revealed(Types(self._env).read(number)).declaration
        if not isinstance(package, Package):
            return Unknown("a first-class module")
        return Unpacked(lambda at: Use(at, binder), Signature(package.env, ["named", package.path]), f"{binder.name}.")

    def _constructed(self, at: int, node: Json, bound: Bound) -> Pattern:
        constructor = self._constructor(node)
        if not isinstance(constructor, Constructor):
            return Components(at, ()) if constructor is None else Constant(at, constructor)
        self._refinements += isinstance(constructor.declaration, Generalised)
        unseen = (
            [sugar.identity_test(at, self._guarded, self._world.identities[constructor])] if constructor.local else []
        )
        return Constructed(at, [*unseen, *self._patterns(node[5], bound)], constructor)
