"""The certificate of an audit: for each part, the evidence of its tasks in order, and what was decided by it."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from hflz.certificate.file import digest, envelope
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.queries import Oracle
from hflz_chc.support.source import Source
from hflz_ocaml.audit.escapes import exposures
from hflz_ocaml.audit.verdicts.findings import failures, mark_findings, verdict_of
from hflz_ocaml.audit.verdicts.knowledge import Entry, Knowledge
from hflz_ocaml.audit.verdicts.parts import parts_of
from hflz_ocaml.audit.verdicts.sites import Exposure
from hflz_ocaml.audit.verdicts.subject import Subject
from hflz_ocaml.audit.verdicts.tasks import Checker, Json

QUESTION = ("strict", "overflow")
_VERDICTS = ("findings", "unknown", "clean")


class Step(NamedTuple):
    """A task whose `evidence`, as JSON text, has been accepted."""

    method: str
    name: str
    needs: Sequence[str]
    evidence: str


def part(path: int, subject: Subject, steps: Sequence[Step], functions: Sequence[Entry]) -> dict[str, Any]:
    """`path` is the position of its path among those that were named."""
    return {
        "path": path,
        "source": _digest(subject),
        "verdict": verdict_of(functions),
        "functions": {each["name"]: _claim(each) for each in functions},
        "steps": [{**each._asdict(), "evidence": json.loads(each.evidence)} for each in steps],
    }


def assemble(parts: Sequence[dict[str, Any]], options: Mapping[str, str]) -> Mapping[str, Any]:
    question = {name: options[name] for name in QUESTION if name in options}
    source = digest(" ".join([each["source"] for each in parts]).encode())
    return envelope("ocaml", question, _worst_verdict(parts), source, "", {"kind": "audit", "parts": parts})


def _digest(subject: Subject) -> str:
    build = subject.reading.build
    return digest(subject.places.source.encode() + (build.digest if build else b""))


def _claim(function: Entry) -> dict[str, Any]:
    """It has no places, so that an edit of a comment keeps it true."""
    witnessed = sorted([each["exception"] for each in failures(function) if each["witness"] and not each["huge"]])
    return {"status": function["status"], "raises": witnessed}


def check(
    source: Source,
    reader: str | None,
    certificate: Mapping[str, Any],
    oracle: Oracle,
    make_checker: Callable[[Subject, Mapping[str, Exposure], str], Checker],
) -> list[str]:
    """Of an audit of several paths, the parts of this one are checked. Returns the lines after `accepted`."""
    subjects = list(parts_of(source, reader).values())
    parts, paths = certificate["evidence"].get("parts"), defaultdict[int, list[Any]](list)
    if not isinstance(parts, list) or not all(map(_is_part, parts)):
        raise Rejected("the evidence is not a list of audits, each with a source, a verdict, functions and steps")
    for each in parts:
        paths[each["path"]].append(each)
    digests = list(map(_digest, subjects))
    matching = [own for own in paths.values() if [each["source"] for each in own] == digests]
    if not matching and (len(paths) != 1 or len(parts) != len(subjects)):
        raise Rejected("the certificate is for other code")
    own = matching[0] if matching else parts
    try:
        for subject, each in zip(subjects, own, strict=True):
            found = exposures(subject)
            knowledge = Knowledge(subject, found)
            _follow(each["steps"], knowledge, cache(partial(make_checker, subject, found)), oracle)
            mark_findings(functions := knowledge.entries(), certificate["question"])
            _compare(each, functions)
    except (Rejected, Undecided) as failure:
        raise failure if matching else Rejected(f"the certificate is for other code: {failure}") from None
    if certificate["verdict"] != _worst_verdict(parts):
        raise Rejected(f"the evidence does not show {certificate['verdict']!r}")
    statuses = [claim.get("status") for each in own for claim in each["functions"].values()]
    lines = [f"verdict: {_worst_verdict(own)}, audit"]
    lines += [f"functions decided: {statuses.count('decided')} of {len(statuses)}"]
    lines += [f"asked with: --{name}" for name in QUESTION if name in certificate["question"]]
    return lines + ([f"not checked: the {len(paths) - 1} other paths of this audit"] if len(paths) > 1 else [])


def _worst_verdict(parts: Sequence[Mapping[str, Any]]) -> str:
    return min([str(each["verdict"]) for each in parts], key=_VERDICTS.index)


def _is_part(part: object) -> bool:
    fields = {"path": int, "source": str, "verdict": str, "functions": dict, "steps": list}
    if not isinstance(part, dict) or not all(isinstance(part.get(name), kind) for name, kind in fields.items()):
        return False
    return part["verdict"] in _VERDICTS and all(
        isinstance(each, dict) and isinstance(each.get("raises"), list) for each in part["functions"].values()
    )


def _follow(steps: Sequence[Any], knowledge: Knowledge, checker: Callable[[str], Checker], oracle: Oracle) -> None:
    """A step gets only facts that were concluded before it."""
    facts: dict[tuple[str, str], Json] = {}
    for number, step in enumerate(steps, 1):
        try:
            method, name, needs, evidence = [step[field] for field in Step._fields]
            conclusion = checker(method).check(evidence, {each: facts[method, each] for each in needs}, oracle)
            facts[method, name] = conclusion.facts
        except (Rejected, Undecided) as failure:
            raise type(failure)(f"{name}: {failure}") from failure
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise Rejected(f"step {number} is malformed") from error
        knowledge.learn(conclusion)


def _compare(own: Mapping[str, Any], functions: Sequence[Entry]) -> None:
    """A function that the audit left open or skipped claims nothing but its witnesses."""
    shown = {each["name"]: _claim(each) for each in functions}
    if others := sorted(shown.keys() ^ own["functions"].keys()):
        raise Rejected(f"the code and the certificate differ on whether {others[0]} is exported")
    for name, claim in own["functions"].items():
        if claim.get("status") == "decided" != shown[name]["status"]:
            raise Rejected(f"the evidence does not decide {name}")
        if claim["raises"] != shown[name]["raises"]:
            raise Rejected(f"the witnesses of {name} are not those that the certificate lists")
    if own["verdict"] != verdict_of(functions) and (own["verdict"], verdict_of(functions)) != ("unknown", "clean"):
        raise Rejected(f"the evidence does not show {own['verdict']!r}")
