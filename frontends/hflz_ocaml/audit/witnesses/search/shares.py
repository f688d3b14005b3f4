"""Divide the budget of a search for witnesses among the functions."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from hflz_ocaml.audit.verdicts.sites import Exposure, Site
from hflz_ocaml.audit.witnesses.search.campaigns import Equipment
from hflz_ocaml.audit.witnesses.search.corpus import Aim

WEIGHT_OF_OVERFLOW, _MOST_WEIGHT = 0.3, 5
_CROWD, _LEAST_STAKE, _MOST_STAKE, _SHARE_OF_FOLLOWER = 6, 3, 12, 0.4
_MOST_SITES = 20
"""A function with more open ones is seldom decided."""

Finders = Mapping[Site, Sequence[str]]
"""The functions that have a witness for each site."""


def shares(equipment: Equipment, aims: Mapping[str, Aim], finders: Finders) -> tuple[dict[str, float], set[str]]:
    """The weights, and the *leaders*: of many functions that lack one site, the simplest gets more and the rest less.

    What it finds is then carried over to them.
    """
    catalogue, lacking, extra = equipment.catalogue, defaultdict[Site, list[str]](list), Counter[str]()
    for name in filter(aims.__contains__, catalogue.names):
        for site in aims[name].open:
            lacking[site].append(name)
    crowded = {site: names for site, names in lacking.items() if len(names) >= _CROWD}
    for site, names in crowded.items():
        for crowd in _crowds(equipment, names, finders.get(site, ())):
            if (stake := int(sum([1 / len(aims[name].open) for name in crowd]))) >= _LEAST_STAKE:
                leader = min(crowd, key=equipment.survey.breadth)
                extra[leader] = min(extra[leader] + stake, _MOST_STAKE)
    weights = {name: _weight(aim, equipment.exposures[name], finders) for name, aim in aims.items()}
    for name, aim in aims.items():
        if name in extra or (aim.open and all(site in crowded for site in aim.open)):
            weights[name] = weights[name] * _SHARE_OF_FOLLOWER + extra[name]
        if len(aim.open) > _MOST_SITES and all(site in crowded for site in aim.open):
            weights[name] *= _SHARE_OF_FOLLOWER
    return weights, set(extra)


def _crowds(equipment: Equipment, names: Sequence[str], finders: Sequence[str]) -> Iterator[Sequence[str]]:
    """A witness is easy to carry to a function with the same parameters."""
    catalogue, alike = equipment.catalogue, defaultdict[object, list[str]](list)
    for name in [*finders, *names]:
        alike[catalogue.taken(name)].append(name)
    yield from [each for each in alike.values() if each[0] not in finders] if finders else [names]


def _weight(aim: Aim, exposure: Exposure, finders: Finders) -> float:
    """A site is likely to be reached if it is a `raise`, or if another function fails there."""
    likely = sum(site in finders or exposure.sites[site].is_deliberate for site in aim.open)
    return min(1 + likely / 3, _MOST_WEIGHT) if aim.open else WEIGHT_OF_OVERFLOW
