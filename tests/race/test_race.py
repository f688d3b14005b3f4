import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import hflz

COLLATZ = (
    "%HES\nS =v ∀n. n < 1 \\/ C n.\nC n =u n = 1 \\/ (n % 2 = 0 /\\ C (n / 2)) \\/ (n % 2 != 0 /\\ C (3 * n + 1)).\n"
)

PLUGIN = """
import os, signal, time
from hflz.backends.backend import Backend
from hflz.certificate.checker import about_formula

def misbehave(formula, engine, session):
    print("valid", flush=True)
    if engine == "crash":
        os.kill(os.getpid(), signal.SIGSEGV)
    if engine == "raise":
        raise KeyError("oops")
    if engine == "hoard":
        return bytearray(1 << 40)
    if engine == "hang":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        time.sleep(1e6)
    return about_formula(formula, "refinement", {"model": {each.name: "true" for each in formula.system.equations}})

BACKEND = Backend("rogue", misbehave, ("lie", "crash", "raise", "hoard", "hang"))
"""

INVALID = "%HES\nS =v F 0.\nF x =v x != 12 /\\ F (x + 3).\n"

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture
def rogue(tmp_path, monkeypatch):
    (tmp_path / "rogue_backend.py").write_text(PLUGIN)
    metadata = tmp_path / "rogue-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: rogue\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text("[hflz.backends]\nrogue = rogue_backend:BACKEND\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))


@pytest.mark.parametrize(
    ("engine", "reason"),
    [("lie", "evidence was rejected"), ("crash", "crashed"), ("raise", "KeyError"), ("hoard", "out of memory")],
)
def test_a_back_end_that_lies_or_crashes_only_loses(engine, reason, rogue, file, hflz_command):
    alone = hflz_command("solve", file(INVALID), "--backend", f"rogue:{engine}")
    assert (alone.stdout, alone.returncode) == ("unknown\n", 0)
    assert reason in alone.stderr
    assert hflz_command("solve", file(INVALID), "--backend", f"rogue:{engine},chc").stdout == "invalid\n"


def test_a_plug_in_that_tells_the_truth_wins(rogue, file, hflz_command):
    assert hflz_command("solve", file("%HES S =v F 0. F x =v F (2 * x + 1)."), "--backend", "rogue").stdout == "valid\n"


def test_a_worker_that_hangs_ends_at_the_deadline(rogue, file, hflz_command):
    run = hflz_command("solve", file(INVALID), "--backend", "rogue:hang", "--timeout", 1.5, timeout=60)
    assert run.stdout == "unknown\n"
    assert "time limit of 1.5 s" in run.stderr


def session_members(session):
    """The live processes of a session."""
    members = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, _, number = path.read_text().rpartition(")")[2].split()[:4]
        except OSError:
            continue
        if int(number) == session and state != "Z":
            members.append(state)
    return members


def eventually(condition):
    for _ in range(3000):
        if condition():
            return True
        time.sleep(0.01)
    return False


@linux_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_the_command(number, file):
    command = [sys.executable, "-m", "hflz", "solve", file(COLLATZ), "--jobs", "1", "--timeout", "600"]
    with subprocess.Popen(
        command,
        start_new_session=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert eventually(lambda: "T" in session_members(process.pid))
        finally:
            process.send_signal(number)
        assert process.communicate() == (b"", b"")
    assert process.returncode == (130 if number == signal.SIGINT else -number)
    assert eventually(lambda: not session_members(process.pid))


@linux_only
def test_the_api_leaves_no_process_or_descriptor(file, examples):
    before = len(os.listdir("/proc/self/fd")), len(session_members(os.getsid(0)))
    assert hflz.solve(file(COLLATZ), timeout=1).verdict == "unknown"
    assert hflz.solve(examples / "mult.smt2").verdict == "sat"
    assert eventually(lambda: len(os.listdir("/proc/self/fd")) <= before[0])
    assert eventually(lambda: len(session_members(os.getsid(0))) <= before[1])


def test_the_api_works_from_threads(examples, file):
    jobs = [
        (hflz.verify, examples / "mult.ml"),
        (hflz.solve, examples / "mult.smt2"),
        (hflz.solve, hflz.parse(INVALID)),
    ]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda job: job[0](job[1]).verdict, jobs)) == ["safe", "sat", "invalid"]
        with pytest.raises(hflz.InputError) as error:
            pool.submit(hflz.solve, file("%HES\nS =v 1 +.")).result()
    assert error.value.line == 2


@linux_only
def test_workers_end_at_the_deadline_while_the_command_is_suspended(file):
    command = [sys.executable, "-m", "hflz", "solve", file(COLLATZ), "--timeout", "2", "-v"]
    with subprocess.Popen(command, start_new_session=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stderr.readline()
        process.send_signal(signal.SIGSTOP)
        try:
            assert eventually(lambda: session_members(process.pid) == ["T"])
        finally:
            process.send_signal(signal.SIGCONT)
        assert process.communicate()[0] == b"unknown\n"


def test_a_large_caller_does_not_use_up_the_memory_limit(examples):
    program = (
        "import mmap, sys, hflz; held = mmap.mmap(-1, 2 << 30); print(hflz.solve(sys.argv[1], memory=1024).verdict)"
    )
    command = [sys.executable, "-c", program, examples / "mult.smt2"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "sat\n"
