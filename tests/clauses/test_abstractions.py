"""The engines for datatypes, arrays and program counters, and the reasoning that confirms their models."""

from random import Random

import pytest
import z3

import hflz
from hflz.race.board import FileBoard
from hflz_chc import certificate, codec, terms
from hflz_chc.engines import solving
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Model, Rejected, Undecided, parameters
from hflz_chc.queries import ORACLES
from hflz_chc.queries.instantiation import instantiated
from hflz_chc.smt.solver import Solver
from hflz_chc.smtlib.reader import read_script
from hflz_chc.support.source import Source
from hflz_chc.terms.folds import Fold, fold, fold_definition, folds_of

TREES = "(declare-datatypes ((Tree 0)) (((leaf) (fork (left Tree) (label Int) (right Tree)))))"

MIRROR = (
    TREES
    + """
(declare-fun total (Tree Int) Bool) (declare-fun mirror (Tree Tree) Bool)
(assert (total leaf 0))
(assert (forall ((l Tree) (r Tree) (x Int) (a Int) (b Int))
  (=> (and (total l a) (total r b)) (total (fork l x r) (+ a x b)))))
(assert (mirror leaf leaf))
(assert (forall ((l Tree) (r Tree) (x Int) (m Tree) (s Tree))
  (=> (and (mirror l m) (mirror r s)) (mirror (fork l x r) (fork s (+ x {}) m)))))
(assert (forall ((t Tree) (u Tree) (a Int) (b Int)) (=> (and (mirror t u) (total t a) (total u b)) (= a b))))"""
)

FILL = """
(declare-fun loop ((Array Int Int) Int Int) Bool)
(assert (forall ((a (Array Int Int)) (n Int)) (loop a 0 n)))
(assert (forall ((a (Array Int Int)) (i Int) (n Int)) (=> (and (loop a i n) (< i n)) (loop (store a i i) (+ i 1) n))))
(assert (forall ((a (Array Int Int)) (i Int) (n Int) (k Int))
  (=> (and (loop a i n) (>= i n) (<= 0 k) (< k (+ n {}))) (= (select a k) k))))"""

COUNTER = """
(declare-fun state (Bool Int Int Int) Bool)
(assert (state false 0 0 0))
(assert (forall ((b Bool) (pc Int) (x Int) (y Int)) (=> (and (state b 0 x y) (not b)) (state true 1 (+ x 2) y))))
(assert (forall ((b Bool) (x Int) (y Int)) (=> (state b 1 x y) (state (not b) 0 x (+ y 1)))))
(assert (forall ((b Bool) (pc Int) (x Int) (y Int)) (=> (and (state b pc x y) (= y 3)) (<= x (- 8 {})))))"""


def clauses(text):
    return read_script(Source("test", text)).clauses


@pytest.mark.parametrize(("engine", "text"), [("folds", MIRROR), ("quantified", FILL), ("split", COUNTER)])
def test_a_model_passes_both_solvers_and_fits_no_buggy_twin(engine, text, deep):
    good, buggy = clauses(text.format(0)), clauses(text.format(1))
    stored = codec.encode(good, solving.solve(good, engine, Session(board=FileBoard())))
    for oracle in ORACLES.values():
        assert certificate.check(good, codec.decode(good, stored), oracle)
    with pytest.raises((Rejected, Undecided)):
        certificate.check(buggy, codec.decode(buggy, stored))
    try:
        assert not certificate.check(buggy, solving.solve(buggy, engine, Session()))
    except Undecided:
        assert engine != "split"


def test_a_sum_is_not_taken_to_be_natural():
    problem = clauses(TREES + "(declare-fun P (Tree) Bool) (assert (forall ((t Tree)) (P t)))")
    (predicate,) = problem.predicates

    def natural(measure):
        return Model({predicate: terms.ge(fold(measure, parameters(predicate)[0]), terms.num(0))})

    assert certificate.check(problem, natural(Fold("count", "fork")))
    with pytest.raises(Rejected):
        certificate.check(problem, natural(Fold("sum", "fork", 1)))


def test_folds_measure_what_they_say():
    (predicate,) = clauses(TREES + "(declare-fun P (Tree) Bool) (assert (P leaf))").predicates
    (sort,) = predicate.sorts
    rng = Random(0)

    def tree(depth):
        if not depth or rng.random() < 0.3:
            return terms.construct(sort, "leaf", [])
        return terms.construct(sort, "fork", [tree(depth - 1), terms.num(rng.randint(-9, 9)), tree(depth - 1)])

    def value(term):
        return terms.rewrite(term, lambda t: value(fold_definition(t.data, t.args[0])) if t.op == "fold" else t)

    def labels(t):
        return [*labels(t.args[0]), t.args[1].data, *labels(t.args[2])] if t.args else []

    def spine(t, side):
        return [t.args[1].data, *spine(t.args[side], side)] if t.args else []

    def height(t):
        return 1 + max(height(t.args[0]), height(t.args[2])) if t.args else 0

    for each in [tree(4) for _ in range(20)]:
        assert {measure: value(fold(measure, each)).data for measure in folds_of(sort)} == {
            Fold("count", "leaf"): len(labels(each)) + 1,
            Fold("count", "fork"): len(labels(each)),
            Fold("sum", "fork", 1): sum(labels(each)),
            Fold("depth", "fork", 0): len(spine(each, 0)),
            Fold("depth", "fork", 2): len(spine(each, 2)),
            Fold("last", "fork", 1): [0, *spine(each, 0)][-1],
            Fold("height"): height(each),
        }


def test_instances_never_refute_a_satisfiable_formula():
    rng = Random(1)
    table, x, y = terms.var("a", terms.array(terms.INT, terms.INT)), terms.var("x"), terms.var("y")

    def formula(depth):
        if not depth:
            left, right = rng.sample([x, y, terms.select(table, x), terms.select(table, y), terms.num(0)], 2)
            return rng.choice([terms.le, terms.eq])(left, right)
        inner = formula(depth - 1)
        quantified = terms.quantifier(rng.choice(["forall", "exists"]), [rng.choice([x, y])], inner)
        return rng.choice(
            [
                terms.not_(inner),
                quantified,
                quantified,
                rng.choice([terms.and_, terms.or_])([inner, formula(depth - 1)]),
            ]
        )

    refuted = 0
    for whole in [terms.and_([formula(3), formula(3)]) for _ in range(200)]:
        if not satisfiable(instantiated(whole)):
            refuted += 1
            assert not satisfiable(whole)
    assert refuted >= 5


def satisfiable(formula):
    solver = Solver({"rlimit": 2_000_000}, batch=True)
    solver.add([formula])
    return solver.satisfiable()


@pytest.mark.parametrize(
    ("engine", "text"), [("folds", MIRROR), ("quantified", FILL), ("split", COUNTER), ("trl", COUNTER)]
)
def test_get_model_prints_definitions_that_z3_reads(engine, text, file):
    result = hflz.solve(file(text.format(0) + "(check-sat) (get-model)"), backend=f"chc:{engine}")
    opening, *commands, closing = result.explanation
    assert (result.verdict, opening, closing) == ("sat", "(", ")")
    assert sum("(define-fun " in each for each in commands) == text.count("declare-fun")
    z3.parse_smt2_string(TREES + "".join(commands), ctx=z3.Context())


def test_get_model_after_unsat_is_an_error(file):
    result = hflz.solve(file(COUNTER.format(1) + "(check-sat) (get-model)"))
    assert (result.verdict, result.report[0][:6]) == ("unsat", "(error")
