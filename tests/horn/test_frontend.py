from pathlib import Path

import pytest
import z3

from hflz.logic.formulas import Atom, Junction, Quantifier, spine
from hflz_chc import terms
from hflz_chc.evidence import Derivation, Inference, Model
from hflz_chc.smtlib.printer import print_clauses, print_term
from hflz_chc.support.source import Source
from hflz_chc.terms import Predicate, num, var
from hflz_horn import FRONTEND

MULT = Path(__file__).parents[2] / "examples" / "mult.smt2"
REPORTS = sorted((Path(__file__).parent / "reports").glob("*.smt2"))
COUNTER = """(declare-fun |the count| (Int) Bool)
(declare-fun spare () Bool)
(assert (! (|the count| 0) :named start))
(assert (forall ((n Int)) (=> (|the count| n) (|the count| (- n 1)))))
(assert (not (|the count| %s)))
(check-sat)
"""


def load(text):
    return FRONTEND.load(Source("input.smt2", text), {})


@pytest.mark.parametrize("text", ["(set-logic HORN)", "; (a\n\n ( ; b\n declare-rel P ())", "(assert(P))", "(push)"])
def test_scripts_are_recognised(text):
    assert FRONTEND.recognises(text)


@pytest.mark.parametrize(
    "text", ["", "%HES", "(forall (x: int). P x) s.t.", "(asserted 1)", "; (assert true)", "(* *)"]
)
def test_other_text_is_not(text):
    assert not FRONTEND.recognises(text)


def test_info():
    goal = load(MULT.read_text())
    assert goal.info() == {"predicates": "1", "clauses": "3", "linear": "yes", "theories": "integers"}
    assert not goal.explains and load(COUNTER % 1 + "(get-model)").explains == [True]


def as_term(formula):
    """A first-order formula, with each name read as the complement of its predicate."""
    match formula:
        case Atom(term):
            return term
        case Junction(conjunctive, operands):
            return (terms.and_ if conjunctive else terms.or_)(map(as_term, operands))
        case Quantifier(True, bound, body):
            assert bound in body.free
            return terms.quantifier("forall", [bound], as_term(body))
    head, args = spine(formula)
    return terms.not_(terms.apply(Predicate(head.name, head.type.params), args))


@pytest.mark.parametrize("path", [MULT, *REPORTS], ids=lambda path: path.stem)
def test_the_post_fixpoints_of_the_view_are_the_models_of_the_script(path):
    text = path.read_text().replace("(push 1)", "").replace("(check-sat)", "")
    goal = load(text)
    [view] = goal.views()
    assert view.proves and view.refutes and not view.system.goal.free
    conditions = [as_term(view.system.goal)]
    for each in view.system.equations:
        assert each.greatest and each.body.free <= set(each.params)
        atom = terms.apply(Predicate(each.name, each.ref.type.params), each.params)
        conditions.append(terms.quantifier("forall", each.params, terms.or_([atom, as_term(each.body)])))
    # What Z3 proves with quantifiers depends on all that its context has seen.
    context = z3.Context()
    both = z3.parse_smt2_string(text + "".join(f"(assert {print_term(each)})" for each in conditions), ctx=context)
    written, ours = both[: -len(conditions)], both[-len(conditions) :]
    for premises, conclusions in (ours, written), (written, ours):
        for conclusion in conclusions:
            solver = z3.Solver(ctx=context)
            solver.set("rlimit", 2_000_000)
            solver.add(*premises, z3.Not(conclusion))
            assert solver.check() == z3.unsat


@pytest.mark.parametrize("path", [MULT, *REPORTS], ids=lambda path: path.stem)
def test_printing_is_stable(path):
    printed = print_clauses(load(path.read_text()).clauses())
    assert len(z3.parse_smt2_string(printed.replace("(check-sat)", ""))) == len(load(printed).clauses().clauses)
    assert print_clauses(load(printed).clauses()) == printed


def test_long_facts_are_abridged():
    numbers, sorts = "1 2 3 4 5 6 7 8 9 10 11", " Int" * 12
    table = "(store (store ((as const (Array Int Int)) 7) 8 37) 8 38)"
    goal = load(f"""(declare-datatypes ((Tx 0)) (((tx (sender Int) (gas Int) (value Int)))))
        (declare-fun P (Tx (Array Int Int){sorts}) Bool)
        (assert (P (tx 30612 0 1) {table} 0 {numbers}))
        (assert (forall ((t Tx) (a (Array Int Int))) (=> (P t a 0 {numbers}) (P t a 5 {numbers}))))""")
    record, array, *_ = goal.clauses().clauses[0].head.args
    t, a, *_ = goal.clauses().clauses[1].head.args
    steps = [Inference(0, {}, ()), Inference(1, {t: record, a: array}, (0,))]
    assert next(goal.explanations(False, Derivation(steps)))[1:] == [
        f"1. (P #1 [8: 38, else 7] 0 {numbers})  by line 3",
        "     #1 = {sender: 30612, value: 1, ..}",
        "2. (P as in 1, but x2 = 5)  by line 4 from 1",
    ]


def test_a_derivation_is_explained_by_lines_and_names():
    steps = [Inference(0, {}, ()), Inference(1, {var("n"): num(0)}, (0,)), Inference(2, {}, (1,))]
    assert next(load(COUNTER % "(- 1)").explanations(False, Derivation(steps))) == [
        "1. (|the count| 0)  by start (line 3)",
        "2. (|the count| (- 1))  by line 4 from 1",
        "3. false  by line 5 from 2",
    ]


def test_a_model_defines_every_predicate():
    goal = load(COUNTER % 1)
    model = Model({goal.clauses().predicates[0]: terms.le(var("x0"), num(0))})
    assert next(goal.explanations(True, model)) == [
        "(",
        "  (define-fun |the count| ((x0 Int)) Bool (<= x0 0))",
        "  (define-fun spare () Bool false)",
        ")",
    ]
