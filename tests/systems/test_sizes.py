"""Models for any number of processes."""

import json
import re
from pathlib import Path

import pytest

import hflz
from hflz.certificate.checker import check
from hflz.frontend import Outcome, Witness
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.queries import ORACLES
from systems.support import decide, evidence, goals, load

SIZES = Path(__file__).parents[2] / "benchmarks" / "sizes"
PERMITS = """
param n: int
param limit: int
assume limit > 0
type P = 1..n
var inside[P]: bool = false
var free: int = limit
action enter(p: P) when not inside[p] and free > 0 do inside[p] := true, free -= 1
action leave(p: P) when inside[p] do inside[p] := false, free += 1
spec s: always count(p: P. inside[p]) <= limit
"""


def model(name):
    return (SIZES / f"{name}.model").read_text()


@pytest.mark.parametrize(
    ("text", "spec"),
    [
        (model("ticket-lock"), "mutual_exclusion"),
        (model("bakery"), "mutual_exclusion"),
        (model("two-phase-commit"), "agreement"),
        (model("mesi"), "coherent"),
        (model("fischer"), "mutual_exclusion"),
        (model("transfers"), "bounded"),
        (PERMITS, "s"),
    ],
    ids=["ticket lock", "bakery", "two-phase commit", "MESI", "Fischer", "transfers", "permits"],
)
@pytest.mark.sampled
def test_the_printed_invariant_is_a_proof_in_the_language_of_the_model(text, spec):
    goal = goals(text, no_warnings="true")[spec]
    checked = check(goal, evidence(goal, "sizes"), ORACLES["cvc5" if text is PERMITS else "z3"])
    facts = [f"({line.strip()})" for line in goal.explain(checked.witness)[1:]]
    claim = re.search(rf"spec {spec}: always (.*)", text)[1]
    again = goals(f"{text}\nspec all: always (({claim}) and {' and '.join(facts)})", spec="all")["all"]
    assert facts
    assert check(again, {"kind": "proof", "data": {"family": "", "lemmas": [], "counts": []}}).holds


def test_a_proof_does_not_fit_a_broken_twin_and_needs_its_lemmas():
    goal = goals(model("ticket-lock"))["mutual_exclusion"]
    proof = evidence(goal, "sizes")
    with pytest.raises(Rejected, match="`enter` does not keep"):
        check(goals(model("ticket-lock-broken"))["mutual_exclusion"], proof)
    for lemmas in proof["data"]["lemmas"][:-1], ["false"], ["(forall ((x Int)) (= x serving))"], ["draw.p"]:
        with pytest.raises(Rejected):
            check(goal, {**proof, "data": {**proof["data"], "lemmas": lemmas}})


def test_what_fails_only_with_many_processes_is_not_proved():
    goal = goals(PERMITS.replace("param limit: int", "param limit: int = 7").replace("<= limit", "<= 6"))["s"]
    with pytest.raises(Undecided):
        evidence(goal, "sizes")


def test_a_failure_has_the_smallest_size(file):
    path = SIZES / "two-phase-commit-broken.model"
    result = hflz.verify(path, no_warnings=True, timeout=120)
    assert result.report[:2] == ["agreement: fails", "final: holds"]
    assert result.details["specs"][0]["trace"]["unknowns"] == {"n": 3}
    assert hflz.check(path, json.loads(json.dumps(result.certificate))).verdict == "accepted"


def test_liveness_is_refuted_or_left_open(file):
    text = "param n: int = 2 assume n < 3 var on[1..n]: bool = false action go(p: 1..n) do on[p] := true fair go\n"
    path = file(f"{text}spec all: eventually forall p: 1..n. on[p]\nspec first: next on[1]", "m.model")
    result = hflz.verify(path, free="n", no_warnings=True, timeout=120)
    assert result.report[:2] == ["all: unknown", "first: fails"]
    assert result.report[-1].startswith("`all` holds with n = 1; n = 2, but is not decided for every n: only safety")


def test_an_index_is_checked_for_every_size():
    text = "param n: int var t[1..n]: bool = false var i: int = 1 action a when i {} n do t[i] := true, i += 1"
    asked = goals(f"{text.format('<=')} spec s: true")
    assert decide(asked["range check 1"], "sizes")
    assert not decide(goals(f"{text.format('- 1 <=')} spec s: true")["range check 1 with n = 1"])


def test_a_ring_of_any_length():
    text = """param n: int  type P = 0..n - 1  var token[P]: bool  init forall p in P. token[p] iff p = 0
        action pass(p: P) when token[p] do token[p] := false, token[(p + 1) mod n] := true
        spec one: forall p, q in P. always (token[p] and token[q] implies p = q)"""
    asked = goals(text)
    assert [decide(asked[name], "sizes") for name in ("one", "range check 1")] == [True, True]


@pytest.mark.parametrize("size", ["param n: int = 20\ntype Process = 1..n", "type Process = {a, b, c, d, e, f, g, h}"])
def test_the_same_method_proves_a_fixed_size(size):
    text = model("ticket-lock").replace("param n: int\ntype Process = 1..n", size)
    goal = goals(text, spec="mutual_exclusion", no_warnings="true")["mutual_exclusion"]
    assert decide(goal, "sizes")
    assert "any number" in goal.explain(Witness(evidence(goal, "sizes")["data"]))[0]


def test_other_commands_ask_for_a_size():
    with pytest.raises(hflz.InputError, match="--set n=3"):
        hflz.example(SIZES / "mesi.model")


FLAGS = "param n: int type P = 1..n var t[P]: bool = false var x: int = 3 action go(p: P) do t[p] := true, x -= 1\n"


@pytest.mark.parametrize(
    "rest",
    [
        "spec s: forall k: 0..x. always k <= x",
        "spec s: always (count(p: P. previous t[p]) = 0 or count(p: P. previous t[p]) = n)",
        "assume n > 0 implies always x > 0 spec s: always not deadlock",
        "assume n > 0 implies always x > 0 spec s: always x' < x",
    ],
)
def test_the_checker_takes_no_proof_of_what_an_instance_breaks(rest):
    assert not decide(goals(FLAGS + rest, set="n=2", no_warnings="true")["s"], "traces")
    with pytest.raises((Rejected, Undecided)):
        check(load(FLAGS + rest)._proofs["s"], {"kind": "proof", "data": {"family": "", "lemmas": [], "counts": []}})


@pytest.mark.parametrize("condition", ["param f: int assume f >= 2 and n > 3 * f", "assume exists p, q: P. p != q"])
def test_a_run_is_looked_for_at_a_size_that_has_one(condition):
    assert load(f"{FLAGS}{condition} spec s: true")._has_run({})


def test_a_queue_that_only_many_processes_fill_is_doubted():
    text = f"{FLAGS}var q: queue[2] of P = [] action ask(p: P) when p not in q do q += p spec s: true"
    assert not decide(goals(text)["whether a range blocks `ask` with n = 8"], "traces")


def settled(text):
    """The summary once the proofs and the questions about runs and initial states are decided."""
    asked, outcomes = load(text), {}
    wanted = re.compile(r"s$|the model has a run( with n = \d)?$|whether (there is an initial state|`go` can fire)")
    while parts := [x for x in asked.parts(outcomes) if x.name not in outcomes and wanted.match(x.name)]:
        outcomes[parts[0].name] = Outcome(decide(parts[0].goal, "sizes" if parts[0].name == "s" else "states"))
    return asked.summary(outcomes)


IDS = "param n: int type P = 1..n var id[P]: 1..3 var on: bool = false action go(p: P) when id[p] > 0 do on := true\n"
DISTINCT = "forall p, q: P. p = q or id[p] != id[q]"


@pytest.mark.parametrize("condition", [f"init {DISTINCT}", f"assume always {DISTINCT}"])
def test_large_sizes_without_an_initial_state_get_a_warning(condition):
    summary = settled(f"{IDS}{condition} spec s: always forall p: P. id[p] <= 3")
    assert summary.holds
    assert "warning: there is no initial state with n = 4; n = 5; n = 6; n = 7; n = 8, so" in summary.warnings[-1]


@pytest.mark.parametrize("count", [5, 8])
def test_a_run_may_need_many_processes(count):
    summary = settled(f"{IDS}init count(p: P. id[p] = 3) = {count} spec s: always forall p: P. id[p] <= 3")
    assert summary.holds
    assert not any("warning:" in each for each in summary.warnings)


def test_the_certificate_shows_a_run_at_a_larger_size(file):
    path = file(f"{IDS}init count(p: P. id[p] = 3) = 3 spec s: always forall p: P. id[p] <= 3", "m.model")
    result = hflz.verify(path, no_warnings=True, timeout=120)
    assert result.holds
    assert hflz.check(path, result.certificate).verdict == "accepted"


@pytest.mark.parametrize("condition", ["init on", "init false", "assume n < 0", "assume n > 5000"])
def test_a_condition_that_plainly_allows_no_size_is_named(condition):
    error = settled(f"{IDS}{condition} spec s: always forall p: P. id[p] <= 3").error
    assert error.line is not None
    assert f": {condition}\n" in str(error)


def test_no_run_at_any_size_that_is_tried_is_bad_input():
    error = settled(f"{IDS}init count(p: P. id[p] = 3) = 9 spec s: always forall p: P. id[p] <= 3").error
    assert "nor has it one with n = 1; n = 3; n = 4; n = 5; n = 6; n = 7; n = 8" in str(error)
