"""Proves a first-order formula by regions, which for a μ grow in stages.

Each stage tries one simple ranking, and finds the region from which every call either descends or enters an earlier
stage. So the number of the stage, followed by that stage's ranking, is a ranking for the whole.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from hflz.backends.arithmetic import guesses
from hflz.backends.arithmetic.guesses import Ranking
from hflz.backends.arithmetic.regions import Precision, Regions, holds, invariant_regions, new_solver
from hflz.logic.system import Nest, System
from hflz.passes.rank import Call, data, least_nests, with_conditions
from hflz.passes.steps import Reduced
from hflz_chc import terms
from hflz_chc.certificate.descent import descends
from hflz_chc.evidence import Undecided
from hflz_chc.smtlib.printer import print_term
from hflz_chc.terms import Term

_PLAIN, _DEEP = Precision(3, 1), Precision(12, 1)
_ROUNDS = 3
_UNFOLDINGS = 16


class _Stage(NamedTuple):
    """`reached` includes the earlier stages."""

    ranking: Ranking
    reached: Regions


def without_fixpoints(reduced: Reduced) -> Reduced:
    """A valid formula without equations that implies the given one."""
    system = reduced.system
    everything, nothing = ({each.name: value for each in system.equations} for value in (terms.TRUE, terms.FALSE))
    # Residues alone are quick to try, and suit an invariant of several counters.
    pending = [*[Precision(0, each) for each in guesses.moduli(system, {}) if not least_nests(system)], _PLAIN]
    while pending:
        precision, relaxed = pending.pop(0), {}
        with suppress(Undecided):
            relaxed = invariant_regions(system, everything, nothing, precision)
            for assumed in _assumptions(system) if holds(system, relaxed, {}) else ():
                if stages := _stages(system, relaxed, assumed, precision):
                    return _completed(reduced, stages)
        if precision is _PLAIN:
            pending = [*[Precision(2, each) for each in guesses.moduli(system, relaxed)], _DEEP]
    raise Undecided("no regions of the shapes tried prove the formula")


def _assumptions(system: System) -> list[set[str]]:
    """A μ inside a ν may need several stages between two visits to the ν. So the ν is first taken to hold."""
    inner = {name for nest in least_nests(system) for name in nest.members}
    around = [nest for nest in system.nests() if nest.greatest and not inner.isdisjoint(nest.members)]
    outer = {name for nest in around for name in nest.leaders} - inner
    return [outer, set()] if outer else [set()]


def _stages(system: System, relaxed: Regions, assumed: Collection[str], precision: Precision) -> list[_Stage]:
    """Empty if the goal is not reached. In the regions `relaxed`, the equations hold if each is read as a ν."""
    if not least_nests(system):
        return [_Stage({}, relaxed)]
    reached = {name: region if name in assumed else terms.FALSE for name, region in relaxed.items()}
    constant = dict.fromkeys(relaxed, terms.num(0))

    def next_stage(ranking: Ranking, reached: Regions) -> _Stage | None:
        found = invariant_regions(_ranked(system, ranking, reached), relaxed, reached, precision)
        grown = {name: _union(reached[name], found[name]) for name in found if _exceeds(found[name], reached[name])}
        return _Stage(ranking, {**reached, **grown}) if grown else None

    stages = [next_stage(constant, reached) or _Stage(constant, reached)]
    base = stages[0].reached
    rankings = guesses.rankings(system, [relaxed, base], precision.modulus)
    # After the base cases one ranking mostly suffices, and to confirm that is far cheaper than to shrink a region.
    for ranking in rankings:
        if holds(_ranked(system, ranking, base), relaxed, _beyond(relaxed, base, assumed)):
            return [*stages, _Stage(ranking, relaxed)]
    # Plain unfolding is cheap on one counter, and settles a goal about a few values.
    is_narrow = precision is _PLAIN and all(len(each.params) <= 1 for each in system.equations)
    claimed = {name: relaxed[name] for name in assumed}
    for plan, patience in (
        ([constant] * _UNFOLDINGS if is_narrow else [], 1),
        ([*rankings, constant] * _ROUNDS, len(rankings) + 1),
    ):
        stages, idle = stages[:1], 0
        for ranking in plan:
            stage = next_stage(ranking, stages[-1].reached)
            stages, idle = ([*stages, stage], 0) if stage else (stages, idle + 1)
            if holds(system, stages[-1].reached, claimed):
                return stages
            if idle == patience:
                break
    return []


def _beyond(regions: Regions, reached: Regions, assumed: Collection[str]) -> Regions:
    """What is left to prove of the regions."""
    return {
        name: region if name in assumed else terms.and_([region, terms.not_(reached[name])])
        for name, region in regions.items()
    }


def _exceeds(region: Term, other: Term) -> bool:
    return new_solver().satisfiable([region, terms.not_(other)])


def _union(old: Term, new: Term) -> Term:
    return terms.or_([old, new]) if _exceeds(old, new) else new


def _ranked(system: System, ranking: Ranking, reached: Regions) -> System:
    """A ν-formula in which each call within a μ descends, unless it enters the regions `reached`."""
    params = {each.name: data(each.params) for each in system.equations}

    def at(table: Mapping[str, Term], call: Call) -> Term:
        return terms.substitute(table[call[0]], dict(zip(params[call[0]], call[1], strict=True)))

    def condition(nest: Nest, caller: Call, callee: Call) -> Term:
        descent = descends([at(ranking, caller)], [at(ranking, callee)], caller[0] in nest.leaders)
        return terms.or_([at(reached, callee), descent])

    return with_conditions(system, condition)


def _completed(reduced: Reduced, stages: Sequence[_Stage]) -> Reduced:
    params = {each.name: data(each.params) for each in reduced.system.equations}

    def by_stage(name: str, values: Sequence[Term]) -> str:
        result = values[-1]
        for stage, value in reversed(list(zip(stages[:-1], values, strict=False))):
            result = terms.ite(stage.reached[name], value, result)
        return print_term(result, variables=params[name])

    def ranking(name: str) -> list[str]:
        numbers = [terms.num(i) for i in range(len(stages))]
        return [by_stage(name, numbers), by_stage(name, [stage.ranking[name] for stage in stages])]

    rankings = [{name: ranking(name) for name in nest.members} for nest in least_nests(reduced.system)]
    invariants = {name: print_term(region, variables=params[name]) for name, region in stages[-1].reached.items()}
    return reduced.then("rank", rankings=rankings).then("invariants", invariants=invariants)
