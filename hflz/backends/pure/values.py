"""The values of the search: a set of states for a proposition, and a `Table` for a function.

A table is an intersection type. It has rows only for the points, that is the tuples of arguments, at which some
function of its `Domain` was needed, and only where the rows at earlier and smaller points do not already say as much.
So most tables stay the same object when their domain grows, and what was computed from them stays good.
"""

from collections.abc import Container, Iterable, Sequence
from itertools import product
from typing import Any

Value = Any
"""A bit set of states, or a `Table`."""
Point = tuple[Value, ...]

_FEW_BITS = 4
"""A domain whose points are told apart by so few bits starts with all of them. Church's Booleans are then exact at
once, whereas each provisional table for them would multiply the calls of a rule that takes several."""


class Domain:
    """The points of functions that may meet in one parameter. Those functions are tabulated at the `active` ones.

    The `requested` points are those that are active or waiting to be.
    """

    def __init__(self, params: Sequence[Any], top: int, wanted: "Wanted") -> None:
        self.order = 1 + max([param.order for param in params])
        self.complete = self.order == 1 and len(params) * top.bit_count() <= _FEW_BITS
        self._wanted = wanted
        self.points: list[Point] = []
        self.positions: dict[Point, int] = {}
        self.below: list[int] = []
        self.active: list[int] = []
        self.requested: set[Point] = set()
        self.readers: dict[Any, None] = {}
        self._columns: list[dict[Value, int]] = []
        self._tables: dict[tuple[tuple[int, int], ...], Table] = {}
        if self.complete:
            sets = [0]
            for bit in [1 << i for i in range(top.bit_length()) if top >> i & 1]:
                sets += [states | bit for states in sets]
            self.active = [self._add(point) for point in product(sets, repeat=len(params))]
            self.requested.update(self.points)

    def request(self, point: Point) -> None:
        """Ask that the functions be tabulated at one of the points."""
        if point not in self.requested:
            self.requested.add(point)
            self._wanted.setdefault(self.order, []).append((self, self.positions[point]))

    def retain(self, positions: Container[int]) -> None:
        """Leave only these points active."""
        self.requested -= {self.points[position] for position in self.active if position not in positions}
        self.active = [position for position in self.active if position in positions]

    def _add(self, point: Point) -> int:
        position = self.positions[point] = len(self.points)
        self.points.append(point)
        if not position:
            self._columns = [{} for _ in point]
        below = (2 << position) - 1
        for value, column in zip(point, self._columns, strict=True):
            column[value] = column.get(value, 0) | 1 << position
            for other, where in column.items():
                if where & below and (other & ~value if type(value) is int else not other.at_most(value)):
                    below &= ~where
        self.below.append(below)
        return position

    def implied(self, rows: Iterable[tuple[int, int]], point: Point) -> int:
        """The states that the rows give at a point, which is in the domain from now on."""
        position = self.positions.get(point)
        below = self.below[self._add(point) if position is None else position]
        states = 0
        for row, result in rows:
            if below >> row & 1:
                states |= result
        return states

    def table(self, results: Iterable[tuple[int, int]]) -> "Table":
        """The table with these results at some points, whose positions increase."""
        rows: list[tuple[int, int]] = []
        where: dict[int, int] = {}
        for position, new in results:
            if new:
                below = self.below[position]
                for states, positions in where.items():
                    if positions & below:
                        new &= ~states
                if new:
                    rows.append((position, new))
                    where[new] = where.get(new, 0) | 1 << position
        key = tuple(rows)
        if key not in self._tables:
            self._tables[key] = Table(self, key)
        return self._tables[key]


Wanted = dict[int, list[tuple[Domain, int]]]
"""Points that should become active, by the order of their domain."""


class Table:
    """A row is the position of a point, and states in which the function holds there and at all greater points.

    The arguments at the positions `ignored` are known to have no effect, and need not be evaluated.
    """

    __slots__ = ("_at_most", "_results", "domain", "ignored", "rows")

    def __init__(self, domain: Domain, rows: tuple[tuple[int, int], ...]) -> None:
        self.domain, self.rows = domain, rows
        self._results: dict[Point, int] = {}
        self._at_most = {self: True}
        self.ignored: list[int] = []
        if domain.complete:
            # The points are in increasing order, so the rows are the minimal ones.
            self.ignored = [
                i for i in range(len(domain.points[0])) if not any(domain.points[row][i] for row, _ in rows)
            ]

    def at(self, point: Point) -> int:
        states = self._results.get(point)
        if states is None:
            states = self._results[point] = self.domain.implied(self.rows, point)
        return states

    def at_most(self, other: "Table") -> bool:
        known = self._at_most.get(other)
        if known is None:
            known = True
            for position, states in self.rows:
                if states & ~other.at(self.domain.points[position]):
                    known = False
                    break
            self._at_most[other] = known
        return known
