"""Inductive invariants of a model, from a clause engine."""

from hflz.temporal.models.model import Model
from hflz_chc import solving, terms
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Model as Solution
from hflz_chc.evidence import instance
from hflz_chc.terms import Predicate, Term


def invariant(model: Model, start: Term, staying: Term, seed: int) -> Term | None:
    """A set that contains the states with `start`, that no step leaves, and in all of which `staying` holds."""
    reached = Predicate("reached", tuple(each.sort for each in model.state))
    now = terms.apply(reached, model.state)
    clauses = [Clause((), start, now)]
    clauses += [
        Clause((now,), terms.and_([model.typed, each.guard]), terms.apply(reached, model.after(i)))
        for i, each in enumerate(model.transitions)
    ]
    clauses.append(Clause((now,), terms.and_([model.typed, terms.not_(staying)]), None))
    answer = solving.solve(ClauseSet.of(clauses), "spacer-uninlined", Session(seed))
    if not isinstance(answer, Solution) or reached not in answer.definitions:
        return None
    return terms.and_([model.typed, instance(answer.definitions[reached], now)])
