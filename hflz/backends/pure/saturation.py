"""The search: raise the values of the calls that the goal leads to, until none changes and no domain grows.

Every value is a lower bound at all times. At the end every function has been tabulated wherever it is applied, so the
values are upper bounds too. There are finitely many tables of each type, so the end is always reached.
"""

from heapq import heappop, heappush

from hflz.backends.pure.alternation import Component
from hflz.backends.pure.evaluation import Evaluator
from hflz.backends.pure.facts import Cell, Fact, Key, Reason
from hflz.backends.pure.plan import Plan
from hflz.backends.pure.tables import Domain, Value


class _Node(Cell):
    """A cell that is evaluated again when something that it has read changes. Lower ranks go first, then newer nodes."""

    __slots__ = ("age", "queued", "rank", "readers")

    def __init__(self, key: Key, value: Value, rank: int, age: int) -> None:
        Cell.__init__(self, key, value)
        self.rank, self.age = rank, age
        self.queued = False
        self.readers: dict[_Node, None] = {}


_WATCHER: Key = (-1, (), None)
"""The key of a node that reads on behalf of a whole `Component`, and is read by the calls that enter it."""


def saturate(plan: Plan, dual: bool) -> Fact:
    """The value of the goal, in the program or in its dual."""
    return _Saturation(plan, dual).read((plan.program.goal, (), None))


class _Saturation:
    def __init__(self, plan: Plan, dual: bool) -> None:
        self._plan, self._evaluator = plan, Evaluator(plan, dual)
        self._nodes: dict[Key, _Node] = {}
        self._queue: list[tuple[int, int, _Node]] = []
        self._reader = _Node(_WATCHER, 0, len(plan.rank), 0)
        self._iterating = 0
        self._components: dict[int, tuple[Component, _Node]] = {}
        for number, block in plan.blocks.items():
            rank = plan.rank[number]
            if block.greatest != dual and rank not in self._components:
                watcher = _Node(_WATCHER, 0, rank, 1 << 62)
                self._components[rank] = Component(self._evaluator, rank, self.read, self._watch), watcher

    def read(self, key: Key) -> Fact:
        node = self._nodes.get(key)
        if node is None:
            number, _, domain = key
            bottom = 0 if domain is None else domain.table(())
            node = self._nodes[key] = _Node(key, bottom, self._plan.rank[number], len(self._nodes))
            self._update(node)
        reader = self._reader
        if node.rank < reader.rank and (self._plan.grown or (self._queue and self._queue[0][0] <= node.rank)):
            self._settle(node.rank)
        node.readers[reader] = None
        return node.fact

    def _watch(self, domain: Domain) -> None:
        domain.readers[self._reader] = None

    def _settle(self, rank: int) -> None:
        """Finish the work up to a rank. A provisional value would become an argument of calls that nobody needs."""
        queue, grown = self._queue, self._plan.grown
        while True:
            while grown and not self._iterating:
                domain = grown.pop()
                domain.size = len(domain.points)
                self._wake(domain.readers)
            if not queue or queue[0][0] > rank:
                return
            node = heappop(queue)[2]
            node.queued = False
            if node.key is _WATCHER:
                self._components[node.rank][0].solved.clear()
                self._wake(node.readers)
            else:
                self._update(node)

    def _wake(self, readers: dict[_Node, None]) -> None:
        for node in readers:
            if not node.queued:
                node.queued = True
                heappush(self._queue, (node.rank, -node.age, node))
        readers.clear()

    def _update(self, node: _Node) -> None:
        outer, self._reader = self._reader, node
        number, args, domain = node.key
        reason: Reason
        if domain is not None:
            if number not in self._plan.blocks and self._plan.program.rules[number].forwards(len(args)):
                table, reason = self._evaluator.evaluate(node.key, self.read)
            else:
                table, reason = self._evaluator.tabulate(number, args, domain, self.read)
                self._watch(domain)
            changed = node.replace(table, reason)
        elif node.rank in self._components:
            component, self._reader = self._components[node.rank]
            self._reader.readers[node] = None
            self._iterating += 1
            fact = component.read(node.key)
            self._iterating -= 1
            changed = node.replace(fact.value, fact)
        else:
            states, reason = self._evaluator.evaluate(node.key, self.read)
            changed = node.advance(states, reason)
        self._reader = outer
        if changed:
            self._wake(node.readers)
