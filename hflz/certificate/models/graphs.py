"""A finite graph that covers the runs of a product proves it empty if the graph has no fair cycle."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from hflz.temporal.models.product import Marks, Product, unanswered
from hflz.temporal.models.space import Space, State
from hflz_chc.evidence import Rejected
from hflz_chc.support.graphs import components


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


def listed_states(product: Product, data: Mapping[str, Any]) -> Iterator[tuple[State, int]]:
    """Each has a number, whose digits pick its location and then one of the `values` of each variable.

    `states` has the gaps between those numbers.
    """
    pairs = zip(product.model.variables, data["values"], strict=True)
    columns = [list(map(variable.type.read, values)) for variable, values in pairs]
    for number in accumulate(data["states"]):
        rest, location = divmod(number, len(product.automaton.outgoing))
        state = []
        for column in columns:
            rest, digit = divmod(rest, len(column))
            state.append(column[digit])
        yield tuple(state), location


def check_states(product: Product, data: Mapping[str, Any]) -> None:
    """The list has each initial state, no step leaves it, and it has no fair cycle.

    Format 1 gives only its length. The list then starts empty, and has room for so many of the states that are met.
    """
    is_counted = isinstance(data["states"], int)
    nodes = [] if is_counted else list(dict.fromkeys(listed_states(product, data)))
    room, numbers = data["states"] if is_counted else len(nodes), {node: i for i, node in enumerate(nodes)}

    def number(node: tuple[State, int], complaint: str) -> int:
        if (found := numbers.setdefault(node, len(nodes))) == len(nodes):
            if found >= room:
                raise Rejected(complaint)
            nodes.append(node)
        return found

    space, arcs = Space(product.model), []
    for state in space.initial():
        number((state, 0), "the list misses an initial state")
    for source, (state, location) in enumerate(nodes):
        for step in space.steps(state):
            for edge, marks in product.moves(state, location, step):
                target = number((step.target, product.edges[edge].target), "a step leaves the listed states")
                arcs.append(Arc(source, target, marks))
    if fair_component(arcs) is not None:
        raise Rejected("the states have a fair cycle")
