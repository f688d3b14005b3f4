"""The prover's own functions on datatypes: sizes, tallies of elements, and kinds of order."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import chain

from hflz_chc.induction.values import constructors, field_sorts
from hflz_chc.support.graphs import breadth_first
from hflz_chc.terms import (
    BOOL,
    INT,
    TRUE,
    Function,
    Names,
    Sort,
    Term,
    add,
    and_,
    by_constructor,
    call,
    construct,
    div,
    eq,
    field,
    ite,
    le,
    lt,
    mod,
    num,
    scale,
    sub,
    var,
)
from hflz_chc.terms.conjectures import Definition
from hflz_chc.terms.folds import contained

TALLIES = ("count", "below", "above")
"""How many elements are equal to a value, less than a bound, or greater."""


@cache
def is_recursive(sort: Sort) -> bool:
    return sort in contained(sort)


@cache
def is_peano(sort: Sort) -> bool:
    """Numbers in base one, or in a greater base with one constructor for each digit."""
    leaf, *digits = sorted(field_sorts(sort), key=len) or [(sort,)]
    return not leaf and set(digits) == {(sort,)} and len(digits) <= 2


@cache
def is_container(sort: Sort) -> bool:
    return is_recursive(sort) and not is_peano(sort)


def is_ordered(sort: Sort) -> bool:
    return sort is INT or is_peano(sort)


@cache
def siblings(sort: Sort) -> list[Sort]:
    """The datatypes that hold this one and are held by it."""
    return [each for each in contained(sort) if sort in contained(each)]


@cache
def elements(sort: Sort) -> list[Sort]:
    """The sorts of what a container holds, through any containers inside it."""
    inside = breadth_first([sort], lambda outer: chain(*field_sorts(outer)) if is_container(outer) else ())
    return [each for each in inside if each is not sort and not is_container(each)]


@cache
def orders(sort: Sort, element: Sort) -> list[str]:
    """In a heap each element is at most those beneath it, so a sorted list is one. A search tree is in order."""
    shapes = [fields for each in (sort, *contained(sort)) if is_container(each) for fields in field_sorts(each)]
    holding = [fields for fields in shapes if element in fields]
    if not is_ordered(element) or any(fields.count(element) > 1 for fields in holding):
        return []
    branching = max((sum(map(is_container, fields)) for fields in holding), default=0)
    return [[], ["ascending"], ["ascending", "search"], ["ascending"]][min(branching, 3)]


class Folds:
    """Makes each on first use. The definitions wait in `new` until someone takes them."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._names = Names(taken)
        self._made: dict[tuple[object, ...], Function] = {}
        self.new: list[tuple[str, Definition]] = []

    def _fold(self, kind: str, args: Sequence[Term], result: Sort, case: Callable[..., Term], *key: object) -> Term:
        """The last argument is the value that is taken apart. The `case` gets the other parameters and the fields."""
        sorts = tuple(each.sort for each in args)
        if (kind, sorts, *key) not in self._made:
            function = self._made[(kind, sorts, *key)] = Function(self._names.fresh(kind), sorts, result)
            others, whole = [var("x", each) for each in sorts[:-1]], var("t", sorts[-1])
            values = [
                (name, case(*others, [field(name, position, whole) for position in range(len(fields))]))
                for name, fields in constructors(whole.sort)
            ]
            self.new.append((kind, Definition(function, (*others, whole), by_constructor(whole, values))))
        return call(self._made[(kind, sorts, *key)], args)

    def size(self, term: Term) -> Term:
        """The length of a list, the number of a tree's inner nodes, the value of a Peano number."""

        def case(fields: list[Term]) -> Term:
            children = [self.size(each) for each in fields if each.sort in siblings(term.sort)]
            return add([num(bool(children)), *children])

        def value(fields: list[Term]) -> Term:
            digits = [each.name for each in constructors(term.sort) if each.fields]
            return (
                add([num(1 + digits.index(fields[0].data[0])), scale(len(digits), self.size(fields[0]))])
                if fields
                else num(0)
            )

        return self._fold("size", [term], INT, value if is_peano(term.sort) else case)

    def bulk(self, term: Term) -> Term | None:
        """The total size of the containers inside a container."""
        inner = [each for each in contained(term.sort) if is_container(each) and each not in siblings(term.sort)]
        if not is_container(term.sort) or not inner:
            return None

        def case(fields: list[Term]) -> Term:
            own = [self.bulk(each) or num(0) for each in fields if each.sort in siblings(term.sort)]
            return add([num(0), *own, *[self.size(each) for each in fields if each.sort in inner]])

        return self._fold("bulk", [term], INT, case)

    def lean(self, term: Term) -> Term:
        """A weight in which the first of several subtrees counts twice, so that a rotation to the right lowers it."""

        def case(fields: list[Term]) -> Term:
            children = [self.lean(each) for each in fields if each.sort is term.sort]
            others = [self.lean(each) for each in fields if each.sort is not term.sort and is_container(each.sort)]
            return add([num(len(children)), *children, *children[: len(children) > 1], *others])

        return self._fold("lean", [term], INT, case)

    def key(self, term: Term) -> Term:
        """The integer by which an element is ordered."""
        return term if term.sort is INT else self.size(term)

    def tally(self, kind: str, element: Sort, probe: Term, term: Term) -> Term | None:
        """Over the elements of `term`, which may be one itself. None if it holds none."""
        if term.sort is element:
            if kind == "count":
                return ite(eq(probe, term), num(1), num(0))
            return ite(lt(self.key(term), probe) if kind == "below" else lt(probe, self.key(term)), num(1), num(0))
        if element not in elements(term.sort):
            return None

        def case(probe: Term, fields: list[Term]) -> Term:
            return add([num(0), *[self.tally(kind, element, probe, each) or num(0) for each in fields]])

        return self._fold(kind, [probe, term], INT, case, element)

    def none(self, kind: str, element: Sort, probe: Term, term: Term) -> Term:
        tally = self.tally(kind, element, probe, term)
        return TRUE if tally is None else le(tally, num(0))

    def order(self, kind: str, element: Sort, term: Term) -> Term:
        """Of a container of containers: that each of those is in order."""
        if element not in elements(term.sort):
            return TRUE

        def case(fields: list[Term]) -> Term:
            conditions = []
            for pivot in [each for each in fields if each.sort is element]:
                for position, child in enumerate(each for each in fields if each.sort is not element):
                    side = "above" if kind == "search" and position == 0 else "below"
                    conditions.append(self.none(side, element, self.key(pivot), child))
            return and_([*conditions, *[self.order(kind, element, each) for each in fields]])

        return self._fold(kind, [term], BOOL, case, element)

    def inversions(self, element: Sort, term: Term) -> Term:
        """How many elements lie beneath a greater one."""

        def case(fields: list[Term]) -> Term:
            children = [each for each in fields if each.sort is term.sort]
            pairs = [(self.key(pivot), child) for pivot in fields if pivot.sort is element for child in children]
            wrong = [self.tally("below", element, *pair) or num(0) for pair in pairs]
            return add([num(0), *wrong, *[self.inversions(element, each) for each in children]])

        return self._fold("inversions", [term], INT, case, element)

    def named(self, kind: str, parameters: Sequence[Term], result: Sort, body: Callable[[Function], Term]) -> Function:
        sorts = tuple(each.sort for each in parameters)
        if (kind, sorts, result) not in self._made:
            function = self._made[kind, sorts, result] = Function(self._names.fresh(kind), sorts, result)
            self.new.append((kind, Definition(function, tuple(parameters), body(function))))
        return self._made[kind, sorts, result]

    def numeral(self, sort: Sort) -> Function:
        """The Peano number that has a given size."""
        zero, *digits = sorted(constructors(sort), key=lambda each: len(each.fields))
        number = var("n")

        def body(function: Function) -> Term:
            rest, base = sub(number, num(1)), num(len(digits))
            first, *others = (construct(sort, each.name, [call(function, [div(rest, base)])]) for each in digits)
            positive = ite(eq(mod(rest, base), num(0)), first, others[0]) if others else first
            return ite(le(number, num(0)), construct(sort, zero.name, []), positive)

        return self.named("numeral", [number], sort, body)
