"""Proves a goal with a prover, and with the lemmas of this package where that alone does not."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from hflz_chc.certificate.descent import descent
from hflz_chc.certificate.lemmas import terms_of
from hflz_chc.evidence.proofs import Proof
from hflz_chc.induction.invariants.continuations import Continuations, Law
from hflz_chc.induction.invariants.contracts import Contracts
from hflz_chc.induction.invariants.learning import Learner
from hflz_chc.induction.invariants.lists import appending, appends, is_list, laws
from hflz_chc.induction.invariants.loops import Loop, is_tail, loops
from hflz_chc.induction.invariants.openings import Openings
from hflz_chc.induction.invariants.reaching import Runs
from hflz_chc.induction.invariants.steps import Steps, by_induction
from hflz_chc.induction.invariants.weights import weights
from hflz_chc.induction.proving import Prover
from hflz_chc.induction.proving.patterns import calls_in, match, orientations
from hflz_chc.induction.proving.rules import Rule
from hflz_chc.induction.testing import Tester
from hflz_chc.terms import (
    BOOL,
    TRUE,
    Function,
    Names,
    Term,
    and_,
    call,
    conjuncts,
    free_variables,
    ge,
    implies,
    not_,
    num,
    var,
)
from hflz_chc.terms.conjectures import Conjecture, Definition, called, groups, needed

_TESTS, _ENOUGH_STATES = 150, 30
_ROUNDS = 2
_DEPTH = 2
"""Of loops inside each other."""
_FIRST_EFFORT = 200
_MOST_PARTS = 12


def parts(formula: Term) -> list[Term]:
    """Formulas whose conjunction it is."""
    if formula.op == "ite" and formula.sort is BOOL:
        condition, then, otherwise = formula.args
        return [*parts(implies(condition, then)), *parts(implies(not_(condition), otherwise))]
    if len(found := conjuncts(formula)) != 1:
        return [each for one in found for each in parts(one)]
    *premises, denied = conjuncts(not_(formula))
    inner = parts(not_(denied)) if premises else []
    return [implies(and_(premises), each) for each in inner] if 1 < len(inner) <= _MOST_PARTS else [formula]


class Invariants:
    """What it has learnt stays, so a later call with more effort goes on from there."""

    def __init__(self, problem: Conjecture) -> None:
        self._problem, self._runs = problem, Runs(Tester(problem))
        self._prover = Prover(problem, self._runs.tester)
        self._library, self._definitions = self._prover.library, dict(problem.definitions)
        self._contracts = Contracts(self._library, self._runs, self._definitions)
        self._names = Names(each.name for each in problem.functions())
        self._tails = {
            name for name, each in problem.definitions.items() if is_tail(each.body, name) and name.sorts[1:]
        }
        self._unfolded: set[Term] = set()
        self._tried: set[Term] = set()
        self._inducted: set[Term] = set()
        self._studied: set[Term] = set()
        self._laws: dict[Term, list[Law]] = {}
        self._invariants: dict[Term, list[tuple[Loop, Term]]] = {}
        self._facts: dict[Term, int] = {}

    def prove(self, goal: Term, effort: float) -> bool:
        """`effort` is for each formula that the prover is asked."""
        if (fact := self._whole(goal, effort, _DEPTH)) is not None:
            self._prover.conclude(goal, fact)
        return fact is not None

    def define(self, definitions: Collection[Definition]) -> None:
        """They become the proof's own."""
        self._definitions.update({each.function: each for each in definitions})
        self._prover.define(definitions)

    def adopt(self, lemma: Term, effort: float) -> None:
        """Prove it, if that is possible, and use it from now on."""
        if not self._prover.prove(lemma, effort) and (fact := self._whole(lemma, effort, _DEPTH)) is not None:
            self._library.activate(fact)

    def proof(self, goals: Sequence[Term]) -> Proof:
        proof = self._prover.proof(goals)
        own = {name: each for name, each in self._definitions.items() if name not in self._problem.definitions}
        used = needed(own, [*terms_of(proof), *[each.body for each in proof.definitions]])
        return proof._replace(definitions=(*used.values(), *proof.definitions))

    def _whole(self, formula: Term, effort: float, depth: int) -> int | None:
        steps = Steps(self._library, {})
        for part in parts(formula):
            if (fact := self._facts.get(part)) is None and (fact := self._part(part, formula, effort, depth)) is None:
                return None
            self._facts[part] = fact
            steps.use(fact, {})
        return steps.lemma(formula)

    def _part(self, part: Term, whole: Term, effort: float, depth: int) -> int | None:
        if depth == _DEPTH and whole not in self._studied:
            self._list_laws(part)
            if (fact := self._prover.fact(part, _FIRST_EFFORT)) is not None:
                return fact
            self._study(whole)
        attempts = self._attempts(part, effort, depth)
        return next((each for each in attempts if each is not None), None)

    def _attempts(self, formula: Term, effort: float, depth: int) -> Iterator[int | None]:
        if formula not in self._inducted:
            self._inducted.add(formula)
            steps = Steps(self._library, self._contracts.facts)
            steps.surround([formula], _ROUNDS)
            yield steps.lemma(formula)
            self._list_laws(formula)
            yield self._prover.fact(formula, _FIRST_EFFORT) if depth < _DEPTH else None
        for law in self._laws_for(formula):
            yield self._by_law(formula, law, effort)
        if formula not in self._unfolded:
            self._unfolded.add(formula)
            yield by_induction(self._library, self._contracts.facts, formula)
        # A loop over what a call has made seldom has an invariant that can be written down.
        is_plain = not any(calls_in(each.args) for each in calls_in([formula]) if each.function in self._tails)
        yield None if is_plain else self._prover.fact(formula, effort)
        for loop, invariant in self._invariants_for(formula) if depth else ():
            yield self._by_invariant(formula, loop, invariant, effort, depth - 1)
        yield self._prover.fact(formula, effort) if is_plain else None

    def _by_law(self, formula: Term, law: Law, effort: float) -> int | None:
        self._list_laws(law.formula)
        if (fact := self._prover.fact(law.formula, 2 * effort)) is None:
            return None
        steps = Steps(self._library, {})
        if law.formula not in self._tried:
            self._tried.add(law.formula)
            self._library.activate(fact)
            self._orient(law.formula, fact)
        instance = TRUE if law.values is None else steps.use(fact, law.values)
        steps.surround([instance, formula], 1)
        if (direct := steps.lemma(formula)) is not None:
            return direct
        if (rest := self._prover.fact(implies(instance, formula), _FIRST_EFFORT)) is None:
            return None
        steps.use(rest, {})
        return steps.lemma(formula)

    def _study(self, formula: Term) -> None:
        """Learn the contracts of the functions that it needs."""
        if formula not in self._studied:
            self._studied.add(formula)
            definitions = needed(self._definitions, [formula])
            self._prover.admit(definitions)
            for function in definitions:
                if function not in self._library.admissions and self._library.groups.get(function) == [function]:
                    self._weigh(function)
            states = self._runs.calls(definitions, formula, _TESTS)
            functions = [each for group in groups(definitions) for each in group]
            for function in sorted(functions, key=lambda each: bool(each.result.group)):
                # If few tests get to it, the predicate that calls it on the same arguments has seen more.
                checks = [each for each in functions if each[1:] == (function.sorts, BOOL)]
                seen = [states.get(each, []) for each in checks if function in called([definitions[each].body])]
                own = states.get(function, [])
                self._contracts.learn(function, own if len(own) >= _ENOUGH_STATES else max([own, *seen], key=len))

    def _weigh(self, function: Function) -> None:
        """Admit it by a weight."""
        library = self._library
        for weight, admission in islice(weights(self._names, self._definitions[function], self._runs.tester), 2):
            self.define([weight])
            self._prover.admit([weight.function])
            if (positive := by_induction(library, {}, ge(weight.head, num(1)))) is not None:
                claim = descent(function, [function], library.definitions, {function: admission})
                steps = Steps(library, {weight.function: [positive]})
                steps.surround([claim], 1)
                if (reason := steps.lemma(claim, is_likely=True)) is not None:
                    library.admit(function, admission._replace(reason=reason))
                    return

    def _laws_for(self, formula: Term) -> list[Law]:
        if formula not in self._laws:
            found = list(Continuations(self._runs.tester, self._definitions, self._append).lemmas(formula))
            openings = Openings(self._runs.tester, needed(self._definitions, [formula]))
            self._laws[formula] = found or [Law(each, None) for each in openings.lemmas(formula)]
        return self._laws[formula]

    def _invariants_for(self, formula: Term) -> Iterator[tuple[Loop, Term]]:
        if formula in self._invariants:
            yield from self._invariants[formula]
            return
        found = self._invariants[formula] = []
        for loop in loops(self._library, formula):
            loop.remember(self._append)
            definitions = needed(self._definitions, [formula, *loop.step.values(), loop.link])
            for invariant in Learner(self._runs, definitions, loop).invariants():
                found.append((loop, invariant))
                yield found[-1]

    def _by_invariant(self, formula: Term, loop: Loop, invariant: Term, effort: float, depth: int) -> int | None:
        facts = []
        for obligation in loop.obligations(invariant):
            if (fact := self._whole(obligation, effort, depth)) is None:
                return None
            facts.append(fact)
        induction, conclusion = Steps(self._library, {}), Steps(self._library, {})
        for each in reversed(loop.calls):
            induction.induct_as(each)
        induction.hypotheses += [values for _, values in loop.cases()]
        for fact in facts:
            induction.use(fact, {})
            conclusion.use(fact, {})
        if (lemma := induction.lemma(loop.lemma(invariant))) is None:
            return None
        conclusion.use(lemma, loop.start)
        return conclusion.lemma(formula)

    def _append(self, first: Term, second: Term) -> Term:
        """The problem's own function, if it has one."""
        sort = first.sort
        if sort not in appends(self._definitions):
            new = Function(self._names.fresh("append"), (sort, sort), sort)
            self.define([appending(new, var("a", sort), var("b", sort))])
            self._prover.admit([new])
        return call(appends(self._definitions)[sort], [first, second])

    def _list_laws(self, formula: Term) -> None:
        for guesses in laws(needed(self._definitions, [formula])):
            law = next(filter(self._runs.tester.is_plausible, guesses), None)
            if law and law not in self._tried:
                self._tried.add(law)
                if (fact := self._prover.fact(law, _FIRST_EFFORT)) is not None:
                    self._orient(law, fact)

    def _orient(self, law: Term, fact: int) -> None:
        """Rewrite a consumer of a list that a call makes, even if the prover would rather go the other way."""
        *premises, denied = conjuncts(not_(law))
        variables, rules = frozenset(free_variables(law)), self._library.rules
        for left, right in orientations(not_(denied)) if not_(denied).op == "=" else ():
            inner = [arg.function for arg in left.args if arg.op == "call" and is_list(arg.sort)]
            if left.op == "call" and set(inner) - set(called([right])) and variables == set(free_variables(left)):
                for function in rules:
                    rules[function] = [
                        each
                        for each in rules[function]
                        if not match(each.left, right, each.variables, {}) or each.right.op != "call"
                    ]
                rule = Rule(fact, variables, left, right, tuple(premises))
                rules[left.function] = [rule, *[each for each in rules.get(left.function, ()) if each != rule]]
                return
