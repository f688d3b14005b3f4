"""What each file in examples/systems has to show."""

import json
import re
from xml.etree import ElementTree

import pytest

import hflz
from systems.support import MODELS

PATIENT = 300
"""A time limit under which even a busy machine decides every warning."""


def verify(name, **settings):
    return hflz.verify(MODELS / f"{name}.model", timeout=PATIENT, **settings)


def example(name, **settings):
    return hflz.example(MODELS / f"{name}.model", timeout=PATIENT, **settings)


@pytest.mark.parametrize(
    ("name", "specs"),
    [
        ("breaker", ["can_open", "never_stuck"]),
        ("lunch-assumed", ["never_short"]),
        ("bakery", ["mutual_exclusion", "no_starvation"]),
        ("lift", ["can_get_out"]),
    ],
)
def test_what_holds_has_a_certificate_and_no_warning(name, specs):
    result = verify(name)
    assert (result.verdict, result.report, result.warnings) == ("holds", [f"{each}: holds" for each in specs], [])
    checked = hflz.check(MODELS / f"{name}.model", result.certificate, solver="cvc5")
    assert checked.verdict == "accepted"
    assert set(checked.report[1:]) - {"the model has a run: yes"} == set(result.report)


def test_the_bakery_starves_without_fairness_and_has_no_largest_ticket(file):
    text = (MODELS / "bakery.model").read_text().replace("fair enter, leave", "spec bounded: always ticket[a] < 9")
    result = hflz.verify(file(text, "m.model"), no_warnings=True)
    assert result.report[:3] == ["bounded: fails", "mutual_exclusion: holds", "no_starvation: holds"]
    text = text.replace("action leave", "action dawdle\naction leave")
    (spec,) = hflz.verify(file(text, "m.model"), spec="no_starvation", no_warnings=True).details["specs"]
    assert (spec["verdict"], spec["trace"]["actions"][-1]) == ("fails", "dawdle")


def test_lunch_fails_for_some_unknown_stock(hflz_command):
    run = hflz_command("verify", MODELS / "lunch.model")
    assert (run.stdout.splitlines()[:2], run.returncode) == (["fails", "never_short: fails"], 1)
    assert re.search(r"with people = .*\n +0 +start +pantry = -", run.stdout)


def test_vending_has_an_example_only_with_more_room(hflz_command):
    run = hflz_command("example", MODELS / "vending.model")
    assert (run.stdout.split()[0], run.returncode) == ("none", 0)
    assert "capacity = 1" in run.stdout
    for settings in {"free": "capacity"}, {"free_all": True}, {"set": {"capacity": 7}}:
        (trace,) = example("vending", **settings).details["examples"]
        assert 0 < trace["states"][-1]["cans"] < trace["unknowns"].get("capacity", 7)


def test_the_heater_keeps_what_it_can(hflz_command, tmp_path):
    picture = tmp_path / "run.svg"
    run = hflz_command("example", MODELS / "heater.model", "--json", "--picture", picture, "--timeout", PATIENT)
    result = json.loads(run.stdout)
    assert (result["details"]["kept"], result["details"]["dropped"], result["warnings"]) == (["cosy"], ["sauna"], [])
    (trace,) = result["details"]["examples"]
    temperatures = [eval(state["temperature"]) for state in trace["states"]]
    assert 23 <= max(temperatures) <= 25
    assert trace["states"][trace["loop"]] == trace["states"][-1]
    assert {"temperature", "heating", "tick", "18"} <= {each.text for each in ElementTree.parse(picture).iter()}


def test_the_heater_has_a_redundant_spec():
    result = verify("heater")
    (warning,) = result.warnings
    assert result.holds
    assert re.search(r"heater.model:\d+:1: warning: the spec `no_frost` is redundant", warning)


def test_every_way_for_ducks_to_flock():
    result = example("ducks", count=100, table=True)
    flocks = {
        tuple(value for name, value in each["states"][0].items() if "flock" in name)
        for each in result.details["examples"]
    }
    assert len(flocks) == len(result.details["examples"]) == 8
    assert {each.count("north") for each in flocks} == {0, 2, 4}
    assert result.report[-1] == "8 found, and there are no more"
    assert not example("ducks", count=7).details["complete"]


def test_the_zebra_puzzle_has_one_solution():
    details = example("zebra", count=2).details
    ((state,),) = [each["states"] for each in details["examples"]]
    assert details["complete"]
    assert (state["pet[zebra]"], state["person[japanese]"], state["drink[water]"]) == (5, 5, 1)
    assert verify("zebra", no_warnings=True).holds


def test_the_sudoku_has_one_solution():
    details = hflz.solve(MODELS / "sudoku.cnf", count=2).details
    (names,) = details["true"]
    grid = {(int(name[1]) - 1, int(name[3]) - 1): name[5] for name in names}
    assert details["complete"]
    assert len(names) == len(grid) == 81
    for group in lambda r, c: r, lambda r, c: c, lambda r, c: (r // 3, c // 3):
        assert len({(group(*cell), digit) for cell, digit in grid.items()}) == 81
