"""Tests formulas about the functions of a conjecture on sample values."""

from collections.abc import Iterable, Sequence

from hflz_chc.induction.evaluation import Evaluator
from hflz_chc.induction.generation import Generator
from hflz_chc.induction.narrowing import Narrowing
from hflz_chc.induction.values import Stuck, Value, to_term
from hflz_chc.terms import INT, Term, free_variables, subterms
from hflz_chc.terms.conjectures import Conjecture, Definition, called, opened

FUEL = 3000
"""The calls that one test may make."""
_AVERAGE_FUEL = 300
_FUEL_TO_NARROW = 50
"""For each test that is asked for."""
_FUEL_FOR_VALUE = 50_000
_LARGEST_NUMBER = 200
"""A larger one would only run a recursion out of fuel."""


class Tester:
    """A function that has no definition is arbitrary, unless an assumption mentions it: then no test gets past it."""

    __test__ = False

    def __init__(self, conjecture: Conjecture, seed: int = 0) -> None:
        bodies = [conjecture.goal, *[each.body for each in conjecture.definitions.values()]]
        numbers = [abs(part.data) for part in subterms(bodies) if part.op == "const" and part.sort is INT]
        self.generator = Generator(seed, sorted({each for each in numbers if 2 < each <= _LARGEST_NUMBER}))
        self.evaluator = Evaluator(conjecture.definitions.values(), self.generator, set(called(conjecture.assumptions)))
        self._passed: dict[Term, int] = {}
        self._failed: dict[Term, Sequence[Value]] = {}

    def define(self, definitions: Iterable[Definition]) -> None:
        self.evaluator.define(definitions)

    def value(self, term: Term) -> Term | None:
        """That of a term without variables, if it can be found."""
        code = self.evaluator.compiled(term, ())
        self.evaluator.fuel = _FUEL_FOR_VALUE
        try:
            return to_term(code(), term.sort)
        except Stuck:
            return None

    def is_plausible(self, formula: Term, tests: int = 60) -> bool:
        """Whether no test falsifies it. Its free variables are universal."""
        if formula not in self._failed and self._passed.get(formula, 0) < tests:
            if (found := self._falsifying(opened(formula), tests)) is None:
                self._passed[formula] = tests
            else:
                self._failed[formula] = found
        return formula not in self._failed

    def counterexample(self, formula: Term, tests: int = 60) -> dict[Term, Term] | None:
        if self.is_plausible(formula, tests):
            return None
        pairs = zip(free_variables(opened(formula)), self._failed[formula], strict=True)
        return {variable: to_term(value, variable.sort) for variable, value in pairs}

    def _falsifying(self, formula: Term, tests: int) -> Sequence[Value] | None:
        evaluator, variables = self.evaluator, free_variables(formula)
        code, sorts = evaluator.compiled(formula, variables), [each.sort for each in variables]
        columns, left = self.generator.columns(sorts, tests), tests * _AVERAGE_FUEL
        for test in range(tests if variables else 3):
            values = [column[test] for column in columns]
            evaluator.fuel, evaluator.world = FUEL, test
            try:
                if not code(*values):
                    return values
            except Stuck:
                pass
            if (left := left - FUEL + evaluator.fuel) < 0:
                break
        if formula.op != "or":
            return None
        # Random values seldom meet several premises at once.
        narrowing = Narrowing(evaluator, self.generator, code, sorts, FUEL // 10)
        return next(narrowing.falsifying(tests * _FUEL_TO_NARROW), None)
