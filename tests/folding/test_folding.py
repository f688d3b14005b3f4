import json
from random import Random

import pytest

import hflz
from amounts import floor, rounds
from hflz.backends import folding
from hflz.backends.catalog import named
from hflz.certificate.checker import check
from hflz.frontend import View
from hflz.frontend.loading import frontend_for, load
from hflz.logic import formulas as f
from hflz.logic.evaluate import evaluate
from hflz.logic.system import Equation, System, mentioned
from hflz.logic.types import predicate_type
from hflz.passes.steps import Reduced
from hflz.tactics.simplify import simplify
from hflz_chc import terms
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.support.source import Source

NUMBERS = """
Same a b =u (a = 0 /\\ b = 0) \\/ (a > 0 /\\ b > 0 /\\ Same (a - 1) (b - 1)).
Differ a b =v (a != 0 \\/ b != 0) /\\ (a <= 0 \\/ b <= 0 \\/ Differ (a - 1) (b - 1)).
NotSum a b c =v (b != 0 \\/ a != c) /\\ (b <= 0 \\/ NotSum a (b - 1) (c - 1)).
Square n r =u (n = 0 /\\ r = 0) \\/ (∃s. n != 0 /\\ r = s + 2 * n - 1 /\\ Square (n - 1) s).
Fib n r =u (n < 2 /\\ r = n) \\/ (∃a. ∃b. n >= 2 /\\ Fib (n - 1) a /\\ Fib (n - 2) b /\\ r = a + b).
NotFour n =v n != 0 /\\ NotFour (n - 4).
Even n =u n = 0 \\/ Even (n - 2).
"""


def start(system):
    return Reduced.of(View("formula", system, proves=True, refutes=True))


def parsed(text):
    return start(hflz.parse("%HES\n" + text))


def proved(text, dual=False):
    """The checked verdict, and the names of the steps."""
    source = Source("p.hes", text)
    goal = load(frontend_for(source, None, "solve"), source, {})
    reduced = simplify(Reduced.of(goal.views()[0]))
    reduced = simplify(reduced.then("dual")) if dual else reduced
    evidence = json.loads(json.dumps(folding.solve(reduced, named("chc"), "spacer-global", Session())))
    return check(goal, evidence).holds, [each["step"] for each in evidence["steps"]]


def test_the_successor_of_an_even_number_is_odd(examples, deep):
    holds, steps = proved((examples / "even-odd.hes").read_text())
    assert holds
    assert "fold" in steps


@pytest.mark.parametrize(
    "goal",
    [
        "Differ x y \\/ Differ y z \\/ Same x z",
        "NotFour x \\/ Even x",
        "x < 0 \\/ (∃r. Square x r)",
        "∃r. Fib x r",
    ],
)
def test_lemmas_are_proved_by_a_fold(goal, deep):
    holds, steps = proved(f"%HES\nG x y z =v {goal}.{NUMBERS}")
    assert holds
    assert "fold" in steps


def test_a_false_lemma_is_refuted_by_an_instance_of_its_dual(deep):
    holds, steps = proved(f"%HES\nG x y z =v NotSum x 3 y \\/ NotSum y 2 z \\/ Differ z 4 \\/ Same x x.{NUMBERS}", True)
    assert not holds
    assert "instantiate" in steps


@pytest.mark.parametrize("goal", ["x < 0 \\/ Same x x", "Differ x x \\/ Same y y", "Differ x y /\\ Same x y"])
def test_the_strategy_gives_up_where_there_is_nothing_to_fold(goal, deep):
    with pytest.raises(Undecided, match="nothing to fold"):
        proved(f"%HES\nG x y =v {goal}.{NUMBERS}")


@pytest.mark.parametrize(
    ("text", "choices", "reason"),
    [
        ("S =v A 0. A x =v x > 0 /\\ A x.", {"parts": ["A"], "unfoldings": [0]}, "must be unfolded"),
        (
            "S =v A /\\ M. A =v A. M =u M.",
            {"parts": ["A", "M"], "unfoldings": [1, 1], "conjunctive": True},
            "only into a μ",
        ),
        ("S =v Y. X =u Y. Y =v X.", {"parts": ["Y"], "unfoldings": [2]}, "through no other equation"),
        ("S =v M. M =u M.", {"parts": ["M"], "unfoldings": [1]}, "must be a ν"),
        (
            "S =v A 0 \\/ M. A x =v x > 0 /\\ A x. M =u M.",
            {"parts": ["A", "M"], "unfoldings": [0, 1]},
            "must be unfolded",
        ),
        (
            "S =v ∃x. A x. A x =v x > 0 /\\ A (x - 1).",
            {"parts": ["A"], "unfoldings": [1], "hidden": [0]},
            "only a conjunction",
        ),
        ("S =v A false. A p =v p /\\ A p.", {"parts": ["A"], "unfoldings": [1]}, "on data"),
        ("S =v M. M =u M.", {"parts": ["M"], "unfoldings": [10**9]}, "at most"),
    ],
)
def test_an_unsound_fold_into_nu_is_rejected(text, choices, reason):
    with pytest.raises(Rejected, match=reason):
        parsed(text).then("fold", greatest=True, **choices)


@pytest.mark.parametrize("goal", ["r = 2 /\\ A 1 r", "r > 1 /\\ A 1 r", "A r r"])
def test_a_condition_on_a_hidden_argument_is_kept(goal):
    reduced = parsed(f"S =v ∃r. {goal}. A n r =u (n = 0 /\\ r = 1) \\/ (n = 1 /\\ r = 0).")
    folded = reduced.then("fold", parts=["A"], unfoldings=[1], conjunctive=True, hidden=[None, 0]).then("tidy")
    assert "A_1" in [each.name for each in folded.system.equations]
    assert not evaluate(folded.system)


def test_the_equations_that_the_parts_depend_on_stay():
    reduced = parsed("S =v A \\/ M. A =v A /\\ M. M =u A \\/ M.")
    folded = reduced.then("fold", parts=["A", "M"], unfoldings=[1, 1])
    assert {each for each in reduced.system.equations if each.name != "S"} < set(folded.system.equations)
    assert folded.if_invalid is None


@pytest.mark.parametrize("text", ["S =v ∀x. x = 1.", "S =v 1 = 1."])
def test_only_an_exists_is_instantiated(text):
    with pytest.raises(Rejected):
        parsed(text).then("instantiate", values=["1"])


def test_a_value_has_the_sort_of_its_variable():
    with pytest.raises(Rejected):
        parsed("S =v ∃x. x = 1.").then("instantiate", values=["true"])


def bounded(universal, variable, body):
    inside = terms.and_([terms.ge(variable, terms.num(0)), terms.le(variable, terms.num(2))])
    return f.quantify(universal, [variable], f.guarded(inside, body) if universal else f.conj([f.atom(inside), body]))


def random_equations(rng):
    """Three equations over 0..2. Mostly each calls only itself, since a ν can be designated only then."""
    x, y, refs = terms.var("x"), terms.var("y"), [f.ref(name, predicate_type([terms.INT] * 2)) for name in "FGH"]
    values = [x, y, x, y, terms.num(0), terms.num(1), terms.mod(terms.add([x, terms.num(1)]), terms.num(3))]
    loyalty = rng.choice([0.2, 0.9, 0.9])

    def body(own, depth):
        kind = rng.choices(
            ["atom", "call", "junction", "quantifier"], [depth < 2, 2 * (depth < 2), 2 * depth, depth / 3]
        )
        if kind == ["atom"]:
            return f.atom(rng.choice([terms.eq, terms.le, terms.lt])(*rng.sample(values, 2)))
        if kind == ["call"]:
            return f.app(own if rng.random() < loyalty else rng.choice(refs), rng.choices(values, k=2))
        if kind == ["junction"]:
            return f.junction(rng.random() < 0.55, [body(own, depth - 1), body(own, depth - 1)])
        return bounded(rng.random() < 0.5, rng.choice([x, y]), body(own, depth - 1))

    return tuple(Equation(each.name, rng.random() < 0.6, (x, y), body(each, 2)) for each in refs)


def random_fold(rng):
    """A system whose goal is a junction of calls, and choices that fit the goal but may break a side condition."""
    equations, x, conjunctive = random_equations(rng), terms.var("x"), rng.random() < 0.3
    parts = rng.choices(equations, k=rng.choice([1, 1, 2, 2, 3]))
    args = [rng.choices([x, *map(terms.num, range(3))], [3, 1, 1, 1], k=2) for _ in parts]
    goal = f.junction(conjunctive, [f.app(each.ref, own) for each, own in zip(parts, args, strict=True)])
    goal = f.exists([x], goal) if conjunctive and rng.random() < 0.5 else bounded(not conjunctive, x, goal)
    choices = {
        "parts": [each.name for each in parts],
        "unfoldings": rng.choices([0, 1, 2], [2, 4, 2], k=len(parts)),
        "conjunctive": conjunctive,
        "greatest": rng.random() < (0.3 if conjunctive else 0.9),
        "designated": rng.randrange(len(parts)),
        "hidden": [0 if arg is x else None for own in args for arg in own] * (conjunctive and rng.random() < 0.7),
    }
    return System(goal, equations), choices


def test_a_random_fold_proves_only_what_is_valid(deep):
    rng = Random(0)
    seen = {(greatest, valid): 0 for greatest in (False, True) for valid in (False, True)}
    for _ in range(rounds(700)):
        system, choices = random_fold(rng)
        try:
            folded = start(system).then("fold", **choices).system
            before, after = evaluate(system, bound=3, steps=5000), evaluate(folded, bound=3, steps=5000)
        except (Rejected, Undecided):
            continue
        assert not folded.goal.free
        assert all(each.body.free <= set(each.params) for each in folded.equations)
        assert before or not after
        seen[choices["greatest"], after] += folded.equations[-1].name in mentioned(folded.goal)
    assert min(seen.values()) >= floor(10)


def test_a_random_instance_proves_only_what_is_valid(deep):
    rng = Random(1)
    compared = 0
    for _ in range(250):
        system, _ = random_fold(rng)
        try:
            instance = start(system).then("instantiate", values=[str(rng.randint(0, 3))]).system
            if evaluate(instance, bound=3, steps=5000):
                assert evaluate(system, bound=3, steps=5000)
                compared += 1
        except (Rejected, Undecided):
            continue
    assert compared >= 10


def test_a_kind_that_is_neither_true_nor_false_is_rejected():
    reduced = parsed("S =v A 0 /\\ A 1. A n =u n = 0 \\/ A (n - 2).")
    with pytest.raises(Rejected, match="true or false"):
        reduced.then("fold", parts=["A"], unfoldings=[1], conjunctive=2)
