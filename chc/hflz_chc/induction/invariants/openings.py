"""Generalise accumulators: guess what a term gives when its accumulator does not start empty.

count x (distinct [] l) = R    suggests    count x (distinct seen l) = if mem x seen then 0 else R
"""

from collections.abc import Iterator, Sequence
from itertools import islice, product

from hflz_chc.certificate.descent import recursive_calls
from hflz_chc.induction.discovery.bank import Bank
from hflz_chc.induction.discovery.samples import STUCK, YES, Samples, Vector
from hflz_chc.induction.discovery.vocabulary import Vocabulary
from hflz_chc.induction.generation import smallest
from hflz_chc.induction.invariants.atoms import without
from hflz_chc.induction.proving.patterns import calls_in, occurs, orientations, replace
from hflz_chc.induction.testing import Tester
from hflz_chc.induction.values import to_term
from hflz_chc.terms import (
    BOOL,
    INT,
    Term,
    add,
    and_,
    call,
    conjuncts,
    eq,
    free_variables,
    implies,
    ite,
    not_,
    substitute,
    subterms,
    var,
)
from hflz_chc.terms.conjectures import Definitions, called

_GROWN, _MOST_GROWN, _SEARCHED, _MOST_SEARCHED = 4, 150, 7, 600
_MOST_TARGETS, _MOST_PIECES = 3, 80
_TESTS = 200


class Openings:
    def __init__(self, tester: Tester, definitions: Definitions) -> None:
        self._tester, self._definitions, self._samples = tester, definitions, Samples(tester)
        self._vocabulary = Vocabulary(definitions, [], self._samples)

    def _constants(self, term: Term) -> list[int]:
        """The positions at which a call has a constant that its recursion changes."""
        if term.function not in self._definitions:
            return []
        _, parameters, body = self._definitions[term.function]
        sites = recursive_calls(body, [term.function])
        changing = [i for i, each in enumerate(parameters) if any(site.args[i] is not each for site in sites)]
        return [i for i in changing if not free_variables(term.args[i])]

    def lemmas(self, formula: Term) -> Iterator[Term]:
        """Tested. The outermost terms come first."""
        yield from self._preservations(formula)
        taken: list[Term] = []
        (formula,) = replace(
            [formula], {each: self._samples.fresh(each.sort, taken) for each in free_variables(formula)}
        )
        roots = [each for each in calls_in([formula]) if self._constants(each)]
        targets = [each for each in reversed(calls_in([formula])) if any(occurs(root, each) for root in roots)]
        sides = [pair for each in subterms([formula]) if each.op == "=" for pair in orientations(each)]
        for target in targets[:_MOST_TARGETS]:
            known = [right for left, right in sides if left is target]
            opened = self._opened(target, {}, list(taken))
            if lemma := next(filter(self._passes, self._guesses(opened, known, called(roots))), None):
                yield lemma

    def _preservations(self, formula: Term) -> Iterator[Term]:
        """From `P c t → P c (f t)`, the same for any `c` at which it holds of the smallest `t`."""
        *premises, denied = conjuncts(not_(formula))
        claim = not_(denied)
        for premise in premises if claim.op == "call" and (places := self._constants(claim)) else ():
            subjects = [each for each in premise.args if each.op == "var" and each.sort.group]
            if premise.data == claim.data and subjects:
                opened = {place: var(f"bound{place}", claim.args[place].sort) for place in places}
                before, after = (
                    call(each.function, [opened.get(i, arg) for i, arg in enumerate(each.args)])
                    for each in (premise, claim)
                )
                first = substitute(after, {subjects[0]: to_term(smallest(subjects[0].sort), subjects[0].sort)})
                law = implies(and_([before, first]), after)
                fields = [each for each in subterms([law]) if each.op == "field" and not each.sort.group]
                general = replace([law], {each: var(f"part{i}", each.sort) for i, each in enumerate(fields)})
                yield from filter(self._passes, general)

    def _passes(self, formula: Term) -> bool:
        return self._tester.is_plausible(formula, _TESTS)

    def _opened(self, term: Term, variables: dict[Term, Term], taken: list[Term]) -> Term:
        """Equal constants become one variable."""
        if term.op != "call":
            return term
        args = [self._opened(each, variables, taken) for each in term.args]
        for position in self._constants(term):
            if (constant := args[position]) not in variables:
                variables[constant] = self._samples.fresh(constant.sort, taken)
            args[position] = variables[constant]
        return call(term.function, args)

    def _guesses(self, target: Term, known: Sequence[Term], barred: Sequence[object]) -> Iterator[Term]:
        samples, vocabulary = self._samples, self._vocabulary
        inner = {each.function for each in calls_in([target]) if each.function in barred}
        symbols = without([*vocabulary.structural, *(vocabulary.connectives if target.sort is BOOL else ())], inner)
        bank = Bank(samples, symbols, [*free_variables(target), *vocabulary.constants, *known])
        bank.grow(_GROWN, _MOST_GROWN)
        wanted = samples.vector(target)
        yield from (
            eq(target, each) for each in islice(bank.equal_to(wanted, target.sort, _SEARCHED, _MOST_SEARCHED), 3)
        )
        values = [each.term for each in bank.entries(target.sort)[:_MOST_PIECES]]
        if target.sort is INT:
            sums = (add(pair) for pair in product(known, values))
            yield from (eq(target, each) for each in sums if samples.vector(each) == wanted)
        wrong = {each: _differing(samples.vector(each), wanted) for each in values}
        for test in bank.entries(BOOL)[:_MOST_PIECES]:
            rows = {row for row, each in enumerate(test.vector) if each == YES}
            then = next((each for each in values if wrong[each].isdisjoint(rows)), None)
            otherwise = next((each for each in values if wrong[each] <= rows), None)
            if then and otherwise and rows:
                yield eq(target, ite(test.term, then, otherwise))


def _differing(first: Vector, second: Vector) -> set[int]:
    return {row for row, pair in enumerate(zip(first, second, strict=True)) if pair[0] != pair[1] and STUCK not in pair}
