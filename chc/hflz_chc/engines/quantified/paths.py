"""The clauses as the checker will see them, each split into paths on which the next state is mostly a function.

Preprocessing only chooses the predicates and arguments that stay. So a path is over variables of the checker's own
goal, and the instances that prove it can go into the evidence as they are.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from hflz_chc.certificate.theories import resolved
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.evidence import Model, Undecided, instance, parameters
from hflz_chc.passes.equalities import solve_equalities
from hflz_chc.passes.reduction import Reduction
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import (
    BOOL,
    FALSE,
    INT,
    QUANTIFIERS,
    TRUE,
    Predicate,
    Sort,
    Term,
    and_,
    apply,
    conjuncts,
    not_,
    rewrite,
    subterms,
)

_MOST_PATHS, _MOST_ARGUMENTS, _LARGEST_SIMPLIFIED = 400, 40, 5000
_SETTINGS = {"rlimit": 300_000}


class Path(NamedTuple):
    """The atoms of its body stand for those of the `goal` at the `positions`."""

    clause: Clause
    goal: Clause
    positions: tuple[int, ...]


class Outline(NamedTuple):
    """The `skeleton` defines each original predicate that stays by known facts and an atom of one of `predicates`."""

    predicates: Sequence[Predicate]
    skeleton: Mapping[Predicate, Term]
    paths: Sequence[Path]


def is_supported(sort: Sort) -> bool:
    return sort in (INT, BOOL) or (sort.kind == "Array" and sort.args[0] is INT and is_supported(sort.args[1]))


def outline(problem: ClauseSet, reduction: Reduction) -> Outline:
    predicates = reduction.problem.predicates
    if any(len(each.sorts) > _MOST_ARGUMENTS for each in predicates):
        raise Undecided("a predicate has too many arguments")
    _require_supported(reduction.problem)
    model = reduction.back(Model({each: apply(each, parameters(each)) for each in predicates}))
    assert isinstance(model, Model)
    paths: list[Path] = []
    solver = Solver(_SETTINGS)
    for goal in resolved(problem, model.definitions):
        for path in _paths(goal, model.definitions, solver):
            paths.append(path)
            if len(paths) > _MOST_PATHS:
                raise Undecided("the clauses have too many paths")
    _require_supported(ClauseSet.of(path.clause for path in paths))
    return Outline(predicates, model.definitions, paths)


def _require_supported(problem: ClauseSet) -> None:
    """What has been sliced away may be of any sort."""
    if any(part.op in (*QUANTIFIERS, "call") or not is_supported(part.sort) for part in problem.subterms()):
        raise Undecided("the clauses have more than integers, Booleans and arrays of them")


def _paths(goal: Clause, skeleton: Mapping[Predicate, Term], solver: Solver) -> Iterator[Path]:
    """While equalities are solved, each atom has its position for a name, so that none is merged with another."""
    facts, body, predicates = [goal.constraint], [], {}
    for position, atom in enumerate(goal.body):
        for part in conjuncts(instance(skeleton[atom.predicate], atom)):
            if part.op == "apply":
                predicates[position] = part.predicate
                body.append(apply(part.predicate._replace(name=str(position)), part.args))
            else:
                facts.append(part)
    heads = conjuncts(instance(skeleton[goal.head.predicate], goal.head)) if goal.head else []
    head = next((part for part in heads if part.op == "apply"), None)
    if goal.head and not head:
        return
    for case in _cases(Clause(tuple(body), and_(facts), head), solver):
        atoms = [apply(predicate, atom.args) for predicate, atom in zip(predicates.values(), case.body, strict=True)]
        yield Path(case._replace(body=tuple(atoms)), goal, tuple(predicates))


def _cases(clause: Clause, solver: Solver) -> Iterator[Clause]:
    clause = solve_equalities(clause)
    clause = solve_equalities(clause._replace(constraint=_in_context(clause.constraint, frozenset())))
    try:
        if clause.constraint is FALSE or (
            clause.constraint is not TRUE and not solver.satisfiable([clause.constraint])
        ):
            return
    except Undecided:
        pass
    if (flag := _validity(clause, solver) or _switch(clause)) is None:
        yield clause
        return
    for literal in flag, not_(flag):
        # A conjunction may drop the literal for a stronger one, so it is decided everywhere first.
        rest, *atoms = [rewrite(each, partial(_decided, literal)) for each in (clause.constraint, *clause.atoms)]
        case = Clause(tuple(atoms[: len(clause.body)]), and_([literal, rest]), clause.head and atoms[-1])
        yield from _cases(case, solver)


def _decided(literal: Term, part: Term) -> Term:
    return TRUE if part is literal else FALSE if part.sort is BOOL and part is not_(literal) else part


def _in_context(formula: Term, known: frozenset[Term]) -> Term:
    """An equivalent formula where the `known` literals hold. Its operands may assume those beside them."""
    if formula.op == "not" and formula.args[0].op in ("and", "or"):
        return not_(_in_context(formula.args[0], known))
    if formula.op == "not" and (inner := formula.args[0]).op == "=" and inner.args[0].sort is BOOL:
        formula = TRUE if inner.args[0] is not_(inner.args[1]) else formula
    if formula.op not in ("and", "or") or formula.size > _LARGEST_SIMPLIFIED:
        return TRUE if formula in known else FALSE if not_(formula) in known else formula
    parts = conjuncts(formula if formula.op == "and" else not_(formula))
    plain = [each for each in parts if (each.args[0] if each.op == "not" else each).op not in ("and", "or")]
    beside = known.union(plain)
    whole = and_([_in_context(each, known if each in plain else beside) for each in parts])
    return whole if formula.op == "and" else not_(whole)


def _reads(term: Term) -> bool:
    return any(part.op == "select" for part in subterms([term]))


def _validity(clause: Clause, solver: Solver) -> Term | None:
    """The condition of an access such as `ite(valid, heap[p], default)`, if the path decides it or is a query."""
    parts = subterms([clause.constraint, *clause.atoms])
    guarded = [each for each in parts if each.op == "ite" and each.args[1].op in ("select", "store")]
    tests = list(dict.fromkeys(each.args[0] for each in guarded if each.args[0].op in ("and", "<=")))
    with suppress(Undecided):
        for test in tests:
            if not all(solver.satisfiable([clause.constraint, each]) for each in (not_(test), test)):
                return test
    return next((each for each in tests if each.op == "and" and clause.head is None), None)


def _switch(clause: Clause) -> Term | None:
    """A Boolean variable on which it depends whether an equation holds; or, in a query, a bound beside a read."""
    for part in conjuncts(clause.constraint):
        cases = [each.args[0] if each.op == "not" else each for each in conjuncts(not_(part))]
        inside = {each.op for each in subterms([part])} if len(cases) > 1 else set()
        flags = [each for each in cases if each.op == "var"] if "=" in inside else []
        bounds = (
            [each for each in cases if each.op == "<=" and not _reads(each)]
            if "select" in inside and not clause.head
            else []
        )
        if flags or bounds:
            return [*flags, *bounds][0]
    return None
