"""Arrays through one symbolic cell each, after Monniaux and Gonnord.

Inv(a, n) is read as ∀k. Inv'(k, a[k], n). A head must hold for a fresh k; a body gives Inv' at that k and at the
indices that the clause reads.
"""

from collections.abc import Sequence
from functools import partial
from itertools import islice, product

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines.abstraction import Abstraction, abstract_atom, solve_abstractions
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Model, Undecided, parameters
from hflz_chc.terms import INT, QUANTIFIERS, Names, Term, and_, eq, implies, ite, rewrite, select, subterms, var

_MOST_INSTANCES = 9


def cells(problem: ClauseSet, session: Session) -> Model:
    most = max((sum(map(_is_table, parameters(each))) for each in problem.predicates), default=0)
    if not most:
        raise Undecided("no predicate takes an array")
    return solve_abstractions([partial(_abstraction, problem, count) for count in sorted({1, min(most, 2)})], session)


def _is_table(term: Term) -> bool:
    return term.sort.kind == "Array" and term.sort.args[0] is INT


def _arguments(args: Sequence[Term], indices: Sequence[Term]) -> list[Term]:
    """The arrays take the indices in turn."""
    tables = [arg for arg in args if _is_table(arg)]
    values = [select(table, indices[i % len(indices)]) for i, table in enumerate(tables)]
    return [*[arg for arg in args if not _is_table(arg)], *indices[: len(tables)], *values]


def _abstraction(problem: ClauseSet, count: int) -> Abstraction:
    indices = [var(f"k{i}") for i in range(count)]
    clauses = ClauseSet.of(_abstract_clause(clause, count) for clause in problem.clauses)
    return Abstraction(clauses, {each: _arguments(parameters(each), indices) for each in problem.predicates})


def _abstract_clause(clause: Clause, count: int) -> Clause:
    names = Names(variable.name for variable in clause.variables())
    cell = [names.variable("k", INT) for _ in range(count)]
    parts = subterms([clause.constraint, *clause.atoms], opaque=QUANTIFIERS)
    read = [part.args[1] for part in parts if part.op == "select" and _is_table(part.args[0])]
    pools = [list(dict.fromkeys([*[index] * (clause.head is not None or not read), *read])) for index in cell]
    body = [
        abstract_atom(atom.predicate.name, _arguments(atom.args, choice))
        for atom in clause.body
        for choice in islice(product(*pools), _MOST_INSTANCES)
    ]
    head = clause.head and abstract_atom(clause.head.predicate.name, _arguments(clause.head.args, cell))
    return _without_arrays(Clause(tuple(dict.fromkeys(body)), clause.constraint, head), [*cell, *read], names)


def _without_arrays(clause: Clause, indices: Sequence[Term], names: Names) -> Clause:
    """Reads become variables. Equal arrays agree at `indices`, and so do reads of one array at equal indices."""
    reads: dict[Term, dict[Term, Term]] = {}
    facts: list[Term] = []

    def value(table: Term, index: Term) -> Term:
        if table.op == "store":
            return ite(eq(table.args[1], index), table.args[2], value(table.args[0], index))
        if table.op == "ite":
            return ite(table.args[0], value(table.args[1], index), value(table.args[2], index))
        if table.op == "const-array":
            return table.args[0]
        known = reads.setdefault(table, {})
        if index not in known:
            fresh = names.variable("cell", table.sort.args[1])
            facts.extend(implies(eq(index, other), eq(fresh, earlier)) for other, earlier in known.items())
            known[index] = fresh
        return known[index]

    def replace(term: Term) -> Term:
        if term.op == "select" and _is_table(term.args[0]):
            return value(*term.args)
        if term.op == "=" and _is_table(term.args[0]):
            return equalities.setdefault(term, names.variable("same", term.sort))
        return term

    equalities: dict[Term, Term] = {}
    constraint, *atoms = [rewrite(each, replace) for each in (clause.constraint, *clause.atoms)]
    points = [rewrite(index, replace) for index in dict.fromkeys(indices)]
    for equality, flag in equalities.items():
        for point in points:
            agreement = eq(*[value(side, point) for side in equality.args])
            facts.append(implies(flag, agreement))
    return Clause(tuple(atoms[: len(clause.body)]), and_([constraint, *facts]), clause.head and atoms[-1])
