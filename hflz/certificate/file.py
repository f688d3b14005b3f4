"""The certificate file: a versioned JSON object that ties evidence to one question about one problem."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

from hflz.certificate.checker import Checked, Evidence, check, objection
from hflz.frontend import Frontend, Goal, Goals, Outcome
from hflz.frontend.programs import ExecutableGoal
from hflz.frontend.scripts import clauses_of
from hflz.logic.tuning import Tuning, tuned, tuning
from hflz.syntax.printer import print_system
from hflz.version import VERSION
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.queries import Oracle, ask_z3
from hflz_chc.smtlib.printer import print_clauses
from hflz_chc.support.source import Source

FORMAT = "hflz-certificate"
FORMAT_VERSION = 2
_TUNING_OF_VERSION_1 = Tuning(copied_size=40, context_atoms=6, context_guards=32, fold_cases=256, ghost_seeds=3)
_FIELDS = {"language": str, "question": dict, "verdict": str, "source": str, "problem": str, "evidence": dict}
_PART = {"name": str, "verdict": str, "problem": str, "evidence": dict}

Certificate = Mapping[str, Any]


class Stale(Undecided):
    """The certificate is for this source and question, but its evidence is for another translation of them."""


def assemble(source: Source, language: str, goal: Goal | Goals, holds: bool, evidence: Evidence) -> Certificate:
    inputs, problem = _inputs_digest(source, goal), _problem(goal, evidence)
    return envelope(language, goal.question, goal.verdicts[not holds], inputs, problem, evidence)


def envelope(
    language: str, question: Mapping[str, str], verdict: str, inputs: str, problem: str, evidence: Evidence
) -> Certificate:
    return {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "written_by": f"hflz {VERSION}",
        "language": language,
        "question": dict(question),
        "verdict": verdict,
        "asked": _question_digest(question),
        "source": inputs,
        "problem": problem,
        "tuning": tuning()._asdict(),
        "evidence": evidence,
    }


def about_parts(parts: Sequence[tuple[str, Certificate]]) -> Evidence:
    """The evidence for several goals, from the certificate of each, in the order in which they were decided."""
    kept = ("verdict", "problem", "evidence")
    return {"kind": "parts", "parts": [{"name": name, **{key: each[key] for key in kept}} for name, each in parts]}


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
    if version not in (1, FORMAT_VERSION) or not all(
        isinstance(value, str) for value in certificate["question"].values()
    ):
        raise Rejected("the certificate's version or question is malformed")
    return certificate


def upgraded(certificate: Certificate, source: Source, frontend: Frontend) -> Certificate:
    """A parsed certificate in the current format."""
    if certificate["version"] == FORMAT_VERSION:
        return certificate
    new = {**certificate, "version": FORMAT_VERSION, "tuning": _TUNING_OF_VERSION_1._asdict()}
    if frontend.upgrade and certificate["language"] == frontend.name:
        new["question"], new["verdict"] = frontend.upgrade(source, certificate["question"], certificate["verdict"])
        if not _question_was_edited(certificate):
            new["asked"] = _question_digest(new["question"])
    return new


def check_certificate(
    source: Source, language: str, goal: Goal, certificate: Certificate, oracle: Oracle = ask_z3
) -> Checked:
    """An edit that leaves the problem as it was, such as to a comment, keeps a certificate good."""
    evidence = certificate["evidence"]
    same_problem = certificate["problem"] == _problem(goal, evidence)
    if not same_problem and not _is_for(certificate, _inputs_digest(source, goal), language):
        raise Rejected("the certificate is for another problem")
    try:
        with tuned(tuning_of(certificate)):
            checked = check(goal, evidence, oracle)
    except (Rejected, Undecided) as failure:
        if same_problem:
            raise
        if _question_was_edited(certificate):
            raise Rejected("the evidence is for another question than the certificate names") from None
        raise Stale(
            f"this hflz translates the source differently, and the evidence no longer fits: {failure}"
        ) from None
    if certificate["verdict"] != goal.verdicts[not checked.holds]:
        raise Rejected(f"the evidence does not show {certificate['verdict']!r}")
    if checked.holds and objection(goal):
        raise Rejected(f"the proof's assumptions hide a failure: the verdict is {goal.verdicts[1]!r}")
    return checked


def check_parts(
    source: Source, language: str, goals: Goals, certificate: Certificate, oracle: Oracle = ask_z3
) -> dict[str, str]:
    """The verdict of each part that the certificate has evidence for. Together they must give its own verdict."""
    outcomes: dict[str, Outcome] = {}
    verdicts = {}
    entries = certificate["evidence"].get("parts")
    for entry in entries if isinstance(entries, list) else [None]:
        if not isinstance(entry, dict) or not all(isinstance(entry.get(key), kind) for key, kind in _PART.items()):
            raise Rejected("the evidence is not a list of parts, each with a name, a verdict and evidence")
        name = entry["name"]
        if (goal := {part.name: part.goal for part in goals.parts(outcomes)}.get(name)) is None:
            raise Rejected(f"the certificate is for another problem: this one has no part {name!r}")
        try:
            holds, witness, *_ = check_certificate(source, language, goal, {**certificate, **entry}, oracle)
        except (Rejected, Undecided) as error:
            raise type(error)(f"{name}: {error}") from error
        outcomes[name], verdicts[name] = Outcome(holds, details=goal.details(holds, witness)), entry["verdict"]
    missing = [part for part in goals.parts(outcomes) if not part.optional and part.name not in outcomes]
    whole = goals.summary(outcomes).holds
    if whole is None and missing and all(part.presumed for part in missing):
        raise Stale(f"the certificate does not show that {missing[0].name}")
    if whole is None or certificate["verdict"] != goals.verdicts[not whole]:
        raise Rejected(f"the evidence does not show {certificate['verdict']!r}")
    return verdicts


def asks_about(certificate: Certificate, source: Source, language: str) -> bool:
    """Whether it was made for this very text, with the question that it names."""
    return _is_for(certificate, digest(source.encode()), language) and not _question_was_edited(certificate)


def _is_for(certificate: Certificate, inputs: str, language: str) -> bool:
    return (certificate["source"], certificate["language"]) == (inputs, language)


def _inputs_digest(source: Source, goal: Goal | Goals) -> str:
    return digest(source.encode() + (goal.other_inputs if isinstance(goal, ExecutableGoal) else b""))


def tuning_of(certificate: Certificate) -> Tuning:
    values = certificate.get("tuning")
    if not isinstance(values, dict) or values.keys() != set(Tuning._fields):
        raise Rejected(f"the certificate's tuning must give {', '.join(Tuning._fields)}")
    if not all(type(value) is int and value > 0 for value in values.values()):
        raise Rejected("the certificate's tuning must be positive whole numbers")
    return Tuning(**values)


def digest(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


def _question_digest(question: Mapping[str, str]) -> str:
    return digest(json.dumps(dict(question), sort_keys=True).encode())


def _question_was_edited(certificate: Certificate) -> bool:
    """Another question changes the problem just as another translation does. `asked`, if present, tells them apart."""
    return certificate.get("asked") not in (None, _question_digest(certificate["question"]))


def _problem(goal: Goal | Goals, evidence: Evidence) -> str:
    """What the evidence starts from. Several goals each state their own."""
    if isinstance(goal, Goals):
        return ""
    if evidence.get("kind") in ("witness", "proof") and (statement := goal.statement()) is not None:
        return statement
    if (clauses := clauses_of(goal)) is not None:
        return print_clauses(clauses)
    named = goal.view_named(evidence["view"]) if "view" in evidence else None
    return print_system((named or goal.views()[0]).system, keep_names=True)
