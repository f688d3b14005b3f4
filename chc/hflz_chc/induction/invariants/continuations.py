"""Guess lemmas about producers and their consumers, such as `run s (emit e k) = run (eval e :: s) k`."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from hflz_chc.induction.discovery.bank import Bank
from hflz_chc.induction.discovery.samples import YES, Samples
from hflz_chc.induction.discovery.vocabulary import Vocabulary
from hflz_chc.induction.invariants.atoms import without
from hflz_chc.induction.invariants.lists import empty, is_list
from hflz_chc.induction.proving.patterns import calls_in
from hflz_chc.induction.testing import Tester
from hflz_chc.terms import INT, TRUE, Term, and_, call, eq, free_variables, ge, implies, num, sub
from hflz_chc.terms.conjectures import Definitions, called

_COST, _MOST_GROWN, _MOST_TRIED = 5, 60, 250
_TESTS = 400


class Law(NamedTuple):
    """With these `values` for its variables, it speaks of the formula for which it was found."""

    formula: Term
    values: dict[Term, Term] | None


class Continuations:
    def __init__(self, tester: Tester, definitions: Definitions, append: Callable[[Term, Term], Term]) -> None:
        self._tester, self._definitions, self._append = tester, definitions, append
        self._samples = Samples(tester)
        self._vocabulary = Vocabulary(definitions, [], self._samples)

    def lemmas(self, formula: Term) -> Iterator[Law]:
        """Tested, for the calls in the formula whose argument is a list that another call makes."""
        for outer in calls_in([formula]):
            for position, inner in enumerate(outer.args):
                if inner.op == "call" and is_list(inner.sort) and outer.function in self._definitions:
                    taken: list[Term] = []
                    made, rest, values = self._produced(inner, taken)
                    yield from self._skipping(made, rest, taken)
                    args = [self._samples.fresh(each.sort, taken) for each in outer.args]
                    values |= {new: old for new, old in zip(args, outer.args, strict=True) if old is not inner}
                    yield from [Law(each, values) for each in self._consuming(outer, args, position, made, rest)]

    def _produced(self, inner: Term, taken: list[Term]) -> tuple[Term, Term, dict[Term, Term]]:
        """The call on variables, the variable for what follows its own output, and what they all stand for."""
        following = empty(inner.sort)
        if self._append(inner, inner).function == inner.function and inner.args[0].op == "call":
            inner, following = inner.args
        values = {self._samples.fresh(each.sort, taken): each for each in inner.args}
        made = call(inner.function, values)
        if tails := [new for new, old in values.items() if old.sort is inner.sort and old.op == "construct"]:
            return made, tails[-1], values
        rest = self._samples.fresh(inner.sort, taken)
        return self._append(made, rest), rest, values | {rest: following}

    def _bank(self, seeds: Sequence[Term], barred: Sequence[Term]) -> Bank:
        symbols = without(self._vocabulary.structural, called(barred))
        bank = Bank(self._samples, symbols, [*seeds, *self._vocabulary.constants])
        bank.grow(_COST, _MOST_GROWN)
        return bank

    def _law(self, left: Term, right: Term, counters: Sequence[Term]) -> Term | None:
        """Their equation, if need be only where the counters are not negative."""
        for premise in dict.fromkeys([TRUE, and_([ge(each, num(0)) for each in counters])]):
            rows = zip(*map(self._samples.vector, (premise, left, right)), strict=True)
            law = implies(premise, eq(left, right))
            if all(one == other for holds, one, other in rows if holds == YES) and self._tester.is_plausible(
                law, _TESTS
            ):
                return law
        return None

    def _consuming(self, outer: Term, args: list[Term], position: int, made: Term, rest: Term) -> Iterator[Term]:
        """The outer call goes on with the rest, and with at most one other argument changed."""
        left, after = ([*args[:position], each, *args[position + 1 :]] for each in (made, rest))
        whole = call(outer.function, left)
        bank = self._bank([each for each in free_variables(whole) if each is not rest], [whole])
        own = set(free_variables(made))
        for place, arg in enumerate(args):
            entries = bank.entries(arg.sort)[:_MOST_TRIED] if place != position else []
            # One that depends on what was produced says more, and an induction needs that.
            for entry in sorted(
                entries, key=lambda each: not calls_in([each.term]) or own.isdisjoint(free_variables(each.term))
            ):
                right = call(outer.function, [*after[:place], entry.term, *after[place + 1 :]])
                if law := self._law(whole, right, [each for each in args if each.sort is INT]):
                    yield law
                    return

    def _skipping(self, made: Term, rest: Term, taken: list[Term]) -> Iterator[Law]:
        """A function that counts its way through a list passes over the output, given its length."""
        counting = [
            each for each in self._definitions if sorted(each.sorts, key=repr) == sorted([INT, made.sort], key=repr)
        ]
        sizes = [
            call(each, [one])
            for each, one in product(self._definitions, free_variables(made))
            if each[1:] == ((one.sort,), INT)
        ]
        for function, size in islice(product(counting, sizes), 12):
            count, order = self._samples.fresh(INT, list(taken)), 1 if function.sorts[0] is INT else -1
            sides = [call(function, pair[::order]) for pair in ([count, made], [sub(count, size), rest])]
            if self._tester.is_plausible(lemma := implies(ge(count, size), eq(*sides)), _TESTS):
                at_zero = eq(call(function, [num(0), rest][::order]), rest)
                yield from [Law(each, None) for each in (at_zero, lemma) if self._tester.is_plausible(each)]
