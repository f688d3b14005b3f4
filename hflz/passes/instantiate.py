"""Instantiate the ∃s at the head of the goal. An instance implies the goal, and every other ∃ stays."""

from collections.abc import Sequence

from hflz.logic import formulas as f
from hflz.logic.reduction import substitute
from hflz.logic.system import System
from hflz_chc.evidence import Rejected
from hflz_chc.smtlib.term_reader import read_term


def instantiate(system: System, values: Sequence[str]) -> System:
    goal = system.goal
    for text in values:
        if not isinstance(goal, f.Quantifier) or goal.universal:
            raise Rejected("the goal starts with fewer ∃ than there are values")
        value = read_term(text, [], [goal.variable.sort])
        if value.sort is not goal.variable.sort:
            raise Rejected(f"the value of {goal.variable.name} has another sort")
        goal = substitute(goal.body, {goal.variable: value})
    return system._replace(goal=goal)
