"""Invariants of a model, from the clause engines."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from hflz.temporal.models.evaluation import Values
from hflz.temporal.models.model import Model, primed
from hflz.temporal.models.product import LOCATION, Product
from hflz.temporal.models.space import Move, State
from hflz_chc import terms
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines import solving
from hflz_chc.engines.engine import Session
from hflz_chc.engines.guessing.guess import plain_invariants
from hflz_chc.evidence import Derivation, Inference, Undecided, instance
from hflz_chc.evidence import Model as Solution
from hflz_chc.models.completion import complete
from hflz_chc.smtlib.printer import print_term
from hflz_chc.terms import Predicate, Term


def _reached(state: Sequence[Term]) -> Term:
    return terms.apply(Predicate("reached", tuple(each.sort for each in state)), state)


def _solved(clauses: Iterable[Clause], now: Term, engine: str, seed: int) -> Term | Derivation:
    problem = ClauseSet.of(clauses)
    answer = solving.solve(problem, engine, Session(seed))
    if isinstance(answer, Solution):
        return instance(complete(problem, answer)[now.predicate], now)
    assert isinstance(answer, Derivation)
    return answer


@lru_cache(maxsize=4)
def evident_invariant(model: Model) -> Term:
    """The types, what is assumed of the parameters, and what the engine `guess` finds of the numbers at once."""
    frozen = {each.term for each in model.variables if each.frozen}
    facts = [each for each in terms.conjuncts(model.initial) if frozen.issuperset(terms.free_variables(each))]
    known = terms.and_([*facts, model.typed])
    if numbers := [each.term for each in model.variables if each.type.size is None]:
        now, following = _reached(numbers), _reached(list(map(primed, numbers)))
        clauses = [Clause((), model.initial, now), Clause((now,), terms.and_([known, model.relation]), following)]
        with suppress(Undecided):
            return terms.and_([known, instance(plain_invariants(ClauseSet.of(clauses))[now.predicate], now)])
    return known


def invariant(model: Model, start: Term, staying: Term, seed: int) -> Term | None:
    """A set that contains the states with `start`, that no step leaves, and in all of which `staying` holds."""
    now = _reached(model.state)
    clauses = [Clause((), start, now)]
    clauses += [
        Clause((now,), terms.and_([model.typed, each.guard]), _reached(model.after(i)))
        for i, each in enumerate(model.transitions)
    ]
    clauses.append(Clause((now,), terms.and_([model.typed, terms.not_(staying)]), None))
    found = _solved(clauses, now, "spacer-uninlined", seed)
    return terms.and_([model.typed, found]) if isinstance(found, Term) else None


def kept_out(product: Product, engine: str, seed: int) -> dict[str, Any] | tuple[State, list[Move]]:
    """Shows that no run gets to a location where it could be accepted. Or else gives the start and moves of one."""
    model, automaton = product.model, product.automaton
    accepting = {each for group, untils in automaton.components() if untils is not None for each in group}
    if 0 in accepting:
        raise Undecided("no invariant can show this")
    now, known = _reached(product.system.state), evident_invariant(model)
    typed = set(terms.conjuncts(model.typed))
    related = terms.and_([each for each in terms.conjuncts(known) if each.op == "<=" and each not in typed])
    clauses: dict[Clause, int | None] = {Clause((), product.system.initial, now): None}
    for source, guard, target, _ in [each for each in product.edges if each.source not in accepting]:
        here = terms.eq(LOCATION, terms.num(source))
        if target in accepting and model.is_state_term(guard):
            clauses[Clause((now,), terms.and_([here, guard, known]), None)] = None
            continue
        for i, transition in enumerate(model.transitions):
            head = None if target in accepting else _reached([terms.num(target), *model.after(i)])
            constraint = terms.and_([here, transition.guard, model.at(i, guard), known if head is None else related])
            if constraint is not terms.FALSE and (source != target or transition.updates):
                clauses[Clause((now,), constraint, head)] = i
    found = _solved(clauses, now, engine, seed)
    if isinstance(found, Derivation):
        return _moves(model, found, list(clauses.values()))
    safe = [each for each in range(len(automaton.outgoing)) if each not in accepting]
    return _diagram(product, terms.and_([known, found]), safe)


def _moves(model: Model, derivation: Derivation, numbers: Sequence[int | None]) -> tuple[State, list[Move]]:
    def values(inference: Inference, variables: Iterable[Term]) -> Values:
        found = [inference.values.get(each) for each in variables]
        if any(each is not None and each.op != "const" for each in found):
            raise Undecided("the run has an irrational value")
        return tuple([0 if each is None else each.data for each in found])

    first, *rest = [each for each in derivation.inferences if isinstance(each, Inference)]
    moves = [
        (number, values(each, [choice.term for choice in model.transitions[number].choices]))
        for each in rest
        if (number := numbers[each.clause]) is not None
    ]
    return values(first, model.state), moves


def _diagram(product: Product, invariant: Term, safe: Sequence[int]) -> dict[str, Any]:
    """It has the shape of the automaton among the `safe` locations."""
    untils, answers = (1 << product.automaton.untils) - 1, (1 << len(product.conditions)) - 1
    numbers = {location: i for i, location in enumerate(safe)}
    arcs = [
        [numbers[source], numbers[target], untils, answers - sum(1 << each for each in postponed)]
        for source, _, target, postponed in product.edges
        if source in numbers and target in numbers
    ]
    return {"observed": [print_term(invariant)], "ranks": [], "nodes": [[each, 1] for each in safe], "arcs": arcs}
