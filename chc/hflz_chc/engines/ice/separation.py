"""The search for a short cube around one sample that avoids a set of others."""

from typing import NamedTuple

from hflz_chc.engines.ice.table import MINED, Cube, Table, shortened

_BEAM = 4
_PENALTY = 0.3


class Language(NamedTuple):
    """Cubes of up to `width` literals that cost at most `ceiling`; or of `local` ones beside the control arguments."""

    ceiling: int
    width: int
    local: int


class _Option(NamedTuple):
    cost: int
    cube: Cube
    inside: int


def separating_cube(table: Table, sample: int, avoided: int, wanted: int, language: Language) -> Cube | None:
    """Among the shortest that are found, a cheap one that holds many of the `wanted` samples and few others."""
    literals = []
    for i, (mask, cost) in enumerate(zip(table.masks, table.costs, strict=True)):
        if not mask & sample:
            i, mask = ~i, table.everything ^ mask
        elif cost > MINED and i in table.equations:
            cost += 1  # Numbers in Z3's models are often equal by accident.
        if cost <= language.ceiling and mask & avoided != avoided:
            literals.append(_Option(cost, (i,), mask))
    cube = _search(_Option(0, (), table.everything), literals, language.width, avoided, wanted)
    if cube is None and language.width >= 2:
        cube = _pair(literals, avoided, wanted)
    if cube is None and table.control:
        place = tuple(
            i if table.masks[i] & sample else ~i
            for i in table.control
            if table.masks[i] & sample or i not in table.equations
        )
        cube = _search(_Option(0, place, table.inside(place)), literals, language.local, avoided, wanted)
    return None if cube is None else shortened(cube, lambda shorter: not table.inside(shorter) & avoided)


def _search(start: _Option, literals: list[_Option], width: int, avoided: int, wanted: int) -> Cube | None:
    """A beam search for up to `width` more literals."""
    if not start.inside & avoided:
        return start.cube
    beam = [start]
    for remaining in reversed(range(width)):
        finished = [
            _Option(spent + cost, cube + literal, inside & mask)
            for spent, cube, inside in beam
            for left in [inside & avoided]
            for cost, literal, mask in literals
            if not left & mask
        ]
        if finished:
            return _best(finished, wanted)
        scored = [
            ((rest.bit_count() + 1) * (1 + _PENALTY * (spent + cost)), spent + cost, cube + literal, inside & mask)
            for spent, cube, inside in (beam if remaining else ())
            for left in [inside & avoided]
            for cost, literal, mask in literals
            if (rest := left & mask) != left
        ]
        distinct: dict[int, _Option] = {}
        for _, cost, longer, inside in sorted(scored):
            distinct.setdefault(inside & avoided, _Option(cost, longer, inside))
            if len(distinct) == _BEAM:
                break
        beam = list(distinct.values())
    return None


def _pair(literals: list[_Option], avoided: int, wanted: int) -> Cube | None:
    """The beam can miss a pair. One of its literals must rule out half of the samples, which leaves few to try."""
    half = avoided.bit_count() // 2
    pairs = [
        _Option(first.cost + cost, first.cube + literal, first.inside & mask)
        for first in literals
        if (left := first.inside & avoided).bit_count() <= half
        for cost, literal, mask in literals
        if not left & mask
    ]
    return _best(pairs, wanted) if pairs else None


def _best(options: list[_Option], wanted: int) -> Cube:
    return max(options, key=lambda option: _merit(option, wanted)).cube


def _merit(option: _Option, wanted: int) -> float:
    hits = (option.inside & wanted).bit_count()
    return (hits + 1) / (option.inside.bit_count() - hits + 1) / (1 + _PENALTY * option.cost)
