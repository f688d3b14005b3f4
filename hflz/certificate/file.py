"""The certificate file: a versioned JSON object that ties evidence to one question about one problem."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from hflz.certificate.checker import Checked, Evidence, check
from hflz.frontend import Goal
from hflz.syntax.printer import print_system
from hflz.version import VERSION
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.queries import Oracle, ask_z3
from hflz_chc.smtlib.printer import print_clauses
from hflz_chc.source import Source

FORMAT = "hflz-certificate"
FORMAT_VERSION = 1
_FIELDS = {"language": str, "question": dict, "verdict": str, "source": str, "problem": str, "evidence": dict}

Certificate = Mapping[str, Any]


def assemble(source: Source, language: str, goal: Goal, holds: bool, evidence: Evidence) -> Certificate:
    return {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "written_by": f"hflz {VERSION}",
        "language": language,
        "question": dict(goal.question),
        "verdict": goal.verdicts[not holds],
        "source": _digest(source),
        "problem": _problem(goal, evidence),
        "evidence": evidence,
    }


def parse(text: str) -> Certificate:
    try:
        certificate = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Rejected(f"the certificate is not JSON: {error}") from error
    if not isinstance(certificate, dict) or certificate.get("format") != FORMAT:
        raise Rejected("this is not a certificate of hflz")
    version = certificate.get("version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise Undecided(f"the certificate has format version {version}, which needs a newer hflz")
    for field, kind in _FIELDS.items():
        if not isinstance(certificate.get(field), kind):
            raise Rejected(f"the certificate has no {field}")
    if version != FORMAT_VERSION or not all(isinstance(value, str) for value in certificate["question"].values()):
        raise Rejected("the certificate's version or question is malformed")
    return certificate


def check_certificate(
    source: Source, language: str, goal: Goal, certificate: Certificate, oracle: Oracle = ask_z3
) -> Checked:
    """An edit that leaves the problem as it was, such as to a comment, keeps a certificate good."""
    evidence = certificate["evidence"]
    same_problem = certificate["problem"] == _problem(goal, evidence)
    if not same_problem and (certificate["source"], certificate["language"]) != (_digest(source), language):
        raise Rejected("the certificate is for another problem")
    try:
        checked = check(goal, evidence, oracle)
    except Rejected as rejection:
        if same_problem:
            raise
        raise Undecided(
            f"this hflz translates the source differently, and the evidence no longer fits: {rejection}"
        ) from None
    if certificate["verdict"] != goal.verdicts[not checked.holds]:
        raise Rejected(f"the evidence does not show {certificate['verdict']!r}")
    return checked


def _digest(source: Source) -> str:
    return "sha256:" + hashlib.sha256(source.encode()).hexdigest()


def _problem(goal: Goal, evidence: Evidence) -> str:
    """What the evidence starts from."""
    if (clauses := goal.clauses()) is not None:
        return print_clauses(clauses)
    views = goal.views()
    return print_system(
        next((view for view in views if view.name == evidence.get("view")), views[0]).system, keep_names=True
    )
