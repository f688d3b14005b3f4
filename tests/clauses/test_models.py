"""Models with a definition of every predicate, in a form that other solvers can validate."""

from random import Random

import pytest

from hflz_chc import certificate, terms
from hflz_chc.engines import solving
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Induction, Model
from hflz_chc.models.projection import Shadows
from hflz_chc.models.search import whole_models
from hflz_chc.models.triggers import with_plain_indices
from hflz_chc.queries import ask_z3
from hflz_chc.smtlib.reader import read_script
from hflz_chc.smtlib.term_reader import read_term
from hflz_chc.support.source import Source
from hflz_chc.terms.term import BINDERS
from random_clauses import INTEGERS, random_clauses

pytestmark = pytest.mark.usefixtures("deep")

OVERWRITTEN = """(declare-fun Set ((Array Int Int) Int) Bool) (declare-fun Next ((Array Int Int) Int) Bool)
(assert (forall ((a (Array Int Int)) (i Int)) (=> (> (select a i) 5) (Set (store a i 1) i))))
(assert (forall ((a (Array Int Int)) (i Int)) (=> (Set a i) (Next (store a (+ i 1) 0) i))))
(assert (forall ((a (Array Int Int)) (i Int)) (=> (and (Next a i) (< (select a i) 1)) false)))"""


def relays(count):
    """A value goes to the relays, of which the first may be faulty, and then on from the last."""
    old, new = ([f"{letter}{i}" for i in range(count)] for letter in "rs")
    names = " ".join(f"({each} Real)" for each in ["p", "q", "v", "out", "next", *old, *new])
    before, after = f"(S p v out {' '.join(old)})", f"(S q v next {' '.join(new)})"
    sent, kept = " ".join(f"(= {each} v)" for each in new[1:]), " ".join(map("(= {} {})".format, old, new))
    step = f"(or (and (= p 0) (= q 1) {sent} (> s0 v)) (and (= p 1) (= q 2) {kept} (<= {old[-1]} next)))"
    return f"""(declare-fun S ({"Real " * (count + 3)}) Bool)
    (assert (forall ({names}) (=> (= p 0) {before}))) (assert (forall ({names}) (=> (and {before} {step}) {after})))
    (assert (forall ({names}) (=> (and {before} (= p 2) (< out v)) false)))"""


def best_model(text, engine):
    problem = read_script(Source("test", text)).clauses
    proof = solving.solve(problem, engine, Session())
    *_, model = whole_models(problem, proof)
    assert set(model.definitions) == set(problem.predicates) and certificate.check(problem, model)
    return proof, model


def test_inlined_predicates_over_arrays_get_no_quantifier():
    proof, model = best_model(OVERWRITTEN, "spacer")
    assert isinstance(proof, Model) and len(proof.definitions) < 2
    assert not any(each.has & BINDERS for each in model.definitions.values())


def test_an_induction_over_many_arguments_gives_a_model_without_quantifiers():
    proof, model = best_model(relays(12).replace("(< out v)", "(< (+ out r1 r2) (* 3 v))"), "kind")
    assert isinstance(proof, Induction) and proof.depth > 1
    assert not any(each.has & BINDERS for each in model.definitions.values())


def test_a_shadow_follows_from_its_formula():
    rng, strict = Random(1), 0
    for _ in range(25):
        first, second, third, *_ = [each.constraint for each in random_clauses(rng).clauses]
        formula = terms.and_([terms.or_([first, second]), third])
        found = Shadows()(formula, INTEGERS[:1])
        assert set(terms.free_variables(found)) <= {INTEGERS[0]} and not ask_z3([formula, terms.not_(found)])
        strict += found.op != "const"
    assert strict > 10


@pytest.mark.parametrize(
    ("written", "shifted"),
    [
        ("(or (< k 0) (= (select a (+ b k)) 0))", "(or (< k b) (= (select a k) 0))"),
        ("(or (< k 0) (= (select a (- b k 1)) k))", "(or (< b (+ k 1)) (= (select a k) (- b k 1)))"),
        ("(= (select a (+ b k)) (select a k))", None),
        ("(= (select a (+ b k k)) 0)", None),
        ("(= (select a (+ k (select a (* 2 k)))) 0)", None),
    ],
)
def test_a_quantifier_is_shifted_to_a_plain_index(written, shifted):
    variables = [terms.var("a", terms.array(terms.INT, terms.INT)), terms.var("b")]
    before, after = (read_term(f"(forall ((k Int)) {each})", variables, []) for each in (written, shifted or written))
    assert with_plain_indices(before) is after
