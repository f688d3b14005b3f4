"""Transition systems in the competition's two syntaxes, and the formulas that gain from their engines."""

import pytest

import hflz
from hflz.race.inspection import convert
from hflz_chc.support.source import InputError, Source

HELPERS = """(define-fun cfg_init ((pc Loc) (src Loc) (rel Bool)) Bool (and (= pc src) rel))
(define-fun cfg_trans2 ((pc Loc) (src Loc) (pc1 Loc) (dst Loc) (rel Bool)) Bool (and (= pc src) (= pc1 dst) rel))"""


def smtlib(relation, start="true"):
    return f"""(declare-sort Loc 0) (declare-const l Loc) (declare-const l' Loc) (assert (distinct l l'))
{HELPERS}
(define-fun init_main ((pc Loc) (x^0 Int) (y Int)) Bool (cfg_init pc l {start}))
(define-fun next_main ((pc Loc) (x^0 Int) (y Int) (pc1 Loc) (x' Int) (y' Int)) Bool
  (or (cfg_trans2 pc l pc1 l' {relation})
      (cfg_trans2 pc l' pc1 l (and (= x^0 x') (= y' y)))))"""


def ari(*rules):
    declarations = "(format LCTRS) (theory Ints) (fun s (-> Int Int Int)) (fun l (-> Int Int Int)) (entrypoint s)"
    return "\n".join([declarations, *[f"(rule {each})" for each in rules]])


ENTER = "(s x y) (l x y)"
SYSTEMS = {
    "countdown": (smtlib("(and (> x^0 0) (= x' (+ -1 x^0)))"), True),
    "an unconstrained successor": (smtlib("(and (> x^0 0) (= y' (- y 1)))"), False),
    "a successor with two equations": (smtlib("(and (= x' x^0) (= x' y) (= y' (+ y 1)))"), True),
    "the start matters": (smtlib("(and (distinct x^0 0) (= x' (- x^0 1)))", "(> x^0 0)"), True),
    "a bound variable hides one": (smtlib("(and (> x^0 0) (exists ((x^0 Int)) (= x' (- x^0 1))))"), False),
    "a product": (smtlib("(and (> x^0 1) (< x^0 y) (= y' y) (= x' (* x^0 x^0)))"), True),
    "phases": (ari(ENTER, "(l x y) (l (+ x y) (- y 1)) :guard (> x 0)"), True),
    "modes": (
        ari(ENTER, "(l x y) (l (- x 1) y) :guard (and (> y 0) (> x 0))", "(l x 0) (l (+ x 1) 0) :guard (< x 9)"),
        True,
    ),
    "halving": (ari(ENTER, "(l x y) (l (div x 2) y) :guard (> x 0)"), True),
    "a fresh variable": (ari(ENTER, "(l x y) (l z y) :guard (> z x)"), False),
    "a repeated variable": (ari(ENTER, "(l x x) (l x (+ x 1))"), True),
    "far away": (
        ari("(s x y) (l 0 y)", "(l x y) (l (+ x 1) y) :guard (< x 1000000)", "(l 1000000 y) (l 1000000 y)"),
        False,
    ),
    "out of reach": (ari(ENTER + " :guard (> x 0)", "(l x y) (l x y) :guard (< x 0)"), True),
}


@pytest.mark.parametrize("name", SYSTEMS)
def test_a_verdict_and_its_certificate(name, file):
    text, holds = SYSTEMS[name]
    path = file(text, "system.smt2")
    result = hflz.verify(path, termination=True, backend="ranking" if holds else "lasso")
    assert (result.holds, bool(result.report)) == (holds, True)
    assert hflz.check(path, result.certificate).holds


def test_reports_keep_to_the_words_of_the_input(file):
    path = file(ari(ENTER, "(l x y) (l (+ (div (+ x (mod y 3)) 2) 1) y) :guard (>= x 0)"), "system.ari")
    report = "\n".join(hflz.verify(path, termination=True, backend="lasso").report)
    assert "x := div(" in report and "mod(y, 3)" in report and "@" not in report
    with pytest.raises(InputError, match="it is about endless runs"):
        convert(Source("system.smt2", SYSTEMS["countdown"][0]), None, {}, "smt2", False)


@pytest.mark.parametrize(
    ("body", "heading"),
    [
        ("if x > 0 then f (x + y) (y - 1)", "At each recursive call"),
        ("if y > 0 then (if x > 0 then f (x - 1) y) else if x < 9 then f (x + 1) y", "Each ranking bounds"),
    ],
)
def test_only_the_rankings_of_one_place_make_a_tuple(body, heading, file):
    path = file(f"let rec f x y = {body}\nlet main x y = f x y", "p.ml")
    lines = hflz.verify(path, termination=True, backend="flowchart:ranking", explain=True).explanation
    assert lines[0].startswith(heading)
    assert ("In a tuple, all negative values count as equal." in lines) == heading.startswith("At")


@pytest.mark.parametrize("name", ["countdown", "a repeated variable", "a bound variable hides one"])
def test_the_formula_means_the_same(name, file):
    text, holds = SYSTEMS[name]
    assert hflz.verify(file(text, "system.smt2"), backend="flowchart").holds is holds


def test_a_counter_that_steps_over_its_end(file):
    text = ari("(s x y) (l 0 y)", "(l x y) (l (mod (+ x 6) 256) y) :guard (distinct x 255)")
    assert hflz.verify(file(text, "system.ari"), backend="trap").holds is False


def test_a_lasso_has_the_names_of_the_file(file):
    text = ari("(s a b) (l a b) :guard (and (= a 3) (= b 0))", "(l a b) (l (- a b) b) :guard (> a b)")
    report = hflz.verify(file(text, "system.ari"), backend="lasso").report
    assert report[:4] == ["s: a = 3, b = 0", "s -> l: a = 3, b = 0", "for ever: l -> l", "  a := a - b"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (smtlib("(> z 0)"), "6:34: .*z"),
        (smtlib("true").replace("pc1 l'", "pc1 m"), "expected a declared location, found m"),
        (smtlib("true").replace("(= pc1 dst) rel", "(= pc1 src) rel"), "not the competition's definition"),
        (smtlib("true").replace("(assert (distinct l l'))", ""), "distinct"),
        (smtlib("true").replace("(cfg_trans2 pc l pc1", "(cfg_trans2 pc1 l pc"), "expected \\(cfg_trans2 pc LOC"),
        (smtlib("true").replace("(or ", "(or (cfg_trans3 pc l pc1 l pc l true) "), "procedures"),
        (ari("(l x) (l x x)"), "l takes 2 arguments"),
        (ari("(l x y) (l (l x y) y)"), "2:"),
        (ari("(l x y) (l (abs x) y)") + "(fun abs (-> Int Int))", "2:18: .*abs is a location"),
        (ari("(l x y) (l (+ c 1) y)") + "(fun c Int)", "2:21: .*c is a location"),
        (ari(ENTER + " :guard (> x c)") + "(fun c Int)", "c is a location"),
        (ari("(l x y) (l (- x #x01) y)"), "2:23:"),
        (ari('(l x y) (l "1" y)'), "strings"),
        (ari("(l x y) (l x :guard)"), "expected a term"),
        (ari(ENTER) + "(fun m (Int Int))", "expected a sort, or"),
        (smtlib("true").replace("(y Int)", "(true Int)"), "true is built in"),
        (smtlib("true").replace("l'", "pc1"), "no parameter hides"),
        (ari(ENTER + " :when true"), ":guard"),
        (ari(ENTER).replace("(entrypoint s)", ""), "no entrypoint"),
        (ari(ENTER).replace("LCTRS", "TRS"), "expected LCTRS"),
    ],
)
def test_bad_input(text, message, file):
    with pytest.raises(InputError, match=message):
        hflz.verify(file(text, "system.smt2"))


@pytest.mark.parametrize("first", ["", '(meta-info (origin "a paper")) (format LCTRS)'])
def test_the_extension_is_enough(first, file):
    text = ari(ENTER).replace("(format LCTRS)", first)
    assert hflz.verify(file(text, "system.ari"), backend="ranking").holds


def test_a_generator_that_skips_values(file):
    program = """let counter limit =
      let count = ref 0 in
      fun () -> incr count; if !count > limit then None else Some !count
    let rec next_even next = match next () with Some v when v mod 2 <> 0 -> next_even next | found -> found
    let main limit = ignore (next_even (counter limit))"""
    assert hflz.verify(file(program, "p.ml"), termination=True, backend="flowchart").holds


def test_ackermann_with_closures_for_integers(file):
    formula = r"""%HES
    S =v ∀a. ∀b. a < 0 \/ b < 0 \/ ACK (\k. k a) (\k. k b) (\r. true).
    ACK fm fn k =u fm (\m. (m != 0 \/ ADD fn 1 k) /\ (m = 0 \/ fn (\n. (n != 0 \/ ADD fm (-1) (\p. ACK p (\j. j 1) k))
        /\ (n = 0 \/ ADD fn (-1) (\q. ACK fm q (\r. ADD fm (-1) (\p. ACK p r k))))))).
    ADD fx d k =u fx (\x. k (\j. j (x + d)))."""
    assert hflz.solve(file(formula, "p.hes"), backend="refinement:alternate", mu="rank").holds


@pytest.mark.parametrize(
    ("equations", "holds"),
    [
        (r"X n =u n != 3 /\ (n <= 0 \/ X (n - 2))", False),
        (r"X n =u n < 0 \/ Y n /\ Y (n - 1). Y n =v X (n - 1)", True),
        (r"X n =u Y n. Y n =v Y n", None),
        (r"X n =u X n \/ X (n - 1) \/ n < 0", None),
    ],
    ids=["a failure", "an idle nu", "a nu", "a choice"],
)
def test_which_formulas_are_flowcharts(equations, holds, file):
    assert hflz.solve(file(f"%HES\nS =v ∀n. X n. {equations}.", "p.hes"), backend="flowchart").holds is holds
