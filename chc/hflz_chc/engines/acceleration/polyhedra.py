"""Projection of linear integer constraints: exact for equalities, and by Fourier-Motzkin for inequalities."""

from collections import Counter
from collections.abc import Container, Hashable, Iterable
from math import gcd
from typing import NamedTuple

from hflz_chc.support.linear import cancelled, combined, fourier_motzkin

Row = dict[Hashable, int]
"""Non-zero coefficients by unknown. The constant is under `ONE`."""

ONE = "1"
_MOST_PAIRS = 40


class Polyhedron(NamedTuple):
    """Rows that are zero, rows that are at most zero, and rows that are multiples of a number."""

    equalities: list[Row]
    inequalities: list[Row]
    congruences: list[tuple[Row, int]]


def project(polyhedron: Polyhedron, keep: Container[Hashable]) -> Polyhedron:
    """Constraints on the unknowns to `keep` that follow from the given ones."""

    def hidden(row: Row) -> list[Hashable]:
        return [key for key in row if key != ONE and key not in keep]

    inequalities, implicit = _tidied(polyhedron.inequalities)
    pending = [*polyhedron.equalities, *implicit]
    pending += [{**row, ("multiple", i): modulus} for i, (row, modulus) in enumerate(polyhedron.congruences)]
    result = Polyhedron([], [], [])
    while pending:
        row = pending.pop()
        divisor = gcd(*row.values())
        row = {key: value // divisor for key, value in row.items()}
        unknowns = hidden(row)
        if not unknowns:
            result.equalities.append(row)
            continue
        pivot = min(unknowns, key=lambda key: abs(row[key]))
        factor = row[pivot]
        if any(row[key] % factor for key in unknowns):
            # A step of Euclid's algorithm, as a change of unknowns that keeps them integers.
            shift = {key: row[key] // factor for key in unknowns if key != pivot}
            pending, inequalities = (
                [combined((1, each), (-each[pivot], shift)) if pivot in each else each for each in rows]
                for rows in ([*pending, row], inequalities)
            )
            continue
        if abs(factor) > 1:
            result.congruences.append(({key: value for key, value in row.items() if key not in unknowns}, abs(factor)))
        pending, inequalities = (
            [cancelled(pivot, each, row) if pivot in each else each for each in rows]
            for rows in (pending, inequalities)
        )
    while True:
        inequalities, implicit = _tidied(inequalities)
        if implicit:
            rest = project(Polyhedron(implicit, inequalities, []), keep)
            return Polyhedron(
                result.equalities + rest.equalities, rest.inequalities, result.congruences + rest.congruences
            )
        signs = Counter((key, row[key] > 0) for row in inequalities for key in hidden(row))
        if not signs:
            return result._replace(inequalities=inequalities)
        pivot, _ = min(signs, key=lambda each: signs[each[0], True] * signs[each[0], False])
        sums = fourier_motzkin(pivot, inequalities)
        inequalities = [row for row in inequalities if pivot not in row] + sorted(sums, key=len)[:_MOST_PAIRS]


def _tidied(inequalities: Iterable[Row]) -> tuple[list[Row], list[Row]]:
    """The tightest bound in each direction, apart from those that meet in an equality; and those equalities."""
    tightest: dict[frozenset[tuple[Hashable, int]], tuple[Row, int]] = {}
    for row in inequalities:
        if divisor := gcd(*[value for key, value in row.items() if key != ONE]):
            direction = {key: value // divisor for key, value in row.items() if key != ONE}
            constant, name = -(-row.get(ONE, 0) // divisor), frozenset(direction.items())
            if name not in tightest or constant > tightest[name][1]:
                tightest[name] = direction, constant
    bounds, equalities, met = [], [], set()
    for name, (direction, constant) in tightest.items():
        opposite = frozenset((key, -value) for key, value in name)
        row = {**direction, ONE: constant} if constant else direction
        if opposite not in tightest or tightest[opposite][1] != -constant:
            bounds.append(row)
        elif opposite not in met:
            met.add(name)
            equalities.append(row)
    return bounds, equalities
