"""Coq accepts the proofs by induction, the counterexamples, and what a user adds to an open goal."""

import pytest

from coq_files import assert_closed, needs_coq
from hflz_chc.certificate.lemmas import check_proof
from hflz_chc.coq.conjectures import drafts, export_conjecture
from hflz_chc.coq.statements.document import Untranslatable
from hflz_chc.evidence.counterexamples import Counterexample
from hflz_chc.induction import refutation
from hflz_chc.induction.models import as_model
from hflz_chc.induction.proving import Prover
from hflz_chc.smtlib.reader import read_conjecture
from hflz_chc.support.source import Source
from hflz_chc.terms import construct, field, free_variables, num

pytestmark = pytest.mark.usefixtures("deep")

THEORY = """
(declare-sort item 0)
(declare-datatypes ((list 0)) (((nil) (cons (left item) (right list)))))
(declare-datatypes ((ints 0)) (((none) (more (first Int) (rest ints)))))
(define-fun-rec append ((l list) (m list)) list (match l ((nil m) ((cons x r) (cons x (append r m))))))
(define-fun-rec length ((l list)) Int (match l ((nil 0) ((cons x r) (+ 1 (length r))))))
(define-fun-rec sum ((n Int)) Int (ite (<= n 0) 0 (+ n (sum (- n 1)))))
(declare-fun f (Int) Int)
"""
COMMUTES = "(forall ((l list) (m list)) (= (length (append l m)) (length (append m l))))"


def posed(goal, assumption="true"):
    text = f"{THEORY} (assert {assumption}) (assert (not {goal})) (check-sat)"
    return read_conjecture(Source("test", text)).conjecture


def proved(problem):
    prover = Prover(problem)
    assert prover.prove(problem.goal)
    proof = prover.proof([problem.goal])
    check_proof(problem, proof)
    return proof


def refuted(problem):
    return as_model(problem, refutation.by_testing(problem, 0), [])


@needs_coq
def test_proofs_counterexamples_and_open_goals(tmp_path):
    commutes = posed(COMMUTES)
    proof = proved(commutes)
    texts = [export_conjecture(commutes, proof).text]
    assert "Fixpoint append (l m : list) {struct l} : list :=\n  match l with\n  | nil => m\n" in texts[0]
    assumed = posed("(forall ((n Int)) (> (f (sum n)) 0))", "(forall ((x Int)) (> (f x) x))")
    texts.append(export_conjecture(assumed, proved(assumed)).text)
    for goal in "(forall ((l list) (m list)) (= (append l m) (append m l)))", "(forall ((n Int)) (distinct (sum n) 6))":
        texts.append(export_conjecture(posed(goal), refuted(posed(goal))).text)
        assert "Theorem verdict : ~ statement." in texts[-1]
    unfinished, *_, last = drafts(commutes, commutes)
    assert last.goals_left == 0
    assert unfinished.goals_left == 1
    ending = """
        assert (adds : forall l m, length (append l m) = length l + length m)
          by (induction l; intros; cbn [length append]; rewrite ?IHl; lia).
        intros. rewrite !adds. lia. Qed."""
    assert_closed(tmp_path, [*texts, unfinished.text.replace("\nAdmitted.", ending)])


def test_a_counterexample_may_not_choose_what_is_unspecified():
    problem = posed("(forall ((l ints)) (>= (first l) 0))")
    (variable,) = free_variables(problem.goal)
    empty = construct(variable.sort, "none", [])
    with pytest.raises(Untranslatable):
        export_conjecture(problem, Counterexample({variable: empty}, (), {field("more", 0, empty): num(-1)}))
