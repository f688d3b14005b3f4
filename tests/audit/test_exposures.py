"""Which exceptions the flow analysis lets escape from small libraries."""

import pytest

from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import Source
from hflz_ocaml.audit.escapes import exposures
from hflz_ocaml.audit.verdicts.sites import CALLBACKS, FUNCTOR_ARGUMENTS, OPAQUE, TOP_LEVEL, UNDEFINED
from hflz_ocaml.audit.verdicts.subject import read_subject

needs_compiler = pytest.mark.needs("ocamlc")


def exposed(text, reader="embedded"):
    with unlimited():
        return exposures(read_subject(Source("library.ml", text), reader))


def escaping(text, reader="embedded"):
    return {name: {site.exception for site in each.sites} for name, each in exposed(text, reader).items()}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("let f l = try List.assoc 1 l with Not_found -> 0", []),
        ("let f l = try List.assoc 1 l with Not_found when l = [] -> 0", ["Not_found"]),
        ('let f l = try List.hd l with Failure "tl" -> 0', ["Failure"]),
        ("let f x = x / 2 + Array.length (Array.make 3 x)", []),
        ("let f x = 2 / x", ["Division_by_zero"]),
        ('let f x = "0123456789abcdef".[x land 15]', []),
        ('let f x = "0123456789abcdef".[x land 16]', ["Invalid_argument"]),
        ("let f = function true, _ -> 0 | false, n -> n", []),
        ("let f = function Some n -> n", ["Match_failure"]),
        ("let f (a : int array) = Array.unsafe_get a 0", [UNDEFINED]),
        ("let g l = List.map List.hd l let f l = List.map succ l", []),
        ("let twice h x = h (h x) let g x = twice (( / ) 1) x let f x = twice succ x", []),
        ("let r = ref succ let f x = !r x let arm () = r := fun _ -> raise Exit", ["Exit"]),
        ("let f b = let e = if b then Exit else Not_found in raise e", ["Exit", "Not_found"]),
        ("let f x = Some (fun y -> x / y)", ["Division_by_zero"]),
        ("let f (k : (int -> int) -> unit) = try k (fun y -> 1 / y) with _ -> ()", ["Division_by_zero"]),
        ("let f k = try k () with Not_found -> assert false", ["Assert_failure"]),
        ("let f x = try x + 1 with Not_found -> assert false", []),
        ("let f (g : int -> int) = g = succ", ["Invalid_argument"]),
        ("let f x l = List.mem x l", []),
        ("let f l = let exception E in try List.iter (fun x -> if x then raise E) l with E -> ()", []),
        ("let f n = let exception E of int in try for i = 0 to n do raise (E i) done; 0 with E i -> i", []),
        ("let f n = let exception E of int in try raise (E n) with E i when i > 0 -> i", ["E"]),
        ("let rec f n = let exception E in if n = 0 then raise E else try f (n - 1) with E -> 0", ["E"]),
        ("let table = lazy (Array.make 3 0) let f () = Lazy.force table", []),
        ("let f g = Lazy.force (lazy (g () + 1))", []),
        ("let f name = let c = open_in name in Fun.protect ~finally:(fun () -> close_in c) (fun () -> 1)", []),
        ("let f finally = Fun.protect ~finally (fun () -> 1)", []),
    ],
)
def test_what_escapes(text, expected):
    assert escaping(text)["f"] == set(expected)


def test_an_exception_that_is_raised_again_keeps_its_site():
    text = "let f x = try 1 / x with e -> print_newline (); raise e"
    assert [site.at for site in exposed(text)["f"].sites] == [text.index("1 / x")]


def test_only_the_projects_own_raise_is_deliberate():
    found = exposed('let own () = failwith "no" let other l = List.hd l')
    assert [cause.is_deliberate for name in ("own", "other") for cause in found[name].sites.values()] == [True, False]


def test_a_caught_failure_is_a_check_and_a_callback_is_an_assumption():
    found = exposed("let f k x = k (try 1 / x with Division_by_zero -> 0)")["f"]
    assert (found.sites, found.checks, found.assumes) == ({}, 1, [CALLBACKS])


def test_forcing_the_librarys_own_lazy_value_assumes_nothing():
    assert exposed("let table = lazy (Array.make 3 0) let f () = Lazy.force table")["f"].assumes == []


def test_the_top_level_is_listed_only_with_a_site():
    assert TOP_LEVEL not in escaping("let n = 3 let f () = n")
    assert escaping("let n = List.hd [] + 1 let f () = n")[TOP_LEVEL] == {"Failure"}


@needs_compiler
def test_a_closure_in_an_abstract_type_counts_for_its_caller():
    text = """module P : sig type t val make : int -> t val run : t -> int end = struct
      type t = unit -> int let make n () = 1 / n let run p = p () end"""
    assert escaping(text, "compiler") == {"P.make": set(), "P.run": {"Division_by_zero"}}


@needs_compiler
def test_a_functor_is_applied_once_to_an_unknown_argument():
    text = """module Make (K : Map.OrderedType) = struct
      module M = Map.Make (K) let get k m : int = M.find k m end
    module Again = Make"""
    ((name, found),) = exposed(text, "compiler").items()
    assert (name, [site.exception for site in found.sites]) == ("Make.get", ["Not_found"])
    assert FUNCTOR_ARGUMENTS in found.assumes


@needs_compiler
def test_a_functor_catches_its_own_exception():
    text = "module Make (K : sig end) = struct exception E let g () = raise E let f () = try g () with E -> () end"
    assert escaping(text, "compiler") == {"Make.g": {"Make.E"}, "Make.f": set()}


@needs_compiler
def test_a_recursive_module_that_only_names_itself_is_opaque():
    text = "module rec A : sig val g : int -> int end = struct let g = A.g end let f x = A.g x"
    assert escaping(text, "compiler")["f"] == {OPAQUE}


@needs_compiler
def test_an_abstract_value_may_come_from_an_object():
    text = """module P : sig type t val make : unit -> < get : t > val run : t -> int end = struct
      type t = unit -> int let make () = object method get () = raise Exit end let run p = p () end"""
    assert escaping(text, "compiler")["P.run"] == {OPAQUE}


@needs_compiler
@pytest.mark.parametrize(("start", "prefix"), [("include", ""), ("module M =", "M."), ("module M : S =", "M.")])
def test_the_functions_of_an_unpacked_module_are_listed(start, prefix):
    text = f"""module type S = sig val f : int -> int val g : int -> int end
    {start} (val (module struct let f x = 1 / x let g x = x end : S))"""
    assert escaping(text, "compiler") == {f"{prefix}f": {"Division_by_zero"}, f"{prefix}g": set()}


@needs_compiler
def test_opaque_code_costs_only_the_functions_that_depend_on_it():
    text = """let hook = ref succ
    let arm () = (object method go = hook := fun _ -> assert false end)#go
    let run x = !hook x let apart x = x + 1 let hook = ()"""
    assert escaping(text, "compiler") == {"arm": {OPAQUE}, "run": {OPAQUE}, "apart": set()}
