"""Drop the clauses that can take no part in a derivation of false."""

from hflz_chc.clauses import ClauseSet
from hflz_chc.passes.reduction import Reduction
from hflz_chc.support.graphs import reachable
from hflz_chc.terms import FALSE, Predicate


def prune(reduction: Reduction) -> None:
    """A predicate that nothing derives becomes false; one that no query needs keeps only what was noted of it."""
    before = reduction.problem.predicates
    clauses = [
        each for each in dict.fromkeys(reduction.clauses) if each.constraint is not FALSE and each.head not in each.body
    ]
    missing = [{atom.predicate for atom in clause.body} for clause in clauses]
    waiting: dict[Predicate | None, list[int]] = {}
    for position, needs in enumerate(missing):
        for predicate in needs:
            waiting.setdefault(predicate, []).append(position)
    derivable = {clause.target for clause in clauses if not clause.body}
    stack = list(derivable)
    while stack:
        target = stack.pop()
        for position in waiting.get(target, ()):
            missing[position].discard(target)
            if not missing[position] and clauses[position].target not in derivable:
                derivable.add(clauses[position].target)
                stack.append(clauses[position].target)
    reduction.note_empty(predicate for predicate in before if predicate not in derivable)
    live = ClauseSet.of(clause for clause, needs in zip(clauses, missing, strict=True) if not needs)
    needed = reachable(live.dependencies(), [None])
    reduction.clauses = [clause for clause in live.clauses if clause.target in needed]
