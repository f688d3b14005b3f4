import io
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import psutil
import pytest

from hflz.bench.results import Log, Run
from hflz.cli import main

GOLDEN = Path(__file__).parent / "version-1.jsonl"


class Done(NamedTuple):
    status: int
    out: str
    err: str

    def row(self, start):
        """The words of the first line of a table that starts like this."""
        return next(line.removeprefix(start).split() for line in self.out.splitlines() if line.startswith(f"{start} "))


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """With its own temporary folder, a test waits for no other test's cores."""
    for name in "work", "scratch":
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))


@pytest.fixture
def bench():
    def run(*words):
        out, err = io.StringIO(), io.StringIO()
        return Done(main(["bench", *map(str, words)], out, err), out.getvalue(), err.getvalue())

    return run


@pytest.fixture
def write():
    def files(contents):
        for name, content in contents.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())

    return files


@pytest.fixture
def recorded():
    def rows(path="hflz-bench.jsonl"):
        return [json.loads(line) for line in Path(path).read_text().splitlines()] if os.path.exists(path) else []

    return rows


@pytest.fixture
def golden():
    return GOLDEN


@pytest.fixture
def results():
    """Appends runs to a result file. Each is given as what differs from a plain one."""
    fields = json.loads(GOLDEN.read_text().partition("\n")[0])
    plain = Run(*[fields.get(name, Run._field_defaults.get(name)) for name in Run._fields])

    def append(*changes, path="hflz-bench.jsonl"):
        with mock.patch("os.fsync"), Log(path) as log:
            for change in changes:
                log.append(plain._replace(**change))

    return append


@pytest.fixture
def spawn():
    """Starts `python -m ...`, and ends it with the test."""
    started = []

    def start(*words, **options):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        started.append(subprocess.Popen([sys.executable, "-m", *map(str, words)], **{**quiet, **options}))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def eventually():
    def wait(condition):
        for _ in range(6000):
            if found := condition():
                return found
            time.sleep(0.01)
        raise AssertionError("the condition never came true")

    return wait


@pytest.fixture
def alive():
    """Those processes still exist whose numbers are in a file."""

    def processes(path):
        found = []
        for number in map(int, Path(path).read_text().split()):
            try:
                found += [number] if psutil.Process(number).status() != psutil.STATUS_ZOMBIE else []
            except psutil.NoSuchProcess:
                continue
        return found

    return processes
