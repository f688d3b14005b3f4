"""Idioms of real libraries: each is proved, and its faulty twin is not."""

import pytest

from hflz_chc.queries import ask_z3
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import Source
from hflz_ocaml.audit.escapes import exposures
from hflz_ocaml.audit.summaries.conditions.checker import ProofChecker
from hflz_ocaml.audit.summaries.search.budgets import Budget, Exhausted
from hflz_ocaml.audit.verdicts.subject import read_subject
from tests.audit.test_summaries import Run

ZONES = """type zone = Utc | Local | Plus of %s
let gap a b = let ordered (x : zone) y = match x, y with
    | Utc, (Local | Plus _) | Local, Plus _ | Plus _, Plus _ -> assert (x < y) | _ -> assert false in
  if a = b then () else if a < b then ordered a b else ordered b a"""
DATES = "let f (y : int) (m : int) = if (y, m) %s (1582, 10) then assert (y < 1582 || m < 10)"
GROUPS = """let f n = if n >= 0 && n < 1000 then let b = Bytes.create (4 * n) in
  let rec go i j = if i <> 3 * n then (Bytes.set b (j + %s) 'x'; go (i + 3) (j + 4)) in go 0 0"""
SPREAD = """let f n = let x = ref 0 and y = ref 0 in
  for _ = 1 to n do if Random.bool () then (x := !x + 1; y := !y + 7) else (x := !x + 2; y := !y + %s) done;
  assert (!y >= 5 * !x)"""
GROWTH = """let f (b : bytes) more = let n = ref (Bytes.length b + 1) in
  while !n < more do n := %s done; if !n > 1 lsl 56 then failwith "too long" """
CHAINS = """type chain = End | Link of int * chain
open struct let rec count n = function End -> n | Link (_, rest) -> count (n + 1) rest end
let f c = assert (count 0 (Link (0, c)) = count %s c)"""
MERGE = """let f (m : int) n pick = if m > 0 && n > 0 && m + n < 99 then let b = Bytes.create (m + n - %s) in
  let rec go i j k = if i < m && j < n then begin
    Bytes.set b k 'x'; if pick () then go (i + 1) j (k + 1) else go i (j + 1) (k + 1) end in go 0 0 0"""
ALIGNED = """let f (x : int32) k = if %s <= k && k < 32 then
  assert (Int32.logand x (Int32.shift_left (-1l) k) <> -1l)"""
CARRY = "let f a b = assert (List.fold_left (fun n x -> 2 * n + x) 0 [ a; b; %s ] = 4 * a + 2 * b + 1)"
SLICES = """module M : sig type t = %s { s : string; mutable pos : int; marks : int array }
  val make : string -> t val next : t -> unit val rest : t -> string val mark : t -> int end = struct
  type t = { s : string; mutable pos : int; marks : int array }
  let make s = { s; pos = 0; marks = [| 0 |] }
  let next t = if t.pos < String.length t.s then t.pos <- t.pos + 1
  let rest t = String.sub t.s t.pos (String.length t.s - t.pos)
  let mark t = t.marks.(t.marks.(0))
end"""
RETYPED = """module M : sig type t = private { n : int } type u = { n : int }
  val make : unit -> t val cast : u -> t val f : t -> int end = struct
  type t = { n : int } type u = t = { n : int }
  let make () = { n = 1 } let cast x = x let f t = 1 / t.n
end"""
VIEWS = """open Bigarray
module M : sig type t val make : int -> t val last : t -> int end = struct
  type t = { cells : (char, int8_unsigned_elt, c_layout) Array1.t; n : int }
  let make n = let n = n land 255 in { cells = Array1.create char c_layout n; n = n + %s }
  let last t = assert (t.n <= Array1.dim t.cells); t.n - 1
end"""

needs_compiler = pytest.mark.needs("ocamlc")


class CompiledRun(Run):
    def __init__(self, tmp_path, text):
        (path := tmp_path / "lib.ml").write_text(text)
        with unlimited():
            self.subject = read_subject(Source(str(path), text), "compiler")
            self.exposures = exposures(self.subject)
        self.steps = []


def left_open(run, efforts=(0, 1, 2, 3)):
    assert any(each.sites for each in run.exposures.values())
    return {name for name, each in run.standings(efforts=efforts).items() if each.open}


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        (ZONES, "int", "float"),
        (DATES, "<", "<="),
        (GROUPS, 3, 4),
        (SPREAD, 10, 9),
        (GROWTH, "2 * !n", "max_int"),
        (CHAINS, 1, 0),
        (MERGE, 1, 2),
        (ALIGNED, 1, 0),
        (CARRY, 1, 2),
    ],
    ids=[
        "variants",
        "tuples",
        "strides",
        "no template",
        "capacity",
        "a list by another name",
        "a merge",
        "parity",
        "a short list",
    ],
)
def test_only_the_right_twin_is_decided(tmp_path, text, right, wrong):
    assert not left_open(Run(tmp_path, text % right))
    assert left_open(Run(tmp_path, text % wrong))


@needs_compiler
def test_a_private_record_has_an_invariant_but_owns_nothing(tmp_path):
    assert left_open(CompiledRun(tmp_path, SLICES % "private"), (0, 1)) == {"M.mark"}
    assert left_open(CompiledRun(tmp_path, SLICES % ""), (0, 1)) == {"M.mark", "M.rest"}


@needs_compiler
def test_a_private_record_with_a_public_name_has_no_invariant(tmp_path):
    assert left_open(CompiledRun(tmp_path, RETYPED), (0, 1)) == {"M.f"}


@needs_compiler
def test_a_bigarray_keeps_its_dimension(tmp_path):
    assert not left_open(CompiledRun(tmp_path, VIEWS % 0), (0, 1))
    assert left_open(CompiledRun(tmp_path, VIEWS % 1), (0, 1)) == {"M.last"}


def test_a_budget_keeps_a_share_for_after_a_search_that_exhausts_it():
    budget = Budget(0.01)
    with pytest.raises(Exhausted), budget.keeping_some():
        for _ in range(100):
            budget.asked(0)
    budget.asked(0)


@needs_compiler
def test_an_invariant_may_name_a_tag_that_no_code_mentions(tmp_path):
    text = """module M : sig type t val make : [ `Up | `Down ] -> t val f : t -> int end = struct
      type t = { way : [ `Up | `Down ]; n : int } let make way = { way; n = 1 } let f t = 1 / t.n end"""
    run = CompiledRun(tmp_path, text)
    assert not left_open(run, (0, 1))
    for evidence, facts in run.steps:
        ProofChecker(run.subject, run.exposures).check(evidence, facts, ask_z3)
