"""The passes in their order."""

from hflz_chc.clauses import ClauseSet
from hflz_chc.passes.division import remove_division
from hflz_chc.passes.equalities import solve_equalities
from hflz_chc.passes.given import drop_given
from hflz_chc.passes.inline import Inliner, Inlining
from hflz_chc.passes.prune import prune
from hflz_chc.passes.reduction import Reduction
from hflz_chc.passes.slicing import merge_arguments, slice_arguments

_ROUNDS = 4


def preprocess(problem: ClauseSet, inlining: Inlining | None) -> Reduction:
    """Calls no solver."""
    reduction = Reduction(problem)
    reduction.clauses = [solve_equalities(clause) for clause in reduction.clauses]
    inliner = inlining and Inliner(reduction, inlining)
    prune(reduction)
    for _ in range(_ROUNDS):
        before = reduction.problem.predicates
        slice_arguments(reduction)
        if inliner:
            inliner.run()
            prune(reduction)
        merge_arguments(reduction)
        drop_given(reduction)
        prune(reduction)
        if set(reduction.problem.predicates) == set(before):
            break
    reduction.clauses = [remove_division(clause) for clause in reduction.clauses]
    return reduction
