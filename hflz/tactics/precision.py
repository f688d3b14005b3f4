"""More precise forms of a ν-formula that has no typing. `blamed` names the equations on the failed derivation."""

from collections.abc import Collection
from contextlib import suppress

from hflz.logic import formulas as f
from hflz.passes.specialise import copying_limit
from hflz.passes.steps import Reduced
from hflz_chc.evidence import Undecided
from hflz_chc.support.graphs import components
from hflz_chc.terms import INT, Term

_MOST_CARRIED = 5


def copied(reduced: Reduced, blamed: Collection[str]) -> Reduced:
    """Copies all the blamed equations; or, if that is too much, those that take functions."""
    suspects = [each for each in reduced.system.equations if each.name in blamed]
    for order in 0, 1, 2:
        names = [each.name for each in suspects if each.ref.type.order > order]
        with suppress(Undecided):
            return reduced.then("copy", names=names, limit=copying_limit(reduced.system))
    return reduced


def with_ghosts(reduced: Reduced, blamed: Collection[str], *, continuations: bool) -> Reduced:
    """The last of several function parameters is taken for a continuation, which seldom needs ghosts."""
    positions = {}
    for each in reduced.system.equations:
        functions = [i for i, param in enumerate(each.params) if isinstance(param, f.Var)]
        if functions and each.name in blamed:
            positions[each.name] = functions if continuations else functions[:-1] or functions
    return reduced.then("ghosts", positions=positions)


def with_context(reduced: Reduced) -> Reduced:
    """An equation that handles tables or functions carries the integers that its callers' continuations still use."""
    system = reduced.system
    bodies = {"": system.goal, **{each.name: each.body for each in system.equations}}
    calls = system.calls()
    group = {name: tuple(members) for members in components(calls) for name in members}
    wanted: dict[tuple[str, ...], dict[tuple[str, str], None]] = {}
    for caller in "", *reversed(group):
        inherited = wanted.get(group.get(caller, ()), {})
        for part in f.subformulas(bodies[caller]):
            head, args = f.spine(part)
            if isinstance(head, f.Ref) and head.type.order > 2 and group[head.name] != group.get(caller):
                live = {each for arg in args if not isinstance(arg, Term) for each in arg.free}
                integers = sorted(each.name for each in live if isinstance(each, Term) and each.sort is INT)
                wanted.setdefault(group[head.name], {}).update({(caller, name): None for name in integers} | inherited)
    variables = {name: [*map(list, found)][:_MOST_CARRIED] for key, found in wanted.items() for name in key if found}
    return reduced.then("carry", variables=variables) if variables else reduced
