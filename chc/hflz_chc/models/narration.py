"""Describe evidence about clauses in words, for the explanations of every language."""

from collections.abc import Callable, Iterator

from hflz_chc.clauses import ClauseSet
from hflz_chc.evidence import ROUND, Covering, Derivation, Induction, Inference, Loop, parameters, successors
from hflz_chc.terms import FALSE, TRUE, Term, apply, num, substitute


def conclusion(problem: ClauseSet, inference: Inference) -> Term:
    return substitute(problem.clauses[inference.clause].head or FALSE, inference.values)


def loop_ends(problem: ClauseSet, derivation: Derivation, loop: Loop) -> tuple[Term, Term]:
    """The atom after `ROUND` rounds, and the atom after them all."""
    source: Inference | Loop = loop
    while isinstance(source, Loop):
        source = derivation.inferences[source.premise]
    atom = apply(conclusion(problem, source).predicate, loop.closed_form)
    return atom, substitute(atom, {ROUND: num(loop.rounds)})


def path_proof_lines(proof: Induction | Covering, show: Callable[[Term], str]) -> Iterator[str]:
    """`show` prints atoms and formulas."""
    atoms = {each: show(apply(each, parameters(each))) for each in proof.invariants.definitions}
    if isinstance(proof, Induction):
        yield f"By {proof.depth}-induction, no query fires and these hold:"
        yield from (f"  {atoms[each]}: {show(body)}" for each, body in proof.hypotheses.items())
    else:
        yield f"No path of fewer than {proof.depth} steps reaches a query, and every other can be cut short."
        if proof.relations:
            yield "These relations count as steps:"
        for predicate, formula, _ in proof.relations:
            yield f"  {atoms[predicate]} to {show(apply(predicate, successors(predicate)))}: {show(formula)}"
    if invariants := {each: body for each, body in proof.invariants.definitions.items() if body is not TRUE}:
        yield "The proof uses these invariants:"
        yield from (f"  {atoms[each]}: {show(body)}" for each, body in invariants.items())
