"""The sorts of first-order terms."""

from collections.abc import Iterable
from typing import NamedTuple

from hflz_chc.support.graphs import closure
from hflz_chc.terms.interning import Interned


class Constructor(NamedTuple):
    name: str
    fields: tuple[tuple[str, "Sort"], ...]


Group = tuple[tuple[str, tuple[Constructor, ...]], ...]
"""Datatypes that are declared together, by name. Their fields refer to each other by `member`."""


class Sort(Interned):
    """`kind` is Int, Bool, Real, Array (`args` are index and element), BitVec (`width`), datatype or member.

    Of the datatypes in a `group`, the `instances` of parametric ones are named as SMT-LIB writes them, and those that
    are `opaque` stand for uninterpreted sorts. That matters only to how they are read and printed.
    """

    __slots__ = ("_constructors", "args", "group", "instances", "kind", "name", "opaque", "width")
    kind: str
    name: str
    args: tuple["Sort", ...]
    width: int
    group: Group
    instances: frozenset[str]
    opaque: frozenset[str]
    _constructors: tuple[Constructor, ...] | None

    def _fill(
        self,
        kind: str,
        name: str,
        args: tuple["Sort", ...] = (),
        width: int = 0,
        group: Group = (),
        instances: frozenset[str] = frozenset(),
        opaque: frozenset[str] = frozenset(),
    ) -> None:
        self.kind, self.name, self.args, self.width = kind, name, args, width
        self.group, self.instances, self.opaque = group, instances, opaque
        self._constructors = None

    @property
    def is_instance(self) -> bool:
        return self.name in self.instances

    @property
    def is_opaque(self) -> bool:
        return self.name in self.opaque

    @property
    def is_record(self) -> bool:
        return len(self.constructors) == 1 and not self.is_opaque

    @property
    def siblings(self) -> list["Sort"]:
        """The datatypes of its group, itself among them."""
        return [self._resolve(member(name)) for name, _ in self.group]

    @property
    def constructors(self) -> tuple[Constructor, ...]:
        """A datatype's constructors, with real sorts in their fields. Other sorts have none."""
        if self._constructors is None:
            self._constructors = tuple(
                Constructor(each.name, tuple((name, self._resolve(sort)) for name, sort in each.fields))
                for each in dict(self.group).get(self.name, ())
            )
        return self._constructors

    def constructor(self, name: str) -> Constructor:
        for each in self.constructors:
            if each.name == name:
                return each
        raise KeyError(name)

    def _resolve(self, sort: "Sort") -> "Sort":
        if sort.kind == "member":
            return datatype(sort.name, self.group, self.instances, self.opaque)
        return array(self._resolve(sort.args[0]), self._resolve(sort.args[1])) if sort.kind == "Array" else sort

    def __repr__(self) -> str:
        if self.kind == "Array":
            return f"(Array {self.args[0]} {self.args[1]})"
        return f"(_ BitVec {self.width})" if self.kind == "BitVec" else self.name


INT = Sort.intern("Int", "Int")
BOOL = Sort.intern("Bool", "Bool")
REAL = Sort.intern("Real", "Real")


def array(index: Sort, element: Sort) -> Sort:
    return Sort.intern("Array", "Array", (index, element))


def bitvec(width: int) -> Sort:
    return Sort.intern("BitVec", "BitVec", (), width)


def member(name: str) -> Sort:
    """Stands, in the fields of a group, for the datatype of that group called `name`."""
    return Sort.intern("member", name)


def datatype(
    name: str, group: Group, instances: frozenset[str] = frozenset(), opaque: frozenset[str] = frozenset()
) -> Sort:
    """A datatype is identified by its whole declaration, so equal names in two problems never clash."""
    return Sort.intern("datatype", name, (), 0, group, instances, opaque)


def inner_sorts(sort: Sort) -> list[Sort]:
    """Those of an array's index and cells, or of a datatype's fields."""
    return [*sort.args, *[field for constructor in sort.constructors for _, field in constructor.fields]]


def datatype_groups(sorts: Iterable[Sort]) -> list[list[Sort]]:
    """The groups that `sorts` mention at any depth, each after those that it needs."""
    mentioned = closure(sorts, lambda sort: [*inner_sorts(sort), *sort.siblings])
    groups = {sort.group: sort for sort in mentioned if sort.group}
    return [sort.siblings for sort in groups.values()]
