"""Finds a measure, and if need be a domain, on which a group of definitions terminates."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice, permutations, product
from typing import NamedTuple

from hflz_chc.certificate.descent import falls, recursive_calls
from hflz_chc.evidence.proofs import Admission
from hflz_chc.induction.proving.folds import Folds, elements, is_container, is_ordered, is_peano, is_recursive
from hflz_chc.induction.proving.library import factored, root
from hflz_chc.induction.proving.patterns import Binding
from hflz_chc.support.graphs import components
from hflz_chc.terms import (
    FALSE,
    INT,
    TRUE,
    Function,
    Term,
    add,
    and_,
    conjuncts,
    eq,
    ge,
    implies,
    le,
    neg,
    num,
    or_,
    sub,
    substitute,
    subterms,
)
from hflz_chc.terms.conjectures import Definition, called

_MOST_CHOICES = 200

Holds = Callable[[Term], bool]
Admissions = dict[Function, Admission]
_Choice = Mapping[Function, Term]


class _Edge(NamedTuple):
    caller: Function
    callee: Function
    condition: Term
    values: Binding


def _edges(group: Sequence[Definition]) -> list[_Edge]:
    parameters = {each.function: each.parameters for each in group}
    return [
        _Edge(
            function, inner.function, factored(reached), dict(zip(parameters[inner.function], inner.args, strict=True))
        )
        for function, _, body in group
        for inner, reached in recursive_calls(body, parameters).items()
    ]


def structural(group: Sequence[Definition], holds: Holds) -> Admissions | None:
    """By parameters that fall to their parts. `holds` decides formulas without calls."""
    options = {each.function: [one for one in each.parameters if is_recursive(one.sort)] for each in group}
    return _lexicographic(_edges(group), options, dict.fromkeys(options, TRUE), holds)


def guesses(group: Sequence[Definition], folds: Folds, holds: Holds) -> Iterator[Admissions]:
    """Admissions that pass the tests in `holds`."""
    edges = _edges(group)
    options = {each.function: _quantities(each, edges, folds) for each in group}
    for edge in edges:
        # A function that only hands its work on is as far from the end as its callee.
        if edge.caller != edge.callee and sum(each.caller == edge.caller for each in edges) == 1:
            passed = [substitute(each, edge.values) for each in options[edge.callee][:1]]
            options[edge.caller] += [each for each in passed if options.keys().isdisjoint(called([each]))]
    for choice in islice(product(*[_domains(each, folds) for each in group]), 30):
        domains = dict(zip(options, choice, strict=True))
        kept = [implies(and_([domains[e.caller], e.condition]), substitute(domains[e.callee], e.values)) for e in edges]
        if all(map(holds, kept)) and (found := _lexicographic(edges, options, domains, holds)):
            yield found
    for function, parameters, _ in group if len(group) == 1 else ():
        disorder = [
            folds.inversions(one, each) for each in parameters for one in elements(each.sort) if is_ordered(one)
        ]
        disorder += [folds.lean(each) for each in parameters if is_container(each.sort)]
        if found := _lexicographic(edges, {function: disorder}, {function: TRUE}, holds):
            yield found


def _quantities(definition: Definition, edges: Sequence[_Edge], folds: Folds) -> list[Term]:
    function, parameters, _ = definition
    sizes = [folds.size(each) for each in parameters if is_recursive(each.sort)]
    bulks = [bulk for each in parameters if (bulk := folds.bulk(each))]
    numbers = [each for each in parameters if each.sort is INT]
    gaps = []
    conditions = [each for edge in edges if edge.caller == function for each in conjuncts(edge.condition)]
    for part in subterms(conditions):
        is_plain = {edge.caller for edge in edges}.isdisjoint(called([part]))
        if part.op in ("<=", "=") and part.args[0].sort is INT and is_plain:
            gap = sub(part.args[1], part.args[0])
            gaps += [gap] if part in conditions else [gap, neg(gap)]
    tested = [part.args[0] for part in subterms(conditions) if part.op == "is" and part.args[0].op == "field"]
    bulks += [folds.size(each) for each in tested if root(each) in parameters and each.sort is root(each).sort][:2]
    counters = [folds.size(each) for each in parameters if is_peano(each.sort)]
    gaps += [sub(high, low) for high, low in permutations(counters, 2)]
    sums = [add(each) for each in (sizes, numbers) if len(each) > 1]
    return list(dict.fromkeys([*sizes, *numbers, *gaps, *sums, *bulks]))


def _domains(definition: Definition, folds: Folds) -> list[Term]:
    numbers = [each for each in definition.parameters if each.sort is INT]
    natural = [ge(each, num(0)) for each in numbers]
    positive = [ge(folds.key(each), num(1)) for each in definition.parameters if is_ordered(each.sort)]
    ordered = [le(low, high) for low, high in permutations(numbers[:3], 2)]
    return list(dict.fromkeys([TRUE, *natural, and_(natural), *positive, *ordered, and_(positive)]))


def _lexicographic(
    edges: Sequence[_Edge], options: Mapping[Function, Sequence[Term]], domains: _Choice, holds: Holds
) -> Admissions | None:
    """Takes any component that never rises and sometimes falls, which cannot spoil a later choice."""
    chosen: list[_Choice] = []
    while edges:
        graph = {function: [each.callee for each in edges if each.caller == function] for function in options}
        heights = {function: num(height) for height, part in enumerate(components(graph)) for function in part}
        rest: Sequence[_Edge] | None = [each for each in edges if heights[each.caller] is heights[each.callee]]
        choice: _Choice = heights
        if rest == edges:
            lists = [options[function] if graph[function] else [num(0)] for function in options]
            for terms in islice(product(*lists), _MOST_CHOICES):
                choice = dict(zip(options, terms, strict=True))
                if (rest := _unsettled(edges, choice, domains, holds)) is not None:
                    break
        if rest is None or rest == edges:
            return None
        chosen.append(choice)
        edges = rest
    return {function: Admission(tuple(each[function] for each in chosen), domains[function]) for function in options}


def _unsettled(edges: Sequence[_Edge], choice: _Choice, domains: _Choice, holds: Holds) -> list[_Edge] | None:
    """The edges on which the component may stay the same. None if it may rise, or never surely falls."""
    rest = []
    for edge in edges:
        old, new = choice[edge.caller], substitute(choice[edge.callee], edge.values)
        if old.sort is not INT and root(new) is not old:
            return None
        premise, lower = and_([domains[edge.caller], edge.condition]), falls((new,), (old,))
        if new is old:
            rest.append(edge)
        elif not holds(implies(premise, lower)):
            if not holds(implies(premise, or_([lower, eq(new, old) if new.sort is old.sort else FALSE]))):
                return None
            rest.append(edge)
    return rest if len(rest) < len(edges) else None
