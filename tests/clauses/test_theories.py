from pathlib import Path

import pytest

import hflz

REPORTS = Path(__file__).parent.parent / "horn" / "reports"

LOOPS = {
    "reals": ("Real", "0.5", "(+ x 0.25)", "(< x 0.0)", "(= x 1.0)"),
    "bit-vectors": ("(_ BitVec 8)", "#x02", "(bvadd x #x02)", "(= ((_ extract 0 0) x) #b1)", "(bvugt x #x07)"),
    "arrays": (
        "(Array Int Int)",
        "((as const (Array Int Int)) 0)",
        "(store x 1 (+ (select x 1) 1))",
        "(< (select x 1) 0)",
        "(= (select x 1) 3)",
    ),
    "datatypes": ("List", "(cons 1 nil)", "(cons 2 x)", "(= x nil)", "(= x (cons 2 (cons 2 (cons 1 nil))))"),
}


@pytest.mark.parametrize("theory", LOOPS)
@pytest.mark.parametrize("verdict", ["sat", "unsat"])
def test_each_theory_gives_both_verdicts_with_a_certificate(theory, verdict, file):
    sort, start, step, never, reached = LOOPS[theory]
    path = file(f"""
        (declare-datatypes ((List 0)) (((nil) (cons (head Int) (tail List)))))
        (declare-fun P ({sort}) Bool)
        (assert (P {start}))
        (assert (forall ((x {sort})) (=> (P x) (P {step}))))
        (assert (forall ((x {sort})) (=> (and (P x) {never if verdict == "sat" else reached}) false)))""")
    result = hflz.solve(path, explain=True)
    assert result.verdict == verdict
    assert result.explanation
    assert hflz.check(path, result.certificate).verdict == "accepted"
    assert hflz.check(path, result.certificate, solver="cvc5").verdict == "accepted"


@pytest.mark.parametrize("path", sorted(REPORTS.iterdir()), ids=lambda path: path.stem)
@pytest.mark.sampled
def test_inputs_that_broke_other_solvers(path):
    expected = path.read_text().split()[2].rstrip(":.")
    assert hflz.solve(path).verdict == expected


@pytest.mark.parametrize(
    "text",
    [
        """(declare-datatypes ((A 0)) (((nil) (cons (hd Int) (tl A)))))
        (declare-datatypes ((B 0)) (((nil) (cons (hd Bool) (tl B)))))
        (declare-fun Z (A B) Bool)
        (assert (Z (as nil A) (as nil B)))
        (assert (forall ((a A) (b B) (h Int)) (=> (Z a b) (Z (cons h a) (cons (> h 0) b)))))
        (assert (forall ((a A) (b B)) (=> (and (Z a b) ((_ is cons) a) ((_ is cons) b)) false)))""",
        """(declare-datatypes ((K 0)) (((hole) (unused (hole0 K)))))
        (declare-fun D (K) Bool)
        (assert (D hole))
        (assert (forall ((k K)) (=> (D k) (D (unused k)))))
        (assert (not (D (unused (unused hole)))))""",
    ],
    ids=["shared constructors", "names that hflz uses too"],
)
def test_z3_never_confuses_the_names_of_datatypes(text, file):
    assert hflz.solve(file(text)).verdict == "unsat"
