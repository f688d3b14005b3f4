"""Searches of graphs and their strongly connected components. A graph is a table of edges, or a function.

Every run needs these, and importing networkx would take longer than solving an easy problem.
Results depend only on the order of the input, so that a certificate replays alike everywhere.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Self, TypeVar

N = TypeVar("N", bound=Hashable)
A = TypeVar("A", bound=tuple[Any, ...])


def breadth_first(roots: Iterable[N], successors: Callable[[N], Iterable[N]]) -> Iterator[N]:
    """Each node once, the nearest first. It asks for the successors of a node only when the next node is wanted."""
    queue = list(seen := dict.fromkeys(roots))
    for node in queue:
        yield node
        for successor in successors(node):
            if successor not in seen:
                seen[successor] = None
                queue.append(successor)


def way_to(node: N, parent: Callable[[N], A | None]) -> list[A]:
    """The arcs from a root to the node. Each starts with its source, and `parent` gives the one into a node."""
    arcs = []
    while (arc := parent(node)) is not None:
        arcs.append(arc)
        node = arc[0]
    return arcs[::-1]


def depth_first(roots: Sequence[N], successors: Callable[[N], Sequence[N]]) -> list[N]:
    """Each node once, before its successors, and those from left to right."""
    found: dict[N, None] = {}
    stack = list(roots[::-1])
    while stack:
        if (node := stack.pop()) not in found:
            found[node] = None
            stack += successors(node)[::-1]
    return list(found)


def explored(roots: Iterable[N], successors: Callable[[N], Iterable[N]]) -> dict[N, list[N]]:
    """The table of edges for all that the roots reach, the nearest first."""
    edges: dict[N, list[N]] = {}
    for node in breadth_first(roots, edges.__getitem__):
        edges[node] = list(successors(node))
    return edges


def closure(roots: Iterable[N], needs: Callable[[N], Iterable[N]]) -> list[N]:
    """The roots and all that they need, each after what it needs as far as cycles allow."""
    return [node for group in components(explored(roots, needs)) for node in group]


def reachable(edges: Mapping[N, Iterable[N]], roots: Iterable[N]) -> set[N]:
    seen = set(roots)
    stack = list(seen)
    while stack:
        for successor in edges.get(stack.pop(), ()):
            if successor not in seen:
                seen.add(successor)
                stack.append(successor)
    return seen


def components(edges: Mapping[N, Iterable[N]]) -> list[list[N]]:
    """Tarjan's components among the keys of `edges`, each after all those that it reaches."""
    index: dict[N, int] = {}
    low: dict[N, int] = {}
    pending: list[N] = []
    result: list[list[N]] = []
    for root in edges:
        if root in index:
            continue
        index[root] = low[root] = len(index)
        path = [(root, iter(edges[root]), len(pending))]
        pending.append(root)
        while path:
            node, successors, height = path[-1]
            for successor in successors:
                if successor in low:
                    low[node] = min(low[node], low[successor])
                elif successor in edges and successor not in index:
                    index[successor] = low[successor] = len(index)
                    path.append((successor, iter(edges[successor]), len(pending)))
                    pending.append(successor)
                    break
            else:
                path.pop()
                if low[node] == index[node]:
                    result.append(pending[height:])
                    del pending[height:]
                    for member in result[-1]:
                        del low[member]
                else:
                    low[path[-1][0]] = min(low[path[-1][0]], low[node])
    return result


def connected(edges: Mapping[N, Iterable[N]]) -> list[list[N]]:
    """The components if edges have no direction, with the nodes that are no keys."""
    both: dict[N, list[N]] = {node: [] for node in edges}
    for node, others in edges.items():
        for other in others:
            both[node].append(other)
            both.setdefault(other, []).append(node)
    return components(both)


def cycles(edges: Mapping[N, Collection[N]]) -> list[list[N]]:
    """The components that hold a cycle."""
    return [group for group in components(edges) if len(group) > 1 or group[0] in edges[group[0]]]


def nests(
    edges: Mapping[N, Collection[N]], level: Callable[[N], int], is_greatest: Callable[[int], bool]
) -> Iterator[tuple[bool, list[N]]]:
    """Groups of nodes, each before those inside it, and whether the lowest level in each is that of a ν.

    The lowest level on any cycle has the kind of the smallest group that holds the cycle. So a strategy whose moves
    are the edges wins its parity game exactly if every group is a ν.
    """
    pending = cycles(edges)
    while pending:
        members = pending.pop()
        levels = sorted({level(node) for node in members})
        greatest = is_greatest(levels[0])
        yield greatest, members
        if others := [each for each in levels if is_greatest(each) != greatest]:
            pending += cycles({node: edges[node] for node in members if level(node) >= others[0]})


class Classes:
    """Union-find. Each item starts in a class of its own."""

    def __init__(self) -> None:
        self._parents: dict[Hashable, Hashable] = {}

    def find(self, item: Hashable) -> Hashable:
        while (parent := self._parents.get(item, item)) != item:
            self._parents[item] = item = self._parents.get(parent, parent)
        return item

    def join(self, *items: Hashable) -> None:
        for item in items[1:]:
            self._parents[self.find(item)] = self.find(items[0])


class Linked:
    """Union-find in the items themselves, for unifiers. The root of a class has no `link`."""

    __slots__ = ("link",)
    link: Self | None

    def resolved(self) -> Self:
        """The root."""
        root = self
        while root.link is not None:
            root = root.link
        step = self
        while step.link is not None:
            step.link, step = root, step.link
        return root
