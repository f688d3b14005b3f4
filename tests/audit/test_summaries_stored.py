"""A site in a closure that is kept in a record is proved from the calls that may lead to it."""

import pytest

from tests.audit.test_summaries import pytestmark  # noqa: F401
from tests.audit.test_summaries_libraries import CompiledRun, left_open
from tests.audit.test_summaries_unsafe import fails

SINK = """module S : sig type t val make : Buffer.t -> t val put : t -> string -> unit %s end = struct
  type t = { mutable out : string -> int -> int -> unit }
  let make b = { out = Buffer.add_substring b }
  let put t s = t.out s 0 (String.length s)
  %s
end"""
FORMAT = "val f : t -> ('a, unit, string) format -> unit"
UNREAD = "let f t (CamlinternalFormatBasics.Format (tree, s)) = ignore tree; %s"


@pytest.mark.parametrize(
    ("signature", "code", "expected"),
    [
        ("val f : t -> unit", 'let f t = t.out "ab" 1 1', ""),
        ("val f : t -> unit", 'let f t = t.out "ab" 1 2', "f"),
        ("val f : t -> unit", 'let f t = t.out <- (fun _ _ _ -> (make (Buffer.create 1)).out "ab" 1 2)', "put"),
        ("val f : t -> unit", 'let f t = List.iter (t.out "ab" 1) [ 2 ]', "f"),
        ("val f : t -> unit", 'let f t = let g () = t.out in g () "ab" 1 2', "put f"),
        ("val f : t -> unit", "let f t = let old = t.out in t.out <- (fun s i n -> old s i (n + 1))", "put"),
        ("val f : t -> string -> int -> int -> unit", "let f t = t.out", "f"),
        ("val f : t -> (string -> int -> int -> unit) list", "let f t = [ t.out ]", "f"),
        (FORMAT, UNREAD % "put t s", "f"),
        (FORMAT, UNREAD % "t.out <- (fun _ _ _ -> raise Exit)", "put f"),
        (FORMAT, UNREAD % "Obj.set_field (Obj.repr t) 0 (Obj.repr exit)", "put f"),
    ],
)
def test_a_stored_closure_is_as_safe_as_its_calls(tmp_path, signature, code, expected):
    run = CompiledRun(tmp_path, SINK % (signature, code))
    assert left_open(run, (0, 1)) == {f"S.{name}" for name in expected.split()}


@pytest.mark.parametrize(
    "code",
    [
        "let rec swap f g n = if n <= 0 then f () else swap g f (n - 1) "
        "let h = ref (fun i -> swap (fun () -> [| 1 |].(i)) (fun () -> 0) 2) let f () = !h 5",
        "let f () = let r = ref 0 in match Some (fun q -> r := 5; [| 1 |].(!q)) with Some g -> g r | None -> 0",
        "let h = ref List.assoc let f () = !h 1 [ (2, 3) ]",
    ],
    ids=["an inner function is passed on", "an argument is also captured", "a search of the library"],
)
def test_a_stored_closure_that_fails_is_not_proved(tmp_path, code):
    text = f"module S : sig val f : unit -> int end = struct {code} end"
    assert fails(tmp_path, text, "S.f ()")
    assert left_open(CompiledRun(tmp_path, text), (0, 1)) == {"S.f"}


def test_unread_code_changes_a_record_that_other_unread_code_passes_on(tmp_path):
    text = """module S : sig val spoil : unit -> unit val f : unit -> unit end = struct
      type t = { mutable h : unit -> unit } let t = { h = ignore }
      let get (CamlinternalFormatBasics.Format _) = t
      let set (CamlinternalFormatBasics.Format _ as s) = (get s).h <- (fun () -> raise Exit)
      let spoil () = set "" let f () = t.h () end"""
    assert fails(tmp_path, text, "S.spoil (); S.f ()")
    assert "S.f" in left_open(CompiledRun(tmp_path, text), (0,))


CURSOR = """module S : sig type t val make : string -> t val chars : t -> char Seq.t val f : %s end = struct
  type t = { s : string }
  let make s = { s }
  let at t i = t.s.[i]
  let nth t i = at t i
  let chars t =
    let rec from i () = if i %s String.length t.s then Seq.Cons (nth t i, from (i + 1)) else Seq.Nil in from 0
  %s
end"""
FIRST = "let f t items = Seq.iter (fun i -> if i >= %d && i < String.length t.s then ignore (nth t i)) items"
MADE = '(S.make "")'


@pytest.mark.parametrize(
    ("signature", "test", "code", "client", "expected"),
    [
        ("t -> int -> char", "<", "let f = nth", f"S.f {MADE} 0", "f"),
        ("t -> int -> char", "<=", "let f = nth", f"S.chars {MADE} ()", "f chars"),
        ("t -> int Seq.t -> unit", "<", FIRST % 0, "", ""),
        ("t -> int Seq.t -> unit", "<", FIRST % -1, f"S.f {MADE} (Seq.return (-1))", "f"),
        ("t -> (unit -> char) list", "<", "let f t = [ (fun () -> nth t 0) ]", f"List.hd (S.f {MADE}) ()", "f"),
    ],
)
def test_a_sequence_is_proved_with_the_code_that_makes_it(tmp_path, signature, test, code, client, expected):
    text = CURSOR % (signature, test, code)
    assert not client or fails(tmp_path, text, client)
    assert left_open(CompiledRun(tmp_path, text), (0, 1)) == {f"S.{name}" for name in expected.split()}
