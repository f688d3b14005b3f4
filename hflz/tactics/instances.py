"""Choose values for the ∃s at the head of the goal, from a model of its first few unfoldings.

Calls that share many variables have few common solutions, which trying constants for each variable would miss.
"""

from collections.abc import Iterator
from contextlib import suppress

from hflz.logic import formulas as f
from hflz.logic.formulas import Formula
from hflz.logic.machine import as_term
from hflz.logic.reduction import substitute, unfold
from hflz.logic.system import System, mentioned
from hflz.passes.steps import Reduced
from hflz.tactics.folds import relations
from hflz.tactics.simplify import simplify
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.smt.solver import Solver
from hflz_chc.smtlib.printer import print_term

_DEPTHS = (2, 4, 8, 16)
_LARGEST = 2000
_EFFORT = 500_000


def instances(reduced: Reduced) -> Iterator[Reduced]:
    """Gives none unless the goal has several calls, all of `relations`.

    The calls that are left over are first read as false, so that a model is right. Then a ν is read as true, which is a
    guess, and the deepest unfolding makes the best one.
    """
    system = reduced.system
    names, goal, unknowns = system.unused_names(), system.goal, []
    while isinstance(goal, f.Quantifier) and not goal.universal:
        unknowns.append(names.variable("unknown", goal.variable.sort))
        goal = substitute(goal.body, {goal.variable: unknowns[-1]})
    calls = [each for each in f.subformulas(goal) if isinstance(each, f.App)]
    if not unknowns or len(calls) < 2 or not relations(system).issuperset(mentioned(goal)):
        return
    unfolded = list(_unfoldings(system, goal))
    for formula, hopeful in [*[(each, False) for each in unfolded], *[(each, True) for each in unfolded[:-3:-1]]]:
        ends = {
            each.name: f.lam(each.params, f.atom(terms.boolean(hopeful and each.greatest))) for each in system.equations
        }
        with suppress(Undecided):
            solver = Solver({"rlimit": _EFFORT}, batch=True)
            solver.add([as_term(unfold(formula, ends), {})])
            if solver.satisfiable():
                values = [print_term(solver.value(each)) for each in unknowns]
                yield simplify(reduced.then("instantiate", values=values))


def _unfoldings(system: System, formula: Formula) -> Iterator[Formula]:
    definitions = {each.name: each.definition for each in system.equations}
    for depth in range(1, _DEPTHS[-1] + 1):
        formula = unfold(formula, definitions)
        if formula.size > _LARGEST:
            return
        if depth in _DEPTHS:
            yield formula
