"""Scripts on which a careless reading or check would give the wrong verdict."""

import pytest

from conjectures.scripts import answer, load, posed
from hflz.certificate.checker import about_witness, check
from hflz.frontend import Witness
from hflz_chc.certificate.consistency import check_consistency
from hflz_chc.certificate.lemmas import check_proof
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.evidence.proofs import Admission, Lemma, Proof
from hflz_chc.queries import ORACLES
from hflz_chc.support.source import InputError
from hflz_chc.terms import construct, free_variables, ge, num

pytestmark = pytest.mark.usefixtures("deep")

TABLES = """(declare-sort U 0)(define-sort T () (Array U Int))
(define-fun zeros () T ((as const T) 0))(define-fun ones () T ((as const T) 1))"""


@pytest.mark.parametrize("oracle", ORACLES.values(), ids=ORACLES)
def test_constant_arrays_do_not_show_that_a_sort_has_two_values(oracle):
    def prove(formula):
        problem = posed(f"{TABLES}(prove (forall ((x U) (y U)) {formula}))").conjecture
        check_proof(problem, Proof((), {}, (Lemma(problem.goal),), (0,)), oracle)

    prove("(>= (select (store zeros x 1) y) 0)")
    prove("(= (store zeros x 0) zeros)")
    prove("(distinct zeros ones)")
    with pytest.raises(Rejected, match="does not follow"):
        prove("(distinct zeros (store ones x 0))")


def test_a_constant_array_in_the_problem_does_not_let_a_proof_number_values():
    problem = posed(f"{TABLES}(assert (forall ((x U) (y U)) (= x y)))(prove (= zeros ones))").conjecture
    variables = enumerate(free_variables(*problem.assumptions))
    values = {each: construct(each.sort, "U!val", [num(number)]) for number, each in variables}
    with pytest.raises(Rejected, match="names a value"):
        check_proof(problem, Proof((), {}, (Lemma(problem.goal, uses=((0, values),)),), (1,)))


@pytest.mark.parametrize(
    "early, goal",
    [
        ("(define-fun f (par (a) (((x a)) Int)) (+ (g 1) (abs 1)))", "(= (f true) (+ (g 1.0) 1))"),
        ("(define-fun-rec f (par (a) (((x a)) Int)) (+ (g 1) (abs 1)))", "(= (f true) (+ (g 1.0) 1))"),
        ("(assert (or true (! (= (g 1) (abs 1)) :named n)))", "(= n (= (g 1.0) 1))"),
        ("(declare-fun f (par (a) ((a) Int)))(assert (par (a) (= (g 1) (abs 1))))", "(= (f 0) (* (f 0) (g 1.0)))"),
    ],
    ids=["generic", "generic and recursive", "named", "generic assertion"],
)
def test_a_term_that_is_read_late_does_not_see_later_declarations(early, goal):
    later = "(declare-fun g (Int) Int)(declare-fun abs (Int) Int)"
    assert answer(load(f"(declare-fun g (Real) Int){early}{later}(prove {goal})"), "induction")[0] == "valid"


@pytest.mark.parametrize(
    "text",
    [
        "(declare-fun p (par (a) ((a) Bool)))(assert (p 1))(declare-fun |(_ p Int)| (Int) Bool)",
        "(declare-fun p () Bool)(define-fun-rec p ((x Int)) Bool true)(declare-fun |p'| (Int) Bool)",
    ],
)
def test_a_predicate_is_never_taken_for_another_function(text):
    with pytest.raises(InputError, match="choose another"):
        posed(text)


def test_an_assertion_does_not_define_the_copy_of_a_function_for_a_lambda():
    text = """(define-fun-rec at ((f (=> Int Int)) (x Int)) Int (@ f x))(declare-fun at!1 () Real)
    (assert (forall ((x Int)) (= (at (lambda ((y Int)) y) x) 0)))"""
    script = posed(text)
    assert not script.recognised and len(script.conjecture.assumptions) == 1


@pytest.mark.parametrize("start", ["(set-logic HORN)(reset)", "(set-logic ALL)(set-logic HORN)"])
def test_a_logic_that_is_not_in_force_does_not_make_sorts_infinite(start):
    with pytest.raises(InputError, match="how many values"):
        load(f"{start}(declare-sort U 0)(assert (forall ((x U) (y U)) (= x y)))(check-sat)")


def defining(body):
    return f"(declare-const k Int)(define-fun-rec f ((x Int)) Int {body})(assert (> k 0))(check-sat)"


@pytest.mark.parametrize(
    "body",
    ["(ite (<= x 0) 0 (+ 1 (f (- x 1))))", "(ite (= x 0) 1 (* x (f (- x 1))))", "(ite (= x 7) 0 (f (* x x)))"],
    ids=["total", "endless below zero", "tail calls"],
)
def test_sat_with_a_definition_that_no_unfolding_contradicts(body):
    assert answer(load(defining(body)), "testing")[0] == "sat"


@pytest.mark.parametrize("body", ["(+ 1 (f x))", "(ite (= (f x) 0) 1 0)", "(ite (> x 0) (f x) (+ 1 (f x)))"])
def test_the_checker_refuses_sat_beside_a_contradictory_definition(body):
    witness = Witness({"values": ["1"], "functions": [], "choices": [], "proof": None, "consistency": None})
    with pytest.raises(Rejected, match="may not exist"):
        check(load(defining(body)), about_witness(witness))


def test_a_contradiction_outside_the_domain_of_termination_is_not_sat():
    text = defining("(ite (= x 0) 0 (+ 1 (f (ite (= x (- 5)) x (- x 1)))))")
    [definition] = posed(text).written()
    function, [x], _ = definition
    with pytest.raises(Rejected, match="on the same arguments"):
        check_consistency({function: definition}, Proof((), {function: Admission((x,), ge(x, num(0)))}, (), ()))
    with pytest.raises(Undecided, match="may not exist"):
        answer(load(text), "testing")


def test_prove_warns_that_it_ignores_rules():
    [warning, _] = load("(declare-rel p (Int))(rule (p 0))(prove (p 0))")._turns
    assert warning.text.startswith("prove ignores the rules")
