"""Sequences, checks of all elements, lazy tables and whole files: each is proved, unless the real OCaml fails."""

import pytest

from hflz_ocaml.audit.verdicts.sites import SEALED_VALUES, STEADY_FILES
from tests.audit.test_summaries import pytestmark  # noqa: F401
from tests.audit.test_summaries_libraries import CompiledRun
from tests.audit.test_summaries_unsafe import fails

VECTOR = """module M : sig type t val make : unit -> t val f : %s val get : t -> int end = struct
  type t = { a : int array; mutable n : int %s }
  let make () = { a = [| 1 |]; n = 1 %s }
  let get t = if t.n > 0 then t.a.(t.n - 1) else 0
  %s
end"""
ITEMS = "let rec from t i () = if i %s t.n then Seq.Cons (t.a.(i), from t (i + 1)) else Seq.Nil "
SEQ, DRAIN = "t -> int Seq.t", "Seq.iter ignore (M.f (M.make ()))"
VALID = "let ok a i = i >= 0 && i < Array.length a "
USE = "List.iter (fun i -> a.(i) <- 0) l"
PAD = """let f l = let n = List.fold_left (fun n s -> %s) 0 l in
  List.map (fun s -> String.make (n - String.length s) ' ') l"""
STOP = "let f p s = let exception Stop of int in try String.iteri (fun i c -> %s) s; s with Stop i -> String.sub s 0 i"
ESCAPE = """let f (s : string) = let n = ref 0 in
  for i = 0 to String.length s - 1 do n := !n + (match s.[i] with '<' -> %s | _ -> 1) done;
  let b = Bytes.create (max !n 0) and p = ref 0 in %s
  for i = 0 to String.length s - 1 do
    match s.[i] with %s -> Bytes.blit_string "&lt;" 0 b !p 4; p := !p + 4 | c -> Bytes.set b !p c; incr p
  done;
  Bytes.unsafe_to_string b"""
HOOK = """open struct module A = struct
  let hook = ref ignore let set () = hook := (fun () -> raise Exit) let ( let* ) () k = set (); k () end end
  let g () = (object method m = %s end)#m let f () = !A.hook ()"""
OPENED = "let f name = let ic = open_in_bin name in let n = in_channel_length ic in "


def vector(signature, code, field="", value=""):
    return VECTOR % (signature, field, value, code)


SAFE = {
    "a sequence over state": vector(SEQ, ITEMS % "<" + "let f t = from t 0"),
    "a closure for a callback": vector("t -> ((unit -> int) -> int) -> int", "let f t k = k (fun () -> get t)"),
    "for_all": f"{VALID} let f a l = if List.for_all (ok a) l then {USE}",
    "exists": f"{VALID} let f a l = if not (List.exists (fun i -> not (ok a i)) l) then {USE}",
    "iter": f"{VALID} let f a l = try List.iter (fun i -> if not (ok a i) then raise Exit) l; {USE} with Exit -> ()",
    "rows": "let f m = if Array.for_all (fun r -> Array.length r > 1) m then Array.map (fun r -> r.(1)) m else [||]",
    "a lazy table": "open struct let t = lazy (Array.make 4 0) end let f i = (Lazy.force t).(i land 3)",
    "a setting": "open struct let size = ref 4 end let f () = Bytes.create !size open struct let g () = object end end",
    "a maximum": PAD % "max n (String.length s)",
    "a local exception": STOP % "if p c then raise (Stop i)",
    "counting and filling": ESCAPE % (4, "", "'<'"),
    "a whole file": OPENED + "Fun.protect ~finally:(fun () -> close_in ic) (fun () -> really_input_string ic n)",
}
FAILING = {
    "one item too many": (vector(SEQ, ITEMS % "<=" + "let f t = from t 0"), DRAIN),
    "a sequence in the middle of an update": (
        vector(SEQ, ITEMS % "<" + "let f t = t.n <- 2; Seq.iter ignore (from t 0); t.n <- 1; Seq.empty"),
        DRAIN,
    ),
    "a kept closure in the middle of an update": (
        vector(
            "t -> int",
            "let f t = let rec last g n = if n > 0 then last (fun () -> get t) (n - 1) else g in"
            " let g = last (fun () -> 0) 1 in t.n <- 2; let x = g () in t.n <- 1; x",
        ),
        "M.f (M.make ())",
    ),
    "a closure from a record": (
        vector("t -> (unit -> int) list", "let f t = [ t.k ]", "; k : unit -> int", "; k = (fun () -> [||].(0))"),
        "List.hd (M.f (M.make ())) ()",
    ),
    "a closure from the top level": (
        vector("unit -> (int -> int) list", "let r = ref succ let get t = r := ( / ) 1; get t let f () = [ !r ]"),
        "ignore (M.get (M.make ())); List.hd (M.f ()) 0",
    ),
    "a closure from a GADT": (
        """module M : sig type 'a t val make : (int -> int) t val f : 'a t -> int end = struct
        type _ kind = Fn : (int -> int) kind type 'a t = { kind : 'a kind; v : 'a }
        let make = { kind = Fn; v = (fun n -> 1 / n) }
        let f (type a) (t : a t) : int = match t.kind with Fn -> t.v 0 end""",
        "M.f M.make",
    ),
    "a sequence that raises in an update": (
        vector(
            "t -> int Seq.t",
            "let rec from t i () = t.n <- 2; if i > 0 then raise Exit; t.n <- 1; Seq.Cons (i, from t 1) "
            "let f t = let first = try from t 0 () with Exit -> t.n <- 1; Seq.Nil in fun () -> first",
        ),
        "let t = M.make () in (try Seq.iter ignore (M.f t) with Exit -> ()); M.get t",
    ),
    "exists for for_all": (f"{VALID} let f a l = if List.exists (ok a) l then {USE}", "f [| 0 |] [ 0; 1 ]"),
    "the other branch": (f"{VALID} let f a l = if not (List.for_all (ok a) l) then {USE}", "f [||] [ 0 ]"),
    "no element": (
        "let f n l = if List.for_all (fun i -> n > 0 && i > 0) l then List.hd (0 :: l) / n else 0",
        "f 0 []",
    ),
    "only the tail": (
        f"{VALID} let f a l = match l with _ :: rest when List.for_all (ok a) rest -> {USE} | _ -> ()",
        "f [||] [ 0 ]",
    ),
    "an element changes": (
        "let f a = if Array.for_all (fun x -> a.(0) <- 0; x > 0) a then Array.iter (fun x -> ignore (1 / x)) a",
        "f [| 1 |]",
    ),
    "a field changes": (
        "let f l = if List.for_all (fun r -> decr r; !r > 0) l then List.iter (fun r -> ignore (1 / (!r - 1))) l",
        "f [ ref 2 ]",
    ),
    "a lazy table of a size that changes": (
        "let n = ref 4 open struct let t = lazy (Array.make (!n land 7) 0) end "
        "let g () = ignore (Lazy.force t) let f () = n := 4; (Lazy.force t).(3)",
        "n := 1; g (); f ()",
    ),
    "two lazy values with one function": (
        "let n = ref 0 open struct let mk () = incr n; !n + 0 let a = Lazy.from_fun mk let b = Lazy.from_fun mk end "
        "let f () = assert (Lazy.force a + 0 = Lazy.force b)",
        "f ()",
    ),
    "the address of a lazy value": ("let f (x : int lazy_t) = assert (lazy 1 != x)", "f (lazy 1)"),
    "a setting of the library": ("let f () = assert (not !Sys.interactive)", "Sys.interactive := true; f ()"),
    "a size that would fail on a changed string": (
        """let f (s : string) = let n = ref 0 in try
          for i = 0 to String.length s - 1 do n := !n + (match s.[i] with 'a' -> 1) done;
          Bytes.fill (Bytes.unsafe_of_string s) 0 (String.length s) 'b';
          for i = 0 to String.length s - 1 do if s.[i] <> 'a' then raise Exit done with Match_failure _ -> ()""",
        "f (String.make 1 'a')",
    ),
    "a setting that changes": (
        "open struct let size = ref 4 end let f () = Bytes.create !size let g () = let r = size in r := -1",
        "g (); f ()",
    ),
    "a setting that an object changes": (
        "open struct let size = ref 4 end let f () = Bytes.create !size "
        "let g () = (object method m = size := -1 end)#m",
        "g (); f ()",
    ),
    "a setting in a module that an object hands out": (
        "open struct module A = struct let size = ref 4 end end module type S = sig val size : int ref end "
        "let g () = (object method m = (module A : S) end)#m let f () = Bytes.create !A.size",
        "let module B = (val g ()) in B.size := -1; f ()",
    ),
    "a hook that an object sets through an alias": (HOOK % "let module B = A in B.set ()", "g (); f ()"),
    "a hook that an object sets with an operator": (HOOK % "let open A in let* _ = () in ()", "g (); f ()"),
    "a hook that an object sets through an unpacked module": (
        HOOK.replace(
            "end end", "end module type S = sig val set : unit -> unit end module B = (val (module A : S)) end"
        )
        % "B.set ()",
        "g (); f ()",
    ),
    "a hook that an object sets through a recursive module": (
        """open struct let hook = ref ignore
          module rec A : sig val g : unit -> unit end = struct let g () = (object method m = B.set () end)#m end
          and B : sig val set : unit -> unit end = struct let set () = hook := (fun () -> raise Exit) end end
        let g = A.g let f () = !hook ()""",
        "g (); f ()",
    ),
    "a kept closure in two stages": (
        vector("t -> int", "let f t = t.k 0", "; k : int -> int", "; k = (fun a -> fun b -> a / b) 1"),
        "M.f (M.make ())",
    ),
    "a maximum that falls": (PAD % "max (n - 1) (String.length s)", 'f [ "a"; "" ]'),
    "a maximum of some": (PAD % "if n > 0 then n else max n (String.length s)", 'f [ "a"; "ab" ]'),
    "a minimum": (PAD % "min n (String.length s)", 'f [ "a" ]'),
    "a local exception that gets out": (STOP % "p (Stop (i + 5))", 'f raise "a"'),
    "a local exception from a recursive call": (
        "let f n = let exception E in let rec go n = if n <= 0 then raise E else try go (n - 1) with E -> 1 / 0 in "
        "try go n with E -> 0",
        "f 1",
    ),
    "counting too little": (ESCAPE % (3, "", "'<'"), 'f "<"'),
    "filling more": (ESCAPE % (4, "", "'<' | '>'"), 'f ">"'),
    "counting down": (ESCAPE % ("4 | '-' -> -1", "", "'-' -> () | '<'"), 'f "a-"'),
    "filling from a changed string": (
        ESCAPE % (4, "Bytes.fill (Bytes.unsafe_of_string s) 0 (String.length s) '<';", "'<'"),
        "f (String.make 1 'a')",
    ),
    "a second read": (OPENED + "ignore (input_char ic); really_input_string ic n", "f __FILE__"),
    "a read in a loop": (OPENED + "for _ = 1 to 2 do ignore (really_input_string ic n) done", "f __FILE__"),
    "a longer read": (OPENED + "really_input_string ic (n + 1)", "f __FILE__"),
}


def left_open(tmp_path, text):
    standings = CompiledRun(tmp_path, text).standings()
    return {name.removeprefix("M."): each.open for name, each in standings.items() if each.open}


@pytest.mark.parametrize("text", SAFE.values(), ids=SAFE)
def test_a_safe_idiom_is_proved(tmp_path, text):
    assert not left_open(tmp_path, text)


@pytest.mark.parametrize(("text", "client"), FAILING.values(), ids=FAILING)
def test_its_failing_twin_is_not(tmp_path, text, client):
    assert fails(tmp_path, text, client)
    assert ("get" if client.endswith("M.get t") else "f") in left_open(tmp_path, text)


def test_a_whole_read_assumes_that_the_file_keeps_its_length(tmp_path):
    assert STEADY_FILES in CompiledRun(tmp_path, SAFE["a whole file"]).exposures["f"].assumes


@pytest.mark.parametrize(
    ("other", "is_assumed"),
    [
        ("let g (t : M.t) = Obj.set_field (Obj.repr t) 1 (Obj.repr 2)", True),
        ("let g () : M.t = Obj.magic ([||], 1)", True),
        ("let g text : M.t = Marshal.from_string text 0", True),
        ('external g : M.t -> unit = "spoil"', True),
        ('external g : int -> unit = "other" let h () = Gc.compact ()', False),
    ],
)
def test_code_that_may_get_round_a_signature_is_assumed_not_to(tmp_path, other, is_assumed):
    found = CompiledRun(tmp_path, vector("int -> int", "let f n = 1 / n") + " " + other).exposures
    assert (SEALED_VALUES in found["M.get"].assumes, found["M.f"].assumes) == (is_assumed, [])
