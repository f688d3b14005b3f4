"""Proves a first-order formula by regions, which for a μ grow in stages.

Each stage tries one simple ranking, and finds the region from which every call either descends or enters an earlier
stage. So the number of the stage, followed by that stage's ranking, is a ranking for the whole.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations
from math import lcm
from typing import NamedTuple

from hflz.backends.arithmetic.regions import Precision, Regions, holds, invariant_regions, new_solver
from hflz.logic import formulas as f
from hflz.logic.system import Equation, Nest, System
from hflz.passes.rank import Call, data, descends, least_nests, with_conditions
from hflz.passes.steps import Reduced
from hflz_chc import terms
from hflz_chc.engines.cubes import is_arithmetic
from hflz_chc.evidence import Undecided
from hflz_chc.smtlib.printer import print_term
from hflz_chc.terms import INT, Term

_LARGEST_MODULUS = 32
_MOST_RANKINGS = 10
_ROUNDS = 3

_Ranking = Mapping[str, Term]
"""A term over the parameters of each equation."""


class _Stage(NamedTuple):
    """`reached` includes the earlier stages."""

    ranking: _Ranking
    reached: Regions


def without_fixpoints(reduced: Reduced) -> Reduced:
    """A valid formula without equations that implies the given one."""
    system = reduced.system
    for precision in _precisions(system):
        with suppress(Undecided):
            if stages := _stages(system, precision):
                return _completed(reduced, stages)
    raise Undecided("no regions of the shapes tried prove the formula")


def _precisions(system: System) -> list[Precision]:
    """The moduli that the formula mentions come first. The period of a game is often none of them."""
    strides = {abs(each) for each in _strides(system)} - {0, 1}
    moduli = [each for each in (lcm(*strides), *sorted(strides), 2, 3, 4, 5, 6) if 1 < each <= _LARGEST_MODULUS]
    return list(dict.fromkeys([Precision(3, 1), *[Precision(2, each) for each in moduli], Precision(12, 1)]))


def _strides(system: System) -> Iterator[int]:
    parts = system.subformulas()
    arguments = [arg for part in parts if isinstance(part, f.App) for arg in data(part.args) if arg.sort is INT]
    yield from (int(terms.linear((1, each))[1]) for each in arguments if each.op == "+")
    for part in terms.subterms([*arguments, *[each.term for each in parts if isinstance(each, f.Atom)]]):
        if part.op in ("div", "mod", "*") and is_arithmetic(part):
            yield from (arg.data for arg in part.args if arg.op == "const")


def _stages(system: System, precision: Precision) -> list[_Stage] | None:
    nothing = {each.name: terms.FALSE for each in system.equations}
    relaxed = invariant_regions(system, dict.fromkeys(nothing, terms.TRUE), nothing, precision)
    if not holds(system, relaxed):
        return None
    if not least_nests(system):
        return [_Stage({}, relaxed)]
    stages: list[_Stage] = []
    reached: Regions = nothing
    rankings = _rankings(system, precision.modulus)
    idle = 0
    for ranking in rankings * _ROUNDS:
        found = invariant_regions(_ranked(system, ranking, reached), relaxed, reached, precision)
        if grown := [name for name in found if _exceeds(found[name], reached[name])]:
            reached = {**reached, **{name: _union(reached[name], found[name]) for name in grown}}
            stages.append(_Stage(ranking, reached))
            if holds(system, reached):
                return stages
        idle = 0 if grown else idle + 1
        if idle == len(rankings):
            break
    return None


def _exceeds(region: Term, other: Term) -> bool:
    return new_solver().satisfiable([region, terms.not_(other)])


def _union(old: Term, new: Term) -> Term:
    return terms.or_([old, new]) if _exceeds(old, new) else new


def _ranked(system: System, ranking: _Ranking, reached: Regions) -> System:
    params = {each.name: data(each.params) for each in system.equations}

    def at(table: Mapping[str, Term], call: Call) -> Term:
        return terms.substitute(table[call[0]], dict(zip(params[call[0]], call[1], strict=True)))

    def condition(nest: Nest, caller: Call, callee: Call) -> Term:
        descent = descends([at(ranking, caller)], [at(ranking, callee)], caller[0] in nest.leaders)
        return terms.or_([at(reached, callee), descent])

    return with_conditions(system, condition)


def _rankings(system: System, modulus: int) -> list[_Ranking]:
    """The first is constant, and so finds the base cases."""
    choices = {each.name: _measures(each, modulus) for each in system.equations}
    count = min(max(map(len, choices.values())), _MOST_RANKINGS)
    return [{name: each[i % len(each)] for name, each in choices.items()} for i in range(count)]


def _measures(equation: Equation, modulus: int) -> list[Term]:
    """Distances: from zero, from where a comparison changes, and from the next multiple of the modulus."""
    integers = [each for each in data(equation.params) if each.sort is INT]
    atoms = [each.term for each in f.subformulas(equation.body) if isinstance(each, f.Atom)]
    comparisons = [each for each in terms.subterms(atoms) if each.op in ("=", "<=") and each.args[0].sort is INT]
    gaps = [terms.sub(*each.args) for each in comparisons if set(terms.free_variables(each)) <= set(integers)]
    differences = [terms.sub(*pair) for pair in combinations(integers, 2)]
    # Of the gaps of one sum, the first stands for all.
    by_sum = {frozenset(terms.linear((1, each))[0]): each for each in reversed([*gaps, *integers, *differences])}
    sums = [each for each in [*gaps, *integers, *differences] if each in by_sum.values()]
    total = terms.add([terms.num(0), *map(_magnitude, integers)])
    residues = [terms.mod(terms.scale(sign, x), terms.num(modulus)) for x in integers for sign in (-1, 1)]
    return list(dict.fromkeys([terms.num(0), total, *map(_magnitude, sums), *residues]))


def _magnitude(term: Term) -> Term:
    return terms.ite(terms.ge(term, terms.num(0)), term, terms.neg(term))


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
