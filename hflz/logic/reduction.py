"""Substitution and β-reduction.

A large argument that its parameter would copy stays an argument, as a `let`, so formulas cannot explode.
"""

from collections.abc import Mapping, Sequence
from typing import assert_never, cast

from hflz.logic import formulas as f
from hflz.logic.formulas import Argument, Formula, Variable
from hflz.logic.tuning import tuning
from hflz_chc import terms
from hflz_chc.terms import Names, Term


def substitute(formula: Formula, mapping: Mapping[Variable, Argument]) -> Formula:
    """Replace free variables without capture, and reduce the applications that this creates."""
    needed = {name: value for name, value in mapping.items() if name is not value and name in formula.free}
    incoming = frozenset().union(*[f.free_in(value) for value in needed.values()])
    return _substitute(formula, needed, incoming)


def substitute_term(term: Term, mapping: Mapping[Variable, object]) -> Term:
    """`mapping` takes each data variable to a term, whatever it does with the others."""
    return terms.substitute(term, cast(Mapping[Term, Term], mapping))


def _substitute(formula: Formula, mapping: dict[Variable, Argument], incoming: frozenset[Variable]) -> Formula:
    if formula.free.isdisjoint(mapping):
        return formula
    match formula:
        case f.App(head, args):
            new = [
                substitute_term(arg, mapping) if isinstance(arg, Term) else _substitute(arg, mapping, incoming)
                for arg in args
            ]
            return beta(_substitute(head, mapping, incoming), new)
        case f.Atom(term):
            return f.atom(substitute_term(term, mapping))
        case f.Var():
            return cast(Formula, mapping[formula])
        case f.Lambda(params, body):
            bound, body = _under(params, body, mapping, incoming)
            return f.lam(bound, body)
        case f.Quantifier(universal, variable, body):
            bound, body = _under([variable], body, mapping, incoming)
            return f.quantify(universal, cast(list[Term], bound), body)
        case f.Junction() | f.Modal() | f.Ref():
            return f.with_parts(formula, [_substitute(part, mapping, incoming) for part in f.parts(formula)])
    assert_never(formula)


def _under(
    params: Sequence[Variable], body: Formula, mapping: dict[Variable, Argument], incoming: frozenset[Variable]
) -> tuple[list[Variable], Formula]:
    inner = {name: value for name, value in mapping.items() if name not in params and name in body.free}
    clashing = [param for param in params if param in incoming]
    if not clashing:
        return list(params), _substitute(body, inner, incoming)
    names = Names([each.name for each in (*incoming, *body.free, *params)])
    renamed = {param: f.variable(names.fresh(param.name), f.type_of(param)) for param in clashing}
    body = _substitute(body, {**inner, **renamed}, incoming.union(renamed.values()))
    return [renamed.get(param, param) for param in params], body


def beta(head: Formula, args: Sequence[Argument]) -> Formula:
    """Apply `head`, reducing if it is a lambda."""
    head, earlier = f.spine(head)
    args = [*earlier, *args]
    if not isinstance(head, f.Lambda) or not args:
        return f.app(head, args)
    count = min(len(args), len(head.params))
    body = f.lam(head.params[count:], head.body)
    bindings = dict(zip(head.params, args, strict=False))
    shared = {param: arg for param, arg in bindings.items() if is_shared(param, arg, body)}
    if len(shared) == count:
        return f.app(head, args)
    copied = {param: arg for param, arg in bindings.items() if param not in shared}
    return beta(substitute(f.lam(list(shared), body), copied), [*shared.values(), *args[count:]])


def is_shared(param: Variable, arg: Argument, body: Formula) -> bool:
    """Whether the argument stays in a `let`."""
    return not isinstance(arg, Term) and arg.size > tuning().copied_size and _occurrences(param, body) > 1


def _occurrences(variable: Variable, formula: Formula) -> int:
    """0, 1, or 2 for more."""
    count, stack = 0, [formula]
    while stack and count < 2:
        part = stack.pop()
        if variable in part.free:
            count += part is variable
            stack += f.parts(part)
    return count


def unfold(formula: Formula, definitions: Mapping[str, Formula]) -> Formula:
    """Replace equation names by closed formulas, and reduce every application of a lambda."""
    new: dict[Formula, Formula] = {}
    for part in f.subformulas(formula):
        if isinstance(part, f.Ref):
            new[part] = definitions.get(part.name, part)
        elif isinstance(part, f.App):
            new[part] = beta(new[part.head], [arg if isinstance(arg, Term) else new[arg] for arg in part.args])
        else:
            new[part] = f.with_parts(part, [new[inner] for inner in f.parts(part)])
    return new[formula]


def fresh_parameters(formula: Formula, base: str = "a") -> list[Variable]:
    """Variables, none free in `formula`, that make it a proposition when it is applied to them."""
    names = Names(each.name for each in formula.free)
    return [f.variable(names.fresh(base), type) for type in formula.type.params]
