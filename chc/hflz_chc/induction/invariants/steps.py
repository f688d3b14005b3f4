"""Builds a lemma from instances that are chosen beforehand, and leaves all case analysis to Z3."""

from collections import deque
from collections.abc import Container, Mapping, Sequence

from hflz_chc.certificate.descent import falls, recursive_calls
from hflz_chc.evidence import Undecided
from hflz_chc.evidence.proofs import Lemma, Measure, Substitution
from hflz_chc.induction.proving.closing import unfolding
from hflz_chc.induction.proving.library import Library
from hflz_chc.induction.proving.patterns import calls_in
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import (
    TRUE,
    Function,
    Term,
    call,
    free_variables,
    implies,
    not_,
    substitute,
    substitute_all,
    subterms,
)
from hflz_chc.terms.arithmetic import is_nonlinear

_MOST_INSTANCES, _DEEPEST = 260, 6
_MOST_SCHEMES, _MOST_ROUNDS = 2, 2
_RESOURCES = 10_000_000


class Steps:
    """`contracts` has for some functions the numbers of facts about their parameters."""

    def __init__(self, library: Library, contracts: Mapping[Function, Sequence[int]]) -> None:
        self._library, self._contracts = library, contracts
        self._unfolded: dict[Term, Term] = {}
        self._uses: dict[Term, tuple[int, Substitution]] = {}
        self._inducted: Term | None = None
        self._own: list[Term] = []
        self.gave_up = False
        self.measure: Measure = ()
        self.hypotheses: list[Substitution] = []

    @property
    def premises(self) -> list[Term]:
        return [each for each in (*self._unfolded, *self._uses) if each is not TRUE]

    def use(self, fact: int, values: Substitution) -> Term:
        instance = substitute(self._library.facts[fact].formula, values)
        self._uses[instance] = fact, values
        return instance

    def _arguments(self, term: Term) -> dict[Term, Term]:
        return dict(zip(self._library.definitions[term.function].parameters, term.args, strict=True))

    def unfold(self, term: Term) -> Term:
        if term.function not in self._library.admissions:
            return TRUE
        equation = unfolding(self._library, term).formula
        self._unfolded[equation] = term
        return equation

    def induct_as(self, term: Term) -> None:
        """By the measure of this call, whose function must have been admitted."""
        measure, _, reason = self._library.admissions[term.function]
        self.measure = tuple(substitute_all(measure, self._arguments(term)))
        self._inducted, self._own = term, [self.unfold(term)]
        if reason is not None:
            self.use(reason, self._arguments(term))

    def hypothesis(self, formula: Term, values: Substitution) -> Term:
        instance, *measure = substitute_all([formula, *self.measure], values)
        return implies(falls(tuple(measure), self.measure), instance)

    def surround(self, terms: Sequence[Term], rounds: int, frozen: Container[Function] = ()) -> None:
        """Unfold the calls in the terms, and those that this brings. A call with a contract gets that too.

        Beyond the `rounds`, a call is unfolded if the shape of an argument is known or is asked about.
        """
        tested = {part.args[0] for part in subterms([*terms, *self._own]) if part.op == "is"}
        pending, visited = deque((each, 0) for each in calls_in([*terms, *self._own])), set[Term]()
        while pending and len(self._unfolded) < _MOST_INSTANCES:
            term, depth = pending.popleft()
            if term in visited:
                continue
            visited.add(term)
            is_evident = any(arg in tested or (arg.op == "construct" and arg.args) for arg in term.args)
            if branches := self._branches(term):
                pending += [(each, depth) for each in branches]
            is_wanted = depth < rounds or (is_evident and depth < _DEEPEST)
            facts = self._contracts.get(term.function, ()) if is_wanted or not term.sort.group else ()
            new = [self.use(fact, self._arguments(term)) for fact in facts]
            if is_wanted:
                new += [self.unfold(term)] if term.function not in frozen and not branches else []
                pending += [(each, depth + 1) for each in calls_in(new)]

    def _branches(self, term: Term) -> list[Term]:
        """The same call on each value that a conditional argument may have."""
        for position, arg in enumerate(term.args):
            value = self._library.definitions[arg.function].at(arg.args) if arg is self._inducted else arg
            if value.op == "ite" and value.sort.group:
                return [
                    call(term.function, [*term.args[:position], each, *term.args[position + 1 :]])
                    for each in value.args[1:]
                ]
        return []

    def solver(self, formula: Term, is_likely: bool = False) -> Solver:
        """Resources go slowly where there are products, so there only a formula that `is_likely` to follow gets all."""
        if any(map(is_nonlinear, subterms([formula, *self.premises]))):
            return Solver({"rlimit": _RESOURCES if is_likely else _RESOURCES // 6})
        return Solver({"rlimit": _RESOURCES, "arith.solver": 2})

    def lemma(self, formula: Term, is_likely: bool = False) -> int | None:
        """The number of a new fact, if the instances prove it."""
        premises, solver = self.premises, self.solver(formula, is_likely)
        solver.add([not_(formula), *[self.hypothesis(formula, each) for each in self.hypotheses]])
        try:
            if not solver.satisfiable(premises):
                return self._library.record(self._with(formula, solver.core(premises)))
        except Undecided:
            self.gave_up = True
        return None

    def _with(self, formula: Term, core: Sequence[Term]) -> Lemma:
        unfolded = tuple([self._unfolded[each] for each in core if each in self._unfolded])
        uses = tuple([self._uses[each] for each in core if each in self._uses])
        return Lemma(formula, unfolded, uses, self.measure if self.hypotheses else (), tuple(self.hypotheses))


def by_induction(library: Library, contracts: Mapping[Function, Sequence[int]], formula: Term) -> int | None:
    """As one of its calls recurses. Other calls that recurse alike say what the further variables become."""
    calls = [each for each in calls_in([formula]) if each.function in library.admissions]
    sites = {each: _recursions(library, each) for each in calls}
    for term in [each for each in calls if sites[each]][:_MOST_SCHEMES]:
        steps = Steps(library, contracts)
        steps.induct_as(term)
        measured = free_variables(*steps.measure)
        if not all(each in sites[term][0] for each in measured):
            continue
        for values in sites[term]:
            alike = [
                own for each in calls for own in sites[each] if all(own.get(one) is values[one] for one in measured)
            ]
            steps.hypotheses += [each for each in [values | own for own in alike] if each not in steps.hypotheses]
        assumed = [steps.hypothesis(formula, each) for each in steps.hypotheses]
        for rounds in range(1, _MOST_ROUNDS + 1):
            steps.surround([formula, *assumed], rounds, library.groups[term.function] if term.sort.group else ())
            if (fact := steps.lemma(formula)) is not None:
                return fact
            if steps.gave_up:
                return None
    return None


def _recursions(library: Library, term: Term) -> list[dict[Term, Term]]:
    """For each recursive call, the values that it gives to the variables among the arguments."""
    sites = recursive_calls(library.definitions[term.function].at(term.args), [term.function])
    return [{old: new for old, new in zip(term.args, each.args, strict=True) if old.op == "var"} for each in sites]
