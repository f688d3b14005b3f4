"""A transitive relation that covers a loop: the transitive projection of Frohn and Giesl.

x < n ∧ x' = x + 1 ∧ y' = y + 2    gives    x < n ∧ x' ≤ n ∧ x' > x ∧ y' - y = 2(x' - x)

It says what holds before the loop, what holds after it, and what any positive number of rounds can add.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence

from hflz_chc.clauses.transitions import Transitions
from hflz_chc.engines.acceleration.polyhedra import ONE, Polyhedron, Row, project
from hflz_chc.evidence import parameters, successors
from hflz_chc.terms import INT, Predicate, Term, add, and_, conjuncts, eq, le, linear, mod, not_, num, scale, sub

_ROUNDS = "rounds"


def transitive_cover(system: Transitions, predicate: Predicate, cubes: Sequence[Term]) -> Term:
    """Over `parameters` and `successors`, for a path through `cubes` from `predicate` back to it."""
    path = Polyhedron([], [], [])
    flags: dict[Hashable, bool] = {}
    for time, cube in enumerate(cubes):
        for literal in conjuncts(cube):
            if literal.op in ("=", "<="):
                coefficients, constant = linear((1, literal.args[0]), (-1, literal.args[1]))
                row: Row = {_unknown(system, base, time): int(value) for base, value in coefficients.items()}
                rows = path.equalities if literal.op == "=" else path.inequalities
                rows.append({**row, ONE: int(constant)} if constant else row)
            else:
                flags[system.copy(literal.args[0] if literal.args else literal, time)] = not literal.args
    slots = system.before.atoms[predicate].args
    first: dict[Hashable, Term] = {system.copy(s, 0): x for s, x in zip(slots, parameters(predicate), strict=True)}
    last: dict[Hashable, Term] = {
        system.copy(s, len(cubes)): y for s, y in zip(slots, successors(predicate), strict=True)
    }
    parts = [each if flags[key] else not_(each) for key, each in (first | last).items() if key in flags]
    parts += [*_literals(project(path, first), first), *_literals(project(path, last), last)]
    changes: dict[Hashable, Term] = {}
    for old, new in zip(first, last, strict=True):
        if first[old].sort is INT:
            changes[old, new] = sub(last[new], first[old])
            path.equalities.append({(old, new): 1, old: 1, new: -1})
    return and_([*parts, *_literals(project(_repeated(project(path, changes)), changes), changes)])


def _unknown(system: Transitions, base: Term, time: int) -> Hashable:
    return system.copy(base, time) if base.op == "var" else system.placed(base, time)


def _repeated(change: Polyhedron) -> Polyhedron:
    """What holds of the sum of one or more such changes."""

    def summed(row: Row) -> Row:
        return {_ROUNDS if key == ONE else key: value for key, value in row.items()}

    return Polyhedron(
        [summed(row) for row in change.equalities],
        [*map(summed, change.inequalities), {ONE: 1, _ROUNDS: -1}],
        [(summed(row), modulus) for row, modulus in change.congruences],
    )


def _literals(polyhedron: Polyhedron, meaning: Mapping[Hashable, Term]) -> Iterator[Term]:
    def term(row: Row) -> Term:
        return add([num(row.get(ONE, 0)), *[scale(value, meaning[key]) for key, value in row.items() if key != ONE]])

    yield from (eq(term(row), num(0)) for row in polyhedron.equalities)
    yield from (le(term(row), num(0)) for row in polyhedron.inequalities)
    for row, modulus in polyhedron.congruences:
        yield eq(mod(term({key: value % modulus for key, value in row.items()}), num(modulus)), num(0))
