"""A spec of a family, as states that must not be reached. Every failure of it must be a finite run."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hflz.temporal import properties as p
from hflz.temporal.automaton import Edge, automaton
from hflz.temporal.models.branching import as_ctl, linear
from hflz.temporal.models.model import Model, Variable
from hflz.temporal.models.types import INTEGER
from hflz.temporal.properties import Property
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.terms import Term
from hflz_systems.language.families import Demand, Family, at_step, free_variables

STAGE, _NEXT_STAGE = terms.var("#stage"), terms.var("#next stage")
"""The location of the automaton for the spec's negation."""


class Move(NamedTuple):
    """No state that is reached may meet `breaks`, with any choices."""

    action: str
    choices: Sequence[Variable]
    guard: Term
    updates: Mapping[Term, Term]
    breaks: Term


class Safety(NamedTuple):
    """The `claims` must hold in every state that is reached. A failure has yet to show what its stage has `owed`."""

    family: Family
    variables: Sequence[Variable]
    typed: Term
    initial: Term
    moves: Sequence[Move]
    claims: Sequence[Term]
    owed: Sequence[Property]


def safety(family: Family, demand: Demand) -> Safety:
    model = Model(family.variables, family.initial, family.transitions)
    formula = linear(model, as_ctl(model, demand.formula))
    if formula is None or any(each.op == "until" for each in p.subformulas(formula)):
        raise Undecided("only safety is proved for every size")
    lasting = [each for each in p.conjuncts(formula) if p.is_always(each) and each.args[1].op == "atom"]
    merged = [p.always(p.both(*[each.args[1] for each in lasting]))] if lasting else []
    found = automaton(p.negate(p.both(*merged, *[each for each in p.conjuncts(formula) if each not in lasting])))
    going = [each for each in found.edges if each.target != found.done]
    failing = [each for each in found.edges if each.target == found.done != each.source]
    if found.done == 0:
        raise Undecided("the spec is false")
    variables, typed, initial = list(family.variables), [family.typed], [family.initial]
    state = {each.term for each in (*variables, *demand.unknowns)}
    has_stages = len(lasting) < len(p.conjuncts(formula)) and bool(going)
    stages = INTEGER._replace(bounds=(terms.num(0), terms.num(len(found.owed) - 1)))
    if has_stages:
        variables.append(Variable(STAGE, stages))
        typed.append(stages.admits(STAGE))
        initial.append(terms.eq(STAGE, terms.num(0)))
    now = [each for each in failing if free_variables(each.guard) <= state]

    def taken(edge: Edge) -> Term:
        return terms.and_([terms.eq(STAGE, terms.num(edge.source)), edge.guard]) if has_stages else edge.guard

    claims = [part for each in now for part in terms.conjuncts(terms.not_(taken(each)))]
    breaks = terms.and_([demand.condition, terms.or_([taken(each) for each in failing if each not in now])])
    if has_stages or any(each.type not in family.open for each in demand.unknowns):
        variables += demand.unknowns
        initial.append(demand.condition)
        changing = {each.term for each in family.variables if not each.frozen}
        typed += [each for each in terms.conjuncts(demand.condition) if changing.isdisjoint(free_variables(each))]
        named = []
    else:
        named = list(demand.unknowns)
        unknowns = [each.term for each in demand.unknowns]
        claims = [terms.quantifier("forall", unknowns, terms.implies(demand.condition, each)) for each in claims]
    onward = terms.or_([terms.and_([taken(each), terms.eq(_NEXT_STAGE, terms.num(each.target))]) for each in going])
    moves = []
    for number, (action, _, choices, guard, updates, *_) in enumerate(family.transitions):
        broken = terms.and_([guard, at_step(breaks, family.variables, number, updates)])
        choices = choices if broken is terms.FALSE else (*choices, *named)
        if has_stages:
            guard = terms.and_([guard, at_step(onward, family.variables, number, updates)])
            choices, updates = (*choices, Variable(_NEXT_STAGE, stages)), {**updates, STAGE: _NEXT_STAGE}
        moves.append(Move(action, choices, guard if going else terms.FALSE, updates, broken))
    return Safety(family, variables, terms.and_(typed), terms.and_(initial), moves, claims, found.owed)
