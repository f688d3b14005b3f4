"""Exact steps that make a formula first-order, and remove as much of its recursion as they can."""

from hflz.logic import formulas as f
from hflz.logic.system import System
from hflz.passes.iterate import closed_forms
from hflz.passes.shift import as_shift
from hflz.passes.steps import Reduced
from hflz.tactics.approximate import has_least
from hflz.tactics.closures import specialised
from hflz.tactics.simplify import simplify


def prepared(reduced: Reduced, *, closed: bool) -> Reduced | None:
    """The formula with equations over data alone or, if `closed`, without recursion; `None` if there is none."""
    if closed and not reduced.system.nests():
        return reduced
    reduced = _lowered(reduced)
    if not closed:
        return reduced if reduced.system.takes_only_data else None
    reduced = _iterated(reduced)
    return None if reduced.system.nests() else reduced


def _lowered(reduced: Reduced) -> Reduced:
    """The formula without function parameters, if shifting and specialising can remove them. Else as it was."""
    if reduced.system.takes_only_data:
        return reduced
    result = reduced
    for name, position in _shifted_positions(reduced.system):
        result = result.then("shift", name=name, position=position)
    result = _iterated(result) if has_least(result.system) and has_least(_dual(result).system) else result
    if not has_least(result.system):
        result = specialised(result)
    elif not has_least(_dual(result).system):
        result = _dual(specialised(_dual(result)))
    return result if result.system.takes_only_data else reduced


def _iterated(reduced: Reduced) -> Reduced:
    """The formula with closed forms for the equations that have one."""
    reduced = reduced.then("one-point").then("tidy")
    while names := list(closed_forms(reduced.system)):
        reduced = simplify(reduced.then("iterate", names=names))
    return reduced


def _dual(reduced: Reduced) -> Reduced:
    return reduced.then("dual").then("tidy")


def _shifted_positions(system: System) -> list[tuple[str, int]]:
    calls = [part for part in system.subformulas() if isinstance(part, f.App)]
    found = [
        (call.head.name, i)
        for call in calls
        for i, arg in enumerate(call.args)
        if isinstance(call.head, f.Ref) and as_shift(arg)
    ]
    # A shift puts a new parameter first, so each equation gets only one.
    return list(dict(found).items())
