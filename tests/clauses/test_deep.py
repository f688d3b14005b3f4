"""Refutations that are far too long to find step by step."""

import pytest

from clauses.test_engines import clauses
from hflz_chc import certificate
from hflz_chc.engines import solving
from hflz_chc.engines.engine import Session

ACKERMANN = """(declare-fun A (Int Int Int) Bool)
    (assert (forall ((n Int)) (A 0 n (+ n 1))))
    (assert (forall ((m Int) (r Int)) (=> (and (> m 0) (A (- m 1) 1 r)) (A m 0 r))))
    (assert (forall ((m Int) (n Int) (s Int) (r Int))
        (=> (and (> m 0) (> n 0) (A m (- n 1) s) (A (- m 1) s r)) (A m n r))))
    (assert (forall ((r Int)) (=> (A 3 4 r) (< r 125))))"""

HANOI = """(declare-fun H (Int Int) Bool)
    (assert (H 0 0))
    (assert (forall ((n Int) (a Int) (b Int)) (=> (and (> n 0) (H (- n 1) a) (H (- n 1) b)) (H n (+ a b 1)))))
    (assert (forall ((n Int) (r Int)) (=> (H n r) (< r 9223372036854775807))))"""

TREE = """(declare-fun T (Int Int) Bool)
    (assert (T 0 1))
    (assert (forall ((h Int) (s Int) (g Int) (t Int)) (=> (and (T h s) (T g t) (<= g h)) (T (+ h 1) (+ s t 1)))))
    (assert (forall ((h Int) (s Int)) (=> (and (T h s) (> h 100000)) (> s (* 3 h)))))"""

SQUARES = """(declare-fun L (Int Int) Bool)
    (assert (L 0 0))
    (assert (forall ((i Int) (s Int)) (=> (and (L i s) (< i 1000000)) (L (+ i 1) (+ s (* i i))))))
    (assert (forall ((s Int)) (=> (L 1000000 s) (<= s 5000))))"""

BOTH = """(declare-fun Up (Int Int) Bool) (declare-fun Down (Int Int) Bool) (declare-fun Step (Int) Bool)
    (declare-fun Main (Int) Bool) (assert (Up 0 0)) (assert (Down 0 7)) (assert (Step 3))
    (assert (forall ((n Int) (r Int)) (=> (Up n r) (Up (+ n 1) (+ r 2)))))
    (assert (forall ((n Int) (r Int) (d Int)) (=> (and (Step d) (Down n r)) (Down (+ n 1) (- r d)))))
    (assert (forall ((n Int) (a Int) (b Int) (c Int) (d Int))
        (=> (and (Up n a) (Step d) (Down n b) (Up a c)) (Main (+ a b c d)))))
    (assert (not (Main 3000010)))"""


@pytest.mark.parametrize(
    ("text", "engine", "most"),
    [
        (ACKERMANN, "testing", 400),
        (HANOI, "testing", 70),
        (TREE, "accelerate-calls", 12),
        (SQUARES, "accelerate", 8),
        (BOTH, "accelerate-calls", 20),
    ],
    ids=["ackermann", "hanoi", "tree", "squares", "several"],
)
def test_the_derivation_is_short(text, engine, most, deep):
    problem = clauses(text)
    derivation = solving.solve(problem, engine, Session())
    assert certificate.check(problem, derivation) is False
    assert len(derivation.inferences) <= most
