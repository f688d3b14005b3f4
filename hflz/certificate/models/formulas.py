"""A first-order formula without a disjunction of calls, as a model that has no run exactly if the formula is valid.

A step leads from a call to one that it needs, or to a trap if it fails outright. A run ends in the trap, or else the
outermost equation that it visits again and again is a μ.
"""

from itertools import groupby

from hflz.certificate.first_order import calls_of
from hflz.logic.system import System
from hflz.temporal import properties as p
from hflz.temporal.models.model import Fairness, Model, Transition, Variable
from hflz.temporal.models.product import Product
from hflz.temporal.models.types import Type
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.terms import BOOL, INT, REAL, Term

PLACE = terms.var("#place")
_START, _TRAP = 0, 1


def refuting_runs(system: System) -> Product:
    """Only a diagram may be checked against it: a transition is `enabled` wherever it may be, and some runs end."""
    clauses = calls_of(system)
    if any(sort not in (BOOL, INT, REAL) for each in clauses.predicates for sort in each.sorts):
        raise Undecided("the formula has other data than numbers and truth values")
    places = {each.name: i for i, each in enumerate(clauses.predicates, _TRAP + 1)}
    # Parameters of one name share a variable, so that what is handed on stays in its place.
    slots = {each.head.predicate: [_slot(arg) for arg in each.head.args] for each in clauses.clauses if each.head}
    cleared = {slot: terms.constant(0, slot.sort) for each in slots.values() for slot in each}
    transitions = []
    for clause in [each for each in clauses.clauses if all(atom.predicate in slots for atom in each.body)]:
        params = clause.head.args if clause.head else ()
        choices = {x: terms.var(f"#choice {x.name}", x.sort) for x in clause.variables() if x not in params}
        body, test, head = clause.substitute({**choices, **{each: _slot(each) for each in params}})
        source = _START if head is None else places[head.predicate.name]
        values = {**cleared, PLACE: terms.num(places[body[0].predicate.name] if body else _TRAP)}
        values |= {slot: arg for atom in body for slot, arg in zip(slots[atom.predicate], atom.args, strict=True)}
        own = tuple([Variable(each, Type(each.sort)) for each in choices.values()])
        guard, updates = terms.and_([_at(source), test]), {x: value for x, value in values.items() if value is not x}
        transitions.append(Transition("call", (), own, guard, updates, _at(source)))
    transitions.append(Transition("stay", (), (), _at(_TRAP), {}, _at(_TRAP)))
    least, fairness = _at(_TRAP), []
    for greatest, block in groupby(system.equations, key=lambda each: each.greatest):
        inside = terms.or_([_at(places[each.name]) for each in block if each.name in places])
        if greatest:
            fairness.append(Fairness(inside, least))
        else:
            least = terms.or_([least, inside])
    variables = [Variable(each, Type(each.sort)) for each in (PLACE, *cleared)]
    initial = terms.and_([_at(_START), terms.all_equal(cleared, cleared.values())])
    return Product(Model(variables, initial, transitions, fairness, [least]), p.TRUE)


def _slot(parameter: Term) -> Term:
    return terms.var(f"#{parameter.sort.kind} {parameter.name}", parameter.sort)


def _at(place: int) -> Term:
    return terms.eq(PLACE, terms.num(place))
