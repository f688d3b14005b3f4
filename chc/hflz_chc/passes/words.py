"""Clauses over bit-vectors as clauses over integers, for the engines that reason about arithmetic.

    P(x) ∧ x ≠ y ⇒ P(x + 1), on 8 signed bits    becomes    P(x) ∧ x ≠ y ⇒ P(ite(x ≤ 126, x + 1, x - 255))

Every derivation over words is one over integers. A model comes back over words so wide that none of its sums wraps.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache, reduce
from math import inf

from hflz_chc.certificate import check
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.evidence import (
    ClauseEvidence,
    Derivation,
    Inference,
    Proof,
    Rejected,
    Trace,
    Undecided,
    parameters,
    successors,
)
from hflz_chc.passes.equalities import solutions, solve_equalities
from hflz_chc.passes.inline import Inlining
from hflz_chc.passes.pipeline import preprocess
from hflz_chc.passes.recoding import Recoding, any_value
from hflz_chc.passes.reduction import Reduction
from hflz_chc.queries.integers import Integers, in_range, integer_sorts, is_mostly_signed
from hflz_chc.terms import (
    INT,
    QUANTIFIERS,
    TRUE,
    Predicate,
    Sort,
    Term,
    and_,
    boolean,
    bv,
    bv_const,
    conjuncts,
    eq,
    free_variables,
    from_linear,
    ite,
    linear,
    not_,
    num,
    rebuild,
    sub,
    subterms,
)
from hflz_chc.terms.words import Words, word_bounds


class _Integral(Recoding):
    def __init__(self, original: ClauseSet) -> None:
        parts = original.subterms()
        self.original, self.signed = original, is_mostly_signed(parts)
        self._integers = Integers(self.signed, [part.name for part in parts if part.op == "var" and part.sort is INT])
        clauses = tuple(map(self._clause, original.clauses))
        self.problem = ClauseSet(tuple(map(integer_sorts, original.predicates)), clauses)

    def _clause(self, clause: Clause) -> Clause:
        """Only variables that it calculates with get bounds. Any other could then not be sliced away."""
        constraint, *atoms = self._integers.of([_forwards(clause), *clause.atoms])
        translated = Clause(tuple(atoms[: len(clause.body)]), constraint, clause.head and atoms[-1])
        parts = subterms([solve_equalities(translated).constraint])
        used = set(free_variables(*filter(_is_arithmetic, parts)))
        pairs = [(self._integers.variables[each], each.sort) for each in clause.variables() if each.sort.width]
        bounds = [in_range(new, sort, self.signed) for new, sort in pairs if new in used]
        return translated._replace(constraint=and_([constraint, *bounds]))

    def may_leave_a_range(self, derivation: Derivation) -> bool:
        sorts = {new: old.sort for old, new in self._integers.variables.items()}
        return any(
            not isinstance(step, Inference)
            or any(in_range(step.values[x], sorts[x], self.signed) is not TRUE for x in step.values if x in sorts)
            for step in derivation.inferences
        )

    def _arguments(self, original: Predicate, args: Sequence[Term]) -> tuple[Term, ...]:
        return tuple(map(_word, args, original.sorts))

    def _value(self, clause: Clause, variable: Term, values: Mapping[Term, Term]) -> Term:
        value = values.get(self._integers.variables.get(variable, variable))
        return any_value(variable.sort) if value is None else _word(value, variable.sort)

    def _formula(self, predicate: Predicate, body: Term) -> Term:
        original = self._predicates[predicate.name]
        pairs = [
            pair for names in (parameters, successors) for pair in zip(names(predicate), names(original), strict=True)
        ]
        return _Widening({new: old for new, old in pairs if old.sort.width}, self.signed).formula(body)


def _forwards(clause: Clause) -> Term:
    """Its constraint, with `x = y - 1` as `y = x + 1` if the body gives x. Over integers that can no longer be done."""
    given = {each for atom in clause.body for each in atom.args}
    parts = []
    for part in conjuncts(clause.constraint):
        ways = [eq(*way) for way in solutions(part) if way[0].sort.width and way[0] not in given]
        parts.append(part if part in ways or not ways else ways[0])
    return and_(parts)


def _is_arithmetic(term: Term) -> bool:
    if term.op != "=" or term.args[0].sort is not INT:
        return term.op in ("<=", "div", "mod")
    coefficients = sorted(linear((1, term.args[0]))[0].values())
    return coefficients != [1] and (coefficients != [-1, 1] or term.args[1].data != 0)


def _word(value: Term, sort: Sort) -> Term:
    return bv("int2bv", [sort.width], [value]) if sort.width else value


class _Widening:
    """Writes a formula about the values of some `words` as a formula over bit-vectors."""

    def __init__(self, words: Mapping[Term, Term], signed: bool) -> None:
        self._variables, self._signed, self._words = words, signed, Words()
        self._words.known.update({new: word_bounds(old.sort.width, signed) for new, old in words.items()})
        self._formulas: dict[Term, Term] = {}

    def formula(self, formula: Term) -> Term:
        for part in subterms([formula], skip=self._formulas):
            if part.op in QUANTIFIERS or (part.op == "var" and part.sort is INT and part not in self._variables):
                raise Undecided("the invariant has no form over bit-vectors")
            if part.op in ("=", "<=") and part.args[0].sort is INT:
                self._formulas[part] = self._comparison(part)
            elif part.sort is not INT:
                self._formulas[part] = rebuild(part, [self._formulas[each] for each in part.args])
        return self._formulas[formula]

    def _comparison(self, atom: Term) -> Term:
        low, high = self._words.bounds(sub(*atom.args))
        if low > 0 or high <= (0 if atom.op == "<=" else -inf):
            return boolean(low <= 0)
        sides = _sides(sub(*atom.args))
        parts = [part for part in subterms(sides, opaque=("=", "<=")) if part.sort is INT]
        bounds = [bound for part in parts for bound in self._words.bounds(part)]
        if inf in map(abs, bounds):
            raise Undecided("the invariant has no form over bit-vectors")
        width = 1 + max(int(each if each >= 0 else -each - 1).bit_length() for each in bounds)
        done: dict[Term, Term] = {}
        for part in parts:
            done[part] = self._operation(part, [done.get(each) or self._formulas[each] for each in part.args], width)
        left, right = [done[each] for each in sides]
        return eq(left, right) if atom.op == "=" else bv("bvsle", (), [left, right])

    def _operation(self, term: Term, args: list[Term], width: int) -> Term:
        if term.op == "const":
            return bv_const(term.data, width)
        if term.op == "var":
            word = self._variables[term]
            more = width - word.sort.width
            return bv("sign_extend" if self._signed else "zero_extend", [more], [word]) if more else word
        if term.op == "ite":
            return ite(*args)
        if term.op in ("+", "*"):
            return reduce(lambda *pair: bv("bvadd" if term.op == "+" else "bvmul", (), pair), args)
        remainder = bv("bvsmod", (), args)
        if term.op == "mod":
            return remainder
        is_rounded_up = and_([bv("bvslt", (), [args[0], bv_const(0, width)]), not_(eq(remainder, bv_const(0, width)))])
        quotient = bv("bvsdiv", (), args)
        return ite(is_rounded_up, bv("bvsub", (), [quotient, bv_const(1, width)]), quotient)


def _sides(difference: Term) -> list[Term]:
    """Two sums with positive coefficients, of which it is the difference. So `x ≤ y` needs no more bits."""
    coefficients, constant = linear((1, difference))
    left = from_linear({base: each for base, each in coefficients.items() if each > 0}, 0, INT)
    right = from_linear({base: -each for base, each in coefficients.items() if each < 0}, 0, INT)
    return [num(constant), right] if left.op == "const" else [left, sub(right, num(constant))]


class _Recoding(Reduction):
    def __init__(self, integral: _Integral, inlining: Inlining | None) -> None:
        self._integral, self._inner = integral, preprocess(integral.problem, inlining)
        self.clauses = self._inner.clauses

    def back(self, answer: Proof | Trace) -> ClauseEvidence:
        """A variable without bounds may leave its range, so a derivation over integers can be spurious."""
        evidence = self._integral.back(over_integers := self._inner.back(answer))
        if isinstance(over_integers, Derivation) and self._integral.may_leave_a_range(over_integers):
            try:
                check(self._integral.original, evidence)
            except Rejected:
                raise Undecided("the derivation over integers leaves the range of a bit-vector") from None
        return evidence


_integral = lru_cache(maxsize=1)(_Integral)


def word_values(problem: ClauseSet) -> range:
    """The values that the integer arguments of the translation take, or nothing if some were integers before."""
    sorts = {sort for each in problem.predicates for sort in each.sorts}
    if INT in sorts or not any(sort.width for sort in sorts):
        return range(0)
    low, high = word_bounds(max(sort.width for sort in sorts), _integral(problem).signed)
    return range(low, high + 1)


@lru_cache(maxsize=4)
def recoded(problem: ClauseSet, inlining: Inlining | None) -> Reduction:
    """Raises `Undecided` if there is no translation."""
    return _Recoding(_integral(problem), inlining)
