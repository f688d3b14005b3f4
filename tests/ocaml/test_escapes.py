"""What callers can reach other than by calling the exported functions, and what a proof says that it leaves out."""

import pytest

import hflz
from ocaml.oracles import needs_ocaml
from ocaml.support import load

pytestmark = needs_ocaml


def _sealed(shown: str, defined: str | None = None) -> str:
    """The only exported function that makes a `t` is `good`."""
    return f"""module M : sig type t val good : t val get : t -> int {shown} end = struct
  type t = int let good = 1 let get x = x {defined or shown} end
let main x = assert (M.get x = 1)"""


def _proves(text: str, file, reader: str = "compiler") -> bool:
    return hflz.verify(file(text, "p.ml"), reader=reader, backend="chc:spacer-global").verdict == "safe"


_FOR_BOTH_READERS = [
    "module T : sig type t = private L | N of int * t val top : t end = struct\n"
    "type t = L | N of int * t let top = N (1, N (0, L)) end\n"
    "let main (x : T.t) = match x with T.N (n, _) -> assert (n = 1) | T.L -> ()",
    "module S : sig type 'a t val empty : 'a t val cons : 'a -> 'a t -> 'a t val length : 'a t -> int end = struct\n"
    "include List type 'a t = 'a list let empty = [] end\nlet main (s : int S.t) = assert (S.length s = 0)",
]
_FAILING_FOR_SOME_CALLER = [
    "type _ e = I : int -> int e\nlet one = I 1\nlet main (I n : int e) = assert (n = 1)",
    "type r = { id : 'a. 'a -> 'a; n : int }\nlet one = { id = Fun.id; n = 1 }\nlet main x = assert (x.n = 1)",
    "type t = .. type t += A\nlet a = A\nlet main = function A -> () | _ -> assert false",
    _sealed("exception E of t val fail : unit -> unit", "exception E of t let fail () = raise (E 0)"),
    _sealed("type p = private { v : t } val p : p", "type p = { v : t } let p = { v = 0 }"),
    _sealed("type p = private t list val p : p", "type p = t list let p = [0]"),
    _sealed("module F () : sig val bad : t end", "module F () = struct let bad = 0 end"),
    _sealed(
        "module type S = sig val bad : t end val m : (module S)",
        "module type S = sig val bad : t end let m = (module struct let bad = 0 end : S)",
    ),
    _sealed("class c : object method bad : t end", "class c = object method bad = 0 end"),
    _sealed("val make : unit -> < bad : t >", "let make () = object method bad = 0 end"),
    _sealed('external make : int -> t = "%identity"'),
    _sealed("module S : Set.S with type elt = t val s : S.t", "module S = Set.Make (Int) let s = S.singleton 0"),
    _sealed("type _ proof = Equal : t proof"),
    _sealed("val with_bad : (t -> 'a) -> 'a", "let with_bad f = f 0"),
    "include (struct type t = int let good = 1 let get x = x exception E of t let fail () = raise (E 0) end : sig\n"
    "type t val good : t val get : t -> int exception E of t val fail : unit -> unit end)\n"
    "let main x = assert (get x = 1)",
    "module M : sig type +'a t val a : [`A] t val b : [`A | `B] t val get : 'a t -> int end = struct\n"
    "type 'a t = int let a = 0 let b = 1 let get x = x end\nlet main (x : [`A | `B] M.t) = assert (M.get x = 1)",
    "module M : sig type 'a t val any : 'a t val b : bool t val get : 'a t -> int end = struct\n"
    "type 'a t = int let any = 1 let b = 0 let get x = x end\nlet main x = assert (M.get x = 1)",
    *_FOR_BOTH_READERS,
]


@pytest.mark.parametrize("text", _FAILING_FOR_SOME_CALLER)
def test_a_proof_covers_each_value_that_a_caller_can_get(text: str, file):
    assert not _proves(text, file)


@pytest.mark.parametrize("text", _FOR_BOTH_READERS)
def test_so_it_does_with_the_embedded_reader(text: str, file):
    assert not _proves(text, file, "embedded")


def test_what_cannot_hold_an_abstract_value_keeps_its_invariant(file):
    shown = "exception E of string val pp : Format.formatter -> t -> unit val check : t -> [> `Msg of string ]"
    assert _proves(_sealed(shown, 'exception E of string let pp _ _ = () let check _ = `Msg ""'), file)


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("module M = struct class c = object method m x = assert x end end", "objects: M.c"),
        ("let make () = Some (fun x -> assert x)", "inside the result of make"),
        ("let make x = lazy (assert x)", "inside the result of make"),
        ("module type S = sig val f : bool -> unit end let m = (module struct let f x = assert x end : S)", "inside m"),
        ("module F (X : sig end) = X module M = F (struct let f x = assert x end)", "them: f"),
    ],
)
def test_a_proof_names_the_code_that_it_leaves_out(text: str, ending: str):
    (line,) = [each for each in load(text, reader="compiler").report(True, None) if each.startswith("not covered")]
    assert line.endswith(ending)


_LAZY = "let () = assert (Lazy.is_val (lazy max_int) && Lazy.is_val (lazy []) && not (Lazy.is_val (lazy [1])))"
_TAG = "let () = assert (not (Lazy.is_val (lazy `A)))"
_EXTERNAL = """module type S = sig external both : bool -> bool -> bool = "%sequand" end
let f (module X : S) = X.both false (assert false)
let _ = f (module struct external both : bool -> bool -> bool = "%sequand" end)"""


@pytest.mark.parametrize(
    ("text", "reader"), [(_LAZY, "compiler"), (_LAZY, "embedded"), (_TAG, "compiler"), (_EXTERNAL, "compiler")]
)
def test_what_ocaml_does_not_evaluate(text: str, reader: str, file):
    assert hflz.verify(file(text, "p.ml"), reader=reader).verdict == "safe"


def test_a_change_through_obj_is_not_skipped(file):
    text = "let p = (1, 2)\nlet () = Obj.set_field (Obj.repr p) 0 (Obj.repr 5)\nlet () = assert (fst p = 1)"
    assert not _proves(text, file)
