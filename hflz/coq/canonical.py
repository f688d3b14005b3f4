"""Normalise formulas up to the names of their variables."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, islice, permutations, product
from typing import NamedTuple, cast

from hflz.logic import formulas as f
from hflz.logic.formulas import Argument, Formula, Variable
from hflz.logic.reduction import substitute_term
from hflz_chc.terms import Term

_MOST_ORDERS = 120


class Canonical(NamedTuple):
    """`originals` are the free variables that were renamed, and `variables` what they became."""

    forms: tuple[Argument | None, ...]
    originals: tuple[Variable, ...]
    variables: tuple[Variable, ...]


def canonical(
    parts: Sequence[Argument | None], prefix: str, fixed: Mapping[Variable, Variable] | None = None
) -> Canonical:
    """Variables are numbered by where they occur. A sum is ordered by their names, so there each order is tried."""
    fixed, places = fixed or {}, dict[Variable, list[int]]()
    free = {each for part in parts if part is not None for each in f.free_in(part)} - fixed.keys()
    for number, leaf in enumerate(each for part in parts for each in _leaves(part, frozenset())):
        for each in leaf & free:
            places.setdefault(each, []).append(number)

    def key(variable: Variable) -> tuple[list[int], str]:
        return places[variable], repr(f.type_of(variable))

    def renamed(order: Sequence[Variable]) -> Canonical:
        new = tuple([f.variable(f"{prefix}{i}", f.type_of(each)) for i, each in enumerate(order)])
        mapping = {**fixed, **dict(zip(order, new, strict=True))}
        return Canonical(tuple([x and _renamed(x, mapping, 0) for x in parts]), tuple(order), new)

    ties = [permutations(group) for _, group in groupby(sorted(free, key=lambda x: (key(x), x.name)), key)]
    forms = [renamed([each for tie in order for each in tie]) for order in islice(product(*ties), _MOST_ORDERS)]
    return min(forms, key=_ranks) if len(forms) > 1 else forms[0]


def _ranks(form: Canonical) -> list[int]:
    parts = f.subformulas(*[each for each in form.forms if each is not None and not isinstance(each, Term)])
    inner = [x for each in parts for x in ([each.term] if isinstance(each, f.Atom) else f.spine(each)[1])]
    return [each.rank for each in (*form.forms, *inner) if isinstance(each, Term)]


def _leaves(part: Argument | None, bound: frozenset[Variable]) -> Iterator[frozenset[Variable]]:
    """The free variables of each comparison, argument and head."""
    match part:
        case Term(op="and" | "or" | "not"):
            inner: Sequence[Argument] = part.args
        case Term() | f.Var():
            inner = ()
            yield f.free_in(part) - bound
        case f.Atom(term):
            inner = [term]
        case f.App(head, args):
            inner = [head, *args]
        case f.Lambda(params, body):
            inner, bound = [body], bound.union(params)
        case f.Quantifier(_, variable, body):
            inner, bound = [body], bound | {variable}
        case _:
            inner = f.parts(part) if part else ()
    for each in inner:
        yield from _leaves(each, bound)


def _renamed(part: Argument, mapping: Mapping[Variable, Variable], depth: int) -> Argument:
    def inside(variables: Sequence[Variable], body: Formula) -> tuple[list[Variable], Formula]:
        new = [f.variable(f"b{depth + i}", f.type_of(each)) for i, each in enumerate(variables)]
        return new, cast(
            Formula, _renamed(body, {**mapping, **dict(zip(variables, new, strict=True))}, depth + len(new))
        )

    match part:
        case Term():
            return substitute_term(part, mapping)
        case f.Var():
            return mapping[part]
        case f.Atom(term):
            return f.atom(substitute_term(term, mapping))
        case f.App(head, args):
            return f.app(cast(Formula, _renamed(head, mapping, depth)), [_renamed(x, mapping, depth) for x in args])
        case f.Lambda(params, body):
            return f.lam(*inside(params, body))
        case f.Quantifier(universal, variable, body):
            variables, body = inside([variable], body)
            return f.quantify(universal, cast(list[Term], variables), body)
    return f.with_parts(part, [cast(Formula, _renamed(each, mapping, depth)) for each in f.parts(part)])
