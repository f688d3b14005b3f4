"""A cheap invariant: the signs and remainders that random runs suggest, as far as every step keeps them."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import combinations
from math import gcd

from hflz.backends.models.exploring import random_states
from hflz.temporal.models.model import Model
from hflz.temporal.models.types import Value
from hflz_chc import terms
from hflz_chc.engines.predicates import surviving
from hflz_chc.evidence import Undecided
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import INT, Term
from hflz_chc.terms.compiling import compiled

_MOST_RELATED, _LARGEST_MODULUS = 12, 12
_EFFORT = 2_000_000
"""Z3's `rlimit`."""


@lru_cache(maxsize=4)
def evident_invariant(model: Model) -> Term:
    """It has the types too, and what is assumed of the parameters."""
    frozen = {each.term for each in model.variables if each.frozen}
    facts = [each for each in terms.conjuncts(model.initial) if frozen.issuperset(terms.free_variables(each))]
    following, solver = dict(zip(model.state, model.following, strict=True)), Solver({"rlimit": _EFFORT})
    with suppress(Undecided):
        guesses = list(dict.fromkeys([*facts, *terms.conjuncts(model.typed), *_guesses(model)]))
        guesses = surviving(solver, {each: each for each in guesses}, [model.initial], assumed=False)
        facts = surviving(solver, {each: terms.substitute(each, following) for each in guesses}, [model.relation])
    return terms.and_(facts)


def _guesses(model: Model) -> Iterator[Term]:
    numbers = [each.term for each in model.variables if each.type.size is None]
    pairs = [(left, right) for left, right in combinations(numbers[:_MOST_RELATED], 2) if left.sort is right.sort]
    measured = [*numbers, *[terms.sub(*each) for each in pairs]]
    rows = map(compiled(model.state, measured), random_states(model, 0) if numbers else ())
    for term, column in zip(measured, zip(*rows, strict=True), strict=False):
        values: set[Value] = set(column)
        zero, first = terms.num(0, term.sort), column[0]
        yield from [terms.ge(term, zero)] if min(values) >= 0 else []
        yield from [terms.le(term, zero)] if max(values) <= 0 else []
        if term.sort is INT and 1 < (modulus := gcd(*[int(each - first) for each in values])) <= _LARGEST_MODULUS:
            yield terms.eq(terms.mod(term, terms.num(modulus)), terms.num(first % modulus))
