"""A liveness analysis of a model's numbers, judged by each small variable alone."""

from collections.abc import Sequence

from hflz.temporal.models.product import Product
from hflz_chc import terms
from hflz_chc.support.graphs import reachable
from hflz_chc.terms import Term

_MOST_WORK = 50_000
"""In transitions that are looked at."""


def live_states(product: Product, numbers: Sequence[Term], small: Sequence[Term]) -> dict[Term, Term]:
    """For each number, a condition without which it is overwritten before anything reads it."""
    model = product.model
    watched = [*[each.guard for each in product.edges], *[term for each in model.conditions for term in each]]
    primes = set(terms.free_variables(*watched))
    watched += [each for each, later in zip(model.state, model.following, strict=True) if later in primes]
    controls = {each.term: each.type.constants() for each in model.variables if each.term in small and not each.frozen}
    conditions: dict[Term, list[Term]] = {each: [] for each in numbers}
    if sum(map(len, controls.values())) * len(model.transitions) > _MOST_WORK:
        return {}
    for control, values in controls.items():
        sources: dict[tuple[Term, Term], list[tuple[Term, Term]]] = {}
        read: list[tuple[Term, Term]] = []
        for value in values:
            seen = terms.substitute_all(watched, {control: value})
            for transition in model.transitions[:-1]:
                if (guard := terms.substitute(transition.guard, {control: value})) is terms.FALSE:
                    continue
                seen.append(guard)
                after = {cell: terms.substitute(new, {control: value}) for cell, new in transition.updates.items()}
                seen += [new for cell, new in after.items() if cell not in conditions]
                following = after.get(control, value)
                for number in numbers:
                    inputs = [(each, value) for each in terms.free_variables(after.get(number, number))]
                    for each in [following] if following.op == "const" else values:
                        sources.setdefault((number, each), []).extend(inputs)
            read += [(each, value) for each in terms.free_variables(*seen)]
        live = reachable(sources, read)
        for number, own in conditions.items():
            own += [terms.not_(terms.eq(control, value)) for value in values if (number, value) not in live]
    return {number: terms.and_(own) for number, own in conditions.items()}
