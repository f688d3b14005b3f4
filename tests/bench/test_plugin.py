import os
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

PLUGIN = Path(__file__).parent.parent.parent / "examples" / "plugin"
VALID = (
    "%HES\nS =v ∀n. Sum n (\\r. r >= n).\nSum n k =v (n > 0 \\/ k 0) /\\ (n <= 0 \\/ Sum (n - 1) (\\r. k (r + 1))).\n"
)
INVALID = VALID.replace("r >= n", "r > n")


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    """Its wheel is unpacked where only the subprocesses of this test look."""
    (wheel,) = WheelBuilder(str(PLUGIN)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)


def test_its_proof_is_a_certificate_that_needs_no_plug_in(file, hflz_command, monkeypatch):
    assert hflz_command("solve", file(VALID), "--backend", "houdini", "--certificate", "c").stdout == "valid\n"
    monkeypatch.delenv("PYTHONPATH")
    assert hflz_command("check", file(VALID), "c").stdout.startswith("accepted")


def test_its_wrong_proof_is_rejected(file, hflz_command):
    done = hflz_command("solve", file(INVALID), "--backend", "houdini:careless")
    assert done.stdout == "unknown\n"
    assert "its evidence was rejected" in done.stderr


def test_it_joins_the_race(file, spawn):
    collatz = "%HES S =v ∀n. n < 1 \\/ C n. C n =u n = 1 \\/ n % 2 = 0 /\\ C (n / 2) \\/ n % 2 = 1 /\\ C (3 * n + 1)."
    reading, writing = os.pipe()
    process = spawn("hflz", "solve", file(collatz), "-v", "--jobs", 64, stderr=writing)
    os.close(writing)
    with open(reading) as log:
        assert any("houdini" in line for line in log)
        process.terminate()


def test_it_joins_the_bench_and_a_change_to_it_is_noticed(write, hflz_command, recorded, tmp_path):
    write({"s/valid.hes": VALID, "s/invalid.hes": INVALID})
    words = ["bench", "s", "-c", "houdini", "--timeout", 60]
    assert hflz_command(*words).returncode == 0
    assert {row["name"]: row["verdict"] for row in recorded()} == {"valid.hes": "valid", "invalid.hes": None}
    with open(tmp_path / "site" / "hflz_houdini.py", "a") as source:
        source.write("# changed\n")
    assert "the contestant houdini was" in hflz_command(*words).stderr


def test_it_is_one_of_the_back_ends(write, hflz_command, recorded):
    write({"s/a.hes": "%HES S =v true."})
    assert hflz_command("bench", "s", "-c", "backends", "--timeout", 60, "--cores", 1).returncode == 0
    assert {row["contestant"] for row in recorded()} >= {"chc", "refinement", "abstraction", "pure", "houdini"}
