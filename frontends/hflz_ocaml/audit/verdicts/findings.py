"""Classify failures as findings, compare them with a baseline, and compute the verdict."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from hflz_chc.support.source import InputError, Source
from hflz_ocaml.audit.verdicts.documentation import RAISES
from hflz_ocaml.audit.verdicts.knowledge import LISTS, Entry
from hflz_ocaml.audit.verdicts.sites import BROKEN

FORMAT = "hflz-audit"
FORMAT_VERSION = 1
HOLDS = {"clean": True, "findings": False, "unknown": None}
_SLIPS = ("Assert_failure", "Match_failure", *LISTS)
_OPENING_LINES = 3


def failures(function: Entry) -> Iterator[Entry]:
    for field in "raises", *LISTS.values():
        yield from function.get(field, ())


def mark_findings(functions: Sequence[Entry], options: Mapping[str, str]) -> None:
    for function in functions:
        minds_deliberate = "strict" in options or bool(function["documented"])
        for failure in failures(function):
            failure["finding"] = (
                failure["witness"] is not None
                and not failure["documented"]
                and (minds_deliberate or not failure["deliberate"])
                and ("strict" in options or not is_excused(function, failure))
                and ("overflow" in options or not failure["huge"])
            )


def is_excused(function: Entry, failure: Entry) -> bool:
    """Whether the function's caveat covers it. One that only says "raises" does not cover what looks like a slip."""
    if function["caveat"] == RAISES:
        is_early = failure["file"] == function["file"] and 0 <= failure["line"] - function["line"] <= _OPENING_LINES
        checks_arguments = failure["exception"] == "Assert_failure" and is_early
        return checks_arguments or (failure["exception"] not in _SLIPS and failure["what"] != "an index")
    return bool(function["caveat"]) and failure["exception"] != BROKEN


def is_new_finding(failure: Entry) -> bool:
    return bool(failure["finding"] and not failure.get("in_baseline"))


def verdict_of(functions: Sequence[Entry]) -> str:
    if any(is_new_finding(failure) for function in functions for failure in failures(function)):
        return "findings"
    is_complete = all(function["status"] == "decided" or function.get("in_baseline") for function in functions)
    return "clean" if is_complete else "unknown"


class Baseline:
    """The findings and the undecided functions of an earlier `--json` report. Lines do not count, since they move."""

    def __init__(self, source: Source) -> None:
        try:
            report = json.loads(source.text)
            if report["format"] == FORMAT and report["version"] > FORMAT_VERSION:
                raise InputError("this baseline needs a newer hflz", source.name)
            functions = report["functions"]
            self._undecided = {each["name"] for each in functions if each["status"] != "decided"}
            found = [(function, each) for function in functions for each in failures(function) if each["finding"]]
            self._findings = Counter([_key(function, each) for function, each in found])
            self._witnesses = {(_key(function, each), each["witness"]) for function, each in found}
        except json.JSONDecodeError as error:
            raise source.error(error.pos, f"the baseline is not JSON: {error.msg}") from None
        except (KeyError, TypeError, AttributeError, ValueError, RecursionError):
            raise InputError("a baseline has to be what `hflz audit --json` printed", source.name) from None

    def mark(self, functions: Sequence[Entry]) -> None:
        """Among findings of one kind in one function, those with an old witness are taken for the old ones."""
        for function in functions:
            function["in_baseline"] = function["status"] != "decided" and function["name"] in self._undecided
            found = [(_key(function, each), each) for each in failures(function) if each["finding"]]
            seen = Counter[tuple[str, ...]]()
            for key, failure in sorted(found, key=lambda pair: (pair[0], pair[1]["witness"]) not in self._witnesses):
                seen[key] += 1
                failure["in_baseline"] = seen[key] <= self._findings[key]


def _key(function: Entry, failure: Entry) -> tuple[str, ...]:
    return function["name"], failure["exception"]
