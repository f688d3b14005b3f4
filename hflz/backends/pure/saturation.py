"""The search: raise the values of the calls that the goal leads to, until none changes and no domain grows.

Every value is a lower bound at all times, so the search can stop as soon as the goal holds. Otherwise it goes on until
every function has been tabulated wherever it is applied, when the values are upper bounds too. There are finitely many
tables of each type, so that point is always reached.
"""

from bisect import insort
from heapq import heappop, heappush

from hflz.backends.pure.alternation import Component
from hflz.backends.pure.evaluation import Evaluator
from hflz.backends.pure.facts import Cell, Fact, Key, Reason
from hflz.backends.pure.plan import Plan
from hflz.backends.pure.support import Support
from hflz.backends.pure.values import Domain, Value


class _Node(Cell):
    """A cell that, while `alive`, is evaluated again when its inputs change: low ranks first, then new nodes."""

    __slots__ = ("age", "alive", "queued", "rank", "readers")

    def __init__(self, key: Key, value: Value, rank: int, age: int) -> None:
        Cell.__init__(self, key, value)
        self.rank, self.age = rank, age
        self.alive = self.queued = False
        self.readers: dict[_Node, None] = {}


_WATCHER: Key = (-1, (), None)
"""The key of a node that reads on behalf of a whole `Component`, and is read by the calls that enter it."""

_PATIENCE = 1.02
"""The factor by which the work must grow between two collections. It exceeds 1 so that they cannot go on for ever."""


def saturate(plan: Plan, dual: bool) -> Support:
    """A bound that settles the goal, in the program or in its dual."""
    return _Saturation(plan, dual).run()


class _Saturation:
    def __init__(self, plan: Plan, dual: bool) -> None:
        self._plan, self._evaluator = plan, Evaluator(plan, dual)
        self._nodes: dict[Key, _Node] = {}
        self._queue: list[tuple[int, int, _Node]] = []
        self._reader = _Node(_WATCHER, 0, len(plan.rank), 0)
        self._alive: list[_Node] = []
        self._grown: dict[Domain, None] = {}
        self._work = 0
        self._components: dict[int, tuple[Component, _Node]] = {}
        for number, block in plan.blocks.items():
            rank = plan.rank[number]
            if block.greatest != dual and rank not in self._components:
                watcher = _Node(_WATCHER, 0, rank, 1 << 62)
                watcher.alive = True
                self._components[rank] = Component(self._evaluator, rank, self.read, self._watch), watcher

    def run(self) -> Support:
        key, wanted = (self._plan.program.goal, (), None), self._plan.wanted
        due = 0.0
        while not (goal := self.read(key)).value & 1:
            if not wanted or self._work >= due:
                support = Support(self._plan, goal, lower=False)
                while wanted:
                    for domain, position in wanted.popitem()[1]:
                        domain.requested.remove(domain.points[position])
                for domain, positions in support.applied.items():
                    for position in positions:
                        domain.request(domain.points[position])
                if not wanted:
                    return support
                if self._work >= due:
                    self._collect(support)
                    due = self._work * _PATIENCE + len(support.facts)
            # Functions of a high order pass points on to those of a lower one, which then grow in fewer steps.
            for domain, position in wanted.pop(max(wanted)):
                insort(domain.active, position)
                self._grown[domain] = None
                self._wake(domain.readers)
        return Support(self._plan, goal, lower=True)

    def _collect(self, support: Support) -> None:
        """Retire the calls and points that only provisional values led to. They come back if they are asked for."""
        for node in self._alive:
            node.alive = node in support.cells
        self._alive = [node for node in self._alive if node.alive]
        for domain in self._grown:
            domain.retain(support.applied.get(domain, ()))
        for component, _ in self._components.values():
            component.solved.clear()

    def read(self, key: Key) -> Fact:
        node = self._nodes.get(key)
        if node is None:
            number, _, domain = key
            bottom = 0 if domain is None else domain.table(())
            node = self._nodes[key] = _Node(key, bottom, self._plan.rank[number], len(self._nodes))
        if not node.alive:
            node.alive = True
            self._alive.append(node)
            self._update(node)
        reader = self._reader
        if node.rank < reader.rank and self._queue and self._queue[0][0] <= node.rank:
            self._settle(node.rank)
        node.readers[reader] = None
        return node.fact

    def _watch(self, domain: Domain) -> None:
        domain.readers[self._reader] = None

    def _settle(self, rank: int) -> None:
        """Finish the work up to a rank. A provisional value would become an argument of calls that nobody needs."""
        queue = self._queue
        while queue and queue[0][0] <= rank:
            node = heappop(queue)[2]
            node.queued = False
            if node.key is _WATCHER:
                self._components[node.rank][0].solved.clear()
                self._wake(node.readers)
            elif node.alive:
                self._update(node)

    def _wake(self, readers: dict[_Node, None]) -> None:
        for node in readers:
            if node.alive and not node.queued:
                node.queued = True
                heappush(self._queue, (node.rank, -node.age, node))
        readers.clear()

    def _update(self, node: _Node) -> None:
        self._work += 1
        outer, self._reader = self._reader, node
        number, args, domain = node.key
        reason: Reason
        if domain is not None:
            if number not in self._plan.blocks and self._plan.program.rules[number].forwards(len(args)):
                table, reason = self._evaluator.evaluate(node.key, self.read)
            else:
                old = node.latest if isinstance(node.latest, dict) else {}
                table, reason = self._evaluator.tabulate(node.key, self.read, old)
                self._watch(domain)
            changed = node.replace(table, reason)
        elif node.rank in self._components:
            component, self._reader = self._components[node.rank]
            self._reader.readers[node] = None
            fact = component.read(node.key)
            changed = node.replace(fact.value, fact)
        else:
            states, reason = self._evaluator.evaluate(node.key, self.read)
            changed = node.advance(states, reason)
        self._reader = outer
        if changed:
            self._wake(node.readers)
