"""The strategy `induction`: prove the goal of each entry point, or find an input on which one is false."""

from itertools import islice
from typing import TYPE_CHECKING

from hflz.frontend import Witness
from hflz_chc.codec.proof_codec import encode_proof
from hflz_chc.evidence import Undecided
from hflz_chc.induction.invariants import Invariants
from hflz_chc.induction.refutation import by_testing
from hflz_chc.terms import FALSE
from hflz_chc.terms.conjectures import needed
from hflz_ocaml.induction.translation.conjectures import Translation
from hflz_ocaml.running.runs import Runner

if TYPE_CHECKING:
    from hflz_ocaml.induction.hints import Lemmas

_FIRST_EFFORT, _MOST_EFFORT = 400, 1 << 22
_EFFORT_FOR_A_HINT = 1500
_FIRST_ROUNDS_OF_TESTS = 4
"""Their effort doubles as the prover's does, so they keep about a tenth of the time."""


def search(translation: Translation, runner: Runner, lemmas: "Lemmas | None", seed: int) -> Witness:
    """The goals come in the order of the program, so the contract of a function is a lemma for its callers."""
    problem, goals = translation.conjecture, translation.goals
    if FALSE in goals:
        raise Undecided("an entry point always fails")
    prover = Invariants(problem)
    if lemmas:
        lemmas = lemmas.beside(problem.definitions)
        prover.define(lemmas.definitions.values())
        for formula in lemmas.formulas:
            prover.adopt(formula, _EFFORT_FOR_A_HINT)
    parts = [problem._replace(definitions=needed(problem.definitions, [goal]), goal=goal) for goal in goals]
    pending = {entry: by_testing(part, seed) for entry, part in enumerate(parts)}
    effort = _FIRST_EFFORT
    while pending and effort <= _MOST_EFFORT:
        for entry, tests in list(pending.items()):
            rounds = 0 if runner.termination else _FIRST_ROUNDS_OF_TESTS if effort == _FIRST_EFFORT else 1
            if found := next(filter(None, islice(tests, rounds)), None):
                from hflz_ocaml.induction.counterexamples import witness_from

                return witness_from(translation, entry, found.values, runner)
            if prover.prove(goals[entry], effort):
                del pending[entry]
        effort *= 2
    if pending:
        raise Undecided("no proof by induction was found")
    return Witness({"induction": encode_proof(prover.proof(goals))}, holds=True)
