"""Guesses laws about one term: what it equals, always or under a condition, and how it relates to other numbers."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations, islice

from hflz_chc.induction.discovery.bank import Bank, Entry
from hflz_chc.induction.discovery.relations import Literal, dependency, literals, sufficient
from hflz_chc.induction.discovery.samples import STUCK, TESTS, Samples, agree, where
from hflz_chc.induction.discovery.vocabulary import Vocabulary
from hflz_chc.terms import BOOL, Term, eq, free_variables, implies, substitute, subterms

_MOST_GUESSES = 6
_MOST_SIDES = 25
_MOST_NUMBERS = 12


class Target:
    """`hints` are terms that the other side of a law is likely to contain, so they cost no more than a variable."""

    def __init__(self, term: Term, hints: Sequence[Term], vocabulary: Vocabulary, samples: Samples) -> None:
        self.term, self.hints, self._vocabulary, self._samples = term, hints, vocabulary, samples
        self._vector, self._variables = samples.vector(term), free_variables(term)
        self._parts = [part for part in subterms([term]) if part is not term]

    @property
    def is_testable(self) -> bool:
        return self._vector.count(STUCK) < TESTS * 2 // 3

    @cached_property
    def _bank(self) -> Bank:
        words = self._vocabulary
        seeds = [*words.constants, *self._variables, *self._parts, *self.hints]
        bank = Bank(
            self._samples,
            [*words.symbols, *(words.connectives[:3] if self.term.sort is BOOL else [])],
            seeds,
            self._vector,
        )
        bank.grow(3, 60)
        return bank

    def symmetries(self) -> Iterator[Term]:
        """That two variables can change places."""
        for first, second in combinations(self._variables, 2):
            if first.sort is second.sort:
                other = substitute(self.term, {first: second, second: first})
                if self._is_news(other) and agree(self._samples.vector(other), self._vector):
                    yield eq(self.term, other)

    def _is_news(self, other: Term) -> bool:
        """Whether an equation with it says more than that the arguments are equal."""
        if (other.op, other.data) != (self.term.op, self.term.data) or len(other.args) != len(self.term.args):
            return True
        vector = self._samples.vector
        return not all(agree(vector(this), vector(that)) for this, that in zip(other.args, self.term.args, strict=True))

    def _is_progress(self, other: Term) -> bool:
        """A side with the same function at its top and more calls, or as many and much else, only takes a detour."""
        is_alike = (other.op, other.data) == (self.term.op, self.term.data)
        is_longer = (_calls(other), other.size) > (_calls(self.term), self.term.size + 1)
        return self._is_news(other) and not (is_alike and is_longer)

    def equations(self, thorough: bool) -> Iterator[Term]:
        self._bank.grow(4 if thorough else 3, 300)
        found = self._bank.equal_to(self._vector, self.term.sort, 7 if thorough else 5, 4000 if thorough else 400)
        shape = self._samples.renamed(self.term)
        fit = (each for each in found if self._samples.renamed(each) is not shape and self._is_progress(each))
        return (eq(self.term, each) for each in islice(fit, _MOST_GUESSES))

    @cached_property
    def _literals(self) -> list[Literal]:
        connectives = self._vocabulary.connectives
        atoms = [each for each in self._bank.entries(BOOL) if all(each.symbol is not one for one in connectives)]
        return literals([each for each in atoms if not each.args or not self._vocabulary.unfolds(each.term)])

    def conditional_equations(self) -> Iterator[Term]:
        """Those with the widest conditions first. A condition that makes two variables equal says nothing new."""
        defined = ~where(self._vector, STUCK)
        conditions = [each for each in self._literals if not (each.holds and each.entry.term.op == "=")]
        found: list[tuple[int, int, Literal, Entry]] = []
        for side in self._bank.entries(self.term.sort)[:_MOST_SIDES]:
            same = int.from_bytes(bytes(map(int.__eq__, side.vector, self._vector))) & defined
            differ = int.from_bytes(bytes(map(int.__ne__, side.vector, self._vector))) & defined
            for premise in sufficient(conditions, same, differ & ~where(side.vector, STUCK))[:2]:
                if differ and self._is_varied(premise):
                    found.append((-premise.tests.bit_count(), len(found), premise, side))
        for _, _, premise, side in sorted(found)[:_MOST_GUESSES]:
            yield implies(premise.term, eq(self.term, side.term))

    def _is_varied(self, premise: Literal) -> bool:
        """Whether each variable still takes several values under it."""
        tests = [test for test, bit in enumerate(premise.tests.to_bytes(TESTS)) if bit]
        columns = [self._samples.vector(each) for each in self._variables]
        return all(len({column[test] for test in tests}) > min(2, len(set(column)) - 1) for column in columns)

    def sums(self, others: Sequence[Term]) -> Iterator[Term]:
        """A linear equation with the hints and with `others` of its sort."""
        own = set(self._variables)
        terms = [
            each for each in dict.fromkeys([*self._variables, *self.hints, *others]) if each.sort is self.term.sort
        ]
        terms = [each for each in terms if each is not self.term and own.issuperset(free_variables(each))]
        terms = [*terms[:_MOST_NUMBERS], self.term]
        columns = zip(*map(self._vocabulary.numbers, terms), strict=True)
        tests = [[1, *[value or 0 for value in column]] for column in columns if None not in column]
        if row := dependency(tests):
            parts = list(zip(row[1:], terms, strict=True))
            left, right = [
                self._vocabulary.total(
                    self.term.sort,
                    [(side * each, term) for each, term in parts if side * each > 0],
                    max(side * row[0], 0),
                )
                for side in (1, -1)
            ]
            if left is not None and right is not None:
                yield eq(left, right)


def _calls(term: Term) -> int:
    return (term.op == "call") + sum(map(_calls, term.args))
