"""Solves the game of a formula on finitely many states, by Zielonka's algorithm."""

from collections.abc import Iterable
from typing import Any

from hflz.backends.models.exploring import Guesser, require_small
from hflz.certificate.models.games import Game, Position
from hflz.certificate.models.runs import named
from hflz.temporal.models.space import Space
from hflz.temporal.properties import Property
from hflz_chc.evidence import Undecided

_MOST_POSITIONS = 3_000_000


def solve_game(space: Space, formula: Property) -> tuple[bool, dict[str, Any]]:
    """Whether it holds in every initial state, and the winner's strategy. The refuter plays the negation's prover."""
    guesser = Guesser()
    starts = [(formula, state) for state in Space(space.model, guesser).initial()]
    arena = _Arena(Game(space, formula), starts)
    won = arena.solve(set(range(len(arena.positions))))[0]
    lost = [arena.numbers[each] for each in starts if arena.numbers[each] not in won]
    if not lost and guesser.used:
        raise Undecided("it holds in the initial states that were tried, and there are more")
    choices, count = arena.strategy(lost[:1] or range(len(starts)), int(bool(lost)))
    data = {"strategy": choices, "positions": count}
    return not lost, {**data, "start": named(space.model.variables, arena.positions[lost[0]][1])} if lost else data


class _Arena:
    """Player 0 is the prover, and wins where the highest priority that recurs is even."""

    def __init__(self, game: Game, starts: list[Position]) -> None:
        self.positions = list(starts)
        self.numbers = {each: i for i, each in enumerate(starts)}
        self._owners: list[int] = []
        self._moves: list[list[int]] = []
        self._priorities: list[int] = []
        self._chosen: dict[int, int] = {}
        self._ends: set[int] = set()
        for node, position in enumerate(self.positions):
            proving, moves = game.moves(position)
            for each in moves:
                if each not in self.numbers:
                    self.numbers[each] = len(self.positions)
                    self.positions.append(each)
            if not moves:
                self._ends.add(node)
            # Whoever has no move stays for ever, at a priority of the other's.
            self._moves.append([self.numbers[each] for each in moves] or [node])
            self._priorities.append(game.priorities[position[0]] if moves else int(proving))
            self._owners.append(int(not proving))
            if node % 16 == 0:
                require_small(position[1])
            if node > _MOST_POSITIONS:
                raise Undecided(f"the game has more than {_MOST_POSITIONS} positions")
        self._sources: list[list[int]] = [[] for _ in self.positions]
        for node, targets in enumerate(self._moves):
            for target in targets:
                self._sources[target].append(node)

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

    def solve(self, area: set[int]) -> tuple[set[int], set[int]]:
        won: tuple[set[int], set[int]] = set(), set()
        # Settling the ends first makes the refuter head for the nearest, which gives short traces.
        for player in 1, 0:
            if ends := [node for node in self._ends & area if self._owners[node] != player]:
                won[player].update(self._attract(player, ends, area))
                area = area - won[player]
        while area:
            highest = max(self._priorities[node] for node in area)
            player, top = highest % 2, [node for node in area if self._priorities[node] == highest]
            inner = self.solve(area - self._attract(player, top, area))
            if not inner[1 - player]:
                mine = [node for node in top if self._owners[node] == player]
                self._chosen.update({node: next(each for each in self._moves[node] if each in area) for node in mine})
                won[player].update(area)
                break
            conceded = self._attract(1 - player, inner[1 - player], area)
            won[1 - player].update(conceded)
            area = area - conceded
        return won

    def strategy(self, starts: Iterable[int], player: int) -> tuple[list[int], int]:
        """The player's choices in the order in which the checker needs them, and the number of positions met."""
        queue = list(starts)
        seen, choices = set(queue), []
        for node in queue:
            moves = self._moves[node]
            if self._owners[node] == player and len(moves) > 1:
                choices.append(moves.index(self._chosen[node]))
                moves = [self._chosen[node]]
            for each in moves:
                if each not in seen:
                    seen.add(each)
                    queue.append(each)
        return choices, len(queue)
