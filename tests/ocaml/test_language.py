"""Directed programs for each feature of the language: `ocaml`, the interpreter and the translation agree on them."""

import re
from functools import cache
from pathlib import Path
from random import Random

import pytest

from hflz_chc.support.source import InputError
from ocaml.oracles import REJECTED, Transcript, interpret, judge_safety, needs_ocaml, run_in_ocaml, variants
from ocaml.support import load

_PIECES = re.split(r"^# (.*)\n", Path(__file__).with_name("language.txt").read_text(), flags=re.MULTILINE)
PROGRAMS = dict(zip(_PIECES[1::2], _PIECES[2::2], strict=True))
ACCEPTED = [name for name in PROGRAMS if not name.startswith((REJECTED, "refused"))]


@cache
def _real() -> dict[str, Transcript]:
    return dict(zip(PROGRAMS, run_in_ocaml(list(PROGRAMS.values())), strict=True))


@needs_ocaml
@pytest.mark.parametrize("name", ACCEPTED)
def test_runs_as_in_ocaml(name: str) -> None:
    assert _real()[name].seen
    assert interpret(PROGRAMS[name]) == _real()[name]


@needs_ocaml
@pytest.mark.parametrize("name", [name for name in PROGRAMS if name.startswith(REJECTED)])
def test_is_rejected_as_by_ocaml(name: str) -> None:
    assert _real()[name].outcome == REJECTED
    with pytest.raises(InputError):
        interpret(PROGRAMS[name])


@needs_ocaml
@pytest.mark.parametrize("name", [name for name in PROGRAMS if name.startswith("refused")])
def test_is_refused_although_valid(name: str) -> None:
    assert _real()[name].outcome != REJECTED
    with pytest.raises(InputError, match="is not supported"):
        load(f"let say = print_int and see = abs\n{PROGRAMS[name]}")


@pytest.mark.parametrize("name", ACCEPTED)
@pytest.mark.sampled
def test_the_formulas_are_sound(name: str) -> None:
    transcript = interpret(PROGRAMS[name])
    assert transcript
    judged = [judge_safety(text) for text in variants(PROGRAMS[name], transcript, Random(name), 1, "assert false")]
    assert judged and all(judged)
    assert any(valid is not None for each in judged for _, valid in each)


_TYPES = """
type node = { mutable v : int; mutable next : node option }
type tree = Leaf | Fork of tree * int ref * tree
type rose = Rose of int * rose list
type expr = Num of int | Neg of expr | Sum of expr * expr | Zero
type cell = Nil | Cell of { mutable x : int }
type 'a chain = { head : 'a; tail : 'a chain option }
let shared = ref 0 and table = [|0; 0|] and pool = [ref 0] and root = { v = 0; next = None }
let global = Cell { x = 0 } and grid = Array.make_matrix 2 2 0
module M = struct let inner = ref 0 end
"""


@pytest.mark.parametrize(
    ("definition", "arguments"),
    [
        ("a b = a := 1; b := 2; assert (!a = 1)", "shared shared"),
        ("a = a := 1; shared := 2; assert (!a = 1)", "shared"),
        ("a = shared := 2; a := 1; assert (!shared = 2)", "shared"),
        ("a = a := 1; M.inner := 2; assert (!a = 1)", "M.inner"),
        ("a = a := 1; List.iter incr pool; assert (!a = 1)", "(List.hd pool)"),
        ("a = assert (a != shared)", "shared"),
        ("a = assert (a == shared)", "(ref 0)"),
        ("a = assert (!a = 0 || !shared = 1)", "(ref 5)"),
        ("a = if Array.length a > 0 then (a.(0) <- 1; assert (table.(0) = 0))", "table"),
        ("a = if Array.length a > 0 then (a.(0) <- 1; assert (grid.(1).(0) = 0))", "grid.(1)"),
        ("a = if Array.length a > 2 then assert (a.(2) = 0)", "[|0; 0; 1|]"),
        ("(a : int array) b = assert (a != b || Array.length a > 0)", "[||] [||]"),
        ("= function [a; b] -> a := 1; b := 2; assert (!a = 1) | _ -> ()", "(let r = ref 0 in [r; r])"),
        ("= function [a; b] -> a := 1; b := 2; assert (!a = 2) | _ -> ()", "[ref 0; ref 0]"),
        ("= function [|[|a|]; [|b; _|]|] -> assert (a = b) | _ -> ()", "[|[|1|]; [|2; 3|]|]"),
        ("m = if Array.length m = 2 then (m.(0) := 1; m.(1) := 2; assert (!(m.(0)) = 1))", "(Array.make 2 (ref 0))"),
        ("r = !r := 1; shared := 2; assert (! !r = 1)", "(ref shared)"),
        ("r = let old = !r in r := ref 1; assert (!old <> 7)", "(ref (ref 7))"),
        (
            "n = match n.next with Some m -> n.v <- 1; m.v <- 2; assert (n.v = 1) | _ -> ()",
            "(root.next <- Some root; root)",
        ),
        ("n = n.v <- 1; assert (root.v = 0)", "root"),
        ("n = let fresh = { v = 1; next = Some n } in assert (n.v = fresh.v)", "{ v = 3; next = None }"),
        ("= function Cell c -> c.x <- 1; assert (global <> Cell { x = 1 }) | Nil -> ()", "global"),
        (
            "= function Fork (Fork (_, a, _), b, _) -> a := 1; assert (!b = 1) | _ -> ()",
            "(Fork (Fork (Leaf, ref 0, Leaf), ref 0, Leaf))",
        ),
        (
            "= function Rose (_, [Rose (1, []); Rose (2, [_])]) -> assert false | _ -> ()",
            "(Rose (0, [Rose (1, []); Rose (2, [Rose (3, [])])]))",
        ),
        ("(Rose (_, l)) = assert (List.length l <> 2)", "(Rose (0, [Rose (1, []); Rose (2, [])]))"),
        (
            "= function Sum (Neg Zero, Sum (Num 1, Num 2)) -> assert false | _ -> ()",
            "(Sum (Neg Zero, Sum (Num 1, Num 2)))",
        ),
        ("(a : expr) b = assert (a >= b)", "Zero (Num 0)"),
        (
            "= function { head = 1; tail = Some { head = 2; tail = None } } -> assert false | _ -> ()",
            "{ head = 1; tail = Some { head = 2; tail = None } }",
        ),
        ('s t = assert (s ^ t <> "ab")', '"a" "b"'),
        ("s = assert (s = \"\" || s.[0] <> '\\255')", '"\\255"'),
        ("(a : int list) b = assert (a = b || List.length a <> List.length b)", "[1] [2]"),
        ("?(r = shared) () = r := 1; assert (!shared = 0)", "~r:shared ()"),
    ],
)
@pytest.mark.sampled
def test_the_formulas_cover_all_arguments(definition: str, arguments: str) -> None:
    """`main` fails on these arguments."""
    found = judge_safety(f"{_TYPES}let main {definition}", f"main {arguments}")
    assert (False, False) in found and not any(safe for safe, _ in found)
