"""Find a trace for a spec whose formula was refuted, by bisecting its initial states."""

from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property

from hflz.backends.models.exploring import Guesser
from hflz.certificate.models.runs import only
from hflz.frontend import Outcome, Part
from hflz.temporal.models.evaluation import limits
from hflz.temporal.models.space import Space
from hflz.temporal.models.types import Value
from hflz_chc import terms
from hflz_chc.terms import BOOL, INT, Term
from hflz_systems.questions.goals import SpecGoal

_GROWTH = 16
"""How much further each cut lies than the last, while a variable has no bound."""

_Ranges = Mapping[Term, tuple[Value | None, Value | None]]


class Starts:
    """A set of initial states. `ranges` has the variables that are still open in it, the next to be cut first."""

    def __init__(self, name: str, goal: SpecGoal, ranges: _Ranges | None = None) -> None:
        self._part = _part(name, goal)
        self._name, self._goal, self._given = name, goal, ranges

    @cached_property
    def _ranges(self) -> _Ranges:
        if self._given is not None:
            return self._given
        forced, lows, highs = limits(self._goal.model.initial)
        return {each: (lows.get(each), highs.get(each)) for each in self._goal.model.state if each not in forced}

    @cached_property
    def _guess(self) -> list[Part]:
        """One of its states, alone."""
        model = self._goal.model
        state = next(Space(model, Guesser()).initial(), None)
        return [] if state is None else [_part(f"{self._name} at one state", self._goal.starting(only(model, state)))]

    @cached_property
    def _halves(self) -> list["Starts"]:
        """One that has bounds comes first."""
        if not self._ranges:
            return []
        (variable, (low, high)), *others = self._ranges.items()
        if variable.sort is BOOL:
            test, sides = variable, [(low, low), (low, low)]
        else:
            cut = _cut(low, high) // 1 if variable.sort is INT else _cut(low, high)
            test = terms.le(variable, terms.num(cut, variable.sort))
            sides = [(low, cut), (cut + (variable.sort is INT), high)]
        found = []
        for fact, mark, (least, most) in zip((test, terms.not_(test)), "<>", sides, strict=True):
            ranges = dict(others) | ({} if least == most else {variable: (least, most)})
            goal = self._goal.starting(terms.and_([self._goal.model.initial, fact]))
            found.append(Starts(self._name + mark, goal, ranges))
        return found[::-1] if low is None else found

    def located(self, outcomes: Mapping[str, Outcome]) -> Outcome | list[Part]:
        """The spec fails in this set. Gives a failure with a trace, or else the questions that lead towards one."""
        parts = [*self._guess, *[each._part for each in self._halves]]
        failures = {each.name: x for each in parts if (x := outcomes.get(each.name)) and not x.holds}
        if traced := [each for each in failures.values() if each.details["trace"] is not None]:
            return traced[0]
        for half, other in zip(self._halves, self._halves[::-1], strict=True):
            if half._name in failures or (other._name in outcomes and other._name not in failures):
                return half.located(outcomes)
        return parts


def _part(name: str, goal: SpecGoal) -> Part:
    return Part(name, goal, optional=True, presumed=True, awaited=True)


def _cut(low: Value | None, high: Value | None) -> Value:
    if low is None:
        return 0 if high is None else high - _GROWTH * (max(high, -high) + 1)
    return low + _GROWTH * (max(low, -low) + 1) if high is None else Fraction(low + high) / 2
