import json

import pytest

import hflz
from amounts import in_time

SUM = "let rec sum n = if n <= 0 then 0 else n + sum (n - 1)\nlet main n = assert (sum n >= n)\n"
CUBES = """\
let rec cubes n = if n <= 0 then 0 else n * n * n + cubes (n - 1)
let rec sum n = if n <= 0 then 0 else n + sum (n - 1)
let main n =
  assert (sum n >= 0);
  if n >= 0 then assert (cubes n = sum n * sum n);
  ignore (7 / (sum n + 1))
"""
CUBES_HINT = """\
cubes : {n:int | n >= 0} -> {r:int | 4 * r = n * n * (n + 1) * (n + 1)}
sum : n:int -> {r:int | n < 0 || 2 * r = n * (n + 1)}
"""
FORMULA = """\
%HES
S =v ∀n. n < 0 \\/ Cubes n (\\c. Sum n (\\s. c = s * s)) /\\ Up n.
Cubes n k =v (n > 0 \\/ k 0) /\\ (n <= 0 \\/ Cubes (n - 1) (\\r. k (r + n * n * n))).
Sum n k =v (n > 0 \\/ k 0) /\\ (n <= 0 \\/ Sum (n - 1) (\\r. k (r + n))).
Up x =v x >= 0 /\\ Up (x + 1).
"""
FORMULA_HINT = """\
Cubes : n:int -> (r:int -> o[4 * r = n * n * (n + 1) * (n + 1)]) -> o[n >= 0]
Sum : n:int -> (r:int -> o[2 * r = n * (n + 1)]) -> o[n >= 0]
"""


@pytest.mark.parametrize(
    ("decide", "name", "text", "hint", "unproved"),
    [
        (hflz.verify, "p.ml", CUBES, CUBES_HINT, ":5:18: assertion"),
        (hflz.solve, "f.hes", FORMULA, FORMULA_HINT, ":2:1: condition "),
    ],
    ids=["program", "formula"],
)
def test_unknown_says_where_a_hint_is_needed_and_the_hint_helps(decide, name, text, hint, unproved, file):
    path, settings = file(text, name), {"backend": "refinement:spacer-global", "jobs": 2}
    without = in_time(lambda seconds: decide(path, timeout=seconds, **settings), lambda each: len(each.unproved) == 1)
    assert without.verdict == "unknown"
    assert [each.startswith(f"{path}{unproved}") for each in without.unproved] == [True]
    result = decide(path, hints=file(hint, "hints"), **settings)
    assert (result.holds, result.strategy, list(result.warnings), list(result.unproved)) == (True, "hints", [], [])
    assert hflz.check(path, result.certificate).verdict == "accepted"


def test_every_kind_of_check_is_named(file, hflz_command):
    text = "let main n =\nassert (n < 2 || n > 0);\nlet q = 5 / n in\nassert (n <> 0);\nmatch q with 1 -> ()"
    words = "verify", file(text, "p.ml"), "--backend", "refinement:spacer", "--jobs", 1
    places = [each.split("p.ml:")[1] for each in json.loads(hflz_command(*words, "--json").stdout)["unproved"]]
    assert [(each[0], each.split()[1]) for each in places] == [("3", "division"), ("5", "match")]
    assert "not proved:\n" in hflz_command(*words).stdout


def test_predicates_are_tried_wherever_they_fit(file):
    hints = file("sum : predicates r >= n; r = 17\n", "hints")
    result = hflz.verify(file(SUM, "p.ml"), hints=hints, backend="unfolding", jobs=1)
    assert result.verdict == "safe"
    assert result.warnings == [f"{hints}:1:26: warning: the hint `r = 17` for sum does not hold"]


@pytest.mark.parametrize("hint", ["n:int -> {r:int | r > n}", "{n:int | n > 0} -> int", "int -> {int | false}"])
def test_a_wrong_hint_is_named_and_changes_no_verdict(hint, file):
    hints = file(f"# wrong\nsum : {hint}", "hints")
    for text, verdict in (SUM, "safe"), (SUM.replace(">= n", "> n"), "unsafe"):
        result = hflz.verify(file(text, "p.ml"), hints=hints, jobs=1)
        assert result.verdict == verdict
        assert [each.startswith(f"{hints}:2:") and each.endswith("does not hold") for each in result.warnings] == [True]


@pytest.mark.parametrize(
    ("hint", "column", "message"),
    [
        ("summ : int -> int", 1, "`summ` is not defined"),
        ("sum int", 5, "expected `:`"),
        ("sum : bool -> int", 7, "the shape is `sum : n:int -> int`"),
        ("sum : int", 10, "expected `->`"),
        ("sum : int -> int -> int", 20, "too long"),
        ("sum : int -> {r:int | r >= m}", 28, "`m` is not in scope"),
        ("sum : {n:int | r > 0} -> int", 16, "`r` is not in scope"),
        ("sum : int -> {r:int | r >= 0", 23, "lacks its `}`"),
        ("sum : int -> {r:int | }", 23, "expected a condition"),
        ("sum : int -> {r:int | r >= >= 0}", 28, ""),
        ("sum : int -> {r:int | r + 1}", None, ""),
        ("-> sum", 1, "expected a hint"),
    ],
)
def test_a_malformed_hint_is_a_located_error(hint, column, message, file):
    hints = file(f"(* first *)\n{hint}\n", "hints")
    with pytest.raises(hflz.InputError) as caught:
        hflz.verify(file(SUM, "p.ml"), hints=hints, jobs=1)
    assert (caught.value.file, caught.value.line) == (str(hints), 2)
    assert column in (None, caught.value.column)
    assert message in caught.value.message


def test_hints_on_the_command_line(file, hflz_command, examples):
    words = "verify", file(SUM, "p.ml"), "--jobs", 1, "--hints"
    run = hflz_command(*words, file("sum : x:{v:int | v mod 2 = 0} -> int", "hints"))
    assert (run.returncode, run.stderr.endswith("does not hold\n")) == (0, True)
    run = hflz_command(*words, file("sum :", "hints"))
    assert (run.returncode, run.stdout) == (2, "")
    assert hflz_command(*words, "missing").returncode == 2
    assert hflz_command("solve", examples / "mult.smt2", "--hints", file("", "hints")).returncode == 2
