import pytest

from hflz.race.board import FileBoard
from hflz_chc import certificate, terms
from hflz_chc.engines import solving
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Rejected, Undecided, parameters
from hflz_chc.smtlib.reader import read_script
from hflz_chc.support.source import Source

pytestmark = [pytest.mark.parametrize("engine", ["ice"]), pytest.mark.usefixtures("deep")]


def clauses(text):
    return read_script(Source("test", text)).clauses


def loop(sorts, start, guard, step, bad):
    """One predicate over the variables x, y, ..., as many as there are sorts."""
    names = "xyzw"[: len(sorts)]
    binders, atom = (
        "".join(f"({name} {sort})" for name, sort in zip(names, sorts, strict=True)),
        f"(P {' '.join(names)})",
    )
    return clauses(f"""
        (declare-datatypes ((List 0)) (((nil) (cons (head Int) (tail List)))))
        (declare-fun P ({" ".join(sorts)}) Bool)
        (assert (forall ({binders}) (=> {start} {atom})))
        (assert (forall ({binders}) (=> (and {atom} {guard}) (P {step}))))
        (assert (forall ({binders}) (=> (and {atom} {bad}) false)))""")


def decide(problem, engine, session=None):
    return certificate.check(problem, solving.solve(problem, engine, session or Session()))


SAFE = {
    "octagon": (["Int", "Int"], "(and (= x 0) (>= y 0))", "(< x y)", "(+ x 1) y", "(> x y)"),
    "parity": (["Int"], "(= x 0)", "true", "(+ x 2)", "(= x 101)"),
    "fitted equality": (["Int", "Int"], "(= x y 0)", "true", "(+ x 1) (+ y 3)", "(and (= x 12) (distinct y 36))"),
    "synthesised bound": (
        ["Int", "Int"],
        "(and (= x 0) (= y 5))",
        "true",
        "(+ x 1) (+ y 1)",
        "(and (= x 40) (< y 45))",
    ),
    "flag": (["Bool", "Int"], "(and x (= y 0))", "true", "(not x) (ite x (+ y 1) (- y 1))", "(> y 1)"),
    "real": (["Real", "Real"], "(and (= x 0.0) (= y 0.5))", "(< x y)", "(+ x 0.5) (+ y 0.5)", "(>= x y)"),
    "array": (["(Array Int Int)"], "(= (select x 0) 1)", "true", "(store x 1 5)", "(distinct (select x 0) 1)"),
    "datatype": (["List"], "((_ is cons) x)", "true", "(cons 1 x)", "((_ is nil) x)"),
    "bit-vector": (["(_ BitVec 3)"], "(= x #b000)", "true", "(bvadd x #b010)", "(= x #b101)"),
}


@pytest.mark.parametrize("name", SAFE)
def test_an_invariant_is_learned(engine, name):
    assert decide(loop(*SAFE[name]), engine) is True


@pytest.mark.parametrize("sort", ["Int", "Real"])
def test_contradictory_samples_give_a_derivation(engine, sort):
    one, twelve = ("1", "12") if sort == "Int" else ("1.0", "12.0")
    assert decide(loop([sort], f"(= x {one})", "true", f"(+ x {one})", f"(= x {twelve})"), engine) is False


def test_a_recursive_function_with_two_calls(engine):
    text = """
        (declare-fun M (Int Int) Bool)
        (assert (forall ((n Int)) (=> (> n 100) (M n (- n 10)))))
        (assert (forall ((n Int) (a Int) (r Int)) (=> (and (<= n 100) (M (+ n 11) a) (M a r)) (M n r))))
        (assert (forall ((n Int) (r Int)) (=> (and (M n r) (<= n {}) (distinct r 91)) false)))"""
    assert decide(clauses(text.format(101)), engine) is True
    assert decide(clauses(text.format(102)), engine) is False


def test_shared_invariants_are_assumed_and_kept_in_the_model(engine):
    problem = loop(["Int"], "(= x 0)", "true", "(+ x 7)", "(= x 700001)")
    session, reduced = Session(board=FileBoard()), solving.prepare(problem, "guess").problem
    (predicate,) = reduced.predicates
    session.share(reduced, {predicate: terms.eq(terms.mod(parameters(predicate)[0], terms.num(7)), terms.num(0))})
    assert decide(problem, engine, session) is True


def test_no_verdict_rests_on_a_field_of_the_wrong_constructor(engine):
    problem = loop(["List", "Int"], "(and (= x nil) (= y (head x)))", "true", "x y", "(distinct y (head x))")
    with pytest.raises((Rejected, Undecided)):
        decide(problem, engine)
