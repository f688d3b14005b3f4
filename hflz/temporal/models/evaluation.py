"""The solutions of a constraint that has finitely many."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction

from hflz.temporal.models.quantifiers import boundary
from hflz.temporal.models.types import Value
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.terms import BOOL, INT, Term

Values = tuple[Value, ...]

Guess = Callable[[Term, Value | None, Value | None], Iterable[Value]]
"""Some values for a variable that has too many, given its lower and upper bound."""

_WIDEST = 2000


def assignment(variables: Sequence[Term], values: Sequence[Value]) -> dict[Term, Term]:
    return {variable: terms.constant(value, variable.sort) for variable, value in zip(variables, values, strict=True)}


def no_guess(variable: Term, low: Value | None, high: Value | None) -> Iterable[Value]:
    raise Undecided(f"`{variable.name}` has too many values to list")


def solutions(constraint: Term, variables: Sequence[Term], guess: Guess = no_guess) -> Iterator[Values]:
    """All of them, unless `guess` is asked. The constraint has no other variables."""
    stack: list[Iterator[tuple[Term, dict[Term, Term]]]] = [iter([(constraint, {})])]
    while stack:
        if (found := next(stack[-1], None)) is None:
            stack.pop()
        elif found[0] is not terms.FALSE:
            if unknown := [each for each in variables if each not in found[1]]:
                stack.append(_cases(*found, unknown, guess))
            elif found[0] is terms.TRUE:
                yield tuple([found[1][each].data for each in variables])


def has_obvious_solution(constraint: Term, variables: Sequence[Term]) -> bool:
    """Whether it holds once the variables that are forced have their values, and each other one a plain value."""
    forced, lows, highs = limits(constraint)
    while forced:
        forced, lows, highs = limits(constraint := terms.substitute(constraint, forced))
    values = [_plain_value(each, lows.get(each), highs.get(each)) for each in variables]
    return terms.substitute(constraint, assignment(variables, values)) is terms.TRUE


def _plain_value(variable: Term, low: Value | None, high: Value | None) -> Value:
    """The bounds of a real may be strict."""
    if low is None:
        return 0 if high is None else high - 1
    if variable.sort is INT:
        return low
    return low + 1 if high is None else Fraction(low + high) / 2


def limits(constraint: Term) -> tuple[dict[Term, Term], dict[Term, Value], dict[Term, Value]]:
    """The values, lower bounds and upper bounds that its conjuncts state of single variables."""
    forced: dict[Term, Term] = {}
    lows: dict[Term, Value] = {}
    highs: dict[Term, Value] = {}
    for fact in terms.conjuncts(constraint):
        if len(free := terms.free_variables(fact)) != 1:
            continue
        if fact in (free[0], terms.not_(free[0]) if free[0].sort is BOOL else None):
            forced[free[0]] = terms.boolean(fact is free[0])
        elif (found := boundary(free[0], fact)) is not None and fact.op == "=":
            forced[free[0]] = found[0]
        elif found is not None:
            (highs if found[1] else lows)[free[0]] = found[0].data
    return forced, lows, highs


def _cases(
    constraint: Term, known: dict[Term, Term], unknown: Sequence[Term], guess: Guess
) -> Iterator[tuple[Term, dict[Term, Term]]]:
    """Sets the variables that are forced, or else splits on the one with the fewest values."""
    forced, lows, highs = limits(constraint)
    options = [forced]
    if not forced:
        ranges = {each: range(2) for each in unknown if each.sort is BOOL}
        for each in unknown:
            if each.sort is INT and each in lows and each in highs and highs[each] - lows[each] < _WIDEST:
                ranges[each] = range(int(lows[each]), int(highs[each]) + 1)
        chosen = min(ranges, key=lambda each: len(ranges[each]), default=unknown[0])
        values = ranges[chosen] if chosen in ranges else guess(chosen, lows.get(chosen), highs.get(chosen))
        options = [assignment([chosen], [value]) for value in values]
    for option in options:
        yield terms.substitute(constraint, option), known | option
