"""From one state of a loop that never returns to it, to a set of states in which the loop can stay for ever.

It guesses facts from the first rounds, and keeps those that every round keeps.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from hflz_chc import terms
from hflz_chc.engines.predicates import surviving
from hflz_chc.smt.solver import Solver
from hflz_chc.support.subsets import thinned
from hflz_chc.terms import BOOL, INT, TRUE, Term

_TRIED_ROUNDS, _MOST_RELATED, _MOST_BITS = 12, 8, 200

Values = Mapping[Term, Term]


def recurrent_set(
    solver: Solver, first: Values, condition: Term, after: Values, numbers: Sequence[Term]
) -> Term | None:
    """It holds the `first` state. In each of its states the `condition` holds, and the state `after` is in it too.

    Sums and differences are guessed only of the `numbers`.
    """
    states = [first]
    for _ in range(_TRIED_ROUNDS):
        if terms.substitute(condition, states[-1]) is not TRUE:
            return None
        values = terms.substitute_all([after.get(each, each) for each in first], states[-1])
        states.append(dict(zip(first, values, strict=True)))
        if any(each.op != "const" or each.data.numerator.bit_length() > _MOST_BITS for each in values):
            break
    facts = [each for each in dict.fromkeys(_guesses(condition, states[0], states[1], numbers)) if each is not TRUE]
    for state in states:
        facts = [each for each, truth in zip(facts, terms.substitute_all(facts, state), strict=True) if truth is TRUE]
    later = dict(zip(facts, terms.substitute_all(facts, after), strict=True))

    def is_recurrent(kept: Sequence[Term]) -> bool:
        return not solver.satisfiable([*kept, terms.not_(terms.and_([condition, *[later[each] for each in kept]]))])

    facts = surviving(solver, later)
    # The fewer facts, the more the set says about why the run goes on.
    return terms.and_(thinned(facts, is_recurrent)) if is_recurrent(facts) else None


def _guesses(condition: Term, first: Values, second: Values, numbers: Sequence[Term]) -> Iterator[Term]:
    """The loop's own tests, and values, bounds and remainders as in the first state. The more general come first."""
    atoms = terms.comparisons([condition])
    yield from (*terms.conjuncts(condition), *atoms, *map(terms.not_, atoms))
    pairs = [(x, y) for x, y in combinations(numbers[:_MOST_RELATED], 2) if x.sort is y.sort]
    measured = [
        *first,
        *[terms.sub(*each) for each in pairs],
        *[each.args[0] for each in atoms],
        *map(terms.add, pairs),
    ]
    for term, value in zip(measured, terms.substitute_all(measured, first), strict=True):
        yield terms.eq(term, value)
        if term.sort is not BOOL:
            yield from (terms.ge(term, value), terms.le(term, value))
        change = terms.sub(second[term], value) if term.sort is INT and term in first else terms.num(0)
        if change.op == "const" and (step := abs(change.data)) > 1:
            yield terms.eq(terms.mod(term, terms.num(step)), terms.num(value.data % step))
