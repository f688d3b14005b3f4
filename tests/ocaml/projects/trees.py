"""Write, build, read and replay small projects in the working directory."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

import pytest

import hflz
from hflz.support.inputs import problem
from hflz_chc.support.limits import unlimited
from hflz_ocaml import FRONTEND
from hflz_ocaml.goals.programs import ProgramGoal

needs_ocaml = pytest.mark.needs("ocamlc")
needs_dune = pytest.mark.needs("ocamlc", "dune")


def installed(package: str) -> Path:
    """The folder of a library. Without it, the test is skipped."""
    found = shutil.which("ocamlfind") and subprocess.run(
        ["ocamlfind", "query", package], capture_output=True, text=True
    )
    if not found or found.returncode:
        pytest.skip(f"needs ocamlfind and the OCaml library {package}")
    return Path(found.stdout.strip())


def write(files: Mapping[str, str | None]) -> None:
    """`None` removes a file."""
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).unlink() if text is None else Path(name).write_bytes(text.encode())


def shell(command: str) -> subprocess.CompletedProcess[str]:
    settings = {**os.environ, "DUNE_CACHE": "disabled"}
    return subprocess.run(command, shell=True, input="", capture_output=True, text=True, env=settings, timeout=300)


def succeed(command: str) -> str:
    done = shell(command)
    assert done.returncode == 0, done.stderr
    return done.stdout


def build(files: Mapping[str, str | None], targets: str = "@check") -> None:
    write({"dune-project": "(lang dune 2.5)", **files})
    succeed(f"dune build {targets}")


def load(path: str | Path, **options: str) -> ProgramGoal:
    with unlimited():
        goal = FRONTEND.load(problem(path), options)
    assert isinstance(goal, ProgramGoal)
    return goal


def entries(path: str | Path, **options: str) -> list[str]:
    return [entry.label for entry in load(path, **options).program.entries]


def refusal(path: str | Path, **options: str) -> str:
    with pytest.raises(hflz.InputError) as raised:
        load(path, **options)
    return str(raised.value)


def verify(path: str | Path, **settings: object) -> hflz.Result:
    return hflz.verify(path, jobs=1, **settings)


def snapshot() -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in Path().rglob("*")}


def replayed(path: str | Path, **settings: object) -> tuple[list[str], str]:
    """The report of a failure, and what its replay prints. Neither changes the project."""
    before = snapshot()
    result = verify(path, replay="../replay.ml", **settings)
    assert result.verdict == "unsafe", result
    done = shell("ocaml ../replay.ml")
    assert (done.returncode, snapshot()) == (2, before), done.stderr
    ending = " ".join(done.stderr.split()).removeprefix("Fatal error: exception ")
    # A program that links `Printexc` has another way to print this exception.
    spelt = r'File (".*"), line (\d+), characters (\d+)-\d+: Assertion failed'
    return list(result.report), re.sub(spelt, r"Assert_failure(\1, \2, \3)", ending)
