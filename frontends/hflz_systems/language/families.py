"""A model for any number of processes, as the reader hands it over.

A variable with open indices is an array, or an array of arrays. An update of one is keyed by the array at its holes,
and gives the new value for all their values at once. Quantifiers over an open type stay in the terms, with its bounds.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hflz.temporal.models.model import STEP, Transition, Variable, primed
from hflz.temporal.models.types import Type
from hflz.temporal.properties import Property
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.terms import BOOL, INT, Function, Term


class Demand(NamedTuple):
    """A spec, for all values of its `unknowns` that meet the `condition`. A range check has a `message`."""

    formula: Property
    unknowns: Sequence[Variable] = ()
    condition: Term = terms.TRUE
    message: str = ""


class Family(NamedTuple):
    """It has all runs of the model, at every size. Fairness, and the assumptions that only select runs, are left out.

    The type of an array is that of its elements, and `cells` has each variable at its holes. `typed` holds in every
    state. `types` has those of the holes and of all other variables. The last transition is the idle one. In place of
    a spec that cannot be read so, `demands` has the reason. An `obstacle` is one for all. `names` has all that the
    model declares, with the scalar type that each stands for, if any.
    """

    open: Sequence[Type]
    variables: Sequence[Variable]
    cells: Mapping[Term, Term]
    types: Mapping[Term, Type]
    names: Mapping[str, Type | None]
    typed: Term
    initial: Term
    transitions: Sequence[Transition] = ()
    demands: Mapping[str, Demand | str] = {}
    obstacle: str = ""


def indexed(term: Term) -> tuple[Term, list[Term]]:
    """The array that a term selects from, and the indices. Any other term has none."""
    indices: list[Term] = []
    while term.op == "select":
        term, indices = term.args[0], [term.args[1], *indices]
    return term, indices


def at_indices(array: Term, indices: Sequence[Term]) -> Term:
    for each in indices:
        array = terms.select(array, each)
    return array


def aggregate(kind: str, variable: Term, condition: Term, value: Term) -> Term:
    """The `count`, `sum`, `max` or `min` over the values of the variable that meet the condition. The call binds it."""
    return terms.call(Function(kind, (INT, BOOL, value.sort), value.sort), [variable, condition, value])


def free_variables(*parts: Term) -> set[Term]:
    bound = {each.args[0] for each in terms.subterms(parts) if each.op == "call"}
    return set(terms.free_variables(*parts)) - bound


def bound_variables(*parts: Term) -> set[Term]:
    binders = [each for each in terms.subterms(parts) if each.op in ("call", *terms.QUANTIFIERS)]
    return {variable for each in binders for variable in (each.args[:1] if each.op == "call" else each.data)}


def at_step(term: Term, variables: Sequence[Variable], number: int, updates: Mapping[Term, Term]) -> Term:
    """A step term as it reads at one transition."""
    before = {primed(each.term): each.term for each in variables}
    if before.keys().isdisjoint(terms.free_variables(term)):
        return terms.substitute(term, {STEP: terms.num(number)})
    changes = {indexed(cell)[0]: (indexed(cell)[1], value) for cell, value in updates.items()}
    holes = {hole for own, _ in changes.values() for hole in own}
    if not bound_variables(term).isdisjoint({*before.values(), *terms.free_variables(*updates.values())} - holes):
        raise Undecided("a quantifier would capture a variable of an effect")

    def read(part: Term) -> Term:
        array, indices = indexed(part)
        if array not in before or part.sort.kind == "Array":
            return terms.num(number) if part is STEP else part
        if before[array] not in changes:
            return at_indices(before[array], indices)
        holes, value = changes[before[array]]
        return terms.substitute(value, dict(zip(holes, indices, strict=True))) if holes else value

    return terms.rewrite(term, read)


def after(term: Term, variables: Sequence[Variable], updates: Mapping[Term, Term]) -> Term:
    """A state term, in the state to which these updates lead."""
    return at_step(terms.substitute(term, {each.term: primed(each.term) for each in variables}), variables, 0, updates)
