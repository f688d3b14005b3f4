"""What makes start-up and repeated calls cheap must change no answer."""

import subprocess
import sys
from fractions import Fraction
from importlib.metadata import entry_points
from random import Random

import pytest

from hflz.support.plugins import registered
from hflz_chc import terms
from hflz_chc.support.source import Source
from hflz_chc.terms import INT, REAL
from hflz_ocaml.claims.programs import ProgramClaim
from hflz_ocaml.encoding import views

REPEATED = """
import os, sys, threading, psutil, hflz
if sys.argv[1] == "threads":
    threading.Thread(target=threading.Event().wait, daemon=True).start()
for folder, bound in ("a", 1), ("b", 0), ("c", 1):
    os.makedirs(f"{folder}/{folder}")
    os.chdir(folder)
    with open("p.ml", "w") as file:
        file.write(f"let main x = if x > 0 then assert (x - 1 + {bound} > 0)")
    print(hflz.verify("p.ml", replay=f"{folder}/replay.ml").verdict, os.listdir(folder))
    os.chdir("..")
for child in psutil.Process().children():
    child.wait(30) if sys.argv[1] == "threads" else print("left behind")
"""


@pytest.mark.parametrize("mode", ["threads", *["alone"] * (sys.platform == "linux")])
def test_repeated_calls_share_their_start_up_but_not_their_problems(mode, tmp_path):
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", REPEATED, mode], cwd=tmp_path, capture_output=True, text=True
    )
    assert (run.stdout, run.returncode) == ("safe []\nunsafe ['replay.ml']\nsafe []\n", 0)
    if mode == "alone":
        # The hosts are silent, so this is the caller's own import.
        assert run.stderr.count(" hflz_ocaml.program\n") == 1


SLOW_IMPORTS = """
import sys, hflz
for path in sys.argv[1:]:
    assert (hflz.solve if path.endswith((".smt2", ".hes")) else hflz.verify)(path, jobs=1).holds
hflz.solve(sys.argv[1])
print(*sorted({"dataclasses", "importlib.metadata", "lark", "sympy", "z3"} & set(sys.modules)))
print("hflz_systems.language.parser" in sys.modules)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the caller must be the one that preloads")
def test_easy_problems_import_no_slow_library(examples):
    """Each call imports what the calls before it needed."""
    paths = [examples / each for each in ("mult.smt2", "mult.hes", "euclid.ari", "systems/lift.model", "mult.ml")]
    run = subprocess.run([sys.executable, "-c", SLOW_IMPORTS, *paths], capture_output=True, text=True, check=True)
    assert run.stdout == "\nTrue\n"


def test_front_ends_are_found_as_the_standard_library_finds_them():
    entries = sorted(entry_points(group="hflz.frontends"), key=lambda entry: entry.name)
    assert registered("hflz.frontends") == [entry.load() for entry in entries] != []


@pytest.mark.parametrize("sort", [INT, REAL])
def test_evaluating_a_linear_term_agrees_with_rebuilding_it(sort):
    rng, variables = Random(1), [terms.var(name, sort) for name in "xyz"]

    def number():
        return terms.num(Fraction(rng.randint(-3, 3), 1 if sort is INT else rng.randint(1, 2)), sort)

    def total():
        factors = [number, number, number, lambda: rng.choice(variables)]
        return terms.add([number(), *[terms.mul(rng.choice(factors)(), each) for each in rng.sample(variables, 2)]])

    for _ in range(1000):
        term = rng.choice([terms.le, terms.lt, terms.eq, terms.mul, terms.sub])(total(), total())
        values = {each: number() if rng.random() < 0.9 else total() for each in variables if rng.random() < 0.9}
        assert terms.substitute(term, values) is terms.substitute_all([term], values)[0]


def test_a_view_is_made_only_when_it_is_asked_for(monkeypatch):
    made, translation = [], views.translation
    monkeypatch.setattr(views, "translation", lambda *args: made.append(args) or translation(*args))
    text = "let main l = List.iter (fun x -> assert (x >= 0)) (List.map abs l)"
    found = ProgramClaim(Source("p.ml", text), {}).formulas.views
    assert (found[0].name, len(found[1:2]), found[4:3], len(made)) == ("sizes", 1, [], 3)
    assert (found[-1].name, len(found), len(made)) == ("neighbours", 4, 4)


BUSY = """
import sys, hflz.cli
from hflz_ocaml.encoding import views
def for_ever(*args):
    while True:
        pass
views.translation = for_ever
sys.exit(hflz.cli.main(["verify", sys.argv[1], "--jobs", "2", "--timeout", "30"], sys.stdout, sys.stderr))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the host must be a fork of the caller")
def test_a_failure_is_reported_while_the_program_is_still_being_translated(file):
    command = [sys.executable, "-c", BUSY, file("let main x = assert (x <> 0)", "p.ml")]
    assert subprocess.run(command, capture_output=True, text=True).stdout.startswith("unsafe\n")
