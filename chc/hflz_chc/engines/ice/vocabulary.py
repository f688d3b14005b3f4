"""The atoms with which each predicate's table starts."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.disjunctive import DisjunctiveClause, outline
from hflz_chc.engines.guessing.mining import conditions, mine
from hflz_chc.engines.ice.table import MINED, PLAIN, UNUSUAL, Table
from hflz_chc.passes.equalities import solve_equalities
from hflz_chc.support.graphs import components, reachable
from hflz_chc.terms import BOOL, INT, REAL, Predicate, Term, all_equal, apply, eq, free_variables, mod, num, var

_MOST_FOR_DIFFERENCES = 24
_MOST_FOR_SUMS = 7
_MOST_CONSTANTS = 24
_MOST_SHIFTS = 3
"""Mining carries a test around a loop, with another constant each time. The later copies are seldom of use."""

_Position = tuple[Predicate, int]


def tables(clauses: Sequence[DisjunctiveClause]) -> dict[Predicate, Table]:
    problem = outline(clauses)
    result = {predicate: Table(predicate) for predicate in problem.predicates}
    tests = mine(problem._replace(clauses=(*problem.clauses, *_argument_shapes(problem))))
    constants = _constants(problem)
    data = _data_positions(clauses)
    for predicate, table in result.items():
        shifts: Counter[frozenset[Term]] = Counter()
        for test in tests[predicate]:
            variables = frozenset(free_variables(test))
            shifts[variables] += 1
            table.admit(test, MINED if len(variables) == 1 or shifts[variables] <= _MOST_SHIFTS else UNUSUAL)
        for i, param in enumerate(table.params):
            for constant in constants.get((predicate, i), ()):
                table.admit(eq(param, constant), MINED)
                if param.sort is INT and (predicate, i) not in data:
                    table.admit_control(param, constant.data)
            if param.sort is BOOL:
                table.admit_control(param, 1)
        _add_templates(table, [param for i, param in enumerate(table.params) if (predicate, i) in data])
    return result


def admit_conditions(tables: Mapping[Predicate, Table], definitions: Mapping[Predicate, Term]) -> None:
    for predicate, definition in definitions.items():
        for test in conditions(Clause((), definition, None)):
            tables[predicate].admit(test, UNUSUAL)


def _add_templates(table: Table, params: Sequence[Term]) -> None:
    """Signs, parities, and octagons with small constants."""
    for sort in INT, REAL:
        numbers = [param for param in params if param.sort is sort]
        for param in numbers:
            table.compare({param: 1}, 0, PLAIN)
            table.compare({param: 1}, 1, UNUSUAL)
            if sort is INT:
                table.admit(eq(mod(param, num(2)), num(0)), UNUSUAL)
        for left, right in combinations(numbers, 2) if len(numbers) <= _MOST_FOR_DIFFERENCES else ():
            table.compare({left: 1, right: -1}, 0, PLAIN)
            if len(numbers) <= _MOST_FOR_SUMS:
                table.compare({left: 1, right: 1}, 0, UNUSUAL)
                table.compare({left: 1, right: -1}, 1, UNUSUAL)
                table.compare({left: 1, right: -1}, -1, UNUSUAL)


def _argument_shapes(problem: ClauseSet) -> Iterator[Clause]:
    """Clauses that test what the arguments of an atom have in common: `P(a, b, a - b)` gives `x2 = x0 - x1`."""
    for atom in dict.fromkeys(atom for clause in problem.clauses for atom in clause.atoms):
        if any(arg.op == "*" or (arg.op == "+" and len(free_variables(arg)) > 1) for arg in atom.args):
            params = [var(f"shape!{i}", sort) for i, sort in enumerate(atom.predicate.sorts)]
            shape = solve_equalities(Clause((), all_equal(params, atom.args), None), keep=params)
            yield shape._replace(body=(apply(atom.predicate, params),))


def _data_positions(clauses: Sequence[DisjunctiveClause]) -> set[_Position]:
    """The others only ever get constants or copies of each other, like a program counter."""
    computed: list[_Position] = []
    copies: dict[_Position, list[_Position]] = {}
    for clause in clauses:
        sources = {arg: (atom.predicate, i) for atom in clause.body for i, arg in enumerate(atom.args)}
        for head in clause.heads:
            for i, arg in enumerate(head.args):
                if arg.op == "var" and arg in sources:
                    copies.setdefault(sources[arg], []).append((head.predicate, i))
                elif arg.op != "const":
                    computed.append((head.predicate, i))
    return reachable(copies, computed)


def _constants(problem: ClauseSet) -> dict[_Position, list[Term]]:
    """The constants that stand at each argument position, or at one with which it shares a variable."""
    links: dict[_Position, list[_Position]] = {}
    written: dict[_Position, list[Term]] = {}
    for clause in problem.clauses:
        first: dict[Term, _Position] = {}
        for atom in clause.atoms:
            for i, arg in enumerate(atom.args):
                here = (atom.predicate, i)
                links.setdefault(here, [])
                if arg.op == "const" and arg.sort is not BOOL:
                    written.setdefault(here, []).append(arg)
                elif arg.op == "var" and (other := first.setdefault(arg, here)) != here:
                    links[here].append(other)
                    links[other].append(here)
    found = {}
    for group in components(links):
        shared = list(dict.fromkeys(constant for position in group for constant in written.get(position, ())))
        for position in group:
            found[position] = list(dict.fromkeys([*written.get(position, ()), *shared]))[:_MOST_CONSTANTS]
    return found
