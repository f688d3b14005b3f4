"""A formula of the μ-calculus holds in a finite set of states if its prover has a winning strategy.

A position is a subformula and a state. The prover moves at `or` and `diamond`, and loses at a false atom or where there
is no move. She wins an infinite play if the outermost fixpoint that it passes infinitely often is a ν.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

from hflz.certificate.models.runs import require_index
from hflz.temporal import properties as p
from hflz.temporal.models.space import Space, State, Step
from hflz.temporal.properties import Property
from hflz_chc.evidence import Rejected
from hflz_chc.support.graphs import nests
from hflz_chc.terms.compiling import compiled

Position = tuple[Property, State]
P = TypeVar("P", bound=Hashable)


class Arena(Protocol[P]):
    """A parity game. The prover wins an infinite play if the highest priority that recurs is even."""

    def moves(self, position: P, /) -> tuple[bool, list[P]]:
        """Whether the prover moves, and where to. Whoever has no move loses."""

    def priority(self, position: P, /) -> int: ...


class Game:
    """Priorities are even for ν and odd for μ, and no lower than those of the fixpoints inside."""

    def __init__(self, space: Space, root: Property) -> None:
        self.space, self._binders = space, p.binders(root)
        parts = p.subformulas(root)
        self._atoms = {each: compiled(space.model.state, [each.data]) for each in parts if each.op == "atom"}
        self._filters = {each: space.observer([each.data]) for each in parts if each.op in ("box", "diamond")}
        highest: dict[Property, int] = {}
        self._priorities: dict[Property, int] = {}
        for each in parts:
            highest[each] = max([highest[arg] for arg in each.args if arg.free], default=0)
            if each.op in ("mu", "nu"):
                highest[each] += highest[each] % 2 != (each.op == "mu")
            self._priorities[each] = highest[each] if each.op in ("mu", "nu") else 0

    def priority(self, position: Position) -> int:
        return self._priorities[position[0]]

    def steps(self, formula: Property, state: State) -> list[Step]:
        counts = self._filters[formula]
        return [step for step in self.space.steps(state) if counts(state, step)[0]]

    def moves(self, position: Position) -> tuple[bool, list[Position]]:
        """Whether the prover moves, and where to. An atom ends the game: whoever it goes against is left to move."""
        formula, state = position
        if formula.op == "atom":
            return not self._atoms[formula](state)[0], []
        args = [self._binders[each.data] if each.op == "name" else each for each in formula.args]
        if formula.op in ("box", "diamond"):
            return formula.op == "diamond", [(args[0], step.target) for step in self.steps(formula, state)]
        if formula.op in ("and", "or") and args[0].op == "atom":
            if self._atoms[args[0]](state)[0] == (formula.op == "or"):
                return formula.op == "and", []
            args = args[1:]
        return formula.op == "or", [(each, state) for each in args]


def played(game: Arena[P], starts: Iterable[P], choices: Iterator[int], limit: int) -> dict[P, list[P]]:
    """All plays in which the prover makes the `choices`, breadth first, wherever she has more than one move."""
    graph: dict[P, list[P]] = {}
    queue: list[P] = []

    def visit(positions: Iterable[P]) -> None:
        for each in positions:
            if each not in graph:
                graph[each] = []
                queue.append(each)
                if len(queue) > limit:
                    raise Rejected(f"the game has more than {limit} positions")

    visit(starts)
    for position in queue:
        proving, moves = game.moves(position)
        if proving and len(moves) != 1:
            moves = [moves[require_index(next(choices, None), len(moves))]]
        graph[position] = moves
        visit(moves)
    return graph


def check_strategy(game: Arena[P], starts: Iterable[P], choices: Sequence[int], limit: int) -> None:
    graph = played(game, starts, iter(choices), limit)
    for greatest, _ in nests(graph, lambda position: -game.priority(position), lambda level: level % 2 == 0):
        if not greatest:
            raise Rejected("the strategy allows a play that stays in a least fixpoint for ever")
