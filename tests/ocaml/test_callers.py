"""Entry points that take functions and abstract types. Each failing call is replayed under the real OCaml."""

import pytest

import hflz
from ocaml.compilers import OCAML
from ocaml.oracles import has_no_valid_formula

COUNTER = """module C : sig
  type t val zero : t val up : t -> t val down : t -> t option val value : t -> int end = struct
  type t = int
  let zero = 0 let up n = n + 1 let down n = if n > 0 then Some (n - 1) else None let value n = n
end
"""
BOX = """module B : sig
  type 'a t val make : unit -> 'a t val put : 'a t -> item:'a -> unit val size : 'a t -> int end =
struct
  type 'a t = { mutable size : int; mutable last : 'a option }
  let make () = { size = 0; last = None }
  let put b ~item = b.size <- b.size + 1; b.last <- Some item
  let size b = b.size
end
"""
ALL = """module A : sig type t val all : unit -> t list val get : t -> int end = struct
  type t = int let all () = [1; 2] let get n = n
end
"""

UNSAFE = {
    "let main f = assert (f 1 <> 7)": "main (fun _ -> 7)",
    "let main (f : int -> int) = assert (f 1 = f 1)": "let rec f1's",
    "let main ~f ?(g = fun ~k () -> k) () = assert (f () + g ~k:1 () <> 5)": "~f:",
    "let main fs = List.iter (fun f -> assert (f ())) fs": "(fun _ -> false) :: []",
    "type h = { name : string; run : int -> int list }\nlet main h = List.hd (h.run 0)": "run = (fun _ -> [])",
    "type s = S of int * (unit -> s)\nlet main (S (a, f)) = let S (b, g) = f () in let S (c, _) = g () in\n"
    "assert (a >= b || b >= c)": "let rec",
    "let main (a : (unit -> int) array) = if Array.length a > 0 then ignore (1 / a.(0) ())": "[|",
    COUNTER + "let main c = assert (C.value c < 2)": "main (C.up (C.up C.zero))",
    BOX + "let main (b : bool B.t) = assert (B.size b < 1)": "B.put x' ~item:",
}


@pytest.mark.parametrize("text", UNSAFE)
def test_a_failing_call_is_one_that_a_caller_can_write(text, file):
    path, script = file(text, "p.ml"), file("", "replay.ml")
    result = hflz.verify(path, replay=script)
    assert result.verdict == "unsafe" and UNSAFE[text] in result.report[1], result
    assert hflz.check(path, result.certificate).verdict == "accepted"
    if OCAML.installed:
        exception = result.report[0].partition("uncaught exception ")[2].split()[0]
        assert f"Exception: {exception}" in " ".join(OCAML.run(script.read_text()).errors.split())


@pytest.mark.parametrize(
    ("text", "assumption"),
    [
        ("let rec repeat f n x = if n <= 0 then x else repeat f (n - 1) (f x)", "each function"),
        ("let main f a = for i = 0 to Array.length a - 1 do a.(i) <- f a.(i) done", "each function"),
        (COUNTER + "let main c = assert (C.value c >= 0)", "abstract arguments"),
        (BOX + "let main (b : int B.t) = assert (B.size b >= 0)", "abstract arguments"),
        (ALL + "let main a = let n = A.get a in assert (n + 1 > n)", "abstract arguments"),
        ("let main q = if not (Queue.is_empty q) then print_int (Queue.pop q)", "abstract arguments"),
    ],
)
def test_a_proof_names_what_it_assumes_of_callers(text, assumption, file):
    result = hflz.verify(file(text, "p.ml"))
    assert result.verdict == "safe" and any(assumption in line for line in result.report)


@pytest.mark.parametrize("text", [ALL + "let main a = assert (A.get a = 1)", "let main e = assert (e <> Exit)"])
def test_values_that_no_plan_builds_still_count_in_a_proof(text, file):
    assert has_no_valid_formula(text)
    assert hflz.verify(file(text, "p.ml"), backend="paths").verdict != "safe"


def test_building_an_argument_is_no_endless_run(file):
    path = file(COUNTER + "let rec main c = match C.down c with Some d -> main d | None -> ()", "p.ml")
    assert hflz.verify(path, termination=True).verdict == "terminating"
