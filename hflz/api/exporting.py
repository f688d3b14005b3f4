"""The caller's side of `hflz export`, and of `hflz check --solver coq`."""

import os
import shutil
import subprocess
import tempfile
import time

from hflz.race.caller import Observer, run, timed_out
from hflz.race.request import Request, Result
from hflz.support.outputs import json_text
from hflz_chc.support.source import InputError

_SHARE_OF_THE_VERDICT = 2 / 3
"""The rest of the time is for the file."""

_SECONDS_FOR_A_LATE_DRAFT = 20

_CLOSED = "Closed under the global context"


def export(request: Request, timeout: float, started: float, observe: Observer | None = None) -> Result:
    """`request.to_check` is a certificate, if there is one. The result's `details` have the `text` and `goals_left`."""
    if not request.to_check:
        found = run(request._replace(command="decide", certify=True), timeout * _SHARE_OF_THE_VERDICT, observe, started)
        notes = [f"{title} {each}" for title, listed in _checks(found) for each in listed]
        request = request._replace(to_check=json_text(found.certificate) if found.certificate else "", notes=notes)
    result = run(request._replace(command="export"), timeout, observe, started)
    if "text" not in result.details and time.monotonic() >= started + timeout:
        result = run(request._replace(command="export", is_overdue=True), _SECONDS_FOR_A_LATE_DRAFT, observe)
    if result.verdict == "rejected" or "stale" in result.details:
        raise InputError(f"the certificate does not prove its verdict: {result.reason}", request.name)
    if "text" not in result.details:
        failures = [state for name, state in result.tried.items() if name == "draft" and state != "running"]
        raise InputError(f"no file was written: {next(iter(failures), timed_out(timeout).reason)}", request.name)
    return result._replace(reason=None if result.holds is not None else result.reason)


def _checks(found: Result) -> list[tuple[str, list[str]]]:
    return [("hflz did not prove", list(found.unproved)), ("hflz proved, on its own,", list(found.proved))]


def check_with_coq(request: Request, timeout: float, started: float) -> Result:
    if (coqc := shutil.which("coqc")) is None:
        raise InputError("Coq is not installed: there is no `coqc` on the path")
    exported = run(request._replace(command="export"), timeout, started=started)
    if exported.verdict == "rejected" or exported.holds is None:
        return exported
    try:
        if "text" not in exported.details:
            reason = "no proof that has a translation to Coq was found"
        elif exported.warnings:
            reason = exported.warnings[0]
        else:
            reason = _objection(coqc, exported.details["text"], started + timeout - time.monotonic())
    except subprocess.TimeoutExpired:
        reason = timed_out(timeout).reason or ""
    seconds = time.monotonic() - started
    if reason:
        return Result("unknown", reason=reason, report=exported.report, tried=exported.tried, seconds=seconds)
    whose = "this proof" if exported.strategy == "the certificate" else "another proof of this verdict"
    return Result(
        "accepted", True, report=[*exported.report, f"Coq has checked {whose}, with no axiom"], seconds=seconds
    )


def _objection(coqc: str, text: str, seconds: float) -> str:
    """Empty if Coq accepts the file, and its theorem rests on no assumption."""
    with tempfile.TemporaryDirectory() as folder:
        with open(os.path.join(folder, "Exported.v"), "w", encoding="utf-8") as file:
            file.write(f"{text}\nPrint Assumptions verdict.\n")
        command = [coqc, "-q", "-noglob", "-w", "none", "Exported.v"]
        done = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=max(seconds, 0)
        )
    if done.returncode:
        return f"Coq did not accept the file: {' '.join(done.stderr.split())[:500]}"
    return (
        "" if done.stdout.strip() == _CLOSED else f"the theorem has assumptions: {' '.join(done.stdout.split())[:500]}"
    )
