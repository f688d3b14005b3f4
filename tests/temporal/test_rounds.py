"""Failing runs that never repeat a state, and what is shown when no single run is evidence."""

import pytest

import hflz
from hflz.certificate.checker import about_witness, check
from hflz.frontend import Witness
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.support.source import Source
from hflz_ocaml import FRONTEND

DOWN = 'let rec main n = if n = 0 then event "Done" else main (n - 1)'
RISING = 'let rec go x = let y = read_int () in if y > x then go y else event "Done"\nlet main () = go 0'
GROWING = """let rec go k n = if n < 0 then k () else go (fun () -> k ()) (2 * n + 1)
let main () = go (fun () -> event "Done") 0"""
SKIPPING = """let send (n : int) = ()
let ack (n : int) = ()
let main () = let next = ref 0 and log = ref [] in
  while true do send !next; log := !next :: !log; if !next <> 3 then ack !next; incr next done"""
ACKED = "forall n: int. always (call send n implies eventually call ack n)"


def load(text, spec="eventually Done"):
    return FRONTEND.load(Source("p.ml", text), {"spec": spec, "reader": "embedded"})


@pytest.mark.parametrize(
    ("text", "spec", "line"),
    [
        (DOWN, "eventually Done", "and becomes n - 1"),
        (RISING, "eventually Done", "read_int () gives x + "),
        (GROWING, "eventually Done", "and becomes 2 * n + 1"),
        (SKIPPING, ACKED, "for: n = 3"),
    ],
)
def test_a_round_is_found_checked_and_shown(text, spec, line, deep):
    goal = load(text, spec)
    witness = next(each for each in goal.searches() if each.name == "rounds").run(0)
    assert not check(load(text, spec), about_witness(witness)).holds
    report = goal.report(False, witness)
    assert "proved of every round:" in report and any(line in each for each in report)


def test_plain_termination_is_refuted_by_a_round(file):
    path = file("let rec main n = if n <> 0 then main (n - 1)", "p.ml")
    result = hflz.verify(path, termination=True, reader="embedded", backend="rounds", timeout=60)
    assert result.verdict == "nonterminating" and result.report[0] == "proved of every round:"
    assert hflz.check(path, result.certificate).verdict == "accepted"
    result.certificate["evidence"]["data"]["recurrent"] = "true"
    assert hflz.check(path, result.certificate).verdict == "rejected"


def verdict_on_round(text, spec, recurrent, calls=(2, 3, 4), draws=(), stem=(), values=()):
    data = {
        "stem": {"entry": "main", "arguments": [], "draws": list(stem)},
        "round": {"calls": calls, "draws": draws, "number": 0, "values": values},
        "recurrent": recurrent,
    }
    try:
        return check(load(text, spec), about_witness(Witness(data))).holds
    except (Rejected, Undecided):
        return None


LOOP = 'let main () = %s let rec go n = %s in go 0; event "Done"'
TICKS = "let tick (n : int) = ()\n" + LOOP % ("", "tick n; go (n + 1)")


@pytest.mark.parametrize(
    ("endless", "ending", "spec", "fields"),
    [
        (("", "if n > -9 then go (n + 1)"), ("", "if n < 1000000 then go (n + 1)"), "eventually Done", {}),
        (("", "if n >= 0 then go (n + 1)"), ("", "if n >= 0 then go (9 - 8 * n * n)"), "eventually Done", {}),
        (
            ("let l = ref [] in", "l := 0 :: !l; if n >= 0 then go (n + 1)"),
            ("let l = ref [] in", "l := 0 :: !l; match !l with [_; _; _; _] -> () | _ -> go (n + 1)"),
            "eventually Done",
            {},
        ),
        (
            ("", "if read_int () = n then go (n + 1)"),
            ("", "if Random.int 9 = n then go (n + 1)"),
            "eventually Done",
            {"draws": [[0, 0]], "stem": [0]},
        ),
    ],
)
def test_a_round_that_cannot_go_on_for_ever_is_rejected(endless, ending, spec, fields, deep):
    assert verdict_on_round(LOOP % endless, spec, "(>= x0 1)", **fields) is False
    for states in "(>= x0 1)", "(= x0 1)", "false", "(and (>= x0 1) (< x0 9))":
        assert verdict_on_round(LOOP % ending, spec, states, **fields) is None


SETS = """module S = Set.Make (struct type t = int let compare = compare end)
let rec go n s t = if n < 1 || %s then go (n + 1) t S.empty else event "Done"
let main () = go 0 S.empty (S.singleton 1)"""
STAMPS = """let make () = let exception E of int in fun n -> E n
let rec go n a b c = if n < 1 || %s then go (n + 1) (c 0) (c 0) (make ()) else event "Done"
let main () = go 0 (make () 0) (make () 0) (make ())"""


@pytest.mark.parametrize(("text", "test"), [(SETS, "not (S.subset s S.empty)"), (STAMPS, "a <> b")])
def test_no_primitive_tells_an_unknown_part_by_its_identity(text, test, deep):
    def verdicts(condition):
        plans = [(first, first + step, first + 2 * step) for first in range(1, 8) for step in (1, 2, 4)]
        return (verdict_on_round(text % condition, "eventually Done", "(>= x0 1)", calls) for calls in plans)

    assert False in verdicts("true") and False not in verdicts(test)


def test_making_an_argument_is_no_round(deep):
    goal = load('type t = Leaf | Node of (unit -> int) * t\nlet main (x : t) = event "Done"')
    stem = {"entry": "main", "arguments": [], "draws": [], "data": [1]}
    plan = {"calls": [1, 2, 3], "draws": [[1, -1]], "number": 0, "values": []}
    with pytest.raises(Undecided):
        check(goal, about_witness(Witness({"stem": stem, "round": plan, "recurrent": "true"})))


def test_the_spec_must_not_tell_the_rounds_apart(deep):
    spec = "forall k: int. k < %d or eventually call tick k"
    assert verdict_on_round(TICKS, spec % -5, "(>= x0 1)", (2, 4, 6), values=[-1]) is False
    assert verdict_on_round(TICKS, spec % 0, "(>= x0 1)", (2, 4, 6), values=[50]) is None
    assert verdict_on_round(TICKS, "eventually call tick 50", "(>= x0 1)", (2, 4, 6)) is None


def test_without_a_witness_a_run_is_found_by_trial(deep):
    text = 'let rec main n = for _ = 1 to n do event "Tick" done; if n > 0 then main (n + 1) else event "Done"'
    report = load(text).report(False, None)
    assert "is not itself proved" in report[1] and "call: main 1" in report
    trap = """let rec spin () : unit = event "Spin"; spin ()
    let rec go n = event "Step"; if n = 2 then spin () else if Random.bool () then go (n + 1)
    let main () = go 0"""
    report = load(trap, "nu X. [] X and mu Y. <exits> true or <> Y").report(False, None)
    assert report[2:5] == ["events:", *['  p.ml:2:20: event "Step"'] * 2] and report[5].startswith("of 20 runs")


def test_a_proof_is_explained_in_the_names_of_the_program(file):
    text = 'let rec work n = if n < 0 then event "Bad" else if n > 0 then work (n - 1)\nlet main n = work (abs n)'
    options = {"reader": "embedded", "jobs": 1, "timeout": 60, "explain": True}
    lines = hflz.verify(file(text, "p.ml"), spec="always not Bad", **options).explanation
    assert (
        "    Bad: loses" in lines and "work@0 : n:int -> o[n >= 0]" in "".join(lines) and "Work_" not in "".join(lines)
    )
