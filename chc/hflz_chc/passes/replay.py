"""Fill in a trace of reduced clauses: the original clauses, their variables, and the inferences that were inlined."""

from collections.abc import Collection, Container, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.clauses.expansion import Expansion, Instance, inferences_of
from hflz_chc.evidence import Derivation, Inference, Loop, Trace, Undecided
from hflz_chc.smt.searches.conversions import ConvertingSolver
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import BOOL, Term, all_equal, and_, apply, eq, implies, or_, var

_FEW_CLAUSES = 8


class _Step(NamedTuple):
    """Every way to derive one predicate from those that were not inlined. A leaf is an atom and its switch."""

    solver: Solver
    roots: list[Instance]
    leaves: dict[Term, Term]


def replay(problem: ClauseSet, inlined: Container[str], kept: Mapping[str, Sequence[int]], trace: Trace) -> Derivation:
    """Goes from the facts upwards, since any value of a dropped argument can be extended to the next fact."""
    by_name = {None if target is None else target.name: clauses for target, clauses in problem.by_head().items()}
    encoded, plain = cache(partial(_encode, problem, inlined)), cache(lambda i: problem.clauses[i].with_constants())
    inferences: list[Inference | Loop] = []
    derived: list[tuple[Term | None, int]] = []
    for fact in trace.facts:
        name = None if fact.atom is None else fact.atom.predicate.name
        known = {atom: index for atom, index in (derived[premise] for premise in fact.premises) if atom is not None}
        if fact.cycle is not None and name is not None:
            from hflz_chc.passes.rounds import replay_cycle

            derived.append(replay_cycle(problem, inlined, kept[name], fact.cycle, known.popitem(), inferences))
            continue
        positions = by_name[name]
        if len(positions) > _FEW_CLAUSES:
            positions = [i for i in positions if _may_give(plain(i), fact.atom, known, inlined, kept)]
        solver, roots, leaves = encoded(tuple(positions))
        demands = [
            implies(switch, or_(all_equal(leaf.args, atom.args) for atom in known if atom.predicate == leaf.predicate))
            for leaf, switch in leaves.items()
        ]
        for root in roots:
            if fact.atom is not None and root.head is not None:
                pairs = zip(kept[fact.atom.predicate.name], fact.atom.args, strict=True)
                given = [eq(root.head.args[i], value) for i, value in pairs if value.op != "var"]
                demands.append(implies(root.chosen, and_(given)))
        with solver.scope(demands):
            if not solver.satisfiable():
                raise Undecided("the counterexample does not replay on the original clauses")
            root = next(root for root in roots if solver.holds(root.chosen))
            inferences += inferences_of([root], solver.value, partial(_premise, solver, known), len(inferences))
            head = root.head and apply(root.head.predicate, [solver.value(arg) for arg in root.head.args])
        derived.append((head, len(inferences) - 1))
    return Derivation(inferences)


def _may_give(
    clause: Clause,
    fact: Term | None,
    known: Collection[Term],
    inlined: Container[str],
    kept: Mapping[str, Sequence[int]],
) -> bool:
    """False if a constant rules the clause out, as a program counter does for all but a few."""
    if fact and clause.head and _clash([clause.head.args[i] for i in kept[fact.predicate.name]], fact.args):
        return False
    return all(
        any(each.predicate == atom.predicate and not _clash(atom.args, each.args) for each in known)
        for atom in clause.body
        if atom.predicate.name not in inlined
    )


def _clash(written: Sequence[Term], values: Sequence[Term]) -> bool:
    return any(a.op == b.op == "const" and a is not b for a, b in zip(written, values, strict=True))


def _encode(problem: ClauseSet, inlined: Container[str], positions: Sequence[int]) -> _Step:
    leaves: dict[Term, Term] = {}

    def switch(atom: Term) -> Term:
        return leaves.setdefault(atom, var(f"leaf!{len(leaves)}", BOOL))

    expansion = Expansion(problem, lambda predicate: predicate.name in inlined, switch)
    roots = [expansion.root(position) for position in positions]
    expansion.finish()
    solver = ConvertingSolver()
    solver.add([or_(root.chosen for root in roots), *expansion.take_constraints()])
    return _Step(solver, roots, leaves)


def _premise(solver: Solver, known: Mapping[Term, int], leaf: Term) -> int:
    alike = [atom for atom in known if atom.predicate == leaf.predicate]
    return known[next(atom for atom in alike if len(alike) == 1 or solver.holds(all_equal(atom.args, leaf.args)))]
