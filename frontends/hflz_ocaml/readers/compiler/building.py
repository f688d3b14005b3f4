"""Compile the exporter into a cache folder.

A lock lets one process build while the others wait. The program gets its name only once it has passed a trial, so a
build that is killed leaves nothing that a later run would use.
"""

import fcntl
import os
import re
import shutil
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

from hflz_ocaml.ir.platforms import VERSIONS
from hflz_ocaml.readers.compiler.toolchain import SOURCES, Unavailable, caches, is_private

_MODULES = ("versions.ml", "output.ml", "names.ml", "declarations.ml", "code.ml", "summaries.ml", "exporter.ml")
_SECONDS_TO_REMEMBER_FAILURE = 600


def built(compiler: str, key: str, insists: bool) -> str:
    """The path of the exporter."""
    problem = ""
    for cache in caches():
        try:
            os.makedirs(cache, 0o700, exist_ok=True)
            if not is_private(cache):
                raise PermissionError(0, "others can write to it")
            os.makedirs(folder := Path(cache, key), exist_ok=True)
            with open(folder / "lock", "w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                return _build_once(compiler, folder, insists)
        except OSError as error:
            problem = f"the exporter cannot be kept in {cache}: {error.strerror}"
    raise Unavailable(problem)


def _build_once(compiler: str, folder: Path, insists: bool) -> str:
    exporter, failure = folder / "exporter", folder / "failure"
    if os.access(exporter, os.X_OK):
        return str(exporter)
    if not insists and failure.exists() and time.time() - failure.stat().st_mtime < _SECONDS_TO_REMEMBER_FAILURE:
        raise Unavailable(failure.read_text("utf-8", "replace"))
    for left in folder.glob("build*"):
        shutil.rmtree(left, ignore_errors=True)
    work = Path(mkdtemp(prefix="build", dir=folder))
    try:
        _compile(compiler, work).replace(exporter)
    except Unavailable as reason:
        failure.write_text(str(reason), "utf-8", "replace")
        raise
    finally:
        shutil.rmtree(work, ignore_errors=True)
    return str(exporter)


def _compile(compiler: str, work: Path) -> Path:
    version = _version(compiler)
    for name in _MODULES[1:]:
        shutil.copyfile(Path(SOURCES, name), work / name)
    (work / _MODULES[0]).write_bytes(b"\n".join([part.read_bytes() for part in version_parts(version)]))
    native = os.path.join(os.path.dirname(compiler), "ocamlopt")
    for program, library in (native, "ocamlcommon.cmxa"), (compiler, "ocamlcommon.cma"):
        done = run([program, "-w", "-a", "-I", "+compiler-libs", library, *_MODULES, "-o", "exporter"], work)
        if not done.returncode:
            # A folder that allows no programs raises `OSError` here, and the next cache gets its turn.
            trial = [str(work / "exporter"), "script", "trial.ml"]
            done = subprocess.run(trial, input="", capture_output=True, text=True, errors="replace", check=False)
            if not done.returncode and '"error"' not in done.stdout:
                return work / "exporter"
    said = " ".join((done.stderr or done.stdout).split())[-300:]
    raise Unavailable(f"{compiler} cannot build the exporter, which needs compiler-libs: {said}")


def version_parts(version: int) -> list[Path]:
    """For each change of the compiler's interface, the file for this side of it."""
    changes = sorted({int(part.name[:3]) for part in Path(SOURCES, "versions").glob("*.ml")})
    return [Path(SOURCES, "versions", f"{each}-{'since' if version >= each else 'before'}.ml") for each in changes]


def _version(compiler: str) -> int:
    done = run([compiler, "-version"])
    if done.returncode or not (found := re.match(r"(\d+)\.(\d+)", done.stdout)):
        raise Unavailable(f"{compiler} does not work: {' '.join(done.stderr.split())[-300:]}")
    if (version := 100 * int(found[1]) + int(found[2])) not in VERSIONS:
        raise Unavailable(f"{compiler} is OCaml {found[0]}, and hflz supports 4.13 to 5.4")
    return version


def run(words: Sequence[str], folder: str | Path | None = None) -> "subprocess.CompletedProcess[str]":
    """Run a tool of the compiler, without the settings that could make it run a preprocessor."""
    settings = {name: value for name, value in os.environ.items() if name != "OCAMLPARAM"}
    with suppress(OSError):
        done = subprocess.run(words, input=b"", capture_output=True, cwd=folder, env=settings, check=False)
        return subprocess.CompletedProcess(words, done.returncode, os.fsdecode(done.stdout), os.fsdecode(done.stderr))
    return subprocess.CompletedProcess(words, 127, "", f"{words[0]} cannot be started")
