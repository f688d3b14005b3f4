"""Maps, sets, hash tables and lazy values: runs against the real library, and the formulas against the runs."""

import re
from random import Random

import pytest

import hflz
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import InputError
from hflz_ocaml.encoding.cycles import without_cycles
from hflz_ocaml.encoding.orderings import Ordering, Orderings
from hflz_ocaml.ir.core import Primitive
from hflz_ocaml.ir.maps import Laws
from hflz_ocaml.ir.traversal import walk
from hflz_ocaml.lowering.monomorphise import monomorphise
from ocaml.compilers import OCaml, each_ocaml
from ocaml.containers import PRELUDE, filled, header, templates
from ocaml.oracles import checked, interpret, run_in_ocaml, truth
from ocaml.support import load

_REPORT = "let () = failwith (string_of_int (List.fold_left (fun sum n -> (31 * sum + n) mod 999999937) 1 !log))"
_SHAPES = {
    "Map": "List.iter (fun m -> ignore (M.for_all (fun k v -> put k; put v; true) !m)) [a; b; c]",
    "Set": "List.iter (fun s -> ignore (M.for_all (fun k -> put k; true) !s)) [a; b; c]",
    "Hashtbl": "List.iter (fun t -> M.iter (fun k v -> put k; put v) !t) [a; b; c]",
}
_PARAMETERS = {
    "A": "first",
    "B": "second",
    "C": "third",
    "K": "key",
    "L": "keys",
    "V": "(key mod 4)",
    "P": "(List.map (fun k -> k, k mod 4) keys)",
}


def _agree(texts: list[str], ocaml: OCaml) -> None:
    for text, real in zip(texts, run_in_ocaml(texts, ocaml), strict=True):
        assert real.outcome.startswith("Failure"), text
        assert interpret(text, ocaml) == real, text


def _long_program(kind: str) -> str:
    """It defines each operation once, and then makes them in a random order on containers that it keeps filling."""
    random, family = Random(kind), kind.split()[0]
    fill = {"Map": "m := M.add k i !m", "Set": "m := M.add k !m", "Hashtbl": "M.add !m k (i mod 4)"}[family]
    cases = [re.sub(r"\b[ABCKVLP]\b", lambda letter: _PARAMETERS[letter[0]], each) for each in templates(kind)]
    lines = [
        header(kind, random, 2),
        f"let fill m l = List.iteri (fun i k -> {fill}) l",
        f"let shapes () = {_SHAPES[family]}",
        *[f"let case{i} first second third key keys = attempt (fun () -> {each})" for i, each in enumerate(cases)],
    ]
    for i in random.sample(range(len(cases)), len(cases)) * 2:
        refill = filled("fill A L; " if random.random() < 0.4 else "", random, 24)
        lines.append(
            f"let () = {refill}{filled(f'case{i} A B C K L', random, 24)}" + "; shapes ()" * (":=" in cases[i])
        )
    return "\n".join([*lines, "let () = shapes ()", _REPORT])


@each_ocaml
def test_operations_agree_with_ocaml(ocaml: OCaml) -> None:
    """Each compiler gets some of the kinds."""
    kinds = {
        (False, False): ["Map logged", "Hashtbl generic"],
        (False, True): ["Set logged", "Map lawless"],
        (True, False): ["Set lawless", "Map coarse"],
        (True, True): ["Hashtbl logged", "Set coarse"],
    }
    _agree([_long_program(kind) for kind in kinds[ocaml.version >= 500, ocaml.native]], ocaml)


_LAZY = """
let traced n = lazy (put n; n)
let failing = lazy (put 1; raise Exit)
let self = ref (lazy 0)
let () = self := lazy (put_bool (Lazy.is_val !self); try Lazy.force !self with Lazy.Undefined -> 7)
let () = put (Lazy.force !self); attempt (fun () -> Lazy.force failing); attempt (fun () -> Lazy.force failing)
let () = let n = 1 in List.iter put_bool (List.map Lazy.is_val [lazy 1; lazy n; lazy (n + 1)])
type stream = Stop | Next of int * stream Lazy.t
let rec from n = Next (n, lazy (put n; if n > 3 then Stop else from (n + 1)))
let rec sum = function
  | Next (a, lazy (Next (b, lazy rest))) when a < 3 -> a * b + sum rest | Next (a, _) -> a | Stop -> 0
let both a b = match a, b with lazy 1, lazy 2 -> 0 | _, lazy x -> x
let first (lazy x) = x
type cached = Waiting of int * int Lazy.t | Done of int | Gone
let either = function Waiting (_, lazy n) | Done n -> n | Gone -> 0
let () = List.iter (fun each -> put (either each)) [Waiting (1, traced 6); Done 7; Gone]
let rec ones = lazy (Next (1, ones))
let () = put (sum (from 0)); put (both (traced 1) (traced 3)); put (both (traced 2) (traced 5)); put (first (traced 4))
let () = let lazy x = traced 8 in match ones with lazy (Next (n, _)) -> put (n + x) | lazy Stop -> ()
"""

_HASHES = """
type shape = Dot | Line of int | Ring | Box of int * string
type point = { x : int; mutable y : int list }
let () = List.iter (fun s -> put (Hashtbl.hash s)) [Dot; Ring; Line (-3); Box (max_int, "abcde")]
let () = put (Hashtbl.hash ({ x = 1; y = List.init 20 succ }, [| 'a' |], [||], Bytes.make 2 'z', true))
module Hashed_set = Set.Make (Int) let () = put (Hashtbl.hash (Hashed_set.empty, 1))
let () = put (Hashtbl.hash (1.5, -0., nan, -7l, -7L, 1n)); put (Hashtbl.seeded_hash_param 2 3 (-5) [1; 2; 3])
let t = Hashtbl.create 1
let key = [| 1 |]
let () = Hashtbl.add t key 1; key.(0) <- 2; put_bool (Hashtbl.mem t key); key.(0) <- 1; put_bool (Hashtbl.mem t key)
let () = for i = 1 to 70 do Hashtbl.add t [| i mod 50 |] i done; Hashtbl.iter (fun _ v -> put v) t
"""

_MODULES = """
module Key : Map.OrderedType with type t = int = struct type t = int let compare a b = b - a end
module A : Map.S with type key = int = Map.Make (Key)
module B = Map.Make (Key)
module More = struct include Set.Make (String) let both a b = add a (singleton b) end
let () = A.iter (fun k _ -> put k) (A.add 1 () (A.singleton 2 ())); put More.(cardinal (both "a" "b"))
let none = B.empty
let () = put (B.cardinal (B.add 1 "" none) + B.cardinal (B.add 1 0 none))
open MoreLabels
module L = Map.Make (Key)
let () = put (L.fold ~init:0 ~f:(fun ~key ~data n -> key - data + n) (L.add ~data:5 ~key:1 L.empty))
let t = Hashtbl.create 1
let () = Hashtbl.add t ~data:1 ~key:2; Hashtbl.iter t ~f:(fun ~key ~data -> put (key - data))
module H = Hashtbl.MakeSeeded (struct type t = int let equal = ( = )
  let hash s k = s + k let seeded_hash s k = s - k end)
let () = let t = H.create 1 in List.iter (fun key -> H.add t ~key ~data:0) [1; 2]; Seq.iter put (H.to_seq_keys t)
"""


@each_ocaml
def test_lazy_values_hashes_and_modules_agree_with_ocaml(ocaml: OCaml) -> None:
    _agree([f"{PRELUDE}{text}{_REPORT}" for text in (_LAZY, _HASHES, _MODULES)], ocaml)


@pytest.mark.parametrize(
    ("key", "compare", "laws"),
    [
        ("string", "String.compare", 3),
        ("int * char", "fun (a, b) (c, d) -> if a <> c then c - a else Char.compare b d", 3),
        ("int * int", "fun p q -> match compare (snd p) (snd q) with 0 -> compare (fst p) (fst q) | c -> c", 3),
        ("int * int", "fun (a, _) (b, _) -> compare a b", 2),
        ("float", "compare", 2),
        ("float", "fun a b -> if a < b then -1 else if a > b then 1 else 0", 1),
        ("int", "fun a b -> if a < b then -1 else 1", 1),
        ("int * int", "fun (a, b) (c, d) -> if a < c || b < d then -1 else if (a, b) = (c, d) then 0 else 1", 1),
        ("int * int", "fun (a, b) (c, d) -> compare (a, b) (d, c)", 1),
        ("int", "fun a b -> if !flipped then b - a else a - b", 0),
        ("int", "fun a b -> Random.int 3 - 1", 0),
        ("int array", "compare", 0),
        ("string", "fun a b -> if a == b then 0 else 1", 0),
        ("float", "fun a b -> compare (Int64.bits_of_float a) (Int64.bits_of_float b)", 0),
        ("int * Random.State.t", "compare", 0),
    ],
)
def test_only_the_laws_that_hold_are_seen(key: str, compare: str, laws: int) -> None:
    text = f"let flipped = ref false module S = Set.Make (struct type t = {key} let compare = {compare} end)"
    with unlimited():
        copy = monomorphise(checked(f"{text} let main k = S.singleton k").whole)
        call, *_ = [node for node in walk(copy) if isinstance(node, Primitive) and node.name == "map_insert"]
        assert Orderings(copy).of(call.args[0], call.type).laws == laws


def test_a_key_that_holds_a_sequence_has_no_laws() -> None:
    text = "let t = Hashtbl.create 1 let main (n : int) = Hashtbl.replace t (Seq.return n) 1"
    with unlimited():
        copy = without_cycles(monomorphise(checked(text).whole))
        call, *_ = [node for node in walk(copy) if isinstance(node, Primitive) and node.name == "map_add"]
        assert Orderings(copy).of(call.args[0], call.type) == Ordering(Laws.NONE)


@pytest.mark.parametrize(("hash", "is_harmless"), [("k + 1", True), ("compare (fun () -> k) (fun () -> 1)", False)])
def test_a_hash_that_may_raise_is_not_harmless(hash: str, is_harmless: bool) -> None:
    text = f"module H = Hashtbl.Make (struct type t = int let equal = ( = ) let hash k = {hash} end)"
    with unlimited():
        copy = monomorphise(checked(f"{text} let main k = H.replace (H.create 1) k 1").whole)
        call, *_ = [node for node in walk(copy) if isinstance(node, Primitive) and node.name == "map_add"]
        assert Orderings(copy).of(call.args[0], call.type).is_harmless == is_harmless


_SET, _MAP = "module S = Set.Make (Int) ", "module M = Map.Make (String) "


@pytest.mark.parametrize(
    ("verdict", "text"),
    [
        ("safe", _MAP + "let has k m = M.mem k m let main (m : int M.t) k = if has k m then ignore (M.find k m)"),
        ("safe", _SET + "let main l = let s = S.of_list l in assert (List.length (S.elements s) = S.cardinal s)"),
        ("safe", _SET + "let main s x = if S.mem x s then assert (S.min_elt s <= x && S.subset (S.diff s s) s)"),
        (
            "safe",
            "let main n k = let t = Hashtbl.create 1 in for i = 1 to n do Hashtbl.replace t i (2 * i) done;"
            "if 0 < k && k <= n then assert (Hashtbl.find t k = 2 * k)",
        ),
        (
            "unsafe",
            "let main k = let t = Hashtbl.create 1 in Hashtbl.add t k 1; Hashtbl.add t k 2; Hashtbl.remove t k;"
            "assert (k <> 123456 || not (Hashtbl.mem t k))",
        ),
        (
            "terminating",
            _SET + "let rec main s = match S.min_elt_opt s with Some x -> main (S.remove x s) | None -> ()",
        ),
        (
            "unsafe",
            "let main n = if n = 3 || n = 4 then assert (Hashtbl.hash (Int32.of_int n) <> Hashtbl.hash 4l)",
        ),
        ("terminating", "let main (l : int list) = Seq.fold_left ( + ) 0 (List.to_seq l)"),
        ("nonterminating", "let main (n : int) = Seq.iter ignore (Seq.unfold (fun n -> Some (n, n)) n)"),
    ],
)
@pytest.mark.sampled
def test_verdicts(verdict: str, text: str, file) -> None:
    result = hflz.verify(file(text, "p.ml"), timeout=900, reader="embedded", termination="terminating" in verdict)
    assert result.verdict == verdict


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("module S = Set.Make $(struct type t = int end)", "must have a value `compare`"),
        ("module S = Set.Make $(List)", "a type `t` without parameters"),
        ("module S = $List (Int)", "is not a functor"),
        ("open $Map.Make", "is a functor"),
        (_SET + "module T = Set.Make (Char) let n = S.cardinal $T.empty", "type T.t but"),
    ],
)
def test_a_misused_functor_is_an_error(marked: str, message: str) -> None:
    with pytest.raises(InputError) as caught:
        load(marked.replace("$", ""))
    assert message in caught.value.message
    assert caught.value.column == marked.index("$") + 1


_QUESTIONS = {
    "Map": "put (M.cardinal !#); put_option put (M.find_opt K !#); put_bool (M.mem K !#)",
    "Set": "put (M.cardinal !#); put_bool (M.mem K !#); put_option put (M.min_elt_opt !#)",
    "Hashtbl": "put (M.length !#); put_option put (M.find_opt !# K); M.remove !# K; put_bool (M.mem !# K)",
}


def has_the_run(kind: str, template: str, seed: int) -> list[bool | None]:
    """For each view, whether it has a path with the observations of the real run. Only that path fails."""
    random = Random(f"{template} {seed}")
    operation = filled(template, random, 4)
    subject = next(iter(re.findall(r"(?<=!)[abc]\b|\b[abc](?= :=)", operation)))
    questions = filled(_QUESTIONS[kind.split()[0]].replace("#", subject), random, 4)
    text = f"{header(kind, random, 4)}\nlet () = attempt (fun () -> {operation}); {questions}"
    run = interpret(f"{text}\nlet () = List.iter (fun n -> say n) (List.rev !log)")
    assert run and run.outcome == "ok"
    cases = "".join([f"| {i} -> n = {n} " for i, (_, n) in enumerate(run.seen)])
    follower = f"let log = ref 0 let put n = if (match !log with {cases}| _ -> false) then incr log else exit 0"
    text = re.sub(r"let log = .*\nlet put n .*", follower, text)
    with unlimited():
        views = load(f"{text}\nlet () = assert (!log <> {len(run.seen)})").views()
        answers = [truth(view.system, 6000) for view in views[:3]]
    return [None if answer is None else not answer for answer in answers]


@pytest.mark.parametrize("kind", ["Map natural", "Map lawless", "Set reversed", "Set coarse", "Hashtbl generic"])
@pytest.mark.sampled
def test_the_laws_allow_the_real_run(kind: str) -> None:
    found = {each: has_the_run(kind, each, 0) for each in Random(kind).sample(templates(kind), 2)}
    assert not any(False in answers for answers in found.values()), found
    assert any(True in answers for answers in found.values())
