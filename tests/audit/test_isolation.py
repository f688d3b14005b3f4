"""The functions that are analysed by themselves when the flow in a library is too much to follow."""

import pytest

from hflz_chc.support.source import Source
from hflz_ocaml.audit import escapes
from hflz_ocaml.audit.escapes.flow import Overwhelmed
from hflz_ocaml.audit.verdicts.sites import TOP_LEVEL
from hflz_ocaml.audit.verdicts.subject import read_subject
from ocaml.projects.trees import needs_ocaml

pytestmark = needs_ocaml

LIBRARY = """
module M : sig
  type task
  type 'a box
  val task : int -> task
  val run : task -> int
  val set : int -> unit
  val hooked : int -> int
  val captured : (int -> int) option -> int
  val counted : int -> int
  val first : 'a box -> 'a
  val same : 'a box -> bool
  val mapped : ?f:(int -> int) -> int list -> int list
  val from_data : (int -> int) list -> int
  val throw : exn -> int
  val stop : int -> int
  val revealed : 'a kind -> 'a -> int
end = struct
  type task = unit -> int
  type 'a box = 'a list
  let task n () = 1 / n
  let run t = t ()
  let hook = ref (fun x -> x + 0)
  let set n = hook := fun x -> x / n
  let hooked x = !hook x
  let captured = let last = ref succ in function Some f -> last := f; 0 | None -> !last 0
  let count = ref 0
  let counted n = incr count; n / !count
  let first = List.hd
  let same b = b = List.rev b
  let mapped ?(f = succ) l = List.map (fun x -> 1 / f x) l
  let from_data l = List.hd l 0
  let throw e = raise e
  let stop n = exit n
  let revealed (type a) (kind : a kind) (x : a) : int = match kind with Code -> x () | Number -> x
end
"""
KINDS = "type _ kind = Number : int kind | Code : (unit -> int) kind\n"


@pytest.fixture
def overwhelmed(monkeypatch):
    whole = escapes._Analysis

    def analysis(reading, at_risk, is_isolated=False):
        if not is_isolated:
            raise Overwhelmed
        return whole(reading, at_risk, True)

    return lambda: monkeypatch.setattr(escapes, "_Analysis", analysis)


def test_only_what_no_other_code_can_pass_a_closure_is_isolated_and_it_keeps_its_sites(overwhelmed):
    subject = read_subject(Source("library.ml", KINDS + LIBRARY), "compiler")
    whole = escapes.exposures(subject)
    overwhelmed()
    alone = dict(escapes.exposures(subject))
    assert alone.pop(TOP_LEVEL).may_fail_later
    assert sorted(alone) == ["M.counted", "M.first", "M.mapped", "M.same", "M.task"]
    for name, each in alone.items():
        assert (each.sites, each.callers) == (whole[name].sites, {})
        assert set(whole[name].assumes) <= set(each.assumes)
