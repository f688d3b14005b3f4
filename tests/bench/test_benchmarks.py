import re
import subprocess
import sys
from pathlib import Path

from hflz.bench.manifest import read_manifest
from hflz.bench.problems import collect

BENCHMARKS = Path(__file__).parent.parent.parent / "benchmarks"


def test_every_own_problem_is_listed_with_a_label():
    problems = collect([str(BENCHMARKS)])
    files = {path for extension in ("ml", "smt2", "hes", "model") for path in BENCHMARKS.glob(f"*/*.{extension}")}
    assert {Path(each.path) for each in problems} == files
    assert all(each.expected for each in problems)


def test_every_public_problem_has_an_origin_and_credit():
    entries = read_manifest(str(BENCHMARKS / "public.tsv"), ("suite", "name", "ask", "repo", "path", "credit"))
    assert len({(each.suite, each.name) for each in entries}) == len(entries)
    assert all(re.fullmatch("[0-9a-f]{40}", each.cells["commit"]) and each.ask() for each in entries)
    assert all((each.expected() is None) == (each.cells["label"] == "-") for each in entries)
    credits = (BENCHMARKS / "README.md").read_text()
    assert {each.cells["repo"] for each in entries if each.cells["repo"] not in credits} == set()


def test_the_scaling_problems_have_the_verdicts_of_their_manifest(bench):
    subprocess.run([sys.executable, BENCHMARKS / "scaling.py", "made", "--sizes", "3"], check=True)
    done = bench("made", "--timeout", 60, "--cores", 1)
    assert (done.status, done.row("race")[:3]) == (0, ["8", "8", "8"])
