"""A search with clause learning that records how it derives each clause.

A literal is a variable's number, negated for its denial. A *nogood* is a set of literals that cannot all hold.
The search decides only what it must: a nogood has to be broken once a literal that *requires* it holds.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain, count

from hflz_chc.coq.statements.errors import Untranslatable

_MOST_CONFLICTS = 20_000
_DECAY = 1.05


class Nogood:
    """One that is learnt has `steps`: from its literals, each reason gives a literal, until `conflict` holds."""

    __slots__ = ("conflict", "literals", "steps", "time", "watched")

    def __init__(self, literals: Sequence[int]) -> None:
        self.literals = tuple(dict.fromkeys(literals))
        self.watched = list(self.literals)
        self.steps: list[tuple[int, Nogood]] = []
        self.conflict: Nogood | None = None
        self.time = 0


class Search:
    """`check` finds a nogood among the literals that hold. `extend` runs when none is left to decide, and may `add`."""

    def __init__(self, check: Callable[[Sequence[int], bool], Nogood | None], extend: Callable[[], None]) -> None:
        self._check, self._extend = check, extend
        self.trail: list[int] = []
        self.levels: dict[int, int] = {}
        """For each literal that holds, the number of decisions before it."""
        self.reasons: dict[int, Nogood] = {}
        self.times: dict[int, int] = {}
        """When each literal was derived that needs no decision."""
        self.required: dict[int, list[Sequence[Nogood]]] = defaultdict(list)
        """By literal, and under 0 those that are always required."""
        self._starts: list[int] = []
        self._unbroken: list[tuple[int, list[Nogood]]] = [(-1, [])]
        """For each level: how much of the trail has been looked at, and the required nogoods that it leaves open."""
        self._watchers: dict[int, list[Nogood]] = defaultdict(list)
        self._activity: dict[int, float] = defaultdict(float)
        self._pending: list[Nogood] = []
        self._clock, self._bump, self._head = count(1), 1.0, 0

    def add(self, nogood: Nogood) -> None:
        if not any(-each in nogood.literals for each in nogood.literals):
            self._pending.append(nogood)

    def refutation(self) -> Nogood | None:
        """A nogood whose literals all hold without a decision, or `None` if all requirements can be met."""
        for _ in range(_MOST_CONFLICTS):
            conflict = self._next_conflict()
            if conflict is None:
                return None
            level = max([self.levels[each] for each in conflict.literals], default=0)
            if not level:
                return conflict
            self._undo(level)
            self._learn(conflict, level)
        raise Untranslatable("it would have too many cases")

    def _next_conflict(self) -> Nogood | None:
        while True:
            if conflict := self._admit() or self._propagate():
                return conflict
            choice = self._choice()
            if conflict := self._check(self.trail, not choice):
                return conflict
            if choice:
                self._starts.append(len(self.trail))
                self._unbroken.append(self._unbroken[-1])
                self._assign(choice, None)
            else:
                self._extend()
                self._unbroken = [(-1, [])] * len(self._unbroken)
                if not self._pending and not self._choice():
                    return None

    def _admit(self) -> Nogood | None:
        if self._pending:
            self._undo(0)
        while self._pending:
            nogood = self._pending.pop()
            nogood.watched.sort(key=self.levels.__contains__)
            left = [each for each in nogood.watched[:2] if each not in self.levels]
            if not left:
                return nogood
            if len(left) == 2:
                self._watch(nogood)
            elif -left[0] not in self.levels:
                self._assign(-left[0], nogood)
        return None

    def _watch(self, nogood: Nogood) -> None:
        for each in nogood.watched[:2]:
            self._watchers[each].append(nogood)

    def _assign(self, literal: int, reason: Nogood | None) -> None:
        self.levels[literal] = len(self._starts)
        self.trail.append(literal)
        if reason:
            self.reasons[literal] = reason
        if not self._starts:
            self.times[literal] = next(self._clock)

    def _undo(self, level: int) -> None:
        if level < len(self._starts):
            self._head = self._starts[level]
            for each in self.trail[self._head :]:
                del self.levels[each]
            del self.trail[self._head :], self._starts[level:], self._unbroken[level + 1 :]

    def _propagate(self) -> Nogood | None:
        holds, watchers = self.levels, self._watchers
        while self._head < len(self.trail):
            literal = self.trail[self._head]
            self._head += 1
            waiting, watchers[literal] = watchers[literal], []
            for position, nogood in enumerate(waiting):
                watched = nogood.watched
                if watched[0] == literal:
                    watched[0], watched[1] = watched[1], literal
                if -watched[0] not in holds:
                    for i in range(2, len(watched)):
                        if watched[i] not in holds:
                            watched[1], watched[i] = watched[i], literal
                            break
                    else:
                        if watched[0] in holds:
                            watchers[literal] += waiting[position:]
                            return nogood
                        self._assign(-watched[0], nogood)
                watchers[watched[1]].append(nogood)
        return None

    def _choice(self) -> int:
        """The most active literal that breaks a required nogood, or 0 if all are broken."""
        holds, activity, (scanned, unbroken) = self.levels, self._activity, self._unbroken[-1]
        literals = self.trail[scanned:] if scanned >= 0 else [0, *self.trail]
        groups = {id(group): group for each in literals for group in self.required.get(each, ())}
        best, most, left = 0, -1.0, []
        for nogood in dict.fromkeys(chain(unbroken, *groups.values())):
            for each in nogood.literals:
                if -each in holds:
                    break
            else:
                left.append(nogood)
                for each in nogood.literals:
                    if each not in holds and activity[abs(each)] > most:
                        best, most = -each, activity[abs(each)]
        self._unbroken[-1] = len(self.trail), left
        return best

    def _learn(self, conflict: Nogood, level: int) -> None:
        """Resolves until one literal of the last level is left, goes back, and denies that one."""
        seen: set[int] = set()
        earlier: list[int] = []
        steps: list[tuple[int, Nogood]] = []
        nogood, waiting, literal = conflict, 0, 0
        trail = reversed(self.trail)
        while True:
            for each in nogood.literals:
                if each != -literal and each not in seen and self.levels[each]:
                    seen.add(each)
                    self._activity[abs(each)] += self._bump
                    if self.levels[each] == level:
                        waiting += 1
                    else:
                        earlier.append(each)
            literal = next(each for each in trail if each in seen)
            waiting -= 1
            if not waiting:
                break
            nogood = self.reasons[literal]
            steps.append((literal, nogood))
        earlier.sort(key=self.levels.__getitem__, reverse=True)
        learnt = Nogood([literal, *earlier])
        learnt.steps, learnt.conflict, learnt.time = steps[::-1], conflict, next(self._clock)
        self._undo(self.levels[earlier[0]] if earlier else 0)
        if earlier:
            self._watch(learnt)
        self._assign(-literal, learnt)
        self._bump *= _DECAY
        if self._bump > 1e100:
            self._activity = defaultdict(float, {each: value / self._bump for each, value in self._activity.items()})
            self._bump = 1.0
