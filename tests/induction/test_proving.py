"""The prover's proofs pass the checker, and nothing false does."""

import json
from contextlib import suppress
from functools import cache
from random import Random

import pytest

from hflz_chc.certificate.lemmas import check_proof
from hflz_chc.codec.proof_codec import decode_proof, encode_proof
from hflz_chc.evidence import Rejected
from hflz_chc.evidence.proofs import Admission, Lemma, Proof
from hflz_chc.induction.proving import Prover, prove
from hflz_chc.induction.testing import Tester
from hflz_chc.queries import ORACLES
from hflz_chc.smtlib.reader import read_conjecture
from hflz_chc.support.source import Source
from hflz_chc.terms import FALSE, INT, TRUE, Function, add, call, eq, field, free_variables, ge, neg, num, var
from hflz_chc.terms.conjectures import Definition

THEORY = """
(declare-datatype N ((z) (s (p N))))
(declare-datatype L ((nil) (cons (hd Int) (tl L))))
(declare-datatype T ((leaf) (node (left T) (key Int) (right T))))
(define-fun-rec plus ((a N) (b N)) N (match a ((z b) ((s c) (s (plus c b))))))
(define-fun-rec times ((a N) (b N)) N (match a ((z z) ((s c) (plus b (times c b))))))
(define-fun-rec app ((a L) (b L)) L (match a ((nil b) ((cons h t) (cons h (app t b))))))
(define-fun-rec rev ((a L)) L (match a ((nil nil) ((cons h t) (app (rev t) (cons h nil))))))
(define-fun-rec len ((a L)) Int (match a ((nil 0) ((cons h t) (+ 1 (len t))))))
(define-fun-rec mem ((x Int) (a L)) Bool (match a ((nil false) ((cons h t) (or (= h x) (mem x t))))))
(define-fun-rec sorted ((a L)) Bool
  (match a ((nil true) ((cons h t) (match t ((nil true) ((cons g u) (and (<= h g) (sorted t)))))))))
(define-fun-rec low ((x Int) (a L)) L (match a ((nil nil) ((cons h t) (ite (< h x) (cons h (low x t)) (low x t))))))
(define-fun-rec high ((x Int) (a L)) L (match a ((nil nil) ((cons h t) (ite (< h x) (high x t) (cons h (high x t)))))))
(define-fun-rec quick ((a L)) L (match a ((nil nil) ((cons h t) (app (quick (low h t)) (cons h (quick (high h t))))))))
(define-fun-rec keys ((t T)) L (match t ((leaf nil) ((node l k r) (app (keys l) (cons k (keys r)))))))
(define-fun-rec flip ((t T)) T (match t ((leaf leaf) ((node l k r) (node (flip r) k (flip l))))))
(define-fun-rec total ((n Int)) Int (ite (= n 0) 0 (+ n (total (- n 1)))))
(define-funs-rec ((odds ((a L)) L) (evens ((a L)) L))
  ((match a ((nil nil) ((cons h t) (evens t)))) (match a ((nil nil) ((cons h t) (cons h (odds t)))))))
(declare-fun weight (Int) Int)
(define-fun-rec load ((a L)) Int (match a ((nil 0) ((cons h t) (+ (weight h) (load t))))))
"""
VARIABLES = "((a L) (b L) (t T) (m N) (n N) (x Int))"

# Each true goal has a false variant, in which the second text takes the place of the first.
GOALS = [
    ("(= (rev (rev a)) a)", "(rev a)", "a"),
    ("(= (times m n) (times n m))", "(times n m)", "(times n n)"),
    ("(= (len (app a b)) (+ (len b) (len a)))", "(len b)", "(len a)"),
    ("(= (keys (flip t)) (rev (keys t)))", "(flip t)", "t"),
    ("(sorted (quick a))", "(quick a)", "(rev (quick a))"),
    ("(= (mem x (quick a)) (mem x a))", "(quick a)", "(quick (odds a))"),
    ("(=> (>= x 0) (= (* 2 (total x)) (* x (+ x 1))))", "(>= x 0)", "(>= x (- 1))"),
    ("(= (len a) (+ (len (odds a)) (len (evens a))))", "(evens a)", "(odds a)"),
    ("(=> (forall ((y Int)) (not (mem y a))) (= a nil))", "(mem y a)", "(mem y (odds a))"),
]


def problem(goal, more=""):
    return read_conjecture(Source("goal.smt2", f"{THEORY} {more} (prove (forall {VARIABLES} {goal}))")).conjecture


@cache
def proof_of(goal):
    return prove(problem(goal), 4000)


@pytest.mark.parametrize("goal", [each[0] for each in GOALS])
def test_a_proof_survives_json_and_both_solvers(goal):
    claim = problem(goal)
    proof = decode_proof(stored := json.loads(json.dumps(encode_proof(proof_of(goal)))), claim)
    assert json.loads(json.dumps(encode_proof(proof))) == stored
    for oracle in ORACLES.values():
        check_proof(claim, proof, oracle)


@pytest.mark.parametrize(("goal", "old", "new"), GOALS)
def test_a_false_variant_is_not_proved_even_if_every_test_passes(goal, old, new, monkeypatch):
    variant = problem(goal.replace(old, new))
    with pytest.raises(Rejected):
        check_proof(variant, proof_of(goal))
    monkeypatch.setattr(Tester, "is_plausible", lambda *_: True)
    assert prove(variant, 250) is None


def test_assumptions_describe_an_uninterpreted_function():
    claim = problem("(>= (load a) (len a))", "(assert (forall ((y Int)) (> (weight y) 0)))")
    check_proof(claim, prove(claim, 2000))
    assert prove(problem("(>= (load a) (len a))"), 300) is None


def test_a_true_hint_is_used_and_a_false_one_is_not():
    goal, more = (
        "(= (onto (onto a nil) nil) a)",
        ("(define-fun-rec onto ((a L) (b L)) L (match a ((nil b) ((cons h t) (onto t (cons h b))))))"),
    )
    hints = [problem(each, more).goal for each in ("(= (onto a b) a)", "(= (onto (onto a b) nil) (onto b a))")]
    claim = problem(goal, more)._replace(hints=tuple(hints))
    check_proof(claim, proof := prove(claim, 600))
    assert proof.lemmas and all(Tester(claim).is_plausible(each.formula) for each in proof.lemmas)


@pytest.mark.parametrize(
    "definition",
    [
        # Its descent depends on the length of its own result.
        "(define-fun-rec f ((a L)) L (match a ((nil nil) ((cons h t) (cons h (f (rev (f t))))))))",
        "(define-fun-rec f ((a L)) L (match a ((nil nil) ((cons h t) (cons h (f (rev t)))))))",
    ],
)
def test_termination_may_rest_on_lemmas(definition):
    claim = problem("(= (len (f a)) (len a))", definition)
    proof = prove(claim, 2000)
    assert any(each.reason is not None for each in proof.admissions.values())
    check_proof(claim, proof)
    with pytest.raises(Rejected):
        check_proof(
            claim, proof._replace(admissions={f: each._replace(reason=None) for f, each in proof.admissions.items()})
        )


def test_goals_share_one_proof():
    goals = [problem(each[0]).goal for each in GOALS[:3]]
    claim = problem(f"(and {' '.join(each[0] for each in GOALS[:3])})")
    prover = Prover(claim)
    assert all(prover.prove(each, 2000) for each in goals)
    check_proof(claim, prover.proof(goals), goals=goals)
    with pytest.raises(Rejected):
        check_proof(claim, prover.proof(goals), goals=goals[::-1])


@pytest.mark.parametrize("body", ["(+ 1 (f x))", "(+ 1 (f (- x)))", "(ite (= x 0) (+ 1 (f 0)) (f (- x 1)))"])
def test_no_measure_admits_a_definition_without_a_solution(body):
    claim = problem("(= (f 0) (+ 2 (f 0) (f x)))", f"(define-fun-rec f ((x Int)) Int {body})")
    function, (x,), _ = next(each for each in claim.definitions.values() if each.function.name == "f")
    lemma = Lemma(FALSE, (call(function, [num(0)]),))
    assert not Prover(claim).admit([function], 500)
    attempts = [{}] + [
        {function: Admission((measure,), domain, reason)}
        for measure in (x, neg(x), num(0), call(function, [x]), var("other"))
        for domain in (TRUE, FALSE, ge(x, num(0)))
        for reason in (None, 0, 7)
    ]
    for admissions in attempts:
        with pytest.raises(Rejected):
            check_proof(claim, Proof((), admissions, (lemma,), (0,)))


def test_a_hypothesis_needs_a_fall_from_a_bounded_value():
    for text in "(= a b)", "(>= x 0)", "(distinct a nil)":
        claim = problem(text)
        variable = free_variables(claim.goal)[0]
        is_number = variable.sort is INT
        smaller = [add([variable, num(-1)]), num(0)] if is_number else [field("cons", 1, variable)]
        for value in variable, *smaller:
            with pytest.raises(Rejected):
                check_proof(claim, Proof((), {}, (Lemma(claim.goal, (), (), (variable,), ({variable: value},)),), (0,)))


def test_a_proof_cannot_cite_itself_or_define_an_open_function():
    claim = problem("(= (weight x) 0)")
    weight = Function("weight", (INT,), INT)
    defining = Lemma(claim.goal, (call(weight, free_variables(claim.goal)),))
    for proof in (
        Proof((), {}, (Lemma(claim.goal, uses=((0, {}),)),), (0,)),
        Proof((Definition(weight, (var("y"),), num(0)),), {}, (defining,), (0,)),
        Proof((), {}, (Lemma(eq(num(0), num(0))),), (0,)),
    ):
        with pytest.raises(Rejected):
            check_proof(claim, proof)


def test_damage_never_lets_a_false_lemma_through():
    claim = problem(GOALS[3][0])
    text, tester, random = json.dumps(encode_proof(proof_of(GOALS[3][0]))), Tester(claim), Random(1)
    swaps = [("(rev ", "(odds "), ("(flip ", "(left "), ("(left ", "(right "), ("(tl ", "(rev "), ("[0,", "[1,")]
    rejected = 0
    for _ in range(60):
        old, new = random.choice([each for each in swaps if each[0] in text])
        pieces = text.split(old)
        cut = random.randrange(1, len(pieces))
        rejected += 1
        with suppress(Exception):
            proof = decode_proof(json.loads(old.join(pieces[:cut]) + new + old.join(pieces[cut:])), claim)
            check_proof(claim, proof)
            rejected -= 1
            if not all(tester.is_plausible(each.formula) for each in proof.lemmas):
                pytest.fail("a false lemma was accepted")
    assert rejected > 20
