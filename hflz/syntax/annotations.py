"""Written types: annotations and datatype declarations to types, and types to text."""

from collections.abc import Mapping, Sequence

from hflz.logic.types import PROP, PredicateType, Type, predicate_type
from hflz.syntax.names import spell
from hflz.syntax.tree import Binder, Datatype, Node
from hflz_chc import terms
from hflz_chc.support.source import MAX_BITS, Mistake
from hflz_chc.terms import BOOL, INT, REAL, Constructor, Sort

_BASIC: dict[str, Type] = {"int": INT, "bool": BOOL, "real": REAL, "o": PROP}
TYPE_WORDS = frozenset([*_BASIC, "array", "bitvec"])


class Types:
    """The types that a file can name."""

    def __init__(self, groups: Sequence[Sequence[Datatype]]) -> None:
        self._named = dict(_BASIC)
        for group in groups:
            self._declare(group)

    def type(self, node: Node) -> Type:
        params = []
        while node.kind == "->":
            params.append(self.type(node.args[0]))
            node = node.args[1]
        result = self._simple(node)
        if not params:
            return result
        if result is not PROP and result is not BOOL:
            raise Mistake(node.offset, "a function type must end in `o`")
        return predicate_type(params)

    def sort(self, node: Node) -> Sort:
        type = self.type(node)
        if isinstance(type, PredicateType):
            raise Mistake(node.offset, "expected a sort of data, but found a predicate type")
        return type

    def indices(self, kinds: Sequence[str], nodes: Sequence[Node]) -> list[int | str | Sort]:
        """The indices of a builtin."""
        return [
            self.sort(node) if kind == "sort" else _numeral(node) if kind == "numeral" else _name(node)
            for kind, node in zip(kinds, nodes, strict=False)
        ]

    def _simple(self, node: Node) -> Type:
        head, args = node.spine()
        if head.kind != "name":
            raise Mistake(node.offset, "expected a type")
        if head.text == "array" and len(args) == 2:
            return terms.array(self.sort(args[0]), self.sort(args[1]))
        if head.text == "bitvec" and len(args) == 1 and 0 < _numeral(args[0]) <= MAX_BITS:
            return terms.bitvec(_numeral(args[0]))
        if head.text in self._named and not args:
            return self._named[head.text]
        raise Mistake(
            node.offset,
            "unknown type; the types are int, bool, real, `array S S`, `bitvec N`, o, `T -> T` and declared datatypes",
        )

    def _declare(self, group: Sequence[Datatype]) -> None:
        for name, _ in group:
            if name.name in self._named or name.name in TYPE_WORDS:
                raise Mistake(name.offset, f"the type `{name.name}` is already defined")
            self._named[name.name] = terms.member(name.name)
        declared = tuple([(name.name, self._constructors(constructors)) for name, constructors in group])
        empty = {terms.member(name): constructors for name, constructors in declared}
        while inhabited := [
            sort for sort, each in empty.items() if any(not _needs(constructor, empty) for constructor in each)
        ]:
            del empty[inhabited[0]]
        for name, _ in group:
            if terms.member(name.name) in empty:
                raise Mistake(name.offset, f"the datatype `{name.name}` has no finite value")
            self._named[name.name] = terms.datatype(name.name, declared)

    def _constructors(self, written: Sequence[tuple[Binder, Sequence[Binder]]]) -> tuple[Constructor, ...]:
        constructors: dict[str, Constructor] = {}
        for name, fields in written:
            if name.name in constructors:
                raise Mistake(name.offset, f"the constructor `{name.name}` is already defined")
            constructors[name.name] = Constructor(name.name, tuple([self._field(field) for field in fields]))
        return tuple(constructors.values())

    def _field(self, field: Binder) -> tuple[str, Sort]:
        if field.annotation is None:
            raise Mistake(field.offset, "write a field as `(name : sort)`")
        return field.name, self.sort(field.annotation)


def _needs(constructor: Constructor, sorts: Mapping[Sort, object]) -> bool:
    """Whether building a value takes a value of one of `sorts`."""
    for _, sort in constructor.fields:
        while sort.kind == "Array":
            sort = sort.args[1]
        if sort in sorts:
            return True
    return False


def _numeral(node: Node) -> int:
    if node.kind != "number" or "." in node.text:
        raise Mistake(node.offset, "expected a numeral")
    return int(node.text)


def _name(node: Node) -> str:
    if node.kind != "name":
        raise Mistake(node.offset, "expected the name of a constructor")
    return node.text


def write_type(type: Type, aliases: Mapping[Sort, str], enclosed: bool = False) -> str:
    """`aliases` renames datatypes. If `enclosed`, a type of several words gets parentheses."""
    if isinstance(type, PredicateType):
        params = [write_type(param, aliases, isinstance(param, PredicateType)) for param in type.params]
        text, compound = " -> ".join([*params, "o"]), bool(params)
    elif type.kind == "Array":
        text, compound = " ".join(["array", *[write_type(arg, aliases, True) for arg in type.args]]), True
    elif type.kind == "BitVec":
        text, compound = f"bitvec {type.width}", True
    else:
        text, compound = spell(aliases.get(type, type.name)) if type.group else type.name.lower(), False
    return f"({text})" if enclosed and compound else text


def write_datatypes(group: Sequence[Sort], aliases: Mapping[Sort, str]) -> str:
    def constructor(each: Constructor) -> str:
        fields = [f"({spell(name)} : {write_type(sort, aliases)})" for name, sort in each.fields]
        return " ".join([spell(each.name), *fields])

    declared = [f"{write_type(sort, aliases)} = {' | '.join(map(constructor, sort.constructors))}" for sort in group]
    return "@data " + ",\n  ".join(declared) + "."
