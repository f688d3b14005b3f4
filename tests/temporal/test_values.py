"""Specs about channels, strings and data, and what they assume of the input."""

import pytest

import hflz
from hflz.certificate.checker import about_witness, check
from hflz.frontend import Witness
from hflz_chc.evidence import Rejected
from hflz_chc.support.source import Source
from hflz_ocaml import FRONTEND

CLOSED = "forall c: in_channel. always (return open_in = c implies eventually call close_in c)"
UNREAD = "forall c: in_channel. always (call close_in c implies always not call input_line c)"
LOOP = "let main x = let ic = open_in x in try while true do ignore (input_line ic)%s done with %s -> close_in ic"
TWO = "let main x = let a = open_in x in close_in a; let b = open_in x in ignore (input_line %s); close_in b"
KEYS = """type key = Root | Id of int * bool | Named of { n : string; c : char }
let get (k : key) = ()
let put (k : key) = ()
let main k = get k; match k with Id (n, b) -> put (Id (n, b)) | Named { n; c } -> put (Named { n; c = %s }) | _ -> put k
"""
RETURNED = "forall k: key. always (call get k implies next call put j when j = k)"
PAINT = "type color = Red | Green | Blue\nlet paint (c : color) = ()\nlet main () = paint Red; paint %s; paint Blue"
LOCKS = 'let lock (s : string) = ()\nlet main a = if a <> "%s" then lock a; lock "x"'
EMPTY = 'let lock (s : string) = ()\nlet main a = if a = "" then (lock a; lock "")'
DISTINCT = "forall c, d: color. c = d or eventually call paint c or eventually call paint d"
ONCE = "forall s: string. always (call lock s implies next always not call lock s)"


def verify(path, **options):
    return hflz.verify(path, reader="embedded", jobs=1, timeout=60, **options)


def load(text, spec):
    return FRONTEND.load(Source("p.ml", text), {"spec": spec, "reader": "embedded"})


@pytest.mark.parametrize(
    ("text", "spec", "verdict", "line"),
    [
        (LOOP % ("", "End_of_file"), CLOSED, "holds", "each channel that is read comes to an end"),
        (LOOP % ("", "Exit"), CLOSED, "fails", "uncaught exception End_of_file"),
        (TWO % "b", UNREAD, "holds", "apart from the end of a channel, no read fails"),
        (TWO % "a", UNREAD, "fails", "for: c = <channel 3>"),
        (KEYS % "c", RETURNED, "holds", ""),
        (KEYS % "'x'", RETURNED, "fails", "for: k = Named {n = \"\"; c = 'a'}"),
        (PAINT % "Green", "forall c: color. eventually call paint c", "holds", ""),
        (PAINT % "Red", "forall c, d: _. c = d or eventually call paint c", "fails", "for: c = Green, d = "),
        (LOCKS % "x", ONCE, "holds", ""),
        (LOCKS % "y", ONCE, "fails", 'for: s = "x"'),
        (EMPTY, "forall s: string. always (call lock s implies next call lock s or next exits)", "holds", ""),
    ],
)
@pytest.mark.sampled
def test_a_name_ties_values_of_any_type_with_equality(file, text, spec, verdict, line):
    result = verify(file(text, "p.ml"), spec=spec)
    assert result.verdict == verdict and any(line in each for each in result.report)


@pytest.mark.parametrize(
    ("text", "spec", "message"),
    [
        ("let f (l : int list) = ()\nlet () = f [1]", "forall l: _. not call f l", "cannot compare .* list"),
        ("let f r = incr r\nlet () = f (ref 0)", "forall r: _. not call f r", "cannot compare .* ref"),
        (TWO % "b", "forall c: out_channel. not call close_in c", "different types"),
        (LOCKS % "x", "not call lock s when s > 0", "expected an integer"),
        (LOCKS % "x", "not call lock s", "`forall s: string.`"),
        ("type color = Red | Green\nlet paint (c : color) = ()\nlet main () = ()", DISTINCT, "whole type of `c`"),
        ("let paint c = ()\nlet main () = paint None", DISTINCT, "whole type of `c`"),
    ],
)
def test_a_name_that_does_not_fit_is_refused(text, spec, message):
    with pytest.raises(hflz.InputError, match=message):
        load(text, spec)


@pytest.mark.needs("ocamlc")
def test_a_name_does_not_range_over_the_constructors_of_a_gadt(file):
    text = "type _ t = I : int t | B : bool t\nlet f (x : int t) = ()\nlet main () = f I"
    with pytest.raises(hflz.InputError, match="cannot compare"):
        hflz.verify(file(text, "p.ml"), spec="forall v: _. eventually call f v", reader="compiler")


def test_a_proof_states_what_it_assumes_of_the_end_of_input():
    text = 'let main () = let ic = open_in "a" in output_string (open_out "a") (input_line ic); read_int ()'
    report = "\n".join(load(text, "eventually (exits or crashes)").report(True, None))
    assert "no `read_int` fails" in report and "does not keep adding to a file" in report


def test_the_stdin_that_a_caller_passes_is_the_real_one(deep):
    stem = Witness({"entry": "main", "arguments": [], "draws": []})
    assert not check(load('let main c = if c == stdin then event "A"', "always not A"), about_witness(stem)).holds
    with pytest.raises(Rejected):
        check(load('let main c = if c != stdin then event "A"', "always not A"), about_witness(stem))


def test_no_proof_is_accepted_if_an_assumption_leaves_no_run():
    program = 'let main () = let ic = open_in "%s" in close_in ic; event "A"'
    assert load(program % "data", "eventually A").reservations() == []
    assert load(program % "", "eventually A").reservations()[0].startswith("p.ml:1:24: every run that was tried fails")


@pytest.mark.parametrize(
    ("job", "condition", "holds"),
    [("Queue.pop q", "", True), ("abs (Queue.pop q)", "", False), ("Queue.pop q", "n = 77 or ", True)],
)
def test_paths_need_to_know_only_which_values_are_equal(job, condition, holds, deep):
    text = f"""let run (n : int) = ()
    let q = Queue.create ()
    let submit n = Queue.add n q
    let main a b = submit a; submit b; while not (Queue.is_empty q) do run ({job}) done"""
    goal = load(text, f"forall n: int. {condition}always (call submit n implies eventually call run n)")
    if condition:  # Now it matters what they are, so the paths for 0 and 1 do not cover the others.
        with pytest.raises(Rejected, match="do not cover"):
            check(goal, about_witness(Witness({"paths": [[0, 0], [0, 1]]}, holds=True)))
    else:
        assert check(goal, about_witness(goal.searches()[1].run(0))).holds == holds


def test_a_name_does_not_range_over_a_part_that_may_have_no_value(file):
    program = file("type v = |\nlet f (x : v option) = ()\nlet main () = f None", "a.ml")
    with pytest.raises(hflz.InputError, match="whole type of `v`"):
        hflz.verify(program, spec="forall v: _. eventually call f v")
