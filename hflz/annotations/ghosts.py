"""Integer parameters that describe a function parameter, for refinement types to mention.

App f =ν f 0 ∧ App (λy. f (y+m))   called as   App (λy. y ≥ n)
becomes   App depth total seed f =ν f 0 ∧ App (depth+1) (total+m) seed (λy. f (y+m))   called as   App 0 0 n (...)

The seeds are the integers that the innermost closure captured. `depth` counts the closures around that one, and `total`
adds up what they captured.
"""

from collections.abc import Mapping, Sequence

from hflz.logic import formulas as f
from hflz.logic.formulas import Argument, Formula, Variable
from hflz.logic.system import System
from hflz.logic.tuning import tuning
from hflz_chc import terms
from hflz_chc.evidence import Rejected
from hflz_chc.terms import INT, Term

_Ghosts = Mapping[Variable, Sequence[Term]]


def add_ghosts(system: System, positions: Mapping[str, Sequence[int]]) -> System:
    """The ghosts of the parameters at `positions` go before all other parameters."""
    names = system.unused_names()
    ghosts: dict[str, _Ghosts] = {}
    wider, roles = {}, ["depth", "total", *["seed"] * tuning().ghost_seeds]
    for each in system.equations:
        described = [each.params[i] for i in positions.get(each.name, ())]
        if len(set(described)) < len(described) or not all(isinstance(param, f.Var) for param in described):
            raise Rejected("ghosts describe distinct function parameters")
        ghosts[each.name] = {p: [names.variable(f"{p.name}_{role}", INT) for role in roles] for p in described}
        added = [ghost for group in ghosts[each.name].values() for ghost in group]
        wider[each.name] = each._replace(params=(*added, *each.params))

    def rewrite(formula: Formula, own: _Ghosts) -> Formula:
        head, args = f.spine(formula)
        if not isinstance(head, f.Ref):
            return f.with_parts(formula, [rewrite(part, own) for part in f.parts(formula)])
        given = [args[i] if 0 <= i < len(args) else f.TRUE for i in positions.get(head.name, ())]
        values = [value for closure in given for value in _describe(closure, own)]
        return f.app(wider[head.name].ref, [*values, *[x if isinstance(x, Term) else rewrite(x, own) for x in args]])

    equations = tuple([each._replace(body=rewrite(each.body, ghosts[each.name])) for each in wider.values()])
    return System(rewrite(system.goal, {}), equations, system.lts)


def _describe(closure: Argument, own: _Ghosts) -> Sequence[Term]:
    free = f.free_in(closure)
    captured = sorted([each for each in free if isinstance(each, Term) and each.sort is INT], key=lambda v: v.name)
    for param, group in own.items():
        if closure is param:
            return group
        if param in free:
            depth, total, *seeds = group
            return [terms.add([depth, terms.num(1)]), terms.add([total, *captured]), *seeds]
    zeros = [terms.num(0)] * (2 + tuning().ghost_seeds)
    return [*zeros[:2], *captured, *zeros][: len(zeros)]
