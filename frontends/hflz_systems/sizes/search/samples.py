"""Evaluate atoms on sampled states, and find the shortest conjunctions of them that no sample meets.

A *row* has a byte for each literal: for atom `i`, byte `2i` says that it is true and byte `2i + 1` that it is false.
Neither is set where the instance has too few processes for it. A *cube* is a tuple of literals.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from heapq import nsmallest
from itertools import chain, combinations, permutations, product
from operator import itemgetter

from hflz.temporal.models.evaluation import Values
from hflz.temporal.models.types import Type
from hflz_chc import terms
from hflz_chc.support.subsets import thinned
from hflz_chc.terms import Term
from hflz_chc.terms.compiling import compiled
from hflz_systems.language.families import free_variables
from hflz_systems.sizes.search.instances import Instance

Cube = tuple[int, ...]

_NEAREST = 40
_LONGEST = 5
_MOST_WORK = 6000


class Literals:
    """The literals in one instance, for each way to give the variables distinct processes."""

    def __init__(self, instance: Instance, atoms: Sequence[Term], variables: Mapping[Type, Sequence[Term]]) -> None:
        options = []
        for type, own in variables.items():
            values = instance.type(type).constants()
            count = min(len(own), len(values))
            pairs = product(combinations(own, count), permutations(values, count))
            options.append([tuple(zip(*pair, strict=True)) for pair in pairs])
        everyone = {each for own in variables.values() for each in own}
        needs, grounded = [free_variables(each) & everyone for each in atoms], list(map(instance.ground, atoms))
        self.ground: list[list[Term]] = []
        for choice in product(*options):
            given = dict(chain(*choice))
            found = zip(terms.substitute_all(grounded, given), needs, strict=True)
            both = [(atom, terms.not_(atom)) if need <= given.keys() else (terms.FALSE,) * 2 for atom, need in found]
            self.ground.append(list(chain(*both)))
        places = {each: i for i, each in enumerate(dict.fromkeys(chain(*self.ground)))}
        self._evaluate = compiled(instance.state, list(places))
        self._pick: list[Callable[[Values], Iterable[int]]] = [itemgetter(*map(places.get, x)) for x in self.ground]

    def rows(self, state: Values) -> list[bytes]:
        values = self._evaluate(state)
        return [bytes(pick(values)) for pick in self._pick]

    def excluded(self, cube: Cube) -> Term:
        """No processes meet the cube."""
        return terms.and_([terms.or_([terms.not_(each[i]) for i in cube]) for each in self.ground])


class Samples:
    def __init__(self, costs: Sequence[float]) -> None:
        self._costs = costs
        self._rows: dict[bytes, int] = {}
        self._columns: list[int] = []

    def add(self, rows: Iterable[bytes]) -> bool:
        """Whether one is new."""
        new = {row: int.from_bytes(row, "little") for row in rows if row not in self._rows}
        if new:
            self._rows |= new
            self._columns = []
        return bool(new)

    def _column(self, literal: int) -> int:
        if not self._columns:
            joined, width = b"".join(self._rows), len(self._costs)
            self._columns = [int.from_bytes(joined[i::width], "little") for i in range(width)]
        return self._columns[literal]

    def meet(self, cube: Cube) -> bool:
        rows = -1
        for literal in cube:
            rows &= self._column(literal)
        return bool(rows)

    def _cost(self, cube: Cube) -> float:
        return sum([self._costs[each] for each in cube])

    def separating(self, rows: Sequence[bytes]) -> Cube | None:
        """A cheap cube that one of these rows meets, and no sample does."""
        searches = []
        for row in dict.fromkeys(rows):
            own = int.from_bytes(row, "little")
            nearest = nsmallest(_NEAREST, [own & ~each for each in self._rows.values()], key=int.bit_count)
            if all(nearest):
                searches.append((row, [self._literals(each) for each in nearest]))
        found: list[Cube] = []
        for length in range(1, _LONGEST + 1):
            found += [cube for row, nearest in searches for cube in self._cubes(row, nearest, length)]
            # A longer one may be cheaper than one with a costly literal.
            if found and min(map(self._cost, found)) < length + 1:
                break
        return min(found or [self._shrunk(row) for row, _ in searches], key=self._cost, default=None)

    def _literals(self, row: int) -> list[int]:
        flags = row.to_bytes(len(self._costs), "little")
        return sorted([i for i, flag in enumerate(flags) if flag], key=self._costs.__getitem__)

    def _cubes(self, row: bytes, nearest: Sequence[Sequence[int]], length: int) -> list[Cube]:
        """Each sample has to differ in one of the literals, and the `nearest` differ in the fewest."""
        found: list[Cube] = []
        own, known, seen = int.from_bytes(row, "little"), list(self._rows.values()), set[Cube]()
        stack: list[tuple[Cube, int, Sequence[Sequence[int]]]] = [((), -1, nearest)]
        while stack and len(seen) < _MOST_WORK:
            cube, left, near = stack.pop()
            for literal in reversed(near[0] if near else self._literals(own & ~known[left.bit_length() // 8])):
                if (longer := tuple(sorted((*cube, literal)))) in seen:
                    continue
                seen.add(longer)
                if not (rest := left & self._column(literal)):
                    found.append(longer)
                elif len(longer) < length:
                    stack.append((longer, rest, [each for each in near if literal not in each]))
        return found

    def _shrunk(self, row: bytes) -> Cube:
        cube = self._literals(int.from_bytes(row, "little"))
        return tuple(sorted(thinned(cube, lambda shorter: bool(shorter) and not self.meet(tuple(shorter)))))
