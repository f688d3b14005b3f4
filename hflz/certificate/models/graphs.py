"""A finite graph that covers the runs of a product proves it empty if the graph has no fair cycle."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from hflz.temporal.models.product import Marks, Product, unanswered
from hflz.temporal.models.space import Space, State
from hflz_chc.evidence import Rejected
from hflz_chc.graphs import components


class Arc(NamedTuple):
    source: int
    target: int
    marks: Marks
    label: Any = None


def fair_component(arcs: Sequence[Arc]) -> list[Arc] | None:
    """Strongly connected arcs that answer each of their own requests, if there are any."""
    pending = [arcs]
    while pending:
        arcs = pending.pop()
        successors: dict[int, list[int]] = {}
        for arc in arcs:
            successors.setdefault(arc.source, []).append(arc.target)
        group = {node: i for i, members in enumerate(components(successors)) for node in members}
        inner: dict[int, list[Arc]] = {}
        for arc in arcs:
            if group[arc.source] == group.get(arc.target):
                inner.setdefault(group[arc.source], []).append(arc)
        for each in inner.values():
            if not (open := unanswered({arc.marks for arc in each})):
                return each
            # A fair cycle in here cannot afford a request that nothing in here answers.
            if rest := [arc for arc in each if not arc.marks.requests & open]:
                pending.append(rest)
    return None


class Exploration:
    """The states of a product, breadth first. The label of an arc is its step and its edge."""

    def __init__(self, product: Product, space: Space) -> None:
        self._product, self._space = product, space
        self.nodes: list[tuple[State, int]] = []
        self.arcs: list[Arc] = []
        self.parents: list[Arc | None] = []
        self._numbers: dict[tuple[State, int], int] = {}

    def explore(self) -> Iterator[int]:
        """Gives each node when it is found."""
        product, numbers, nodes = self._product, self._numbers, self.nodes
        for state in self._space.initial():
            if (state, 0) not in numbers:
                yield self._add((state, 0), None)
        for source, (state, location) in enumerate(nodes):
            for step in self._space.steps(state):
                for edge, marks in product.moves(state, location, step):
                    node = step.target, product.edges[edge].target
                    self.arcs.append(Arc(source, numbers.get(node, len(nodes)), marks, (step, edge)))
                    if node not in numbers:
                        yield self._add(node, self.arcs[-1])

    def _add(self, node: tuple[State, int], parent: Arc | None) -> int:
        self._numbers[node] = len(self.nodes)
        self.nodes.append(node)
        self.parents.append(parent)
        return len(self.nodes) - 1


def check_states(product: Product, space: Space, data: Mapping[str, Any]) -> None:
    """The claim is that the product has no more than so many states, and no fair cycle."""
    exploration = Exploration(product, space)
    if any(node >= data["states"] for node in exploration.explore()):
        raise Rejected(f"there are more than {data['states']} states")
    if fair_component(exploration.arcs) is not None:
        raise Rejected("the states have a fair cycle")
