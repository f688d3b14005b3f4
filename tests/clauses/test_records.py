"""Datatypes without recursion as their fields, and other things that Solidity's clauses need."""

import pytest

from hflz_chc import codec
from hflz_chc.certificate import check
from hflz_chc.engines import solving
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Model, Undecided, parameters
from hflz_chc.passes.records import flattened
from hflz_chc.smt import context, readback
from hflz_chc.smt.searches.conversions import ConvertingSolver
from hflz_chc.smt.solver import Solver
from hflz_chc.smtlib.reader import read_script
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import Source
from hflz_chc.terms import BOOL, INT, add, array, bv, bv_const, eq, le, num, store, var

SORTS = """
(declare-datatypes ((Unit 0) (Pair 0)) (((unit)) ((pair (lo Int) (hi Int)))))
(declare-datatypes ((Slot 0) (Book 0))
  (((free) (used (span Pair)) (gone (why Bool)))
   ((book (pad Unit) (size Int) (slots (Array Int Slot)) (seen (Array Pair Int))))))
"""
GROWING = """(declare-fun P (Pair) Bool) (assert (P (pair 0 0)))
(assert (forall ((p Pair)) (=> (P p) (P (pair (+ (lo p) 1) (+ (hi p) 2))))))
(assert (forall ((p Pair)) (=> (and (P p) {}) false)))"""
BOOKING = """(declare-fun P (Book) Bool)
(assert (P (book unit 0 ((as const (Array Int Slot)) free) ((as const (Array Pair Int)) 0))))
(assert (forall ((b Book) (p Pair)) (=> (and (P b) (<= (lo p) (hi p)))
  (P (book (pad b) (+ (size b) 1) (store (slots b) (size b) (used p)) (store (seen b) p 1))))))
(assert (forall ((b Book) (i Int)) (=> (and (P b) (<= 0 i) (< i (size b)) {}) false)))"""
SUMMING = """(declare-fun Up ((Array Int Pair) Int Int) Bool) (declare-fun Down ((Array Int Pair) Int Int) Bool)
(assert (forall ((a (Array Int Pair))) (Up a 0 0)))
(assert (forall ((a (Array Int Pair)) (i Int) (s Int)) (=> (Up a i s) (Up a (+ i 1) (+ s (hi (select a i)))))))
(assert (forall ((a (Array Int Pair)) (i Int) (s Int)) (=> (Up a i s) (Down a i s))))
(assert (forall ((a (Array Int Pair)) (i Int) (s Int))
  (=> (and (Down a i s) (> i 0)) (Down a (- i 1) (- s (hi (select a (- i 1))))))))
(assert (forall ((a (Array Int Pair)) (s Int)) (=> (and (Down a 0 s) (distinct s 0)) false)))"""
SLOT = "(select (slots b) i)"


def clauses(text):
    return read_script(Source("test", SORTS + text)).clauses


@pytest.mark.parametrize(
    ("text", "engine", "expected"),
    [
        (GROWING.format("(distinct (hi p) (* 2 (lo p)))"), "guess", True),
        (GROWING.format("(distinct (hi p) (* 2 (lo p)))"), "trl", True),
        (SUMMING, "quantified", True),
        (GROWING.format("(= p (pair 1000000 2000000))"), "accelerate", False),
        (BOOKING.format(f"(= i 1) ((_ is used) {SLOT}) (= (select (seen b) (span {SLOT})) 1)"), "bmc", False),
        (BOOKING.format(f"(= i 0) ((_ is gone) {SLOT})"), "spacer", True),
        (
            BOOKING.format(f"(not (and ((_ is used) {SLOT}) (<= (lo (span {SLOT})) (hi (span {SLOT})))))"),
            "quantified",
            True,
        ),
    ],
)
def test_evidence_about_the_fields_holds_of_the_records(text, engine, expected):
    problem = clauses(text)
    with unlimited():
        fields = flattened(problem)
        evidence = fields.back(solving.solve(fields.problem, engine, Session()))
        assert check(problem, codec.decode(problem, codec.encode(problem, evidence))) == expected


def test_equal_columns_become_a_quantifier():
    problem = clauses(
        """(declare-fun P ((Array Int Pair)) Bool) (assert (P ((as const (Array Int Pair)) (pair 0 0))))
        (assert (forall ((a (Array Int Pair)) (i Int) (x Int)) (=> (P a) (P (store a i (pair x x))))))
        (assert (forall ((a (Array Int Pair))) (=> (and (P a) (< (lo (select a 3)) (hi (select a 3)))) false)))"""
    )
    fields = flattened(problem)
    [flat] = fields.problem.predicates
    assert flat.sorts == (array(INT, INT), array(INT, INT))
    low, high = parameters(flat)
    assert check(problem, fields.back(Model({flat: eq(low, high)})))
    written = fields.back(Model({flat: eq(store(low, num(0), num(1)), store(high, num(0), num(1)))}))
    assert check(problem, written)


def test_records_inside_a_list_stay_whole():
    text = "(declare-fun P ((List Pair)) Bool) (assert (forall ((l (List Pair))) (=> (> (lo (head l)) 0) (P l))))"
    with pytest.raises(Undecided, match="recursive"):
        flattened(clauses(text))


def test_inlining_counts_only_the_cases_with_the_error_code():
    cases = "".join(f"(assert (forall ((x Int)) (=> (> x {code}) (Summary {code} x))))" for code in range(9))
    problem = clauses(
        f"""(declare-fun Summary (Int Int) Bool) (declare-fun State (Int) Bool) {cases} (assert (State 0))
        (assert (forall ((x Int) (y Int)) (=> (and (State x) (Summary 0 y)) (State (+ x y)))))
        (assert (forall ((x Int)) (=> (and (State x) (Summary 7 (- x))) false)))"""
    )
    assert len(solving.prepare(problem, "spacer").clauses) == 3
    assert check(problem, solving.solve(problem, "spacer", Session()))


def test_conversions_get_their_meaning_as_needed():
    x, y, z, is_odd = var("x"), var("y"), var("z"), var("odd", BOOL)

    def inverted(value, width):
        return bv("bv2nat", (), [bv("bvnot", (), [bv("int2bv", [width], [value])])])

    solver = ConvertingSolver()
    lowest = bv("extract", [0, 0], [bv("int2bv", [256], [x])])
    solver.add([eq(y, inverted(x, 256)), eq(z, inverted(y, 256)), eq(is_odd, eq(lowest, bv_const(1, 1)))])
    with solver.scope([eq(x, num(5))]):
        assert solver.satisfiable()
        assert (solver.integer(y), solver.integer(z), solver.holds(is_odd)) == (2**256 - 6, 5, True)
    small = ConvertingSolver()
    small.add([le(num(0), x), le(x, num(255)), eq(inverted(x, 8), num(77))])
    assert small.satisfiable()
    assert small.integer(x) == 178
    small.add([le(x, num(177))])
    assert not small.satisfiable()


def test_a_full_context_is_released_once_no_solver_uses_it(monkeypatch):
    fresh = context.cache(context.Context)
    for module in context, readback:
        monkeypatch.setattr(module, "context", fresh)
    monkeypatch.setattr(context, "_MOST_EXPRESSIONS", 10)
    x, solver, first = var("x"), Solver(), fresh()
    solver.add([le(add([x, var(f"y{i}")]), num(i)) for i in range(10)])
    assert Solver().satisfiable()
    assert fresh() is first
    del solver
    solver = Solver()
    solver.add([eq(x, num(3))])
    assert fresh() is not first
    assert solver.satisfiable()
    assert solver.value(x) is num(3)


LIST = """(declare-datatypes ((Node 0)) (((node (next Int)) (freed))))
(define-sort Heap () (Array Int Node))
(define-fun at ((h Heap) (n Int) (p Int)) Node (ite (and (<= 1 p) (<= p n)) (select h p) freed))
(declare-fun Build (Heap Int Int) Bool) (declare-fun Free (Heap Int Int) Bool)
(assert (Build ((as const Heap) freed) 0 0))
(assert (forall ((h Heap) (n Int) (p Int)) (=> (Build h n p) (Build (store h (+ n 1) (node p)) (+ n 1) (+ n 1)))))
(assert (forall ((h Heap) (n Int) (p Int)) (=> (Build h n p) (Build (store h (+ n 1) freed) (+ n 1) p))))
(assert (forall ((h Heap) (n Int) (p Int)) (=> (and (Build h n p) (distinct p 0)) (Free h n p))))
(assert (forall ((h Heap) (n Int) (p Int))
  (=> (and (Free h n p) ((_ is node) (at h n p)) (distinct (next (at h n p)) 0))
    (Free (store h p freed) n (next (at h n p))))))
(assert (forall ((h Heap) (n Int) (p Int)) (=> (Free h n p) ((_ is node) (at h n p)))))"""


def test_a_linked_list_with_gaps_is_freed_once():
    problem = clauses(LIST)
    with unlimited():
        fields = flattened(problem)
        assert check(problem, fields.back(solving.solve(fields.problem, "quantified", Session())))
