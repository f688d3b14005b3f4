"""Run `hflz audit`: read, work until the time limit, and report whatever is known by then."""

import signal
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from hflz.frontend import AuditRequest
from hflz.support.inputs import read
from hflz.support.messages import File, Log, Tell
from hflz.support.outputs import check_destination, json_text
from hflz_chc.evidence import Rejected
from hflz_chc.queries import Oracle
from hflz_chc.support.source import InputError, Source
from hflz_ocaml.audit import text
from hflz_ocaml.audit.cache import Cache
from hflz_ocaml.audit.escapes import exposures
from hflz_ocaml.audit.methods import METHODS
from hflz_ocaml.audit.reach import Reach
from hflz_ocaml.audit.rounds import Rounds
from hflz_ocaml.audit.verdicts import certificate, findings
from hflz_ocaml.audit.verdicts.knowledge import Entry
from hflz_ocaml.audit.verdicts.parts import parts_of
from hflz_ocaml.audit.verdicts.sites import Exposure
from hflz_ocaml.audit.verdicts.subject import Subject
from hflz_ocaml.audit.verdicts.tasks import Checker
from hflz_ocaml.audit.work import Audit

_SECONDS_TO_REPORT = 0.2
_SHARE_TO_REPORT = 0.015


class _TimeIsUp(BaseException):
    pass


def audit(request: AuditRequest, tell: Tell) -> dict[str, Any]:
    """The fields of the result."""
    options = request.options
    deadline = request.start + request.seconds * (1 - _SHARE_TO_REPORT) - _SECONDS_TO_REPORT
    baseline = findings.Baseline(read(options["baseline"])) if "baseline" in options else None
    for input in [*[each.name for each in request.sources], options.get("baseline", "")] if "sarif" in options else ():
        check_destination(options["sarif"], "SARIF log", input)
    if "cache" in options and "no_cache" in options:
        raise InputError("--cache and --no-cache contradict each other")
    cache = Cache(options.get("cache"), "no_cache" not in options)
    rounds, reach = Rounds(request.jobs, request.seconds, tell), None
    paths, audits = list[list[Audit]](), list[Audit]()
    with _until(deadline):
        for source in request.sources:
            paths.append([Audit(each, cache, name) for name, each in parts_of(source, options.get("reader")).items()])
            audits += paths[-1]
        lines = sum(each.subject.lines for each in audits)
        tell(Log(f"read {lines} lines; parts: {len(audits)}"))
        if not any(each.subject.functions for each in audits):
            raise InputError("nothing here exports a function; `hflz verify` runs a top level", request.sources[0].name)
        for each in sorted(audits, key=lambda each: len(each.subject.reading.units)):
            each.expose(exposures(each.subject))
        tell(Log("found the places that may fail"))
        reach = Reach(cache, request.sources, request.seconds / max(lines, 1))
        rounds.run(audits, reach.frontier)
    rounds.remember(audits)
    if reach:
        reach.note(rounds.frontier)
    if len(paths) < len(request.sources):
        return {"reason": "the time limit was reached while reading", "details": _details([], 0, "unknown")}
    entries = {each: each.entries() for each in audits}
    findings.mark_findings([function for each in entries.values() for function in each], options)
    result: dict[str, Any] = {"warnings": [f"hflz: warning: {each}" for each in rounds.problems]}
    if request.certify:
        evidence = [
            certificate.part(number, each.subject, each.history.steps, entries[each])
            for number, path in enumerate(paths)
            for each in path
        ]
        result["certificate"] = certificate.assemble(evidence, options)
    return result | _report(options, entries, baseline, tell)


@contextmanager
def _until(deadline: float) -> Iterator[None]:
    """Ends the block at the deadline. The host's own alarm is put off until then."""

    def stop(*_: object) -> None:
        raise _TimeIsUp

    later = time.monotonic() + (left := signal.getitimer(signal.ITIMER_REAL)[0])
    handler = signal.signal(signal.SIGALRM, stop)
    with suppress(_TimeIsUp):
        try:
            signal.setitimer(signal.ITIMER_REAL, max(deadline - time.monotonic(), 1e-3))
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, left and max(later - time.monotonic(), 1e-3))


def _report(
    options: Mapping[str, str], entries: Mapping[Audit, Sequence[Entry]], baseline: findings.Baseline | None, tell: Tell
) -> dict[str, Any]:
    functions = _distinct([function for each in entries.values() for function in each])
    if baseline:
        baseline.mark(functions)
    if "sarif" in options:
        from hflz_ocaml.audit.sarif import sarif

        tell(File(options["sarif"], json_text(sarif(functions, bool(baseline))), "SARIF log"))
    verdict, lines = findings.verdict_of(functions), sum(each.subject.lines for each in entries)
    report = list(text.report(functions, lines, "all" in options))
    if any(function["status"] != "decided" for each in entries if each.is_cut_short for function in entries[each]):
        report.append("the time limit cut the search short; a larger --timeout goes on from here")
    return {
        "verdict": verdict,
        "holds": findings.HOLDS[verdict],
        "reason": "some functions are not decided" if verdict == "unknown" else None,
        "report": report,
        "details": _details(functions, lines, verdict),
    }


def _distinct(functions: Sequence[Entry]) -> list[Entry]:
    """Paths may overlap."""
    return list({(each["name"], text.place(each)): each for each in functions}.values())


def _details(functions: Sequence[Entry], lines: int, verdict: str) -> dict[str, Any]:
    about = {"format": findings.FORMAT, "version": findings.FORMAT_VERSION}
    return {"verdict": verdict, **about, "lines": lines, "functions": functions}


def check(source: Source, options: Mapping[str, str], stored: Mapping[str, Any], oracle: Oracle) -> Sequence[str]:
    return certificate.check(source, options.get("reader"), stored, oracle, _checker)


def _checker(subject: Subject, found: Mapping[str, Exposure], method: str) -> Checker:
    if method not in METHODS:
        raise Rejected(f"there is no method {method!r}")
    return METHODS[method](subject, found).checker
