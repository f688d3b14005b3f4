"""k-induction (Sheeran, Singh and Stålmarck), with the invariants that other engines have proved."""

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines.bounded.unrolling import Unrolling, linear_system, whole_state
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Covering, Induction, Model, Trace, Undecided
from hflz_chc.models.completion import image
from hflz_chc.smt.solver import tuning
from hflz_chc.terms import QUANTIFIERS, TRUE, Predicate, Term, and_, not_, subterms

_DEEPEST = 200
_BETWEEN_PROBES = 8
"""How often to ask whether every path has ended, which is a proof too."""


def kind(problem: ClauseSet, session: Session) -> Induction | Covering | Trace:
    system = linear_system(problem)
    if isinstance(system, Trace):
        return system
    hypotheses = _hypotheses(problem)
    link = and_([system.before.within(hypotheses), system.step, not_(system.stutters)])
    settings = {"random_seed": session.seed, **tuning(problem.subterms(), dense=True)}
    base, step = (Unrolling(system, settings) for _ in range(2))
    base.add(system.initial, 0)
    known: dict[Predicate, Term] | None = None
    depth = cleared = 0
    while depth < _DEEPEST:
        # Stronger invariants may need a smaller depth, which is cheaper to check.
        if (latest := session.invariants(problem)) != known:
            known, depth = latest, 0
            invariant = system.before.within(known)
            step.restart()
            step.add(system.error, 0)
        # The step case grows backwards from the query, so that nothing is ever retracted.
        step.add(invariant, -depth)
        if not step.solver.satisfiable():
            return Induction(Model(known), whole_state(problem), hypotheses, depth)
        if cleared == depth:
            if base.admits(system.error, depth):
                return base.trace(depth)
            base.add(link, depth)
            cleared += 1
            if cleared % _BETWEEN_PROBES == 0 and not base.solver.satisfiable():
                return Covering(Model({}), whole_state(problem), [], cleared)
        depth += 1
        step.add(link, -depth)
    raise Undecided(f"no induction up to depth {depth}")


def _hypotheses(problem: ClauseSet) -> dict[Predicate, Term]:
    """That no query fires, as far as this can be said without quantifiers."""
    hypotheses = dict.fromkeys(problem.predicates, TRUE)
    for clause in problem.clauses:
        for atom in clause.body if clause.head is None else ():
            fires = image(Clause((), clause.constraint, atom), {})
            if not any(part.op in QUANTIFIERS for part in subterms([fires])):
                hypotheses[atom.predicate] = and_([hypotheses[atom.predicate], not_(fires)])
    return hypotheses
