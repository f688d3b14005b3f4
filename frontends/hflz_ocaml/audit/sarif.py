"""An audit's findings as a SARIF 2.1.0 log, for code scanning."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from hflz.version import VERSION
from hflz_ocaml.audit.text import Group, grouped, headline, particulars
from hflz_ocaml.audit.verdicts.knowledge import Entry
from hflz_ocaml.audit.verdicts.sites import BROKEN, UNDEFINED

_RULES = {
    "escaping-exception": "An exported function lets an exception escape that its interface does not name.",
    "undocumented-raise": "An exported function raises an exception on purpose, and its interface does not name it.",
    "undefined-behaviour": "A call of an exported function makes an unchecked access out of range.",
    "broken-contract": "A call of an exported function breaks a contract.",
}


def sarif(functions: Sequence[Entry], has_baseline: bool) -> dict[str, Any]:
    rules = [
        {"id": name, **{field: {"text": text} for field in ("shortDescription", "fullDescription", "help")}}
        for name, text in _RULES.items()
    ]
    results, seen = [], Counter[str]()
    for is_old in False, True:
        for group in grouped(functions, lambda each: each["finding"] and each.get("in_baseline", False) == is_old):  # noqa: B023
            identity = f"{min(group.names)} {group.failure['exception']}"
            seen[identity] += 1
            digest = hashlib.sha256(f"{identity} {seen[identity]}".encode(errors="replace")).hexdigest()
            result = {**_result(group), "partialFingerprints": {"functionAndException/v1": digest}}
            results.append(result | ({"baselineState": "unchanged" if is_old else "new"} if has_baseline else {}))
    tool = {"driver": {"name": "hflz", "version": VERSION, "rules": rules}}
    return {"version": "2.1.0", "runs": [{"tool": tool, "columnKind": "unicodeCodePoints", "results": results}]}


def _result(group: Group) -> dict[str, Any]:
    failure = group.failure
    of_exception = "undocumented-raise" if failure["deliberate"] else "escaping-exception"
    path = Path(failure["file"])
    location = {
        "physicalLocation": {
            "artifactLocation": {"uri": path.as_uri() if path.is_absolute() else quote(bytes(path))},
            "region": {"startLine": max(failure["line"], 1), "startColumn": failure["col"]},
        },
        "logicalLocations": [{"fullyQualifiedName": name, "kind": "function"} for name in group.names],
    }
    return {
        "ruleId": {UNDEFINED: "undefined-behaviour", BROKEN: "broken-contract"}.get(failure["exception"], of_exception),
        "level": "warning" if failure["deliberate"] or failure["huge"] else "error",
        "message": {"text": _literal("\n".join([headline(group), *particulars(group)]))},
        "locations": [location],
    }


def _literal(text: str) -> str:
    """In a message, brackets start links and braces start placeholders."""
    return re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\\\[\]]", r"\\\g<0>", text))
