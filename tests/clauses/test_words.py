"""Clauses over bit-vectors, solved as clauses over integers."""

import json
from random import Random

import pytest

import hflz
from clauses.test_engines import clauses
from hflz_chc import certificate, codec
from hflz_chc.engines import solving
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Loop, Undecided
from hflz_chc.queries import ORACLES
from hflz_chc.smt.solver import solver_for
from hflz_chc.terms import INT, subterms


def loop(width, start, guard, step, bad):
    """Over the words `x`, `y` and `n`."""
    word = f"(_ BitVec {width})"
    variables = f"((x {word}) (y {word}) (n {word}))"
    text = f"""(declare-fun P ({word} {word} {word}) Bool)
        (assert (forall {variables} (=> {start} (P x y n))))
        (assert (forall {variables} (=> (and (P x y n) {guard}) (P {step} n))))
        (assert (forall {variables} (=> (and (P x y n) {bad}) false)))"""
    for number in range(8):
        text = text.replace(f"#{number}", f"(_ bv{number} {width})")
    return text


def decided(problem, engine):
    evidence = solving.solve(problem, engine, Session(), as_integers=True)
    stored = codec.decode(problem, json.loads(json.dumps(codec.encode(problem, evidence))))
    (verdict,) = {certificate.check(problem, stored, oracle) for oracle in ORACLES.values()}
    return verdict, stored


SUM = loop(32, "(and (= x #0) (= y n) (bvsge n #0))", "(bvslt x n)", "(bvadd x #1) (bvsub y #1)", "(bvslt y #0)")
OVERFLOW = loop(32, "(and (= x #0) (= y #0))", "(bvslt x n)", "(bvadd x #1) (bvadd y #2)", "(bvslt y #0)")


def test_a_model_has_only_bit_vectors():
    verdict, model = decided(clauses(SUM), "guess")
    assert verdict is True
    assert INT not in {part.sort for part in subterms(model.definitions.values())}


def test_an_equality_that_holds_only_up_to_wrap_around():
    text = loop(32, "(and (= x #0) (= y n))", "true", "(bvadd x #1) (bvsub y #2)", "(distinct (bvadd x x y) n)")
    assert decided(clauses(text), "guess")[0] is True


def test_an_overflow_after_a_billion_rounds_has_a_short_derivation():
    verdict, derivation = decided(clauses(OVERFLOW), "accelerate")
    assert (verdict, len(derivation.inferences) < 20) == (False, True)
    assert sum(each.rounds for each in derivation.inferences if isinstance(each, Loop)) > 10**9


@pytest.mark.parametrize(("text", "engine"), [(SUM, "guess"), (OVERFLOW, "accelerate")], ids=["sum", "overflow"])
def test_the_race_has_them(text, engine, file):
    result = hflz.solve(file(text, "p.smt2"), backend=f"chc:{engine}", explain=True)
    assert (result.holds, result.strategy) == (text is SUM, f"chc:{engine} (integers)")


def random_loop(random):
    """The arguments of `loop` after the width."""

    def word():
        operator = random.choice(["bvadd", "bvadd", "bvsub", "bvmul", "bvand", "bvlshr", "bvsdiv", "bvurem"])
        return f"({operator} {random.choice('xyn')} {random.choice(['#1', '#2', '#3', *'x' * (operator < 'bvb')])})"

    def test():
        return f"({random.choice(['bvslt', 'bvule', '='])} {word()} {random.choice(['n', '#0', '#5'])})"

    return "(and (= x #0) (= y #1))", test(), f"{word()} {word()}", f"(and {test()} {test()})"


def test_small_words_agree_with_bit_vectors_as_they_are():
    random, verdicts = Random(0), []

    for _ in range(16):
        problem = clauses(loop(3, *random_loop(random)))
        native = solving.solve(problem, "spacer", Session())
        verdicts.append(certificate.check(problem, native, lambda facts: solver_for(facts).satisfiable()))
        assert decided(problem, "spacer")[0] == verdicts[-1]
    assert set(verdicts) == {True, False}


def test_words_in_arrays_stay_as_they_are(file):
    text = """(declare-fun P ((Array Int (_ BitVec 8)) (_ BitVec 8)) Bool)
        (assert (forall ((a (Array Int (_ BitVec 8)))) (P (store a 0 #x01) #x01)))
        (assert (forall ((a (Array Int (_ BitVec 8))) (x (_ BitVec 8))) (=> (P a x) (P a (bvadd x #x01)))))
        (assert (forall ((a (Array Int (_ BitVec 8))) (x (_ BitVec 8))) (=> (P a (bvadd #x01 (select a 0))) false)))"""
    with pytest.raises(Undecided):
        solving.prepare(clauses(text), "spacer", as_integers=True)
    assert hflz.solve(file(text, "p.smt2")).verdict == "unsat"
