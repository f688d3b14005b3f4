"""Compute the pre-images of cubes."""

from collections.abc import Mapping, Sequence, Set
from functools import cache

from hflz_chc.engines.backward.moves import Move
from hflz_chc.engines.cubes import Implicants
from hflz_chc.evidence import parameters
from hflz_chc.smt.context import Settings
from hflz_chc.smt.searches.projection import projected
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import (
    FALSE,
    TRUE,
    Predicate,
    Term,
    and_,
    conjuncts,
    free_variables,
    implies,
    not_,
    or_,
    substitute,
    subterms,
)

opposite = cache(not_)

Obligation = tuple["Link", "Cube | None"]
"""That the link leads into no state of the cube. Without a cube, the link is a query, and must never be taken."""


class Cube:
    """States that are taken to be unreachable, since some of them break the obligation that is its `origin`.

    Its `users` are the obligations that have been met with its help. A solver assumes it under its `switch`.
    """

    def __init__(self, predicate: Predicate, literals: Sequence[Term], origin: Obligation, switch: Term) -> None:
        self.predicate, self.literals, self.origin, self.switch = predicate, literals, origin, switch
        self.lemma = or_(map(opposite, literals))
        self.children: list[Cube] = []
        self.users: list[Obligation] = []
        self.stands = True


class Link:
    """A move, with a solver that knows the cubes of its source."""

    def __init__(self, move: Move, settings: Settings) -> None:
        self.move, self._solver = move, Solver(settings)
        step, inputs = move.step, set(move.whole.inputs)
        self._solver.add([step.guard])
        self._known: set[Cube] = set()
        mapping = dict(zip(parameters(step.target), step.values, strict=True)) if step.target else {}
        copied = {param for param, value in mapping.items() if not value.args and value not in inputs}
        self._earlier = cache(lambda literal: substitute(literal, mapping))
        self._has_input = cache(lambda literal: not inputs.isdisjoint(free_variables(literal)))
        self._is_copied = cache(lambda literal: copied.issuperset(free_variables(literal)))
        self._tests = [each for each in conjuncts(step.guard) if _is_literal(each) and not self._has_input(each)]

    def demands(self, cube: Cube | None) -> list[Term]:
        """What must hold before the step, for the cube to hold after it."""
        return list(map(self._earlier, cube.literals)) if cube else []

    def evident(self, cube: Cube) -> list[Term] | None:
        """If the step only copies what the cube is about: literals that hold wherever it leads into the cube."""
        if not all(map(self._is_copied, cube.literals)):
            return None
        return [each for each in [*self.demands(cube), *self._tests] if each is not TRUE]

    def attempt(self, cube: Cube | None, others: Mapping[Term, Cube]) -> tuple[list[Cube], list[Term] | None]:
        """Those of the `others` that keep the step out of the cube. Or else literals under which it can get in."""
        solver, demands = self._solver, self.demands(cube)
        solver.add([implies(each.switch, each.lemma) for each in others.values() if each not in self._known])
        self._known.update(others.values())
        with solver.scope(demands):
            if not solver.satisfiable(list(others)):
                return [others[each] for each in solver.core(list(others))], None
            literals = Implicants(solver.number).cube(and_([self.move.step.guard, *demands]))
            if rest := list(filter(self._has_input, literals)):
                rest = projected(solver, rest, list(filter(self._has_input, free_variables(*rest))))
        return [], [*[each for each in literals if not self._has_input(each)], *rest]


def is_contradictory(literals: Set[Term]) -> bool:
    """At a glance: one is the opposite of another, or false of the constant that another gives."""
    constants = {each.args[0]: each.args[1] for each in literals if each.op == "=" and each.args[1].op == "const"}
    return not literals.isdisjoint(map(opposite, literals)) or any(
        _is_false_at(each, left, constants[left])
        for each in literals
        for left in (each.args[0] if each.op == "not" else each).args[:1]
        if left in constants and not left.args
    )


@cache
def _is_false_at(literal: Term, variable: Term, value: Term) -> bool:
    return substitute(literal, {variable: value}) is FALSE


def _is_literal(formula: Term) -> bool:
    return not any(part.op in ("and", "or", "ite") for part in subterms([formula]))
