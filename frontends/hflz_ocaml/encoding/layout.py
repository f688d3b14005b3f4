"""Choose how a formula represents the values of each type of a monomorphic program.

| Type | Value |
|---|---|
| tuple | its items |
| record | its fields, of which the mutable ones are in `heap.py`, and then its address if it needs one |
| float | its rank: see `floats.py` |
| array, bytes | its length, and its address if it needs one |
| string | see `strings.py` |
| variant | see `variants.py` |
| function | a predicate on its arguments, the regions that it touches, its handlers and its continuation |
"""

from collections.abc import Collection, Hashable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from hflz.logic.types import PredicateType, predicate_type
from hflz_chc import terms
from hflz_chc.support.graphs import components
from hflz_chc.terms import Term, between
from hflz_ocaml.encoding.actions import MANY
from hflz_ocaml.encoding.builder import Builder
from hflz_ocaml.encoding.calls import Calls
from hflz_ocaml.encoding.contents import Table, Uniform
from hflz_ocaml.encoding.heap import Bytes, Region, Tables, Variables
from hflz_ocaml.encoding.regions import Regions
from hflz_ocaml.encoding.strings import Strings
from hflz_ocaml.encoding.symbolic import (
    MISSED,
    Shape,
    Untranslatable,
    Value,
    identifier,
    leaf_types,
    natural,
    placeholder,
)
from hflz_ocaml.encoding.variants import Chain, Flat, Form, Succession, Tree, size
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.maps import MAP
from hflz_ocaml.ir.numbers import FIXED, RANGES, SURROGATES
from hflz_ocaml.ir.primitives import MAX_INT, MIN_INT, ORDERINGS
from hflz_ocaml.ir.types import BOOL, INT, STRING, UCHAR, UNIT, Constructor, Type, has_cells, is_mutable
from hflz_ocaml.lowering.flows import within

LONGEST = (1 << 57) - 1
"""No list, array or string of a 64-bit machine is longer."""

_WIDEST = 20_000
_SCALARS = {BOOL: terms.BOOL, **dict.fromkeys([INT, *RANGES], terms.INT)}
_INSPECTIONS = (
    "string_length",
    "string_number",
    "string_get",
    "string_get_unchecked",
    "parse_int",
    "parse_float",
    *[f"{name}_parse" for name in FIXED],
)


class Precision(NamedTuple):
    """What is kept of the contents of lists, trees, arrays, and of records that a region has several of.

    Without `elements`, only those that are or hold containers, functions or something mutable. With `positions`,
    also where each one is. With `neighbours`, lists of integers keep instead which element follows which.
    With `uniform`, only those runs are kept in which each container among the arguments repeats one element.
    With `one_platform`, only those of the first platform. With `bits`, more is known of bitwise operations.
    `characters` names a kind of cell that strings have: see `characters.py`.
    With `members`, maps also have arrays: see `dictionaries.py`. With `peaks`, an unknown list has a greatest element.
    With `cells`, arrays and strings are those of SMT: see `cells.py`.
    """

    elements: bool
    positions: bool
    neighbours: bool = False
    uniform: bool = False
    one_platform: bool = False
    bits: bool = False
    characters: str = ""
    members: bool = False
    peaks: bool = False
    cells: bool = False


class Call(NamedTuple):
    """What one call takes and gives. The continuation and each handler also get the regions that are `written`."""

    params: Sequence[Type]
    result: Type
    touched: Sequence[Type]
    written: Sequence[Type]
    handlers: Sequence[Constructor]


class Layout:
    """`omitted` is set if more precision would keep more. With `overflow`, integers have 63 bits."""

    def __init__(self, program: core.Expression, precision: Precision, overflow: bool) -> None:
        self.program, self.precision, self.overflow, self.omitted = program, precision, overflow, False
        self.calls, self.regions = effects(program)
        self.builder = Builder(self.state_shape, lifts=precision.cells)
        self.has_strings = any(_inspects_strings(part) for part in traversal.walk(program))
        self.strings = _kind_of_strings(precision)(self)
        self.has_lists_of_integers = self.has_searches = False
        self._shapes: dict[Type, Shape] = {}
        self._widths: dict[int, tuple[Shape, int]] = {}
        self._forms: dict[Type, Form] = {}
        self._regions: dict[Type, Region] = {}
        self._groups: dict[Type, list[Type]] = {}

    def call(self, function: Type) -> Call:
        taken = self.calls.taken(function)
        effect = self.regions.of_call(taken[-1])
        written = [region for region, access in effect.items() if access.writes]
        params = [arrow.args[0] for arrow in taken]
        ghosts = [MISSED] if self.precision.characters == "focus" else []
        return Call(params, taken[-1].args[1], [*effect, *ghosts], [*written, *ghosts], self.calls.handlers(taken[-1]))

    def payload(self, exception: Constructor) -> Sequence[Type]:
        assert self.calls.exceptions is not None
        return (self.calls.exceptions.resolved().members or {})[exception]

    def state_shape(self, region: Type) -> Shape:
        return terms.BOOL if region is MISSED else self.region(region).shape

    def exit_shape(self, types: Sequence[Type], written: Sequence[Type]) -> Shape:
        """Of a continuation or a handler."""
        return predicate_type(leaf_types((self.shapes(types), *[self.state_shape(each) for each in written])))

    def shapes(self, types: Sequence[Type], cut: Collection[Type] = ()) -> tuple[Shape, ...]:
        return tuple([self.shape(type, cut) for type in types])

    def shape(self, type: Type, cut: Collection[Type] = ()) -> Shape:
        """The variants that are `cut` get no leaves."""
        type = type.resolved()
        if cut and (type in cut or self.inline_parts(type)):
            return () if type in cut else self._shape(type, cut)
        if type not in self._shapes:
            self._shapes[type] = self._shape(type, ())
            if self._width(self._shapes[type]) > _WIDEST:
                raise Untranslatable("a type has too many parts")
        return self._shapes[type]

    def _width(self, shape: Shape) -> int:
        """The number of its leaves, and of those in the types of its predicates. Shapes share their parts."""
        if id(shape) not in self._widths:
            parts = shape if isinstance(shape, tuple) else shape.params if isinstance(shape, PredicateType) else None
            self._widths[id(shape)] = shape, 1 if parts is None else sum(map(self._width, parts))
        return self._widths[id(shape)][1]

    def _shape(self, type: Type, cut: Collection[Type]) -> Shape:
        if type.name == "->":
            params, result, touched, written, handlers = self.call(type)
            exits = [self.exit_shape(types, written) for types in (*map(self.payload, handlers), [result])]
            return predicate_type(leaf_types((self.shapes(params), *[self.state_shape(r) for r in touched], *exits)))
        if self.is_variant(type):
            return self.form(type).shape
        if type is STRING:
            return self.strings.shape
        address = [terms.INT] if is_mutable(type) and self.is_addressed(type) else []
        return _SCALARS.get(type) or (*self.shapes(self.inline_parts(type), cut), *address)

    def inline_parts(self, type: Type) -> Sequence[Type]:
        """The types of the first items of a tuple, a record or an array."""
        if type.declaration and type.declaration.is_record:
            ((constructor, types),) = (type.members or {}).items()
            return [UNIT if field.mutable else each for field, each in zip(constructor.fields, types, strict=True)]
        return () if type.declaration else {"*": type.args, "array": [INT], "bytes": [INT]}.get(type.name, ())

    def is_variant(self, type: Type) -> bool:
        return bool(type.members) and type.declaration is not None and not type.declaration.is_record

    def is_addressed(self, region: Type) -> bool:
        capacity = self.regions.capacity(region)
        return capacity > 1 and (capacity < MANY or self.precision.positions or region in self.regions.told_apart)

    def region(self, type: Type) -> Region:
        type = type.resolved()
        if type not in self._regions:
            few = type.declaration is not None and self.regions.capacity(type) < MANY
            kind = Variables if few else Bytes if type.name == "bytes" and has_cells(type) else Tables
            if self.precision.cells and has_cells(type) and self.are_flat(type.args, ()):
                from hflz_ocaml.encoding.cells import ByteCells, Cells

                kind = ByteCells if kind is Bytes else Cells
            self._regions[type] = kind(self, type)
        return self._regions[type]

    def form(self, type: Type) -> Form:
        type = type.resolved()
        if type not in self._forms:
            group = self._group(type)
            if type.declaration is MAP and group == [type]:
                from hflz_ocaml.encoding.dictionaries import Dictionary

                self._forms[type] = Dictionary(self, type)
            elif group and Chain.fits(type, group):
                integers = [each for each in self._contained(type) if each is not type] == [INT]
                self.has_lists_of_integers |= integers
                self._forms[type] = (Succession if integers and self.precision.neighbours else Chain)(self, type)
            else:
                self._forms[type] = Tree(self, type, group) if group else Flat(self, type)
        return self._forms[type]

    def _contained(self, type: Type) -> list[Type]:
        fields = [each for types in (type.members or {}).values() for each in types]
        return [each.resolved() for each in (fields if self.is_variant(type) else self.inline_parts(type))]

    def _group(self, type: Type) -> list[Type]:
        """The types that contain this one and that it contains, without a function or a mutable cell between."""
        if type not in self._groups:
            edges = {part: self._contained(part) for part in within([type], False) if part not in self._groups}
            for group in components(edges):
                self._groups.update(dict.fromkeys(group, group if group[1:] or group[0] in edges[group[0]] else []))
        return self._groups[type]

    def table(self, types: Sequence[Type], keys: int, cut: Collection[Type] = ()) -> Table:
        """For elements that are tuples of these types."""
        shape = self.shapes(types, cut)
        kept = self.precision.elements or not self.are_flat(types, cut)
        self.omitted |= bool(leaf_types(shape)) and (not kept or (bool(keys) and not self.precision.positions))
        exact = self.precision.positions and bool(keys)
        return (Uniform if self.precision.uniform else Table)(
            self.builder, shape, lambda: self.any_values(types, cut), kept, keys, exact
        )

    def are_flat(self, types: Sequence[Type], cut: Collection[Type]) -> bool:
        """Whether they hold no function, nothing mutable and no container, apart from what is `cut`."""
        pending = [type.resolved() for type in types]
        while pending:
            if (type := pending.pop()) not in cut:
                if type.name == "->" or is_mutable(type) or (self.is_variant(type) and self._group(type)):
                    return False
                pending += self._contained(type)
        return True

    def outline(self, type: Type, cut: Collection[Type]) -> Hashable:
        """A key that flat types share if their values have the same form."""
        if type in cut:
            return None
        members = [(each, len(types)) for each, types in (type.members or {}).items()]
        return type.name, *members, *[self.outline(part, cut) for part in self._contained(type)]

    def any_values(self, types: Sequence[Type], cut: Collection[Type] = ()) -> tuple[Value, ...]:
        return tuple([() if type.resolved() in cut else self.any_value(type, cut) for type in types])

    def any_value(self, type: Type, cut: Collection[Type] = ()) -> Value:
        """A guess at a value without functions. Its mutable contents are left as they are."""
        type, guess = type.resolved(), self.builder.guess
        if type.name == "->":  # In a mixed type, of which the value is another kind.
            return placeholder(self.shape(type))
        if type is INT and self.overflow:
            return guess(terms.INT, lambda term: between(MIN_INT, term, MAX_INT))
        if type in _SCALARS:
            return guess(terms.INT, partial(self.in_range, type)) if type in RANGES else guess(_SCALARS[type])
        if type is STRING:
            return self.strings.any_value()
        if self.is_variant(type):
            return self.form(type).any_value()
        parts = (self.any_length(),) if has_cells(type) else self.any_values(self.inline_parts(type), cut)
        return (*parts, *self.region(type).any_address()) if is_mutable(type) else parts

    def some_result(self, type: Type, call: Hashable) -> Value:
        """A guess at the result of a pure call, which is the same as before if the call was made on the way here."""
        if self.builder.known(call) is None:
            self.builder.learn(call, self.any_value(type))
        result: Value = self.builder.known(call)
        return result

    def in_range(self, type: Type, term: Term) -> Term:
        is_surrogate = between(SURROGATES[0], term, SURROGATES[-1]) if type is UCHAR else terms.FALSE
        return terms.and_([between(RANGES[type][0], term, RANGES[type][1]), terms.not_(is_surrogate)])

    def any_length(self) -> Term:
        return self.builder.guess(terms.INT, self.is_length)

    def is_length(self, term: Term) -> Term:
        return between(0, term, LONGEST) if self.overflow else natural(term)

    def length(self, value: Value) -> Term:
        """Saying that it is not negative spares the solver an invariant."""
        if (known := self.is_length(size(value))) is not terms.TRUE:
            self.builder.current.assume(known)
        return size(value)

    def unknown(self, type: Type, hint: core.Pattern | None, base: str) -> Value:
        """A value whose leaves are new variables, named after `hint` or `base`."""
        type = type.resolved()
        if isinstance(hint, core.Named):
            base, hint = identifier(hint.binder.name, base), hint.inner
        if type.name != "*":
            return self.builder.unknown(self.shape(type), base)
        hints = hint.items if isinstance(hint, core.Components) else [None] * len(type.args)
        return tuple([self.unknown(item, inner, base) for item, inner in zip(type.args, hints, strict=True)])


@lru_cache(maxsize=2)
def effects(program: core.Expression) -> tuple[Calls, Regions]:
    """Several views read one copy of the program."""
    return Calls(program), Regions(program)


def _kind_of_strings(precision: Precision) -> type[Strings]:
    if precision.cells:
        from hflz_ocaml.encoding.cells import Texts

        return Texts
    if not precision.characters:
        return Strings
    from hflz_ocaml.encoding.characters import Extremes, Focus

    return Focus if precision.characters == "focus" else Extremes


def _inspects_strings(node: core.Expression) -> bool:
    if isinstance(node, core.Primitive):
        return node.name in _INSPECTIONS or (node.name in ORDERINGS and STRING in within([node.args[0].type]))
    parts = [part for pattern in traversal.patterns(node) for part in core.subpatterns(pattern)]
    return any(isinstance(part, core.Constant) and isinstance(part.value, bytes) for part in parts)
