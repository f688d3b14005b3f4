"""Proves one formula: directly, by induction, or through lemmas that its stuck cases suggest."""

from collections.abc import Iterable, Sequence
from functools import partial

from hflz_chc.evidence.proofs import Lemma
from hflz_chc.induction.proving.branches import Cases, Helper
from hflz_chc.induction.proving.closing import Closer, unfolding
from hflz_chc.induction.proving.generalising import denial, generalisations
from hflz_chc.induction.proving.library import Library
from hflz_chc.induction.proving.patterns import Binding, calls_in, renaming
from hflz_chc.induction.proving.rewriting import Rewriter, Step
from hflz_chc.induction.proving.rules import clause, clauses
from hflz_chc.induction.proving.schemes import Scheme, schemes
from hflz_chc.induction.testing import Tester
from hflz_chc.terms import TRUE, Function, Term, substitute
from hflz_chc.terms.conjectures import called, needed

_SPLITS = 3
_MOST_SCHEMES = 4
_MOST_CANDIDATES = 4
_LARGEST_LEMMA = 90
_EFFORT_BY_DEPTH = (120, 400, 1200, 3000)
"""For a lemma that may in turn ask for lemmas this deep."""


class _Refuted(Exception):
    """A case of the formula fails a test."""


class Search:
    def __init__(self, library: Library, tester: Tester, opaque: Iterable[Function]) -> None:
        self.library, self.tester = library, tester
        self._opaque = set(opaque)
        self._closer = Closer(library)
        self._failed: dict[Term, tuple[int, int, float]] = {}
        """The library's version, the depth and the effort of the last attempt."""
        self._false: set[Term] = set()
        self._open: list[Term] = []

    def is_testable(self, formula: Term) -> bool:
        """Tests know neither the witnesses of quantifiers nor the functions that assumptions constrain."""
        hidden = self._opaque.union(self.library.witnesses.choices)
        if not hidden:
            return True
        bodies = [each.body for each in needed(self.library.definitions, [formula]).values()]
        return hidden.isdisjoint(called([formula, *bodies]))

    def is_plausible(self, formula: Term) -> bool:
        self.library.effort.spend(1.2)
        return formula not in self._false and self.tester.is_plausible(substitute(formula, renaming(formula)))

    def lemma(self, formula: Term, depth: int, effort: float | None = None) -> int | None:
        """As `prove`, within an effort that suits the depth."""
        with self.library.effort.at_most(effort or _EFFORT_BY_DEPTH[depth]):
            return self.prove(formula, depth)
        return None

    def prove(self, formula: Term, depth: int) -> int | None:
        """The number of a fact that is this formula. Lemmas are invented up to `depth` inside each other."""
        library = self.library
        if formula in library.numbers:
            return library.numbers[formula]
        version, tried, allowed = self._failed.get(formula, (-1, -1, 0))
        allowance = library.effort.left
        is_hopeless = version == library.version and tried >= depth and 1.5 * allowed >= allowance
        if formula in self._open or formula in self._false or is_hopeless:
            return None
        self._open.append(formula)
        try:
            return self._attempt(formula, depth)
        except _Refuted:
            self._false.add(formula)
            return None
        finally:
            self._open.pop()
            self._failed[formula] = (library.version, depth, allowance)

    def establish(self, formula: Term, depth: int, effort: float | None = None) -> bool:
        """Prove a formula if it passes the tests, and use it even if it needs no induction."""
        version = self.library.version
        if self.is_testable(formula) and not self.is_plausible(formula):
            return False
        if (number := self.lemma(formula, depth, effort)) is not None and version == self.library.version:
            self.assume(number)
        return number is not None

    def assume(self, fact: int) -> None:
        """Use a fact from now on, in normal form."""
        rewriter, formula = Rewriter(self.library), self.library.facts[fact].formula
        normal = rewriter.normal(formula)
        if normal is formula:
            self.library.activate(fact)
        elif normal is not TRUE:
            cases = Cases(self.library, self._closer, normal)
            cases.trail = [*rewriter.trail, Step("fact", fact)]
            self.library.activate(self.library.record(cases.lemma()))

    def unused(self, formula: Term) -> int | None:
        """Prove a formula by one induction, and leave it to the caller how to use it."""
        if formula in self.library.numbers:
            return self.library.numbers[formula]
        rewriter = Rewriter(self.library)
        with self.library.effort.at_most(_EFFORT_BY_DEPTH[2]):
            for scheme in schemes(self.library, formula, rewriter.normal(formula), rewriter.blocked):
                if lemma := self.induct(formula, scheme, None):
                    return self.library.record(lemma)
            return self.direct(formula)
        return None

    def direct(self, formula: Term) -> int | None:
        """Without induction."""
        cases = Cases(self.library, self._closer, formula)
        calls = [each for each in calls_in([formula]) if each.function in self.library.gates]
        given = [unfolding(self.library, each) for each in calls] if len(calls) > 6 else []
        return self.library.record(cases.lemma()) if cases.refute(cases.root(), 1, given=given) else None

    def _attempt(self, formula: Term, depth: int) -> int | None:
        effort = self.library.effort
        with effort.at_most(max(effort.left * 0.4, 60)):
            if (number := self.direct(formula)) is not None:
                return number
        cases = Cases(self.library, self._closer, formula)
        if (settled := cases.settle(cases.root())) is None:
            return self.library.record(cases.lemma())
        simple = denial(settled[0].facts)
        if (steps := self._by_parts(simple, depth) or self._by_induction(simple, depth)) is not None:
            cases.trail += steps
            return (
                self.library.record(cases.lemma())
                if formula not in self.library.numbers
                else self.library.numbers[formula]
            )
        if len(settled[0].bindings) and (steps := self._by_induction(formula, 0)) is not None:
            cases.trail = steps
            return self.library.record(cases.lemma())
        cases = Cases(self.library, self._closer, formula)
        if cases.refute(cases.root(), _SPLITS, self._helper(depth)):
            return self.library.record(cases.lemma())
        return None

    def _by_parts(self, formula: Term, depth: int) -> list[Step] | None:
        """Each conjunct of the conclusion on its own."""
        parts = [clause(*each) for each in clauses(formula)]
        if len(parts) < 2:
            return None
        steps = []
        for part in parts:
            if (step := self._instance(part, {}, depth)) is None:
                return None
            steps.append(step)
        return steps

    def _instance(self, formula: Term, values: Binding, depth: int) -> Step | None:
        names = renaming(formula)
        number = self.lemma(substitute(formula, names), depth)
        return None if number is None else _use(number, names, values)

    def _by_induction(self, original: Term, depth: int) -> list[Step] | None:
        names = renaming(original)
        formula = substitute(original, names)
        if formula in self.library.numbers:
            return [_use(self.library.numbers[formula], names, {})]
        if formula in self._open[:-1]:
            return None
        rewriter = Rewriter(self.library)
        ranked = schemes(self.library, formula, rewriter.normal(formula), rewriter.blocked)[:_MOST_SCHEMES]
        self._open.append(formula)
        try:
            for helper in (None, self._helper(depth)) if depth else (None,):
                for scheme in ranked:
                    # A poor scheme must leave some effort to the next.
                    with self.library.effort.at_most(self.library.effort.left * (0.6 if len(ranked) > 1 else 1)):
                        if lemma := self.induct(formula, scheme, helper):
                            self.library.activate(number := self.library.record(lemma))
                            return [_use(number, names, {})]
        finally:
            self._open.pop()
        return None

    def induct_unfolded(self, formula: Term, scheme: Scheme) -> Lemma | None:
        cases = Cases(self.library, self._closer, formula)
        cases.trail += scheme.steps
        if scheme.call is None or self.library.admissions[scheme.call.function].domain is not TRUE:
            return None
        return cases.lemma(scheme.measure) if cases.refute_unfolded(scheme.call, scheme.hypotheses) else None

    def induct(self, formula: Term, scheme: Scheme, helper: Helper | None) -> Lemma | None:
        if helper is None and (lemma := self.induct_unfolded(formula, scheme)):
            return lemma
        cases = Cases(self.library, self._closer, formula)
        cases.trail += scheme.steps
        return cases.lemma(scheme.measure) if cases.refute(cases.root(scheme.hypotheses), _SPLITS, helper) else None

    def _helper(self, depth: int) -> Helper | None:
        return partial(self._help, depth - 1) if depth else None

    def _help(self, depth: int, facts: Sequence[Term]) -> list[Step] | None:
        stuck = denial(facts)
        is_testable = self.is_testable(stuck)
        if not facts or (is_testable and not self.is_plausible(stuck)):
            raise _Refuted
        if stuck.size > 6 * _LARGEST_LEMMA:
            return None
        tried: set[Term] = set()
        for formula, values in generalisations(facts, self.is_plausible if is_testable else None):
            if formula not in tried and formula.size <= _LARGEST_LEMMA:
                tried.add(formula)
                if step := self._instance(formula, values, depth):
                    return [step]
                if len(tried) == _MOST_CANDIDATES:
                    break
        return None


def _use(number: int, names: Binding, values: Binding) -> Step:
    return Step("fact", number, tuple((new, values.get(old, old)) for old, new in names.items()))
