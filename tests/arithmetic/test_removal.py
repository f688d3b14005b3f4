"""The steps `iterate`, `shift` and `invariants`, and the searches that choose them."""

from contextlib import suppress
from random import Random

import pytest

import hflz
from amounts import floor, rounds
from arithmetic.test_cases import decided, evidence_for
from hflz.certificate.checker import check
from hflz.frontend.loading import FormulaGoal
from hflz.logic.dual import dual
from hflz.logic.evaluate import evaluate
from hflz.passes.rank import data
from hflz.race.strategies import strategies
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Rejected, Undecided
from passes.test_steps import parsed, start
from random_formulas import random_system

_NIM = """Win n =u ∃t. 1 <= t /\\ t <= 3 /\\ t <= n /\\ Lose (n - t).
Lose n =u ∀t. t < 1 \\/ t > 3 \\/ t > n \\/ Win (n - t)."""
_SUM = "Sum n k =u (n = 0 /\\ k 0) \\/ (n > 0 /\\ Sum (n - 1) (\\r. k (r + n)))."


def random_body(rng, leaves, depth=2):
    if not depth or rng.random() < 0.15:
        return rng.choice(leaves).replace("#", f"({rng.randint(-2, 2)})")
    return "(" + rng.choice([" /\\ ", " \\/ "]).join(random_body(rng, leaves, depth - 1) for _ in range(2)) + ")"


def test_a_closed_form_has_the_value_of_its_equation(deep):
    rng, verdicts = Random(3), []
    for _ in range(rounds(300)):
        strides = rng.choices([-2, -1, 0, 1, 2, "y", "1 - y"], k=rng.choice([1, 1, 2]))
        calls = [f"F (x + {each}) (y - {rng.randint(0, 1)})" for each in strides]
        tests = ["x = #", "x != #", "x < y + #", "y >= #", "(∃z. x = 2 * z /\\ z > # /\\ z < 3)"]
        body = rng.choice([" /\\ ", " \\/ "]).join([random_body(rng, [*tests, *calls * 2]), *calls * (len(calls) - 1)])
        reduced = parsed(f"S =v F ({rng.randint(-3, 3)}) {rng.randint(0, 3)}. F x y ={rng.choice('uv')} {body}.")
        with suppress(Rejected, Undecided):
            closed, expected = reduced.then("iterate", names=["F"]).system, evaluate(reduced.system, steps=5000)
            assert not closed.nests()
            assert decided(closed) is expected
            verdicts.append(expected)
    assert min(verdicts.count(True), verdicts.count(False)) >= floor(30)


@pytest.mark.parametrize(
    "equations",
    [
        "F x y =u x = 0 \\/ F (2 * x) y.",
        "F x y =u x = 0 \\/ F (x + y) (y + x).",
        "F x y =u x = 0 \\/ F (x + y) y \\/ F x (y + 1).",
        "F x y =u x = 0 \\/ (∃z. F (x + z) y).",
        "F x y =u x = 0 \\/ (∀y. F (x + 1) y).",
        "F x y =u x = 0 \\/ F (x + 1) y /\\ F (x - 2) y.",
        "F x y =v x = 0 \\/ F (x + 1) y \\/ F (x - 2) y.",
        "F x y =u x = 0 \\/ F (x + 1) y \\/ y > 0 /\\ F (x - 2) y.",
        "F x y =u G x \\/ F (x + 1) y. G x =v F x x.",
        "F x y =u G (F (x + 1)). G p =v p 0.",
    ],
)
def test_other_equations_have_no_closed_form(equations):
    with pytest.raises(Rejected):
        parsed(f"S =v F 1 1. {equations}").then("iterate", names=["F"])


def test_the_one_point_rule_keeps_the_verdict(deep):
    rng, changed = Random(6), []
    for _ in range(rounds(120)):
        inner = random_body(rng, ["x > #", "x = y + #", "x != y", "(∃y. y = x + 1 /\\ y > #)", "F x"], 1)
        test = f"{rng.choice(['x', '2 * x', '-x', 'x + x % 2'])} {rng.choice(['=', '!='])} y + {rng.randint(0, 1)}"
        body = rng.choice([" /\\ ", " \\/ "]).join([test, inner])
        reduced = parsed(f"S =v {rng.choice('∀∃')}y. {rng.choice('∀∃')}x. {body}. F x =v x % 3 = 1.")
        if (result := reduced.then("one-point")) is not reduced:
            changed.append(decided(result.system))
            assert changed[-1] is decided(reduced.system)
    assert min(changed.count(True), changed.count(False)) >= floor(15)


def test_shifting_keeps_the_verdict(deep):
    rng, verdicts = Random(4), []
    closures = ["k", "(\\r. k (r + 1))", "(\\r. k (r - n))", "(\\n. k (n + n))", "(\\r. r > #)", "(\\r. k 1)"]
    calls = [f"(n > 0 /\\ F (n - 1) {each})" for each in closures]
    for _ in range(120):
        body = random_body(rng, ["k #", "k n", "n = #", "F n k", "G (F n) k", *calls])
        equations = [f"F n k ={rng.choice('uv')} {body}.", f"G h k ={rng.choice('uv')} h (\\r. k (r + 1)) \\/ k 2."]
        claim = f"F {rng.randint(0, 2)} (\\r. r {rng.choice('<=>')} {rng.randint(0, 2)})"
        reduced = parsed(f"S =v {claim}. {' '.join(rng.sample(equations, 2))}")
        with suppress(Undecided):
            expected = evaluate(reduced.system, steps=3000)
            assert evaluate(reduced.then("shift", name="F", position=1).system, steps=3000) is expected
            verdicts.append(expected)
    assert min(verdicts.count(True), verdicts.count(False)) >= 20


def test_invariants_prove_only_valid_formulas(deep):
    rng, proved, invalid = Random(5), 0, 0
    for _ in range(rounds(300)):
        system = random_system(rng, order=1, least=False)
        invariants = {}
        for each in system.equations:
            tests = [f"({op} {x.name} 1)" for x in data(each.params) if str(x.sort) == "Int" for op in "<=>"]
            invariants[each.name] = rng.choice(["true", "true", "false", *tests])
        with suppress(Undecided, Rejected):
            expected = evaluate(system, steps=5000)
            follows = decided(start(system).then("invariants", invariants=invariants).system)
            assert expected or not follows
            proved, invalid = proved + follows, invalid + (not expected)
    assert min(proved, invalid) >= floor(15)


@pytest.mark.parametrize(
    ("text", "invariant"),
    [
        ("S =v F 0. F x =u F x.", "true"),
        ("S =v F (\\x. true). F p =v p 0.", "true"),
        ("S =v F true. F p =v p.", "true"),
        ("S =v F 0. F x =v F x.", "x"),
        ("S =v F 0. F x =v [a](F x) /\\ <a>true.\n%LTS\nq0 a -> q1.", "true"),
    ],
)
def test_invariants_are_only_for_first_order_greatest_fixpoints(text, invariant):
    with pytest.raises(Rejected):
        parsed(text).then("invariants", invariants={"F": invariant})


@pytest.mark.parametrize(
    ("text", "valid"),
    [
        ("S n =v Down n. Down n =u n = 0 \\/ Down (n - 1).", False),
        ("S n =v n < 20 \\/ Pay n. Pay n =u n = 0 \\/ Pay (n - 5) \\/ Pay (n - 7).", False),
        ("S n =v E n. E n =u A n \\/ E (n + 1). A n =v n % 5 != 0 /\\ A (n + 1).", False),
        (f"S =v Sum 100 (\\r. r = 5050). {_SUM}", True),
        ("S n =v ∃r. D n r. D n r =u (n = 0 /\\ r = 0) \\/ (∃q. D (n - 1) q /\\ r = q + 2).", False),
        ("S n =v n < 0 \\/ (∃i. i * i = n).", False),
        ("S n =v n < 0 \\/ F (\\x. x = n). F p =u p 0 \\/ F (\\x. p (x + 1)).", True),
        (
            "S a b =v a < 0 \\/ b < 0 \\/ M a b (\\r. M b a (\\s. r = s))."
            "M a b k =v (b != 0 \\/ k 0) /\\ (b = 0 \\/ M a (b - 1) (\\r. k (r + a))).",
            True,
        ),
    ],
)
def test_counting_formulas_are_decided_exactly(text, valid, deep):
    system = hflz.parse(f"%HES {text}")
    assert (decided(system), decided(dual(system))) == (valid, not valid)


@pytest.mark.parametrize(
    "text",
    [
        f"S n =v n < 0 \\/ n % 4 = 0 \\/ Win n. {_NIM}",
        f"S b =v ∃n. n > b /\\ Lose n. {_NIM}",
        f"S b =v ∃n. Sum n (\\r. r > b). {_SUM}",
        "S n =v U n. U n =v ∃m. m > n /\\ m % 2 = 0 /\\ U m.",
        "S n =v A n. A n =v E n. E n =u (n % 3 = 0 /\\ A (n + 1)) \\/ (n % 3 != 0 /\\ E (n + 1)).",
    ],
)
def test_regions_prove_a_formula(text, deep):
    system = hflz.parse(f"%HES {text}")
    assert check(FormulaGoal(system), evidence_for(system, "regions")).holds


def test_regions_do_not_prove_what_holds_only_of_the_greatest_fixpoint(deep):
    with pytest.raises(Undecided):
        evidence_for(hflz.parse("%HES S n =v W n. W n =u ∀m. m >= n \\/ W m."), "regions")


@pytest.mark.parametrize(
    ("name", "backend", "remark"),
    [("fib-unbounded", "refinement:guess", "large"), ("square-root", "chc:alternate", "recursive")],
)
def test_an_existential_without_a_simple_witness_has_a_strategy(name, backend, remark, examples, deep):
    goal = FormulaGoal(hflz.parse((examples.parent / "benchmarks" / "formulas" / f"{name}.hes").read_text()))
    strategy = next(each for each in strategies(goal, [backend], 1) if f"({remark}" in each.name)
    assert check(goal, strategy.run(Session())).holds
