"""The contents of a container, as a predicate that yields them.

    λi k. (i ≠ 0 ∨ k 7) ∧ (i ≠ 1 ∨ k 9)        with a key: exactly [|7; 9|]
    λk. k 7 ∧ k 9                              without: either of its elements

The refinement type of such a predicate is a universally quantified invariant of the container, so the back ends need no
theory of arrays or of datatypes. Contents that are not kept have no predicate, and each read of them is a guess.
"""

from collections.abc import Callable, Sequence

from hflz.logic.formulas import Formula, Var, app, conj, guarded, lam
from hflz.logic.types import predicate_type
from hflz_chc import terms
from hflz_chc.terms import Term, between, plus
from hflz_ocaml.encoding.blocks import conditional
from hflz_ocaml.encoding.builder import Builder, Evaluate
from hflz_ocaml.encoding.symbolic import Shape, Value, as_function, as_term, leaf_types, leaves, placeholder, positive

Where = Callable[[Sequence[Term]], Term]
"""A condition on keys."""


def anywhere(keys: Sequence[Term]) -> Term:
    return terms.TRUE


class Table:
    """`keys` is their number. Unless it is `exact`, the table ignores them. `guess` makes any element."""

    def __init__(self, builder: Builder, element: Shape, guess: Evaluate, kept: bool, keys: int, exact: bool) -> None:
        self._builder, self._element, self._guess = builder, element, guess
        self._kept, self._exact, self._keys = kept and bool(leaf_types(element)), exact, keys if exact else 0
        self._yield = predicate_type(leaf_types(element))
        self.shape: Shape = predicate_type([*[terms.INT] * self._keys, self._yield]) if self._kept else ()

    def _predicate(self, body: Callable[[Sequence[Term], Var], Formula]) -> Value:
        if not self._kept:
            return ()
        names = self._builder.names
        keys, then = [names.variable("i", terms.INT) for _ in range(self._keys)], names.fresh("k")
        return lam([*keys, Var.intern(then, self._yield)], body(keys, Var.intern(then, self._yield)))

    def updated(self, entries: Sequence[tuple[Where, Value]], old: Value | None, elsewhere: Where) -> Value:
        """With the `entries`, and `elsewhere` what the `old` table has."""
        return self.merged([(where, self._yielding(value)) for where, value in entries], old, elsewhere)

    def guessed(self, where: Where = anywhere, old: Value | None = None) -> Value:
        """With any elements `where` that says."""

        def any_element(then: Var) -> Formula:
            with self._builder.choosing(False):
                return self._builder.block(self._guess).close(then)

        return self.merged([(where, any_element)], old, lambda keys: terms.not_(where(keys)))

    def peaked(self, length: Term) -> Value:
        """With any elements at the keys below `length`, knowing that one of them has the greatest first integer.

        A traversal must meet that one, so what it finds out about it may hold of them all.
        """
        builder, sorts = self._builder, leaf_types(self._element)
        if not self._kept or not self._exact or terms.INT not in sorts:
            return self.guessed()
        peak = builder.guess(terms.INT)
        place = builder.guess(terms.INT, lambda key: terms.implies(positive(length), between(0, key, plus(length, -1))))

        def element(keys: Sequence[Term]) -> Value:
            with builder.choosing(False):
                value = self._guess()
            own = as_term(leaves(value)[sorts.index(terms.INT)])
            is_peak = terms.implies(terms.eq(keys[0], place), terms.ge(own, peak))
            builder.current.assume(terms.and_([terms.le(own, peak), is_peak]))
            return value

        return self._predicate(lambda keys, then: builder.block(lambda: element(keys)).close(then))

    def computed(self, where: Where, element: Callable[[Sequence[Term]], Value], old: Value) -> Value:
        """With the `element` for its keys `where` that says. A table that ignores keys gives it none."""

        def body(keys: Sequence[Term], then: Var) -> Formula:
            new, kept = self._builder.block(lambda: element(keys)).close(then), self._asked(old, keys, then)
            return conditional(where(keys), new, kept) if self._exact else conj([new, kept])

        return self._predicate(body)

    def union(self, tables: Sequence[Value]) -> Value:
        if not self._kept or len(real := [each for each in tables if each is not placeholder(self.shape)]) == 1:
            return real[0] if self._kept else ()
        return self._predicate(lambda keys, then: conj([self._asked(each, keys, then) for each in real]))

    def merged(
        self, entries: Sequence[tuple[Where, Callable[[Var], Formula]]], old: Value | None, elsewhere: Where
    ) -> Value:
        def body(keys: Sequence[Term], then: Var) -> Formula:
            parts = [(where, entry(then)) for where, entry in entries]
            if old is not None and old is not placeholder(self.shape):
                parts.append((elsewhere, self._asked(old, keys, then)))
            return conj([guarded(where(keys), part) if self._exact else part for where, part in parts])

        return self._predicate(body)

    def _yielding(self, value: Value) -> Callable[[Var], Formula]:
        return lambda then: app(then, leaves(value))

    def _asked(self, table: Value, keys: Sequence[Term], then: Var) -> Formula:
        return app(as_function(self._builder.shared(table, "table")), [*keys, then])

    def read(self, table: Value, keys: Sequence[Term]) -> Value:
        """The run must have an element there: asking for one that does not exist would prove anything."""
        if not self._kept:
            return self._guess()
        builder = self._builder
        builder.guesses |= not self._exact
        element = builder.unknown(self._element, "e")
        builder.call(app(as_function(builder.shared(table, "table")), keys[: self._keys]), element)
        return element


class Uniform(Table):
    """Where any elements would do, it has one element everywhere. That is chosen once, so two reads agree."""

    def guessed(self, where: Where = anywhere, old: Value | None = None) -> Value:
        return self.updated([(where, self._guess())], old, lambda keys: terms.not_(where(keys)))
