"""The run-time system's own failures, casts, and weak arrays: a faulty function has a site, and its twin none."""

import json
import subprocess
import sys

import pytest

from hflz_ocaml.audit.verdicts.sites import NOTHING_UNDEFINED, OPAQUE, UNDEFINED
from hflz_ocaml.audit.witnesses.method import Witnesses
from tests.audit.test_summaries_libraries import CompiledRun, left_open
from tests.audit.test_witnesses import RUNNER

pytestmark = pytest.mark.needs("ocamlc")

PRELUDE = """open Bigarray
type v = (char, int8_unsigned_elt, c_layout) Array1.t
type r = { a : int; b : string; c : float }
type s = { s : string option }
open struct
  external get16 : v -> int -> int = "%caml_bigstring_get16"
  external sub : 'a array -> int -> int -> 'a array = "caml_array_sub"
  external blit : 'a array -> int -> 'a array -> int -> int -> unit = "caml_array_blit"
  external md5 : string -> int -> int -> string = "caml_md5_string"
  let back (o : Obj.t) = Obj.obj o
  let small n = n land 7
  type w
  external hold : int -> w = "caml_weak_create"
  let words x = Obj.size (Obj.repr x)
  let first (type l) (l : l layout) = match l with C_layout -> 0 | Fortran_layout -> 1
end
"""
INVALID = "Invalid_argument"
CURSOR = """module M : sig type t val make : unit -> t val add : t -> unit val text : t -> string end = struct
  type t = { b : bytes; mutable n : int }
  let make () = { b = Bytes.create 2; n = 0 }
  let add t = if t.n %s Bytes.length t.b then (Bytes.unsafe_set t.b t.n 'a'; t.n <- t.n + 1)
  let text t = Bytes.sub_string t.b 0 t.n
end"""

# The code, what fills it in safely, what does not, and the site of that.
TWINS = {
    "get": ("(v : v) i = if 0 <= i && i %s Array1.dim v then v.{i} else 'a'", "<", "<=", INVALID),
    "wide": ("v i = if 0 <= i && i < Array1.dim v - %s then get16 v i else 0", 1, 0, INVALID),
    "part": ("(v : v) = if Array1.dim v > 2 then (Array1.sub v 1 2).{%s} else 'a'", 1, 2, INVALID),
    "made": ("n = Array1.dim (Array1.create char c_layout (small n - %s))", 0, 1, INVALID),
    "rows": ("n = (Array2.create int c_layout 2 (small n + 1)).{%s} <- 0", "1, small n", "small n, 1", INVALID),
    "flat": ("() = Bytes.create Array2.(dim1 (create int c_layout (1 lsl 60) 0) - %s)", "1 lsl 60", "max_int", None),
    "tall": ('a = if Array2.dim2 a %s then invalid_arg ""', "< 0", "> 1 lsl 60", None),
    "copied": ("(v : v) = Array1.blit v (Array1.create char c_layout (Array1.dim v + %s))", 0, 1, INVALID),
    "weak": ("n = Weak.get (Weak.create (small n + %s)) 0 = Some 1", 1, 0, INVALID),
    "keys": ("() = Obj.Ephemeron.(blit_key (create 2) 1 (create 3) 0 %s)", 1, 2, INVALID),
    "size": ("(x : r) = assert (Obj.size (Obj.repr x) = %s)", 3, 4, "Assert_failure"),
    "line": ("ic = try input_line ic with %s -> {||}", "End_of_file", "Exit", "End_of_file"),
    "file": ("name = try input_char (open_in name) with %s -> 'a'", "End_of_file", "Exit", "End_of_file"),
    "unchecked": ("(v : v) = if Array1.dim v > %s then Array1.unsafe_get v 1 else 'a'", 1, 0, UNDEFINED),
    "slice": ("(a : int array) = sub a %s (Array.length a)", 0, 1, UNDEFINED),
    "moved": ("(a : int array) = blit a 0 a %s (Array.length a)", 0, 1, UNDEFINED),
    "digest": ("s = md5 s %s (String.length s)", 0, 1, UNDEFINED),
    "layout": ("(v : (float, float64_elt, %s) Array1.t) = if Array1.dim v > 0 then v.{0} <- 0.", "c_layout", "_", None),
    "origin": ("l = (Array1.create int l 2).{first l + %s} <- 0", 1, 2, None),
    "rank": ("g = Array.make (Genarray.num_dims g - %s) 0", 0, 1, None),
    "block": ("n = let w = hold 1 and v = hold n in Array.make (words w - words %s) 0", "w", "v", None),
    "number": ("(x : %s) = Obj.size (Obj.repr x)", "r", "int", OPAQUE),
    "byte": ("n = Bytes.set (Bytes.create 1) 0 (%s (Char.unsafe_chr n))", "", "Char.lowercase_ascii", OPAQUE),
    "added": ("b n = %s (Char.unsafe_chr n)", "Buffer.add_char b", "( = ) b", OPAQUE),
    "limit": ("n = Array.make (n land %s) 0", 255, "max_int", None),
    "sum": ("o = back o%s", "", " + 1", OPAQUE),
    "call": ("o = back o%s", "", " 1", OPAQUE),
    "test": ("o = %s", "[ back o ]", "if back o then 1 else 0", OPAQUE),
    "field": ("o = %s", "Some (back o)", "(back o).a", OPAQUE),
    "tail": ("o = %s", "back o :: []", "1 :: back o", OPAQUE),
    "cases": ("o = match Some (back o) with %s -> 1 | _ -> 0", "Some _", "Some 'a'", OPAQUE),
    "cell": ("o a = if Array.length a > 0 then %s", "ignore (back o)", "a.(0) <- back o", OPAQUE),
    "assigned": ("o = let r = ref {||} in let set r = %s in set r; String.length !r", "()", "r := back o", OPAQUE),
    "buried": ("o = let x = { s = %s } in Option.map String.length x.s = None", "None", "Some (back o)", OPAQUE),
    "inside": ("o (a : string option array) = Array.fill a 0 0 (%s)", "None", "Some (back o)", OPAQUE),
    "result": ("o : %s = back o", "'a", "string", OPAQUE),
    "member": ("o : (%s * (unit -> unit)) = back o, ignore", "'a", "string", OPAQUE),
    "typed": ("(n : int) : %s = Obj.magic n", "Obj.t", "string", OPAQUE),
}


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    lines = [f"let {name} {code % good}\nlet bad_{name} {code % bad}" for name, (code, good, bad, _) in TWINS.items()]
    run = CompiledRun(folder := tmp_path_factory.mktemp("runtime"), PRELUDE + "\n".join(lines))
    run.standings(efforts=(0, 1))
    proofs = {each["name"]: each for each in run.knowledge.entries()}
    run.standings(Witnesses, efforts=(0, 1))
    return proofs, {each["name"]: each for each in run.knowledge.entries()}, folder / "lib.ml"


def failures(entry):
    return [each for kind in ("raises", "undefined", "opaque") for each in entry.get(kind, ())]


@pytest.mark.parametrize("name", TWINS)
def test_only_the_faulty_twin_fails(audited, name):
    proofs, witnesses, _ = audited
    assert not failures(proofs[name])
    assert ((site := TWINS[name][3]) or INVALID) in [each["exception"] for each in failures(proofs[f"bad_{name}"])]
    assert site in (None, OPAQUE) or any(each["witness"] for each in failures(witnesses[f"bad_{name}"]))


def test_a_size_beyond_the_limit_is_huge(audited):
    assert [each["huge"] for each in failures(audited[0]["bad_limit"])] == [True]


def test_the_size_of_an_unknown_block_is_fixed_only_by_assumption(audited):
    assert "`Obj.size` only of blocks that keep their size" in audited[0]["block"]["assumes"]


def test_ocaml_raises_what_the_witnesses_say(audited):
    _, witnesses, path = audited
    report = json.dumps({"functions": [{"name": name, "raises": each["raises"]} for name, each in witnesses.items()]})
    done = subprocess.run([sys.executable, RUNNER, "--use", path], input=report, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(done.stdout.split()[0]) >= 11


@pytest.mark.parametrize(("test", "assumes"), [("<", False), ("<=", True)])
def test_an_invariant_holds_only_until_an_unchecked_access_strays(tmp_path, test, assumes):
    run = CompiledRun(tmp_path, CURSOR % test)
    assert left_open(run, (0, 1)) == ({"M.add"} if assumes else set())
    said = {each["name"]: NOTHING_UNDEFINED in each["assumes"] for each in run.knowledge.entries()}
    assert (said["M.text"], said["M.make"]) == (assumes, False)


@pytest.mark.parametrize(("layout", "is_safe"), [("c_layout", True), ("fortran_layout", False)])
def test_a_signature_may_fix_the_layout(tmp_path, layout, is_safe):
    text = f"open Bigarray module M : sig val f : (int, int_elt, {layout}) Array1.t -> int end = struct "
    text += "let f v = if Array1.dim v > 0 then v.{0} else 0 end"
    assert bool(left_open(CompiledRun(tmp_path, text), (0, 1))) != is_safe


@pytest.mark.parametrize(("kind", "is_safe"), [("int8_unsigned", True), ("int8_signed", False), ("int", False)])
def test_the_kind_of_a_bigarray_bounds_its_elements(tmp_path, kind, is_safe):
    text = f"open Bigarray let f (v : (int, {kind}_elt, c_layout) Array1.t) = if Array1.dim v > 0 then "
    assert bool(left_open(CompiledRun(tmp_path, text + "ignore (Char.chr v.{0})"), (0,))) != is_safe
