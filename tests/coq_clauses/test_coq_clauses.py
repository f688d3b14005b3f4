"""Coq accepts the proofs about clauses, and they prove the right statement."""

import re
from pathlib import Path
from random import Random

import pytest

from coq_files import assert_closed, compiled, needs_coq
from hflz_chc import certificate, codec
from hflz_chc.coq.clauses import export_clauses
from hflz_chc.coq.statements.document import Untranslatable
from hflz_chc.engines import solving
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Covering, Derivation, Induction, Loop
from hflz_chc.smtlib.reader import read_script
from hflz_chc.support.source import Source
from hflz_chc.terms.term import FOLDS
from random_clauses import random_clauses, satisfiable_by_enumeration

pytestmark = pytest.mark.usefixtures("deep")

DECLARATIONS = """
(declare-datatypes ((list 0)) (((nil) (cons (head Int) (tail list)))))
(declare-fun S ((Array Int Int) Int Int Int) Bool) (declare-fun D ((Array Int Int) Int Int) Bool)
(declare-fun P (Int) Bool) (declare-fun Q (Int Int) Bool) (declare-fun B (Int Bool) Bool)
(declare-fun L (list Int) Bool) (declare-fun A ((Array Int Int) Int) Bool) (declare-fun C ((Array Int Int) Int) Bool)
"""
BINDERS = "((x Int) (y Int) (z Int) (b Bool) (l list) (m list) (a (Array Int Int)) (c (Array Int Int)))"


def system(text):
    """Clauses written as `premises -> conclusion`, between semicolons."""
    rules = [rule.split("->") for rule in text.split(";")]
    assertions = "".join(f"(assert (forall {BINDERS} (=> (and true {body}) {head})))" for body, head in rules)
    clauses = read_script(Source("test", DECLARATIONS + assertions)).clauses
    return clauses.of(clauses.clauses)


def exported(text, how):
    """`how` is an engine, or the evidence as JSON."""
    problem = system(text)
    evidence = solving.solve(problem, how, Session()) if isinstance(how, str) else codec.decode(problem, how)
    is_sat = certificate.check(problem, evidence)
    found = export_clauses(problem, evidence, {})
    assert f"Theorem verdict : {'' if is_sat else '~ '}statement." in found.text
    assert found.goals_left == 0
    return found.text, evidence


COUNTING = "(= x 0) -> (P x); (P x) (< x 10) -> (P (+ x 1)); (P x) (> x {}) -> false"
FILLING = (
    "-> (A a 0); (A a x) -> (A (store a x 7) (+ x 1)); (A a x) (<= 0 y) (< y x) (distinct (select a y) 7) -> false"
)
MODELS = [
    (COUNTING.format(10), {"P": "(<= x0 10)"}),
    # Only the integers contradict these, and `lia` is told where to split.
    ("(= x (* 6 y)) -> (P x); (P x) (= x (+ (* 4 z) 1)) -> false", {}),
    ("-> (P 0); (P x) -> (P (+ x 4)); (P x) (= (mod x (- 2)) 1) -> false", {"P": "(= (mod x0 4) 0)"}),
    ("-> (B x (< x 0)); (B x b) (< (ite b (- x) x) 0) -> false", {"B": "(= x1 (< x0 0))"}),
    ("-> (Q x (div x y)); (Q x z) (= x 0) (> (mod x y) 0) (distinct y 0) -> false", {}),
    (
        "-> (Q 0 0); (Q x y) (= z (+ x 1)) -> (Q z (+ y x z)); (Q x y) (< y 0) -> false",
        {"Q": "(and (= x1 (* x0 x0)) (>= x0 0))"},
    ),
    ("-> (L nil 0); (L l x) -> (L (cons x l) 1); (L l 1) (= l nil) -> false", {"L": "(or (= x1 0) (distinct x0 nil))"}),
    (FILLING, {"A": "(forall ((i Int)) (=> (and (<= 0 i) (< i x1)) (= (select x0 i) 7)))"}),
    ("(= c (store a x 1)) -> (C c x); (C a x) (= a c) (= (select c x) 2) -> false", {}),
]
FAILURES = [
    (COUNTING.format(9), "bmc"),
    ("-> (P 1); (P x) (P y) -> (P (+ x y)); (P 4) -> false", "bmc"),
    ("-> (L nil 0); (L l x) -> (L (cons x l) (+ x 1)); (L l 2) (= (head l) 1) -> false", "bmc"),
    ("(= c (store a 1 (select a 1))) (= (select a 2) 5) -> (C c 0); (C a x) (= (select a 2) 5) -> false", "bmc"),
]


def models():
    return [exported(text, {"model": model})[0] for text, model in MODELS]


def derivations_loops_and_paths():
    texts = [exported(text, engine)[0] for text, engine in FAILURES]
    steps = [{"clause": 0, "values": {"x": "1"}, "premises": []}, {"clause": 1, "values": {"x": "1"}, "premises": [0]}]
    texts.append(exported("-> (P x); (P x) (or (= (mod x 0) 3) (= x 1)) -> false", {"derivation": steps})[0])
    text, evidence = exported("-> (Q 0 0); (Q x y) -> (Q (+ x 1) (+ y x)); (Q 1000000 y) -> false", "accelerate")
    assert any(isinstance(each, Loop) for each in evidence.inferences)
    texts.append(text)
    for clauses, engine, kind in [
        ("-> (Q 0 1); (Q x y) -> (Q y x); (Q 2 y) -> false", "kind", Induction),
        ("-> (Q 0 0); (Q x y) -> (Q (+ x 1) (+ y 2)); (Q 5 9) -> false", "trl", Covering),
    ]:
        text, evidence = exported(clauses, engine)
        assert isinstance(evidence, kind)
        texts.append(text)
    return texts


def random_problems():
    """Each gets the theorem that enumeration expects."""
    texts, verdicts = [], set()
    for seed in range(8):
        problem = random_clauses(Random(seed))
        evidence = solving.solve(problem, "spacer", Session())
        texts.append(export_clauses(problem, evidence, {}).text)
        assert ("Theorem verdict : statement." in texts[-1]) == satisfiable_by_enumeration(problem)
        verdicts.add(isinstance(evidence, Derivation))
    assert verdicts == {True, False}
    return texts


@needs_coq
@pytest.mark.parametrize(("proved", "stated"), [(10, 9), (9, 10)])
def test_a_proof_fails_under_another_statement(tmp_path, proved, stated):
    own, other = [exported(COUNTING.format(each), "spacer")[0] for each in (proved, stated)]
    start, end = [text.index("\n\n", text.index("Definition statement")) for text in (own, other)]
    done = compiled(tmp_path, [other[:end] + own[start:]])
    assert done.returncode == 1
    assert int(done.stderr.split("line ")[1].split(",")[0]) > other[:end].count("\n")


def test_the_statement_reads_as_the_clauses():
    text, _ = exported(COUNTING.format(10), "spacer")
    assert "Definition clause_2 (P : Z -> Prop) : Prop :=\n  forall (x : Z), P x -> x <= 9 -> P (x + 1).\n" in text
    assert "exists (P : Z -> Prop),\n  clause_1 P /\\ clause_2 P /\\ clause_3 P.\n" in text


def test_a_wrong_model_gives_no_file():
    problem = system(COUNTING.format(10))
    with pytest.raises(Untranslatable):
        export_clauses(problem, codec.decode(problem, {"model": {"P": "(<= x0 9)"}}), {})


def left_open(text, invariants):
    problem = system(text)
    return export_clauses(problem, None, codec.decode(problem, {"model": invariants}).definitions)


def finished_goals():
    """The manual's example, with one false conjunct in its invariant; and a query that the invariants settle."""
    page = (Path(__file__).parents[2] / "docs/manual/coq-clauses.md").read_text().partition("## Finishing a proof")[2]
    script, goal, ending = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)
    problem = read_script(Source("test", script)).clauses
    invariants = codec.decode(problem, {"model": {"pow": "(and (>= x0 0) (>= x1 1) (<= x0 5))"}}).definitions
    powers = export_clauses(problem, None, invariants)
    assert powers.goals_left == powers.text.count("\nAdmitted.") == 1
    assert goal in powers.text
    assert "Lemma pow_invariant :\n  forall (x0 x1 : Z), pow x0 x1 -> 0 <= x0 /\\ 0 < x1.\n" in powers.text
    mutual = left_open("-> (P 0); (P x) -> (A a (+ x 1)); (A a x) -> (P x); (P x) (< x 0) -> false", {"P": "(>= x0 0)"})
    assert mutual.goals_left == 0
    return [powers.text.replace("Admitted.\n", ending), mutual.text]


def folds_and_functions():
    lengths = "-> (L nil 0); (L l x) -> (L (cons y l) (+ x 1)); (L l x) (L l y) (distinct x y) -> (P x); (P x) -> false"
    (folded, first), (induced, second) = exported(lengths, "folds"), exported(lengths, "induction")
    assert any(each.has & FOLDS for each in first.definitions.values())
    assert second.theory is not None
    adding = (
        "(>= y 0) -> (S a 0 y 0); (S a x y z) (< x y) -> (S a (+ x 1) y (+ z (select a x)));"
        "(S a x y z) (>= x y) (= c a) -> (D c y z); (D a x z) (> x 0) -> (D a (- x 1) (- z (select a (- x 1))));"
        "(D a x z) (<= x 0) (distinct z 0) -> false"
    )
    summed, third = exported(adding, "quantified")
    assert third.theory.functions
    return [folded, induced, summed]


def awkward_names():
    words = "Qed,a *) b,(* \",é,Z,S,I,nat,by,until,ltac,x'1,P_ind,verdict,clause_1,lia,Variable,1,A,x0"
    texts = []
    for answer in "(< x 0)", "(= x 0)":
        names = [f"|{each}|" for each in words.split(",")]
        constructors, variables = " ".join(f"(|{x[1:-1]} |)" for x in names), " ".join(f"({x} Int)" for x in names)
        script = f"(declare-datatypes ((Set 0)) (({constructors})))"
        script += "".join(f"(declare-fun | {each[1:]} (Int Set) Bool)" for each in names[:4])
        script += f"(assert (forall ((s Set) {variables}) (=> (= 0 (+ {' '.join(names)}) Qed) (| Qed| Qed s))))"
        script += f"(assert (forall ((s Set) (x Int)) (=> (and (| Qed| x s) {answer}) false)))"
        problem = read_script(Source("test", script)).clauses
        texts.append(export_clauses(problem, solving.solve(problem, "bmc", Session()), {}).text)
    return texts


@needs_coq
def test_coq_accepts_every_kind_of_proof(tmp_path):
    kinds = [models, derivations_loops_and_paths, folds_and_functions, random_problems, awkward_names, finished_goals]
    assert_closed(tmp_path, [text for kind in kinds for text in kind()])


def test_a_refutation_without_a_translation_is_left_open():
    found = export_clauses(system(COUNTING.format(9)), None, is_refuted=True)
    assert found.goals_left == 1
    assert "Lemma goal_1 : ~ statement.\nProof.\nAdmitted.\n\nTheorem verdict : ~ statement." in found.text
