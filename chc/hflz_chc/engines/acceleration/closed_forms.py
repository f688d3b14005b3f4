"""Accelerate a loop: under-approximate any number of its rounds by one step.

x < m ∧ x' = x + 1 ∧ y' = y + x    gives    n ≥ 2 ∧ x + n - 1 < m ∧ x' = x + n ∧ y' = y + n·x + n(n - 1)/2

The update must make every variable a polynomial in n: after a few rounds if it is affine, and otherwise at once.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from hflz_chc.clauses import Clause
from hflz_chc.clauses.transitions import Transitions
from hflz_chc.evidence import Undecided
from hflz_chc.passes.equalities import solve_equalities
from hflz_chc.smt.solver import Solver
from hflz_chc.support.polynomials import HIGHEST_DEGREE, differences, fraction_at
from hflz_chc.terms import (
    BOOL,
    FALSE,
    INT,
    TRUE,
    Predicate,
    Term,
    add,
    all_equal,
    and_,
    apply,
    conjuncts,
    div,
    eq,
    free_variables,
    from_linear,
    le,
    linear,
    neg,
    not_,
    num,
    or_,
    rewrite,
    scale,
    sub,
    substitute,
    substitute_all,
    subterms,
    var,
)
from hflz_chc.terms.arithmetic import is_nonlinear

ROUNDS = var("n!")
_SETTINGS = {"rlimit": 500_000}
_FEWEST_ROUNDS = 6
_SETTLING = 3
"""The rounds after which variables that are overwritten have forgotten their first values."""


class Acceleration(NamedTuple):
    """`formula` is over `before`, `after` and `ROUNDS`. Each argument has its differences, over `before`."""

    formula: Term
    sequences: list[list[Term]]
    route: tuple[Predicate, ...]


class _Update(NamedTuple):
    """A round as a function of the `variables`."""

    variables: tuple[Term, ...]
    guard: Term
    values: tuple[Term, ...]

    def at(self, terms: Sequence[Term], point: Sequence[Term]) -> list[Term]:
        moved = substitute_all(terms, dict(zip(self.variables, point, strict=True)))
        return [rewrite(each, _carried) for each in moved]

    def orbit(self, start: Sequence[Term], length: int) -> list[list[Term]]:
        points = [list(start)]
        while len(points) < length:
            points.append(self.at(self.values, points[-1]))
        return points


def accelerated(system: Transitions, cubes: Sequence[Term], route: tuple[Predicate, ...]) -> Acceleration | None:
    """For a path through `cubes` that derives the predicates of `route`, if it can be repeated often."""
    predicate = route[-1]
    update = _as_update(system, cubes, predicate)
    found = update and _start_and_orbit(update)
    if update is None or found is None:
        return None
    start, points = found
    sequences = _columns(points)
    parts = [system.before.at[predicate], system.after.at[predicate], le(num(2), ROUNDS)]
    parts += [start, all_equal(update.variables, points[0])]
    for new, sequence in zip(system.after.atoms[predicate].args, sequences, strict=True):
        if new.sort is BOOL:
            parts.append(eq(new, sequence[0]))
        else:
            numerator, denominator = fraction_at(sequence, ROUNDS)
            parts.append(eq(scale(denominator, new), numerator))
    for literal in conjuncts(update.guard):
        if literal.op in ("=", "<="):
            gaps = differences([update.at([sub(*literal.args)], point)[0] for point in points])
            parts += [eq(each, num(0)) for each in gaps] if literal.op == "=" else [_never_positive(gaps)]
        else:
            parts.append(literal)
    solver = Solver(_SETTINGS)
    solver.add([*parts, le(num(_FEWEST_ROUNDS), ROUNDS)])
    return Acceleration(and_(parts), sequences, route) if solver.satisfiable() else None


def _as_update(system: Transitions, cubes: Sequence[Term], predicate: Predicate) -> _Update | None:
    """Choices are made as in some run of two rounds."""
    variables = system.before.atoms[predicate].args
    old, new = ([system.copy(each, time) for each in variables] for time in (0, len(cubes)))
    placed = [system.placed(cube, time) for time, cube in enumerate([*cubes, *cubes])]
    solver = Solver(_SETTINGS)
    solver.add([*placed, not_(all_equal(old, new))])
    solver.add(eq(x, y) for x, y in zip(old, new, strict=True) if x.sort is BOOL)
    if not solver.satisfiable():
        return None
    once = and_(placed[: len(cubes)])
    flags = {each: solver.value(each) for each in free_variables(once) if each.sort is BOOL}
    fixed = [eq(x, solver.value(x)) for x, y in zip(old, new, strict=True) if x in flags or y in flags]
    head = apply(predicate, [x if x.sort is BOOL else y for x, y in zip(old, new, strict=True)])
    clause = solve_equalities(Clause((), substitute(once, flags), head), keep=old)
    while choices := [each for each in clause.variables() if each not in old]:
        clause = clause.substitute({choices[0]: following_choice(choices[0], clause.constraint, solver)})
    guard, head = substitute_all(
        [and_([clause.constraint, *fixed]), *clause.atoms], dict(zip(old, variables, strict=True))
    )
    return _Update(variables, guard, head.args)


def following_choice(variable: Term, constraint: Term, solver: Solver) -> Term:
    """A value that keeps its distance from the nearest bound, so that it follows a bound that moves."""
    options = []
    for literal in conjuncts(constraint):
        if literal.op == "<=" and abs(factor := linear((1, literal.args[0]))[0].get(variable, 0)) == 1:
            gap = sub(*literal.args)
            distance = solver.integer(gap)
            value = sub(variable, scale(factor, sub(gap, num(distance))))
            if variable not in free_variables(value):
                options.append((abs(distance), value))
    return min(options, key=lambda each: each[0])[1] if options else solver.value(variable)


def _carried(term: Term) -> Term:
    """Move the multiples of a divisor out of its quotient."""
    if term.op != "div":
        return term
    coefficients, constant = linear((1, term.args[0]))
    divisor = term.args[1].data
    whole = from_linear({x: c // divisor for x, c in coefficients.items() if c // divisor}, constant // divisor, INT)
    return add([whole, div(sub(term.args[0], scale(divisor, whole)), term.args[1])])


def _start_and_orbit(update: _Update) -> tuple[Term, list[list[Term]]] | None:
    """The condition for a polynomial orbit, and as many states as determine it."""
    tests = [each.args[0] for each in conjuncts(update.guard) if each.op in ("=", "<=")]
    if update.guard is FALSE or not _is_affine(update, tests):
        return None
    if _is_affine(update, update.values):
        return _affine_orbit(update)
    if any(map(is_nonlinear, subterms(update.values))):
        from hflz_chc.engines.acceleration.summation import summed_orbit

        with suppress(Undecided):
            return TRUE, summed_orbit(update.variables, update.values, HIGHEST_DEGREE)
    return None


def _is_affine(update: _Update, sums: Sequence[Term]) -> bool:
    """A quotient that grows by a constant is as good as a variable."""
    others = [base for each in sums if each.sort is INT for base in linear((1, each))[0] if base.op != "var"]
    pairs = zip(update.at(others, update.values), update.at(others, update.variables), strict=True)
    return all(sub(new, old).op == "const" for new, old in pairs)


def _affine_orbit(update: _Update) -> tuple[Term, list[list[Term]]] | None:
    """If some difference of an affine update vanishes at a state, it vanishes at the next."""
    points = update.orbit(update.variables, _SETTLING + HIGHEST_DEGREE + 2)
    degree = max(map(len, _columns(points[_SETTLING:]))) - 1
    if not 0 < degree <= HIGHEST_DEGREE:
        return None
    settled = [eq(each, num(0)) for column in _columns(points[: degree + 2]) for each in column[degree + 1 :]]
    equations = [each for each in conjuncts(update.guard) if each.op == "="]
    head = apply(Predicate("start", tuple(each.sort for each in update.variables)), update.variables)
    start = solve_equalities(Clause((), and_([*settled, *equations]), head))
    return start.constraint, update.orbit(start.atoms[0].args, degree + 1)


def _columns(points: Sequence[Sequence[Term]]) -> list[list[Term]]:
    return [differences(column) if column[0].sort is INT else [column[0]] for column in zip(*points, strict=True)]


def _never_positive(sequence: Sequence[Term]) -> Term:
    """In the rounds before `ROUNDS`. The two ends are enough if the sequence is convex or monotonic."""
    ends = [le(sequence[0], num(0)), le(fraction_at(sequence, sub(ROUNDS, num(1)))[0], num(0))]
    if len(sequence) <= 2 or (len(sequence) == 3 and le(num(0), sequence[2]) is TRUE):
        return and_(ends)
    return and_([*ends, or_([_never_positive(sequence[1:]), _never_positive([neg(each) for each in sequence[1:]])])])
