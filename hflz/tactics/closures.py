"""Which function parameters to specialise away."""

from hflz.logic import formulas as f
from hflz.logic.system import System
from hflz.passes.specialise import only_kind
from hflz.passes.steps import Reduced
from hflz.tactics.simplify import simplify
from hflz_chc.evidence import Undecided
from hflz_chc.support.graphs import components

_Position = tuple[str, int]
_GROWTH = 8


def copying_limit(system: System) -> int:
    return 1000 + _GROWTH * (system.goal.size + sum(each.body.size for each in system.equations))


def specialised(reduced: Reduced) -> Reduced:
    """With a copy of each equation for the closures that it gets, unless they are too many, or μ and ν both occur."""
    positions = bounded_positions(reduced.system)
    if not positions or only_kind(reduced.system) is None:
        return reduced
    try:
        copied = reduced.then("specialise", positions=positions, limit=copying_limit(reduced.system))
    except Undecided:
        return reduced
    return (
        reduced
        if set(copied.system.equations) == set(reduced.system.equations)
        else simplify(copied, quantifiers=False)
    )


def bounded_positions(system: System) -> dict[str, list[int]]:
    """Those that never receive a closure built around their own earlier value."""
    flows: dict[_Position, list[_Position]] = {
        (each.name, i): []
        for each in system.equations
        for i, param in enumerate(each.params)
        if isinstance(param, f.Var)
    }
    wrapped: list[tuple[_Position, _Position]] = []
    for each in system.equations:
        functions = {param: (each.name, i) for i, param in enumerate(each.params) if isinstance(param, f.Var)}
        for part in f.subformulas(each.body) if functions else ():
            if isinstance(part, f.App) and isinstance(part.head, f.Ref):
                for i, arg in enumerate(part.args):
                    for param, source in functions.items():
                        if param in f.free_in(arg):
                            flows[source].append((part.head.name, i))
                            if arg is not param:
                                wrapped.append((source, (part.head.name, i)))
    group = {position: number for number, members in enumerate(components(flows)) for position in members}
    growing = {group[source] for source, target in wrapped if group[source] == group[target]}
    positions: dict[str, list[int]] = {}
    for name, i in flows:
        if group[name, i] not in growing:
            positions.setdefault(name, []).append(i)
    return positions
