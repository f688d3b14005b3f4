"""From a script to a checked verdict."""

import pytest

import hflz
from conjectures.scripts import LISTS, PLUS, answer, load, over_lists
from hflz_chc.evidence import Undecided
from hflz_chc.support.source import InputError, Source

pytestmark = pytest.mark.usefixtures("deep")

LOOP = "(define-fun-rec f ((x Int)) Int (+ 1 (f x)))"
TWO_NATS = "(assert (not (forall ((n Nat) (m Nat)) (= (plus n m) {}))))(check-sat)"


@pytest.mark.parametrize(
    "text, search, verdict",
    [
        (over_lists("(= (len (rev xs)) (len xs))"), "induction", "valid"),
        (over_lists("(= (rev (++ (rev xs) ys)) (++ (rev ys) xs))"), "exploration", "valid"),
        (over_lists("(= (rev xs) xs)"), "unrolling", "invalid"),
        (PLUS + TWO_NATS.format("(plus m n)"), "induction", "unsat"),
        (PLUS + "(assert (forall ((n Nat)) (= (plus n zero) n)))" + TWO_NATS.format("m"), "testing", "sat"),
        (LOOP + "(prove (forall ((x Int)) (or (> x 0) (= x 5))))", "testing", "invalid"),
    ],
    ids=range(6),
)
def test_verdicts(text, search, verdict):
    assert answer(load(text), search)[0] == verdict


@pytest.mark.parametrize(
    "text, search",
    [
        (LOOP + "(prove (= (f 0) (+ 2 (f 0))))", "induction"),
        (LOOP + "(check-sat)", "testing"),
        (PLUS + "(assert (forall ((n Nat)) (= (plus n n) n)))" + TWO_NATS.format("m"), "testing"),
        ("(declare-fun g (Int) Int)(assert (forall ((x Int)) (= (g x) (ite (> x 0) (+ 1 (g x)) 0))))", "testing"),
        ("(declare-sort U 0)(declare-fun g (U) U)(assert (forall ((x U) (y U)) (= (g x) y)))(check-sat)", "induction"),
        ("(prove (par (a) (forall ((x a)) (exists ((y a)) (distinct x y)))))", "induction"),
    ],
    ids=["loop", "no such function", "false law", "endless equation", "one value", "one value of a parameter"],
)
def test_what_must_stay_unknown(text, search):
    with pytest.raises(Undecided):
        answer(load(text), search)


def test_an_explanation_serves_as_hints():
    text = over_lists("(= (rev (filter (lambda ((z Int)) (< z k)) xs)) (filter (lambda ((z Int)) (< z k)) (rev xs)))")
    goal, again = load(text), load(text)
    lines = goal.explain(answer(goal, "induction")[1])
    assert any("by induction on" in each for each in lines) and any("(lambda ((z Int))" in each for each in lines)
    assert again.take_hints(Source("hints", "\n".join(["valid", *lines]))) and not again.warnings
    assert answer(again, "induction")[0] == "valid"


def test_hints_may_define_functions_and_are_not_believed():
    goal = load(over_lists("(= (len (rev xs)) (len xs))"))
    hints = """(define-fun-rec ones ((x (list Int))) Int (match x ((nil 0) ((cons y ys) (+ (ones ys) 1)))))
        (lemma (forall ((x (list Int))) (= (len x) (ones x))))
        (lemma (forall ((x (list Int))) (= (len x) 0)))"""
    goal.take_hints(Source("h", hints))
    [warning] = goal.warnings
    assert warning.startswith("h:3:1: warning: this lemma is false for x = (cons ")
    assert answer(goal, "induction")[0] == "valid"
    with pytest.raises(InputError, match="unknown function size"):
        goal.take_hints(Source("h", "(lemma (= (size 1) 1))"))


def test_a_session_and_its_certificate(file):
    path = file(
        f"""{LISTS}(declare-const a (list Int))(declare-fun spare (Int) Bool)
        (push 1)(assert (= (++ a a) (cons 7 (cons 7 (_ nil Int)))))(check-sat)(get-model)(pop 1)
        (push 1)(assert (= (len (++ a a)) 3))(check-sat)(get-model)(pop 1)""".replace("\n", "\r\n")
    )
    result = hflz.solve(path)
    assert result.details["replies"] == [
        "sat",
        "(",
        "  (define-fun a () (list Int) (cons 7 (as nil (list Int))))",
        "  (define-fun spare ((x0 Int)) Bool false)",
        ")",
        "unsat",
        '(error "the assertions have no model")',
    ]
    assert hflz.check(path, result.certificate, solver="cvc5").verdict == "accepted"


def test_a_certificate_is_for_one_goal(file, hflz_command):
    path = file(over_lists("(= (rev xs) xs)"))
    result = hflz.solve(path)
    assert result.verdict == "invalid" and list(result.details["values"]) == ["xs"]
    assert hflz.check(file(over_lists("(= (rev (rev xs)) xs)"), "other"), result.certificate).verdict == "rejected"
    assert "definitions: 2" in hflz_command("info", path).stdout
    assert "cannot be converted" in hflz_command("convert", path, "--to", "hes").stderr
