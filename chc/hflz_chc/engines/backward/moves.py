"""The steps of a program as Python functions. A step that is a relation gets one for each of its paths."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from random import Random

from hflz_chc.clauses import Clause
from hflz_chc.engines.backward.samples import Sample, Values
from hflz_chc.engines.cubes import Implicants
from hflz_chc.engines.explore.program import Step
from hflz_chc.evidence import parameters
from hflz_chc.passes.equalities import solutions, solve_equalities
from hflz_chc.smt.context import Settings
from hflz_chc.smt.searches.wishes import satisfiable_wishing
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import BOOL, INT, REAL, Number, Term, and_, apply, comparisons, conjuncts, eq, free_variables, not_
from hflz_chc.terms.compiling import Compiled, LazyEvaluator, compiled

DRAWS = 6
_WISHES, _MOST_PATHS, _SMALL, _MANY_SUMS = 3, 100, 30, 40
_OFFSETS = (0, 0, 1, -1)


def _test(params: Sequence[Term], guard: Term) -> Compiled:
    """Compiled code works out every sum, and fractions are slow. Of a large guard, few sums matter in one state."""
    if sum(each.args[0].sort is REAL for each in comparisons([guard])) < _MANY_SUMS:
        return compiled(params, [guard])
    return lambda values: (LazyEvaluator(dict(zip(params, values, strict=True)).__getitem__).value(guard),)


class Path:
    """A guard and the next values. Each input is drawn near the limits that earlier ones and the parameters set."""

    def __init__(self, params: Sequence[Term], guard: Term, values: Sequence[Term]) -> None:
        known = set(params)
        self.inputs = [each for each in free_variables(guard, *values) if each not in known]
        self._params, self._terms = params, [guard, *values]
        self.is_open = _test(params, and_(each for each in conjuncts(guard) if known >= {*free_variables(each)}))

    @cached_property
    def compute(self) -> Compiled:
        """Takes the values of the parameters and the inputs."""
        return compiled([*self._params, *self.inputs], self._terms)

    @cached_property
    def _limits(self) -> list[Compiled]:
        limits: dict[Term, dict[Term, None]] = {each: {} for each in self.inputs}
        for part in [each for each in comparisons(self._terms) if each.size < _SMALL]:
            last = max((each for each in free_variables(part) if each in limits), key=self.inputs.index, default=None)
            for variable, value in solutions(eq(*part.args)) if last else ():
                if variable is last and last not in free_variables(value):
                    limits[variable][value] = None
        return [compiled([*self._params, *self.inputs[:i]], list(each)) for i, each in enumerate(limits.values())]

    def drawn(self, values: Values, random: Random, constants: Sequence[Number]) -> Values | None:
        """The next values, if inputs are found by chance."""
        for _ in range(DRAWS if self.inputs else 1):
            known = list(values)
            for variable, limits in zip(self.inputs, self._limits, strict=True):
                if variable.sort is BOOL:
                    known.append(random.random() < 0.5)
                else:
                    value = _near(limits(known), random, constants)
                    known.append(value // 1 if variable.sort is INT else value)
            result = self.compute(known)
            if result[0]:
                return result[1:]
        return None


def _near(limits: Sequence[Number], random: Random, constants: Sequence[Number]) -> Number:
    chance = random.random()
    if not limits or chance < 0.15:
        return random.choice(constants)
    limit = random.choice(limits)
    if chance < 0.7 or (other := random.choice(limits)) == limit:
        return limit + random.choice(_OFFSETS)
    between = Fraction(round((limit + (other - limit) * Fraction(random.randint(1, 9), 10)) * 10), 10)
    return between.numerator if between.denominator == 1 else between


class Move:
    """`whole` is the step as it is. If its inputs are hard to guess, the solver finds its `paths` one by one."""

    def __init__(self, step: Step, settings: Settings) -> None:
        self.step, self._settings = step, settings
        self.params = parameters(step.source) if step.source else []
        self.whole = Path(self.params, step.guard, step.values)
        self.paths: dict[Term, Path] = {}
        self.tests = comparisons([step.guard, *step.values])

    @cached_property
    def _choices(self) -> list[Term]:
        inputs = set(self.whole.inputs)
        tests = [each for each in self.tests if each.size < _SMALL and not inputs.isdisjoint(free_variables(each))]
        tests += [each for each in self.whole.inputs if each.sort is BOOL]
        return [literal for each in tests for literal in (each, not_(each))]

    @cached_property
    def _solver(self) -> Solver:
        solver = Solver(self._settings)
        solver.add([self.step.guard])
        return solver

    def solved(self, start: Sample | None, demands: Sequence[Term], random: Random) -> Values | None:
        """The next values, if any inputs meet the demands. Some tests are decided at random, for variety."""
        solver, wishes = self._solver, random.sample(self._choices, min(_WISHES, len(self._choices)))
        with solver.scope([*map(eq, self.params, start.constants() if start else ()), *demands]):
            if not satisfiable_wishing(solver, wishes):
                return None
            known = [*(start.values if start else ()), *map(solver.number, self.whole.inputs)]
        if self.step.target and self.whole.inputs and len(self.paths) < _MOST_PATHS:
            valuation = Implicants(dict(zip([*self.params, *self.whole.inputs], known, strict=True)).__getitem__)
            if (guard := and_(valuation.cube(self.step.guard))) not in self.paths:
                clause = Clause((), guard, apply(self.step.target, self.step.values))
                clause = solve_equalities(clause, keep=set(self.params))
                self.paths[guard] = Path(self.params, clause.constraint, clause.atoms[0].args)
        return self.whole.compute(known)[1:]
