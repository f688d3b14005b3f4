"""An audit's report for people. Each cause stands once, on a line that editors can jump to."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from hflz_ocaml.audit.verdicts.documentation import BORROWED, INTERNAL, RAISES, UNSAFE
from hflz_ocaml.audit.verdicts.findings import failures, is_new_finding
from hflz_ocaml.audit.verdicts.knowledge import LISTS, Entry
from hflz_ocaml.audit.verdicts.sites import OPAQUE

_MOST_LINES = 6
_MOST_NAMES = 4
_REMARKS = {
    UNSAFE: "but its name says that it is unsafe",
    INTERNAL: "but it is marked as internal",
    BORROWED: "like the function that it stands for",
    RAISES: "and its interface says that it raises, but not what",
}


class Group(NamedTuple):
    """One cause, and the functions that it reaches. The first has the shortest witness, and `failure` is its entry."""

    failure: Entry
    names: Sequence[str]


def grouped(functions: Sequence[Entry], is_wanted: Callable[[Entry], bool]) -> list[Group]:
    found: dict[tuple[str, int, int, str], list[tuple[Entry, str]]] = {}
    for function in functions:
        for failure in filter(is_wanted, failures(function)):
            key = failure["file"], failure["line"], failure["col"], failure["exception"]
            found.setdefault(key, []).append((failure, function["name"]))
    ranked = [sorted(found[key], key=lambda pair: len(pair[0]["witness"] or "")) for key in sorted(found)]
    return [Group(pairs[0][0], [name for _, name in pairs]) for pairs in ranked]


def place(entry: Entry) -> str:
    return f"{entry['file']}:{entry['line']}:{entry['col']}"


def headline(group: Group) -> str:
    failure, name = group.failure, group.names[0]
    if failure["exception"] in LISTS:
        return f"{failure['exception']} in {name}: {failure['what']}"
    notes = [note for note in ("deliberate", "huge") if failure[note]]
    return f"{name} raises {failure['outcome']}" + (f" ({', '.join(notes)})" if notes else "")


def particulars(group: Group, most: int | None = None) -> Iterator[str]:
    yield f"witness: {group.failure['witness']}"
    if group.failure["precondition"]:
        yield f"safe if: {group.failure['precondition']}"
    if group.names[1:]:
        yield f"also reaches: {_names(group.names[1:], most)}"


def report(functions: Sequence[Entry], lines: int, everything: bool) -> Iterator[str]:
    """With `everything`, no list is cut short and each function gets a line."""
    most_lines, most_names = (None, None) if everything else (_MOST_LINES, _MOST_NAMES)
    for group in grouped(functions, is_new_finding):
        yield f"{place(group.failure)}: error: {headline(group)}"
        yield from [f"  {line}" for line in particulars(group, most_names)]
    undecided = [each for each in functions if everything or not each.get("in_baseline")]
    yield from _first([*_unproved(undecided, most_names), *_skipped(undecided, most_names)], most_lines, "not proved")
    if everything:
        yield from [f"{place(each)}: note: {_about(each)}" for each in functions if each["status"] != "skipped"]
    else:
        yield from _first(list(_inferred_contracts(functions)), most_lines, "inferred contracts")
    yield from _summary(functions, lines, most_names)


def _names(names: Sequence[str], most: int | None) -> str:
    shown = names[:most]
    return ", ".join(shown) + (f" and {len(names) - len(shown)} more" if len(shown) < len(names) else "")


def _first(lines: Sequence[str], most: int | None, what: str) -> Iterator[str]:
    yield from lines[:most]
    if most is not None and len(lines) > most:
        yield f"... and {len(lines) - most} more {what}; --all lists them"


def _unproved(functions: Sequence[Entry], most: int | None) -> Iterator[str]:
    """What would be a finding comes first."""
    groups = grouped(functions, lambda failure: failure["open"])
    for failure, names in sorted(groups, key=lambda each: each.failure["documented"] or each.failure["deliberate"]):
        if failure["exception"] == OPAQUE:
            doubt = f"no proof gets past {failure['what']}"
        elif failure["exception"] in LISTS:
            doubt = f"not proved: {failure['what']} ({failure['exception']})"
        else:
            doubt = f"not proved: {failure['what']} may raise {failure['exception']}"
        yield f"{place(failure)}: warning: {doubt}, in {_names(names, most)}"


def _skipped(functions: Sequence[Entry], most: int | None) -> Iterator[str]:
    by_reason: dict[str, list[Entry]] = {}
    for function in functions:
        if function["status"] == "skipped":
            by_reason.setdefault(function["reason"], []).append(function)
    for reason, skipped in by_reason.items():
        yield f"{place(skipped[0])}: warning: skipped {_names([each['name'] for each in skipped], most)}: {reason}"


def _inferred_contracts(functions: Sequence[Entry]) -> Iterator[str]:
    for function in functions:
        own = [each for each in failures(function) if each["witness"] and not each["huge"]]
        if inferred := [each for each in own if not each["documented"] and not each["finding"]]:
            raised = ", ".join(dict.fromkeys(map(_raised, inferred)))
            remark = _REMARKS.get(function["caveat"], "on purpose but undocumented")
            yield f"{place(function)}: note: {function['name']} raises {raised}, {remark}"


def _raised(failure: Entry) -> str:
    return str(failure["exception"]) + (f" unless {failure['precondition']}" if failure["precondition"] else "")


def _about(function: Entry) -> str:
    """The line for one function."""
    certain = [each for each in failures(function) if not each["open"]]
    raised = [_raised(each) + (" (huge)" if each["huge"] else "") for each in certain]
    doubted = [each["exception"] for each in failures(function) if each["open"]]
    parts = [f"raises {', '.join(dict.fromkeys(raised))}"] if raised else []
    if doubted:
        parts.append(f"is open for {', '.join(dict.fromkeys(doubted))}")
    else:
        parts.append("nothing else" if raised else "raises nothing")
    remarks = [_counted(function["checks"], "check")]
    if not doubted:
        remarks.append("overflow covered" if function["covers_overflow"] else "unbounded integers")
    remarks += [f"assumes {each}" for each in function["assumes"]]
    return f"{function['name']} {', and '.join(parts)} ({'; '.join(remarks)})"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def _summary(functions: Sequence[Entry], lines: int, most: int | None) -> Iterator[str]:
    statuses = Counter([each["status"] for each in functions])
    decided = [each for each in functions if each["status"] == "decided"]
    checking = [each for each in decided if each["checks"]]
    counts = [f"{statuses[status]:,} {status}" for status in ("decided", "open", "skipped") if statuses[status]]
    yield f"{_counted(len(functions), 'function')} in {_counted(lines, 'line')}: {', '.join(counts)}"
    if decided:
        raising = sum(any(not failure["huge"] for failure in failures(each)) for each in checking)
        yield (
            f"decided: {len(decided) - len(checking):,} with no check to prove,"
            f" {len(checking) - raising:,} proved to raise nothing, {raising:,} with a witness for all that they raise"
        )
    kinds = [_counted(len(grouped(functions, is_new_finding)), "finding")]
    if old := grouped(functions, lambda failure: bool(failure.get("in_baseline"))):
        kinds.append(f"{len(old):,} more in the baseline")
    if huge := grouped(functions, lambda each: each["huge"] and not (each["finding"] or each["documented"])):
        kinds.append(f"{_counted(len(huge), 'failure')} that only huge arguments reach")
    if accepted := sum(bool(each.get("in_baseline")) for each in functions):
        kinds.append(f"{_counted(accepted, 'undecided function')} in the baseline")
    yield "; ".join(kinds)
    if unbounded := sum(not each["covers_overflow"] for each in decided):
        yield f"assumed in {_counted(unbounded, 'proof')}: integers do not overflow"
    assumed = Counter([assumption for each in decided for assumption in each["assumes"]])
    if assumed:
        relying = _counted(sum(bool(each["assumes"]) for each in decided), "proof")
        yield f"assumed in {relying}: {_names([each for each, _ in assumed.most_common()], most)}"
