"""Give each type the abstract value that covers all that a client can build."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hflz_ocaml.audit.escapes.values import ARRAY, PLAIN, Fixpoint, Given, Head, Value, head_of
from hflz_ocaml.ir.types import Constructor, Declaration, Type, constituents, variables

_DEEPEST = 8
"""A type such as `'a t = Nil | Cons of ('a * 'a) t` has parts of any depth. Those beyond this may be anything."""

_WITH_CLOSURES = ("Format.formatter", "Scanf.Scanning.in_channel")


class Part(NamedTuple):
    value: Value
    is_mutable: bool = False


def hides_functions(declaration: Declaration | None) -> bool:
    """Whether the real library's values of this type hold closures, although the model's do not."""
    return bool(declaration and declaration.at is None and declaration.prefix + declaration.name in _WITH_CLOSURES)


def is_abstract(shape: Given) -> bool:
    """Whether the client has its values from the audited code."""
    return bool(shape.declaration and shape.declaration.representation)


class Shapes:
    """`anything` stands for the values of a type of which nothing is known."""

    def __init__(self, fixpoint: Fixpoint, anything: Value) -> None:
        self._fixpoint, self._anything = fixpoint, anything
        self._shapes: dict[object, Value] = {}
        self._parts: dict[Given, Mapping[Head, Sequence[Part]]] = {}
        self._first_order: dict[Declaration, bool] = {}
        self._plain_fields: dict[Constructor, list[bool]] = {}

    def of(self, type: Type, params: Mapping[Type, Value] = {}) -> Value:
        """`PLAIN`, or a value of one atom."""
        type = type.resolved()
        if not type.name:
            return params.get(type, self._anything)
        args, declaration = tuple([self.of(arg, params) for arg in type.args]), type.declaration
        if type.name != "->" and not any(args) and (not declaration or self._is_first_order(declaration)):
            return PLAIN
        if declaration and declaration.representation and declaration.at is None:
            return self.of(declaration.representation, dict(zip(declaration.params, args, strict=True)))
        if declaration and _is_unlisted(declaration):
            return self._anything
        if (key := (type.name, declaration, args)) not in self._shapes:
            self._shapes[key] = self._new(*key)
        return self._shapes[key]

    def _new(self, name: str, declaration: Declaration | None, args: Sequence[Value]) -> Value:
        shape = self._fixpoint.new(Given)
        shape.name, shape.declaration, shape.args = name, declaration, args
        depths = [max([each.depth for each in arg if isinstance(each, Given)], default=0) for arg in args]
        shape.depth = max(depths[0] + 1, depths[1]) if name == "->" else max(depths, default=0) + 1
        return frozenset([shape]) if shape.depth <= _DEEPEST else self._anything

    def _is_first_order(self, declaration: Declaration) -> bool:
        """Whether it can hold functions and exceptions only through its parameters."""
        if declaration not in self._first_order:
            self._first_order[declaration] = not any(map(_is_code, constituents([declaration.of()])))
        return self._first_order[declaration]

    def plain_fields(self, constructor: Constructor) -> Sequence[bool]:
        if constructor not in self._plain_fields:
            self._plain_fields[constructor] = [not self.of(field.type) for field in constructor.fields]
        return self._plain_fields[constructor]

    def representation(self, shape: Given) -> Value:
        assert shape.declaration and shape.declaration.representation
        return self.of(shape.declaration.representation, dict(zip(shape.declaration.params, shape.args, strict=True)))

    def parts(self, shape: Given) -> Mapping[Head, Sequence[Part]]:
        """The fields of each kind of block that it may be."""
        if shape not in self._parts:
            self._parts[shape] = self._find_parts(shape)
        return self._parts[shape]

    def _find_parts(self, shape: Given) -> Mapping[Head, Sequence[Part]]:
        if shape.declaration:
            params = dict(zip(shape.declaration.params, shape.args, strict=True))
            return {
                head_of(each): [Part(self.of(field.type, params), field.mutable) for field in each.fields]
                for each in shape.declaration.constructors
            }
        if shape.name == "array":
            return {ARRAY: [Part(shape.args[0], is_mutable=True)]}
        return {("*", len(shape.args)): [Part(each) for each in shape.args]} if shape.name == "*" else {}


def may_hold_code(type: Type, into_hidden: bool = True) -> bool:
    """Whether a function or an exception may be in its values, other than at one of its own variables."""
    parts = constituents([type], into_hidden=into_hidden)
    named = {*variables([type]), *[each for part in parts if part.declaration for each in part.declaration.params]}
    return any(_is_code(part) or not (part.name or part in named) for part in parts)


def _is_code(part: Type) -> bool:
    return part.name == "->" or bool((own := part.declaration) and (_is_unlisted(own) or hides_functions(own)))


def _is_unlisted(declaration: Declaration) -> bool:
    return declaration.is_open or not (declaration.constructors or declaration.representation)
