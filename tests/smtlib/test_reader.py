import subprocess
import sys

import pytest

from amounts import DEPTH
from hflz_chc.smtlib.commands import Origin
from hflz_chc.smtlib.printer import print_clauses, print_term
from hflz_chc.smtlib.reader import read_script
from hflz_chc.smtlib.term_reader import read_term
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import InputError, Source
from hflz_horn import FRONTEND
from smtlib.oracle import DATATYPE, VARIABLES, equivalent, script, term

P = "(declare-fun P (Int) Bool)"


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("(assert (|P| -1))", "(assert (P (- 1)))"),
        ("(define-sort N () Int)(define-const k N 2)(assert (P k))", "(assert (P 2))"),
        (
            "(define-sort M (T) (Array Int T))(assert (forall ((a (M Int))) (P (select a 0))))",
            "(assert (forall ((a (Array Int Int))) (P (select a 0))))",
        ),
        ("(define-fun ok ((n Int)) Bool (P (+ n 1)))(assert (ok 1))", "(assert (P 2))"),
        ("(define-fun f () Int (abs -1))(define-fun abs ((n Int)) Int 7)(assert (P (+ f (abs 0))))", "(assert (P 8))"),
        ("(assert (let ((x 1)) (let ((x 2) (y x)) (P (+ x y)))))", "(assert (P 3))"),
        ('(set-info :source |a ) b|)(echo "( "" ;")(assert (P 0)) ; )\n(exit) (((', "(assert (P 0))"),
        ("(assert (P 0))(push 2)(assert (P 1))(pop)(assert (P 2))(pop 1)(check-sat)", "(assert (P 0))"),
        ("(push)(declare-const R Bool)(assert (or R (P 1)))(pop)(assert (P 0))", "(assert (P 0))"),
        ("(push)(assert (P 0))(check-sat)(check-sat)(pop)", "(assert (P 0))"),
        ("(assert (P 0))(check-sat)(assert false)", "(assert (P 0))"),
        ("(assert false)(reset-assertions)(assert (P 0))", "(assert (P 0))"),
        (f"(assert false)(reset){P}(assert (P 0))", "(assert (P 0))"),
        (
            "(declare-var n Int)(rule (P n) start)(query (and (P n) (< n 0)) :print-certificate true)",
            "(assert (forall ((n Int)) (P n)))(assert (forall ((n Int)) (=> (and (P n) (< n 0)) false)))",
        ),
        ("(rule (P 0))(query P)", "(assert (P 0))(assert (forall ((x0 Int)) (not (P x0))))"),
        (
            "(declare-datatypes () ((L nil (cons (hd Int) (tl L)))))(assert (forall ((l L)) (=> (is-nil l) (P 0))))",
            f"{DATATYPE}(assert (forall ((l L)) (=> ((_ is nil) l) (P 0))))",
        ),
        (
            "(assert (! (P (! (+ 1 2) :named n)) :named a))(assert (=> a (P (- n))))",
            "(assert (P 3))(assert (=> (P 3) (P -3)))",
        ),
        ("(assert (let ((x 1)) (! (P x) :named a)))(assert (let ((x 2)) a))", "(assert (P 1))(assert (P 1))"),
        ("(assert (! (P 0) :named P))(assert (! (P 1) :named P))", "(assert (P 0))(assert (P 1))"),
        ("(declare-datatype D ((mk (get Int))))(assert (P (match (mk 4) (((mk _) 1)))))", "(assert (P 1))"),
    ],
)
def test_two_ways_to_write_the_same_clauses(written, plain):
    assert script(P + written).clauses == script(P + plain).clauses


@pytest.mark.parametrize(
    ("text", "standard"),
    [
        ("(ubv_to_int u)", "(bv2nat u)"),
        ("(sbv_to_int u)", "(- (bv2nat u) (* 16 (bv2nat ((_ extract 3 3) u))))"),
        ("((_ int_to_bv 4) x)", "((_ int2bv 4) x)"),
        ("((_ divisible 3) x)", "(= (mod x 3) 0)"),
        ("(div x 2 3)", "(div (div x 2) 3)"),
        ("(abs r)", "(ite (< r 0.0) (- r) r)"),
    ],
)
def test_operators_that_not_every_z3_reads(text, standard):
    assert equivalent(print_term(term(text)), standard)


def test_a_predicate_may_have_the_name_of_a_theory_function():
    [clause] = script("(declare-fun abs (Int Int) Bool)(assert (abs -2 (abs -2)))").clauses.clauses
    assert print_term(clause.head) == "(abs (- 2) 2)"


def test_origins():
    read = script(f"{P}\n(assert (! (and (P 0) (P 1)) :named |a b|))\n\n(assert (P 2))(check-sat)(get-model)")
    assert read.origins == (Origin(2, "a b"), Origin(2, "a b"), Origin(4, None))


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("‸(assert (P 0)", "never closed"),
        ("(assert (P 0))‸)", "closes nothing"),
        ("(assert (P ‸|x))", "never closed"),
        ("‸assert", "expected a command"),
        ("(‸maximize 1)", "unknown command maximize"),
        ("(assert (P ‸y))", "unknown symbol y"),
        ("(assert (P ‸1x))", "expected a term"),
        ("(assert (‸Q 0))", "unknown function Q"),
        ("(assert (‸P 0 1))", "P takes 1 argument, not 2"),
        ("(assert ‸P)", "P takes 1 argument, not 0"),
        ("(assert (P ‸1.5))", "P expects Int here, not Real"),
        ("(assert (P (+ 1 (- 2 ‸true))))", "expects Int here, not Bool"),
        ("(assert ‸3)", "expected a term of sort Bool"),
        ("(assert (= #x0 (‸bvadd #x0 #x00)))", "cannot be applied"),
        ('(assert (P ‸"a"))', "strings are not supported"),
        ("(assert (forall ((P Int)) (‸P 0)))", "is a variable here"),
        ("(assert (forall ((x Int) (‸x Int)) (P x)))", "bound twice"),
        ("(assert (forall ((x ‸String)) true))", "String is not supported"),
        ("(assert (forall ((x (_ BitVec ‸0))) true))", "between 1 and"),
        ("(declare-fun f (Int) Int)(assert (P (‸f 0)))", "f is an uninterpreted function"),
        ("(declare-const c Int)(assert (P ‸c))", "c is an uninterpreted constant"),
        ("(declare-sort U 0)(assert (forall ((u U)) (P (‸U!number u))))", "unknown function"),
        ("(declare-sort U 0)(assert (forall ((u U)) (P (match ‸u (((U!val n) n))))))", "expects a datatype"),
        ("(assert (forall ((x Int)) (! (P x) :named a)))(assert ‸a)", "has a free variable"),
        ("(assert (! (P 0) :named a))(assert (! (P 1) :named a))(assert ‸a)", "several terms are named a"),
        ("(assert (! (not ‸a) :named a))", "inside the term that it names"),
        ("(push)(assert (! (P 0) :named a))(pop)(assert ‸a)", "unknown symbol a"),
        ("(assert (bvuaddo #x0 ‸#x00))", "expects (_ BitVec 4) here"),
        ("(‸define-fun-rec f () Int 0)", "recursive definitions"),
        ("(define-fun f ((x Int)) Int (‸f x))", "unknown function f"),
        ("(declare-fun ‸P (Bool) Bool)", "already declared"),
        ("(declare-fun ‸and (Int) Bool)", "built in"),
        ("(declare-datatypes ((‸S 0)) (((more (next S)))))", "no finite value"),
        ("(declare-datatypes ((S ‸2)) ((par (T) ((box (it T))))))", "2 sort parameters, but defined with 1"),
        ("(declare-datatype ‸S (par (T) ((more (next (S T))))))", "no finite value"),
        ("(declare-datatype ‸S (par (T) ((end) (more (next (S (S T)))))))", "must not grow"),
        ("(declare-datatype ‸S (par (T) ((end) (more (next (S (Array T T)))))))", "must not grow"),
        ("(declare-datatype S (par (T) ((end) (more (next ‸S)))))", "takes 1 arguments, not 0"),
        ("(assert (= ‸nil nil))", "write (as name sort)"),
        ("(assert (forall ((a (List Int)) (b (List Real))) (is-nil (tail ‸nil))))", "ambiguous"),
        ("(declare-fun Q ((List Int)) Bool)(declare-datatype ‸List ((end)))", "already declared"),
        ("(declare-datatype ‸S ((none) (set (has (Array S Bool)))))", "index of an array"),
        (f"{DATATYPE}(assert (P ‸(match nil ((nil 0)))))", "no case for cons"),
        ("(declare-datatype A ((k)))(declare-datatype B ((k)))(assert (= ‸k k))", "ambiguous"),
        ("(declare-var n Int)‸(assert (P n))", "needs a rule"),
        ("‸(assert (or (P 0) (P 1)))", "concludes P or P"),
        ("(declare-const R Bool)(assert (=> (not ‸R) (P 1)))", "concludes R or P"),
        ("(assert (exists ((x Int)) (‸P x)))", "existential quantifier in a conclusion"),
        ("(assert (= 1 (ite (‸P 0) 1 2)))", "used as a value"),
        ("(push)‸(pop 2)", "no push"),
    ],
)
def test_errors_point_at_their_cause(marked, message):
    with pytest.raises(InputError) as raised:
        script(f"{P}\n{marked.replace('‸', '')}")
    assert message in raised.value.message
    assert (raised.value.line, raised.value.column) == (2, marked.index("‸") + 1)


@pytest.mark.parametrize("text", ["", "; only a comment", P])
def test_a_script_must_assert_or_ask_something(text):
    assert not script(text + "\n(check-sat)").clauses.clauses
    with pytest.raises(InputError, match="nothing to solve"):
        FRONTEND.load(Source("input.smt2", text), {})


@pytest.mark.parametrize(
    "text",
    [
        f"{DATATYPE}{P}(define-fun f ((a (_ BitVec 4))) Int (bv2nat ((_ extract 1 0) a)))(push 1)"
        "(assert (! (forall ((l L)) (let ((k (match l ((nil 0) ((cons h t) (- h))))))"
        "(=> ((_ is cons) (as nil L)) (P (+ k (f (_ bv1 4))))))) :named n))(query P)",
        "(declare-sort U 1)(declare-datatypes ((S 1)) ((par (T) ((end) (more (it T) (rest (List (S T))))))))"
        "(declare-datatypes (A) ((B (box (in A)))))(define-sort D (T) (S (U T)))(declare-fun P ((D Int) (S Int)) Bool)"
        "(assert (! (P end ((_ update-field it) (more 1 nil) (in (box 2)))) :named n))(assert (=> n (bvnego #x1)))",
    ],
    ids=["plain", "parameters"],
)
def test_damaged_scripts_raise_only_input_errors(text):
    assert script(text).clauses.clauses
    tokens = text.replace("(", " ( ").replace(")", " ) ").split()
    for position, token in enumerate(tokens):
        for replacement in [] if token in "()" else ["", "()", "(())", "0", "P", "_", "(as)", "(_)", f"({token})", "²"]:
            try:
                script(" ".join([*tokens[:position], replacement, *tokens[position + 1 :]]))
            except InputError as error:
                assert error.line == 1


def test_numerals_and_definitions_cannot_explode():
    with unlimited(), pytest.raises(InputError, match="bits"):
        term("(let ((x 3)) " + "(let ((x (* x x))) " * 40 + "x" + ")" * 41)
    doubling = "".join(f"(define-fun f{i + 1} ((x Int)) Int (f{i} (f{i} x)))" for i in range(40))
    with pytest.raises(InputError, match="expands to more than"):
        script(f"(define-fun f0 ((x Int)) Int (div x 2)){doubling}")


def test_byte_order_marks_line_ends_and_tabs():
    data = b"\xef\xbb\xbf; caf\xe9\r\n(declare-fun\tP (Int) Bool)\r\n\t(assert (P %s))\r\n"
    assert read_script(Source.decode("f", data % b"0")).origins == (Origin(3, None),)
    with pytest.raises(InputError, match="f:3:13: error: unknown symbol y"):
        read_script(Source.decode("f", data % b"y"))


@pytest.mark.parametrize(
    ("opening", "core", "closing"),
    [
        ("(and (> x {}) ", "(P x)", ")"),
        ("(or (> x {}) ", "(P x)", ")"),
        ("(not ", "(P x)", ")"),
        ("(=> (> x {}) ", "(P x)", ")"),
        ("(let ((x (+ x 1))) ", "(P x)", ")"),
        ("(exists ((x Int)) ", "(P x)", ")"),
        ("(and (> x {}) (or (< x 0) ", "(= x 1)", "))"),
        ("(ite (> x {}) (= x 1) ", "(= x 2)", ")"),
        ("(+ (div x {}) ", "x", ")"),
        ("(div ", "x", " 2)"),
    ],
)
def test_deep_nesting(opening, core, closing):
    nested = "".join(opening.format(i) for i in range(DEPTH)) + core + closing * DEPTH
    with unlimited():
        read = script(f"{P}(assert (forall ((x Int)) (=> {f'(P {nested})' if core == 'x' else nested} (P 0))))")
        assert script(print_clauses(read.clauses)).clauses == read.clauses


@pytest.mark.parametrize("text", ["", "x y", "(P x)", "w", "(+ x", "(assert true)", "(cons x)"])
def test_read_term_refuses_anything_else(text):
    with pytest.raises(InputError):
        read_term(text, VARIABLES, [])


def test_reading_does_not_import_z3():
    code = "import sys, hflz_chc.smtlib.reader, hflz_horn.goal; sys.exit('hflz_chc.smt.library' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
