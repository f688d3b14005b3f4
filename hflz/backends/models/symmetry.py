"""Symmetry reduction: the diagram for a spec about one of them, renamed, is a diagram for the next.

A renaming is only guessed, from which actions touch which variables. Each diagram that it gives is checked.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from hflz.certificate.models.claims import Data, LinearClaim
from hflz.certificate.models.ranks import Rank, read_rank
from hflz.temporal import properties as p
from hflz.temporal.models.model import STEP, Model
from hflz.temporal.models.space import State
from hflz.temporal.models.types import Type
from hflz_chc import terms
from hflz_chc.evidence import Rejected
from hflz_chc.queries import ask_z3
from hflz_chc.smtlib.printer import print_term
from hflz_chc.smtlib.term_reader import read_term
from hflz_chc.support.graphs import breadth_first
from hflz_chc.terms import Term
from hflz_chc.terms.compiling import Compiled, compiled

_MOST_IMAGES = 720
_MOST_MISSES = 3
"""A renaming is given up after so many diagrams that the check rejects."""


class Renaming(NamedTuple):
    """`values` says what each variable held, over the renamed state. `conditions` has the new place of each."""

    variables: Mapping[Term, Term]
    values: Mapping[Term, Term]
    conditions: Sequence[int]


def proofs(claims: Sequence[LinearClaim], prove: Callable[[LinearClaim], Data]) -> list[Data]:
    """The claims are about one model. Only those that no renaming serves are proved."""
    found: dict[int, Data] = {}
    renamings, misses = list(_renamings(claims[0].model)), Counter[int]()
    outlines = [_outline(each, {}) for each in claims]
    for first in range(len(claims)):
        if first in found:
            continue
        found[first], pending = prove(claims[first]), [first]
        for source in pending:
            for number, renaming in enumerate(renamings):
                outline = _outline(claims[source], renaming.variables)
                for target in [i for i, each in enumerate(outlines) if each == outline and i not in found]:
                    if misses[number] < _MOST_MISSES:
                        if (proof := _renamed(claims[target], found[source], renaming)) is not None:
                            found[target] = proof
                            pending.append(target)
                            break
                        misses[number] += 1
    return [found[i] for i in range(len(claims))]


def images(model: Model, state: State) -> list[State]:
    """Some of the states that differ only in the names of the processes."""
    found = breadth_first([state], lambda source: [rename(source) for rename in _renamers(model)])
    return list(islice(found, 1, _MOST_IMAGES))


@lru_cache(maxsize=4)
def _renamers(model: Model) -> list[Compiled]:
    return [compiled(model.state, [each.values[x] for x in model.state]) for each in _renamings(model)]


def _outline(claim: LinearClaim, variables: Mapping[Term, Term]) -> Hashable:
    """Its operators, and the variables of each atom."""
    return tuple(
        frozenset([variables.get(x, x) for x in terms.free_variables(each.data)]) if each.op == "atom" else each.op
        for each in p.subformulas(claim.formula)
    )


def _renamed(claim: LinearClaim, diagram: Data, renaming: Renaming) -> Data | None:
    untils = claim.product.automaton.untils
    places = {untils + old: untils + new for old, new in enumerate(renaming.conditions)}

    def moved(marks: int) -> int:
        return sum([1 << places.get(i, i) for i in range(marks.bit_length()) if marks >> i & 1])

    observed = [read_term(text, claim.product.system.state, []) for text in diagram["observed"]]
    ranks = [Rank(*terms.substitute_all(read_rank(claim.model, each), renaming.values)) for each in diagram["ranks"]]
    renamed = {
        "observed": list(map(print_term, terms.substitute_all(observed, renaming.values))),
        "ranks": [each.printed() for each in ranks],
        "nodes": diagram["nodes"],
        "arcs": [
            [source, target, moved(requests), moved(responses)]
            for source, target, requests, responses in diagram["arcs"]
        ],
    }
    with suppress(Rejected):
        claim.check_proof(renamed, ask_z3)
        return renamed
    return None


def _renamings(model: Model) -> Iterator[Renaming]:
    """For each type of arguments, a rotation of its values and the exchange of two. These give every permutation."""
    types = [x.type for each in model.transitions for x in each.arguments if x.term.op == "const"]
    for type in dict.fromkeys(types):
        values = list(type.constants())
        for images in dict.fromkeys([(*values[1:], *values[:1]), (*values[1::-1], *values[2:])]):
            if (found := _renaming(model, type, dict(zip(values, images, strict=True)))) is not None:
                yield found


def _renaming(model: Model, type: Type, change: Mapping[Term, Term]) -> Renaming | None:
    def calls(change: Mapping[Term, Term]) -> list[Hashable]:
        return [
            (
                each.action,
                *[
                    change.get(x.term, x.term) if x.type == type else x.term
                    for x in each.arguments
                    if x.term.op == "const"
                ],
            )
            for each in model.transitions
        ]

    if (steps := _matched(calls(change), calls({}))) is None:
        return None
    read = [set(terms.free_variables(each.guard, *each.updates.values())) for each in model.transitions]
    fired = [
        [i for i in range(model.idle) if terms.substitute(each.response, {STEP: terms.num(i)}) is terms.TRUE]
        for each in model.conditions
    ]

    def roles(steps: Sequence[int]) -> list[Hashable]:
        pairs = list(zip(steps, model.transitions, read, strict=True))
        return [
            (x.type, frozenset([(i, x.term in each.updates, x.term in own) for i, each, own in pairs]))
            for x in model.variables
        ]

    cells = _matched(roles(steps), roles(range(len(steps))))
    conditions = _matched([frozenset([steps[i] for i in each]) for each in fired], list(map(frozenset, fired)))
    if cells is None or conditions is None:
        return None
    variables = {each: model.state[i] for each, i in zip(model.state, cells, strict=True)}
    values = dict(variables)
    # A variable that is given an argument holds the number of a process.
    for each, image in zip(model.transitions, steps, strict=True):
        for cell, old in each.updates.items():
            new = model.transitions[image].updates[variables[cell]]
            if new is not old and change.get(old) is new and values[cell] is variables[cell]:
                for before, after in change.items():
                    values[cell] = terms.ite(terms.eq(variables[cell], after), before, values[cell])
    return Renaming(variables, values, conditions)


def _matched(wanted: Sequence[Hashable], present: Sequence[Hashable]) -> list[int] | None:
    """The position of each among the `present`. Those that are alike keep their order."""
    places: dict[Hashable, list[int]] = {}
    for i, each in reversed(list(enumerate(present))):
        places.setdefault(each, []).append(i)
    found = [places[each].pop() for each in wanted if places.get(each)]
    return found if len(found) == len(wanted) else None
