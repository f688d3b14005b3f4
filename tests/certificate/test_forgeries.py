"""Evidence that must not pass, and names that must not confuse a solver or a printed model."""

import copy

import pytest
import z3

from hflz.certificate.checker import check
from hflz_chc.evidence import Model, Rejected
from hflz_chc.queries import ORACLES
from hflz_chc.smtlib.reader import read_script
from hflz_chc.support.source import Source
from hflz_chc.terms import eq, var
from hflz_chc.terms.folds import Fold, fold
from hflz_horn.goal import HornGoal

pytestmark = pytest.mark.usefixtures("deep")


@pytest.fixture(params=ORACLES)
def oracle(request):
    pytest.importorskip(request.param)
    return ORACLES[request.param]


def goal(text):
    return HornGoal(read_script(Source("test", text)))


def holds(text, evidence, oracle=ORACLES["z3"]):
    return check(goal(text), {"kind": "clauses", **evidence}, oracle).holds


def query(declarations, binders, constraint):
    return f"{declarations}(assert (forall ({binders}) (=> {constraint} false)))"


@pytest.mark.parametrize(
    "unspecified",
    [
        "(= (div 0 y) 0)",
        "(= (div y y) 1)",
        "(= (mod y y) 0)",
        "(= (mod 5 y) 5)",
        "(= (/ 0.0 (to_real y)) 0.0)",
        "(= (left (both y y)) (only (both y y)))",
    ],
)
def test_no_verdict_rests_on_an_unspecified_value(unspecified, oracle):
    declaration = "(declare-datatypes ((Few 0)) (((one (only Int)) (both (left Int) (right Int)))))"
    for constraint in unspecified, f"(not {unspecified})":
        text = query(declaration, "(y Int)", f"(and (<= y 0) (>= y 0) {constraint})")
        for evidence in {"model": {}}, {"derivation": [{"clause": 0, "values": {"y": "0"}, "premises": []}]}:
            with pytest.raises(Rejected):
                holds(text, evidence, oracle)


def counter(bad, name="x"):
    return f"""(declare-fun P (Int) Bool) (assert (P 0))
        (assert (forall ((|{name}| Int)) (=> (and (P |{name}|) (< |{name}| 100)) (P (+ |{name}| 2)))))
        (assert (forall ((|{name}| Int)) (=> (and (P |{name}|) (= |{name}| {bad})) false)))"""


PATHS = {"invariants": {"P": "true"}, "state": {"P": [0]}}
EVEN = "(= (mod x0 2) 0)"
JUMP = {"predicate": "P", "spans": [2], "formula": "(and (<= (+ x0 2) y0) (= (mod (- y0 x0) 2) 0))"}
PROOFS = [
    {"model": {"P": EVEN}},
    {"induction": {**PATHS, "depth": 1, "hypotheses": {"P": EVEN}}},
    {"covering": {**PATHS, "depth": 2, "relations": [JUMP]}},
]
ROUND = {"clause": 1, "values": {"x": "(* 2 i)"}, "premises": [0]}
DERIVATION = {
    "derivation": [
        {"clause": 0, "values": {}, "premises": []},
        {"premise": 0, "rounds": 50, "closed form": ["(* 2 i)"], "body": [ROUND]},
        {"clause": 2, "values": {"x": "100"}, "premises": [1]},
    ]
}
STRANGERS = [None, True, -1, 0, 1, 3, 0.5, float("nan"), "", "0", "i", "true", "false", [], [0, 0], [[]], {}]


def damaged(data):
    """Copies in which one value, at any depth, is missing or replaced."""
    keys = list(data) if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()
    for key in keys:
        for value in [*STRANGERS, *damaged(data[key])]:
            changed = copy.copy(data)
            changed[key] = value
            yield changed
        shorter = copy.copy(data)
        del shorter[key]
        yield shorter


@pytest.mark.parametrize(("evidence", "true", "false"), [*[(each, 99, 100) for each in PROOFS], (DERIVATION, 100, 99)])
def test_no_damage_makes_evidence_fit_the_opposite_problem(evidence, true, false):
    assert holds(counter(true), evidence) == (evidence is not DERIVATION)
    opposite = goal(counter(false))
    for forged in evidence, *damaged(evidence):
        with pytest.raises(Rejected):
            check(opposite, {"kind": "clauses", **forged})


@pytest.mark.parametrize("name", ["x0", "y0", "u!1", "s!0", "t!0", "m!1", "e!1", "s!0@1", "v 0"])
def test_a_variable_may_have_the_name_of_a_generated_one(name, oracle):
    for proof in PROOFS:
        assert holds(counter(99, name), proof, oracle)
        with pytest.raises(Rejected):
            holds(counter(100, name), proof, oracle)


@pytest.mark.parametrize(
    "definition",
    [
        "(forall ((a Int)) (exists ((b Int)) (and (= b a) (>= x0 0))))",
        "(or (= x0 0) (forall ((a Int)) (exists ((b Int)) (> b a))))",
        "(exists ((b Int)) (= x0 (* 2 b)))",
    ],
)
def test_witnesses_are_not_shared_between_instances(definition):
    with pytest.raises(Rejected):
        holds(counter(100), {"model": {"P": definition}})


@pytest.mark.parametrize(
    ("datatypes", "binders", "constraint"),
    [
        (
            "((A 0) (B 0)) (((nil) (cons (hd Int) (tl A))) ((nil) (cons (hd Bool) (tl B))))",
            "(a A) (b B)",
            "(and ((_ is nil) a) (= b (cons true (as nil B))))",
        ),
        ("((A 0)) (((box (box Int))))", "(a A)", "(= (box (box a)) a)"),
        ("((A 0)) (((|v 0|) (other)))", "(a A)", "(distinct a other)"),
        ("((A 0)) (((unit)))", "(a (Array Int Real))", "(= a ((as const (Array Int Real)) (- 0.5)))"),
        ("((A 0)) (((unit)))", "(r Real)", "(= r (+ (/ 1.0 0.0) 0.5))"),
    ],
)
def test_cvc5_reads_overloaded_names_and_fractions(datatypes, binders, constraint):
    pytest.importorskip("cvc5")
    declaration = f"(declare-datatypes {datatypes})"
    with pytest.raises(Rejected):
        holds(query(declaration, binders, constraint), {"model": {}}, ORACLES["cvc5"])


@pytest.mark.parametrize(("empty", "head"), [("nil", "x"), ("x", "head"), ("nil", "x0")])
def test_a_printed_fold_hides_no_name_of_the_script(empty, head):
    declaration = f"(declare-datatypes ((L 0)) ((({empty}) (cons ({head} Int) (tail L)))))"
    problem = goal(f"{declaration} (declare-fun Sum (L Int) Bool) (assert (Sum {empty} 0)) (check-sat) (get-model)")
    [predicate] = problem.clauses().predicates
    total = fold(Fold("sum", "cons"), var("x0", predicate.sorts[0]))
    definitions = "".join(next(problem.explanations(True, Model({predicate: eq(total, var("x1"))})))[1:-1])
    solver = z3.Solver(ctx=z3.Context())
    solver.from_string(f"{declaration}{definitions}(assert (not (Sum (cons 3 (cons 4 {empty})) 7)))")
    assert solver.check() == z3.unsat
