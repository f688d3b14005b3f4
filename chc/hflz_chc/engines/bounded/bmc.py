"""Bounded model checking: unfold the clauses from the queries down, one level at a time."""

from hflz_chc.clauses import ClauseSet
from hflz_chc.clauses.expansion import Expansion, Instance, Node
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Fact, Model, Trace, Undecided
from hflz_chc.smt.solver import Solver, tuning
from hflz_chc.terms import TRUE, apply, not_, or_

_MOST_NODES = 20_000


def bmc(problem: ClauseSet, session: Session) -> Model | Trace:
    expansion = Expansion(problem, lambda predicate: True, lambda atom: TRUE, recursive=True)
    roots = [expansion.root(position) for position in problem.by_head()[None]]
    solver = Solver({"random_seed": session.seed, **tuning(problem.subterms(), dense=problem.is_linear)})
    solver.add([or_(root.chosen for root in roots)])
    depth = 0
    while len(expansion.frontier) < _MOST_NODES:
        solver.add(expansion.take_constraints())
        if solver.satisfiable([not_(node.used) for node in expansion.frontier]):
            facts: list[Fact] = []
            _collect(solver, roots, facts)
            return Trace(facts)
        if not expansion.frontier:
            return Model({})
        # A query covers all shorter derivations too, so deep searches can skip levels.
        for _ in range(1 + depth // 8 if problem.is_linear else 1):
            expansion.deepen()
            depth += 1
    raise Undecided(f"no counterexample up to depth {depth}")


def _collect(solver: Solver, instances: list[Instance], facts: list[Fact]) -> int:
    chosen = next(each for each in instances if solver.holds(each.chosen))
    premises = [_collect(solver, node.instances, facts) for node in chosen.premises if isinstance(node, Node)]
    head = chosen.head and apply(chosen.head.predicate, [solver.value(arg) for arg in chosen.head.args])
    facts.append(Fact(head, tuple(premises)))
    return len(facts) - 1
