"""Closed formulas whose quantifiers range over all the integers. No evaluator can judge them, but their duals can."""

from collections.abc import Iterator, Sequence
from random import Random

from campaign.families import Family, Problem
from hflz.logic import formulas as f
from hflz.logic.dual import dual
from hflz.logic.system import Equation, System
from hflz.syntax.operators import quotient, remainder
from hflz.syntax.printer import print_system
from hflz_chc import terms
from hflz_chc.terms import Term


def without_fixpoints(rng: Random) -> Iterator[Family]:
    yield _with_dual(random_sentence(rng, 0))


def with_fixpoints(rng: Random) -> Iterator[Family]:
    yield _with_dual(random_sentence(rng, rng.randint(1, 2)))


def _with_dual(system: System) -> Family:
    original = Problem("original", "f.hes", print_system(system))
    return Family(None, [original, Problem("dual", "f.hes", print_system(dual(system)), flips=True)])


def random_sentence(rng: Random, equations: int) -> System:
    """Without `equations` it has from two to four nested quantifiers, and with them one or two."""
    arities = [rng.randint(1, 2) for _ in range(equations)]
    heads = [
        Equation(f"X{i}", rng.random() < 0.5, tuple(terms.var(f"x{j}") for j in range(arity)), f.TRUE)
        for i, arity in enumerate(arities)
    ]
    writer = _Writer(rng, heads)
    bodies = [writer.formula([terms.var(p.name) for p in each.params], rng.randint(0, 1)) for each in heads]
    goal = writer.quantified([], rng.randint(1, 2) if heads else rng.randint(2, 4))
    return System(goal, tuple(each._replace(body=body) for each, body in zip(heads, bodies, strict=True)))


class _Writer:
    def __init__(self, rng: Random, equations: Sequence[Equation]) -> None:
        self._rng, self._equations = rng, equations

    def quantified(self, scope: Sequence[Term], quantifiers: int) -> f.Formula:
        variable = terms.var(f"x{len(scope)}")
        return f.quantify(self._rng.random() < 0.5, [variable], self.formula([*scope, variable], quantifiers - 1))

    def formula(self, scope: Sequence[Term], quantifiers: int) -> f.Formula:
        """Connectives alternate on the way down to the last quantifier, or to a call."""
        rng = self._rng
        result = self.quantified(scope, quantifiers) if quantifiers else self._leaf(scope, 1)
        conjunctive = rng.random() < 0.5
        for _ in range(rng.choice([0, 0, 1]) if quantifiers else rng.randint(1, 3)):
            result = f.junction(conjunctive := not conjunctive, [self._leaf(scope, 0.25), result])
        return result

    def _leaf(self, scope: Sequence[Term], calls: float) -> f.Formula:
        rng = self._rng
        if self._equations and rng.random() < calls:
            callee = rng.choice(self._equations)
            return f.app(callee.ref, [self._argument(scope) for _ in callee.params])
        left, right = self._term(scope), terms.num(rng.randint(-6, 6))
        relation = rng.choice([terms.le, terms.ge, terms.eq, lambda *sides: terms.not_(terms.eq(*sides))])
        return f.atom(relation(left, right))

    def _argument(self, scope: Sequence[Term]) -> Term:
        rng = self._rng
        base = self._term(scope) if rng.random() < 0.25 else rng.choice(scope)
        return terms.add([base, terms.num(rng.randint(-3, 3))])

    def _term(self, scope: Sequence[Term]) -> Term:
        """It tends to have the innermost variable, so that few quantifiers are idle."""
        rng = self._rng
        variables = {scope[-1], *rng.sample(scope, rng.randint(1, min(2, len(scope))))}
        summands = [terms.scale(rng.choice([1, 1, 1, -1, -1, 2, -2, 3, 5]), x) for x in scope if x in variables]
        if rng.random() < 0.25:
            count, divide = rng.randint(1, len(summands)), rng.choice([quotient, remainder, terms.div, terms.mod])
            summands[-count:] = [divide(terms.add(summands[-count:]), terms.num(rng.choice([2, 3, 4, 7, -3])))]
        return terms.add(summands)
