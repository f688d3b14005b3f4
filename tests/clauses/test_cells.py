"""Arrays that are accessed at fixed addresses, as variables."""

import pytest

from clauses.test_engines import clauses
from hflz_chc import certificate, codec
from hflz_chc.engines import solving
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Undecided
from hflz_chc.passes.cells import Cells

pytestmark = pytest.mark.usefixtures("deep")

ALL = "forall ((m Memory) (n Memory) (p Int) (q Int) (i Int))"
COUNTING = f"""(define-sort Memory () (Array Int Int))
    (declare-fun Loop (Memory Int Int) Bool) (declare-fun Idle (Memory Memory) Bool)
    (assert ({ALL} (Idle m m)))
    (assert ({ALL} (=> (Idle m n) (Idle n m))))
    (assert ({ALL} (=> (and (> p 10) (= n (store (store m BASE 0) (+ BASE 4) 1))) (Loop n p 0))))
    (assert ({ALL} (=> (and (Loop m p i) (= q (+ BASE 4)) (= n (store m BASE (+ (select m BASE) 2))))
        (Loop (store n q (+ (select n q) 3)) STEP (+ i 1)))))
    (assert ({ALL} (=> (and (Loop m p i) QUERY) false)))"""


def counting(query, base="p", step="p"):
    return clauses(COUNTING.replace("QUERY", query).replace("BASE", base).replace("STEP", step))


@pytest.mark.parametrize("base", ["p", "8"])
@pytest.mark.parametrize(
    ("query", "engine", "expected"),
    [
        ("(Idle m n) (distinct (* 3 (select n BASE)) (* 2 (- (select m (+ BASE 4)) 1)))", "guess", True),
        ("(= (select m BASE) 1000001)", "trl", True),
        ("(= (select m (+ BASE 4)) 3000001)", "accelerate", False),
        ("(Idle m n) (= (select n BASE) 6)", "spacer", False),
    ],
)
def test_evidence_about_the_cells_holds_of_the_arrays(base, query, engine, expected):
    problem = counting(query, base)
    cells = Cells(problem)
    assert all(part.sort.kind != "Array" for part in cells.problem.subterms())
    evidence = cells.back(solving.solve(cells.problem, engine, Session()))
    assert certificate.check(problem, codec.decode(problem, codec.encode(problem, evidence))) == expected


@pytest.mark.parametrize(
    ("query", "step"),
    [("true", "(+ p 1)"), ("true", "i"), ("(= (select m i) 0)", "p"), ("(= (select m (* 2 p)) (select m 0))", "p")],
)
def test_an_address_that_varies_is_refused(query, step):
    with pytest.raises(Undecided, match="address"):
        Cells(counting(query, step=step))
