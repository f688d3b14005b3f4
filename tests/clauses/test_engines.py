import json
from functools import cache
from random import Random

import pytest

from amounts import floor, rounds
from hflz.race.board import FileBoard
from hflz_chc import certificate, codec, terms
from hflz_chc.engines import solving
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Derivation, Model, Rejected, Undecided, parameters
from hflz_chc.models.completion import complete
from hflz_chc.queries import ORACLES
from hflz_chc.smtlib.reader import read_script
from hflz_chc.support.source import Source
from random_clauses import random_clauses, satisfiable_by_enumeration

PROVES_ONLY = {"guess"}
REFUTES_ONLY = {"bmc", "accelerate", "accelerate-calls"}
OTHER_THEORIES = {"folds", "induction", "testing", "automata", "quantified"}


def clauses(text):
    return read_script(Source("test", text)).clauses


def decide(problem, engine, session=None):
    evidence = solving.solve(problem, engine, session or Session())
    stored = codec.decode(problem, json.loads(json.dumps(codec.encode(problem, evidence))))
    (verdict,) = {certificate.check(problem, stored, oracle) for oracle in ORACLES.values()}
    return verdict


@cache
def labelled():
    rng = Random(0)
    problems = [random_clauses(rng, linear=i % 2 == 0) for i in range(max(rounds(70), 20))]
    answers = list(map(satisfiable_by_enumeration, problems))
    assert min(answers.count(True), answers.count(False)) >= floor(15)
    return list(zip(problems, answers, strict=True))


@pytest.mark.parametrize("engine", [each for each in solving.ENGINES if each not in OTHER_THEORIES])
def test_an_engine_agrees_with_enumeration(engine, deep):
    """What the preprocessing decides does not count for the engine."""
    decided = 0
    for problem, satisfiable in labelled():
        if engine not in (REFUTES_ONLY if satisfiable else PROVES_ONLY):
            try:
                assert decide(problem, engine) == satisfiable
                decided += bool(solving.prepare(problem, engine).clauses)
            except Undecided:
                pass
    assert decided >= floor(3 if engine in PROVES_ONLY else 8)


def test_a_completed_model_defines_every_predicate(deep):
    for problem, satisfiable in labelled():
        if satisfiable:
            definitions = complete(problem, solving.solve(problem, "spacer", Session()))
            assert set(definitions) == set(problem.predicates)
            assert certificate.check(problem, Model(definitions))


def test_no_model_of_unsatisfiable_clauses_is_accepted(deep):
    rng = Random(1)
    for problem, satisfiable in labelled():
        for _ in range(0 if satisfiable else 6):
            definitions = {}
            for predicate in problem.predicates:
                bounds = [
                    terms.le(x, terms.num(rng.randint(0, 3))) for x in parameters(predicate) if x.sort is terms.INT
                ]
                if rng.random() < 0.6:
                    definitions[predicate] = rng.choice([terms.TRUE, terms.FALSE, *bounds])
            with pytest.raises(Rejected):
                certificate.check(problem, Model(definitions))


COUNTER = """
(declare-fun P (Int) Bool)
(assert (P 0))
(assert (forall ((x Int)) (=> (P x) (P (+ x 2)))))
(assert (forall ((x Int)) (=> (and (P x) (= x {})) false)))
"""


def test_a_derivation_holds_for_its_own_clauses_only():
    derivation = solving.solve(clauses(COUNTER.format(6)), "bmc", Session())
    assert certificate.check(clauses(COUNTER.format(6)), derivation) is False
    steps = list(derivation.inferences)
    circular = [step._replace(premises=(i,) * len(step.premises)) for i, step in enumerate(steps)]
    for damaged in steps[1:], steps[:-1], [], circular, [steps[-1]._replace(premises=())]:
        with pytest.raises(Rejected):
            certificate.check(clauses(COUNTER.format(6)), Derivation(damaged))
    with pytest.raises(Rejected):
        certificate.check(clauses(COUNTER.format(7)), derivation)


def test_two_uses_of_an_undefined_predicate_do_not_share_values():
    problem = clauses("""
        (declare-fun P (Int) Bool) (declare-fun Q (Int) Bool) (declare-fun R (Int) Bool)
        (assert (forall ((x Int)) (P x)))
        (assert (forall ((x Int)) (=> (P x) (Q x))))
        (assert (forall ((x Int)) (=> (P x) (R x))))
        (assert (=> (and (Q 1) (R 2)) false))""")
    with pytest.raises(Rejected):
        certificate.check(problem, Model({}))


def test_no_verdict_rests_on_a_division_by_zero():
    problem = clauses("(assert (forall ((x Int)) (=> (and (= x 0) (= (div 7 x) 5)) false)))")
    for engine in "spacer", "bmc":
        with pytest.raises((Rejected, Undecided)):
            decide(problem, engine)


@pytest.mark.parametrize("engine", ["spacer", "bmc"])
def test_a_derivation_may_pass_through_a_division_by_zero(engine):
    text = """(declare-fun P (Int) Bool) (declare-fun Q (Int Int) Bool)
        (assert (forall ((x Int) (y Int)) (=> (and (= y 0) (= x (mod 5 y))) (P x))))
        (assert (forall ((x Int) (z Int)) (=> (and (P x) (= z (+ x 1))) (Q x z))))
        (assert (forall ((x Int) (z Int)) (=> (and (Q x z) (< x z)) false)))"""
    assert decide(clauses(text), engine) is False


def test_division_by_a_variable():
    text = "(declare-fun P (Int) Bool) (assert (forall ((x Int) (y Int)) (=> (and (> y 0) (< y 5)) (P (mod x y)))))"
    assert decide(clauses(text + "(assert (not (P 4)))"), "spacer") is True
    assert decide(clauses(text + "(assert (not (P 3)))"), "spacer") is False


def test_guessing_finds_parities_and_phases():
    assert decide(clauses(COUNTER.format(100001)), "guess")
    phases = """
        (declare-fun P (Int Int) Bool)
        (assert (P 0 5000))
        (assert (forall ((x Int) (y Int)) (=> (P x y) (P (+ x 1) (ite (>= x 5000) (+ y 1) y)))))
        (assert (forall ((x Int) (y Int)) (=> (and (P x y) (= x 10000) (distinct x y)) false)))"""
    assert decide(clauses(phases), "guess")


def test_guessing_finds_the_signs_and_orders_of_reals():
    growth = """
        (declare-fun P (Real Real Real) Bool)
        (assert (P 0.0 1.0 1.0))
        (assert (forall ((x Real) (y Real) (z Real)) (=> (P x y z) (P (+ x y) (+ y z) (+ z 0.5)))))
        (assert (forall ((x Real) (y Real) (z Real)) (=> (and (P x y z) (< (+ x (* 2.0 y)) (- 1.0))) false)))"""
    assert decide(clauses(growth), "guess")


def test_shared_invariants_reach_spacer_and_its_model():
    problem = clauses(COUNTER.format(100001))
    session = Session(board=FileBoard())
    reduced = solving.prepare(problem, "spacer").problem
    (predicate,) = reduced.predicates
    even = terms.eq(terms.mod(parameters(predicate)[0], terms.num(2)), terms.num(0))
    session.share(reduced, {predicate: even})
    assert session.invariants(reduced) == {predicate: even}
    assert session.invariants(clauses(COUNTER.format(3))) == {}
    assert decide(problem, "spacer", session)
