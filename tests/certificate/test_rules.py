"""The checker's own rules against the reference evaluator."""

from contextlib import suppress
from random import Random

import pytest

import hflz
from amounts import floor, rounds
from hflz.backends.clausal import typable_shape
from hflz.backends.refinement import REFINEMENT
from hflz.backends.unfolding import refute
from hflz.certificate.checker import TRANSLATIONS, about_formula, check
from hflz.certificate.refinement import disjunctive_typing_clauses
from hflz.certificate.refutation import check_refutation
from hflz.explanation import explain
from hflz.frontend.loading import FormulaGoal
from hflz.logic.evaluate import evaluate
from hflz.passes.steps import Reduced
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Model, Rejected, Undecided
from hflz_chc.smt.searches.fixedpoint import run_spacer
from hflz_chc.support.source import InputError
from random_formulas import random_system


@pytest.mark.parametrize("name", TRANSLATIONS)
def test_clauses_have_a_model_only_if_the_formula_is_valid(name, deep):
    rng, translation = Random(name), TRANSLATIONS[name]
    outcomes = []
    for _ in range(rounds(120)):
        system = random_system(rng, order=1 if translation.exact else rng.choice([1, 2, 3]), least=False)
        reduced = Reduced.of(FormulaGoal(system).views()[0])
        with suppress(Undecided):
            clauses = translation.clauses(system if translation.exact else typable_shape(reduced).system)
            satisfiable = isinstance(run_spacer(clauses, {"rlimit": 300_000}), Model)
            if satisfiable or translation.exact:
                assert evaluate(system) == satisfiable
            outcomes.append(satisfiable)
    assert outcomes.count(True) >= floor(15)
    assert outcomes.count(False) >= floor(15)


def plain(system):
    goal = FormulaGoal(system)
    return goal, Reduced.of(goal.views()[0])


def test_a_typing_with_disjunctions_exists_only_if_the_formula_is_valid(deep):
    rng, outcomes = Random(3), []
    while len(outcomes) < 60:
        goal, reduced = plain(random_system(rng, order=rng.choice([1, 2, 3]), least=False))
        if any(len(clause.heads) > 1 for clause in disjunctive_typing_clauses(reduced.system)):
            try:
                outcomes.append(check(goal, REFINEMENT.solve(reduced, "ice-disjunctive", Session())).holds)
                assert evaluate(reduced.system)
            except Undecided:
                outcomes.append(False)
    assert outcomes.count(True) >= 15
    assert outcomes.count(False) >= 15


EITHER = "%HES S =v ∀x. Up x \\/ Down x. Up x =v x >= {} /\\ Up (x + 1). Down x =v x < 0 /\\ Down (x - 1)."


def test_a_typing_with_disjunctions_is_explained_and_fits_no_other_formula(deep):
    goal, reduced = plain(hflz.parse(EITHER.format(0)))
    evidence = REFINEMENT.solve(reduced, "ice-disjunctive", Session())
    assert "  Up : x:int -> o[x >= 0]" in explain(goal, check(goal, evidence))
    with pytest.raises(Rejected):
        check(plain(hflz.parse(EITHER.format(1)))[0], evidence)
    for damaged in {"model": {}}, {"derivation": []}, {"model": dict.fromkeys(evidence["model"], "true")}:
        with pytest.raises(Rejected):
            check(goal, about_formula(reduced, "disjunctive", damaged))


def test_the_disjunctive_engine_leaves_horn_formulas_to_the_others():
    with pytest.raises(Undecided, match="no disjunction"):
        REFINEMENT.solve(plain(hflz.parse("%HES S =v F 0. F x =v x < 0 \\/ F x."))[1], "ice-disjunctive", Session())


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


@pytest.mark.parametrize(("total", "typable"), [(20, True), (21, False)])
def test_a_long_row_of_calls_gives_narrow_clauses(total, typable, deep):
    calls = "".join(f"Next x{i} (\\x{i + 1}. " for i in range(20))
    system = hflz.parse(f"%HES S =v ∀x0. {calls} x20 = x0 + {total} {')' * 20}. Next x k =v k (x + 1).")
    clauses = TRANSLATIONS["refinement"].clauses(system)
    assert max(len(clause.body) for clause in clauses.clauses) < 10
    assert isinstance(run_spacer(clauses, {}), Model) == typable
