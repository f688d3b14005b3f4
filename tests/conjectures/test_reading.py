import pytest

from conjectures.scripts import LISTS, PLUS, lemma, load, over_lists, posed
from hflz_chc.induction.testing import Tester
from hflz_chc.smtlib.wording import Wording
from hflz_chc.support.source import InputError
from hflz_horn.goal import HornGoal

pytestmark = pytest.mark.usefixtures("deep")


def names(problem):
    return sorted(each.name for each in problem.definitions)


def test_each_instance_is_a_definition_and_unused_ones_are_left_out():
    goal = "(prove (par (b) (forall ((x (list b)) (y (list Int))) (= (len x) (len y)))))"
    assert names(posed(LISTS + goal).conjecture) == ["(_ len Int)", "(_ len b)"]


def test_lambdas_are_specialised_away():
    script = posed(over_lists("(<= (len (filter (lambda ((z Int)) (< z k)) xs)) (len xs))"))
    assert script.is_exact and all(sort.kind != "Array" for sort in script.conjecture.sorts())


def test_a_stored_lambda_is_an_assumption_that_no_counterexample_passes():
    script = posed(f"{LISTS}(prove (= (len (cons (lambda ((z Int)) z) (_ nil (=> Int Int)))) 2))")
    assert not script.is_exact and len(script.conjecture.assumptions) == 1


@pytest.mark.parametrize("member", ["({} (par (a) (((x (list a))) Bool)))", "(par (a) ({} ((x (list a))) Bool))"])
def test_both_forms_of_mutual_recursion_with_type_parameters(member):
    text = f"""{LISTS}(define-funs-rec ({member.format("even")} {member.format("odd")})
        ((match x ((nil true) ((cons y ys) (odd ys)))) (match x ((nil false) ((cons y ys) (even ys))))))
        (prove (forall ((x (list Int))) (distinct (even x) (odd x))))"""
    problem = posed(text).conjecture
    assert len(problem.definitions) == 2 and Tester(problem).is_plausible(problem.goal)


@pytest.mark.parametrize(
    "text, message",
    [
        ("(prove (= (len 1) 1))", "len has no instance"),
        ("(prove (= (len (_ nil Int) 1) 1))", "len takes 1 argument, not 2"),
        ("(prove (@ 1 2))", "@ expects a function"),
        ("(prove 1)", "expected a term of sort Bool"),
        ("(define-fun-rec f (par (a) (((x a)) Int)) (f (cons x (_ nil a))))", "ever more instances"),
        ("(define-fun-rec f ((x (list Int))) Int (match x ((nil 0))))", "no case for cons"),
        ("(define-funs-rec ((f ((x Int)) Int)) (1 2))", "1 functions are named, but 2 are defined"),
        ("(set-logic HORN)(define-fun-rec f ((x Int)) Int 1)", "the logic HORN has no recursive definitions"),
    ],
)
def test_mistakes_are_located(text, message):
    with pytest.raises(InputError, match=message) as caught:
        load(LISTS + text)
    assert caught.value.args[2] == LISTS.count("\n") + 1


def test_equations_become_a_definition_and_laws_stay_assumptions():
    law = "(assert (forall ((n Nat) (m Nat)) (= (plus n m) (plus m n))))"
    late = "(assert (forall ((n Nat)) (= (plus n zero) n)))"
    problem = posed(PLUS.replace("(assert", law + "(assert", 1) + late).conjecture
    assert names(problem) == ["plus"] and len(problem.assumptions) == 2 and not problem.uninterpreted()


def test_a_missing_case_is_left_open():
    text = "(declare-fun f (Int) Int)(assert (forall ((n Int)) (=> (>= n 0) (= (f (+ n 1)) (+ (f n) 2)))))"
    script = posed(text + "(assert (= (f 0) 1))")
    tester = Tester(script.conjecture)
    assert [each.name for each in script.conjecture.uninterpreted()] == ["f!else"]
    assert tester.is_plausible(lemma(script, "(= (f 3) 7)"))
    assert not tester.is_plausible(lemma(script, "(= (f (- 1)) (- 1))"))


def test_a_second_equation_for_one_case_is_kept():
    problem = posed(PLUS + "(assert (forall ((n Nat)) (= (plus zero n) zero)))").conjecture
    [kept] = problem.assumptions
    assert not Tester(problem).is_plausible(kept)


def test_the_assertions_after_a_lone_prove_count():
    goal = load(f"{over_lists('(= k 0)')}(assert (forall ((x (list Int))) (>= (len x) 0)))")
    assert goal.info()["assumptions"] == "1"


def test_clauses_stay_clauses_beside_an_unused_definition():
    assert isinstance(load("(declare-fun P (Int) Bool)(define-fun-rec f () Int 1)(assert (P 1))(check-sat)"), HornGoal)


@pytest.mark.parametrize(
    "text",
    [
        "(forall ((xs (list Int))) (= xs (rev (rev xs))))",
        "(forall ((xs (list Int)) (k Int)) (=> (sorted xs) (sorted (insert k xs))))",
        "(forall ((k Int) (xs (list Int))) (sorted (filter (lambda ((z Int)) (> k z)) xs)))",
        "(forall ((p (=> Int Bool)) (k Int)) (@ p k))",
    ],
)
def test_formulas_are_written_as_they_were_read(text):
    script = posed(over_lists("true"))
    formula = lemma(script, text)
    assert Wording(script).formula(formula) == text
