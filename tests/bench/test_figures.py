"""Rescoring, repeats, common problems, winners and display names, in tables and plots alike."""

import csv
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from hflz.bench import plots

TIMEOUT = {"verdict": None, "ending": "timeout", "seconds": 10.0}


def runs(contestant, name, *repeats):
    """Each repeat is its seconds, or what differs from a solved run."""
    changes = [each if isinstance(each, dict) else {"seconds": each} for each in repeats]
    return [{"contestant": contestant, "name": name, "repeat": n, **each} for n, each in enumerate(changes, 1)]


@pytest.fixture
def drawn(monkeypatch):
    """The axes of each plot, in place of its file."""
    axes = []
    monkeypatch.setattr(plots, "_saved", lambda figure, _: axes.append(figure.axes[0]) or b"")
    return axes


@pytest.fixture
def repeated(results):
    results(*runs("a", "steady", 1, 4, 2), *runs("a", "mostly", 3, TIMEOUT, 6), *runs("a", "once", TIMEOUT, 8, TIMEOUT))
    results(*[run for name in ("steady", "mostly", "once") for run in runs("b", name, 5, 5, 5)])


def test_the_median_repeat_counts_and_the_others_give_the_spread(bench, repeated, drawn):
    done = bench("report", "--plots", "p")
    assert done.row("a") == ["3", "2", "2", "0", "0", f"{(2 + 6 + 20) / 3:.2f}", "4.00", "1"]
    assert done.row("virtual best")[5] == f"{(2 + 5 + 5) / 3:.2f}"
    spread = bench("report", "--tables", "repeats").row("a")
    assert spread == ["1", "2", "3", *[f"{total / 3:.2f}" for total in (1 + 3 + 8, 28, 44)], "150.0%"]
    lines = bench("report", "--tables", "problems").out.splitlines()[2:5]
    assert [re.split("  +", line)[3] for line in lines] == ["sat 2.00 ±1.50", "sat 6.00 (2/3)", "timeout (1/3)"]
    assert bench("report", "--csv", "-").out.count("\n") == 19
    cactus, scatter = drawn
    assert list(cactus.lines[0].get_ydata()) == [2, 6]
    shade = {tuple(point) for point in cactus.collections[0].get_paths()[0].vertices}
    assert shade == {(1, 1), (2, 3), (3, 8), (1, 4), (2, 10), (3, 10)}
    xs, ys = scatter.lines[2].get_data()
    assert (list(xs[:2]), xs[2] > 10, list(ys)) == ([2, 6], True, [5, 5, 5])
    assert scatter.collections[0].get_segments()[0].tolist() == [[1, 5], [4, 5]]


def test_rescoring_applies_to_each_repeat_and_to_the_plots(bench, repeated, drawn):
    done = bench("report", "--timeout", 3, "--plots", "p")
    assert done.row("a") == ["3", "1", "1", "0", "1", f"{(2 + 6 + 6) / 3:.2f}", "2.00", "2"]
    assert done.row("b") == ["3", "0", "0", "0", "0", "6.00", "-", "3"]
    assert "Runs with a limit of 10 s are rescored at 3 s." in done.out
    assert bench("report", "--timeout", 3, "--tables", "repeats").row("a")[:3] == ["0", "1", "2"]
    cactus, scatter = drawn
    assert [list(line.get_ydata()) for line in cactus.lines] == [[2], [], [2], [3, 3]]
    assert [text.get_text() for text in cactus.texts] == ["time limit: 3 s"]
    assert [(x, 3 < y < scatter.get_ylim()[1]) for x, y in scatter.lines[2].get_xydata()] == [(2, True)]


def test_half_of_the_repeats_is_not_enough_and_no_fault_is_outvoted(bench, results):
    crash = {"verdict": None, "ending": "crashed"}
    results(
        *runs("a", "half", 1, TIMEOUT), *runs("a", "wrong", 1, 1, {"verdict": "unsat"}), *runs("a", "c", 1, 1, crash)
    )
    results(*runs("a", "open", {"expected": None}, {"expected": None, "verdict": "unsat"}))
    done = bench("report")
    assert done.row("a")[:2] == ["4", "2"]
    faults = [done.row(kind)[0] for kind in ("wrong", "crashed", "disagreement")]
    assert faults == ["lia/wrong", "lia/c", "lia/open"]


def test_rescoring_keeps_a_wrong_answer_and_joins_files(bench, results, golden):
    assert bench("report", golden, "--timeout", 10).out == bench("report", golden).out
    late = [{"verdict": "unsat"}, {"verdict": None, "ending": "crashed"}, {}]
    results(*[{**each, "name": str(n), "seconds": 30, "timeout": 60} for n, each in enumerate(late)], path="long")
    results({"seconds": 10}, path="short")
    done = bench("report", "long", "short", "--timeout", 10)
    assert (done.row("Contestant")[7:], done.row("race")[7:]) == (["Timeout", "Wrong"], ["2", "1"])
    assert done.row("race")[:6] == ["4", "1", "1", "0", "1", "17.50"]


def test_files_can_be_pooled_as_repeats_of_one_version(bench, results):
    results(*runs("a", "x", 1, 9), path="monday")
    results(*runs("a", "x", 3), path="tuesday")
    results({"contestant": "a", "name": "x", "version": "next"}, path="new")
    assert bench("report", "monday", "tuesday", "--pool").row("a")[5] == "3.00"
    rows = csv.DictReader(bench("report", "monday", "tuesday", "--pool", "--csv", "-").out.splitlines())
    assert [row["repeat"] for row in rows] == ["1", "2", "3"]
    assert bench("report", "tuesday", "new", "--pool").row("a (new)")[5] == "1.00"


def test_times_over_the_commonly_solved_problems(bench, results):
    results(*runs("a", "x", 1), *runs("a", "y", 4), *runs("a", "z", 9), *runs("a", "alone", 1))
    results(*runs("b", "x", 2), *runs("b", "y", 2), *runs("b", "z", TIMEOUT))
    done = bench("report", "--tables", "common")
    assert done.row("a") == ["5.00", "2.50", "2.00", "2.50", "3.00", "1"]
    assert "over the 2 problems" in done.out
    assert "over the 0 problems" in bench("report", "--tables", "common", "--timeout", 1, "--latex", "-").out


def test_winners_are_bold_among_those_that_ran_everything(bench, results):
    results(*runs("a", "x", 1), *runs("a", "y", 4), *runs("b", "x", 2), *runs("b", "y", 2), *runs("part", "x", 0.1))

    def bold(table):
        lines = bench("report", "--tables", table, "--markdown", "-").out.splitlines()
        return [re.findall(r"\*\*(.*?)\*\*", line) for line in lines if line.startswith("| ")][1:]

    assert bold("summary") == [["2", "2"], ["2", "2", "2.00"], [], []]
    assert bold("suites") == [["2 (2.00)"]]


def test_display_names_and_joined_suites(bench, golden):
    names = ["--name", "race=A=1", "--name", "virtual best=VBS", "--suite-name", "lia=All", "--suite-name", "ml=All"]
    done = bench("report", golden, *names, "-c", "z3", "-c", "A=1", "--tables", "suites,flagged")
    assert done.row("Suite") == ["Problems", "z3", "A=1", "VBS"]
    assert done.row("All")[:2] == ["8", "3/6"]
    assert "race" not in done.out


def test_a_plot_has_the_size_that_was_asked_for(bench, results):
    results(*[{"contestant": f"a solver with a long name {n}"} for n in range(8)])
    pair = ["--scatter", *[f"a solver with a long name {n}" for n in range(2)]]
    assert bench("report", "--plots", "p", "--plot-size", "3x2.5in", *pair).status == 0
    pictures = [ElementTree.parse(path).getroot() for path in Path("p").iterdir()]
    assert [(each.get("width"), each.get("height")) for each in pictures] == [("216pt", "180pt")] * 2
