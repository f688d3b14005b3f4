"""Polynomial sequences of integers, each given by its first element and its first differences of every order."""

from collections.abc import Sequence
from itertools import pairwise
from math import factorial

from hflz_chc.terms import Term, add, div, linear, mul, num, scale, sub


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
    for order, difference in enumerate(sequence):
        summands.append(scale(denominator // factorial(order), _product(difference, falling)))
        falling = _product(falling, sub(position, num(order)))
    return add(summands), denominator


def element_at(sequence: Sequence[Term], position: Term) -> Term:
    numerator, denominator = fraction_at(trimmed(sequence), position)
    return div(numerator, num(denominator))


def _product(left: Term, right: Term) -> Term:
    """Multiplied out, so that a solver sees equal monomials as equal."""
    factors = []
    for side in left, right:
        coefficients, constant = linear((1, side))
        factors.append([*coefficients.items(), (num(1), constant)])
    return add(scale(a * b, mul(x, y)) for x, a in factors[0] for y, b in factors[1])
