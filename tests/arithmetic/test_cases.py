"""Formulas without recursion: the search for cases, and their checker."""

import json
from itertools import product
from random import Random

import pytest

import hflz
from amounts import rounds
from campaign.sentences import random_sentence
from hflz.backends.arithmetic import solve
from hflz.backends.arithmetic.projection import project
from hflz.certificate.checker import check
from hflz.frontend.loading import FormulaGoal
from hflz.logic import formulas as f
from hflz.logic.dual import dual
from hflz.passes.steps import Reduced
from hflz.tactics.closed_forms import prepared
from hflz_chc import terms
from hflz_chc.engines.cubes import Valuation
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.queries import ORACLES

_BOX = range(-3, 4)


def evidence_for(system, engine="exact"):
    reduced = prepared(Reduced.of(FormulaGoal(system).views()[0]), closed=engine == "exact")
    return json.loads(json.dumps(solve(reduced, engine, Session())))


def decided(system, solver="z3"):
    return check(FormulaGoal(system), evidence_for(system), ORACLES[solver]).holds


def boxed(formula):
    """Each quantifier ranges over `_BOX` alone."""
    formula = f.with_parts(formula, [boxed(part) for part in f.parts(formula)])
    if not isinstance(formula, f.Quantifier):
        return formula
    x = formula.variable
    inside = terms.and_([terms.ge(x, terms.num(_BOX[0])), terms.le(x, terms.num(_BOX[-1]))])
    body = f.guarded(inside, formula.body) if formula.universal else f.conj([f.atom(inside), formula.body])
    return f.with_parts(formula, [body])


def in_box(formula, values):
    if isinstance(formula, f.Atom):
        return bool(Valuation(values.__getitem__).value(formula.term))
    if isinstance(formula, f.Junction):
        return (all if formula.conjunctive else any)(in_box(each, values) for each in formula.operands)
    instances = (in_box(formula.body, {**values, formula.variable: value}) for value in _BOX)
    return (all if formula.universal else any)(instances)


@pytest.mark.parametrize("solver", ["z3", "cvc5"])
@pytest.mark.parametrize(
    ("text", "valid"),
    [
        ("∀x. ∃y. 2 * y = x", False),
        ("∀x. ∃y. 2 * y = x \\/ 2 * y + 1 = x", True),
        ("∃b. ∀n. n < b \\/ (∃x y. x >= 0 /\\ y >= 0 /\\ n = 7 * x + 11 * y)", True),
        ("∀n. ∃x y. 1001 * x + 1000003 * y = n", True),
        ("∀a b. ∃x. @mod x 3 = @mod a 3 /\\ @mod x 5 = @mod b 5", True),
        ("∀a b. ∃x. @mod x 4 = @mod a 4 /\\ @mod x 6 = @mod b 6", False),
        ("∀x. ∃y. y / 3 = x /\\ y % 3 = 2", False),
        ("∀x. ∃y. @div (@div y (-2)) (-3) = x", True),
        ("∀(p : bool). ∃(q : bool). ∀x. (if p then x else 1) > 0 \\/ q != p /\\ x < 1", True),
        ("∀x. {∃y. x = 3 * y} <=> not {∃y. x = 3 * y + 1 \\/ x = 3 * y + 2}", True),
        ("∀x. ∃y. x > y /\\ (∀x. ∃y. y > x)", True),
        ("Some (\\x. All (\\y. y >= x)). Some p =u ∃x. p x. All p =v ∀x. p x", False),
        ("∀n. ∃m. m * m > n", True),
    ],
)
def test_a_formula_is_decided_and_both_solvers_confirm_it(text, valid, solver, deep):
    pytest.importorskip(solver)
    assert decided(hflz.parse(f"%HES S =v {text}."), solver) is valid


def test_random_sentences_are_decided_and_never_like_their_duals(deep):
    verdicts = set()
    for seed in range(rounds(40)):
        system = random_sentence(Random(seed), 0)
        verdicts.add((decided(system), decided(dual(system))))
    assert verdicts == {(True, False), (False, True)}


def test_bounded_sentences_get_the_verdict_of_enumeration(deep):
    for seed in range(40):
        system = random_sentence(Random(seed), 0)
        assert decided(system.map_bodies(boxed)) is in_box(system.goal, {})


def test_cases_that_are_accepted_give_the_true_verdict_whoever_wrote_them(deep):
    """The cases of one formula are offered for others, whole and with one of them turned round."""
    rng, outcomes = Random(1), set()
    systems = [random_sentence(Random(seed), 0) for seed in range(30)]
    for system in systems:
        bounded = system.map_bodies(boxed)
        for donor in bounded, rng.choice(systems).map_bodies(boxed):
            evidence = evidence_for(donor)
            for case in rng.sample(evidence["cases"], min(1, len(evidence["cases"]))):
                case.update(rng.choice([{"example": None}, {"condition": "true"}, {"example": ["0"]}]))
            try:
                assert check(FormulaGoal(bounded), evidence).holds is in_box(system.goal, {})
                outcomes.add("accepted")
            except Rejected:
                outcomes.add("rejected")
    assert outcomes == {"accepted", "rejected"}


@pytest.mark.parametrize(
    ("text", "cases", "complaint"),
    [
        ("∃y. y > 0 /\\ y < 1", [(0, "true", ["(+ y 1)"])], "cannot be read"),
        ("∃y. y > 0", [(0, "(<= y 0)", None)], "cannot be read"),
        ("∃y. y > 0", [(0, "true", ["true"])], "wrong sort"),
        ("∃y. y > 0", [(0, "true", [])], "malformed"),
        ("∃y. y > 0", [(0, "true", ["0"])], "does not hold"),
        ("∃y. y > 0", [(0, "true", None)], "does not hold"),
        ("∃y. y > 0", [], "do not decide"),
        ("∀x. ∃y. y > x", [(1, "true", None), (0, "true", ["(+ x 1)"])], "does not hold"),
        ("F. F =u F", [], "recursive"),
    ],
)
def test_forged_cases_are_rejected(text, cases, complaint):
    written = [dict(zip(("quantifier", "condition", "example"), each, strict=True)) for each in cases]
    evidence = {"kind": "formula", "view": "formula", "steps": [], "by": "cases", "cases": written}
    with pytest.raises(Rejected, match=complaint):
        check(FormulaGoal(hflz.parse(f"%HES S =v {text}.")), evidence)


@pytest.mark.parametrize(
    "text",
    [
        "∀(x : real). ∃(y : real). y > x",
        "∃x. @div x 0 = 1",
        "∀x. ∃a b c d. x < 0 \\/ x = a * a + b * b + c * c + d * d",
    ],
)
def test_what_is_not_linear_integer_arithmetic_may_be_declined(text, deep):
    with pytest.raises(Undecided):
        evidence_for(hflz.parse(f"%HES S =v {text}."))


def test_a_projection_holds_at_its_solution_and_its_witnesses_hold_wherever_it_does():
    rng, (a, b, x, y) = Random(2), map(terms.var, "abxy")
    for _ in range(60):
        values = {each: rng.randint(-4, 4) for each in (a, b, x, y)}
        here = Valuation(values.__getitem__)
        sums = [terms.add(terms.scale(rng.randint(-3, 4), each) for each in values) for _ in range(3)]
        sums[0] = terms.add([rng.choice([terms.div, terms.mod])(sums[0], terms.num(rng.choice([2, 5, -3]))), y])
        claim = terms.and_(rng.choice([terms.eq, terms.le, terms.ge])(s, terms.num(here.value(s))) for s in sums)
        literals, witnesses = project(here.cube(claim), [x, y], values)
        assert all(map(here.value, literals))
        solved = terms.implies(terms.and_(literals), terms.substitute(claim, {x: witnesses[0], y: witnesses[1]}))
        assert all(Valuation({a: i, b: j}.__getitem__).value(solved) for i, j in product(range(-6, 7), repeat=2))


def test_the_cases_are_explained():
    result = hflz.solve(hflz.parse("%HES S =v ∀x. ∃y. 2 * y = x."), explain=True)
    assert (result.verdict, result.strategy) == ("invalid", "arithmetic:exact")
    assert any(line.strip().startswith("∀x fails, as x = ") for line in result.explanation)
