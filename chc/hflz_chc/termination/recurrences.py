"""Sets of states from which a cycle can be taken for ever."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from hflz_chc.certificate.flowcharts import Edge, is_state, tested_variables
from hflz_chc.engines.acceleration.closed_forms import following_choice
from hflz_chc.evidence import Undecided
from hflz_chc.smt.solver import Solver
from hflz_chc.termination.draft import SETTINGS
from hflz_chc.terms import INT, Term, all_equal, and_, conjuncts, le, not_, sub, substitute, var

_ROUNDS = 3
_DEEPEST = 4


def recurrent_sets(cycle: Edge) -> Iterator[tuple[Term, dict[Term, Term]]]:
    """Each with the values to choose in every round."""
    solver, seen = Solver(SETTINGS), set()
    for choices in ways_to_choose(cycle):
        fixed = cycle.choosing(choices)
        variables = tested_variables([fixed])
        unchanged = and_([fixed.guard, all_equal(variables, [fixed.after(each) for each in variables])])
        for start, by_trend in (fixed.guard, False), (fixed.guard, True), (unchanged, False):
            if (states := _closed(solver, start, fixed, by_trend)) is not None and states not in seen:
                seen.add(states)
                yield states, choices
                if not by_trend:
                    break


def _closed(solver: Solver, states: Term, cycle: Edge, by_trend: bool) -> Term | None:
    """A condition that a round may break must hold after the round too, or `by_trend` be no nearer to breaking."""
    for _ in range(_DEEPEST + 1):
        if not solver.may_hold([states]):
            return None
        with solver.scope([states]):
            broken = [each for each in conjuncts(states) if solver.may_hold([not_(cycle.after(each))])]
        if not broken:
            return states
        states = and_([states, *[_trend(each, cycle) if by_trend else cycle.after(each) for each in broken]])
    return None


def _trend(literal: Term, cycle: Edge) -> Term:
    if literal.op != "<=" or literal.args[0].sort is not INT:
        return cycle.after(literal)
    return le(cycle.after(gap := sub(*literal.args)), gap)


def ways_to_choose(cycle: Edge) -> Iterator[dict[Term, Term]]:
    """As in a few rounds: rounds that change nothing if there are such, and then rounds that choose alike."""
    if not (choices := cycle.choices()):
        yield {}
        return
    variables, rounds, state = tested_variables([cycle]), [cycle.guard], dict(cycle.updates)
    alike = []
    for number in range(_ROUNDS):
        copies = {each: var(f"z{number}{each.name}", each.sort) for each in choices}
        alike.append(all_equal(choices, list(copies.values())))
        later = cycle.choosing({**state, **copies})
        rounds.append(later.guard)
        state = {**state, **{each: later.updates.get(each, each) for each in cycle.updates}}
    solver = Solver(SETTINGS)
    solver.add(rounds)
    for wish in [all_equal(variables, [cycle.after(each) for each in variables])], alike, []:
        with solver.scope(wish), suppress(Undecided):
            if solver.satisfiable():
                yield _keeping(cycle, solver)
                yield _following(cycle, solver, {})
                yield {each: solver.value(each) for each in choices}


def _keeping(cycle: Edge, solver: Solver) -> dict[Term, Term]:
    """A choice that is the next value of a variable becomes its present one, where the solution allows it."""
    kept = {y: x for x, y in cycle.updates.items() if y.op == "var" and not is_state(y)}
    return _following(cycle, solver, {y: x for y, x in kept.items() if solver.value(x) is solver.value(y)})


def _following(cycle: Edge, solver: Solver, given: Mapping[Term, Term]) -> dict[Term, Term]:
    values = dict(given)
    for each in cycle.choices():
        if each not in values:
            value = following_choice(each, substitute(cycle.guard, values), solver)
            values = {**{y: substitute(old, {each: value}) for y, old in values.items()}, each: value}
    return values
