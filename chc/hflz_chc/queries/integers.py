"""Formulas over bit-vectors as equivalent formulas over integers."""

from collections.abc import Iterable, Sequence

from hflz_chc.evidence import Undecided
from hflz_chc.terms import (
    INT,
    QUANTIFIERS,
    Names,
    Predicate,
    Sort,
    Term,
    and_,
    apply,
    between,
    eq,
    ite,
    num,
    rebuild,
    subterms,
)
from hflz_chc.terms.words import Words, word_bounds

_SIGNED = ("bvslt", "bvsle", "bvsgt", "bvsge", "sign_extend")
_UNSIGNED = ("bvult", "bvule", "bvugt", "bvuge", "zero_extend")


def is_mostly_signed(parts: Iterable[Term]) -> bool:
    names = [part.data[0] for part in parts if part.op == "bv"]
    return sum(name in _SIGNED for name in names) >= sum(name in _UNSIGNED for name in names)


def integer_sorts(predicate: Predicate) -> Predicate:
    return Predicate(predicate.name, tuple(INT if sort.width else sort for sort in predicate.sorts))


def in_range(value: Term, sort: Sort, signed: bool) -> Term:
    low, high = word_bounds(sort.width, signed)
    return between(low, value, high)


class Integers:
    """Each word variable becomes an integer variable with its value, `signed` or not.

    The translation is exact where those `variables` are `in_range`. Either reading is right; one needs fewer cases.
    """

    def __init__(self, signed: bool, taken: Iterable[str]) -> None:
        """`taken` are the names of the variables that are integers already."""
        self.variables: dict[Term, Term] = {}
        self._signed, self._names, self._words = signed, Names(taken), Words()
        self._done: dict[Term, Term] = {}

    def of(self, terms: Sequence[Term]) -> list[Term]:
        """Raises `Undecided` on words under a quantifier, or in arrays, datatypes or calls."""
        for part in subterms(terms, skip=self._done):
            self._done[part] = self._translated(part, [self._done[each] for each in part.args])
        return [self._done[each] for each in terms]

    def _translated(self, term: Term, args: list[Term]) -> Term:
        """The integer for a word is only congruent to it."""
        width = term.sort.width
        if term.op == "bv":
            return self._words.applied(term, args)
        if width and term.op == "const":
            return self._words.wrapped(num(term.data), width, True)
        if width and term.op == "var":
            self.variables[term] = self._names.variable(term.name, INT)
            self._words.known[self.variables[term]] = word_bounds(width, self._signed)
            return self.variables[term]
        if term.op == "apply":
            return apply(integer_sorts(term.predicate), map(self._exact, term.args))
        if term.op == "ite":
            return ite(*args)
        if term.op == "=" and term.args[0].sort.width:
            left, right = term.args
            # A variable keeps a defining equation, which preprocessing can solve.
            if left.op == "var" and right.op != "const":
                return eq(args[0], self._exact(right))
            return self._words.equal(args[0], args[1], left.sort.width)
        if width or any(each.sort.width for each in term.args) or (term.op in QUANTIFIERS and (*args,) != term.args):
            raise Undecided("these bit-vectors have no translation to integers")
        return rebuild(term, args)

    def _exact(self, term: Term) -> Term:
        done = self._done[term]
        return self._words.wrapped(done, term.sort.width, self._signed) if term.sort.width else done


def as_integers(formula: Term) -> Term:
    """It is satisfiable exactly if the formula is."""
    parts = subterms([formula])
    signed = is_mostly_signed(parts)
    integers = Integers(signed, [part.name for part in parts if part.op == "var" and part.sort is INT])
    translated = integers.of([formula])
    return and_([*translated, *[in_range(new, old.sort, signed) for old, new in integers.variables.items()]])
