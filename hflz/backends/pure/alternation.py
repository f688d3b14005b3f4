"""Nested iteration, for a component that holds a greatest fixpoint.

A block is iterated in rounds over the calls that are asked for, and the blocks inside it start afresh in each round.
When a domain grows, all of it is done again, since that can raise values which a greatest fixpoint has lowered.
"""

from collections.abc import Callable

from hflz.backends.pure.evaluation import Evaluator, Read
from hflz.backends.pure.facts import Cell, Fact, Key
from hflz.backends.pure.plan import Block
from hflz.backends.pure.values import Domain


class _Round:
    """`readers` has, for each call, the calls of the block that used its present value, and None for other uses."""

    def __init__(self, cells: dict[Key, Cell]) -> None:
        self.cells = cells
        self.readers: dict[Cell, list[Cell | None]] = {}
        self.reader: Cell | None = None
        self.postponed: dict[Cell, None] = {}
        self.closures: dict[Key, Fact] = {}
        self.inner: dict[Key, Fact] = {}
        self.stable = True


class Component:
    """Gets the calls of lower components from `outside`, and reports each domain that it relies on to `watch`."""

    def __init__(self, evaluator: Evaluator, rank: int, outside: Read, watch: Callable[[Domain], None]) -> None:
        self._evaluator, self._plan, self._rank = evaluator, evaluator.plan, rank
        self._outside, self._watch = outside, watch
        self._rounds: dict[Block, _Round] = {}
        self._running: list[_Round] = []
        self.solved: dict[Key, Fact] = {}

    def read(self, key: Key) -> Fact:
        number, _, domain = key
        if self._plan.rank[number] != self._rank:
            return self._outside(key)
        if domain is not None:
            closures = self._running[-1].closures
            if key not in closures:
                self._watch(domain)
                cell = Cell(key, None)
                table, facts = self._evaluator.tabulate(key, self.read, {})
                cell.replace(table, facts)
                closures[key] = cell.fact
            return closures[key]
        solved = self.solved
        for block in self._plan.blocks[number].path:
            if key in solved:
                return solved[key]
            if block not in self._rounds:
                self._iterate(block, key, solved)
                return solved[key]
            solved = self._rounds[block].inner
        return self._approximation(block, key)

    def _iterate(self, block: Block, key: Key, solved: dict[Key, Fact]) -> None:
        cells: dict[Key, Cell] = {}
        while True:
            current = self._rounds[block] = _Round(cells)
            self._running.append(current)
            self.read(key)
            while current.postponed:
                self._update(current, current.postponed.popitem()[0])
            self._running.pop()
            if current.stable:
                break
        del self._rounds[block]
        solved.update(current.inner)
        solved.update({cell.key: cell.fact for cell in current.readers})

    def _approximation(self, block: Block, key: Key) -> Fact:
        current = self._rounds[block]
        cell = current.cells.get(key)
        if cell is None:
            greatest = block.greatest != self._evaluator.dual
            cell = current.cells[key] = Cell(key, self._plan.top if greatest else 0, greatest)
        if cell not in current.readers:
            current.readers[cell] = []
            # An inner iteration needs the outer values to hold still.
            if current is self._running[-1]:
                self._update(current, cell)
            else:
                current.postponed[cell] = None
        current.readers[cell].append(current.reader if current is self._running[-1] else None)
        return cell.fact

    def _update(self, current: _Round, cell: Cell) -> None:
        outer, current.reader = current.reader, cell
        states, frame = self._evaluator.evaluate(cell.key, self.read)
        current.reader = outer
        if cell.advance(states, frame) and current.readers[cell]:
            current.stable = False
            # Left to the next round, a change would move only one call a round against the order of evaluation.
            current.postponed.update({reader: None for reader in current.readers[cell] if reader is not None})
            current.readers[cell] = []
