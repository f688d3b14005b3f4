"""Decides a formula of the modal μ-calculus, in which no rule has a parameter, as a parity game.

Nested iteration starts each inner fixpoint afresh in each round of an outer one, which deep alternation makes slow.
"""

from typing import Any

from hflz.backends.games import Solution
from hflz.backends.pure.plan import Plan
from hflz.certificate.pure.program import CALL, JUNCTION
from hflz_chc.evidence import Undecided

_Position = tuple[int, int, int]
"""A rule, one of its slots, and a state."""


def play(plan: Plan) -> tuple[bool, dict[str, Any]]:
    """Whether the formula is valid, and the strategy of the side that wins."""
    program, rules = plan.program, plan.program.rules
    if any(rules[number].types for number in plan.rank):
        raise Undecided("an equation has parameters, so the formula is no game on its states")
    deepest = max([len(each.path) for each in plan.blocks.values()], default=0)
    priorities = {number: 2 * (deepest - len(x.path)) + (not x.greatest) for number, x in plan.blocks.items()}
    successors: dict[tuple[str, int], list[int]] = {}
    for action, edges in program.states.edges.items():
        for source, target in edges:
            successors.setdefault((action, source), []).append(target)

    def turn(position: _Position) -> tuple[bool, list[_Position], int]:
        number, slot, state = position
        kind, detail, operands = rules[number].operations[slot]
        if kind == CALL:
            return True, [(detail, rules[detail].body, state)], priorities.get(detail, 0)
        if kind == JUNCTION:
            return not detail, [(number, each, state) for each in operands], 0
        return not detail[0], [(number, operands[0], each) for each in successors.get((detail[1], state), ())], 0

    solution = Solution([goal := (program.goal, rules[program.goal].body, 0)], turn)
    return solution.is_proved(goal), {"tables": [], "claims": _claims(plan, solution)}


def _claims(plan: Plan, solution: Solution[_Position]) -> list[Any]:
    """A claim has a derivation for each of its states, and that calls a claim about just the states that it needs.

    So behind each endless path through the claims lies a play that keeps to the winner's strategy.
    """
    rules = plan.program.rules
    queue = [(plan.program.goal, frozenset([0]))]
    positions = {queue[0]: 0}

    def derivation(number: int, state: int) -> list[int]:
        operations, needed = rules[number].operations, {rules[number].body: {state}}
        found = [0] * len(operations)
        for slot in reversed(range(len(operations))):
            if slot in needed and operations[slot][0] == CALL:
                called = operations[slot][1], frozenset(needed[slot])
                found[slot] = positions.setdefault(called, len(queue))
                if found[slot] == len(queue):
                    queue.append(called)
            else:
                for source in needed.get(slot, ()):
                    for _, operand, target in solution.followers((number, slot, source)):
                        needed.setdefault(operand, set()).add(target)
        return found

    return [
        [number, [], sum([1 << each for each in states]), [derivation(number, each) for each in sorted(states)], []]
        for number, states in queue
    ]
