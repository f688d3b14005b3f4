"""Give each use of an equation a copy of its own, so that each can have another refinement type.

Map f xs (λys. Map f ys k)    becomes    Map f xs (λys. Map_1 f ys k)

The body of a copy is that of its original, except that names are replaced by those of their copies. So both systems
have the same infinite unfolding, which decides their value if every fixpoint is ν.
"""

from collections.abc import Mapping, Sequence

from hflz.logic import formulas as f
from hflz.logic.formulas import Formula
from hflz.logic.system import Equation, System
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.terms import Names


def copy_uses(system: System, names: Sequence[str], limit: int) -> System:
    """A recursive call stays with the copy that it is in. Gives up when the copies exceed `limit` nodes."""
    return copies_of_uses(system, names, limit)[0]


def copies_of_uses(system: System, names: Sequence[str], limit: int) -> tuple[System, dict[str, str]]:
    """With the original of each equation."""
    if not all(each.greatest for each in system.equations):
        raise Rejected("only in a system without μ can equations be copied")
    originals, chosen = {each.name: each for each in system.equations}, set(names)
    supply, room = Names(originals), limit
    copied: dict[str, str] = {}
    pending: list[tuple[Equation, Mapping[str, f.Ref]]] = []

    def rewrite(formula: Formula, enclosing: Mapping[str, f.Ref]) -> Formula:
        nonlocal room
        if not isinstance(formula, f.Ref):
            return f.with_parts(formula, [rewrite(part, enclosing) for part in f.parts(formula)])
        name, each = formula.name, originals[formula.name]
        if name in enclosing:
            return enclosing[name]
        if name in copied:
            if name not in chosen:
                return formula
            each, room = each._replace(name=supply.fresh(name)), room - each.body.size
            if room < 0:
                raise Undecided("copying makes the formula too large")
        copied[each.name] = name
        pending.append((each, {**enclosing, name: each.ref} if name in chosen else enclosing))
        return each.ref

    goal, equations = rewrite(system.goal, {}), []
    while pending:
        each, enclosing = pending.pop()
        equations.append(each._replace(body=rewrite(each.body, enclosing)))
    is_changed = any(copy != name for copy, name in copied.items())
    return System(goal, tuple(equations), system.lts) if is_changed else system, copied
