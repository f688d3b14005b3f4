import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import z3

import hflz
from hflz.race.dump import Dump
from hflz.support.outputs import write_new
from hflz_chc.smtlib.reader import read_script
from hflz_chc.support.source import Source

COUNT = "%HES S =v ∀n. n < 0 \\/ F n (\\r. r {}). F n k =v (n > 0 \\/ k n) /\\ (n <= 0 \\/ F (n - 1) k)."
CLAUSES = """(set-logic HORN) (declare-fun |p q| (Int) Bool) (assert (|p q| 0))
(assert (forall ((x Int)) (=> (|p q| x) (|p q| (+ x 1))))) (assert (forall ((x Int)) (=> (|p q| x) (>= x 0))))"""


def files(folder="d"):
    return sorted(path for path in Path(folder).rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("backend", "text", "verdict", "kinds"),
    [
        ("chc:spacer", CLAUSES, "sat", {".smt2"}),
        ("chc:spacer", COUNT.format(">= 0"), "valid", {".hes", ".smt2"}),
        ("refinement:spacer", COUNT.format(">= 0"), "valid", {".hes", ".smt2"}),
        ("abstraction:guards", COUNT.format(">= 0"), "valid", {".hes"}),
        ("unfolding:symbolic", COUNT.format("> 0"), "invalid", {".hes"}),
        ("pure", "%HES S =v <a>S. %LTS p a -> p.", "valid", {".hes"}),
    ],
    ids=["clauses", "chc", "refinement", "abstraction", "unfolding", "pure"],
)
def test_hflz_and_z3_read_the_files_back(file, hflz_command, backend, text, verdict, kinds):
    assert hflz_command("solve", file(text), "--backend", backend, "--dump", "d").stdout == f"{verdict}\n"
    assert {path.suffix for path in files()} == kinds
    for path in files():
        if path.suffix == ".hes":
            assert hflz.parse(path.read_text()).goal
        else:
            assert read_script(Source(path.name, path.read_text())).clauses
            solver = z3.SolverFor("HORN")
            solver.from_file(str(path))
            assert solver.check() == z3.sat or "dual" in path.parent.name
    first = next(path for path in files() if "dual" not in path.parent.name)
    assert hflz_command("solve", first).stdout == f"{verdict}\n"


def test_each_run_has_a_folder_of_its_own(examples, hflz_command):
    hflz_command("verify", "--termination", examples / "ackermann.ml", "--backend", "refinement", "--dump", "d")
    before = {path: path.read_text() for path in files()}
    assert len(os.listdir("d")) == 1
    assert all(hflz.parse(text).goal for path, text in before.items() if path.suffix == ".hes")
    assert hflz.solve(examples / "mult.hes", backend="refinement", dump="d").holds
    assert len(os.listdir("d")) == 2
    assert {path: path.read_text() for path in before} == before


def test_strategies_of_one_name_do_not_overwrite_each_other():
    for text in "%HES S =v true.", "%HES S =v false.":
        Dump("d", "chc:spacer")(hflz.parse(text))
    assert {path.parent.name for path in files()} == {"chc-spacer", "chc-spacer.2"}


@pytest.mark.skipif(sys.platform != "linux", reason="needs nameless files")
def test_a_worker_that_is_killed_while_writing_leaves_no_file():
    script = """if True:
        import resource, signal, hflz
        from hflz.race.dump import Dump
        dump, large = Dump("d", "s"), hflz.parse("%HES S =v F" + "x" * 2000 + ". F" + "x" * 2000 + " =v S.")
        dump(hflz.parse("%HES S =v true."))
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        dump(large)
    """
    assert subprocess.run([sys.executable, "-B", "-c", script]).returncode == -signal.SIGXFSZ
    assert [path.name for path in files()] == ["001-formula.hes"]


def test_other_systems_get_the_same_file(monkeypatch):
    os.mkdir("d")
    monkeypatch.setattr(sys, "platform", "darwin")
    write_new("d/a", "μ", "dump")
    assert [(path.name, path.read_text()) for path in files()] == [("a", "μ")]
