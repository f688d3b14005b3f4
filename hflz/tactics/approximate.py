"""Ever weaker ν-formulas without ∃ that imply a given formula."""

from collections.abc import Iterator

from hflz.logic import formulas as f
from hflz.logic.system import System
from hflz.passes.quantifiers import existentials, scope_of
from hflz.passes.steps import Reduced
from hflz.tactics.simplify import simplify
from hflz_chc import terms
from hflz_chc.smtlib.printer import print_term
from hflz_chc.terms import BOOL, INT, Term

_BOUNDS = [(1, 2), (1, 16), (2, 128), (8, 1024), (64, 1 << 16), (1024, 1 << 32)]
"""Scale and offset."""


def has_least(system: System) -> bool:
    return not all(each.greatest for each in system.equations)


def approximations(reduced: Reduced, first: int) -> Iterator[Reduced]:
    """Starts at the rung `first`. Gives the formula itself if it has no μ and no ∃."""
    seen: set[System] = set()
    for rung in range(first, len(_BOUNDS)):
        result = reduced
        if has_least(result.system):
            result = result.then("bound", scale=_BOUNDS[rung][0], offset=_BOUNDS[rung][1])
        if found := existentials(result.system):
            constants = thresholds(result.system)
            result = result.then("witness", witnesses=[_witnesses(each, rung, constants) for each in found])
        if result.system not in seen:
            seen.add(result.system)
            yield result if result is reduced else simplify(result, quantifiers=False)


def _comparisons(formulas: list[f.Formula]) -> list[Term]:
    parts = terms.subterms([each.term for each in formulas if isinstance(each, f.Atom)], opaque=terms.QUANTIFIERS)
    return [part for part in parts if part.op in ("<=", "=") and part.args[0].sort is INT]


def thresholds(system: System) -> list[int]:
    """The values at which some comparison with a single variable changes, smallest first."""
    found = []
    for comparison in _comparisons(system.subformulas()):
        coefficients, _ = terms.linear((1, comparison.args[0]))
        if len(coefficients) == 1:
            found.append(int(sum(coefficients.values())) * comparison.args[1].data)
    return sorted(dict.fromkeys(found), key=abs)


def _witnesses(quantifier: f.Quantifier, rung: int, constants: list[int]) -> list[str]:
    """The boundaries of the comparisons on the variable; and if it reaches a call, more guesses on each rung."""
    variable, scope = quantifier.variable, scope_of(quantifier)
    if variable.sort is BOOL:
        return ["true", "false"]
    if variable.sort is not INT:
        return [print_term(each, variables=scope) for each in scope if each.sort is variable.sort]
    inside = f.subformulas(quantifier.body)
    candidates: list[Term] = []
    if any(isinstance(part, f.App) and variable in part.free for part in inside):
        candidates += map(terms.num, (0, 1, -1))
        if rung >= 1:
            candidates += [each for each in scope if each.sort is INT][:3]
        if rung >= 2:
            candidates += [terms.num(value + step) for value in (2, -2, *constants[:rung]) for step in (0, 1)]
    candidates += boundaries(quantifier)
    return [print_term(each, variables=scope) for each in dict.fromkeys(candidates or [terms.num(0)])]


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
