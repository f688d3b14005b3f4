"""Completes a counterexample to the goal of a conjecture with a proof that the assumptions hold."""

from collections.abc import Collection, Iterator

from hflz_chc.certificate.consistency import check_consistency, in_doubt
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.evidence.counterexamples import Counterexample
from hflz_chc.evidence.proofs import Proof
from hflz_chc.induction.testing import Tester
from hflz_chc.terms import TRUE, Function
from hflz_chc.terms.conjectures import Conjecture, Definitions, called, needed, recursive

_EFFORT = 1000


def as_model(
    problem: Conjecture, search: Iterator[Counterexample | None], total: Collection[Function] = ()
) -> Counterexample:
    """The first that the search gives and that can be completed. Raises `Undecided`.

    The proof also shows that the `total` functions terminate.
    """
    bodies = [each.body for each in needed(problem.definitions, problem.assumptions).values()]
    is_open = not set(called([*problem.assumptions, *bodies])).isdisjoint(problem.uninterpreted())
    total = [each for each in recursive(problem.definitions) if each in total]
    for found in filter(None, search):
        if not problem.assumptions and not total:
            return found
        if completed := _justified(problem, found, total, _EFFORT if is_open else None):
            return completed
        if not is_open:
            break
    raise Undecided("the goal is false, but the assertions are not shown to hold")


def _justified(
    problem: Conjecture, found: Counterexample, total: Collection[Function], effort: int | None
) -> Counterexample | None:
    from hflz_chc.induction.proving import Prover

    whole = found.interpreted(problem)._replace(goal=TRUE)
    if not all(map(Tester(whole).is_plausible, problem.assumptions)):
        return None
    prover = Prover(whole)
    if not prover.admit(total, effort) or not all(prover.prove(each, effort) for each in problem.assumptions):
        return None
    return found._replace(proof=prover.proof(problem.assumptions, total))


def consistency_proof(definitions: Definitions) -> Proof | None:
    """For `check_consistency`, unless they need none. Raises `Undecided`."""
    functions = [each for group in in_doubt(definitions) for each in group]
    if not functions:
        return None
    from hflz_chc.induction.proving import Prover

    prover = Prover(Conjecture(definitions, (), TRUE))
    prover.admit(functions)
    proof = prover.proof((), functions)
    try:
        check_consistency(definitions, proof)
    except Rejected as error:
        raise Undecided(f"the goal is false, but {error}") from error
    return proof
