"""The sorts of a typed copy. Tuples and records are taken apart, also inside the fields of a constructor."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from hflz_chc import terms
from hflz_chc.support.graphs import components, explored, reachable
from hflz_chc.terms import Names, Sort, Term
from hflz_ocaml.induction.translation.partitions import coarsest
from hflz_ocaml.induction.translation.values import NeedsData, Shape, Untranslatable, Value, filled, flattened, sorts_in
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.predefined import CONS, EXCEPTIONS, LIST, NIL
from hflz_ocaml.ir.primitives import IDENTITIES
from hflz_ocaml.ir.types import CHAR, STRING, Constructor, Type, has_cells, is_mutable, parts_of, show
from hflz_ocaml.lowering.flows import within


class Variant(NamedTuple):
    """A constructor of a datatype, as OCaml has it. Its fields have these `types`."""

    name: str
    constructor: Constructor
    types: Sequence[Type]


class Datatypes:
    """Types that are built alike share a sort. With `has_characters` a string is a list, and otherwise a number.

    A mutable value that the program never changes, nor compares by `==`, is plain data.
    """

    def __init__(self, nodes: Sequence[core.Expression], has_characters: bool) -> None:
        self.has_characters = has_characters
        self.variants: dict[Sort, list[Variant]] = {}
        self.types: dict[Sort, Type] = {}
        self._changed = {type.resolved() for node in nodes if (type := _changed_by(node))}
        self._text = LIST.of(CHAR)
        self._text.members = {NIL: [], CONS: [CHAR, self._text]}
        types = within([self._text, *{part.type: None for part in (*nodes, *traversal.all_patterns(nodes))}])
        self._alike = coarsest(types, _outline)
        self._sorts: dict[Type, Sort] = {}
        self._defaults: dict[Sort, Term] = {terms.INT: terms.num(0), terms.BOOL: terms.FALSE}
        self._names = Names()

    def is_changed(self, type: Type) -> bool:
        return type.resolved() in self._changed

    def is_plain(self, type: Type) -> bool:
        """Whether its values consist of terms."""
        return not any(
            part.name == "->" or part in self._changed or part.declaration is EXCEPTIONS for part in within([type])
        )

    def shape(self, type: Type) -> Shape:
        return self._shape(type, self._sort)

    def sort(self, type: Type) -> Sort:
        """Of a variant or a string."""
        (sort,) = sorts_in(self.shape(type))
        return sort

    def _shape(self, type: Type, datatype: Callable[[Type], Sort]) -> Shape:
        type = self._text if type.resolved() is STRING and self.has_characters else type.resolved()
        if type.name == "->":
            raise NeedsData([type])
        if type in self._changed or type.declaration is EXCEPTIONS:
            raise Untranslatable("an exception or a mutable value inside data, or as the result of a recursion")
        if has_cells(type):
            return terms.INT, _cells(self._shape(type.args[0], datatype))
        if not type.declaration:
            if type.name in ("", "*"):
                return tuple([self._shape(arg, datatype) for arg in type.args])
            return terms.BOOL if type.name == "bool" else terms.INT
        if not type.members:
            raise Untranslatable(f"a value of the abstract type {type.name}")
        if type.declaration.is_record:
            return tuple([self._shape(part, datatype) for parts in type.members.values() for part in parts])
        return datatype(self._alike[type])

    def _sort(self, type: Type) -> Sort:
        if type not in self._sorts:
            edges = explored([type], lambda each: [one for one in self._mentioned(each) if one not in self._sorts])
            for group in components(edges):
                self._declare(group)
        return self._sorts[type]

    def _mentioned(self, type: Type) -> list[Type]:
        found: list[Type] = []

        def note(variant: Type) -> Sort:
            found.append(variant)
            return terms.INT

        for types in (type.members or {}).values():
            for part in types:
                self._shape(part, note)
        return found

    def _declare(self, group: Sequence[Type]) -> None:
        """The names come from the types alone, so that a program with hints has the same sorts."""
        group = sorted(group, key=_name_of)
        names = {type: self._names.fresh(_name_of(type)) for type in group}
        variants = {
            type: [
                Variant(self._names.fresh(f"{_SPELLINGS.get(each, each.name)}_{names[type]}"), each, types)
                for each, types in (type.members or {}).items()
            ]
            for type in group
        }

        def datatype(type: Type) -> Sort:
            return terms.member(names[type]) if type in names else self._sorts[type]

        def constructor(variant: Variant) -> terms.Constructor:
            sorts = sorts_in(tuple([self._shape(each, datatype) for each in variant.types]))
            fields = [(self._names.fresh(f"{variant.name}_{i}"), sort) for i, sort in enumerate(sorts)]
            return terms.Constructor(variant.name, tuple(fields))

        declared = tuple([(names[type], tuple(map(constructor, variants[type]))) for type in group])
        for type in group:
            sort = self._sorts[type] = terms.datatype(names[type], declared)
            self.variants[sort], self.types[sort] = variants[type], type
        self._find_defaults([self._sorts[type] for type in group])

    def _find_defaults(self, sorts: Sequence[Sort]) -> None:
        for _ in sorts:
            for sort in sorts:
                for each in sort.constructors:
                    fields = [field for _, field in each.fields]
                    if sort not in self._defaults and all(map(self._has_default, fields)):
                        self._defaults[sort] = terms.construct(sort, each.name, list(map(self.default, fields)))
        if not all(map(self._has_default, sorts)):
            raise Untranslatable("a type without finite values")

    def _has_default(self, sort: Sort) -> bool:
        return self._has_default(sort.args[1]) if sort.kind == "Array" else sort in self._defaults

    def default(self, sort: Sort) -> Term:
        """For a place whose value does not matter."""
        if sort.kind == "Array":
            return terms.const_array(sort, self.default(sort.args[1]))
        return self._defaults.get(sort) or terms.construct(sort, sort.constructors[0].name, [])

    def make(self, shape: Shape, leaf: Callable[[Sort], Term]) -> Value:
        return filled(shape, iter([leaf(sort) for sort in sorts_in(shape)]))

    def variant(self, sort: Sort, constructor: Constructor) -> Variant:
        for each in self.variants.get(sort, ()):
            if each.constructor is constructor:
                return each
        raise Untranslatable("a value of several types")

    def fields_of(self, variant: Variant) -> Shape:
        return tuple([self.shape(each) for each in variant.types])

    def construct(self, sort: Sort, constructor: Constructor, fields: Value) -> Term:
        variant = self.variant(sort, constructor)
        return terms.construct(sort, variant.name, flattened(fields, self.fields_of(variant)))

    def fields(self, term: Term, variant: Variant) -> Value:
        """They mean something only if the term has this constructor."""
        shape = self.fields_of(variant)
        return filled(shape, iter([field(variant.name, i, term) for i in range(len(sorts_in(shape)))]))


_SPELLINGS = {NIL: "nil", CONS: "cons"}


def parts_with_names(type: Type) -> list[tuple[str, Type]] | None:
    """The fields of a record, or the components of a tuple, whose names are empty."""
    type = type.resolved()
    if type.declaration and type.declaration.is_record and type.members:
        ((record, types),) = type.members.items()
        return [(field.name, part) for field, part in zip(record.fields, types, strict=True)]
    return [("", part) for part in type.args] if type.name in ("", "*") else None


def _name_of(type: Type) -> str:
    return "_".join("".join([each if each.isalnum() else " " for each in show(type)[0]]).split())[-40:] or "t"


def _outline(type: Type, first: Callable[[Type], Type]) -> Hashable:
    parts = tuple([first(part.resolved()) for part in parts_of(type)])
    # Two mutable types differ in whether they are changed. The wrappers of mixed types are made for each program.
    return type if is_mutable(type) else (type.name, type.declaration, tuple(type.members or ()), parts)


def _cells(element: Shape) -> Shape:
    return tuple([_cells(part) for part in element]) if isinstance(element, tuple) else terms.array(terms.INT, element)


def _changed_by(node: core.Expression) -> Type | None:
    if isinstance(node, core.Set):
        return node.record.type
    if isinstance(node, core.Primitive) and (node.name.startswith("array_set") or node.name in IDENTITIES):
        return node.args[0].type if is_mutable(node.args[0].type.resolved()) else None
    return None


def through_choices(term: Term, leaf: Callable[[Term], Term | None]) -> Term | None:
    """Look at each value that a nest of `ite`s may have, if that shows a constructor. `None` is for any result."""
    sides = {part: part.args[1:] for part in terms.subterms([term]) if part.op == "ite"} if term.op == "ite" else {}
    if not any(part.op == "construct" for part in reachable(sides, [term])):
        return leaf(term)
    done: dict[Term, Term | None] = {}

    def visit(part: Term) -> Term | None:
        if part.op != "ite":
            return leaf(part)
        if part not in done:
            then, otherwise = visit(part.args[1]), visit(part.args[2])
            done[part] = terms.ite(part.args[0], then, otherwise) if then and otherwise else then or otherwise
        return done[part]

    return visit(term)


def has_constructor(name: str, term: Term) -> Term:
    """Of two constructors, only the first is ever asked for."""
    names = [each.name for each in term.sort.constructors]
    if len(names) == 1:
        return terms.TRUE
    if names[1:] == [name]:
        return terms.not_(has_constructor(names[0], term))
    return through_choices(term, lambda part: terms.is_(name, part)) or terms.FALSE


def field(name: str, position: int, term: Term) -> Term:
    def leaf(part: Term) -> Term | None:
        return None if part.op == "construct" and part.data != name else terms.field(name, position, part)

    return through_choices(term, leaf) or terms.field(name, position, term)
