"""Replace equations by their definitions, and drop unused parameters."""

from collections.abc import Mapping, Sequence

from hflz.logic import formulas as f
from hflz.logic.formulas import Formula
from hflz.logic.reduction import fresh_parameters, unfold
from hflz.logic.system import Equation, System, mentioned
from hflz_chc.evidence import Rejected


def inline(system: System, names: Sequence[str]) -> System:
    """Each of `names` may mention only those before it. See `outermost_only` for which may be named."""
    chosen = set(names)
    if not chosen.isdisjoint(outermost_only(system)):
        raise Rejected("an equation that decides the priority of a cycle cannot be inlined")
    by_name = {each.name: each for each in system.equations}
    definitions: dict[str, Formula] = {}
    for name in names:
        if any(other in chosen and other not in definitions for other in mentioned(by_name[name].body)):
            raise Rejected(f"{name} is inlined before an equation that it mentions")
        definitions[name] = unfold(by_name[name].definition, definitions)
    rest = system._replace(equations=tuple(each for each in system.equations if each.name not in chosen))
    return rest.map_bodies(lambda body: unfold(body, definitions))


def outermost_only(system: System) -> set[str]:
    """The equations that have to stay, because a cycle through them would change its kind without them.

    These are the leaders of a nest that also holds the other kind. Any other equation is, on each cycle through it,
    either further in than a leader that stays, or in a nest of one kind, where the order of equations is immaterial.
    """
    greatest = {each.name: each.greatest for each in system.equations}
    if len(set(greatest.values())) < 2:
        return set()
    return {name for nest in system.nests() if len(nest.leaders) < len(nest.members) for name in nest.leaders}


def drop_parameters(system: System, positions: Mapping[str, Sequence[int]]) -> System:
    """The parameters may occur only in arguments that are dropped too."""

    def kept(each: Equation) -> list[int]:
        return [i for i in range(len(each.params)) if i not in positions.get(each.name, ())]

    smaller = [each._replace(params=tuple(each.params[i] for i in kept(each))) for each in system.equations]
    wrappers: dict[str, Formula] = {}
    for old, new in zip(system.equations, smaller, strict=True):
        if old.name in positions:
            params = fresh_parameters(old.ref)
            wrappers[old.name] = f.lam(params, f.app(new.ref, [params[i] for i in kept(old)]))
    result = system._replace(equations=tuple(smaller)).map_bodies(lambda body: unfold(body, wrappers))
    for old, new in zip(system.equations, result.equations, strict=True):
        visible = {param: i for i, param in enumerate(old.params)}
        if any(visible[used] in positions.get(old.name, ()) for used in new.body.free):
            raise Rejected(f"{old.name} uses a parameter that is dropped")
    return result
