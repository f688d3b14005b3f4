"""Several goals in one race, the warnings, and the options of `verify` and `example`."""

import copy
import json

import pytest

import hflz
from amounts import in_time
from systems.support import MODELS, decide, goals

MIXED = """param top: int = 3
var x: int = 0
action up when x < top do x += 1
action reset do x := 0
spec bounded: always x <= 3
spec tiny: always x < 2
"""
COLLATZ = """var n: int
var spare: bool = false
init n > 0
action halve when n mod 2 = 0 do n := n div 2
action triple when n mod 2 = 1 do n := 3 * n + 1
action unused when spare
spec hard: eventually n = 1
spec easy: always not spare
"""


@pytest.fixture
def model(file):
    return lambda text: file(text, "m.model")


def test_a_line_a_spec_and_a_certificate_for_all(model, hflz_command, tmp_path):
    path, proof = model(MIXED), tmp_path / "proof.json"
    run = hflz_command("verify", path, "--certificate", proof, "--no-warnings", "--set", "top=2")
    assert (run.stdout.splitlines()[:3], run.stderr, run.returncode) == (
        ["fails", "bounded: holds", "tiny: fails"],
        "",
        1,
    )
    assert run.stdout.endswith("2  up     x: 1 -> 2\n")
    checked = hflz_command("check", path, proof).stdout.splitlines()
    assert (checked[:2], sorted(checked[2:])) == (
        ["accepted", "verdict: fails, set top=2, no_warnings"],
        ["bounded: holds", "tiny: fails"],
    )


def test_a_certificate_must_cover_every_spec(model):
    path = model(MIXED)
    proof = hflz.verify(path, no_warnings=True).certificate
    for change in (
        lambda forged: forged.update(verdict="holds"),
        lambda forged: forged["evidence"].update(
            parts=[each for each in proof["evidence"]["parts"] if each["name"] != "tiny"]
        ),
        lambda forged: forged["evidence"].update(parts=7),
        lambda forged: forged["evidence"]["parts"][0].update(name="other"),
        lambda forged: forged["question"].update(set="top=1"),
    ):
        change(forged := copy.deepcopy(proof))
        assert hflz.check(path, forged).verdict == "rejected"


def test_a_freed_parameter_is_chosen(model):
    (spec,) = hflz.verify(model(MIXED), free="top", spec="bounded", no_warnings=True).details["specs"]
    assert spec["trace"]["unknowns"]["top"] >= spec["trace"]["states"][-1]["x"] == 4
    assert hflz.verify(model(MIXED), free="top", spec="bounded", assume="top < 4", no_warnings=True).holds


def test_a_hard_spec_starves_neither_the_others_nor_the_warnings(model, hflz_command):
    run = in_time(
        lambda seconds: hflz_command("verify", model(COLLATZ), "--timeout", seconds, "--jobs", 1),
        lambda each: "easy: holds" in each.stdout and "never fire" in each.stderr,
    )
    assert (run.stdout.splitlines()[:3], run.returncode) == (["unknown", "hard: unknown", "easy: holds"], 3)
    assert "the time limit of " in run.stdout
    assert "m.model:6:8: warning: the action `unused` can never fire" in run.stderr


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("spec t: (always x > 1) and (eventually x < 1)", "the spec `t` is unsatisfiable"),
        ("spec t: AG x < 9", "the spec `t` is redundant: it follows from the other specs"),
        ("action jump when x > 7", "the action `jump` can never fire"),
        ("assume always not fired reset", "deadlock: no action is enabled after this run\n  0  start  x = 0\n  1  up"),
        ("var y: 0..1 = 0 action more do y += 1", "`more` would take a variable out of its range"),
    ],
)
def test_warnings(text, warning, model):
    warnings = hflz.verify(model(MIXED.replace("spec tiny: always x < 2", text)), timeout=300).warnings
    assert any(f"warning: {warning}" in each or warning in each for each in warnings)
    assert len(warnings) == 1 or "unsatisfiable" in warning or "deadlock" in warning


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("spec s: always (fired a(1) or n > 0)", "whether `s` is redundant"),
        ("assume n <= 0 spec s: always not fired a(1)", "whether `s` is satisfiable"),
        ("assume n <= 0 spec s: forall k: 1..n. always k < 0", "whether `s` is satisfiable"),
    ],
)
def test_a_range_that_may_be_empty_causes_no_false_warning(text, question):
    asked = goals(f"param n: int action a(k: 1..n) action b {text}")
    assert question not in asked or not decide(asked[question], "traces")


def test_a_deadlock_says_if_its_run_may_break_an_assumption(model):
    warnings = hflz.verify(model("machine m { a -> a  a -> b } assume next m = a spec s: m = a"), timeout=300).warnings
    assert "after this run (which need not meet the assumptions)" in warnings[0]


def test_a_puzzle_that_asks_what_can_be_reached_gets_its_run(model):
    text = "var x: int = 0 action up do x += 1 spec three: EF x = 3"
    assert hflz.example(model(text)).details["examples"][0]["states"][-1] == {"x": 3}
    assert "which --spec three finds" in hflz.example(model(f"{text} spec never: EF x < 0")).warnings[0]


@pytest.mark.parametrize("backend", ["chc", "refinement"])
def test_the_formula_alone_proves_a_spec(backend, model, tmp_path):
    text = "var x: int action a when x > 0 do x -= 1 spec ends: eventually x <= 0 spec can: EF x <= 0"
    result = hflz.verify(model(text), backend=backend, no_warnings=True, explain=True, dump=tmp_path / "dump")
    assert result.holds
    assert all(each["strategy"].startswith(backend) for each in result.details["specs"])
    assert hflz.check(model(text), result.certificate).holds
    assert list((tmp_path / "dump").rglob("ends-*/*.hes"))


def test_info_and_convert(model, hflz_command, file):
    path = model(MIXED)
    facts = json.loads(hflz_command("info", path, "--json").stdout)
    assert (facts["format"], facts["actions"], facts["specs"]) == ("model", "up, reset", "bounded (LTL), tiny (LTL)")
    assert hflz.solve(file(hflz_command("convert", path, "--to", "hes").stdout)).verdict == "invalid"
    assert hflz.solve(file(hflz_command("convert", path, "--to", "smt2", "--spec", "bounded").stdout)).verdict == "sat"


def test_examples_are_distinct_and_keep_the_most_soft_assumptions(model):
    text = "var x: 0..3 = 0 action a do x := any soft assume lone: always x < 2"
    result = hflz.example(
        model(text), prefer=["eventually x = 2", "eventually x = 3"], assume="always x != 1", count=5, steps=3
    )
    assert (result.verdict, result.details["dropped"]) == ("found", ["lone"])
    runs = {tuple(state["x"] for state in each["states"]) for each in result.details["examples"]}
    assert len(runs) == 5
    assert all(len(run) > 3 and set(run) == {0, 2, 3} for run in runs)


def test_a_table_and_a_model_with_one_run(model, hflz_command):
    run = hflz_command("example", model("machine m { go: a -> b } spec s: eventually m = b"), "--table", "--count", 3)
    assert "  step  action  m\n  0     start   a\n  1     go      b\n1 found, and no more were found\n" in run.stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["example", MODELS / "lift.model", "--count", "0"], "--count takes a whole number from 1 up"),
        (["example", MODELS / "sudoku.cnf"], "takes model input"),
        (["example", MODELS / "lift.model", "--picture", "run.png"], "must end in .svg"),
        (["solve", MODELS / "lift.model"], "use `hflz verify`"),
    ],
)
def test_bad_usage(words, message, hflz_command):
    run = hflz_command(*words)
    assert (run.stdout, run.returncode) == ("", 2)
    assert message in run.stderr
