"""Guesses a quantity as a function of others from their values on samples: linear, or linear in a few pieces."""

from collections.abc import Mapping, Sequence

from hflz_chc.support.linear import explaining_last
from hflz_chc.terms import Term, add, div, ite, num, scale

Columns = Mapping[Term, Sequence[int]]
"""The values of terms, one for each sample."""

_LARGEST_COEFFICIENT = 12
_SPARE_SAMPLES = 4


def linear_fit(target: Sequence[int], features: Columns, rows: Sequence[int]) -> Term | None:
    """A combination that gives the target on these rows. Of dependent features it uses the earliest."""
    columns = [*features.values(), target]
    if (kernel := explaining_last(([column[row] for column in columns] for row in rows), len(columns))) is None:
        return None
    *factors, unit = kernel.rows[-1]
    if abs(unit) != 1 or any(abs(each) > _LARGEST_COEFFICIENT for each in factors[1:]):
        return None
    parts = [scale(-unit * factor, term) for factor, term in zip(factors, features, strict=True) if factor]
    return add([num(0), *parts]) if len(rows) >= len(parts) + _SPARE_SAMPLES else None


def piecewise_fit(
    target: Sequence[int], features: Columns, conditions: Columns, rows: Sequence[int], pieces: int
) -> Term | None:
    """Each piece but the last is where one of the conditions, or its negation, holds."""
    if (whole := linear_fit(target, features, rows)) is not None or pieces == 1:
        return whole
    splits = []
    for condition, column in conditions.items():
        sides = [[row for row in rows if bool(column[row]) == wanted] for wanted in (True, False)]
        if all(sides):
            fits = [linear_fit(target, features, side) for side in sides]
            if fits[0] and fits[1]:
                return ite(condition, fits[0], fits[1])
            splits += [(len(sides[i]), condition, i, fit, sides[1 - i]) for i, fit in enumerate(fits) if fit]
    for _, condition, side, fit, rest in sorted(splits, key=lambda each: -each[0])[: 2 if pieces > 2 else 0]:
        if (other := piecewise_fit(target, features, conditions, rest, pieces - 1)) is not None:
            return ite(condition, other, fit) if side else ite(condition, fit, other)
    return None


def quotient_fit(target: Sequence[int], features: Columns, rows: Sequence[int]) -> Term | None:
    """Of the form `(a * feature + b) div d`, for small numbers."""
    for term, column in features.items():
        for factor, divisor in (1, 2), (1, 3), (2, 3):
            for offset in range(divisor):
                if all((factor * column[row] + offset) // divisor == target[row] for row in rows):
                    return div(add([scale(factor, term), num(offset)]), num(divisor))
    return None
