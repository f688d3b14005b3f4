"""The models that a proof about paths implies. See NOTE(paths), and the arguments in `certificate/paths.py`.

A set of states is a model if it has the initial ones, is closed under steps, and fires no query.

- After a k-induction, take the states that cannot reach a bad one in fewer than k steps.
- Or take those that are reached in fewer than k steps, and those that follow any k states which are not bad.
- After a covering, take those that are reached in fewer steps than its depth, with its relations as further steps.
"""

from collections.abc import Callable, Collection
from functools import partial

from hflz_chc.clauses import ClauseSet
from hflz_chc.clauses.transitions import Transitions
from hflz_chc.evidence import Covering, Induction, Model, parameters
from hflz_chc.models.completion import elimination_deadline, projection
from hflz_chc.models.projection import Shadows
from hflz_chc.terms import FALSE, Predicate, Term, and_, free_variables, not_, num, or_, substitute

_Projection = Callable[[Term, Collection[Term]], Term]
_Layer = dict[Predicate, Term]


def implied_model(problem: ClauseSet, proof: Induction | Covering) -> Model:
    """It has quantifiers where Z3 does not remove them quickly."""
    system = Transitions(problem, proof.state, proof.invariants.definitions)
    project = partial(projection, deadline=elimination_deadline())
    if isinstance(proof, Covering):
        return _union(proof, _reached(system, proof, project))
    known = system.before.within(proof.invariants.definitions)
    bad = and_([known, or_([not_(system.before.within(proof.hypotheses)), system.error])])
    layers = _layers(system, bad, system.step, proof.depth, -1, project)
    return _union(proof, [{each: not_(or_(layer[each] for layer in layers)) for each in proof.state}])


def forward_model(problem: ClauseSet, proof: Induction | Covering, shadows: Shadows) -> Model:
    """It has no quantifiers, since a step's choices are in the state. Unless the shadows are exact, it may be wrong."""
    system = Transitions(problem, proof.state, proof.invariants.definitions)
    layers = _reached(system, proof, shadows)
    if isinstance(proof, Induction):
        good = [proof.invariants.definitions, proof.hypotheses]
        move = and_([system.step, not_(system.stutters), *map(system.after.within, good)])
        layers += _layers(system, and_(map(system.before.within, good)), move, proof.depth + 1, 1, shadows)[-1:]
    return _union(proof, layers)


def _reached(system: Transitions, proof: Induction | Covering, project: _Projection) -> list[_Layer]:
    invariants = proof.invariants.definitions
    move = or_([system.step, *map(system.jump, proof.relations if isinstance(proof, Covering) else ())])
    move = and_([move, system.after.within(invariants)])
    return _layers(system, and_([system.initial, system.before.within(invariants)]), move, proof.depth, 1, project)


def _union(proof: Induction | Covering, layers: list[_Layer]) -> Model:
    known = proof.invariants.definitions
    return Model({**known, **{each: and_([known[each], or_(layer[each] for layer in layers)]) for each in proof.state}})


def _layers(
    system: Transitions, start: Term, move: Term, depth: int, direction: int, project: _Projection
) -> list[_Layer]:
    """The states that are 0, 1, ... moves after `start`, or before it, each over the parameters of its predicate."""
    layers = []
    formula = system.placed(start, 0)
    for distance in range(max(depth, 1)):
        time = distance * direction
        place, cases, layer = system.placed(system.before.place, time), [], {}
        for number, (predicate, slots) in enumerate(system.before.slots.items()):
            names = {system.copy(slot, time): parameters(predicate)[i] for i, slot in slots.items()}
            here = project(substitute(formula, dict.fromkeys(free_variables(place), num(number))), names)
            layer[predicate] = substitute(here, names)
            cases.append(and_([system.placed(system.before.at[predicate], time), here]))
        layers.append(layer)
        if (frontier := or_(cases)) is FALSE:
            break
        formula = and_([frontier, system.placed(move, min(time, time + direction))])
    return layers
