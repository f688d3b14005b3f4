"""A plan shows where a path of some kind begins, so that a condition on states can stand in for an `E` of CTL.

The aim is the first set of states. Each phase adds another: the states from which its path leads into an earlier set,
or from which it can be taken for ever. A phase may also name a set, in which its path repeats until a rank runs out.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hflz.certificate.models.ranks import Rank, read_rank
from hflz.certificate.models.runs import read_region, read_rules, require_index
from hflz.temporal import properties as p
from hflz.temporal.models.branching import as_ctl
from hflz.temporal.models.model import Model, Passage
from hflz.temporal.models.quantifiers import exists
from hflz.temporal.models.types import INTEGER, NUMBER, Plain
from hflz.temporal.properties import Property
from hflz_chc import terms
from hflz_chc.evidence import Rejected
from hflz_chc.queries import Oracle
from hflz_chc.terms import INT, REAL, Term

_ROUNDS, _ROUND = terms.var("#rounds"), terms.var("#round")

Stride = Mapping[str, Plain]
"""What one round of a loop adds to some numbers. It leaves every other variable as it was."""


class Phase(NamedTuple):
    """Without a `target` the path repeats for ever. With one it is taken once, or with a `stride` once or more.

    It makes whatever choices serve, unless `rules` give them. Then it has no stride, and without a target it repeats
    in the `region` until it is in an earlier set. Without a `rank` that may never be.
    """

    target: int | None
    path: Sequence[int]
    stride: Stride
    rules: Sequence[Sequence[str]] | None = None
    region: str = ""
    rank: str | Sequence[str] | None = None


class Aim(NamedTuple):
    """`E[way until aim]`, or `unless` if the path may be `endless`."""

    way: Term
    aim: Term
    endless: bool


def aims(model: Model, formula: Property) -> dict[Property, Aim]:
    """The parts of a spec that take a plan. A plan ignores fairness, which only a path that ends can afford."""
    found = {}
    for each in p.subformulas(as_ctl(model, formula)):
        if each.op == "some" and not model.recurrences and all(arg.op == "atom" for arg in each.args[0].args):
            op, sides = each.args[0].op, [arg.data for arg in each.args[0].args]
            if op == "until":
                found[each] = Aim(sides[0], sides[1], endless=False)
            elif op == "release":
                found[each] = Aim(sides[1], terms.and_(sides), endless=not model.conditions)
    return found


def planned(model: Model, formula: Property, sets: Sequence[Sequence[Term]]) -> Property:
    """The spec with the sets of each aim in its place. No part of a spec is negated, so this implies the spec."""
    known = {part: p.atom(terms.or_(each)) for part, each in zip(aims(model, formula), sets, strict=True)}
    return p.rewritten(as_ctl(model, formula), lambda part, _: known.get(part))


def sets_of(model: Model, aim: Aim, plan: Sequence[Phase], oracle: Oracle) -> list[Term]:
    sets = [aim.aim]
    for phase in [Phase(*each) for each in plan]:
        sets.append(set_of(model, aim, sets, phase) if phase.rules is None else _ruled(model, aim, sets, phase, oracle))
    return sets


def _ruled(model: Model, aim: Aim, earlier: Sequence[Term], phase: Phase, oracle: Oracle) -> Term:
    path = [require_index(each, len(model.transitions)) for each in phase.path]
    passage = model.along(path, read_rules(model, phase.rules or ()), aim.way)
    if phase.target is not None:
        return leading_into(earlier[require_index(phase.target, len(earlier))], passage)
    if phase.rank is None and not (aim.endless and path):
        raise Rejected("this part of the spec takes no endless path")
    region, rank = read_region(model, phase.region), None if phase.rank is None else read_rank(model, phase.rank)
    if oracle(way_out(region, passage, terms.or_(earlier), rank)):
        raise Rejected("a loop of the plan can get stuck, leave its set or go on for too long")
    return region


def leading_into(target: Term, passage: Passage) -> Term:
    return terms.and_([passage.condition, terms.substitute(target, passage.end)])


def way_out(region: Term, passage: Passage, covered: Term, rank: Rank | None) -> list[Term]:
    """A state of the region that is not `covered`, and from which a round neither gets there nor makes progress."""
    again = [terms.substitute(region, passage.end)]
    if rank is not None:
        falls, rises = rank.condition(passage.end)
        again += [falls, terms.not_(rises)]
    good = terms.and_([passage.condition, terms.or_([terms.substitute(covered, passage.end), terms.and_(again)])])
    return [region, terms.not_(covered), terms.not_(good)]


def set_of(model: Model, aim: Aim, earlier: Sequence[Term], phase: Phase) -> Term:
    """Raises `Undecided` if a quantifier cannot be removed."""
    if phase.target is None and not (aim.endless and phase.path):
        raise Rejected("this part of the spec takes no endless path")
    target = None if phase.target is None else earlier[require_index(phase.target, len(earlier))]
    if target is not None and not phase.stride:
        return _before(model, aim.way, target, phase.path)
    positive = terms.gt(_ROUNDS, terms.num(0))
    during = [terms.le(terms.num(0), _ROUND), terms.TRUE if target is None else terms.lt(_ROUND, _ROUNDS)]
    facts = []
    # Most facts are bounds, which need no solver if they are taken one by one.
    for fact in terms.conjuncts(one_round(model, aim.way, phase.path, phase.stride)):
        broken = exists([_ROUND], terms.and_([*during, terms.not_(_later(model, fact, phase.stride, _ROUND))]))
        facts.append(terms.not_(terms.and_([each for each in terms.conjuncts(broken) if each is not positive])))
    if target is None:
        return terms.and_(facts)
    return exists([_ROUNDS], terms.and_([positive, *facts, _later(model, target, phase.stride, _ROUNDS)]))


def one_round(model: Model, way: Term, path: Sequence[int], stride: Stride) -> Term:
    """The states from which the path can make just this stride."""
    ends = {
        terms.var(f"#end {each.name}", each.sort): _later(model, each, stride, terms.num(1)) for each in model.state
    }
    return terms.substitute(_before(model, way, terms.all_equal(model.state, list(ends)), path), ends)


def _later(model: Model, term: Term, stride: Stride, rounds: Term) -> Term:
    numbers = {each.name: each for each in model.state if each.sort in (INT, REAL)}
    moved = {}
    for name, amount in stride.items():
        variable = numbers[name]
        type, count = (INTEGER, rounds) if variable.sort is INT else (NUMBER, terms.to_real(rounds))
        moved[variable] = terms.add([variable, terms.scale(type.read(amount), count)])
    return terms.substitute(term, moved)


def _before(model: Model, way: Term, target: Term, path: Sequence[int]) -> Term:
    for number in reversed(path):
        _, _, choices, guard, updates, _ = model.transitions[require_index(number, len(model.transitions))]
        step = terms.and_([way, guard, terms.substitute(target, updates)])
        target = exists([each.term for each in choices], step)
    return target
