"""What escapes in the real OCaml is a site, also when the analysis has no effort to spare."""

import subprocess

import pytest

from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import Source
from hflz_ocaml.audit import escapes
from hflz_ocaml.audit.verdicts.sites import SEALED_VALUES
from hflz_ocaml.audit.verdicts.subject import read_subject

pytestmark = pytest.mark.needs("ocamlc")

# A library with a function `f`, `P.f` or `Make.f`, and a client in which that fails.
CASES = {
    "exception_with_abstract_value": (
        """module P : sig type t exception E of t val make : int -> unit val f : t -> int end = struct type t =
        unit -> int exception E of t let make n = raise (E (fun () -> 1 / n)) let f p = p () end""",
        "try P.make 0; 0 with P.E p -> P.f p",
    ),
    "package_with_abstract_value": (
        """module P : sig type t module type S = sig val x : t end val make : int -> (module S) val f : t -> int
        end = struct type t = unit -> int module type S = sig val x : t end let make n = (module struct let x ()
        = 1 / n end : S) let f p = p () end""",
        "let (module M) = P.make 0 in P.f M.x",
    ),
    "field_with_abstract_value": (
        """module I = struct type t = unit -> int type r = {p : t} let make n = {p = fun () -> 1 / n} let f p = p
        () end module P : sig type t type r = {p : t} val make : int -> r val f : t -> int end = I""",
        "P.f (P.make 0).p",
    ),
    "abstract_value_given_to_a_functors_argument": (
        """module P : sig type t module F (K : sig val k : t -> unit end) : sig val go : unit -> unit end
        val f : t -> unit end = struct type t = unit -> unit let f p = p ()
        module F (K : sig val k : t -> unit end) = struct let go () = K.k (fun () -> raise Exit) end end""",
        "let module M = P.F (struct let k = P.f end) in M.go ()",
    ),
    "private_abbreviation": (
        """module P : sig type t = private unit -> int val f : int -> t end = struct type t = unit -> int let f n
        () = 1 / n end""",
        "(P.f 0 :> unit -> int) ()",
    ),
    "exception_in_the_clients_record": (
        """type t = { mutable e : exn option } let f t x = (try ignore (1 / x) with e -> t.e <- Some e); match t.e
        with Some e -> raise e | None -> ()""",
        "f {e = None} 0",
    ),
    "closure_in_a_functor_arguments_table": (
        """module Make (H : Hashtbl.S) = struct open struct let t = H.create 1 end let add k = H.add t k (fun x ->
        1 / x) let f k = H.find t k 0 end""",
        """let module M = Make (Hashtbl.Make (struct type t = int let equal = (=) let hash x = x end)) in M.add 1;
        M.f 1""",
    ),
    "two_applications_of_a_functor": (
        """module Make (K : sig end) : sig type t val make : unit -> t val f : t -> int end = struct exception E
        type t = T of (unit -> int) let make () = T (fun () -> raise E) let f (T p) = try p () with E -> 0 end""",
        "let module A = Make (Int) in let module B = Make (Int) in B.f (A.make ())",
    ),
    "supplied_exception_as_alias": (
        """exception E of (int -> int) module Make (K : sig exception X of (int -> int) end) = struct let f () =
        try raise (E (fun x -> 1 / x)) with K.X g -> g 0 | E _ -> 0 end""",
        "let module M = Make (struct exception X = E end) in M.f ()",
    ),
    "at_exit": (
        "let f () = at_exit (fun () -> raise Exit); exit 0",
        "f ()",
    ),
    "formatters_compared": (
        "let f (a : Format.formatter) b = a = b",
        "f Format.std_formatter Format.err_formatter",
    ),
    "scanners_compared": (
        "let f (a : Scanf.Scanning.in_channel) = a = Scanf.Scanning.stdin",
        "f Scanf.Scanning.stdin",
    ),
    "local_exception_of_inner_call": (
        "let rec f n = let exception E in if n = 0 then raise E else try f (n - 1) with E -> 0",
        "f 1",
    ),
    "local_exception_passed_down": (
        """open struct let rec g n k = let exception E in (try k () with E -> ()); if n > 0 then g (n - 1) (fun ()
        -> raise E) end let f () = g 1 ignore""",
        "f ()",
    ),
    "local_exception_stored": (
        """open struct let r = ref ignore end let f () = let exception E in (try !r () with E -> ()); r := (fun ()
        -> raise E)""",
        "f (); f ()",
    ),
    "local_exception_returned": (
        """open struct let mk () = let exception E in (fun () -> raise E), (fun k -> try k () with E -> ()) end let
        f () = snd (mk ()) (fst (mk ()))""",
        "f ()",
    ),
    "lazy_forces_itself": (
        "let f () = let rec l = lazy (Lazy.force l + 1) in Lazy.force l",
        "f ()",
    ),
    "lazy_forced_by_callback": (
        "let hook = ref ignore open struct let l = lazy (!hook ()) end let f () = Lazy.force l",
        "hook := f; f ()",
    ),
    "lazy_left_running": (
        """let f () = let l = lazy (raise Exit) in (try Lazy.force_val l with Exit -> ()); try Lazy.force l with
        Exit -> ()""",
        "f ()",
    ),
    "finally_fails": (
        "let f x = Fun.protect ~finally:(fun () -> ignore (1 / x)) (fun () -> 1)",
        "f 0",
    ),
    "ordering_raises": (
        """module S = Set.Make (struct type t = int let compare a b = 1 / (a - b) end) let f x = S.mem x
        (S.singleton 0)""",
        "f 0",
    ),
    "functional_keys": (
        """let f () = let t = Hashtbl.create 1 in let k n = fun x -> x + n in let l =
        [1;2;3;4;5;6;7;8;9;10;11;12;13;14] in Hashtbl.add t (l, [[[[k 1]]]]) 1; Hashtbl.mem t (l, [[[[k 2]]]])""",
        "f ()",
    ),
    "weak_arrays_are_compared": ("let f () = Weak.create 1 = Weak.create 1", "f ()"),
    "ephemerons_are_compared": ("let f () = compare (Obj.Ephemeron.create 1) (Obj.Ephemeron.create 1)", "f ()"),
    "callback_comes_back_from_a_package": (
        """module P : sig type t module type S = sig val v : t end val mk : (unit -> unit) -> (module S)
        val f : t -> unit end = struct type t = unit -> unit module type S = sig val v : t end
        let mk g = (module struct let v = g end : S) let f t = try t () with _ -> failwith "" end""",
        "let module M = (val P.mk (fun () -> raise Exit)) in P.f M.v",
    ),
    "closure_leaves_in_the_exception_of_an_argument": (
        """module P : sig type t val f : t -> unit
        module F (X : sig exception E of t end) : sig val g : unit -> unit end end = struct
        type t = unit -> unit let f t = t ()
        module F (X : sig exception E of t end) = struct let g () = raise (X.E (fun () -> failwith "")) end end""",
        "let module X = struct exception E of P.t end in let module M = P.F (X) in try M.g () with X.E t -> P.f t",
    ),
    "closure_that_a_class_puts_into_a_record": (
        """open struct type t = { mutable h : unit -> unit } let t = { h = ignore } end
        class c = object method m = t.h <- (fun () -> raise Exit) end let f () = try t.h () with _ -> failwith "" """,
        "(new c)#m; f ()",
    ),
    "recursive_value": (
        "let f x = let rec t = (g, 1) and g y = 1 / y in fst t x",
        "f 0",
    ),
    "closure_in_table": (
        """let f x = let t = Hashtbl.create 1 in Hashtbl.add t 0 succ; Hashtbl.filter_map_inplace (fun _ _ -> Some
        (fun y -> 1 / y)) t; Hashtbl.iter (fun _ g -> ignore (g x)) (Hashtbl.copy t)""",
        "f 0",
    ),
}


def raised_in_ocaml(library, client):
    script = f"{library};; try ignore ({client}) with e -> print_string (Printexc.exn_slot_name e)"
    command = ["ocaml", "-w", "-a", "-stdin"]
    return subprocess.run(command, input=script, text=True, capture_output=True, check=True).stdout


@pytest.mark.parametrize("name", CASES)
def test_a_real_failure_is_a_site(name, monkeypatch):
    library, client = CASES[name]
    real = raised_in_ocaml(library, client).rpartition(".")[2]
    with unlimited():
        subject = read_subject(Source("library.ml", library), "compiler")
        results = [escapes.exposures(subject)]
        monkeypatch.setattr(escapes, "_LEAST_EFFORT", 0)
        monkeypatch.setattr(escapes, "_EFFORT_PER_UNIT", 0)
        results.append(escapes.exposures(subject))
    for found in results:
        exposure = found.get("f") or found.get("P.f") or found["Make.f"]
        assert real in {site.exception.rpartition(".")[2] for site in exposure.sites}


@pytest.mark.parametrize(("shown", "is_spoilt"), [("", False), ("= { mutable act : unit -> unit }", True)])
def test_unread_code_opens_only_the_types_that_its_file_can_see(tmp_path, shown, is_spoilt):
    change = "t.Hook.act <- (fun () -> raise Exit)" if is_spoilt else "ignore t"
    files = {
        "hook.mli": f"type t {shown} val hook : t val f : unit -> unit",
        "hook.ml": "type t = { mutable act : unit -> unit } let hook = { act = ignore } let f () = hook.act ()",
        "other.ml": f"let f = Hook.f let g () = (object method m = let t = Hook.hook in {change} end)#m",
        "client.ml": "let () = Other.g (); Other.f ()",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    subprocess.run(["ocamlc", "-bin-annot", "-w", "-a", *files], cwd=tmp_path, check=True)
    assert bool(subprocess.run([tmp_path / "a.out"], capture_output=True).returncode) == is_spoilt
    for each in tmp_path.glob("client.*"):
        each.unlink()
    with unlimited():
        found = escapes.exposures(read_subject(Source(str(tmp_path), "")))
    assert found["Other.g"].sites and bool(found["Hook.f"].sites) == is_spoilt
    assert is_spoilt or SEALED_VALUES in found["Hook.f"].assumes


@pytest.mark.parametrize("call", ["Hook.set stop", "let module H = Hook in H.set stop"])
def test_unread_code_runs_the_functions_of_a_file_that_is_not_audited(tmp_path, call):
    files = {
        "hook.ml": "let hook = ref ignore let set f = hook := f let run () = !hook ()",
        "other.ml": f"let f () = Hook.run () let g () = let stop () = raise Exit in (object method m = {call} end)#m",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    subprocess.run(["ocamlc", "-bin-annot", "-c", *files], cwd=tmp_path, check=True)
    with unlimited():
        found = escapes.exposures(read_subject(Source(str(tmp_path / "other.cmt"), "")))
    assert next(each for name, each in found.items() if name.endswith("f")).sites
