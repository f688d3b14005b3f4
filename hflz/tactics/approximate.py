"""A ladder of ν-formulas without ∃, each of which implies a given formula. See docs/internals/liveness.md."""

from collections.abc import Iterator
from itertools import islice, product
from typing import Literal, NamedTuple

from hflz.logic import formulas as f
from hflz.logic.system import System
from hflz.logic.types import PredicateType
from hflz.passes.quantifiers import existentials, scope_of
from hflz.passes.steps import Reduced
from hflz.tactics.closures import specialised
from hflz.tactics.simplify import simplify
from hflz_chc import terms
from hflz_chc.smtlib.printer import print_term
from hflz_chc.terms import BOOL, INT, Sort, Term

_MOST_VALUES = 4


class _Rung(NamedTuple):
    """The offset grows by `constants` times the formula's largest one. More `guesses` give an ∃ more instances.

    Simplifying drops the sizes that no bound reads, though a typing may need them to relate two closures. So `sizes`
    can be `kept`, by not simplifying, or `renewed` once the closures have been specialised.
    """

    scale: int
    offset: int
    constants: int
    counters: int
    guesses: int
    sizes: Literal["dropped", "kept", "renewed"] = "dropped"


_RUNGS = [
    _Rung(scale=1, offset=2, constants=0, counters=1, guesses=0),
    _Rung(scale=2, offset=4, constants=2, counters=1, guesses=1, sizes="kept"),
    _Rung(scale=2, offset=4, constants=2, counters=1, guesses=1, sizes="renewed"),
    _Rung(scale=1, offset=2, constants=0, counters=2, guesses=1),
    _Rung(scale=2, offset=128, constants=2, counters=1, guesses=2),
    _Rung(scale=4, offset=16, constants=4, counters=2, guesses=3, sizes="renewed"),
    _Rung(scale=16, offset=1024, constants=16, counters=1, guesses=3),
    _Rung(scale=4, offset=16, constants=4, counters=3, guesses=4),
    _Rung(scale=1024, offset=1 << 32, constants=1024, counters=2, guesses=5),
]
"""The rows of the schedule name these by position."""


def has_least(system: System) -> bool:
    return not all(each.greatest for each in system.equations)


def approximations(reduced: Reduced, first: int) -> Iterator[Reduced]:
    """Starts at the rung `first`. Gives the formula itself if it has no μ and no ∃."""
    seen: set[System] = set()
    for rung in _RUNGS[first:]:
        result = _approximation(reduced, rung)
        if result.system not in seen:
            seen.add(result.system)
            yield result


def _approximation(reduced: Reduced, rung: _Rung) -> Reduced:
    result = reduced
    if has_least(result.system):
        offset = rung.offset + rung.constants * _largest_constant(result.system)
        result = sized(result).then("bound", scale=rung.scale, offset=offset, counters=rung.counters)
    if found := existentials(result.system):
        constants = thresholds(result.system)
        result = result.then("witness", witnesses=[_witnesses(each, rung.guesses, constants) for each in found])
    if result is reduced:
        return reduced
    if rung.sizes == "kept" and any(each["step"] == "sizes" for each in result.steps):
        return result.then("tidy")
    result = simplify(result, quantifiers=False)
    return sized(specialised(result)) if rung.sizes == "renewed" else result


def _largest_constant(system: System) -> int:
    return max([abs(each.args[1].data) for each in _comparisons(system.subformulas())], default=0)


def with_large_witnesses(reduced: Reduced) -> Reduced:
    """Each ∃ with integers in its scope gets a value above them all, which suits "f takes ever larger values"."""
    margin, witnesses = terms.num(_largest_constant(reduced.system) + 1), []
    for each in existentials(reduced.system):
        scope = scope_of(each)
        sizes = [terms.magnitude(x) for x in scope if x.sort is each.variable.sort is INT]
        witnesses.append(
            [print_term(terms.add([margin, *sizes]), variables=scope)] if sizes else _witnesses(each, 0, [])
        )
    return reduced.then("witness", witnesses=witnesses)


def sized(reduced: Reduced) -> Reduced:
    """Gives sizes to the functions that are data. A continuation's size would only burden the invariants."""
    types = {param for part in reduced.system.subformulas() for param in part.type.params}
    chosen = sorted(repr(each) for each in types if isinstance(each, PredicateType) and _is_value(each))
    return reduced.then("sizes", types=chosen) if chosen else reduced


def _is_value(type: PredicateType) -> bool:
    """In continuation-passing style a function takes a continuation last, and a continuation takes a value last."""
    last = type.params[-1] if type.params else None
    return isinstance(last, PredicateType) and not _is_value(last)


def _comparisons(formulas: list[f.Formula]) -> list[Term]:
    parts = terms.subterms([each.term for each in formulas if isinstance(each, f.Atom)], opaque=terms.QUANTIFIERS)
    return [part for part in parts if part.op in ("<=", "=") and part.args[0].sort is INT]


def thresholds(system: System, *, of_arguments: bool = False) -> list[int]:
    """The values at which some comparison with a single variable changes, smallest first.

    `of_arguments` leaves out the ∀-variables that reach no call, such as a character that is read and tested.
    """
    found = []
    for body in system.goal, *[each.body for each in system.equations]:
        parts = f.subformulas(body)
        passed = [arg for part in parts if isinstance(part, f.App) for arg in part.args if isinstance(arg, Term)]
        chosen = {part.variable for part in parts if isinstance(part, f.Quantifier) and part.universal and of_arguments}
        ignored = chosen.difference(terms.free_variables(*passed), body.free)
        for comparison in _comparisons(parts):
            coefficients, _ = terms.linear((1, comparison.args[0]))
            if len(coefficients) == 1 and ignored.isdisjoint(coefficients):
                found.append(int(sum(coefficients.values())) * comparison.args[1].data)
    return sorted(dict.fromkeys(found), key=abs)


def _witnesses(quantifier: f.Quantifier, guesses: int, constants: list[int]) -> list[str]:
    """The boundaries of the comparisons on the variable; and if it reaches a call, others as `guesses` allows."""
    variable, scope = quantifier.variable, scope_of(quantifier)
    if variable.sort is BOOL:
        return ["true", "false"]
    if variable.sort is not INT:
        values = (
            _small_values(variable.sort, 1 + guesses) if variable.sort.group and not variable.sort.is_opaque else []
        )
        return [print_term(each, variables=scope) for each in (*scope, *values) if each.sort is variable.sort]
    inside = f.subformulas(quantifier.body)
    candidates: list[Term] = []
    if any(isinstance(part, f.App) and variable in part.free for part in inside):
        candidates += map(terms.num, (0, 1, -1))
        if guesses >= 1:
            candidates += [each for each in scope if each.sort is INT][:3]
        if guesses >= 2:
            candidates += [terms.num(value + step) for value in (2, -2, *constants[:guesses]) for step in (0, 1)]
    candidates += boundaries(quantifier)
    return [print_term(each, variables=scope) for each in dict.fromkeys(candidates or [terms.num(0)])]


def _small_values(sort: Sort, depth: int) -> list[Term]:
    """The first few that nest constructors no deeper than this."""
    if not sort.group:
        return {INT: [terms.num(0)], BOOL: [terms.FALSE]}.get(sort, [])
    values = [
        terms.construct(sort, name, chosen)
        for name, fields in (sort.constructors if depth else ())
        for chosen in islice(product(*[_small_values(each, depth - 1) for _, each in fields]), _MOST_VALUES)
    ]
    return sorted(values, key=lambda value: value.size)[:_MOST_VALUES]


def boundaries(quantifier: f.Quantifier) -> list[Term]:
    """The values of an integer variable at which a comparison changes, as terms over the scope of its quantifier."""
    variable, scope = quantifier.variable, scope_of(quantifier)
    candidates: list[Term] = []
    for comparison in _comparisons(f.subformulas(quantifier.body)):
        coefficients, constant = terms.linear((1, comparison.args[0]), (-1, comparison.args[1]))
        sign = coefficients.pop(variable, 0)
        rest = terms.from_linear(coefficients, constant, INT)
        if sign and set(terms.free_variables(rest)) <= set(scope):
            boundary = terms.div(terms.neg(rest), terms.num(sign))
            steps = (0, 1, -1) if comparison.op == "=" else (0,)
            candidates += [terms.add([boundary, terms.num(step)]) for step in steps]
    return candidates
