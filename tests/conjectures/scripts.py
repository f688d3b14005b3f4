"""Small scripts about lists, and ways to read and answer them in process."""

from hflz.certificate.checker import about_witness, check
from hflz_chc.smtlib.lemmas import with_hints
from hflz_chc.smtlib.reader import read_conjecture
from hflz_chc.support.source import Source
from hflz_horn import FRONTEND

LISTS = """
(declare-datatype list (par (a) ((nil) (cons (head a) (tail (list a))))))
(define-fun-rec ++ (par (a) (((x (list a)) (y (list a))) (list a)))
  (match x ((nil y) ((cons z zs) (cons z (++ zs y))))))
(define-fun-rec rev (par (a) (((x (list a))) (list a)))
  (match x ((nil x) ((cons z zs) (++ (rev zs) (cons z (_ nil a)))))))
(define-fun-rec len (par (a) (((x (list a))) Int)) (match x ((nil 0) ((cons _ zs) (+ 1 (len zs))))))
(define-fun-rec filter (par (a) (((p (=> a Bool)) (x (list a))) (list a)))
  (match x ((nil x) ((cons z zs) (ite (@ p z) (cons z (filter p zs)) (filter p zs))))))
(define-fun-rec insert ((k Int) (x (list Int))) (list Int)
  (match x ((nil (cons k x)) ((cons z zs) (ite (<= k z) (cons k x) (cons z (insert k zs)))))))
(define-fun-rec sort ((x (list Int))) (list Int) (match x ((nil x) ((cons z zs) (insert z (sort zs))))))
(define-fun-rec sorted ((x (list Int))) Bool
  (match x ((nil true) ((cons z zs) (and (or ((_ is nil) zs) (<= z (head zs))) (sorted zs))))))
"""

PLUS = """
(declare-datatypes () ((Nat (succ (pred Nat)) (zero))))
(declare-fun plus (Nat Nat) Nat)
(assert (forall ((n Nat)) (= (plus zero n) n)))
(assert (forall ((n Nat) (m Nat)) (= (plus (succ n) m) (succ (plus n m)))))
"""


def over_lists(formula):
    return f"{LISTS}(prove (forall ((k Int) (xs (list Int)) (ys (list Int))) {formula}))"


def posed(text):
    return read_conjecture(Source("input.smt2", text))


def lemma(script, text):
    """In the terms of a script that has been posed."""
    return with_hints(script, Source("hints", f"(lemma {text})"))[0].hints[0]


def load(text):
    return FRONTEND.load(Source("input.smt2", text), {})


def answer(goal, search):
    """The verdict that the checker gives to what one of the goal's searches finds, and that witness."""
    witness = next(each for each in goal.searches() if each.name == search).run(0)
    return goal.verdicts[not check(goal, about_witness(witness)).holds], witness
