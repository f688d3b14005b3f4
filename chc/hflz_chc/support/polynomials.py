"""Polynomial sequences of integers, each given by its first element and its first differences of every order."""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from math import factorial

from hflz_chc.terms import Term, add, div, linear, mul, num, scale, sub
from hflz_chc.terms.arithmetic import order

HIGHEST_DEGREE = 4
"""Of the closed form of a loop."""


def differences(elements: Sequence[Term]) -> list[Term]:
    """For the sequence that starts with `elements`."""
    result = []
    while elements:
        result.append(elements[0])
        elements = [sub(later, earlier) for earlier, later in pairwise(elements)]
    return trimmed(result)


def trimmed(sequence: Sequence[Term]) -> list[Term]:
    """Without the zeros at its end, so that its length is one more than its degree."""
    result = list(sequence)
    while len(result) > 1 and result[-1] is num(0):
        result.pop()
    return result


def fraction_at(sequence: Sequence[Term], position: Term) -> tuple[Term, int]:
    """An element by Newton's formula, as a numerator and a positive denominator that divides it."""
    denominator = factorial(len(sequence) - 1)
    falling, summands = num(1), []
    for k, difference in enumerate(sequence):
        summands.append(scale(denominator // factorial(k), product(difference, falling)))
        falling = product(falling, sub(position, num(k)))
    return add(summands), denominator


def element_at(sequence: Sequence[Term], position: Term) -> Term:
    numerator, denominator = fraction_at(trimmed(sequence), position)
    return div(numerator, num(denominator))


def product(left: Term, right: Term) -> Term:
    """Multiplied out, with the factors of each monomial in one order."""
    sides = []
    for side in left, right:
        coefficients, constant = linear((1, side))
        sides.append([*[(_factors(base), factor) for base, factor in coefficients.items()], ([], constant)])
    one = num(1, left.sort)
    return add(scale(a * b, reduce(mul, sorted(x + y, key=order), one)) for x, a in sides[0] for y, b in sides[1])


def _factors(term: Term) -> list[Term]:
    return [factor for arg in term.args for factor in _factors(arg)] if term.op == "*" else [term]
