"""The search for failing clients, against the real OCaml, and what the checker of witnesses refuses."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import Source
from hflz_ocaml.audit.escapes import exposures
from hflz_ocaml.audit.verdicts.knowledge import Knowledge
from hflz_ocaml.audit.verdicts.sites import BROKEN, OPAQUE, TOP_LEVEL, UNDEFINED, Cause, Exposure, Site
from hflz_ocaml.audit.verdicts.subject import read_subject
from hflz_ocaml.audit.witnesses.method import Witnesses

pytestmark = pytest.mark.needs("ocaml")

SAMPLE = Path(__file__).with_name("witnessed.ml")
RUNNER = Path(__file__).parents[2] / "benchmarks" / "witnesses.py"


class Search:
    def __init__(self, code, efforts=0, reader=None):
        with unlimited():
            subject = read_subject(Source("p.ml", code), reader)
            found = exposures(subject)
            self.method, self.knowledge, self.facts = Witnesses(subject, found), Knowledge(subject, found), {}
            for effort in range(efforts):
                for task in self.method.tasks(effort, self.knowledge.standings()):
                    self._do(task)

    def _do(self, task):
        try:
            evidence = self.method.search(task, {each: self.facts[each] for each in task.needs if each in self.facts})
        except Undecided:
            return
        conclusion = self.check(evidence)
        self.knowledge.learn(conclusion)
        self.facts[task.name] = conclusion.facts

    def check(self, evidence):
        return self.method.checker.check(json.loads(json.dumps(evidence)), {}, None)

    def witnesses(self, name):
        standings = self.knowledge.standings()
        (standing,) = [each for path, each in standings.items() if f".{path}".endswith(f".{name}")]
        return list(standing.witnessed.values())


@pytest.fixture(scope="module")
def sample():
    return Search(SAMPLE.read_text(), efforts=3)


PLANTED = re.findall(r"\(\* (\w+) \*\)\n *(?:let|val)(?:\[.*?\] rec)? (?:\( )?(\S+)", SAMPLE.read_text())


@pytest.mark.parametrize(("exception", "name"), PLANTED)
def test_each_planted_failure_has_an_ordinary_witness(sample, exception, name):
    assert exception in [each.site.exception for each in sample.witnesses(name) if not each.is_huge]


def test_ocaml_raises_what_each_witness_says(sample, tmp_path):
    report = json.dumps({"functions": sample.knowledge.entries()})
    done = subprocess.run([sys.executable, RUNNER, "--use", SAMPLE], input=report, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(done.stdout.split()[0]) >= len(PLANTED) > 15


def test_the_runner_reports_witnesses_that_are_wrong():
    codes = ['failwith "a"', 'failwith "b"', "raise Exit", "()", "1 + true"]
    raises = [{"witness": code, "exception": "Failure", "outcome": 'Failure "a"'} for code in codes]
    report = json.dumps({"functions": [{"name": "f", "raises": raises}]})
    done = subprocess.run([sys.executable, RUNNER], input=report, capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "5 witnesses, 4 faults")


def test_witnesses_are_small(sample):
    codes = {name: [each.code for each in sample.witnesses(name)] for name in ("nibbles", "long", "few", "cleaned")}
    assert codes == {
        "nibbles": ['nibbles "a"'],
        "long": ["long (String.make 65536 'a')"],
        "few": ["for _ = 1 to 3 do tick () done; few ()"],
        "cleaned": ["cleaned 0"],
    }


def test_a_sum_that_wraps_around_is_huge(sample):
    assert [(each.is_huge, "max_int" in each.code) for each in sample.witnesses("slice")] == [(True, True)]


def test_an_unchecked_access_is_undefined(sample):
    assert [each.site.exception for each in sample.witnesses("unchecked")] == [UNDEFINED]


@pytest.mark.parametrize("name", ["from_outside", "drawn"])
def test_nothing_rests_on_the_outside(sample, name):
    assert not sample.witnesses(name)


def test_the_search_is_deterministic():
    code = "let f s n = if String.length s > n && n > 2 then s.[2 * n] else 'a'"
    assert Search(code, 2).facts == Search(code, 2).facts != {}


def test_the_embedded_reader_serves_too():
    search = Search("let f (b : Buffer.t) = if Buffer.length b = 2 then raise Exit", 2, "embedded")
    assert [each.code for each in search.witnesses("f")] == ['f (Buffer.of_seq (String.to_seq "aa"))']


def test_a_closed_channel_is_no_failure_of_the_library():
    assert not Search('let close c = close_out c\nlet write c = output_string c "a"; flush c', 2).witnesses("write")


def test_a_constructor_is_not_written_through_a_mere_synonym():
    search = Search("module A = struct type t = X | Y end type t = A.t let f (x : t) = assert (x = A.X)", 1)
    assert [each.code for each in search.witnesses("f")] == ["f A.Y"]


def test_a_witness_meets_the_precondition():
    code = 'let f x = if x < 5 then failwith "low" else x - 6\n(*@ r = f x\n requires x >= 5\n ensures r >= 0 *)'
    assert [(each.site.exception, each.code) for each in Search(code, 2).witnesses("f")] == [(BROKEN, "f 5")]


def test_a_run_of_the_top_level_decides_it():
    table = "let table = Array.make 3 0\nlet () = List.iter (fun i -> table.(i) <- i) [0; %d]\nlet f () = table"
    assert not Search(table % 2, 1).knowledge.standings()[TOP_LEVEL].open
    assert [each.site.exception for each in Search(table % 3, 1).witnesses(TOP_LEVEL)] == ["Invalid_argument"]
    with pytest.raises(Rejected):
        Search("let n = 1 / Random.int 2\nlet f () = n").check(TOP_LEVEL)
    with pytest.raises(Rejected):
        Search("let f x = x + 0\n(*@ r = f x\n requires forall i. i * x = 0 *)\nlet n = f 1").check(TOP_LEVEL)


@pytest.mark.parametrize(
    "code",
    [
        "let () = at_exit (fun () -> assert false)",
        "let register () = at_exit (fun () -> assert false)",
        "let pair = (1, fun x -> 1 / x)",
        "type t = .. type t += E of (int -> int) let e = E (fun x -> 1 / x)",
    ],
)
def test_a_run_of_the_top_level_says_nothing_of_code_that_runs_later(code):
    with pytest.raises(Rejected, match="one run"):
        Search(code).check(TOP_LEVEL)


def test_state_that_unknown_code_may_have_changed_is_unknown():
    code = "external fill : bytes -> unit = \"c_fill\"\nlet b = Bytes.make 1 'a'\nlet () = fill b\n"
    assert not Search(code + "let f () = assert (Bytes.get b 0 <> 'a')", 1).witnesses("f")


LIBRARY = """
module M : sig type t type p = private P of int val make : int -> t option val use : t -> int val own : p -> int end =
struct
  type t = T of int type p = P of int
  let make n = if n > 0 then Some (T n) else None
  let use (T n) = 1 / (n - 1)
  let own (P n) = 1 / n
end
module F (K : Map.OrderedType) = struct let same k = assert (K.compare k k <> 0) end
module G (C : sig type 'a t val test : 'a t -> bool end) = struct let sure c = assert (C.test c) end
let count = ref 0
let next () = incr count; assert (!count < 2)
let call f : int = f ()
let letter c = assert (c = 'a')
"""
MADE = ["result", 0, ["Some", 0]]


@pytest.fixture(scope="module")
def library():
    return Search(LIBRARY)


def test_the_checker_writes_what_it_has_run(library):
    (witnessed,) = library.check([[["M.make", 1], ["M.use", MADE]]]).witnessed
    assert (witnessed.function, witnessed.code) == ("M.use", "M.use (Option.get (M.make 1))")


@pytest.mark.parametrize(
    ("program", "reason"),
    [
        ([["M.make", 2], ["M.use", MADE]], "does not fail"),
        ([["M.make", 0], ["M.use", MADE]], "not known"),
        ([["M.make", True], ["M.use", MADE]], "type bool where int"),
        ([["M.make", 1], ["M.use", ["result", 0]]], "type M.t option where M.t"),
        ([["M.use", ["make", "T", 1]]], "does not show"),
        ([["M.own", ["make", "P", 0]]], "does not show"),
        ([["M.use", ["result", 0]]], "malformed"),
        ([["M.make", 1], ["M.use", ["result", -1, ["Some", 0]]]], "malformed"),
        ([["M.make", 1, 1]], "too many arguments"),
        ([["M.make", 1 << 62]], "no int"),
        ([["letter", ["char", 256]]], "no char"),
        ([["M.hidden", 1]], "not exported"),
        ([["F.same", 1]], "before it has applied"),
        ([[["functor", "F"], ["fun", 0]], ["F.same", 1]], "laws"),
        ([[["functor", "G"], ["fun", False, True]], ["G.sure", 1]], "polymorphic"),
        ([["call", ["fun", ["raise", "Stdlib.Not_found"]]]], "does not fail"),
        ([["call", ["fun", ["raise", "Hidden"]]]], "cannot name"),
        ([["M.make", ["raise", "Stdlib.Exit"]]], "outside a callback"),
        ([], "does not end in a call"),
        ([5], "malformed"),
    ],
)
def test_the_checker_refuses(library, program, reason):
    with pytest.raises(Rejected, match=reason):
        library.check([program])


def test_each_witness_starts_from_a_fresh_state(library):
    call = ["next", ["tuple"]]
    assert library.check([[call, call]]).witnessed
    with pytest.raises(Rejected, match="does not fail"):
        library.check([[call]])


def test_a_functor_may_need_what_an_earlier_call_has_made():
    code = """
    module T : sig type t val make : int -> t end = struct type t = int let make n = n end
    module F (X : sig val start : T.t end) : sig type s val make : int -> s val add : s -> s -> s val use : s -> int end
    = struct type s = int let make n = n land 7 let add a b = a lor b let use s = 1 / (s - 5) + 1 / (s + 1) end
    """
    assert [each.site.exception for each in Search(code, 3).witnesses("F.use")] == ["Division_by_zero"]


def test_a_raise_that_only_a_run_has_found_is_deliberate():
    with unlimited():
        subject = read_subject(Source("p.ml", 'let f n = if n = 0 then failwith "zero" else 1 / (n - 1)'))
        found = {"f": Exposure({Site(0, OPAQUE): Cause("")}, 1)}
        knowledge = Knowledge(subject, found)
        knowledge.learn(Witnesses(subject, found).checker.check([[["f", 0]], [["f", 1]]], {}, None))
    raised = {each["exception"]: each["deliberate"] for each in knowledge.entries()[0]["raises"]}
    assert raised == {"Failure": True, "Division_by_zero": False}


CAPABILITIES = """
module B : sig
  type 'a rd = < rd : unit; .. > as 'a
  type 'a t
  type both = < rd : unit; wr : unit >
  type kinds = [ `A | `B ]
  val create : int -> both t
  val blind : < wr : unit; .. > t -> < wr : unit > t
  val get : 'a rd t -> int -> char
  val kind : kinds t
  val last : [< kinds ] t -> char
end = struct
  type 'a rd = < rd : unit; .. > as 'a
  type 'a t = string
  type both = < rd : unit; wr : unit >
  type kinds = [ `A | `B ]
  let create n = String.make (n land 3) 'a'
  let blind s = s
  let get s i = s.[i]
  let kind = ""
  let last s = s.[String.length s - 1]
end
"""


def test_a_witness_has_the_capabilities_that_a_type_asks_for():
    search = Search(CAPABILITIES, efforts=1)
    assert [each.code for name in ("get", "last") for each in search.witnesses(name)] == [
        "B.get (B.create 0) 0",
        "B.last B.kind",
    ]
    with pytest.raises(Rejected, match="has < wr : unit > where < rd"):
        search.check([[["B.create", 0], ["B.blind", ["result", 0]], ["B.get", ["result", 1], 0]]])


def test_a_number_is_extrapolated_to_where_a_comparison_turns():
    search = Search("let f n = assert (float n *. 7.5 +. 30. <> 54000.)", efforts=2)
    assert [each.code for each in search.witnesses("f")] == ["f 7196"]


def test_several_numbers_are_got_right_in_turn():
    code = 'let f a b c = if a + 1900 = 1582 && 3 * b - 7 = 2000 && c + b = 10_000 then failwith "gap"'
    assert [each.code[:12] for each in Search(code, efforts=1).witnesses("f")] == ["f (-318) 669"]


def test_a_witness_is_carried_to_the_other_applications_of_a_functor():
    code = """
    module type S = sig type t val make : int -> int -> int -> t val show : t -> unit end
    module F () : S = struct
      type t = int * int * int
      let make a b c = (a, b, c)
      let show (a, b, c) = assert (a <> 1582 || b <> 10 || c <> 77)
    end
    module A = F ()
    module B = F ()
    """
    search = Search(code)
    search.facts["seed"] = (seed := search.check([[["A.make", 1582, 10, 77], ["A.show", ["result", 0]]]])).facts
    search.knowledge.learn(seed)
    search.method.recall("seed", seed)
    search._do(next(each for each in search.method.tasks(0, search.knowledge.standings()) if each.kind == "carrying"))
    assert [each.code for each in search.witnesses("B.show")] == ["B.show (B.make 1582 10 77)"]


LENDING = """
module type S = sig exception Bad type side = L | R val side : int -> side end
module A = struct
  exception Bad
  type side = L | R
  let side n = assert (n <> 1); if n = 2 then raise Bad else if n = 3 then L else R
end
module Half = struct exception Bad end
module Make (X : S) = struct
  type t = Box of int
  let left (Box n) = if X.side n = X.L then raise X.Bad
  let caught n = try ignore (X.side n) with X.Bad -> failwith "caught"
end
module Unused (X : sig exception Bad type side = L | R val other : int end) = struct let f () = raise X.Bad end
module B = Make (A)
"""


def test_a_functor_is_applied_to_a_module_of_the_library(tmp_path):
    (script := tmp_path / "p.ml").write_text(LENDING)
    search = Search(LENDING, efforts=2)
    found = [each for name in ("Make.left", "Make.caught", "Unused.f") for each in search.witnesses(name)]
    assert [(each.site.exception, each.code) for each in found] == [
        ("X.Bad", "let module M = Make (A) in M.left (M.Box 3)"),
        ("Failure", "let module M = Make (A) in M.caught 2"),
    ]
    with pytest.raises(Rejected, match="code of its own choice"):
        search.check([[[["functor", "Make"]], ["Make.caught", 1]]])
    report = json.dumps({"functions": search.knowledge.entries()})
    done = subprocess.run([sys.executable, RUNNER, "--use", script], input=report, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_a_witness_writes_the_file_that_a_function_opens(tmp_path):
    (script := tmp_path / "p.ml").write_text('let f path = assert (input_line (open_in path) <> "key")')
    search = Search(script.read_text(), efforts=2)
    assert "Assert_failure" in [each.site.exception for each in search.witnesses("f")]
    report = json.dumps({"functions": search.knowledge.entries()})
    done = subprocess.run([sys.executable, RUNNER, "--use", script], input=report, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_all_uses_of_sys_interactive_are_one_reference():
    code = """let set () = Sys.interactive := true; assert !Sys.interactive
      let same () = assert (Sys.interactive == Sys.interactive)
      let get () = assert (not !Sys.interactive)"""
    found = Search(code, efforts=2)
    assert found.witnesses("set") == found.witnesses("same") == []
    assert [each.code for each in found.witnesses("get")] == ["set (); get ()"]
