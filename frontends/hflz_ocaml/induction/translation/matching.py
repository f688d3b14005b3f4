"""A `match` as a decision tree, which tests one constructor at a time and nothing twice."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple, assert_never

from hflz_chc import terms
from hflz_chc.terms import Term
from hflz_ocaml.induction.translation.datatypes import Datatypes, has_constructor
from hflz_ocaml.induction.translation.outcomes import Outcome, choose
from hflz_ocaml.induction.translation.values import (
    Location,
    Scope,
    Store,
    Thrown,
    Untranslatable,
    Value,
    as_term,
    as_tuple,
)
from hflz_ocaml.ir import core
from hflz_ocaml.ir.core import Pattern

_MOST_ROWS, _MOST_FORKS, _FEW_ALTERNATIVES = 500, 300, 3


class Test(NamedTuple):
    """The `condition` says that the `subject` has this `choice`, of `among` that exclude each other; 0 is for many.

    One term may be both a string and a list, so it is one subject for literals and another for constructors.
    """

    subject: Hashable
    choice: Hashable
    among: int
    condition: Term


class Row(NamedTuple):
    """One way to match. An or-pattern has several, of which the first that passes its tests counts."""

    tests: tuple[Test, ...]
    bound: Scope


_ALWAYS = Row((), {})

_Known = Mapping[Hashable, tuple[bool, frozenset[Hashable]]]
"""For a subject, the choice that it has, or those that it has not."""


def _truth(condition: Term) -> list[Row]:
    return [Row((Test(condition, terms.TRUE, 2, condition),), {})]


def read(value: Value, store: Store) -> Value:
    """A field of a record, or the cells of an array."""
    return store[value] if isinstance(value, Location) else value


def cell(cells: Value, index: Term) -> Value:
    if isinstance(cells, tuple):
        return tuple([cell(part, index) for part in cells])
    return terms.select(as_term(cells), index)


class Matcher:
    """`constant` gives the term for a literal."""

    def __init__(self, datatypes: Datatypes, constant: Callable[[core.Constant], Term]) -> None:
        self._datatypes, self._constant = datatypes, constant

    def rows(self, pattern: Pattern, value: Value, store: Store) -> list[Row]:
        match pattern:
            case core.Wildcard():
                return [_ALWAYS]
            case core.Named():
                inner = self.rows(pattern.inner, value, store)
                return [Row(row.tests, {**row.bound, pattern.binder: value}) for row in inner]
            case core.Constant():
                if isinstance(pattern.value, float):
                    raise Untranslatable("a float as a pattern")
                subject, constant = as_term(value), self._constant(pattern)
                count = 2 * isinstance(pattern.value, bool)
                return [Row((Test(subject, constant, count, terms.eq(subject, constant)),), {})]
            case core.Interval():
                return _truth(terms.between(pattern.low, as_term(value), pattern.high))
            case core.Components():
                return self._all(_ALWAYS, pattern.items, as_tuple(value), store)
            case core.Constructed():
                return self._constructed(pattern, value, store)
            case core.Cells():
                length, cells = as_tuple(value)
                (first,) = _truth(terms.eq(as_term(length), terms.num(len(pattern.items))))
                items = [cell(read(cells, store), terms.num(i)) for i in range(len(pattern.items))]
                return self._all(first, pattern.items, items, store)
            case core.Alternatives():
                rows = [row for item in pattern.items for row in self.rows(item, value, store)]
                if len(rows) > _FEW_ALTERNATIVES and not core.binders(pattern):
                    return _truth(terms.or_([terms.and_([each.condition for each in row.tests]) for row in rows]))
                return rows
        assert_never(pattern)

    def _constructed(self, pattern: core.Constructed, value: Value, store: Store) -> list[Row]:
        if isinstance(value, Thrown):
            is_same = value.constructor is pattern.constructor
            return self._all(_ALWAYS, pattern.items, as_tuple(value.fields), store) if is_same else []
        if isinstance(value, tuple):
            return self._all(_ALWAYS, pattern.items, [read(each, store) for each in value], store)
        subject = as_term(value)
        variant = self._datatypes.variant(subject.sort, pattern.constructor)
        count = len(self._datatypes.variants[subject.sort])
        test = Test((subject, "constructor"), variant.name, count, has_constructor(variant.name, subject))
        if test.condition is terms.FALSE:
            return []
        return self._all(Row((test,), {}), pattern.items, as_tuple(self._datatypes.fields(subject, variant)), store)

    def _all(self, first: Row, patterns: Sequence[Pattern], values: Sequence[Value], store: Store) -> list[Row]:
        rows = [first]
        for pattern, value in zip(patterns, values, strict=True):
            own = self.rows(pattern, value, store)
            rows = [Row(row.tests + more.tests, {**row.bound, **more.bound}) for row in rows for more in own]
            if len(rows) > _MOST_ROWS:
                raise Untranslatable("a pattern with too many alternatives")
        return rows


def _decided(test: Test, known: _Known) -> bool | None:
    if test.condition.op == "const":
        return test.condition is terms.TRUE
    has, choices = known.get(test.subject, (False, frozenset()))
    if has or test.choice in choices:
        return has and test.choice in choices
    return True if len(choices) == test.among - 1 else None


def _learnt(test: Test, holds: bool, known: _Known) -> _Known:
    excluded = frozenset() if holds else known.get(test.subject, (False, frozenset()))[1]
    return {**known, test.subject: (holds, excluded | {test.choice})}


Taking = Callable[[int, Row, Callable[[], Outcome]], Outcome]
"""What happens once a row of the case at this position has matched. It may go on to the later cases."""


def decide(cases: Sequence[Sequence[Row]], take: Taking, unmatched: Callable[[], Outcome]) -> Outcome:
    rows = [(position, row) for position, case in enumerate(cases) for row in case]
    starts = [0]
    for case in cases:
        starts.append(starts[-1] + len(case))
    forks = 0

    def from_row(index: int, known: _Known) -> Outcome:
        nonlocal forks
        while index < len(rows) and any(_decided(each, known) is False for each in rows[index][1].tests):
            index += 1
        if index == len(rows):
            return unmatched()
        position, row = rows[index]
        pending = [each for each in row.tests if not _decided(each, known)]

        def matched() -> Outcome:
            return take(position, row, lambda: from_row(starts[position + 1], known))

        if not pending:
            return matched()
        if (forks := forks + 1) > _MOST_FORKS:
            return choose(terms.and_([each.condition for each in pending]), matched, lambda: from_row(index + 1, known))
        return choose(
            pending[0].condition,
            lambda: from_row(index, _learnt(pending[0], True, known)),
            lambda: from_row(index, _learnt(pending[0], False, known)),
        )

    return from_row(0, {})
