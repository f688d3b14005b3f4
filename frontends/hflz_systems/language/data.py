"""Records, sets and sequences as values, whose parts are terms."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from hflz.temporal.models.types import INTEGER, Type
from hflz.temporal.syntax import mistake
from hflz_chc import terms
from hflz_chc.terms import REAL, Term
from hflz_systems.language import values
from hflz_systems.language.scope import Typed
from hflz_systems.language.shapes import RecordType, SequenceType, SetType, Shape, scalars
from hflz_systems.language.values import Place

_ONE = terms.num(1)


class Record(NamedTuple):
    fields: Mapping[str, "Datum"]

    @property
    def type(self) -> Shape:
        return RecordType(tuple([(name, each.type) for name, each in self.fields.items()]))


class Items(NamedTuple):
    """Only the first `length` of the `items` count."""

    length: Term
    items: Sequence["Datum"]

    @property
    def type(self) -> Shape:
        return SequenceType(len(self.items), self.items[0].type if self.items else INTEGER)


class Entry(NamedTuple):
    """An element, and the condition under which it is one. Among any number of processes, that is so for all values
    of the `variables`, each of which is a part of the element."""

    element: "Datum"
    condition: Term
    variables: tuple[Term, ...] = ()


class Members:
    """Several entries may stand for one element."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries

    @property
    def type(self) -> Shape:
        return SetType(self.entries[0].element.type if self.entries else INTEGER)

    @cached_property
    def _sorted(self) -> tuple[dict[tuple[Term, ...], list[Entry]], list[Entry]]:
        """Those with a constant element, and the others."""
        known: dict[tuple[Term, ...], list[Entry]] = {}
        others = list[Entry]()
        for each in self.entries:
            key = _key(each.element)
            (others if key is None else known.setdefault(key, [])).append(each)
        return known, others

    def has(self, element: "Datum", where: Place) -> Term:
        require_element(element, where)
        if not self.entries:
            return terms.FALSE
        equal(self.entries[0].element, element, where)
        key, (known, others) = _key(element), self._sorted
        cases = []
        for candidate, condition, variables in self.entries if key is None else [*known.get(key, ()), *others]:
            pairs = list(zip(parts(candidate), parts(element), strict=True))
            given = {own: other for own, other in pairs if own in variables}
            same = [terms.eq(own, other) for own, other in pairs if own not in variables]
            cases.append(terms.and_([*same, terms.substitute(condition, given) if given else condition]))
        return terms.or_(cases)


Datum = Typed | Record | Items | Members


def parts(element: Datum) -> list[Term]:
    """Of a scalar or a record of them, in the order of the fields' names."""
    if isinstance(element, Record):
        return [part for name in sorted(element.fields) for part in parts(element.fields[name])]
    assert isinstance(element, Typed)
    return [element.term]


def _key(element: Datum) -> tuple[Term, ...] | None:
    found = parts(element)
    return tuple(found) if all(each.op == "const" for each in found) else None


def require_element(element: Datum, where: Place) -> None:
    types = scalars(element.type)
    if types is None or REAL in [each.sort for each in types]:
        raise mistake(where, f"a set cannot hold a value of type {element.type}")


def terms_of(value: Datum) -> list[Term]:
    if isinstance(value, Record):
        return [term for each in value.fields.values() for term in terms_of(each)]
    if isinstance(value, Items):
        return [value.length, *[term for each in value.items for term in terms_of(each)]]
    if isinstance(value, Members):
        return [term for each in value.entries for term in (each.condition, *terms_of(each.element))]
    return [value.term]


def substituted(value: Datum, mapping: Mapping[Term, Term]) -> Datum:
    if isinstance(value, Record):
        return Record({name: substituted(each, mapping) for name, each in value.fields.items()})
    if isinstance(value, Items):
        return Items(terms.substitute(value.length, mapping), [substituted(each, mapping) for each in value.items])
    if isinstance(value, Members):
        return Members(
            [
                Entry(substituted(element, mapping), terms.substitute(condition, mapping), variables)
                for element, condition, variables in value.entries
            ]
        )
    return Typed(terms.substitute(value.term, mapping), value.type)


def mismatch(expected: Shape, found: Datum, where: Place) -> Exception:
    is_empty = (isinstance(found, Items) and not found.items) or (isinstance(found, Members) and not found.entries)
    what = (
        f"is an empty {'set' if isinstance(found, Members) else 'sequence'}" if is_empty else f"has type {found.type}"
    )
    return mistake(where, f"expected a value of type {expected}, but this {what}")


def _paired(left: Record, right: Record, where: Place) -> Iterator[tuple[str, Datum, Datum]]:
    if left.fields.keys() != right.fields.keys():
        raise mismatch(left.type, right, where)
    return ((name, each, right.fields[name]) for name, each in left.fields.items())


def equal(left: Datum, right: Datum, where: Place) -> Term:
    if isinstance(left, Typed) and isinstance(right, Typed):
        (first, second), _ = values.unified([left, right], where)
        return terms.eq(first, second)
    if isinstance(left, Record) and isinstance(right, Record):
        return terms.and_([equal(first, second, where) for _, first, second in _paired(left, right, where)])
    if isinstance(left, Members) and isinstance(right, Members):
        return terms.and_([subset(left, right, where), subset(right, left, where)])
    if isinstance(left, Items) and isinstance(right, Items):
        shorter = left if len(left.items) < len(right.items) else right
        same = [
            terms.implies(reaches(shorter, i), equal(first, second, where))
            for i, (first, second) in enumerate(zip(left.items, right.items, strict=False))
        ]
        return terms.and_([terms.eq(left.length, right.length), *same])
    raise mismatch(left.type, right, where)


def chosen(condition: Term, then: Datum, otherwise: Datum, where: Place) -> Datum:
    if isinstance(then, Typed) and isinstance(otherwise, Typed):
        (first, second), type = values.unified([then, otherwise], where)
        return Typed(terms.ite(condition, first, second), then.type if then.type == otherwise.type else type)
    if isinstance(then, Record) and isinstance(otherwise, Record):
        return Record({name: chosen(condition, a, b, where) for name, a, b in _paired(then, otherwise, where)})
    if isinstance(then, Members) and isinstance(otherwise, Members):
        return union(_only_if(then, condition), _only_if(otherwise, terms.not_(condition)), where)
    if isinstance(then, Items) and isinstance(otherwise, Items):
        shared = [chosen(condition, a, b, where) for a, b in zip(then.items, otherwise.items, strict=False)]
        rest = [*then.items[len(shared) :], *otherwise.items[len(shared) :]]
        return Items(terms.ite(condition, then.length, otherwise.length), [*shared, *rest])
    raise mismatch(then.type, otherwise, where)


def _only_if(members: Members, condition: Term) -> Members:
    return Members([each._replace(condition=terms.and_([condition, each.condition])) for each in members.entries])


def subset(left: Members, right: Members, where: Place) -> Term:
    return terms.and_(
        [
            terms.quantifier("forall", variables, terms.implies(condition, right.has(element, where)))
            for element, condition, variables in left.entries
        ]
    )


def union(left: Members, right: Members, where: Place) -> Members:
    if left.entries and right.entries:
        equal(left.entries[0].element, right.entries[0].element, where)
    merged: dict[tuple[Term, ...], Entry] = {}
    for each in (*left.entries, *right.entries):
        known = merged.setdefault(key := (*parts(each.element), *each.variables), each)
        merged[key] = known._replace(condition=terms.or_([known.condition, each.condition]))
    return Members(list(merged.values()))


def filtered(left: Members, right: Members, where: Place, *, inside: bool) -> Members:
    """The intersection, or else the difference."""
    tests = [terms.eq(right.has(each.element, where), terms.boolean(inside)) for each in left.entries]
    pairs = zip(left.entries, tests, strict=True)
    return Members([each._replace(condition=terms.and_([each.condition, test])) for each, test in pairs])


def distinct_entries(members: Members, where: Place) -> list[Entry]:
    """No two stand for one element."""
    found = list[Entry]()
    for each in members.entries:
        found += filtered(Members([each]), Members(members.entries[: len(found)]), where, inside=False).entries
    return found


def reaches(sequence: Items, position: int) -> Term:
    return terms.lt(terms.num(position), sequence.length)


def entries(value: Datum, where: Place) -> Sequence[Entry]:
    if isinstance(value, Items):
        return [Entry(each, reaches(value, i)) for i, each in enumerate(value.items)]
    if isinstance(value, Members):
        return value.entries
    raise mistake(where, f"expected a set or a sequence, but this has type {value.type}")


def contains(whole: Datum, element: Datum, where: Place) -> Term:
    if isinstance(whole, Members):
        return whole.has(element, where)
    return terms.or_([terms.and_([test, equal(each, element, where)]) for each, test, _ in entries(whole, where)])


def item(sequence: Items, index: Term, where: Place) -> Datum:
    """Any of them if the index is out of range."""
    *others, found = sequence.items
    for i, each in reversed(list(enumerate(others))):
        found = chosen(terms.eq(index, terms.num(i)), each, found, where)
    return found


def removed(sequence: Items, index: Term, where: Place) -> Items:
    pairs = zip(sequence.items, [*sequence.items[1:], sequence.items[-1]], strict=True)
    items = [chosen(terms.lt(terms.num(i), index), own, later, where) for i, (own, later) in enumerate(pairs)]
    return Items(terms.sub(sequence.length, _ONE), items[:-1] or items)


def joined(left: Items, right: Items, where: Place) -> Items:
    if not left.items or not right.items:
        return left if left.items else right
    items = []
    for i in range(len(left.items) + len(right.items)):
        later = item(right, terms.sub(terms.num(i), left.length), where)
        items.append(chosen(reaches(left, i), left.items[i], later, where) if i < len(left.items) else later)
    return Items(terms.add([left.length, right.length]), items)


def combined(sign: str, left: Datum, right: Datum, where: Place) -> Datum:
    """`+`, `-` and `*` of sets, and `+` of sequences."""
    if isinstance(left, Members) and isinstance(right, Members) and sign in ("+", "-", "*"):
        return union(left, right, where) if sign == "+" else filtered(left, right, where, inside=sign == "*")
    if isinstance(left, Items) and isinstance(right, Items) and sign == "+":
        return joined(left, right, where)
    hint = {Members: "; one element is written `{x}`", Items: "; one item is written `[x]`"}.get(type(left), "")
    hint *= type(left) is not type(right)
    raise mistake(where, f"`{sign}` does not take values of the types {left.type} and {right.type}{hint}")


def compared(sign: str, left: Datum, right: Datum, where: Place) -> Term:
    """Sets are ordered by inclusion."""
    if sign in ("=", "!="):
        return terms.eq(equal(left, right, where), terms.boolean(sign == "="))
    if not isinstance(left, Members) or not isinstance(right, Members):
        raise mistake(where, f"`{sign}` does not compare values of the types {left.type} and {right.type}")
    small, large = (left, right) if sign[0] == "<" else (right, left)
    is_proper = [terms.not_(subset(large, small, where))] if len(sign) == 1 else []
    return terms.and_([subset(small, large, where), *is_proper])


def scalar(value: Datum, where: Place, expected: Type = INTEGER) -> Typed:
    if not isinstance(value, Typed):
        raise mismatch(expected, value, where)
    return value
