"""Guesses what a loop computes from any values of its accumulators, where a goal compares it with a sequence.

loop(n, 0, 1) = fib(n)    suggests    loop(n, a, b) = a * fib(n - 1) + b * fib(n)
"""

from collections.abc import Iterator
from itertools import permutations, product

from hflz_chc.terms import INT, Term, add, call, eq, ge, implies, mul, num
from hflz_chc.terms.conjectures import Definitions, called

_SHIFTS = (0, -1, 1)
_ACCUMULATORS = (2, 3)


def weighted_sums(goal: Term, functions: Definitions) -> Iterator[Term]:
    """Most are false, so they need a test."""
    numeric = [each for each in called([goal]) if each in functions and {each.result, *each.sorts} == {INT}]
    for sequence, loop in permutations(numeric, 2):
        if len(sequence.sorts) == 1 and len(loop.sorts) - 1 in _ACCUMULATORS:
            for counter in functions[loop].parameters:
                weights = [each for each in functions[loop].parameters if each is not counter]
                members = [call(sequence, [add([counter, num(shift)])]) for shift in _SHIFTS]
                for chosen in product(members, repeat=len(weights)):
                    yield implies(ge(counter, num(1)), eq(functions[loop].head, add(map(mul, weights, chosen))))
