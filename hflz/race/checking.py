"""What a host does for `hflz check`."""

import sys
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from types import MappingProxyType
from typing import Any, NamedTuple

from hflz.certificate import file
from hflz.certificate.checker import Checked
from hflz.frontend import Dialogue, Frontend, Goal, Goals
from hflz.frontend.loading import frontend_for, load
from hflz.race.preload import loaded
from hflz.race.request import Request
from hflz.support.messages import Tell
from hflz_chc.evidence import Rejected
from hflz_chc.queries import ORACLES
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import InputError, Source


class Examined(NamedTuple):
    """The fields of the result. Those for a stale certificate say in `details` what would have to be proved again.

    The rest is there once the certificate of a goal is accepted; `checked` only if that is a single goal.
    """

    result: Mapping[str, Any]
    certificate: file.Certificate = MappingProxyType({})
    goal: Goal | Goals | None = None
    checked: Checked | None = None


def check(request: Request, tell: Tell) -> Mapping[str, Any]:
    examined = examine(request)
    if examined.goal is not None:
        tell(loaded())
    return examined.result


def examine(request: Request) -> Examined:
    if request.solver not in ORACLES:
        raise InputError(f"there is no solver '{request.solver}'; choose from {', '.join(ORACLES)}, coq")
    if find_spec(request.solver) is None:
        raise InputError(f"{request.solver} is not installed: run `pip install {request.solver}`")
    source = request.source
    parts: Mapping[str, str] = {}
    renewal: Mapping[str, Any] = {}
    checked = None
    try:
        # The JSON reader recurses in C, so the limit on recursion has to stay while it runs.
        sys.set_int_max_str_digits(0)
        certificate = file.parse(request.to_check)
        with unlimited():
            frontend = _frontend(source, request.format, certificate["language"])
            if frontend.audits and certificate["evidence"].get("kind") == "audit":
                lines = frontend.audits.check(source, request.options, certificate, ORACLES[request.solver])
                return Examined({"verdict": "accepted", "holds": True, "report": lines})
            is_old, certificate = (
                certificate["version"] < file.FORMAT_VERSION,
                file.upgraded(certificate, source, frontend),
            )
            goal = _goal_asked(frontend, source, certificate["question"], request.options, request.command == "export")
            stored = {field: certificate[field] for field in ("question", "verdict")}
            stale = {"details": {"stale": {**stored, "command": frontend.command, "format": frontend.name}}}
            # Evidence of an older hflz may also fail where the formula is the same, since runs have changed.
            if is_old and file.asks_about(certificate, source, frontend.name):
                renewal = stale
            if isinstance(goal, Dialogue) and certificate["evidence"].get("kind") != "parts":
                goal = goal.whole()
            if isinstance(goal, Goals):
                parts = file.check_parts(source, frontend.name, goal, certificate, ORACLES[request.solver])
                if isinstance(goal, Dialogue):
                    parts = {part.name: parts.get(part.name, "unknown") for part in goal.parts({})}
            else:
                checked = file.check_certificate(source, frontend.name, goal, certificate, ORACLES[request.solver])
    except Rejected as rejection:
        return Examined({"verdict": "rejected", "holds": False, "reason": str(rejection), **renewal})
    except file.Stale as misfit:
        reason = f"{misfit}; `hflz check --renew` proves it again"
        return Examined({"reason": reason, "report": _report(frontend, goal, certificate, "stored"), **stale})
    # An exported theorem is about the whole, and says nothing of each part.
    listed = [f"{name}: {verdict}" for name, verdict in parts.items() if request.command != "export"]
    report = [*_report(frontend, goal, certificate), *listed]
    return Examined({"verdict": "accepted", "holds": True, "report": report}, certificate, goal, checked)


def _report(
    frontend: Frontend, goal: Goal | Goals, certificate: file.Certificate, title: str = "verdict"
) -> Sequence[str]:
    """The verdict and its question."""
    flags = [option.name for option in frontend.options if not option.metavar and option.name in goal.question]
    question = [f"{name} {value}" for name, value in goal.question.items() if name not in flags]
    if isinstance(goal, Goals):
        question, flags = [*question, *flags], []
    lines = [", ".join([f"{title}: {certificate['verdict']}", *question]).replace("\n", "; ")]
    if asked := [f"--{name.replace('_', '-')}" for name in flags if name != "termination"]:
        lines.append(f"asked with: {' '.join(asked)}")
    return lines


def _frontend(source: Source, format: str | None, language: str) -> Frontend:
    """The input is read as `solve` or `verify` would read it: a certificate must not choose what a file means."""
    try:
        return frontend_for(source, format, None)
    except InputError:
        if format or language != "ocaml":
            raise
        return frontend_for(source, None, "verify")


def _goal_asked(
    frontend: Frontend, source: Source, question: Mapping[str, str], options: Mapping[str, str], is_export: bool
) -> Goal | Goals:
    for name in options.keys() - [option.name for option in frontend.options if option.for_check or is_export]:
        raise InputError(f"the option '{name}' does not apply to a check of {frontend.name} input", source.name)
    try:
        return load(frontend, source, {**options, **question})
    except InputError as error:
        load(frontend, source, options)
        raise Rejected(f"the certificate asks another question: {error.message}") from error
