"""Linear algebra: Gaussian elimination on dense rows, and Fourier-Motzkin on sparse ones."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from math import gcd
from typing import TypeVar

_Key = TypeVar("_Key", bound=Hashable)
_Factor = TypeVar("_Factor", int, int | Fraction)


class Kernel:
    """The linear forms that are zero on every vector so far. Vectors come one by one, as samples do.

    The `rows` are a basis, each without a common factor. There is one for each position that depends on earlier ones,
    in order, and it relates that position to the earliest that are independent.
    """

    def __init__(self, width: int) -> None:
        self.rows = [[int(i == j) for j in range(width)] for i in range(width)]

    def add(self, vector: Sequence[int], modulus: int = 0) -> bool:
        """True if a row had to go. With a `modulus`, a row may give any multiple of that."""
        rows = self.rows
        errors = [sum([c * x for c, x in zip(row, vector, strict=True) if c]) for row in rows]
        if modulus:
            errors = [(each + modulus // 2) % modulus - modulus // 2 for each in errors]
        if not any(errors):
            return False
        pivot, *others = [i for i, error in enumerate(errors) if error]
        for i in others:
            row = [errors[pivot] * a - errors[i] * b for a, b in zip(rows[i], rows[pivot], strict=True)]
            divisor = gcd(*row)
            rows[i] = [entry // divisor for entry in row]
        del rows[pivot]
        return True


def explaining_last(vectors: Iterable[Sequence[int]], width: int) -> Kernel | None:
    """The kernel, if its last row gives the last position of every vector in terms of the others."""
    kernel = Kernel(width)
    for vector in vectors:
        if kernel.add(vector) and not (kernel.rows and kernel.rows[-1][-1]):
            return None
    return kernel


def combined(*parts: tuple[_Factor, Mapping[_Key, _Factor]]) -> dict[_Key, _Factor]:
    """The sum of these multiples of sparse rows, without its zeros."""
    total: dict[_Key, _Factor] = {}
    for factor, row in parts:
        for key, value in row.items():
            total[key] = total.get(key, 0) + factor * value
    return {key: value for key, value in total.items() if value}


def cancelled(pivot: _Key, row: Mapping[_Key, _Factor], other: Mapping[_Key, _Factor]) -> dict[_Key, _Factor]:
    """A positive multiple of `row` plus a multiple of `other`, in which the `pivot` is gone."""
    own, factor = row[pivot], other[pivot]
    return combined((factor, row), (-own, other)) if factor > 0 else combined((-factor, row), (own, other))


def fourier_motzkin(pivot: _Key, rows: Sequence[Mapping[_Key, _Factor]]) -> list[dict[_Key, _Factor]]:
    """For rows that are at most zero, the rows which say that no lower bound on the `pivot` exceeds an upper one.

    Over the rationals that is all that the bounds say of the other unknowns. Over the integers it is if the pivot's
    factors are all 1 or -1.
    """
    uppers = [row for row in rows if row.get(pivot, 0) > 0]
    return [cancelled(pivot, row, upper) for row in rows if row.get(pivot, 0) < 0 for upper in uppers]
