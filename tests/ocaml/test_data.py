"""Programs with data, mutation and exceptions: which formula proves them, and what the answer says."""

import json
from pathlib import Path

import pytest

import hflz
from hflz.backends.catalog import named
from hflz.race.inspection import convert
from hflz.support.inputs import read
from hflz_chc.support.limits import unlimited
from ocaml.oracles import has_no_valid_formula
from ocaml.support import load

_RANGE = "let rec range i n = if i >= n then [] else i :: range (i + 1) n\n"


def _verify(folder: Path, text: str, **settings):
    (folder / "p.ml").write_text(text)
    return hflz.verify(folder / "p.ml", timeout=60, **settings)


@pytest.mark.parametrize(
    ("view", "engine", "text"),
    [
        ("cps", "tables", "let main l m = assert (List.length (List.rev l @ m) >= List.length l)"),
        ("cps", "tables", "let main a = for i = 1 to Array.length a - 1 do a.(i) <- a.(i - 1) + 1 done"),
        ("sizes", "tables", "let main l = assert (List.length (List.filter (fun x -> x > 0) l) <= List.length l)"),
        (
            "sizes",
            "tables",
            "let main a = for i = 0 to Array.length a - 1 do if a.(i) > 0 then a.(i) <- 9/a.(i) done",
        ),
        ("cps", "tables", "let main s = if s <> \"\" && s.[0] >= 'a' then assert (Char.code s.[0] > 96)"),
        ("elements", "tables", "let main l = List.iter (fun x -> assert (x >= 0)) (List.map abs l)"),
        (
            "elements",
            "context",
            _RANGE + "let main a = List.iter (fun i -> a.(i) <- 0) (List.rev (range 0 (Array.length a)))",
        ),
        (
            "neighbours",
            "guess",
            _RANGE
            + "let rec f = function a :: (b :: _ as r) -> assert (a < b); f r | _ -> ()\nlet main n = f (range 0 n)",
        ),
        ("positions", "guess", "let main n = if n > 3 then let a = Array.make n 0 in a.(2) <- 7; assert (a.(2) = 7)"),
    ],
)
@pytest.mark.sampled
def test_a_proof_needs_a_view_that_keeps_enough(view, engine, text, tmp_path):
    result = _verify(tmp_path, text, backend=f"refinement:{engine}")
    names = [each.name for each in load(text).views()]
    assert result.verdict == "safe"
    assert result.certificate["evidence"]["view"] in [*names[names.index(view) :], "cells"]
    assert hflz.check(tmp_path / "p.ml", result.certificate).verdict == "accepted"


@pytest.mark.parametrize(
    "text",
    [
        "let count () = let n = ref 0 in fun () -> incr n; !n\n"
        "let main k = let a = count () and b = count () in for _ = 1 to k do assert (a () = b ()) done",
        "let main k = let a = ref 0 and b = ref 0 in\n"
        "  for _ = 1 to k do incr (if Random.bool () then a else b) done; assert (!a + !b = max k 0)",
        "let rec depth n = let r = ref 0 in (if n > 0 then r := 1 + depth (n - 1)); !r\n"
        "let main n = assert (depth n >= n)",
        "exception Stop of int\n"
        "let main n = let r = ref 0 in\n"
        "  try while true do if !r >= n then raise (Stop !r); incr r done with Stop m -> assert (m = !r && m >= n)",
    ],
)
def test_references_become_plain_variables(text, tmp_path):
    (view,) = load(text).views()
    assert view.exact
    assert _verify(tmp_path, text, backend="refinement").verdict == "safe"


@pytest.mark.parametrize(
    "text",
    [
        "let main a b = a := 1; b := 2; assert (!a = 1)",
        "let main a b = if Array.length a > 0 && Array.length b > 0 then (a.(0) <- 1; b.(0) <- 2; assert (a.(0) = 1))",
    ],
)
def test_arguments_may_alias(text, tmp_path):
    assert _verify(tmp_path, text).verdict == "unsafe"


@pytest.mark.parametrize(
    "text",
    [
        "let total = ref 0\nlet main r = total := 1; r := 2; assert (!total = 1)",
        "let r : int list ref = ref []\nlet main a (x : int) = r := []; a := [ x ]; assert (!r = [])",
        "exception E of int ref\nlet r = ref 0\nlet e = E r\nlet r () = !r\n"
        "let main a = let x = r () in incr a; assert (r () = x)",
        "let total = let r = ref 0 in fun () -> r\nlet main r = total () := 1; r := 2; assert (!(total ()) = 1)",
    ],
)
def test_an_argument_may_be_a_value_of_the_top_level(text, tmp_path):
    assert has_no_valid_formula(text)
    assert _verify(tmp_path, text, backend="paths").verdict != "safe"


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("let fresh () = let exception E in E\nlet main () = assert (fresh () = fresh ())", "unsafe"),
        ("let main () = assert (4611686018427387904 > 0)", "unsafe"),
        ("let main () = assert (-4611686018427387904 = min_int)", "safe"),
        ("let main n = let f = if n > 0 then Some succ else None in assert (f <> None || n <= 0)", "safe"),
        ("let main l = if l != [] then assert (List.length l > 0)", "safe"),
    ],
)
def test_runs_and_formulas_agree_on_a_corner(text, verdict, tmp_path):
    assert _verify(tmp_path, text, backend="paths,refinement:spacer").verdict == verdict
    assert (_verify(tmp_path, text, backend="refinement:spacer").verdict == "safe") == (verdict == "safe")


def test_a_proof_says_what_it_covers(tmp_path):
    text = "let main a i = if 0 <= i && i < Array.length a then (assert (i >= 0); print_int (a.(i) / (i + 1)))"
    assert list(_verify(tmp_path, text).report) == [
        "entry point: main",
        "checks proved: 3",
        "assuming mathematical integers and no machine limits (stack, array size, Random.int above 2^30)",
    ]


def test_unknown_lists_each_check_as_proved_or_not(tmp_path, hflz_command):
    text = "let main l =\n  if l <> [] then ignore (List.hd l + 1);\n  assert (List.rev (List.rev l) = l)\n"
    (tmp_path / "p.ml").write_text(text)
    words = "verify", str(tmp_path / "p.ml"), "--json", "--backend", "unfolding"
    result = json.loads(hflz_command(*words).stdout)
    places = {kind: [each.split("p.ml:")[1] for each in result[kind]] for kind in ("proved", "unproved")}
    assert places == {"proved": ['2:27: failwith "hd"'], "unproved": ["3:3: assertion"]}


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("let main lo hi = if 0 <= lo && lo <= hi then print_int ((lo + hi) / 2)", "unsafe"),
        ("let main lo hi = if 0 <= lo && lo <= hi then print_int (lo + ((hi - lo) / 2))", "safe"),
        ("let main x = print_int (abs x)", "unsafe"),
        ("let main x = try print_int (x + 1) with _ -> ()", "unsafe"),
        ("let main n = let r = ref 0 in for _ = 1 to n do incr r done", "safe"),
        ("let main a = print_int (Array.length a + Array.length a)", "safe"),
    ],
)
def test_overflow(text, verdict, tmp_path):
    result = _verify(tmp_path, text, overflow=True)
    assert (result.verdict, result.certificate["question"]) == (verdict, {"overflow": "true"})
    assert hflz.check(tmp_path / "p.ml", result.certificate).verdict == "accepted"


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("let main r c = ignore (Array.map (Array.map succ) (Array.make_matrix r c 0))", "terminating"),
        (
            "type t = L | N of t * int * t\nlet rec main = function L -> 0 | N (l, x, r) -> main l + x + main r",
            "terminating",
        ),
        ("let main l = let rec go i = if i <> List.length (0 :: l) then go (i + 2) in go 0", "nonterminating"),
        (
            "type s = S of (unit -> int)\nlet rec f n = if n > 0 then f (n - 1)\n"
            "let main n = let (S g) = S (fun () -> n) in f (g ())",
            "terminating",
        ),
        (
            "let rec f n = function [] -> n | x :: r as l -> f (n + 1) (if x > 3 then l else r)\nlet main l = f 0 l",
            "nonterminating",
        ),
        ("let rec main n = for _ = 1 to 2 do if n > 0 then main (n + 1) done", "nonterminating"),
    ],
)
@pytest.mark.sampled
def test_termination(text, verdict, tmp_path):
    assert _verify(tmp_path, text, termination=True).verdict == verdict


@pytest.mark.parametrize(("claim", "verdict"), [("<= 0", "safe"), ("= 0", "unsafe")])
def test_a_recursion_through_a_reference(claim, verdict, tmp_path):
    knot = "let f = ref (fun x -> x) in f := (fun x -> if x > 0 then !f (x - 1) else x)"
    assert _verify(tmp_path, f"let main n = {knot}; assert (!f n {claim})").verdict == verdict


def test_the_types_of_a_later_view_serve_as_hints(tmp_path):
    text = _RANGE + "let main n = List.iter (fun x -> assert (x >= 0)) (range 0 n)"
    explained = _verify(tmp_path, text, explain=True, backend="refinement:tables").explanation
    assert explained[0].startswith("view ")
    (tmp_path / "hints").write_text("\n".join(explained))
    result = _verify(tmp_path, text, hints=tmp_path / "hints", backend="pure")
    assert (result.verdict, result.strategy, list(result.warnings)) == ("safe", "hints", [])


def test_an_inexact_formula_is_converted_only_with_a_warning(tmp_path):
    (tmp_path / "p.ml").write_text("let main l = assert (List.rev (List.rev (1 :: l)) = 1 :: l)")
    with unlimited():
        text = convert(read(tmp_path / "p.ml"), None, {}, "hes", False)
        with pytest.raises(hflz.InputError, match="no exact formula"):
            convert(read(tmp_path / "p.ml"), None, {}, "smt2", False)
    assert text.startswith("/* If this formula is valid")
    assert hflz.parse(text).equations


@pytest.mark.parametrize(("slack", "is_safe"), [("", True), (" - 1", False)])
def test_a_maximum_bounds_every_element_of_the_list(slack, is_safe, file):
    text = f"let main l = let m = List.fold_left max 0 l in List.iter (fun x -> assert (x <= m{slack})) l"
    assert hflz.verify(file(text, "p.ml"), timeout=60).holds is is_safe
    if not is_safe:
        with unlimited():
            (view,) = load(text).further_views()
            assert view.name == "peaks" and named("unfolding").refute(view.system, 0)
