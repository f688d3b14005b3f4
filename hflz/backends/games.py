"""Solves parity games by Zielonka's algorithm, for the specs of finite models and for pure formulas."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, TypeVar

from hflz_chc.evidence import Undecided

P = TypeVar("P", bound=Hashable)

_MOST_POSITIONS = 3_000_000


class Solution(Generic[P]):
    """Of the game from the `starts`. `turn` says of a position whether the prover moves, where to, and its priority.

    The prover wins where the highest priority that recurs is even. Whoever has no move loses.
    """

    def __init__(self, starts: Iterable[P], turn: Callable[[P], tuple[bool, Sequence[P], int]]) -> None:
        self._positions = list(starts)
        self._numbers = {each: i for i, each in enumerate(self._positions)}
        self._owners: list[int] = []
        """The prover is player 0."""
        self._moves: list[list[int]] = []
        self._priorities: list[int] = []
        self._chosen: dict[int, int] = {}
        self._ends: set[int] = set()
        for node, position in enumerate(self._positions):
            proving, moves, priority = turn(position)
            for each in moves:
                if each not in self._numbers:
                    self._numbers[each] = len(self._positions)
                    self._positions.append(each)
            if not moves:
                self._ends.add(node)
            # Whoever has no move stays for ever, at a priority of the other's.
            self._moves.append([self._numbers[each] for each in moves] or [node])
            self._priorities.append(priority if moves else int(proving))
            self._owners.append(int(not proving))
            if node > _MOST_POSITIONS:
                raise Undecided(f"the game has more than {_MOST_POSITIONS} positions")
        self._sources: list[list[int]] = [[] for _ in self._positions]
        for node, targets in enumerate(self._moves):
            for target in targets:
                self._sources[target].append(node)
        self._proved = self._solve(set(range(len(self._positions))))[0]

    def is_proved(self, position: P) -> bool:
        return self._numbers[position] in self._proved

    def followers(self, position: P) -> list[P]:
        """Where a play may go next, if the winner of the position keeps to a winning strategy."""
        node = self._numbers[position]
        return [self._positions[each] for each in self._followers(node) if node not in self._ends]

    def choices(self, starts: Iterable[P]) -> tuple[list[int], int]:
        """The winner's moves, breadth first, wherever there are several. And the number of positions that are met."""
        queue = [self._numbers[each] for each in starts]
        seen, choices = set(queue), []
        for node in queue:
            if len(followers := self._followers(node)) < len(self._moves[node]):
                choices.append(self._moves[node].index(followers[0]))
            for each in followers:
                if each not in seen:
                    seen.add(each)
                    queue.append(each)
        return choices, len(queue)

    def _followers(self, node: int) -> list[int]:
        moves = self._moves[node]
        return [self._chosen[node]] if len(moves) > 1 and self._owners[node] != (node in self._proved) else moves

    def _attract(self, player: int, aims: Iterable[int], area: set[int]) -> set[int]:
        queue = sorted(aims)
        attracted, escapes = set(queue), dict[int, int]()
        for target in queue:
            for node in self._sources[target]:
                if node in attracted or node not in area:
                    continue
                if self._owners[node] == player:
                    self._chosen[node] = target
                else:
                    escapes[node] = (escapes.get(node) or sum([each in area for each in self._moves[node]])) - 1
                    if escapes[node]:
                        continue
                attracted.add(node)
                queue.append(node)
        return attracted

    def _solve(self, area: set[int]) -> tuple[set[int], set[int]]:
        won: tuple[set[int], set[int]] = set(), set()
        # Settling the ends first makes the refuter head for the nearest, which gives short traces.
        for player in 1, 0:
            if ends := [node for node in self._ends & area if self._owners[node] != player]:
                won[player].update(self._attract(player, ends, area))
                area = area - won[player]
        while area:
            highest = max(self._priorities[node] for node in area)
            player, top = highest % 2, [node for node in area if self._priorities[node] == highest]
            inner = self._solve(area - self._attract(player, top, area))
            if not inner[1 - player]:
                mine = [node for node in top if self._owners[node] == player]
                self._chosen.update({node: next(each for each in self._moves[node] if each in area) for node in mine})
                won[player].update(area)
                break
            conceded = self._attract(1 - player, inner[1 - player], area)
            won[1 - player].update(conceded)
            area = area - conceded
        return won
