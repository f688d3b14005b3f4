"""The checks of evidence that no path leads to a query. See NOTE(paths).

Each argument holds for any fixed meaning of division by zero, and the queries leave that meaning open.
"""

from collections.abc import Callable, Sequence

from hflz_chc.certificate.models import check_model, require_constraint
from hflz_chc.clauses import ClauseSet
from hflz_chc.clauses.transitions import Transitions
from hflz_chc.evidence import Covering, Induction, Rejected, parameters, successors
from hflz_chc.queries import Oracle
from hflz_chc.terms import FALSE, TRUE, Predicate, Term, and_, not_, or_


def check_induction(problem: ClauseSet, proof: Induction, satisfiable: Oracle) -> None:
    """Call a state bad if it breaks its hypothesis or fires a query, and take a shortest path to a bad state.

    Either fewer than `depth` states precede it, or it follows `depth` states that satisfy their hypotheses.
    """
    system, known = _system(problem, proof, satisfiable)
    for predicate, body in proof.hypotheses.items():
        require_constraint(body, _kept(proof, predicate, parameters), f"the hypothesis on {predicate.name}")
    assumed = system.before.within(proof.hypotheses)
    bad = and_([known, or_([not_(assumed), system.error])])
    link = and_([assumed, system.step, not_(system.stutters)])
    links = [system.placed(link, time) for time in range(proof.depth)]
    if links and satisfiable(_from_the_start(system, links[:-1], bad, system.placed(bad, proof.depth - 1))):
        raise Rejected("the base case of the induction fails")
    if satisfiable([*links, system.placed(bad, proof.depth)]):
        raise Rejected("the step of the induction fails")


def check_covering(problem: ClauseSet, proof: Covering, satisfiable: Oracle) -> None:
    """Allow the relations as steps too, which only adds paths, and take a shortest path to a query.

    No relation links two of its states that are two or more steps apart, or there would be a shorter one.
    The query finds any such path of fewer than `depth` steps, and the first `depth` steps of any other.
    """
    system, known = _system(problem, proof, satisfiable)
    for predicate, formula, spans in proof.relations:
        variables = [*_kept(proof, predicate, parameters), *_kept(proof, predicate, successors)]
        require_constraint(formula, variables, f"a relation on {predicate.name}")
        if predicate not in proof.state or any(span < 2 for span in spans):
            raise Rejected(f"a relation on {predicate.name} cuts no path short")
    jumps = [system.jump(relation) for relation in proof.relations]
    move = and_([or_([system.step, *jumps]), not_(system.stutters)])
    links = []
    for end in range(1, proof.depth + 1):
        shortcuts = [
            system.placed(jump, end - span, span)
            for jump, relation in zip(jumps, proof.relations, strict=True)
            for span in relation.spans
            if span <= end
        ]
        links.append(and_([system.placed(move, end - 1), system.placed(known, end), *map(not_, shortcuts)]))
    if satisfiable([system.placed(known, 0), *_from_the_start(system, links, system.error, TRUE)]):
        raise Rejected("a path that cannot be cut short reaches a query or the depth")


def _system(problem: ClauseSet, proof: Induction | Covering, satisfiable: Oracle) -> tuple[Transitions, Term]:
    """The system, and what is known of every state on a path."""
    invariants = proof.invariants
    if proof.depth < 0:
        raise Rejected("the depth is negative")
    for predicate, positions in proof.state.items():
        if predicate not in invariants.definitions or not set(positions) <= set(range(len(predicate.sorts))):
            raise Rejected(f"the state predicate {predicate.name} lacks an invariant or an argument")
    check_model(problem, invariants, satisfiable, queries=False)
    system = Transitions(problem, proof.state, invariants.definitions)
    if system.immediate is not FALSE and satisfiable([system.immediate]):
        raise Rejected("a query fails without any state")
    return system, system.before.within(invariants.definitions)


def _kept(proof: Induction | Covering, predicate: Predicate, formal: Callable[[Predicate], list[Term]]) -> list[Term]:
    return [each for i, each in enumerate(formal(predicate)) if i in proof.state.get(predicate, ())]


def _from_the_start(system: Transitions, links: Sequence[Term], stop: Term, last: Term) -> list[Term]:
    """A path from an initial state follows some of the links and meets `stop`, or all of them and meets `last`."""
    rest = last
    for time in reversed(range(len(links))):
        rest = or_([system.placed(stop, time), and_([links[time], rest])])
    return [system.placed(system.initial, 0), rest]
