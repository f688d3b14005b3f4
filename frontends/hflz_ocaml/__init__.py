"""OCaml programs as HFL(Z) formulas. `program.py` loads one, `encoding` gives its formulas, `running` runs it."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from hflz.frontend import AuditRequest, Audits, Frontend, Goal, Option, Survey
from hflz.frontend.options import FLAG
from hflz.support.messages import Tell
from hflz_chc.support.source import InputError, Source

if TYPE_CHECKING:
    from hflz_chc.queries import Oracle
    from hflz_ocaml.readers.choice import Reader

_READER = Option("reader", "NAME", "compiler or embedded (default: the compiler, if the PATH has one)", for_check=True)
_OPTIONS = (
    Option("entry", "NAME", "the function to verify, for all of its arguments (default: main)"),
    Option("no_entry", "", "verify only the top level, and call no function after it"),
    Option("termination", "", "ask whether every run of the OCaml program ends"),
    Option("spec", "FORMULA", "a temporal formula over the program's events, or the name of a model's spec", True),
    Option("no_spec", "", "ignore the file's [@@@hflz.spec] attributes and {SPEC} comments"),
    Option("overflow", "", "also demand that no operation leaves OCaml's 63-bit integers"),
    Option("ideal", "", "the literature's meaning: unbounded integers, no limits, and `Random.int 0` is any integer"),
    Option("replay", "FILE.ml", "write an OCaml script that repeats the failure, if there is one"),
    _READER,
)
_OPTIONS_OF_AUDITS = (
    Option("strict", "", "a deliberate `raise` that the interface does not document is a finding too"),
    Option("overflow", "", "a failure that needs a number or a length above 2^30 is a finding too"),
    Option("all", "", "print a line for each function, and cut no list short"),
    Option("baseline", "FILE", "what --json printed earlier; only a finding that is not in it fails the audit"),
    Option("sarif", "FILE", "also write the findings as SARIF, for code scanning"),
    Option("cache", "DIR", "keep evidence for later audits in this folder (default: the user's cache folder)"),
    Option("no_cache", "", "neither use nor keep the evidence of other audits"),
    _READER,
)


def _load(source: Source, options: Mapping[str, str]) -> Goal:
    reader = _begin(source, options)
    if "spec" in options or _may_have_specs(source, options):
        from hflz_ocaml.goals.temporal import temporal_goal

        if goal := temporal_goal(source, options, reader):
            return goal
    from hflz_ocaml.claims.programs import EndlessClaim, ProgramClaim

    if "termination" in options:
        from hflz_ocaml.goals.endless import EndlessGoal

        return EndlessGoal(EndlessClaim(source, options, reader), options)
    from hflz_ocaml.goals.programs import ProgramGoal

    return ProgramGoal(ProgramClaim(source, options, reader), options)


def _may_have_specs(source: Source, options: Mapping[str, str]) -> bool:
    return ("{SPEC}" if "termination" in options else "hflz.spec") in source.text


def _survey(source: Source, options: Mapping[str, str]) -> Survey:
    if "spec" in options:
        return Survey({}, _load(source, options))
    reader = _begin(source, options)
    from hflz_ocaml.survey import survey

    return survey(source, options, reader)


def _begin(source: Source, options: Mapping[str, str]) -> "Reader":
    from hflz.support.outputs import check_destination
    from hflz_ocaml.readers.choice import begin

    for option in _OPTIONS:
        if not option.metavar and options.get(option.name, FLAG) != FLAG:
            raise InputError(f"the option '{option.name}' is a flag, and takes no value", source.name)
    if "termination" in options and "overflow" in options:
        raise InputError("--overflow is a question about safety: ask it without --termination", source.name)
    for other in ("termination", "overflow", "no_spec") if "spec" in options else ():
        if other in options:
            raise InputError(f"--spec and --{other.replace('_', '-')} ask different questions", source.name)
    if "entry" in options and "no_entry" in options:
        raise InputError("--entry and --no-entry contradict each other", source.name)
    if (replay := options.get("replay")) is not None:
        check_destination(replay, "replay script", source.name)
    return begin(source, options.get("reader"))


def _upgrade(source: Source, question: Mapping[str, str], verdict: str) -> tuple[Mapping[str, str], str]:
    """Version 1 had the ideal meaning and the embedded reader, which no longer reads a file of a project.

    It always called a `main`, and otherwise nothing if the top level made calls. It read no specs.
    """
    from hflz_ocaml.program import Program
    from hflz_ocaml.readers.choice import begin, kind_of_project

    question = {**question, "ideal": FLAG, **({} if kind_of_project(source) else {"reader": "embedded"})}
    if _may_have_specs(source, question):
        question["no_spec"] = FLAG
    if "entry" not in question:
        entries = Program(source, ideal=True, no_entry=True, reader=begin(source, question.get("reader"))).interface
        if entries.has_run_main:
            question["entry"] = "main"
        elif not entries.main and entries.usage.has_calls and entries.usage.unmentioned():
            question["no_entry"] = FLAG
    return question, verdict


def _audit(request: AuditRequest, tell: Tell) -> Mapping[str, Any]:
    from hflz_ocaml.audit.command import audit

    return audit(request, tell)


def _check_audit(source: Source, options: Mapping[str, str], stored: Mapping[str, Any], ask: "Oracle") -> Sequence[str]:
    from hflz_ocaml.audit.command import check

    return check(source, options, stored, ask)


FRONTEND = Frontend(
    "ocaml",
    "verify",
    (".ml", ".cmt"),
    lambda text: False,
    _load,
    _OPTIONS,
    upgrade=_upgrade,
    survey=_survey,
    audits=Audits(_OPTIONS_OF_AUDITS, _audit, _check_audit),
)
