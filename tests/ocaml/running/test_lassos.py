"""Endless runs that come back to a state."""

import pytest

from hflz.frontend import Witness
from hflz_chc.evidence import Rejected
from hflz_chc.queries import ask_z3
from ocaml.running.runnable import Runnable

pytestmark = pytest.mark.usefixtures("deep")

_TILES = """let rec side w d = if w = d then w else if w > d then side (w - d) d else side w (d - w)
let main w d = if w >= 0 && d >= 0 then ignore (side w d)"""


@pytest.mark.parametrize("search", ["testing", "paths"])
def test_a_call_that_repeats(search: str) -> None:
    first, call = Runnable(_TILES, termination=True).report_by(search)
    assert call in ("call: main 0 1", "call: main 1 0")
    assert first == f"p.ml:1:9: the call `side {call[-3:]}` leads to itself"


def test_a_loop_with_draws() -> None:
    text = "let main () =\n  let n = ref 1 in\n  while !n > 0 do if Random.bool () then n := 3 - !n else n := 0 done"
    assert Runnable(text, termination=True).report_by("testing") == [
        "p.ml:3:3: this loop comes back to the same state, with n = {contents = 2}",
        "call: main ()",
        "draws, in order:",
        "  p.ml:3:22: Random.bool () gives true",
        "draws that repeat for ever:",
        "  p.ml:3:22: Random.bool () gives true",
        "  p.ml:3:22: Random.bool () gives true",
    ]


def test_exploration_solves_for_a_repetition() -> None:
    text = "let rec f x y = if x > 0 then f (x + 3 * y - 370370367) y\nlet main x y = if y < 200000000 then f x y"
    assert Runnable(text, termination=True).report_by("paths")[1] == "call: main 1 123456789"


@pytest.mark.parametrize(
    "text",
    [
        "let n = ref 0 let rec f () = incr n; if !n < 9 then f ()",
        "let next = let n = ref 0 in fun () -> incr n; !n let rec f () = if next () < 9 then f ()",
        "let rec g k = if k () < 9 then (let n = k () in g (fun () -> n + 1)) let f () = g (fun () -> 0)",
        "let rec g k = if k 0 < 9 then g (( + ) (k 1)) let f () = g (( + ) 0)",
        "let rec g n a b = if n then g false a b else if a != b then g false a a let f () = g true (ref 0) (ref 0)",
        "let rec g n = if n > 0 then (g 0; g 0; g 0) let f () = g 1; g 1",
        "let rec g n = if n = 0 then raise Exit else (try g 0 with Exit -> ()); g 0 let f () = g 1",
        "let rec g = function 0 :: l -> g (1 :: l) | _ :: l -> g l | [] -> () let f () = g [0; 0; 0]",
        "open Hashtbl let rec g n = if n then g false else if not (is_randomized ()) then (randomize (); g false) "
        "let f () = g true",
    ],
)
def test_calls_that_only_look_alike_are_no_lasso(text: str) -> None:
    goal = Runnable(f"{text}\nlet main () = f ()", termination=True)
    with pytest.raises(Rejected, match="ends"):
        goal.check_witness(Witness({"entry": "main", "arguments": [], "draws": []}), ask_z3)
    assert goal.found_by("testing").holds


def test_a_lasso_does_not_refute_safety() -> None:
    text = "let rec f () = if Random.bool () then f ()\nlet main () = f ()"
    witness = Runnable(text, termination=True).found_by("testing")
    with pytest.raises(Rejected):
        Runnable(text).check_witness(witness, ask_z3)
