"""Programs that only the real compiler can type, and data that recurs through functions."""

from pathlib import Path
from random import Random

import pytest

import hflz
from ocaml import exotic
from ocaml.oracles import interpret, judge_safety, judge_termination, needs_ocaml, run_in_ocaml, variants

pytestmark = needs_ocaml

_SEEDS = range(16)

_TERM = """type _ t = Int : int -> int t | Neg : bool t -> bool t | Zero : int t -> bool t | Sq : int t -> int t
let rec eval : type a. a t -> a = function
  | Int n -> n | Neg b -> not (eval b) | Zero e -> eval e = 0 | Sq e -> abs (eval e)
"""
_STREAM = """type s = Next of int * (unit -> s)
let rec from n = Next (n, fun () -> from (n + 1))
let rec map f (Next (x, rest)) = Next (f x, fun () -> map f (rest ()))
let rec nth n (Next (x, rest)) = if n <= 0 then x else nth (n - 1) (rest ())
"""
_SUM = "let rec sum n = if n <= 0 then 0 else n + sum (n - 1)\n"


def verify(folder: Path, text: str, **settings) -> hflz.Result:
    (folder / "p.ml").write_text(text)
    return hflz.verify(folder / "p.ml", reader="compiler", **settings)


def test_runs_agree_with_ocaml_and_no_formula_hides_a_failure():
    texts, judged = [exotic.program(seed) for seed in _SEEDS], []
    for seed, text, real in zip(_SEEDS, texts, run_in_ocaml(texts), strict=True):
        assert interpret(text, reader="compiler") == real, text
        for variant in variants(text, real, Random(seed), 1, "exit (1 / 0)"):
            judged += judge_safety(variant, reader="compiler")
    assert judged.count((False, False)) > len(_SEEDS)


def test_no_formula_hides_an_endless_run():
    texts, judged = [exotic.program(-seed) for seed in _SEEDS[1:6]], []
    for seed, (text, real) in enumerate(zip(texts, run_in_ocaml(texts), strict=True)):
        judged += judge_termination(next(variants(text, real, Random(seed), 1, "spin_ ()")), reader="compiler")
    assert any(not ends for ends, _ in judged)


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        (_TERM + _SUM + "let main n = ignore (eval (Neg (Zero (Int n)))); assert (sum n %s n)", ">=", ">"),
        (_STREAM + "let main n k = assert (nth k (map (fun x -> x + 1) (from n)) %s n)", ">", "= 1 +"),
        ("let area = function `Square n -> abs n | `Line _ | `Dot -> 0\nlet main s = assert (area s %s 0)", ">=", ">"),
        (
            "type p = P : 'a * ('a -> int) -> p\nlet get (P (x, f)) = f x\n"
            "let main n = assert (get (P (n, abs)) + get (P (n > 0, fun b -> if b then 1 else 0)) %s 0)",
            ">=",
            ">",
        ),
        (
            "let rec depth : 'a. int -> 'a -> int = fun n x -> if n <= 0 then 0 else 1 + depth (n - 1) (x, x)\n"
            "let main n = assert (depth n true %s n)",
            ">=",
            "=",
        ),
        (
            "type t = { mutable v : int; mutable next : t }\n"
            "let main n = let rec a = { v = n; next = a } in a.next.v <- n + 1; assert (a.v %s n)",
            ">",
            "=",
        ),
        (
            "let f = if Random.bool () then fun x -> x else fun x -> x\nlet main n = assert (f n = n && f %s)",
            "true",
            "false",
        ),
    ],
)
def test_verdicts(text, right, wrong, tmp_path):
    assert verify(tmp_path, text % right).verdict == "safe"
    assert verify(tmp_path, text % wrong).verdict == "unsafe"


@pytest.mark.parametrize(
    "text",
    [
        "type k = K of (k -> int)\nlet main () = let f (K g as k) = g k in f (K f)",
        "let main () = let r = ref ignore in r := (fun () -> !r ()); !r ()",
        "let main () = let rec f = let n = 1 in fun x -> f (x * n) in f 0",
        "exception E of (unit -> unit)\nlet call f = try f () with E g -> g ()\n"
        "let main () = let r = ref Exit in r := E (fun () -> call (fun () -> raise !r)); call (fun () -> raise !r)",
    ],
)
def test_a_recursion_through_data_is_not_taken_to_end(text, tmp_path):
    assert verify(tmp_path, text, termination=True, backend="chc").verdict == "nonterminating"


def test_cyclic_lists_are_run_but_prove_nothing(tmp_path):
    text = "let rec l = 1 :: 2 :: l\nlet main n = match l with _ :: _ :: x :: _ -> assert (x %s) | _ -> ()"
    assert verify(tmp_path, text % "<> n").verdict == "unsafe"
    assert "cyclic immutable data" in verify(tmp_path, text % "> 0", backend="chc").unproved[0]
