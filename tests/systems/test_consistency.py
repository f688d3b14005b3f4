"""A model without a run is bad input, and `holds` waits until there is known to be one."""

import copy

import pytest

import hflz
from hflz.frontend import Outcome
from hflz.temporal.models.lowering import linear_system
from hflz.temporal.properties import FALSE
from hflz_chc.support.source import Source
from hflz_systems.language.reader import read_model
from systems.support import decide, goals, load

COUNTER = """var x: int = 0
var spare: 0..3 = 1
action up do x += 1
action wait
assume spare < 3
spec natural: always x >= 0
"""


@pytest.fixture
def model(file):
    return lambda text: file(text, "m.model")


@pytest.mark.parametrize(
    ("text", "options", "culprits"),
    [
        ("init x > 5", {}, ["x starts as 0", "init x > 5"]),
        ("var y: int\ninit y > x\ninit y < 9\ninit y < x", {}, ["init y > x", "init y < x"]),
        ("var y: 0..3\ninit y > 5", {}, ["y lies in 0..3", "init y > 5"]),
        ("param n: int\nvar y: 1..n\nassume n < 1", {}, ["y lies in 1..n", "assume n < 1"]),
        ("param n: int = 2\nassume big: n > 1", {"set": {"n": 0}}, ["assume big: n > 1"]),
        ("machine m { a -> b }\ninit m = b", {}, ["m starts as a", "init m = b"]),
        ("assume eventually x < 0", {}, ["x starts as 0", "assume eventually x < 0"]),
        ("fair up\nassume eventually always x = 0", {}, ["fair up", "assume eventually always x = 0"]),
        ("assume always x' = x + 2", {}, ["assume always x' = x + 2"]),
        ("assume always eventually x < 0", {}, ["x starts as 0", "assume always eventually x < 0"]),
        ("", {"assume": ["always x > 0"], "no_warnings": True}, ["x starts as 0", "always x > 0"]),
    ],
)
@pytest.mark.sampled
def test_the_contradiction_is_named(text, options, culprits, model):
    with pytest.raises(hflz.InputError) as raised:
        hflz.verify(model(COUNTER + text), timeout=900, **options)
    first, *lines = raised.value.message.splitlines()
    assert first.startswith("the model has no run")
    assert [line.split(": ", 1)[1] for line in lines if ": " in line] == culprits


def test_the_commands_on_a_model_without_a_run(model, hflz_command):
    path = model(COUNTER + "init x > 5")
    run = hflz_command("verify", path, "--timeout", 900)
    assert (run.stdout, run.returncode) == ("", 2)
    assert run.stderr.startswith(f"{path}:7:1: error: the model has no run: these conditions contradict each other\n")
    run = hflz_command("example", path, "--timeout", 900)
    assert (run.stdout.splitlines()[0], run.returncode) == ("none", 0)
    assert run.stdout.endswith(f"{path}:1:14: x starts as 0\n  {path}:7:1: init x > 5\n")


def test_no_spec_holds_before_there_is_a_run():
    summary = load(COUNTER + "assume eventually x = 3").summary({"natural": Outcome(True)})
    assert (summary.holds, summary.details["specs"][0]["verdict"]) == (None, "unknown")


def test_a_certificate_shows_the_run_whatever_the_back_end(model):
    path = model(COUNTER + "assume eventually x = 3")
    proof = hflz.verify(path, backend="diagram", no_warnings=True).certificate
    assert "the model has a run: yes" in hflz.check(path, proof).report
    bare = copy.deepcopy(proof)
    bare["evidence"]["parts"] = [each for each in proof["evidence"]["parts"] if each["name"] == "natural"]
    assert hflz.check(path, bare).verdict == "unknown"
    assert "the model has a run: yes" in hflz.check(path, bare, renew=True).report


@pytest.mark.parametrize("premise", ["spec live: always not deadlock", "assume always not deadlock"])
def test_freedom_from_deadlock_makes_no_spec_redundant(premise):
    asked = goals(f"var x: 0..3 = 0 action a when x < 3 do x := 0 {premise} spec small: always x < 3")
    assert not decide(asked["whether `small` is redundant"])


@pytest.mark.parametrize(("second", "has_run"), [("y < x", False), ("y < x + 2", True)])
def test_the_formula_of_a_false_spec_is_valid_exactly_without_an_initial_state(second, has_run):
    model = read_model(Source("m.model", f"var x, y: int  action wait  init y > x  init {second}"), {}).model
    assert hflz.solve(linear_system(model, FALSE, "X")).holds is not has_run
