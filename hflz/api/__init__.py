"""The functions of the public API."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from hflz.api.checking import check_request
from hflz.frontend.options import option_texts
from hflz.race.caller import run
from hflz.race.request import DEFAULT_MEMORY, DEFAULT_TIMEOUT, MU_METHODS, Request, Result
from hflz.support import inputs
from hflz.support.inputs import read
from hflz.support.outputs import json_text, make_folder, write_whole
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import InputError, Source

if TYPE_CHECKING:
    from hflz.logic.system import System

Path = str | os.PathLike[str]


def verify(path: Path, **settings: Any) -> Result:
    """Is the program safe? Takes the settings of `solve`, and the options of its language, such as `entry`.

    With `termination=True`: does every run end? For a system model: does every spec hold?
    """
    return _decide("verify", inputs.problem(path), **settings)


def audit(path: Path, *more: Path, timeout: float = DEFAULT_TIMEOUT, **settings: Any) -> Result:
    """What can each exported function raise? The result's `details` are what `hflz audit --json` prints.

    Settings: `timeout`, `jobs`, `memory`, and the options of the command, such as `strict` and `baseline`.
    """
    request = make_request("audit", inputs.problem(path), **settings)
    return run(request._replace(certify=True, more_paths=[os.fspath(each) for each in more]), timeout)


def example(path: Path, *, timeout: float = DEFAULT_TIMEOUT, **settings: Any) -> Result:
    """Find runs of a system model. Takes the settings of `solve`, and the options of `hflz example`."""
    return run(make_request("example", read(path), **settings), timeout)


def solve(problem: "Path | System", **settings: Any) -> Result:
    """Decide a file of Horn clauses, a DIMACS file, a formula file, or a formula from `parse`.

    Settings: `timeout` (seconds), `jobs`, `memory` (MB), `backend`, `mu`, `seed`, `format`, `explain`, `hints`
    (a file) and `dump` (a folder). Bad input raises `InputError`.
    """
    return _decide("solve", _source(problem), **settings)


def check(
    problem: "Path | System",
    certificate: Path | Mapping[str, Any],
    *,
    timeout: float = DEFAULT_TIMEOUT,
    memory: int = DEFAULT_MEMORY,
    format: str | None = None,
    solver: str = "z3",
    renew: bool = False,
    **options: object,
) -> Result:
    """Check a certificate, given as a file or as a result's `certificate`, with no search. `solver`: `cvc5` or `coq`.

    With `renew`, a stale one is proved again. The result then has the new `certificate`, and a file is rewritten.
    The `options` are those of the language that are no part of the question, such as `reader`.
    """
    text = _text_of(certificate)
    request = make_request("check", _source(problem, inputs.problem), format=format, memory=memory)
    request = request._replace(to_check=text, solver=solver, options=option_texts(options))
    result = check_request(request, timeout, time.monotonic(), renew)
    if result.certificate is not None and not isinstance(certificate, Mapping):
        write_whole(os.fspath(certificate), json_text(result.certificate), "certificate")
    return result


def export(
    problem: "Path | System",
    *,
    certificate: Path | Mapping[str, Any] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    **settings: Any,
) -> Result:
    """State the problem in Coq, and prove what can be. The result's `details` have the `text` and the `goals_left`.

    Settings: `timeout`, `jobs`, `memory`, `seed`, `format`, and the options of the language.
    """
    from hflz.api import exporting

    request = make_request("export", _source(problem, inputs.problem), **settings)
    request = request._replace(to_check=_text_of(certificate) if certificate else "")
    return exporting.export(request, timeout, time.monotonic())


def _text_of(certificate: Path | Mapping[str, Any]) -> str:
    return json_text(certificate) if isinstance(certificate, Mapping) else read(certificate).text


def parse(text: str) -> "System":
    """Read a formula in any dialect. Raises `InputError`."""
    from hflz.syntax.reader import read_system

    with unlimited():
        return read_system(Source.decode("<text>", Source("", text).encode()))


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def make_request(
    command: str,
    source: Source,
    *,
    jobs: int | None = None,
    memory: int = DEFAULT_MEMORY,
    backend: str | Sequence[str] | None = None,
    mu: str | None = None,
    seed: int = 0,
    format: str | None = None,
    explain: bool = False,
    hints: Path | None = None,
    dump: Path | None = None,
    **options: object,
) -> Request:
    jobs = usable_cores() if jobs is None else jobs
    if jobs < 1 or memory < 1 or not 0 <= seed < 1 << 32:
        raise InputError("jobs and memory must be positive, and the seed between 0 and 2^32 - 1")
    if mu not in (None, *MU_METHODS):
        raise InputError(f"there is no method '{mu}' for least fixpoints; choose from {', '.join(MU_METHODS)}")
    backends = [each.strip() for each in backend.split(",")] if isinstance(backend, str) else list(backend or ())
    given = option_texts(options)
    name, text, saved = source
    request = Request(command, name, text, format, given, backends, jobs, memory, seed, explain, mu=mu, saved=saved)
    if dump is not None:
        make_folder(dump)
        request = request._replace(dump=os.path.abspath(dump))
    return request if hints is None else request._replace(hints_name=os.fspath(hints), hints_text=read(hints).text)


def _decide(command: str, source: Source, *, timeout: float = DEFAULT_TIMEOUT, **settings: Any) -> Result:
    return run(make_request(command, source, **settings)._replace(certify=True), timeout)


def _source(problem: "Path | System", opened: Callable[[Path], Source] = read) -> Source:
    if isinstance(problem, str | os.PathLike):
        return opened(problem)
    from hflz.syntax.printer import print_system

    with unlimited():
        return Source("<formula>", print_system(problem, keep_names=True))
