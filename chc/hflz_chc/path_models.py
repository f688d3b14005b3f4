"""The model that a proof about paths implies. See NOTE(paths), and the arguments in `certificate/paths.py`.

A set of states is a model if it has the initial ones, is closed under steps, and fires no query.

- After a k-induction, take the states that cannot reach a bad one in fewer than k steps.
- After a covering, take those that are reached in fewer steps than its depth, with its relations as further steps.
"""

from hflz_chc.clauses import ClauseSet
from hflz_chc.completion import elimination_deadline, projection
from hflz_chc.evidence import Covering, Induction, Model, parameters
from hflz_chc.terms import FALSE, Predicate, Term, and_, free_variables, not_, num, or_, substitute
from hflz_chc.transitions import Transitions


def implied_model(problem: ClauseSet, proof: Induction | Covering) -> Model:
    """It has quantifiers where Z3 does not remove them quickly."""
    invariants = proof.invariants.definitions
    system, deadline = Transitions(problem, proof.state, invariants), elimination_deadline()
    known = system.before.within(invariants)
    if isinstance(proof, Induction):
        bad = and_([known, or_([not_(system.before.within(proof.hypotheses)), system.error])])
        layers = _layers(system, bad, system.step, proof.depth, -1, deadline)
    else:
        move = or_([system.step, *map(system.jump, proof.relations)])
        move = and_([move, system.after.within(invariants)])
        layers = _layers(system, and_([system.initial, known]), move, proof.depth, 1, deadline)
    definitions = dict(invariants)
    for predicate in proof.state:
        found = or_([layer[predicate] for layer in layers])
        definitions[predicate] = and_([invariants[predicate], not_(found) if isinstance(proof, Induction) else found])
    return Model(definitions)


def _layers(
    system: Transitions, start: Term, move: Term, depth: int, direction: int, deadline: float
) -> list[dict[Predicate, Term]]:
    """The states that are 0, 1, ... moves after `start`, or before it, each over the parameters of its predicate."""
    layers = []
    formula = system.placed(start, 0)
    for distance in range(max(depth, 1)):
        time = distance * direction
        place, cases, layer = system.placed(system.before.place, time), [], {}
        for number, (predicate, slots) in enumerate(system.before.slots.items()):
            names = {system.copy(slot, time): parameters(predicate)[i] for i, slot in slots.items()}
            here = projection(substitute(formula, dict.fromkeys(free_variables(place), num(number))), names, deadline)
            layer[predicate] = substitute(here, names)
            cases.append(and_([system.placed(system.before.at[predicate], time), here]))
        layers.append(layer)
        if (frontier := or_(cases)) is FALSE:
            break
        formula = and_([frontier, system.placed(move, min(time, time + direction))])
    return layers
