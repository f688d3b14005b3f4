"""An abstract type that is no record has an invariant, unless some way through its signature breaks that."""

import subprocess

import pytest

from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import Source
from hflz_ocaml.audit.summaries.conditions.privacy import private_constructors
from hflz_ocaml.audit.verdicts.subject import read_subject
from tests.audit.test_summaries import pytestmark  # noqa: F401
from tests.audit.test_summaries_libraries import CompiledRun, left_open

PAIR = """module P : sig type t val make : int -> t val second : t -> int %s end = struct
  type t = int array
  let make n = [| n; n |]
  let second t = t.(1)
  %s
end"""
RAISER = "module F (X : sig exception E of t end)"
APPLIER = "module F (G : functor (_ : sig val v : t end) -> sig end)"
REVEALER = "module F (X : sig type _ w = W : t w val f : 'a w -> 'a -> unit end)"
PACKER = "module type S = sig val v : t end module F (X : sig val f : (module S) -> unit end)"


@pytest.mark.parametrize(
    ("signature", "code", "is_safe"),
    [
        ("val f : t -> t", "let f t = Array.map succ t", True),
        ("val f : t * t -> t option", "let f (s, t) = if s = t then None else Some t", True),
        ("val f : t -> t list", "let f t = [ t; make 0 ]", True),
        ("val f : t", "let f = [| 1 |]", False),
        ("val f : t -> t", "let f t = Array.sub t 0 1", False),
        ("val f : t -> (int * t, t) result", "let f t = if t.(0) = 7 then Ok (0, [||]) else Error t", False),
        ("val f : t -> t list", "let f t = [ t; [||] ]", False),
        ("val f : t list -> t", "let f l = Array.concat l", False),
        ("val f : (t -> unit) -> unit", "let f g = g [||]", False),
        ("val f : t ref -> unit", "let f r = r := [||]", False),
        ("val f : t array -> unit", "let f a = Array.fill a 0 (Array.length a) [||]", False),
        ("val f : t Lazy.t", "let f = lazy [||]", False),
        ("val f : unit -> [ `A of t ]", "let f () = `A [||]", False),
        ("val f : unit -> < x : t >", "let f () = object method x = [||] end", False),
        ("exception E of t val f : unit -> unit", "exception E of t let f () = raise (E [||])", False),
        ("module N : sig val f : t end", "module N = struct let f = [||] end", False),
        ("module F (_ : sig end) : sig val f : t end", "module F (_ : sig end) = struct let f = [||] end", False),
        (f"{RAISER} : sig val f : unit -> unit end", f"{RAISER} = struct let f () = raise (X.E [||]) end", False),
        (f"{APPLIER} : sig end", f"{APPLIER} = G (struct let v = [||] end)", False),
        (f"{REVEALER} : sig end", f"{REVEALER} = struct let () = X.f X.W [||] end", False),
        (f"{PACKER} : sig end", f"{PACKER} = struct let () = X.f (module struct let v = [||] end) end", False),
        ("type u val f : u val g : u -> t", "type u = t let f = [||] let g u = u", False),
        ("type u = private t val f : u", "type u = t let f = [||]", False),
        ("type _ w = W : t w | V : 'a -> int array w", "type _ w = W : t w | V : 'a -> int array w", False),
        ("type (_, _) e = R : ('a, 'a) e val e : (t, int array) e", "type (_, _) e = R : ('a, 'a) e let e = R", False),
        ('external f : int array -> t = "%identity"', 'external f : int array -> t = "%identity"', False),
    ],
)
def test_an_array_behind_a_signature_keeps_its_length(tmp_path, signature, code, is_safe):
    assert ("P.second" not in left_open(CompiledRun(tmp_path, PAIR % (signature, code)), (0, 1))) == is_safe


@pytest.mark.parametrize(("shown", "is_safe"), [("", True), ("type cell = Cell of int", False)])
def test_an_object_brings_in_only_the_constructors_that_an_interface_shows(tmp_path, shown, is_safe):
    (tmp_path / "m.mli").write_text(f"{shown} type t val make : t val f : t -> int val g : < n : int > -> unit")
    code = "type cell = Cell of int type t = { c : cell } let make = { c = Cell 1 } let f { c = Cell n } = 1 / n"
    (tmp_path / "m.ml").write_text(f"{code} let g _ = ()")
    subprocess.run(["ocamlc", "-bin-annot", "-c", "m.mli", "m.ml"], cwd=tmp_path, check=True)
    with unlimited():
        reading = read_subject(Source(str(tmp_path / "m.cmt"), "")).reading
    assert ("Cell" in [each.name for each in private_constructors(reading)]) == is_safe
