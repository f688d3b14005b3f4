"""The moduli and the rankings that the search for regions tries, the likeliest first."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from math import lcm

from hflz.backends.arithmetic.regions import Regions
from hflz.logic import formulas as f
from hflz.logic.system import Equation, System
from hflz.passes.rank import data
from hflz_chc import terms
from hflz_chc.terms import INT, Term, magnitude
from hflz_chc.terms.arithmetic import order

_LARGEST_MODULUS = 32
_MOST_RANKINGS = 10

Ranking = Mapping[str, Term]
"""A term over the parameters of each equation."""


def moduli(system: System, regions: Regions) -> list[int]:
    """The `regions` are what an attempt without a modulus has found."""
    periods = [period for each in regions.values() for period in _periods(each)]
    strides = {abs(each) for each in _strides(system)} - {0, 1}
    found = (*periods, lcm(*strides), *sorted(strides), 2, 3, 4)
    return list(dict.fromkeys(each for each in found if 1 < each <= _LARGEST_MODULUS))


def _periods(region: Term) -> list[int]:
    """The distances at which the borders of a region most often recur. The rules of a game do not show them."""
    distances = Counter(high - low for each in _borders([region]).values() for low, high in combinations(each, 2))
    recurring = [each for each in distances if each > 1 and distances[each] > 1]
    return sorted(recurring, key=lambda each: (-distances[each], each))[:2]


def _borders(conditions: Sequence[Term]) -> dict[Term, list[int]]:
    """For each sum that is compared, the values at which it is equal to a constant or just below a bound, in order."""
    found: dict[Term, set[int]] = {}
    for part in terms.subterms(conditions):
        if part.op in ("<=", "=") and part.args[0].sort is INT:
            coefficients, _ = terms.linear((1, part.args[0]))
            total, value = (part if coefficients[min(coefficients, key=order)] > 0 else terms.not_(part)).args
            found.setdefault(total, set()).add(value.data)
    return {total: sorted(values) for total, values in found.items()}


def _strides(system: System) -> Iterator[int]:
    parts = system.subformulas()
    arguments = [arg for part in parts if isinstance(part, f.App) for arg in data(part.args) if arg.sort is INT]
    yield from (int(terms.linear((1, each))[1]) for each in arguments if each.op == "+")
    for part in terms.subterms([*arguments, *[each.term for each in parts if isinstance(each, f.Atom)]]):
        if part.op in ("div", "mod", "*") and part.sort is INT:
            yield from (arg.data for arg in part.args if arg.op == "const")


def rankings(system: System, known: Sequence[Regions], modulus: int) -> list[Ranking]:
    choices = {e.name: _measures(e, [each[e.name] for each in known], modulus) for e in system.equations}
    count = min(max(map(len, choices.values())), _MOST_RANKINGS)
    return [{name: each[i % len(each)] for name, each in choices.items()} for i in range(count)]


def _measures(equation: Equation, regions: Sequence[Term], modulus: int) -> list[Term]:
    """Distances: from the outermost borders, from zero, between parameters, and from a multiple of the modulus."""
    integers = [each for each in data(equation.params) if each.sort is INT]
    atoms = [each.term for each in f.subformulas(equation.body) if isinstance(each, f.Atom)]
    borders = _borders([*atoms, *regions])
    for total in *integers, *[terms.sub(*pair) for pair in combinations(integers, 2)]:
        if terms.neg(total) not in borders:
            borders.setdefault(total, [0])
    gaps = [
        magnitude(terms.sub(total, terms.num(value)))
        for total, values in borders.items()
        for value in ([values[0]] if values[-1] - values[0] <= 3 else [values[0], values[-1]])
        if set(terms.linear((1, total))[0]) <= set(integers)
    ]
    size = terms.add([terms.num(0), *map(magnitude, integers)])
    residues = [terms.mod(terms.scale(sign, x), terms.num(modulus)) for x in integers for sign in (-1, 1)]
    return list(dict.fromkeys([*gaps[:3], size, *gaps[3:], *(residues if modulus > 1 else [])]))
