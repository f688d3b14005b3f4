"""Integer parameters that only carry the values of a caller's variables, for refinement types to mention.

    Rev l k =ν ... Rev (l-1) ...    called as    ∀n. ... Rev l (λr. ... n ...)
    becomes    Rev n' l k =ν ... Rev n' (l-1) ...    called as    ∀n. ... Rev n l (λr. ... n ...)

Then the type of `Rev` can say that all elements stay below `n`.
"""

from collections.abc import Mapping, Sequence

from hflz.logic import formulas as f
from hflz.logic.formulas import Formula, Variable
from hflz.logic.system import System
from hflz_chc import terms
from hflz_chc.terms import INT, Term

Origin = tuple[str, str]
"""An equation, or the empty string for the goal, and the name of a variable that it binds."""


def carry(system: System, variables: Mapping[str, Sequence[Sequence[str]]]) -> System:
    """Each equation first takes the `variables` listed for it. A call from where one is not known passes 0."""
    names = system.unused_names()
    added = {
        each.name: {(owner, name): names.variable("outer", INT) for owner, name in variables.get(each.name, ())}
        for each in system.equations
    }
    wider = {each.name: each._replace(params=(*added[each.name].values(), *each.params)) for each in system.equations}

    def rewrite(formula: Formula, owner: str, known: Mapping[Origin, Term]) -> Formula:
        head, args = f.spine(formula)
        if isinstance(head, f.Ref):
            values = [known.get(origin, terms.num(0)) for origin in added[head.name]]
            given = [arg if isinstance(arg, Term) else rewrite(arg, owner, known) for arg in args]
            return f.app(wider[head.name].ref, [*values, *given])
        if isinstance(formula, f.Lambda | f.Quantifier):
            known = _with(known, owner, formula.params if isinstance(formula, f.Lambda) else [formula.variable])
        return f.with_parts(formula, [rewrite(part, owner, known) for part in f.parts(formula)])

    equations = [
        wider[each.name]._replace(body=rewrite(each.body, each.name, _with(added[each.name], each.name, each.params)))
        for each in system.equations
    ]
    return System(rewrite(system.goal, "", {}), tuple(equations), system.lts)


def _with(known: Mapping[Origin, Term], owner: str, bound: Sequence[Variable]) -> Mapping[Origin, Term]:
    return {**known, **{(owner, each.name): each for each in bound if isinstance(each, Term) and each.sort is INT}}
