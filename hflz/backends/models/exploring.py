"""Goes through the states of a product one by one. If there are infinitely many, it can still find a run."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import islice, pairwise
from random import Random
from typing import Any

from hflz.certificate.models.graphs import Arc, fair_component
from hflz.certificate.models.runs import Run
from hflz.temporal.models.model import Model
from hflz.temporal.models.product import Product, unanswered
from hflz.temporal.models.space import Space, State
from hflz.temporal.models.types import Value
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.support.graphs import breadth_first, way_to
from hflz_chc.terms import REAL, Term

_MOST_NODES = 2_000_000
_MOST_GUESSED_NODES = 20_000
_STARTS, _RUNS, _RUN_LENGTH, _SOME = 100, 12, 120, 7
_MOST_BITS = 4096
"""Of a value. A number that is squared at each step would fill the memory within a few dozen."""


class Guesser:
    """Picks values near the bounds, near zero and at the `landmarks`, and remembers that the states are not all."""

    def __init__(self, landmarks: Sequence[int] = ()) -> None:
        self.used, self._landmarks = False, landmarks

    def __call__(self, variable: Term, low: Value | None, high: Value | None) -> Iterable[Value]:
        self.used = True
        near: list[Value] = [0, 1, -1] if low is None and high is None else [0]
        near += [
            bound + sign * offset for bound, sign in ((low, 1), (high, -1)) if bound is not None for offset in (0, 1)
        ]
        if variable.sort is REAL and low is not None and high is not None:
            near.append(Fraction(low + high) / 2)
        return dict.fromkeys([*self._landmarks, *near])


def require_small(state: Sequence[Value]) -> None:
    if any((each.numerator * each.denominator).bit_length() > _MOST_BITS for each in state):
        raise Undecided("the values grow too large")


def random_states(model: Model, seed: int) -> Iterator[State]:
    """Those of some runs. Each run prefers other transitions, so that it gets to the extremes."""
    space, random = Space(model, Guesser([_SOME])), Random(seed)
    length = _RUN_LENGTH // 4 if any(each.sort is REAL for each in model.choices) else _RUN_LENGTH
    starts = list(islice(space.initial(), _STARTS))
    for _ in range(_RUNS if starts else 0):
        state, weights = random.choice(starts), [10 ** random.random() for _ in model.transitions]
        for _ in range(length):
            require_small(state)
            yield state
            steps = space.steps(state)
            if not steps or steps[0].transition == model.idle:
                break
            state = random.choices(steps, [weights[each.transition] for each in steps])[0].target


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

    def listing(self) -> dict[str, Any]:
        """The nodes, as `listed_states` reads them."""
        numbers, values = [0] * len(self.nodes), []
        for i, variable in reversed(list(enumerate(self._product.model.variables))):
            column = [state[i] for state, _ in self.nodes]
            digits = {value: digit for digit, value in enumerate(dict.fromkeys(column))}
            numbers = [number * len(digits) + digits[value] for number, value in zip(numbers, column, strict=True)]
            values.append(list(map(variable.type.plain, digits)))
        base = len(self._product.automaton.outgoing)
        numbers = sorted([number * base + location for number, (_, location) in zip(numbers, self.nodes, strict=True)])
        return {"values": values[::-1], "states": [later - earlier for earlier, later in pairwise([0, *numbers])]}


def explore(product: Product) -> Run | dict[str, Any]:
    """A run of the product; or, if there is none, the list of its states."""
    try:
        return _explore(product, guesser := Guesser())
    except Undecided:
        if not guesser.used:
            raise
    # A run that is too long for the solver often starts from a value as large as a constant of the model.
    parts = terms.subterms([product.system.step])
    largest = max([int(abs(each.data)) for each in parts if each.op == "const"])
    return _explore(product, Guesser([largest + 1, -largest - 1]))


def _explore(product: Product, guesser: Guesser) -> Run | dict[str, Any]:
    exploration, due = Exploration(product, Space(product.model, guesser)), 64
    for node in exploration.explore():
        state, location = exploration.nodes[node]
        if product.ends(state)[location]:
            return _run(exploration, node)
        if node % 8 == 0:
            require_small(state)
        if node == due:
            due *= 4
            if (lasso := _lasso(exploration)) is not None:
                return lasso
        if node > _MOST_NODES or (guesser.used and node > _MOST_GUESSED_NODES):
            raise Undecided(f"found no run among {node} states")
    if (lasso := _lasso(exploration)) is not None:
        return lasso
    if guesser.used:
        raise Undecided("found no run with the values that it tried")
    return exploration.listing()


def _lasso(exploration: Exploration) -> Run | None:
    """From the component's earliest node, walks to one missing response after another, and back."""
    if (component := fair_component(exploration.arcs)) is None:
        return None
    outgoing: dict[int, list[Arc]] = {}
    for arc in component:
        outgoing.setdefault(arc.source, []).append(arc)
    entry = min(outgoing)
    loop: list[Arc] = []
    while True:
        here = loop[-1].target if loop else entry
        if missing := unanswered([arc.marks for arc in loop]):
            loop += _path(outgoing, here, lambda arc: bool(arc.marks.responses & missing))
        elif not loop or here != entry:
            loop += _path(outgoing, here, lambda arc: arc.target == entry)
        else:
            return _run(exploration, entry, loop)


def _path(outgoing: dict[int, list[Arc]], start: int, wanted: Callable[[Arc], bool]) -> list[Arc]:
    """A shortest one that ends with a wanted arc, which the component has."""
    parents: dict[int, Arc | None] = {start: None}
    for node in breadth_first([start], lambda node: [arc.target for arc in outgoing[node]]):
        for arc in outgoing[node]:
            if wanted(arc):
                return [*way_to(node, parents.get), arc]
            parents.setdefault(arc.target, arc)
    raise Undecided("the component is not connected")


def _run(exploration: Exploration, node: int, loop: Sequence[Arc] = ()) -> Run:
    stem = way_to(node, exploration.parents.__getitem__)
    labels = [arc.label for arc in (*stem, *loop)]
    start = exploration.nodes[stem[0].source if stem else node][0]
    return Run(start, [step for step, _ in labels], [edge for _, edge in labels], len(stem) if loop else None)
