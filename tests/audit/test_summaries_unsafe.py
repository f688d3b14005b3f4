"""Libraries that fail in one subtle way each. OCaml shows the failure, and the prover must leave it open."""

import subprocess

import pytest

from hflz_ocaml.audit.summaries.conditions import calls
from tests.audit.test_summaries import Run, sealed

pytestmark = pytest.mark.needs("ocamlc")

FAILING = {
    "a list and its tail have other values for a key": (
        "let f (k : int) = function _ :: r as l when List.mem_assoc k l && List.mem_assoc k r -> "
        "assert (List.assoc k l = (List.assoc k r : int) + 0) | _ -> ()",
        "f 0 [ (0, 0); (0, 1) ]",
    ),
    "a search meets functions under a handler": (
        "let f n = try List.mem_assoc (fun x -> x + n) [ (succ, 1) ] with Invalid_argument _ -> assert false",
        "f 0",
    ),
    "a function has the name of a search": (
        "let f (l : int option list) = let rec assoc_opt k l = List.nth l k in assoc_opt 3 l",
        "f []",
    ),
    "a NaN passes two tests": ("let f x = if x < 0. || x > 1. then () else assert (x <= 1.)", "f nan"),
    "a sum is rounded up": ("let f x = if x >= 0. && x < 1. then assert (x +. 1. < 2.)", "f (Float.pred 1.)"),
    "a large integer is rounded": ("let f n = let n = n + (1 lsl 53) in assert (int_of_float (float n) = n)", "f 1"),
    "a float is cut towards zero": ("let f x = if x < 0. && x > -9. then assert (int_of_float x < 0)", "f (-0.5)"),
    "a product is an infinity": ("let f x = if x > 0. then assert (x *. 2. -. x *. 2. = 0.)", "f max_float"),
    "the key of a list changes": (
        "let f (k : int ref) l = if List.mem_assoc k l then (incr k; List.assoc k l) else 0",
        "f (ref 0) [ (ref 0, 0) ]",
    ),
    "a key is a table": (
        "let f (k : (int, int) Hashtbl.t) l = if List.mem_assoc k l then (Hashtbl.add k 1 1; List.assoc k l) else 0",
        "f (Hashtbl.create 1) [ (Hashtbl.create 1, 0) ]",
    ),
    "a key is a generator": (
        "let f k l = if List.mem_assoc k l then (ignore (Random.State.bits k); List.assoc k l) else 0",
        "let k = Random.State.make [||] in f k [ (Random.State.copy k, 0) ]",
    ),
    "a key is a bigarray": (
        "open Bigarray let f (k : (int, int_elt, c_layout) Array1.t) t = "
        "if Hashtbl.mem t k then (Array1.fill k 7; Hashtbl.find t k) else 0",
        "let k = Array1.of_array int c_layout [| 0 |] and t = Hashtbl.create 99 in Hashtbl.add t k 0; f k t",
    ),
    "a key is an exception with state": (
        "exception E of int ref let f r (k : exn) t = if Hashtbl.mem t k then (incr r; Hashtbl.find t k) else 0",
        "let r = ref 0 and t = Hashtbl.create 99 in Hashtbl.add t (E r) 0; f r (E r) t",
    ),
    "the tail of a list lacks the key": (
        "let f (k : int) = function _ :: r as l when List.mem_assoc k l -> List.assoc k r | _ -> 0",
        "f 0 [ (0, 0) ]",
    ),
    "an element is compared with a function": (
        "let f () = let a = Array.make 1 succ in let rec go i = i < Array.length a && (a.(i) = succ || go (i + 1)) "
        "in go 0",
        "f ()",
    ),
    "a string shares its memory with bytes": (
        "let f () = let b = Bytes.make 1 'a' in let s = Bytes.unsafe_to_string b in let c = s.[0] in "
        "Bytes.set b 0 'b'; assert (c = s.[0])",
        "f ()",
    ),
    "a literal is changed": (
        "let s = \"a\" let f () = Bytes.set (Bytes.unsafe_of_string s) 0 'b'; assert (s.[0] = 'a')",
        "f ()",
    ),
    "a key shares its memory with bytes": (
        "module S = Map.Make (String) "
        'let f (k : string) = let m = S.add k 0 (S.singleton "b" 0) in '
        "if k <> \"\" && S.mem k m then (Bytes.set (Bytes.unsafe_of_string k) 0 'a'; ignore (S.find k m))",
        'f "c"',
    ),
    "a lazy value raises again": (
        "let l = lazy (List.hd []) let f () : int = (try ignore (Lazy.force l) with _ -> ()); Lazy.force l",
        "f ()",
    ),
    "a reference of another type is written": (
        "let f (b : bool ref) (r : int ref) = b := true; assert (!r <= 1)",
        "f (ref true) (ref 2)",
    ),
    "an array of another type is written": (
        "let f b (r : int array) = if Array.length b > 0 && Array.length r > 0 then "
        "(b.(0) <- true; assert (r.(0) <= 1))",
        "f [| true |] [| 2 |]",
    ),
    "an integer is written beside a float": (
        "let f (n : (int * int) ref) (x : (float * int) ref) = n := (1, 1); assert (fst !x = fst !x)",
        "f (ref (1, 1)) (ref (nan, 1))",
    ),
    "the cases of a GADT have different types": (
        "type _ w = I : int w | F : float w "
        "let f (type a) (w : a w) = let v : a = match w with I -> 0 | F -> nan in assert (v = v)",
        "f F",
    ),
    "recursion is polymorphic": (
        "let f n = let rec g : 'a. int -> 'a -> unit = fun n x -> if n > 0 then g (n - 1) nan else assert (x = x) "
        "in g n 0",
        "f 1",
    ),
    "boxed integers have addresses": (
        "let f (a : int64) b = if a = b then assert (a == b)",
        'f 1L (Int64.of_string "1")',
    ),
    "a partial application is called twice": (
        "let f () = let a = [| 0; 1 |] and i = ref 0 in fun () -> incr i; a.(!i)",
        "let g = f () in ignore (g ()); g ()",
    ),
    "a cyclic value holds a reference": (
        "type p = { r : int ref; next : p } "
        "let f () = let a = ref 0 in let rec p = { r = a; next = p } in p.r := 5; assert (!a = 0)",
        "f ()",
    ),
    "a constant comes from code that is not read": ("let x = (object method m = 1 end)#m let f a = a.(x)", "f [||]"),
    "a supplied key is a NaN": (
        "module Make (K : sig type t end) = struct "
        "module H = Hashtbl.Make (struct type t = K.t let equal = ( = ) let hash = Hashtbl.hash end) "
        "let f (k : K.t) = let t = H.create 1 in H.replace t k 0; H.find t k end",
        "let module M = Make (Float) in M.f nan",
    ),
    "a function of at_exit raises": ("let f () = at_exit (fun () -> raise Exit); exit 0", "f ()"),
    "a supplied exception is another name": (
        "exception E of (int -> int) module Make (K : sig exception X of (int -> int) end) = struct "
        "let f () = try raise (E (fun x -> 1 / x)) with K.X g -> g 0 | E _ -> 0 end",
        "let module M = Make (struct exception X = E end) in M.f ()",
    ),
    "a supplied exception shares an inline record": (
        "exception E of { mutable n : int } module Make (K : sig exception X of { mutable n : int } end) = struct "
        "let f () = let e = E { n = 1 } in (match e with K.X r -> r.n <- 0 | _ -> ()); "
        "match e with E r -> 1 / r.n | _ -> 0 end",
        "let module M = Make (struct exception X = E end) in M.f ()",
    ),
    "a partial application breaks an invariant": (
        sealed("val g : t -> unit -> unit", "let g t = t.i <- 5; fun () -> t.i <- 0"),
        "let t = M.make () in let _ = M.g t in M.get t",
    ),
    "a closure writes through its sibling": (
        sealed(
            "val g : t -> (int -> unit) option",
            "let g t = let rec p n = q n and q n = if n > 0 then p (n - 1) else t.i <- 5 in Some p",
        ),
        "let t = M.make () in Option.get (M.g t) 0; M.get t",
    ),
    "an export has a wider type inside": (
        sealed(
            "val set : t -> [ `A ] -> unit val g : t -> unit",
            "let set t = function `A -> t.i <- 0 | `B -> t.i <- 5 let g t = set t `B",
        ),
        "let t = M.make () in M.g t; M.get t",
    ),
}


def fails(tmp_path, text, client):
    (path := tmp_path / "client.ml").write_text(f"{text}\nlet () = ignore ({client})")
    return "Exception:" in subprocess.run(["ocaml", "-w", "-a", path], capture_output=True, text=True).stderr


@pytest.mark.parametrize(("text", "client"), FAILING.values(), ids=FAILING)
def test_what_ocaml_shows_to_fail_stays_open(tmp_path, text, client):
    assert fails(tmp_path, text, client)
    assert Run(tmp_path, text).open() & {"f", "Make.f", "M.get"}


def test_a_site_after_code_that_is_not_read_is_not_proved(tmp_path):
    text = "let g () = (object method m = 1 end)#m let f a = let i = g () in a.(i) + 1"
    assert not Run(tmp_path, text).standings()["f"].proved


def test_no_handler_takes_undefined_behaviour_in_an_unknown_function(tmp_path):
    text = "let r = ref (fun (a : int array) -> Array.unsafe_get a 9) let f a = try !r a with _ -> 0"
    assert "f" in Run(tmp_path, text).open()


def test_a_function_that_is_not_inlined_may_return_what_a_record_owns(tmp_path, monkeypatch):
    monkeypatch.setattr(calls, "LEVELS", [(0, 4_000)] * 4)
    text = sealed(
        "val f : t -> unit",
        "let data t = t.a let f t = let d = data t in d.(0) <- 5; let v = t.a.(0) in d.(0) <- 0; assert (v < 2)",
    )
    assert fails(tmp_path, text, "M.f (M.make ())")
    run = Run(tmp_path, text)
    assert "Assert_failure" in [site.exception for site in run.standings()["M.f"].open]


@pytest.mark.parametrize(
    ("text", "client"),
    [
        ("let f a b = for _ = a to b do () done; assert (b + 1 > b)", "f max_int max_int"),
        (
            "let f a b n = if b > 0L && Int64.div a b > 0x4000000000000000L then assert (n + 1 > n)",
            "f Int64.max_int 1L max_int",
        ),
        (
            "let f n = try ignore (Bytes.create (max n 0)) with Invalid_argument _ -> assert false",
            "f max_int",
        ),
    ],
    ids=["the end of a loop", "a wide quotient", "a size beyond the limit"],
)
def test_a_proof_does_not_cover_an_overflow_that_fails(tmp_path, text, client):
    assert fails(tmp_path, text, client)
    standing = Run(tmp_path, text).standings(efforts=(0, 1, 5))["f"]
    assert not standing.open and not standing.covers_overflow
