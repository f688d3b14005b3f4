"""More precise forms of a ν-formula that has no typing. `blamed` names the equations on the failed derivation."""

from collections.abc import Collection
from contextlib import suppress

from hflz.logic import formulas as f
from hflz.passes.steps import Reduced
from hflz.tactics.closures import copying_limit
from hflz_chc.evidence import Undecided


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
