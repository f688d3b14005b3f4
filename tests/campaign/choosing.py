"""Which strategies get a problem, and in which order."""

import re
from collections.abc import Sequence
from random import Random

from hflz.backends.catalog import BUILT_IN
from hflz.frontend import Goal
from hflz.frontend.scripts import clauses_of
from hflz.race.strategies import Strategy, strategies

_REQUESTED, _MOST = 22, 20
_ENGINES = [f"{name}:{engine}" for name, backend in BUILT_IN.items() for engine in backend.engines]

# By their names: strategies that only refute their side, that may do both, and that decline most problems.
_REFUTING = re.compile(
    r"testing|rounds|traces|lasso|trap|unfolding|flowchart:lasso|.*(bmc|accelerate|execute|testing|inputs|relaxed)"
)
_EITHER = re.compile(r"paths|states|sat|pure|arithmetic:exact")
_NARROW = re.compile(
    r".*:(folds|automata|quantified|modular|data|ghosts|ice-disjunctive)|refinement:(bmc|accelerate|kind|trl)"
)
_UNLIKELY, _FAVOURED = 0.03, 10


def is_favoured(name: str, favoured: Sequence[str]) -> bool:
    return name.partition(" ")[0] in favoured


def chosen(goal: Goal, expected: bool, rng: Random, favoured: Sequence[str]) -> list[Strategy]:
    """Those of the schedule, and some that only `--backend` would start. Likely winners tend to come first."""
    searches = {search.name: max(search.weight, 1) for search in goal.searches()}
    wanted = [*searches, *[each for each in favoured if ":" in each], *rng.sample(_ENGINES, _REQUESTED)]
    available = {each.name: each for names in (goal.backends, wanted) for each in strategies(goal, names, 1)}

    def weight(name: str) -> float:
        if is_favoured(name, favoured):
            return _FAVOURED
        proves = bool(_REFUTING.match(name)) == ("(dual" in name)
        exact = _EITHER.match(name) or (
            clauses_of(goal) and re.match("chc:(spacer|ice|kind|split|parts|explore|backward|alternate)", name)
        )
        return searches.get(name, 1) if (exact or proves == expected) and not _NARROW.match(name) else _UNLIKELY

    return sorted(available.values(), key=lambda each: rng.expovariate(weight(each.name)))[:_MOST]
