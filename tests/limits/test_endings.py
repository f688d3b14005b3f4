"""However a run ends, it leaves no process, no half-written file and no traceback, and runs no stranger's code."""

import json
import os
import pickle
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

import hflz
from hflz.race.board import FileBoard
from hflz.support.outputs import check_destination, write_whole

HFLZ = [sys.executable, "-m", "hflz"]
COLLATZ = r"%HES S =v ∀n. n < 1 \/ C n. C n =u n = 1 \/ (n % 2 = 0 /\ C (n / 2)) \/ (n % 2 != 0 /\ C (3 * n + 1))."
UNSAFE = "let main x = assert (x <> 1)\n"
MODEL = "var x: 0..3 = 0\naction up when x < 3 do x += 1\n"

needs_full_device = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never happened")


@contextmanager
def racing(command):
    """The command, its host and its first worker, once that runs. Afterwards none of them may be left."""
    reset = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, preexec_fn=reset) as run:
        try:
            assert "running" in run.stderr.readline()
            family = psutil.Process(run.pid).children(recursive=True)
            worker = psutil.Process(run.pid)
            while children := worker.children():
                worker = min(children, key=lambda each: each.pid)
            yield run, worker.parent(), worker
        finally:
            run.kill()
    wait_until(lambda: all(map(is_gone, family)))


def endless(file):
    return [*HFLZ, "solve", file(COLLATZ), "--backend", "unfolding:runs", "--timeout", "30", "-v"]


def test_a_worker_that_is_killed_only_loses(file):
    with racing(endless(file)) as (run, _, worker):
        worker.kill()
        assert any("unfolding:runs: was killed" in line for line in run.stderr)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_host_that_is_killed_gives_unknown(number, file):
    with racing([*endless(file), "--certificate", "proof"]) as (run, host, _):
        host.send_signal(number)
        out, err = run.communicate()
    assert (out, run.returncode, os.listdir()) == ("unknown\n", 0, ["problem"])
    assert "the process that runs the race was killed" in err


def test_ctrl_c_again_and_again(file):
    with racing(endless(file)) as (run, _, _):
        while run.poll() is None:
            run.send_signal(signal.SIGINT)
            time.sleep(0.001)
        assert (run.returncode, run.stdout.read(), "Traceback" in run.stderr.read()) == (130, "", False)


def test_ctrl_c_while_the_command_is_loading(file, hflz_command):
    file("raise KeyboardInterrupt", "argparse.py")
    run = hflz_command("--version", env={**os.environ, "PYTHONPATH": os.getcwd()})
    assert (run.returncode, run.stderr) == (130, "")


def test_a_broken_installation_is_not_taken_for_a_lack_of_memory(examples):
    program = "import sys, hflz; sys.modules['hflz.race.veto'] = None; print(hflz.solve(sys.argv[1]).reason)"
    run = subprocess.run([sys.executable, "-c", program, examples / "mult.smt2"], capture_output=True, text=True)
    assert "hflz.race.veto" in run.stdout or sys.platform != "linux"


THREADED = """
import sys, threading, hflz
from hflz.api import make_request
from hflz.support.inputs import read
from hflz.race.caller import run
threading.Thread(target=threading.Event().wait, daemon=True).start()
def observe(seconds, message):
    if hasattr(message, "state"):
        print(message.state, file=sys.stderr, flush=True)
print(run(make_request("solve", read(sys.argv[1]), backend="unfolding:runs"), 30, observe).reason)
print(hflz.solve(hflz.parse("%HES S =v true.")).verdict)
"""


def test_a_caller_with_threads_that_is_killed_leaves_nothing(file):
    with racing([sys.executable, "-c", THREADED, file(COLLATZ)]) as (run, host, _):
        assert host.ppid() != run.pid


WITH_CODE_OF_ITS_OWN = """
import enum, sys, threading, hflz, hflz_mine
Backend = enum.StrEnum("Backend", ["chc"])
hflz.solve(sys.argv[1])
threading.Thread(target=threading.Event().wait, daemon=True).start()
print(hflz.solve(sys.argv[1], backend=[Backend.chc]).verdict)
"""


def test_a_forkserver_neither_needs_nor_runs_the_code_of_its_caller(file):
    Path("hflz_mine.py").write_text("with open('imports', 'a') as log: log.write('x')")
    output = subprocess.check_output([sys.executable, file(WITH_CODE_OF_ITS_OWN, "own.py"), file("%HES S =v true.")])
    assert (output, Path("imports").read_text()) == (b"valid\n", "x")


def test_a_forkserver_that_is_killed_is_replaced(file):
    with racing([sys.executable, "-c", THREADED, file(COLLATZ)]) as (run, host, _):
        host.parent().kill()
        reason, verdict = run.communicate()[0].splitlines()
    assert ("killed" in reason or sys.platform != "linux", verdict) == (True, "valid")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the limit")
@pytest.mark.parametrize("megabytes", [1, 25])
def test_too_little_memory_gives_unknown(megabytes, examples, hflz_command):
    run = hflz_command("verify", examples / "mult.ml", "--memory", megabytes)
    assert (run.stdout.split()[0], run.stderr, run.returncode) == ("unknown", "", 3)
    assert "memory" in run.stdout


def with_room_for(size):
    return partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize(
    ("words", "what"),
    [
        (["verify", "p.ml", "--certificate", "old.svg"], "certificate"),
        (["verify", "p.ml", "--replay", "old.svg"], "replay script"),
        (["example", "p.model", "--picture", "old.svg"], "picture"),
        (["verify", "p.ml", "--backend", "unfolding", "--dump", "."], "dump"),
    ],
)
def test_a_full_disk_leaves_no_part_of_a_file(words, what, file, hflz_command):
    before = {file(UNSAFE, "p.ml"), file(MODEL, "p.model"), file("as it was", "old.svg")}
    # Python itself would leave bytecode cut short.
    run = hflz_command(*words, preexec_fn=with_room_for(10), env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"})
    assert (run.stdout, run.returncode, run.stderr.count("\n")) == ("", 2, 1)
    assert f"error: cannot write the {what}" in run.stderr
    assert {path for path in Path.cwd().rglob("*") if path.is_file()} == before
    assert Path("old.svg").read_text() == "as it was"


def test_a_file_is_replaced_whole_without_nameless_files_too(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    write_whole("n" * 255, "text", "certificate")
    assert [path.read_text() for path in Path().iterdir()] == ["text"]


def test_output_that_is_cut_short_is_an_error(examples):
    settings = {**os.environ, "PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    with open("out", "w") as out:
        command = [*HFLZ, "convert", examples / "mult.smt2", "--to", "hes"]
        run = subprocess.run(command, stdout=out, stderr=subprocess.PIPE, preexec_fn=with_room_for(10), env=settings)
    assert (run.returncode, run.stderr.startswith(b"hflz: error: "), run.stderr.count(b"\n")) == (2, True, 1)


@needs_full_device
@pytest.mark.parametrize("words", [["verify", "p.ml"], ["verify", "missing.ml"], ["--version"]])
def test_full_streams_never_give_the_status_of_a_verdict(words, file):
    file(UNSAFE, "p.ml")
    with open("/dev/full", "w") as full:
        assert subprocess.run([*HFLZ, *words], stdout=full, stderr=full).returncode == 2


@pytest.mark.parametrize("words", [["verify", "p.ml"], ["--version"]])
def test_a_closed_pipe_ends_silently(words, file):
    file(UNSAFE, "p.ml")
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "w") as pipe:
        run = subprocess.run([*HFLZ, *words], stdout=pipe, stderr=subprocess.PIPE)
    assert (run.returncode, run.stderr) == (141, b"")


@pytest.mark.parametrize(
    "command", [[*HFLZ, "solve"], [sys.executable, "-c", "import sys, hflz; exit(not hflz.solve(sys.argv[1]).holds)"]]
)
def test_closed_standard_streams_do_no_harm(command, examples):
    words = ["--certificate", "proof"] * (command[-1] == "solve")
    run = subprocess.run([*command, examples / "mult.smt2", *words], preexec_fn=partial(os.closerange, 0, 3))
    assert (run.returncode, os.listdir()) == (0, words[1:])


def test_nothing_is_written_to_the_home_temporary_or_working_directory(examples, hflz_command, tmp_path):
    settings = {**os.environ, **dict.fromkeys(["HOME", "TMPDIR", "XDG_CACHE_HOME"], str(tmp_path))}
    tmp_path.chmod(0o555)
    before = tmp_path.stat().st_mtime_ns
    assert hflz_command("solve", examples / "mult.hes", env=settings).stdout == "valid\n"
    assert tmp_path.stat().st_mtime_ns == before


def test_a_read_only_folder_is_refused_before_the_search(monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # The superuser may write anywhere.
    check_destination(os.devnull, "certificate")
    with pytest.raises(hflz.InputError, match="read-only"):
        check_destination("proof", "certificate")


def test_the_board_does_without_a_temporary_folder(monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    monkeypatch.setattr("tempfile.tempdir", "missing")
    board = FileBoard()
    board.post("lost")
    assert board.lines() == []


def test_the_board_drops_a_post_that_is_cut_short(monkeypatch):
    board, write = FileBoard(), os.write
    board.post("first")
    with monkeypatch.context() as full_disk:
        full_disk.setattr(os, "write", lambda descriptor, data: write(descriptor, data[:4]))
        board.post("second")
    board.post("third")
    assert board.lines() == ["first", "third"]


TRAP = "open('ran', 'w')"


@pytest.mark.parametrize(
    "command",
    [[*HFLZ, "verify"], [sys.executable, "-c", "import sys, hflz; print(hflz.verify(sys.argv[1]).verdict)"]],
)
def test_nothing_is_imported_from_the_working_directory(command, examples, file):
    # What `python -c` imports before the race is the affair of its program.
    for name in "z3", "tree_sitter", "random", "trap", *["json", "argparse"] * ("-m" in command):
        file(TRAP, f"{name}.py")
    for library in Path(find_spec("z3").origin).parent.glob("lib/libz3*"):
        shutil.copy(find_spec("tree_sitter._binding").origin, library.name)  # It loads, and lacks Z3's functions.
    os.mkdir("trap-1.0.dist-info")
    file("[hflz.frontends]\ntrap = trap:FRONTEND\n", "trap-1.0.dist-info/entry_points.txt")
    run = subprocess.run([*command, examples / "mult.ml"], capture_output=True, text=True)
    assert (run.stdout.split()[0], os.path.exists("ran")) == ("safe", False)


class Trap:
    def __reduce__(self):
        return open, ("ran", "w")


def test_a_certificate_runs_no_code(examples, file):
    problem = examples / "mult.hes"
    good = hflz.solve(problem, backend="chc").certificate
    evidence = good["evidence"]
    forged = [
        {**evidence, "steps": [{"step": "__import__('trap')"}]},
        {**evidence, "steps": [{"step": "copy", "module": "trap", "function": "run"}]},
        {**evidence, "model": dict.fromkeys(evidence["model"], TRAP)},
    ]
    for text in pickle.dumps(Trap(), 0), *[json.dumps({**good, "evidence": each}) for each in forged]:
        assert hflz.check(problem, file(text, "proof")).verdict == "rejected"
    assert not os.path.exists("ran")


def test_checking_writes_no_file_that_a_certificate_names(file):
    program = file(UNSAFE, "p.ml")
    hflz.check(program, {**hflz.verify(program).certificate, "question": {"replay": "written.ml"}})
    assert os.listdir() == ["p.ml"]


def test_a_result_file_runs_no_code(file, hflz_command):
    run = hflz_command("bench", "report", file(pickle.dumps(Trap(), 0), "results.jsonl"))
    assert (run.returncode, "Traceback" in run.stderr, os.path.exists("ran")) == (2, False, False)
