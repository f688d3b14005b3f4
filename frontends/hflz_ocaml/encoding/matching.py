"""Taking values apart: patterns as conditions, and the reads that they need."""

from collections.abc import Sequence
from typing import assert_never

from hflz_chc import terms
from hflz_chc.terms import Term, between
from hflz_ocaml.encoding.builder import Evaluate
from hflz_ocaml.encoding.comparison import compare
from hflz_ocaml.encoding.heap import Variables
from hflz_ocaml.encoding.layout import Layout
from hflz_ocaml.encoding.symbolic import Shape, Value, as_term, as_tuple
from hflz_ocaml.encoding.variants import size
from hflz_ocaml.ir import core
from hflz_ocaml.ir.core import Binder, Pattern
from hflz_ocaml.ir.numbers import rank_of
from hflz_ocaml.ir.purity import inspects
from hflz_ocaml.ir.types import Constructor, Type


class Matcher:
    """`values` has the value of each variable.

    A read gives some element of a table, so two reads of one list could disagree. The fields of a value are therefore
    remembered, under the identity of its tuple, as (the value, its constructor, the fields, when they are real).
    """

    def __init__(self, layout: Layout) -> None:
        self.values: dict[Binder, Value] = {}
        self._layout, self._builder = layout, layout.builder

    def constant(self, value: int | bool | float | bytes) -> Value:
        if isinstance(value, float):
            return terms.num(rank_of(value))
        if not isinstance(value, bytes):
            return terms.boolean(value) if isinstance(value, bool) else terms.num(int(value))
        return self._layout.strings.literal(value)

    def remember(self, value: Value, constructor: Constructor, fields: Sequence[Value], real: Term) -> None:
        self._builder.learn(id(value), (value, constructor, fields, real))

    def outline(self, pattern: Pattern, value: Value | None) -> Term | None:
        """The condition under which the pattern matches, if that depends on no read."""
        if not inspects(pattern):
            return terms.TRUE
        if value is None:
            return None
        if isinstance(pattern, core.Named):
            return self.outline(pattern.inner, value)
        if isinstance(pattern, core.Constant | core.Interval):
            return self.match(pattern, value)
        assert not isinstance(pattern, core.Wildcard)
        test, parts = self._evident(pattern, value)
        inner = [self.outline(item, part) for item, part in zip(pattern.items, parts, strict=True)]
        known = [each for each in inner if each is not None]
        combine = terms.or_ if isinstance(pattern, core.Alternatives) else terms.and_
        return terms.and_([test, combine(known)]) if len(known) == len(inner) else None

    def _evident(self, pattern: Pattern, value: Value) -> tuple[Term, Sequence[Value | None]]:
        """The test for the top of the pattern, and those of the parts that take no step to find."""
        type = pattern.type.resolved()
        match pattern:
            case core.Alternatives():
                return terms.TRUE, [value] * len(pattern.items)
            case core.Cells():
                return terms.eq(size(value), terms.num(len(pattern.items))), [None] * len(pattern.items)
            case core.Constructed() if self._layout.is_variant(type):
                form = self._layout.form(type)
                fields = self._remembered(value, pattern.constructor, terms.TRUE)
                return form.test(value, pattern.constructor), fields or form.evident(value, pattern.constructor)
            case core.Constructed():
                fields = as_tuple(value)
                return terms.TRUE, [None if f.mutable else fields[i] for i, f in enumerate(pattern.constructor.fields)]
        return terms.TRUE, as_tuple(value)

    def match(self, pattern: Pattern, value: Value, real: Term | None = terms.TRUE) -> Term:
        """Give the pattern's variables their values, and return the condition under which it matches.

        `value` is one of the run only if `real` holds. That is `None` if the pattern is known to match.
        """
        match pattern:
            case core.Named():
                value = self.values[pattern.binder] = self._builder.shared(value, pattern.binder.name)
                return self.match(pattern.inner, value, real)
            case core.Wildcard():
                return terms.TRUE
            case core.Constant():
                return compare(self._layout, "=", pattern.type, value, self.constant(pattern.value))
            case core.Interval():
                return between(pattern.low, as_term(value), pattern.high)
            case core.Components() | core.Constructed() | core.Cells():
                test, parts = self._evident(pattern, value)
                inner = None if real is None else terms.and_([real, test])
                found = self._parts(pattern, value, parts, terms.TRUE if inner is None else inner)
                return terms.and_([test, *[self.match(p, v, inner) for p, v in zip(pattern.items, found, strict=True)]])
            case core.Alternatives():
                return self._alternatives(pattern, value, terms.TRUE if real is None else real)
        assert_never(pattern)

    def _parts(self, pattern: Pattern, value: Value, evident: Sequence[Value | None], real: Term) -> Sequence[Value]:
        assert isinstance(pattern, core.Components | core.Constructed | core.Cells)
        layout, type = self._layout, pattern.type.resolved()
        wanted = [
            i for i, item in enumerate(pattern.items) if evident[i] is None and not isinstance(item, core.Wildcard)
        ]
        if wanted and isinstance(pattern, core.Constructed) and layout.is_variant(type):
            return self.fields(type, value, pattern.constructor, real)
        parts = [() if part is None else part for part in evident]
        for i in wanted:
            position, index = (0, [terms.num(i)]) if isinstance(pattern, core.Cells) else (i, [])
            region = layout.region(type)
            parts[i] = self._guarded(
                terms.TRUE if isinstance(region, Variables) else real,
                lambda region=region, at=position, index=index: region.read(value, at, index),  # type: ignore[misc]
                layout.shape(pattern.items[i].type),
            )
        return parts

    def fields(self, type: Type, value: Value, constructor: Constructor, real: Term = terms.TRUE) -> Sequence[Value]:
        """If `real` holds, the value is one of the run, and has this constructor."""
        form = self._layout.form(type)
        if (known := self._remembered(value, constructor, real)) is None:
            shape = self._layout.shapes(form.members[constructor])
            known = as_tuple(self._guarded(real, lambda: tuple(form.fields(value, constructor)), shape))
            self.remember(value, constructor, known, real)
        return known

    def _remembered(self, value: Value, constructor: Constructor, real: Term) -> Sequence[Value] | None:
        _, own, fields, when = self._builder.known(id(value)) or (None, None, None, terms.FALSE)
        return fields if own is constructor and (when is real or self._unknown_part(when) is terms.TRUE) else None

    def _unknown_part(self, condition: Term) -> Term:
        return terms.and_([each for each in terms.conjuncts(condition) if not self._builder.known(each)])

    def _guarded(self, real: Term, read: Evaluate, shape: Shape) -> Value:
        return self._builder.read_if(self._unknown_part(real), read, shape)

    def _alternatives(self, pattern: core.Alternatives, value: Value, real: Term) -> Term:
        bound = core.binders(pattern)
        tests = [self.match(pattern.items[-1], value, real)]
        for item in reversed(pattern.items[:-1]):
            later = [self.values[binder] for binder in bound]
            tests.append(self.match(item, value, real))
            for binder, otherwise in zip(bound, later, strict=True):
                either = self._builder.either(tests[-1], self.values[binder], otherwise)
                self.values[binder] = self._builder.shared(either, binder.name)
        return terms.or_(reversed(tests))
