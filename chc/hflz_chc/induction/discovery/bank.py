"""Enumerates terms by cost, and keeps one for each series of values. So no term has a part that a known law reduces."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from hflz_chc.induction.discovery.samples import STUCK, TESTS, Samples, Symbol, Vector, agree
from hflz_chc.terms import Sort, Term


class Entry:
    """A term with its values. The term itself is built only if it is asked for."""

    __slots__ = ("_term", "args", "symbol", "vector")

    def __init__(self, vector: Vector, term: Term | None, symbol: Symbol | None = None, args: Sequence["Entry"] = ()):
        self.vector, self._term, self.symbol, self.args = vector, term, symbol, args

    @property
    def term(self) -> Term:
        if self._term is None:
            assert self.symbol is not None
            self._term = self.symbol.term([each.term for each in self.args])
        return self._term


class Bank:
    """A seed costs 1, and an application 1 more than its arguments. Terms with the `barred` values are left out."""

    def __init__(
        self, samples: Samples, symbols: Sequence[Symbol], seeds: Iterable[Term], barred: Vector | None = None
    ) -> None:
        self._symbols, self._barred = symbols, barred
        self._known: dict[tuple[Sort, Vector], Entry] = {}
        self._levels: list[dict[Sort, list[Entry]]] = [{}, {}]
        for seed in seeds:
            self._add(Entry(samples.vector(seed), seed), seed.sort)

    @property
    def cost(self) -> int:
        """The highest that it has reached."""
        return len(self._levels) - 1

    def entries(self, sort: Sort) -> list[Entry]:
        """The cheapest first."""
        return [each for level in self._levels for each in level.get(sort, ())]

    def _add(self, entry: Entry, sort: Sort) -> Entry:
        """Returns the first entry that had these values."""
        if entry.vector.count(STUCK) > TESTS // 2 or (entry.vector == self._barred and entry.args):
            return entry
        first = self._known.setdefault((sort, entry.vector), entry)
        if first is entry:
            self._levels[-1].setdefault(sort, []).append(entry)
        return first

    def grown(self, most: int) -> Iterator[tuple[Entry, Entry]]:
        """Adds the terms of the next cost, up to `most` for each symbol. Gives those that equal an earlier one."""
        self._levels.append({})
        for symbol in self._symbols:
            for _, args in zip(range(most), self._arguments(symbol.sorts, self.cost - 1), strict=False):
                entry = Entry(symbol.vector([each.vector for each in args]), None, symbol, args)
                if (first := self._add(entry, symbol.template.sort)) is not entry:
                    yield entry, first

    def grow(self, cost: int, most: int) -> None:
        while self.cost < cost:
            for _ in self.grown(most):
                pass

    def _arguments(self, sorts: Sequence[Sort], cost: int) -> Iterator[tuple[Entry, ...]]:
        for split in _splits(cost, len(sorts), self.cost):
            yield from product(*[self._levels[each].get(sort, ()) for each, sort in zip(split, sorts, strict=True)])

    def equal_to(self, target: Vector, sort: Sort, cost: int, most: int) -> Iterator[Term]:
        """Seeds, and applications to entries up to this cost, that have the values. The cheapest come first."""
        yield from (each.term for each in self._levels[1].get(sort, ()) if agree(each.vector, target))
        # A wrong term seldom gets a rare value right, so two tests reject almost all.
        tests = [test for test in range(TESTS) if target[test] != STUCK]
        first = min(tests, key=lambda test: target.count(target[test]))
        second = next((test for test in tests[3:] if target[test] != target[first]), tests[-1])
        for total, symbol in product(range(1, cost), self._symbols):
            if symbol.template.sort is not sort:
                continue
            for _, args in zip(range(most), self._arguments(symbol.sorts, total), strict=False):
                if (
                    symbol[tuple([each.vector[first] for each in args])] == target[first]
                    and symbol[tuple([each.vector[second] for each in args])] == target[second]
                    and agree(symbol.vector([each.vector for each in args]), target)
                ):
                    yield symbol.term([each.term for each in args])


def _splits(total: int, parts: int, largest: int) -> list[tuple[int, ...]]:
    if parts == 0:
        return [()] if total == 0 else []
    firsts = range(1, min(total - parts + 1, largest) + 1)
    return [(first, *rest) for first in firsts for rest in _splits(total - first, parts - 1, largest)]
