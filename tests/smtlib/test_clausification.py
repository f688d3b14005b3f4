"""Assertions are equivalent to their clauses, or are refused."""

import random

import pytest

from amounts import floor, rounds
from hflz_chc.smtlib.printer import print_term
from hflz_chc.support.source import InputError
from hflz_chc.terms import FALSE, and_, implies, quantifier
from smtlib.oracle import equivalent, random_text, script

PREDICATES = "(declare-fun P (Int) Bool)(declare-fun Q (Int Bool) Bool)(declare-const R Bool)"
MACRO = "(define-fun both ((x Int) (p Bool)) Bool (and p (exists ((y Int)) (and (P y) (< x y)))))"

ATOMS = ["(P {i})", "(P {i})", "(Q {i} {c})", "R", "{c}"]
BODIES = [
    *["(and {b} {b})", "(or {b} {b})", "(ite {c} {b} {b})", "(exists ((x Int)) {b})", "(exists ((y Int)) {b})"],
    *["(not {h})", "(=> {c} {b})", "(both {i} {b})", "(let ((x {i})) {b})", "(exists ((z Int)) {c})"],
    "(let ((t {b})) (and t (or t {b})))",
]
HEADS = [
    *["(=> {b} {h})", "(=> {b} {b} {h})", "(and {h} {h})", "(or (not {b}) {h} {c})", "(forall ((x Int)) {h})"],
    *["(not {b})", "(ite {c} {h} {h})", "(= (P {i}) {c})", "(xor {c} R)", "(let ((y {i})) {h})", "(= R (P {i}))"],
    *["(forall ((z Int)) {c})", "(or {h} {h})", "(=> {h} {h})", "(exists ((x Int)) {h})"],
]


def random_formula(rng, kind, depth):
    if kind in "ic":
        templates = {"Int": "(+ $I 1)", "Bool": "(< $I $I);(= $I $I)"}
        return random_text(rng, templates, "Int" if kind == "i" else "Bool", rng.randint(0, 1))
    text, *rest = rng.choice(ATOMS if depth == 0 else BODIES if kind == "b" else HEADS).split("{")
    return text + "".join(
        random_formula(rng, piece[0], rng.randint(0, max(depth - 1, 0))) + piece[2:] for piece in rest
    )


def as_formula(clause):
    implication = implies(and_([*clause.body, clause.constraint]), clause.head or FALSE)
    return quantifier("forall", clause.variables(), implication)


def test_random_assertions_are_equivalent_to_their_clauses():
    rng, proved = random.Random(1), 0
    for _ in range(rounds(400)):
        text = f"(forall ((x Int) (y Int) (z Int) (p Bool) (q Bool)) {random_formula(rng, 'h', 4)})"
        try:
            clauses = script(f"{PREDICATES}{MACRO}(assert {text})").clauses.clauses
        except InputError as error:
            assert "not a Horn clause" in error.message
            continue
        printed = print_term(and_(map(as_formula, clauses)))
        verdict = equivalent(text, printed, PREDICATES + MACRO)
        assert verdict is not False, f"{text}\n{printed}"
        proved += bool(verdict)
    assert proved > floor(200)


@pytest.mark.parametrize(
    ("assertion", "clauses"),
    [
        ("(not (exists ((x Int)) (and (P x) (> x 0))))", 1),
        ("(forall ((x Int)) (=> (or (P x) R) (and (P 0) (> x 0))))", 4),
        ("(forall ((x Int)) (or (not (P x)) (not R) (P (+ x 1))))", 1),
        ("(forall ((x Int)) (= (P x) (> x 0)))", 2),
        ("(forall ((x Int)) (=> (or (< x 0) (> x 5)) (P x)))", 1),
        ("(=> R (and R (P 0)))", 1),
        ("true", 0),
        ("false", 1),
    ],
)
def test_only_what_holds_a_predicate_is_split(assertion, clauses):
    assert len(script(f"{PREDICATES}(assert {assertion})").clauses.clauses) == clauses


def test_an_existential_in_a_body_leaves_no_quantifier():
    text = "(assert (forall ((x Int)) (=> (and (P x) (exists ((x Int)) (> x 3))) R)))"
    [clause] = script(PREDICATES + text).clauses.clauses
    assert clause.constraint.op == "<=" and len(clause.variables()) == 2


def test_a_blow_up_is_refused():
    body = " ".join(f"(or (P {i}) (Q {i} true))" for i in range(60))
    with pytest.raises(InputError, match="more than 10,000 clauses"):
        script(f"{PREDICATES}(assert (=> (and {body}) R))")


def test_a_long_conjunction_is_no_blow_up():
    facts = " ".join(f"(P {i})" for i in range(11_000))
    assert len(script(f"{PREDICATES}(assert (=> R (and {facts})))").clauses.clauses) == 11_000
