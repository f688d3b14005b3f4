import pytest

import hflz
from hflz.explanation.simplification import simplified
from hflz_chc.terms import and_, eq, ge, le, not_, num, or_, var

SUM = "let rec sum n = if n <= 0 then 0 else n + sum (n - 1)\nlet main n = assert (sum n >= n)\n"
PROGRAMS = {
    "sum": (SUM, "  sum : n:int -> {r:int | r >= n}"),
    "precondition": (
        "let rec down n = assert (n >= 0); if n > 0 then down (n - 1)\nlet main n = if n >= 0 then down n",
        "  down : {n:int | n >= 0} -> unit",
    ),
    "function": (
        "let start f = f 1 + 1\nlet main () = assert (start (fun y -> assert (y = 1); y) > 0)",
        "  main : unit -> unit",
    ),
    "callback": (
        "let call f = f 1\nlet main () = call (fun y -> assert (y = 1))",
        "  call : f:({x:int | x = 1} -> unit) -> unit",
    ),
    "tuple": (
        "let swap (a, b) = (b, a)\nlet main x y = let (p, _) = swap (x, y) in assert (p = y)",
        "  swap : (a:int * b:int) -> ({r:int | r = b} * int)",
    ),
    "boolean": (
        "let yes () = true\nlet main () = assert (yes ())",
        "  yes : unit -> {r:bool | r}",
    ),
    "captured": (
        "let main n = let rec up i = if i < n then up (i + 1) else i in assert (up 0 >= n)",
        "  up : [n:int] i:int -> {r:int | r >= n}",
    ),
    "polymorphic": (
        "let id x = x\nlet ( *! ) a b = a + b\nlet main n = assert (id true); assert (id n *! 1 > n)",
        "  ( *! ) : a:int -> b:int -> {r:int | r = a + b}",
    ),
    "remainder": (
        "let rec twice n = if n <= 0 then 0 else 2 + twice (n - 1)\nlet main n = assert (twice n mod 2 = 0)",
        "  main : n:int -> unit",
    ),
}
FORMULAS = {
    "continuation": (
        "%HES S =v ∀n. Sum n (\\r. r >= n).\nSum n k =v (n > 0 \\/ k 0) /\\ (n <= 0 \\/ Sum (n - 1) (\\r. k (r + n))).",
        "  Sum : n:int -> k:(r:int -> o[r >= n]) -> o[true]",
    ),
    "inlined": (
        "%HES S =v Start 1. Start x =v Up x 7. Up x unused =v x > 0 /\\ Up (x + 1) unused.",
        "  Up : x:int -> unused:int -> o[x > 0]",
    ),
    "disjunction": (
        "%HES S =v ∀x. Up x \\/ Down x. Up x =v x >= 0 /\\ Up (x + 1). Down x =v x < 0 /\\ Down (x - 1).",
        "  Down : x:int -> o[x < 0]",
    ),
}


@pytest.mark.parametrize("name", [*PROGRAMS, *FORMULAS])
@pytest.mark.sampled
def test_types_are_in_the_users_terms_and_can_be_pasted_back(name, file):
    text, expected = {**PROGRAMS, **FORMULAS}[name]
    decide, path = (hflz.verify, file(text, "p.ml")) if name in PROGRAMS else (hflz.solve, file(text))
    result = decide(path, explain=True, jobs=1)
    assert expected in result.explanation
    assert "%HES" not in "".join(result.explanation)
    hints = file("\n".join([result.verdict, *result.report, *result.explanation]), "hints")
    # Unfolding proves nothing, so the hints have to.
    again = decide(path, hints=hints, backend="unfolding", jobs=1)
    assert (again.holds, again.strategy, list(again.warnings)) == (True, "hints", [])


def test_a_function_with_a_type_for_each_use(file):
    text = """let rec again f n x = if n <= 0 then f x else again f (n - 1) x
let main n x = assert (again (fun y -> y + 1) n x > x); assert (again (fun y -> y - 1) n x < x)"""
    result = hflz.verify(file(text, "p.ml"), explain=True, jobs=1)
    assert len([line for line in result.explanation if line.startswith("# again : f:(")]) == 2


def test_a_type_with_a_ghost_parameter(file):
    text = """let rec grow n f = if n = 0 then f 0 else grow (n - 1) (fun y -> f y + 1)
let main n = assert (grow n (fun y -> y) = n)"""
    result = hflz.verify(file(text, "p.ml"), explain=True, jobs=1)
    assert result.explanation[1].startswith("# grow : [f_depth:int] n:int -> f:(")


def test_verbose_adds_the_formula(file, hflz_command):
    run = hflz_command("verify", file(SUM, "p.ml"), "--explain", "-v", "--jobs", 1)
    assert "sum : n:int" in run.stdout
    assert "#   %HES" in run.stdout


def test_a_proof_that_is_no_typing_is_explained_by_one(file):
    result = hflz.verify(file(SUM, "p.ml"), explain=True, backend="abstraction", jobs=1)
    assert PROGRAMS["sum"][1] in result.explanation


@pytest.mark.parametrize("backend", ["chc", "unfolding"])
def test_a_refutation_shows_the_calls_that_were_inlined(backend, file):
    path = file("%HES S =v ∀n. n < 3 \\/ Start n 9. Start x y =v F (2 * x). F x =v x != 12 /\\ (x > 6 \\/ F (2 * x)).")
    lines = [line.strip() for line in hflz.solve(path, explain=True, backend=backend, jobs=1).explanation]
    assert lines[-3:] in (["Start 3 9", "F 6", "F 12"], ["n = 6", "Start 6 9", "F 12"])
    assert {"n = 3", "n = 6"} & set(lines)


def test_a_proof_of_the_dual_is_called_so(file):
    path = file("%HES S =v Up 0. Up x =u x < 0 \\/ Up (x + 1).")
    result = hflz.solve(path, explain=True, jobs=1, backend="chc")
    assert result.verdict == "invalid"
    assert result.explanation[0] == "The dual of the formula, which is its negation, was proved."


def test_a_failing_run_shows_its_calls(file):
    text = "let rec f (a, b) = assert (a <> 0); if b then f (a - 1, false)\nlet main () = f (1, true)"
    result = hflz.verify(file(text, "p.ml"), explain=True, jobs=1)
    assert result.explanation == ["calls and their results:", "  main ()", "    f (1, true)", "    f (0, false)"]


def test_simplification():
    x, y = var("x"), var("y")
    assert simplified(not_(or_([le(x, num(0)), le(y, x), le(y, num(0))]))) is and_(
        [not_(le(x, num(0))), not_(le(y, x))]
    )
    assert simplified(and_([le(x, y), ge(x, y)])) is eq(x, y)
    assert simplified(or_([le(x, num(0)), le(y, x)]), [ge(x, num(1))]) is le(y, x)
