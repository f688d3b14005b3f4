"""The engines for clauses over data: functions, tests and automata, and the check of their models."""

import json
from random import Random

import pytest

import hflz
from hflz_chc import certificate, codec, terms
from hflz_chc.certificate.theories import obligation, resolved
from hflz_chc.engines import solving
from hflz_chc.engines.engine import Session
from hflz_chc.engines.functions.recognition import readings
from hflz_chc.evidence import Model, Rejected, Theory, Undecided, parameters
from hflz_chc.evidence.proofs import Admission, Lemma, Proof
from hflz_chc.queries import ORACLES
from hflz_chc.smtlib.reader import read_script
from hflz_chc.support.source import Source
from hflz_chc.terms.conjectures import Definition

SORTS = """
(declare-datatypes ((L 0) (N 0) (B 0) (Ref 0))
  (((nil) (cons (hd Int) (tl L))) ((z) (s (p N))) ((no) (yes)) ((ref (now L) (later L)))))
(declare-var x Int) (declare-var y Int) (declare-var n Int) (declare-var m Int) (declare-var k Int)
(declare-var a L) (declare-var b L) (declare-var c L) (declare-var d L)
(declare-var i N) (declare-var j N) (declare-var h N) (declare-var t B)
(declare-rel fail ())
"""
APPEND = """(declare-rel app (L L L)) (rule (app nil a a)) (rule (=> (app a b c) (app (cons x a) b (cons x c))))"""
REVERSE = f"""{APPEND} (declare-rel rev (L L)) (rule (rev nil nil))
(rule (=> (and (rev a b) (app b (cons x nil) c)) (rev (cons x a) c)))"""
LENGTH = """(declare-rel len (L Int)) (rule (len nil 0)) (rule (=> (len a n) (len (cons x a) (+ n 1))))"""
DIFFERENT = """(declare-rel ne (N N)) (rule (ne z (s i))) (rule (ne (s i) z)) (rule (=> (ne i j) (ne (s i) (s j))))"""
ORDER = """(declare-rel le (N N)) (rule (le z i)) (rule (=> (le i j) (le (s i) (s j))))
(declare-rel gt (B N N)) (rule (gt no z i)) (rule (gt yes (s i) z)) (rule (=> (gt t i j) (gt t (s i) (s j))))"""
PLUS = """(declare-rel add (N N N)) (rule (add i z i)) (rule (=> (add h i j) (add (s h) (s i) j)))"""
PARITY = """(declare-rel even (N)) (rule (even z)) (rule (=> (even i) (even (s (s i)))))"""
INCREMENT = """(declare-rel inc (Ref)) (rule (inc (ref nil nil)))
(rule (=> (inc (ref a b)) (inc (ref (cons x a) (cons (+ x 1) b)))))"""
LAST = """(declare-rel last (L Int)) (rule (last (cons x nil) x)) (rule (=> (last a x) (last (cons y a) x)))"""
FIBONACCI = """(declare-rel fib (Int Int)) (rule (=> (<= 0 n 1) (fib n n)))
(rule (=> (and (fib n x) (fib (+ n 1) y)) (fib (+ n 2) (+ x y))))"""
GCD = """(declare-rel gcd (Int Int Int)) (rule (gcd x x x))
(rule (=> (and (> x y) (gcd (- x y) y k)) (gcd x y k))) (rule (=> (and (< x y) (gcd x (- y x) k)) (gcd x y k)))"""


def script(rules, failure):
    return f"{SORTS} {rules} (rule (=> (and {failure}) fail)) (query fail)"


def clauses(rules, failure):
    return read_script(Source("test", script(rules, failure))).clauses


def decide(problem, engine):
    evidence = solving.solve(problem, engine, Session())
    stored = codec.decode(problem, json.loads(json.dumps(codec.encode(problem, evidence))))
    (verdict,) = {certificate.check(problem, stored, oracle) for oracle in ORACLES.values()}
    return verdict


def reading_of(rules, failure):
    reading = next(readings(clauses(rules, failure)))
    return {predicate.name: body for predicate, body in reading.definitions.items()}, reading.functions


def test_a_disequality_predicate_needs_no_function(deep):
    definitions, functions = reading_of(DIFFERENT, "(ne i i)")
    assert definitions["ne"] is terms.not_(terms.eq(*terms.free_variables(definitions["ne"])))
    assert not functions


def test_opposite_predicates_share_a_function(deep):
    _, functions = reading_of(ORDER, "(le i j) (gt yes i j)")
    assert [each.result for each in functions] == [terms.BOOL]


def test_the_result_may_be_the_first_argument(deep):
    definitions, _ = reading_of(PLUS, "(add h i j)")
    assert "x0" in [side.name for side in definitions["add"].args if side.op == "var"]


TRUE_CLAUSES = {
    "reverse twice": (REVERSE, "(rev a b) (rev b c) (distinct a c)"),
    "commutative sum": (PLUS + DIFFERENT, "(add h i j) (add (s h) j i)"),
    "a record's fields": (INCREMENT, "(inc (ref a b)) (inc (ref a c)) (distinct b c)"),
    "a partial function": (LAST + APPEND, "(last b x) (app a b c) (last c y) (distinct x y)"),
    "two calls agree": (FIBONACCI, "(fib n x) (fib n y) (< x y)"),
    "two accumulators": (
        f"""{FIBONACCI} (declare-rel loop (Int Int Int Int)) (rule (loop 0 x y x))
        (rule (=> (loop n y (+ x y) k) (loop (+ n 1) x y k)))""",
        "(fib n x) (loop n 0 1 y) (distinct x y)",
    ),
    "it ends only on a domain": (GCD, "(> x 0) (> y 0) (gcd x y n) (gcd x y m) (< n m)"),
}


@pytest.mark.parametrize("name", TRUE_CLAUSES)
def test_induction_proves(name, deep):
    assert decide(clauses(*TRUE_CLAUSES[name]), "induction")


@pytest.mark.parametrize("engine", ["induction", "testing"])
@pytest.mark.parametrize(
    ("rules", "failure"),
    [
        (REVERSE, "(rev a b) (app a b c) (app b a d) (distinct c d)"),
        (LAST + LENGTH, "(last a x) (len a n) (> n 2) (= x (hd a))"),
        (FIBONACCI, "(fib n x) (> x (* 2 n))"),
    ],
)
def test_a_failing_input_gives_a_derivation(engine, rules, failure, deep):
    assert not decide(clauses(rules, failure), engine)


def test_a_finite_model_gives_an_automaton(deep):
    assert decide(clauses(PARITY + PLUS, "(even i) (even j) (add h i j) (even (s h))"), "automata")


@pytest.mark.parametrize(("failure", "verdict"), [("(loop a n) (< n 0)", True), ("(loop a n) (> n 2)", False)])
def test_spacer_takes_selectors(failure, verdict, deep):
    rules = """(declare-rel loop (L Int)) (rule (loop a 0))
    (rule (=> (loop a n) (loop (ite (= a nil) a (tl a)) (ite (or (= a nil) (< (hd a) 0)) n (+ n (hd a))))))"""
    assert decide(clauses(rules, failure), "spacer") == verdict


def test_no_automaton_proves_clauses_that_have_a_derivation(deep):
    rng = Random(0)
    atoms = ["(even i)", "(even (s j))", "(add h i j)", "(le h i)", "(ne i j)", "(gt yes j (s z))", "(even h)"]
    refuted = 0
    for _ in range(6):
        problem = clauses(PARITY + PLUS + ORDER + DIFFERENT, " ".join(rng.sample(atoms, 2)))
        refuted += not decide(problem, "bmc")
        with pytest.raises(Undecided):
            solving.solve(problem, "automata", Session())
    assert refuted == 6


def _by_unfolding(problem, body_of, measure):
    """A model that reads the one recursive predicate as `x1 = f(x0)`, and unfolds each call once."""
    predicate = next(each for each in problem.predicates if each.sorts)
    argument, result = parameters(predicate)
    function = terms.Function("f", (argument.sort,), terms.INT)
    definitions = {predicate: terms.eq(result, terms.call(function, [argument]))}
    goals = [obligation(each, definitions) for each in resolved(problem, definitions)]
    lemmas = [Lemma(goal, tuple(part for part in terms.subterms([goal]) if part.op == "call")) for goal in goals]
    proof = Proof((), {function: Admission(measure(argument))}, tuple(lemmas), tuple(range(len(goals))))
    definition = Definition(function, (argument,), body_of(function, argument))
    return Model(definitions, Theory({function: definition}, proof))


def _length(function, value):
    rest = terms.call(function, [terms.field("cons", 1, value)])
    return terms.ite(terms.is_("nil", value), terms.num(0), terms.add([rest, terms.num(1)]))


def test_a_model_is_accepted_only_with_a_proof_of_every_clause(deep):
    true, false = clauses(LENGTH, "(len a n) (len a m) (< n m)"), clauses(LENGTH, "(len a n) (len b m) (< n m)")
    model = _by_unfolding(true, _length, lambda value: (value,))
    assert certificate.check(true, model)
    short = model.theory.proof._replace(conclusions=model.theory.proof.conclusions[:-1])
    for problem, forged in [
        (false, model),
        (false, _by_unfolding(false, _length, lambda value: (value,))),
        (true, model._replace(theory=model.theory._replace(proof=short))),
        (true, model._replace(theory=None)),
    ]:
        with pytest.raises(Rejected):
            certificate.check(problem, forged)


def test_a_definition_that_loops_proves_nothing(deep):
    problem = clauses(LENGTH, "(len a n)")

    def absurd(function, value):
        return terms.add([terms.call(function, [value]), terms.num(1)])

    with pytest.raises(Rejected):
        certificate.check(problem, _by_unfolding(problem, absurd, lambda value: (value,)))


def test_a_printed_model_defines_its_functions(file):
    z3 = pytest.importorskip("z3")
    path = file(script(*TRUE_CLAUSES["reverse twice"]))
    result = hflz.solve(path, explain=True, backend="chc:induction")
    assert result.verdict == "unsat"
    commands = "\n".join(result.explanation[1:-1])
    assert "define-funs-rec" in commands
    sorts = SORTS[: SORTS.index("(declare-var")]
    (claim,) = z3.parse_smt2_string(f"{sorts} {commands} (assert (rev (cons 1 (cons 2 nil)) (cons 2 (cons 1 nil))))")
    assert z3.is_true(z3.simplify(claim))
    assert hflz.check(path, result.certificate, solver="cvc5").verdict == "accepted"


FIB = r"F n k =v (n > 1 \/ k n) /\ (n <= 1 \/ F (n - 1) (\a. F (n - 2) (\b. k (a + b))))."
WORK_LIST = r"""
@data tree = leaf | node (l : tree) (r : tree).
@data work = done | push (t : tree) (rest : work).
Main (w : work) =v Walk w.
Walk (w : work) =u if @is done w then true else let t = @field push 0 w in let rest = @field push 1 w in
  if @is leaf t then Walk rest else Walk (@make work push (@field node 0 t) (@make work push (@field node 1 t) rest)).
"""


@pytest.mark.parametrize(
    ("equations", "options", "shown"),
    [
        (rf"Main n =v F n (\a. F n (\b. a = b)). {FIB}", {"backend": "refinement:induction"}, "these functions"),
        (WORK_LIST, {"mu": "rank", "backend": "refinement:alternate"}, "@count node"),
    ],
)
def test_formulas_reach_functions_and_folds(equations, options, shown, file):
    path = file(f"%HES\n{equations}")
    result = hflz.solve(path, explain=True, **options)
    assert result.verdict == "valid"
    assert shown in "\n".join(result.explanation)
    assert hflz.check(path, result.certificate, solver="cvc5").verdict == "accepted"


def test_a_work_list_that_keeps_its_tree_does_not_end(file):
    path = file(f"%HES\n{WORK_LIST.replace('(@field node 0 t)', 't')}")
    assert hflz.solve(path, backend="refinement:spacer").verdict == "invalid"
