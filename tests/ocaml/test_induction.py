"""Proofs of programs by induction: what they prove, what they must not, and their certificates, lemmas and hints."""

import json

import pytest

import hflz
from hflz.frontend import Witness
from hflz.frontend.options import FLAG
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.induction.proving import prove
from hflz_chc.queries import ask_z3
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import InputError, Source
from hflz_ocaml.induction.translation.conjectures import translate
from hflz_ocaml.induction.translation.questions import Question
from hflz_ocaml.induction.translation.values import Untranslatable
from ocaml.support import load

SORT = """let rec insert (x : int) = function y :: rest when y < x -> y :: insert x rest | l -> x :: l
let rec sort = function [] -> [] | x :: rest -> insert x (sort rest)
let rec sorted = function x :: (y :: _ as rest) -> x <= y && sorted rest | _ -> true
let main l = assert (sorted (sort l))
"""
TREE = "type t = L | N of t * int * t\n"
LINKED = "type n = { v : int; mutable next : n option }\n"
TERMINATION = {"termination": FLAG}


@pytest.fixture(autouse=True)
def _deep():
    with unlimited():
        yield


def search(goal, name="induction"):
    (found,) = [each for each in goal.searches() if each.name == name]
    return found.run(0)


def proved(text, **options):
    goal = load(text, **options)
    witness = Witness(json.loads(json.dumps(search(goal).data)), holds=True)
    load(text, **options).check_proof(witness, ask_z3)
    return goal, witness


@pytest.mark.parametrize(
    "text",
    [
        SORT,
        "let main (l : (int * int) list) k = if List.mem_assoc k l then List.assoc k l else 0",
        "let main (l : int list) = assert (List.rev (List.rev l) = l)",
        "let rec f n = if n = 1 then 0 else f (3 * n + 1)\nlet main n = assert (f n = f n)",
        "let main l = let r = ref [] in List.iter (fun (x : int) -> r := x :: !r) l; assert (!r = List.rev l)",
        "let main l (x : int) = assert (List.mem x l = try List.find (( = ) x) l = x with Not_found -> false)",
        "module S = Set.Make (Int)\nlet main l x = assert (S.mem x (List.fold_right S.add l S.empty) = List.mem x l)",
        "let main (a : string) b c = assert ((a ^ b) ^ c = a ^ b ^ c)",
    ],
)
def test_proves(text):
    proved(text)


def test_finds_a_failure_and_confirms_it():
    goal = load(
        TREE
        + "let main t (l : bool list) = match t, l with N (N (_, 2, _), _, L), [ true; _ ] -> assert false | _ -> ()"
    )
    witness = search(goal)
    assert not witness.holds
    assert "call: main (N (N (L, 2, L), 0, L)) [true; false]" in goal.report(False, witness)


@pytest.mark.parametrize(
    "text",
    [
        # The equation of `f` has no solution.
        "let rec f x = 1 + f x\nlet main x = if x > 0 then assert (f x = 0) else assert false",
        "let rec f x = not (f x)\nlet main x = assert (x <> 5); assert (f x)",
        "let rec f x = assert (x <> 77); f (x + 1)\nlet main () = f 0",
        "let rec f n = if n = 0 then 0 else 1 + f (n - 1)\nlet main n = assert (n >= 0); ignore (f n)",
        "let rec f () = if Random.bool () then 1 + f () else 0\nlet main () = assert (f () = f ())",
        "let r = ref 0\nlet rec f n = if n <= 0 then !r else (incr r; f (n - 1))\nlet main n = assert (f n = f n)",
        "let main (x : float) = assert (x = x)",
        'let main s = assert (not ("a" < s && s < "b"))',
        'let rec f n = if n > 0 then f (n - 1) else exit 0\nlet main n = assert (compare (failwith "") (f n) = 0)',
        "let main a b = let t = Hashtbl.create 1 in Hashtbl.add t (a + 0) (); Hashtbl.add t b ();\n"
        "  assert (Hashtbl.fold (fun k () _ -> k) t 0 = a)",
        "type r = { id : int; mutable v : int }\n"
        "let rec same n (a : r) b = if n <= 0 then a == b else same (n - 1) a b\n"
        "let main n id = let x = { id; v = 0 } in assert (not (same n x x))",
        "let main (a : int array) = match Array.length a = 0, a with true, [||] -> assert false | _ -> ()",
        'let main c s = match (if c then "" else "a"), (if c then [] else [ \'a\' ]) with\n'
        '  "", [] -> assert (String.length s < 0) | _ -> ()',
        # Native code of OCaml 4.13 goes from left to right here.
        "let main () = let r = ref 0 in ignore (compare (r := 0; 1) (r := 1; 2)); assert (!r = 0)",
    ],
)
def test_never_proves_a_program_that_fails(text):
    assert prove(translate(load(text).program).conjecture, 150) is None


@pytest.mark.parametrize(
    ("text", "obstacle"),
    [
        ("let main a b = a := 1; b := 2; assert (!a = 1)", "share a mutable part"),
        ("let r = ref 0\nlet main a = r := 1; a := 2; assert (!r = 1)", "share a mutable part"),
        ("let main (l : int ref list) = List.iter incr l", "inside data"),
        ("let main (l : float list) = assert (l = l)", "holds floats"),
        (LINKED + "let main n = assert (compare n.next (Some n) <> 0)", "may be cyclic"),
        ("let main l = assert (List.sort (fun _ _ -> 1) l = 1 :: l)", "laws are not known"),
        ("module S = Set.Make (Int)\nlet main () = assert (S.of_list [ 1; 2 ] = S.of_list [ 2; 1 ])", "containers"),
        ("let main () = let q = Queue.create () in Queue.iter (fun _ -> Queue.clear q) q", "container"),
    ],
)
def test_has_no_conjecture(text, obstacle):
    with pytest.raises(Untranslatable, match=obstacle):
        translate(load(text).program)


@pytest.mark.needs("ocaml")
@pytest.mark.parametrize(
    "text",
    [
        "type t += A of int | B\nlet main x = assert (compare (A x) B > 0)",
        "let make () = let module M = struct type t += A end in M.A\nlet main () = assert (make () = make ())",
    ],
)
def test_extensions_do_not_compare_as_constructors_do(text):
    with pytest.raises(Untranslatable, match=r"extensions|exceptions"):
        translate(load("type t = ..\n" + text, reader="compiler").program)


def test_a_walk_through_a_cyclic_argument_need_not_end():
    text = LINKED + "let rec last n = match n.next with None -> n.v | Some m -> last m\nlet main n = last n"
    with pytest.raises(Untranslatable, match="may be cyclic"):
        translate(load(text, **TERMINATION).program, Question(termination=True))


def test_proves_that_a_work_list_ends():
    text = (
        TREE + "let rec go = function [] -> () | L :: w -> go w | N (l, _, r) :: w -> go (l :: r :: w)\n"
        "let main t = go [ t ]"
    )
    goal, witness = proved(text, **TERMINATION)
    assert goal.explain(witness)[1].startswith("  go: ")


@pytest.mark.parametrize(
    "text",
    [
        "let rec f (l : int list) = match l with [] -> () | _ :: rest -> f rest; f l\nlet main l = f l",
        "let rec spin x = spin x\nlet main (l : int list) = ignore (List.map spin l)",
        "let main () = while Random.bool () do () done",
        "let r = ref ignore\nlet main () = r := (fun () -> List.iter (fun _ -> !r ()) [ 1 ]); !r ()",
        "let rec f x = try assert (x > 0) with _ -> f x\nlet main x = f x",
    ],
)
def test_never_proves_that_an_endless_program_ends(text):
    assert prove(translate(load(text, **TERMINATION).program, Question(termination=True)).conjecture, 150) is None


def test_a_proof_is_for_one_program():
    _, witness = proved(SORT)
    with pytest.raises((Rejected, Undecided, InputError)):
        load(SORT.replace("y < x", "y > x")).check_proof(witness, ask_z3)


def test_the_explanation_is_a_file_of_hints():
    goal, witness = proved(SORT)
    lines = goal.explain(witness)
    assert lines[-1].startswith("let lemma (l : int list) = assert (sorted (sort l)")
    hinted = load(SORT)
    assert hinted.take_hints(Source("h.ml", "\n".join(["safe", *goal.report(True, witness), *lines])))
    assert not hinted.warnings
    load(SORT).check_proof(search(hinted), ask_z3)


def test_a_false_lemma_gets_a_warning():
    goal = load(SORT)
    goal.take_hints(
        Source(
            "h.ml", "let rec size = function [] -> 0 | _ :: l -> 1 + size l\nlet lemma l = assert (size (sort l) = 2)"
        )
    )
    assert list(goal.warnings) == ["h.ml:2:1: warning: this lemma does not hold"]
    assert search(goal).holds


def test_an_error_in_a_lemma_has_its_place():
    with pytest.raises(InputError, match=r"h\.ml:2:23: error: .*sortd"):
        load(SORT).take_hints(Source("h.ml", "# A comment.\nlet lemma l = assert (sortd l)"))


def test_a_mixed_proof_needs_both_of_its_parts():
    fill = "let a = Array.make 5 0 in let i = ref 0 in while !i < 5 do a.(!i) <- 1; incr i done; "
    text = SORT.replace("let main l = ", f"let main l = {fill}")
    witness = search(load(text), "mixed")
    load(text).check_proof(witness, ask_z3)
    for other, data in (text.replace("!i < 5", "!i < 6"), witness.data), (text, {**witness.data, "assertions": []}):
        with pytest.raises((Rejected, InputError, LookupError)):
            load(other).check_proof(Witness(data, holds=True), ask_z3)


@pytest.mark.needs("ocaml")
def test_a_certificate_does_not_depend_on_the_reader(tmp_path):
    path = tmp_path / "p.ml"
    path.write_text(
        "module S = Set.Make (Int)\nlet main l x = assert (S.mem x (List.fold_right S.add l S.empty) = List.mem x l)"
    )
    result = hflz.verify(path, backend="induction", reader="compiler", timeout=60)
    assert result.verdict == "safe"
    assert hflz.check(path, result.certificate, reader="embedded").verdict == "accepted"
