"""What generators of clauses write, with Z3 as the judge: parameters, uninterpreted sorts and further operators."""

import re

import pytest
import z3

import hflz
from hflz_chc.smtlib import bitvectors
from hflz_chc.smtlib.printer import print_clauses, print_term
from hflz_chc.smtlib.term_reader import read_term
from hflz_chc.terms import bitvec, var
from smtlib.oracle import equivalent, script, term

SEQUENCE = "(declare-datatypes ((Q 1)) ((par (T) ((end) (more (first T) (rest (Q T)))))))"
EITHER = "(declare-datatype E (par (A B) ((left (l A)) (right (r B)))))"
PAIR = "(declare-datatypes (A B) ((Pair (pair (one A) (two B)))))"
FOREST = """(declare-datatypes ((Tree 1) (Forest 1))
  ((par (X) ((node (label X) (below (Forest X))))) (par (Y) ((bare) (grown (oldest (Tree Y)) (others (Forest Y)))))))"""

# Declarations, the sort of P's argument, its facts and rules, and a condition that holds of all that is derived.
CASES = {
    "no parameters": ("(declare-datatypes ((B 0)) ((par () ((b (v Int)) none))))", "B", "(P (b 1))", "(> (v x) 0)"),
    "built-in list": (
        "",
        "(List Int)",
        "(and (P nil) (=> (P x) (P (insert 2 x))))",
        "(or (= x nil) (= (head x) 2))",
    ),
    "two instances": (
        SEQUENCE,
        "(Q (Q Int))",
        "(P (more (more 1 (as end (Q Int))) (as end (Q (Q Int)))))",
        "(and (is-more x) (is-more (first x)))",
    ),
    "open parameter": (
        EITHER,
        "(E Int Bool)",
        "(P ((as left (E Int Bool)) 3))",
        "(match x (((left n) (> n 2)) (y false)))",
    ),
    "inferred": (PAIR, "Int", "(P (two (pair (pair true 1.5) 4)))", "(= x 4)"),
    "older syntax": (
        "(declare-datatypes (T) ((Q end (more (first T) (rest Q)))))",
        "(Q Bool)",
        "(P (more true end))",
        "(and ((_ is more) x) (first x))",
    ),
    "mutual": (
        FOREST,
        "(Tree Int)",
        "(and (P (node 0 (as bare (Forest Int)))) (=> (P x) (P (node 1 (grown x bare)))))",
        "(< (label x) 2)",
    ),
    "nested": (
        f"{SEQUENCE}(declare-datatype Rose ((rose (size Int) (twigs (Q Rose)))))",
        "(Q Rose)",
        "(P (more (rose 1 end) end))",
        "(and (is-more x) (= (twigs (first x)) (rest x)))",
    ),
    "alias": (f"{PAIR}(define-sort Twice (T) (Pair T T))", "(Twice Int)", "(P (pair 1 1))", "(= (one x) (two x))"),
    "uninterpreted": (
        f"(declare-sort U 0){PAIR}",
        "(Pair U U)",
        "(P (pair (one x) (one x)))",
        "(= (one x) (two x))",
    ),
    "uninterpreted with a parameter": (
        f"(declare-sort Ref 1){PAIR}",
        "(Pair (Ref Int) Int)",
        "(P (pair (one x) 0))",
        "(= (two x) 0)",
    ),
}


def by_z3(text):
    context = z3.Context()
    return z3.Z3_eval_smtlib2_string(context.ref(), text).strip()


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("holds", [True, False])
@pytest.mark.sampled
def test_z3_confirms_the_model_and_reads_the_derivation(name, holds, file):
    declarations, sort, rules, invariant = CASES[name]
    clauses = [
        f"(forall ((x {sort})) {rules})",
        f"(forall ((x {sort})) (=> (P x) (= {str(holds).lower()} {invariant})))",
    ]
    head, assertions = f"{declarations}(declare-fun P ({sort}) Bool)", "".join(f"(assert {each})" for each in clauses)
    path = file(f"(set-logic HORN){head}{assertions}(check-sat)")
    result = hflz.solve(path, explain=True)
    assert result.holds is holds
    assert hflz.check(path, result.certificate).holds
    assert len(script(print_clauses(script(head + assertions).clauses)).clauses.clauses) > 1
    if holds:
        model = "\n".join(result.explanation[1:-1])
        assert by_z3(f"{declarations}{model}\n(assert (not (and {' '.join(clauses)})))(check-sat)") == "unsat"
    else:
        steps = [re.fullmatch(r"\d+\. (.*)  by .*", line) for line in result.explanation[:-1]]
        lines = [f"(assert {step[1]})" if step else line for step, line in zip(steps, result.explanation, strict=False)]
        assert by_z3("\n".join([head, *lines, "(check-sat)"])) == "sat"


def test_a_bare_constructor_takes_the_sort_that_fits():
    head = "(declare-fun P ((List Int) (List (List Int))) Bool)"
    plain = "(P (insert 1 (as nil (List Int))) (as nil (List (List Int))))"
    assert script(f"{head}(assert (P (insert 1 nil) nil))").clauses == script(f"{head}(assert {plain})").clauses


def test_neighbouring_datatypes_may_come_in_any_order():
    outer = "(declare-datatypes ((A 0) (C 0)) (((a (n Int))) ((c (bs (Array Int B))))))"
    inner = "(declare-datatypes ((B 0)) (((b (it A) (d D)))))(declare-datatypes ((D 0)) (((leaf))))"
    read = script(
        f"{outer}\n{inner}(declare-fun P (C) Bool)(assert (forall ((x C)) (=> (> (n (it (select (bs x) 0))) 0) (P x))))"
    )
    assert by_z3(print_clauses(read.clauses)) == "sat"


def test_a_script_may_have_its_own_list_and_its_own_insert():
    own = "(declare-datatype List ((nil) (insert (head Bool) (tail List))))(assert (head (insert true nil)))"
    assert not script(own).clauses.clauses
    relation = "(declare-fun insert (Int (List Int) (List Int)) Bool)(assert (insert 1 nil (insert 1 nil)))"
    assert script(relation).clauses.clauses[0].head.args[2].op == "construct"


@pytest.mark.parametrize(
    ("condition", "without_logic"),
    [
        ("(= x y)", "unsat"),
        ("(distinct x y)", None),
        ("(= 1 (ite (= x y) 0 1))", None),
        ("(< (select a x) (select a y))", None),
    ],
)
def test_an_uninterpreted_sort_is_infinite_in_the_logic_horn(condition, without_logic, file):
    text = f"""(declare-sort U 0) (declare-fun P (U U) Bool) (assert (forall ((x U) (y U)) (P x y)))
        (assert (forall ((x U) (y U) (a (Array U Int))) (=> (and (P x y) {condition}) false))) (check-sat)"""
    assert hflz.solve(file(f"(set-logic HORN){text}")).verdict == by_z3(f"(set-logic HORN){text}") == "unsat"
    if without_logic is None:
        with pytest.raises(hflz.InputError, match="how many values"):
            hflz.solve(file(text))
    else:
        assert hflz.solve(file(text)).verdict == by_z3(text) == without_logic


@pytest.mark.skipif(z3.get_version() < (5,), reason="an older Z3 lacks some of the operators")
@pytest.mark.parametrize("width", [1, 2, 3, 5])
@pytest.mark.parametrize(
    "text",
    [
        *[f"({name} u)" for name in bitvectors.UNARY],
        *[f"({name} u v)" for name in bitvectors.BINARY],
        *[f"({name}_i u v)" for name in ("bvudiv", "bvurem", "bvsdiv", "bvsrem", "bvsmod")],
        "((_ bit2bool 0) u)",
        "((_ bv2int 9) u)",
    ],
)
def test_an_operator_on_bit_vectors_means_what_it_does_in_z3(text, width):
    ours = print_term(read_term(text, [var(name, bitvec(width)) for name in "uv"], []))
    constants = "".join(f"(declare-const {name} (_ BitVec {width}))" for name in "uv")
    assert by_z3(f"{constants}(assert (distinct {text} {ours}))(check-sat)") == "unsat"


@pytest.mark.parametrize("text", ["(mkbv p q false)", "((_ update-field hd) l x)", "((_ update-field tl) l m)"])
def test_further_operators_of_z3(text):
    assert equivalent(print_term(term(text)), text)
