"""The prover of an audit: what it proves, what it must leave open, and what its checker rejects."""

import json
import random
import re

import pytest

from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.queries import ORACLES, ask_z3
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import Source
from hflz_ocaml.audit.escapes import exposures
from hflz_ocaml.audit.summaries.conditions.checker import ProofChecker
from hflz_ocaml.audit.summaries.conditions.values import UNIT
from hflz_ocaml.audit.summaries.search.method import Summaries
from hflz_ocaml.audit.verdicts.knowledge import Knowledge
from hflz_ocaml.audit.verdicts.subject import read_subject
from hflz_ocaml.audit.witnesses.method import Witnesses

pytestmark = pytest.mark.needs("ocamlc")

STACK = """
module S : sig
  type t
  val create : unit -> t
  val push : t -> int -> unit
  val pop : t -> int option
  val iter : (int -> unit) -> t -> unit
end = struct
  type t = { mutable data : int array; mutable size : int }
  let create () = { data = Array.make 1 0; size = 0 }
  let push t x =
    if t.size >= Array.length t.data then t.data <- Array.append t.data t.data;
    t.data.(t.size) <- x;
    t.size <- t.size + 1
  let pop t = if t.size <= 0 then None else (t.size <- t.size - 1; Some t.data.(t.size))
  let iter f t = for i = 0 to t.size - 1 do f t.data.(i) done
end
"""

SETS = """
module U : sig type t val create : int -> t val union : t -> int -> int -> unit end = struct
  type t = { parent : int array }
  let create n = { parent = Array.init (if n < 0 then 0 else n) (fun i -> i) }
  let has t i = i >= 0 && i < Array.length t.parent
  let rec root t i = let p = t.parent.(i) in if p = i then i else root t p
  let union t a b = if has t a && has t b then t.parent.(root t a) <- root t b
end
"""

LOOPS = """
let search a (x : int) =
  let rec go lo hi = if lo > hi then -1 else
    let mid = (lo + hi) / 2 in
    if a.(mid) = x then mid else if a.(mid) < x then go (mid + 1) hi else go lo (mid - 1) in
  go 0 (Array.length a - 1)
let trim s =
  let i = ref 0 and n = String.length s in
  while !i < n && s.[!i] = ' ' do incr i done;
  String.sub s !i (n - !i)
let hex c = "0123456789abcdef".[(Char.code c lsr 4) land 15]
let mean l = let n = List.length l in if n < 1 then 0 else List.fold_left ( + ) 0 l / n
let chars s = let rec from i () = if i >= String.length s then Seq.Nil else Seq.Cons (s.[i], from (i + 1)) in from 0
"""

TABLES = """
let lookup t (key : int) = if Hashtbl.mem t key then Hashtbl.find t key else 0
let drain q = while not (Queue.is_empty q) do ignore (Queue.pop q) done
module Log : sig val add : int -> unit val last : unit -> int end = struct
  let items = Array.make 4 0
  let next = ref 0
  let add x = items.(!next) <- x; next := (!next + 1) mod 4
  let last () = items.((!next + 3) mod 4)
end
"""


class Run:
    def __init__(self, tmp_path, text):
        (path := tmp_path / "lib.ml").write_text(text)
        with unlimited():
            self.subject = read_subject(Source(str(path), text))
            self.exposures = exposures(self.subject)
        self.steps = []

    def standings(self, kind=Summaries, efforts=(0, 1)):
        method, facts = kind(self.subject, self.exposures), {}
        self.knowledge = Knowledge(self.subject, self.exposures)
        with unlimited():
            for task in (task for effort in efforts for task in method.tasks(effort, self.knowledge.standings())):
                given = {name: facts[name] for name in task.needs if name in facts}
                try:
                    evidence = json.loads(json.dumps(method.search(task, given)))
                except Undecided:
                    continue
                self.knowledge.learn(conclusion := method.checker.check(evidence, given, ask_z3))
                facts[task.name] = conclusion.facts
                self.steps.append((evidence, given))
        return self.knowledge.standings()

    def open(self):
        return {name for name, each in self.standings().items() if each.open}


@pytest.mark.parametrize("text", [STACK, SETS, LOOPS, TABLES], ids=["stack", "sets", "loops", "tables"])
def test_safe_code_is_proved_and_another_checker_agrees(tmp_path, text):
    run = Run(tmp_path, text)
    assert any(each.sites for each in run.exposures.values())
    assert run.open() == set()
    checker = ProofChecker(run.subject, run.exposures)
    for evidence, facts in run.steps:
        checker.check(evidence, facts, ORACLES["cvc5"])
    assert not UNIT.parts


def sealed(signature, code):
    return f"""module M : sig type t val make : unit -> t val get : t -> int {signature} end = struct
      type t = {{ a : int array; mutable i : int }}
      let make () = {{ a = [| 0; 1 |]; i = 0 }}
      let get t = t.a.(t.a.(t.i))
      {code}
    end"""


@pytest.mark.parametrize(
    ("signature", "code", "is_safe"),
    [
        ("val f : t -> unit", "let f t = t.i <- 5; t.i <- 1", True),
        ("val f : t -> (unit -> unit) -> unit", "let f t g = t.i <- 1; g (); t.a.(0) <- 1", True),
        ("val f : t -> (unit -> unit) -> unit", "let f t g = t.i <- 5; g (); t.i <- 1", False),
        ("val f : t -> bool -> unit", "let f t b = t.i <- 5; if b then raise Exit; t.i <- 1", False),
        ("val f : t -> int array", "let f t = t.a", False),
        ("val f : int array -> t", "let f a = if a = [| 0; 1 |] then { a; i = 0 } else make ()", False),
        ("val f : t -> unit -> unit", "let f t = ignore t.i; fun () -> t.i <- 5", False),
        ("val f : t -> (unit -> unit) list", "let f t = [ (fun () -> t.a.(0) <- 2) ]", False),
        ("val f : t -> t -> unit", "let f s t = s.i <- 0; t.i <- 1; s.i <- s.i + 1", False),
        ("val f : t list -> unit", "let f l = List.iter (fun t -> t.i <- t.i + 1) l", False),
        ("val f : t list -> unit", "let f l = List.iter (fun t -> t.i <- 1 - t.i) l", True),
        ("val f : t -> t", "let f t = { t with i = 2 }", False),
        ("val bad : t", "let bad = make () let () = bad.i <- 7", False),
    ],
)
def test_an_invariant_holds_whenever_a_client_may_run(tmp_path, signature, code, is_safe):
    assert ("M.get" not in Run(tmp_path, sealed(signature, code)).open()) == is_safe


@pytest.mark.parametrize(
    "text",
    [
        "type t = { a : int array; mutable i : int } let make () = { a = [| 0 |]; i = 0 } let f t = t.a.(t.i)",
        "let f a b = a := 0; b := 1; assert (!a = 0)",
        "let f g r = r := 0; g (); assert (!r = 0)",
        "let f g = let r = ref 0 in g (fun () -> incr r); assert (!r = 0)",
        "let f g = try g () with Not_found -> assert false",
        "let f (x : float) = assert (x = x)",
        "let f x y = if not (x < y) then assert (x >= y)",
        "let f t (k : int ref) = if Hashtbl.mem t k then (incr k; Hashtbl.find t k)",
        "let f t (k : int) = if Hashtbl.mem t k then (Hashtbl.remove t k; Hashtbl.find t k)",
        "let f s = let h = ref 0 in String.iter (fun c -> h := (!h * 31) + Char.code c) s; assert (!h >= 0)",
        "let f n = let r = ref 0 in let rec go n = if n > 0 then (try go (n - 1) with Exit -> r := 1; raise Exit) "
        "else raise Exit in try go n with Exit -> assert (!r = 0)",
        "let f n = let a = ref 0 in let p = ref (ref 0) in for _ = 1 to n do incr !p; p := a done; assert (!a = 0)",
        "module M = Map.Make (struct type t = int let compare _ _ = 1 end) let f k = M.find k (M.add k 0 M.empty)",
        "exception E of (int -> int) let f (a : int array) = try raise (E (fun i -> a.(i))) with E g -> g 0",
        "let f (a : int array) = Some (fun i -> a.(i))",
        "let f b = if Bytes.length b > 0 && Bytes.get b 0 = 'a' then (Bytes.set b 0 'b'; assert (Bytes.get b 0 = 'a'))",
    ],
)
def test_what_can_fail_stays_open(tmp_path, text):
    assert "f" in Run(tmp_path, text).open()


def test_a_bug_costs_only_its_own_site(tmp_path):
    standing = Run(tmp_path, "let f a i = if 0 <= i && i < Array.length a then a.(i) + a.(i + 1) else 0").standings()[
        "f"
    ]
    assert (len(standing.proved), len(standing.open)) == (1, 1)


def test_a_helper_is_judged_by_each_of_its_callers(tmp_path):
    padding = " + ".join(["String.length (String.trim s)"] * 40)
    text = f"""module M : sig val safe : string -> int val rash : string -> int end = struct
      let first s = Char.code s.[0]
      let careful s = if s = "" then 0 else first s
      let careless s = first s
      let safe s = careful s + {padding}
      let rash s = careful s + careless s
    end"""
    run = Run(tmp_path, text)
    assert run.open() == {"M.rash"}
    evidence, facts = next(step for step in run.steps if "avoided" in step[0])
    checker = ProofChecker(run.subject, run.exposures)
    assert [each.function for each in checker.check(evidence, facts, ask_z3).proved] == ["M.safe"]
    with pytest.raises(Rejected):
        checker.check({**evidence, "avoided": [[0], [0]]}, facts, ask_z3)


def test_the_nodes_of_a_tree_have_an_invariant(tmp_path):
    text = """module T : sig type t val leaf : t val join : t -> t -> t val share : int -> t -> int end = struct
      type t = Leaf | Node of t * t * int
      let leaf = Leaf
      let size = function Leaf -> 1 | Node (_, _, n) -> n
      let join a b = Node (a, b, size a + size b)
      let share n t = n / size t
    end"""
    assert Run(tmp_path, text).open() == set()
    assert Run(tmp_path, text.replace("size a + size b", "size a - size b")).open() == {"T.share"}


def test_limits_overflow_and_preconditions(tmp_path):
    text = """let make n = Array.make (max n 0) 0
    let last a = if Array.length a > 0 then a.(Array.length a - 1) else 0
    let next a i = if 0 <= i && i + 1 < Array.length a then a.(i + 1) else 0
    let slice s start n = String.sub s start n"""
    run = Run(tmp_path, text)
    run.standings(efforts=(0, 1, 4, 5))
    entries = {each["name"]: each for each in run.knowledge.entries()}
    assert [each["huge"] for each in entries["make"]["raises"]] == [True]
    assert [(entries[name]["status"], entries[name]["covers_overflow"]) for name in ("last", "next")] == [
        ("decided", True),
        ("decided", False),
    ]
    assert entries["slice"]["raises"][0]["precondition"] == "0 <= start && 0 <= n && start + n <= String.length s"


def test_a_fixed_width_integer_above_the_ordinary_is_huge(tmp_path):
    run = Run(tmp_path, "let far n = assert (n < 0x100_0000_0000L)\nlet near n = assert (n < 0x1000L)")
    assert {name: bool(each.open) for name, each in run.standings().items()} == {"far": False, "near": True}


def test_damaged_evidence_is_rejected(tmp_path):
    run = Run(tmp_path, STACK)
    run.standings()
    checker = ProofChecker(run.subject, run.exposures)
    data = next(evidence for evidence, _ in run.steps if evidence.get("claims"))
    proof = next(evidence for evidence, facts in run.steps if facts and "S.pop" in evidence.get("question", ()))
    false = {name: [[]] for name in data["claims"]}
    for evidence in {**data, "claims": false}, {**data, "invariants": []}, proof, {"question": 3}, None:
        with pytest.raises(Rejected):
            checker.check(evidence, {}, ask_z3)


EDITS = [
    (r" < ", " <= "),
    (r" <= ", " < "),
    (r" >= ", " > "),
    (r" - 1\b", ""),
    (r" \+ 1\b", " + 2"),
    (r"(?<=if )[^\n]*?(?= then)", "true"),
    (r"(?<=if )[^\n]*?(?= then)", "false"),
    (r" && ", " || "),
]


def mutants(text):
    found = [(each, new) for old, new in EDITS for each in re.finditer(old, text)]
    return [text[: each.start()] + new + text[each.end() :] for each, new in found]


def test_no_site_that_a_run_reaches_is_proved(tmp_path):
    reached = 0
    for text in random.Random(0).sample([each for code in (STACK, SETS, LOOPS) for each in mutants(code)], 8):
        run = Run(tmp_path, text)
        witnessed, proofs = run.standings(Witnesses), run.standings()
        for name, standing in witnessed.items():
            failing = {site for site, each in standing.witnessed.items() if not each.is_huge}
            assert failing.isdisjoint(proofs[name].proved), text
            reached += len(failing)
    assert reached >= 3


def test_forcing_repeats_no_failure_that_is_ruled_out(tmp_path):
    text = """
    module M : sig type t val make : string -> t val get : t -> char end = struct
      type t = char Lazy.t
      let make s = lazy (if s = "" then ' ' else s.[String.length s - %d])
      let get = Lazy.force
    end
    """
    assert not Run(tmp_path, text % 1).open()
    assert len(Run(tmp_path, text % 2).standings()["M.get"].open) == 2


def test_a_c_function_of_plain_data_calls_no_stored_function(tmp_path):
    text = """
    external fill : float array -> int -> float array = "fill"
    let hook : (unit -> unit) ref = ref ignore
    let check n = if n < 0 then failwith "negative"
    let set n = hook := fun () -> check n
    let f a n = ignore (fill (fill a 0) 0); check (abs n)
    """
    (tmp_path / "lib.mli").write_text("val set : int -> unit val f : float array -> int -> unit")
    assert not Run(tmp_path, text).open()


@pytest.mark.parametrize(
    "text",
    [
        'let f x = "FDCBA".[int_of_float ((if x > 100. then 100. else if x > 0. then x else 0.) /. 25.)]',
        "let f a p = if a = [||] || not (p >= 0. && p <= 1.) then 0 "
        "else a.(int_of_float (p *. float (Array.length a - 1)))",
        "let f k l = if List.mem_assoc k l then List.assoc k l else 0",
        "let f s = if String.contains s '=' then String.index s '=' else 0",
        "let f n = (string_of_int n).[0]",
        "type t = { s : string; mutable i : int } "
        "let f s = let twice t p = p t; p t in let rec go t = "
        "if t.i < String.length t.s && t.s.[t.i] = '(' then (t.i <- t.i + 1; twice t (fun u -> go u)) "
        "in go { s; i = 0 }",
        "let f a = for i = 1 to Array.length a - 1 do ignore (Random.int (i + 1)) done",
        "let f a x = let rec go i = i < Array.length a && (a.(i) = x || go (i + 1)) in go 0",
    ],
)
def test_everyday_idioms_are_proved(tmp_path, text):
    run = Run(tmp_path, text)
    assert run.exposures["f"].sites and not run.open()
