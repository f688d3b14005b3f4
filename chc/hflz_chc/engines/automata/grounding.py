"""The propositional clauses whose solutions are the finite models of some Horn clauses.

Each sort has a few states, and each constructor is a table on them. A wide clause is split first, as in Paradox.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import combinations, count, product
from math import prod
from typing import NamedTuple

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.passes.equalities import solve_equalities
from hflz_chc.terms import BOOL, FALSE, Predicate, Sort, Term, apply, datatype_groups, subterms

States = Callable[[Sort], int]


class Literal(NamedTuple):
    """The `relation` is a predicate, a table, or the number of a part of a clause. Each term stands for its state."""

    relation: Hashable
    terms: tuple[Term, ...]


class Rule(NamedTuple):
    body: Sequence[Literal]
    head: Literal | None

    def terms(self) -> list[Term]:
        return list(dict.fromkeys(term for each in (*self.body, self.head) if each for term in each.terms))


def rules_of(problem: ClauseSet) -> list[Rule]:
    """They allow more than the clauses do, since of a constraint only its equations are kept."""
    parts = count()
    return [rule for clause in problem.clauses for rule in _split(_flat(clause), parts)]


def _flat(clause: Clause) -> Rule:
    """A table relates the fields of a constructor, and then its result."""
    # With the atoms out of the body, an equation may put any term in them.
    carrier = apply(Predicate("atoms", (BOOL,) * len(clause.atoms)), clause.atoms)
    solved = solve_equalities(Clause((), clause.constraint, carrier))
    assert solved.head is not None
    atoms = [Literal(each.predicate, each.args) for each in solved.head.args]
    tables = [
        Literal((part.sort, part.data), (*part.args, part))
        for part in subterms(solved.head.args)
        if part.op == "construct" or (part.op == "const" and part.sort is BOOL)
    ]
    if solved.constraint is FALSE:
        return Rule([Literal("never", ())], None)
    return Rule([*atoms[: len(clause.body)], *tables], None if clause.head is None else atoms[-1])


def _split(rule: Rule, parts: Iterator[int]) -> Iterator[Rule]:
    """Projects away one term after another, each time that with the fewest neighbours."""
    body, kept = list(rule.body), rule.head.terms if rule.head else ()
    while hidden := [term for term in Rule(body, None).terms() if term not in kept]:
        around = {term: Rule([each for each in body if term in each.terms], None).terms() for term in hidden}
        near = min(around.values(), key=len)
        if len(near) == len(Rule(body, rule.head).terms()):
            break
        inside = [each for each in body if set(each.terms) <= set(near)]
        body = [each for each in body if each not in inside]
        needed = Rule(body, rule.head).terms()
        body.append(Literal(next(parts), tuple(term for term in near if term in needed)))
        yield Rule(inside, body[-1])
    yield Rule(body, rule.head)


def is_enumeration(sort: Sort) -> bool:
    return sort is BOOL or (bool(sort.group) and not any(each.fields for each in sort.constructors))


def constructors_of(sort: Sort) -> list[tuple[Hashable, list[Sort]]]:
    if sort is BOOL:
        return [(False, []), (True, [])]
    return [(name, [each for _, each in fields]) for name, fields in sort.constructors]


def sorts_of(problem: ClauseSet) -> list[Sort]:
    """The datatypes, and `BOOL`."""
    mentioned = [*[part.sort for part in problem.subterms()], *[s for each in problem.predicates for s in each.sorts]]
    return [BOOL, *[sort for group in datatype_groups(mentioned) for sort in group]]


def size_of(rules: Sequence[Rule], states: States) -> int:
    return sum(prod(states(term.sort) for term in rule.terms()) for rule in rules)


class Grounding:
    def __init__(self, rules: Sequence[Rule], sorts: Sequence[Sort], states: States) -> None:
        self._states, self._starts = states, dict[Hashable, int]()
        self.variables, self.clauses = 0, list[str]()
        for sort in sorts:
            self._tabulate(sort)
        for rule in rules:
            self._ground(rule)

    def variable(self, relation: Hashable, sorts: Sequence[Sort], values: Sequence[int]) -> int:
        """Whether the relation holds of these states."""
        if relation not in self._starts:
            self._starts[relation] = self.variables + 1
            self.variables += prod(map(self._states, sorts))
        index = 0
        for sort, value in zip(sorts, values, strict=True):
            index = index * self._states(sort) + value
        return self._starts[relation] + index

    def tuples(self, sorts: Sequence[Sort]) -> Iterator[tuple[int, ...]]:
        return product(*[range(self._states(each)) for each in sorts])

    def _tabulate(self, sort: Sort) -> None:
        """Each constructor is a function. Since states are alike, the nth constant needs none beyond the nth."""
        constants = 0
        for name, fields in constructors_of(sort):
            for values in self.tuples(fields):
                row = [self.variable((sort, name), [*fields, sort], (*values, s)) for s in range(self._states(sort))]
                allowed = row if fields else row[constants if is_enumeration(sort) else 0 : constants + 1]
                self.clauses.append("".join(f"{each} " for each in allowed))
                self.clauses += [f"-{one} -{other} " for one, other in combinations(row, 2)]
            constants += not fields

    def _ground(self, rule: Rule) -> None:
        """Builds one column of numbers for each literal, with a row for each choice of states."""
        terms, columns = rule.terms(), []
        literals = [*rule.body, *([rule.head] if rule.head else [])]
        for relation, own in literals:
            sorts = [each.sort for each in own]
            column = [start := self.variable(relation, sorts, [0] * len(own))]
            for term in terms:
                stride = self.variable(relation, sorts, [each is term for each in own]) - start
                steps = [stride * state for state in range(self._states(term.sort))]
                column = [number + step for number in column for step in steps]
            columns.append(column)
        template = "-%d " * len(rule.body) + ("%d " if rule.head is not None else "")
        self.clauses += [template % row for row in zip(*columns, strict=True)] if columns else [""]
