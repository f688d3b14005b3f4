"""The checker's own rules against the reference evaluator."""

from contextlib import suppress
from random import Random

import pytest

import hflz
from hflz.backends.clausal import typable_shape
from hflz.backends.unfolding import refute
from hflz.certificate.checker import TRANSLATIONS, about_formula, check
from hflz.certificate.refutation import check_refutation
from hflz.loading import FormulaGoal
from hflz.logic.evaluate import evaluate
from hflz.passes.steps import Reduced
from hflz_chc.evidence import Model, Rejected, Undecided
from hflz_chc.smt.fixedpoint import run_spacer
from hflz_chc.source import InputError
from random_formulas import random_system


@pytest.mark.parametrize("name", TRANSLATIONS)
def test_clauses_have_a_model_only_if_the_formula_is_valid(name, deep):
    rng, translation = Random(name), TRANSLATIONS[name]
    outcomes = []
    for _ in range(120):
        system = random_system(rng, order=1 if translation.exact else rng.choice([1, 2, 3]), least=False)
        reduced = Reduced.of(FormulaGoal(system).views()[0])
        with suppress(Undecided):
            clauses = translation.clauses(system if translation.exact else typable_shape(reduced).system)
            satisfiable = isinstance(run_spacer(clauses, {"rlimit": 300_000}), Model)
            if satisfiable or translation.exact:
                assert evaluate(system) == satisfiable
            outcomes.append(satisfiable)
    assert outcomes.count(True) >= 15
    assert outcomes.count(False) >= 15


def test_invalid_formulas_are_refuted_and_valid_ones_are_not(deep):
    rng = Random(2)
    systems = [random_system(rng, order=rng.choice([1, 2, 3]), least=False) for _ in range(80)]
    refutations = [(system, refute(system, 0).moves) for system in systems if not evaluate(system)]
    assert len(refutations) >= 20
    for system, moves in refutations:
        check_refutation(system, moves)
    for system in filter(evaluate, systems):
        for _, moves in refutations:
            with pytest.raises((Rejected, InputError)):
                check_refutation(system, moves)


def test_refuting_an_approximation_refutes_nothing():
    goal = FormulaGoal(hflz.parse("%HES S =v F 9. F x =u x = 0 \\/ F (x - 1)."))
    bounded = Reduced.of(goal.views()[0]).then("bound", scale=0, offset=2)
    with pytest.raises(Rejected, match="carry"):
        check(goal, about_formula(bounded, "unfolding", {"moves": refute(bounded.system, 0).moves}))
