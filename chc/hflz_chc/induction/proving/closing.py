"""Refutes a set of facts with Z3, given instances of lemmas, hypotheses and quantifiers at the terms in them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from typing import NamedTuple

from hflz_chc.evidence import Undecided
from hflz_chc.evidence.proofs import Lemma
from hflz_chc.induction.proving.library import Library, head
from hflz_chc.induction.proving.patterns import Binding, calls_in, matches, replace
from hflz_chc.induction.proving.rewriting import Rewriter, Step
from hflz_chc.induction.proving.rules import Trigger
from hflz_chc.induction.proving.schemes import Hypothesis
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import (
    BOOL,
    FALSE,
    TRUE,
    Sort,
    Term,
    and_,
    call,
    eq,
    free_variables,
    implies,
    not_,
    substitute,
    subterms,
    var,
)
from hflz_chc.terms.arithmetic import is_nonlinear

_ROUNDS = 3
_MOST_INSTANCES = 120
_MOST_MATCHES = 24


class Instance(NamedTuple):
    formula: Term
    step: Step | None
    """None for a truth of logic."""


class Closer:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._solvers: dict[bool, Solver] = {}

    def refute(
        self,
        facts: Sequence[Term],
        rewriter: Rewriter,
        hypotheses: Sequence[Hypothesis],
        given: Sequence[Instance] = (),
    ) -> list[Step] | None:
        """The steps that show the `facts` contradictory. The rewriter knows the facts."""
        instances = _Instances(facts, rewriter.fork(), hypotheses)
        instances.add(given)
        for turn in range(_ROUNDS):
            if not instances.grow(turn):
                break
        core = [FALSE] if FALSE in instances.found else self._core(facts, list(instances.found))
        if core is None:
            return None
        again = rewriter.fork()
        for each in core:
            formula, step = instances.found[each]
            again.normal(formula)
            again.trail += [step] if step else []
        if any(map(is_nonlinear, subterms([*facts, *core]))):
            # A lemma of its own keeps this reasoning out of the large query, where it would swamp the solver.
            formula = not_(and_([*facts, *core]))
            values = tuple((each, each) for each in free_variables(formula))
            again.trail.append(Step("fact", self._library.record(Lemma(formula)), values))
        return again.trail

    def _core(self, facts: Sequence[Term], instances: Sequence[Term]) -> list[Term] | None:
        parts = subterms([*facts, *instances])
        hard = any(is_nonlinear(part) or part.op == "bv" for part in parts)
        self._library.effort.spend(0.3 + len(parts) * (0.06 if hard else 0.012))
        if hard not in self._solvers:
            self._solvers[hard] = Solver({"rlimit": 30_000} if hard else {"rlimit": 300_000, "arith.solver": 2})
        solver = self._solvers[hard]
        try:
            with solver.scope(facts):
                return None if solver.satisfiable(instances) else solver.core(instances)
        except Undecided:
            del self._solvers[hard]
            self._library.effort.spend(20 if hard else 100)
            return None


class _Instances:
    def __init__(self, facts: Sequence[Term], rewriter: Rewriter, hypotheses: Sequence[Hypothesis]) -> None:
        self._facts, self._rewriter, self._hypotheses = facts, rewriter, hypotheses
        self._library = rewriter.library
        self.found: dict[Term, Instance] = {}
        """By their normal forms."""
        self._tried: set[Term] = set()
        self._seen: set[Term] = set()
        self._index: dict[object, list[Term]] = {}
        self._pool: dict[Sort, list[Term]] = {}
        self._equals = equalities(facts)

    def add(self, instances: Sequence[Instance] | Iterator[Instance]) -> None:
        for each in instances:
            if each.formula not in self._tried and len(self.found) < _MOST_INSTANCES:
                self._tried.add(each.formula)
                self._library.effort.spend(0.1)
                if (formula := self._rewriter.normal(each.formula)) is not TRUE:
                    self.found.setdefault(formula, each)

    def grow(self, turn: int) -> bool:
        """Add the instances that new terms suggest. The last turn adds only what holds of a single call."""
        new = subterms([*self._facts, *self.found], skip=self._seen)
        self._seen.update(new)
        for part in new:
            self._index.setdefault(head(part), []).append(part)
            if turn == 0 and _is_candidate(part):
                self._pool.setdefault(part.sort, []).append(part)
        if turn == 0:
            for terms in self._pool.values():
                terms.sort(key=lambda each: (each.op != "var", each.op == "const", each.size))
            self.add(self._sizes())
            self.add(self._unfoldings(new))
        if turn < _ROUNDS - 1:
            for hypothesis in self._hypotheses:
                self.add(hypothesis_instances(hypothesis, self._rewriter, self._index, self._equals))
            self.add(self._candidates())
        fresh = set(new)
        for key in [*([None] if turn == 0 else []), *self._index]:
            for trigger in self._library.triggers.get(key, ()):
                if (self._equals or not trigger.rewrites) and (turn < _ROUNDS - 1 or trigger.formula.size < 12):
                    finder = self._through_equations if trigger.rewrites else self._triggered
                    self.add(islice(finder(trigger, fresh), _MOST_MATCHES))
        self.add(self._numberings(new))
        return bool(new)

    def _triggered(self, trigger: Trigger, fresh: set[Term]) -> Iterator[Instance]:
        found: list[tuple[Binding, bool]] = [({}, not trigger.patterns)]
        for pattern in trigger.patterns:
            terms = self._index.get(head(pattern), [])
            self._library.effort.spend(0.004 * len(terms) * len(found))
            found = [
                (extended, is_new or term in fresh)
                for binding, is_new in found[: 4 * _MOST_MATCHES]
                for term in terms
                for extended in matches(pattern, term, trigger.variables, binding, self._equals)
            ]
        for binding, is_new in found:
            if is_new:
                yield from self._completed(trigger, trigger.formula, binding)

    def _through_equations(self, trigger: Trigger, fresh: set[Term]) -> Iterator[Instance]:
        """A rewrite rule's own instance would rewrite to true, so an equal term takes the place of its pattern."""
        pattern = trigger.patterns[0]
        hole = var("hole!", pattern.sort)
        for term in self._index[head(pattern)]:
            if term in fresh and any(part in self._equals for part in (term, *term.args)):
                formula = replace([trigger.formula], {pattern: hole})[0]
                for binding in matches(pattern, term, trigger.variables, {}, self._equals):
                    is_literal = substitute(pattern, binding) is term
                    for other in self._equals.get(term, [])[:2] if is_literal else [term]:
                        for each, step in self._completed(trigger, formula, binding):
                            yield Instance(substitute(each, {hole: other}), step)

    def _completed(self, trigger: Trigger, formula: Term, binding: Binding) -> Iterator[Instance]:
        """With small terms of the facts for the variables that no pattern holds."""
        missing = [each for each in trigger.variables if each not in binding]
        for choice in product(*[self._pool.get(each.sort, ())[:7] for each in missing]):
            values = binding | dict(zip(missing, choice, strict=True))
            yield Instance(substitute(formula, values), Step("fact", trigger.fact, tuple(values.items())))

    def _sizes(self) -> Iterator[Instance]:
        """Equal values have equal sizes, of which lemmas may say more."""
        for fact in self._facts:
            if fact.op == "=" and (size := self._library.sizes.get(fact.args[0].sort)):
                yield Instance(eq(*[call(size, [side]) for side in fact.args]), None)

    def _unfoldings(self, terms: Sequence[Term]) -> Iterator[Instance]:
        """Z3 may see the way through a call that is blocked by arithmetic."""
        for term in terms:
            if term.op == "call" and term.function in self._library.gates:
                self._rewriter.normal(term)
                obstacle = self._rewriter.blocked.get(term)
                if obstacle and not any(part.op == "is" for part in subterms([obstacle])):
                    yield unfolding(self._library, term)

    def _candidates(self) -> Iterator[Instance]:
        for function, choice in self._library.witnesses.choices.items():
            witnesses = self._index.get(function, ())
            for witness in witnesses[:6]:
                values = dict.fromkeys([*witnesses[:6], *self._pool.get(witness.sort, ())[:10]])
                for value in values:
                    yield Instance(choice.instance(witness, value), Step("quantifier", witness, ((witness, value),)))

    def _numberings(self, terms: Sequence[Term]) -> Iterator[Instance]:
        for term in terms:
            numbering = self._library.numberings.get(term.sort)
            if numbering and head(term) != numbering.inverse and term.op != "ite":
                values = {numbering.variable: term}
                formula = substitute(self._library.facts[numbering.fact].formula, values)
                yield Instance(formula, Step("fact", numbering.fact, tuple(values.items())))


def _is_candidate(term: Term) -> bool:
    return term.sort is not BOOL and term.op != "*" and term.size < 12


def unfolding(library: Library, term: Term) -> Instance:
    definition = library.definitions[term.function]
    domain = substitute(
        library.admissions[term.function].domain, dict(zip(definition.parameters, term.args, strict=True))
    )
    return Instance(implies(domain, eq(term, definition.at(term.args))), Step("definition", term))


def equalities(facts: Sequence[Term]) -> dict[Term, list[Term]]:
    equals: dict[Term, list[Term]] = {}
    for fact in facts:
        if fact.op == "=" and fact.args[0].sort.group:
            for left, right in fact.args, fact.args[::-1]:
                equals.setdefault(left, []).append(right)
    return equals


def hypothesis_instances(
    hypothesis: Hypothesis,
    rewriter: Rewriter,
    index: Mapping[object, Sequence[Term]],
    equals: Mapping[Term, list[Term]],
) -> Iterator[Instance]:
    """At the values of its free variables that make its calls match those in the `index`."""
    if not hypothesis.free:
        return
    patterns = [
        (each, set(free_variables(each)) & hypothesis.free.keys())
        for each in calls_in([rewriter.normal(hypothesis.formula)])
    ]
    patterns = sorted([each for each in patterns if each[1]], key=lambda each: -each[0].size)[:8]

    def extensions(pattern: Term, binding: Binding) -> list[Binding]:
        terms = index.get(pattern.data, ())
        return [each for term in terms for each in matches(pattern, term, hypothesis.free, binding, equals)]

    found: dict[frozenset[tuple[Term, Term]], Binding] = {}
    for first, _ in patterns:
        bindings = extensions(first, {})[:4]
        for pattern, variables in patterns:
            bindings = [
                each
                for binding in bindings[:6]
                for each in ([] if variables <= binding.keys() else extensions(pattern, binding)) or [binding]
            ]
        found |= {frozenset(each.items()): each for each in bindings}
    for binding in islice(found.values(), 6):
        yield Instance(*hypothesis.at(binding))
