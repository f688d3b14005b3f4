"""Runs for people: as JSON data in the model's own names, as a list of changes, and as a table."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

from hflz.certificate.models.runs import Run
from hflz.temporal.models.model import IDLE, Argument, Model, Variable
from hflz.temporal.models.space import Space, Step
from hflz.temporal.models.types import Plain, Value
from hflz_chc import terms
from hflz_chc.terms import Term
from hflz_systems.language.notation import expression

Trace = Mapping[str, Any]
"""`unknowns`, `states`, the `actions` between them, where the `loop` begins, and a `note` on how it goes on.

It is `stuck` if no action is enabled in its last state.
"""

_WIDTH = 100
_LONGEST = 60
"""Of a longer trace only the ends are printed."""


def plain_values(cells: Sequence[Variable | Argument], values: Sequence[Value]) -> dict[str, Plain]:
    """A record, a set or a sequence is text, as a model would have it."""
    found: dict[str, Plain] = {}
    for whole, group in groupby(zip(cells, values, strict=True), lambda pair: pair[0].whole):
        if whole is None:
            found |= {each.name: each.type.plain(value) for each, value in group}
        else:
            found[whole.name] = whole.written([value for _, value in group])
    return found


def trace_of(model: Model, run: Run, note: str = "") -> Trace:
    shown = {(each.whole or each).name: each.frozen for each in model.variables if not each.name.startswith("#")}
    states = [plain_values(model.variables, state) for state in run.states]
    loop, steps = run.loop, list(run.steps)
    if loop is not None and steps[loop].transition == model.idle:
        loop = next(i for i, step in enumerate(steps) if step.transition == model.idle)
        del steps[loop + 1 :], states[loop + 2 :]
        note = "no action is enabled, so this state repeats for ever"
    elif loop is not None:
        which = f"step {len(steps)} repeats" if loop + 1 == len(steps) else f"steps {loop + 1} to {len(steps)} repeat"
        note = f"{which} for ever"
        if run.region is not None:
            note += f", each time from a state of the recurrent set: {condition(model, run.region)}"
            rules = [
                (choice, rule)
                for step, own in zip(steps[loop:], run.rules, strict=True)
                for choice, rule in zip(model.transitions[step.transition].choices, own, strict=True)
            ]
            note += "".join(f"; {each.name} is always {expression(rule)}" for each, rule in rules if rule.op != "const")
    return {
        "unknowns": {name.removeprefix("any."): states[0][name] for name, frozen in shown.items() if frozen},
        "states": [{name: state[name] for name, frozen in shown.items() if not frozen} for state in states],
        "actions": [action_text(model, step) for step in steps],
        "loop": loop,
        "set": None if run.region is None else condition(model, run.region),
        "note": note,
        "stuck": bool(model.idle and Space(model).enabled(run.states[-1])[-1]),
    }


def action_text(model: Model, step: Step) -> str:
    transition = model.transitions[step.transition]
    chosen = {each.term: value for each, value in zip(transition.choices, step.choices, strict=True)}
    given = [chosen.get(each.term, each.term.data) for each in transition.arguments]
    values = list(map(shown, plain_values(transition.arguments, given).values()))
    return f"{transition.action}({', '.join(values)})" if values else transition.action


def shown(value: Plain) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def equations(values: Mapping[str, Plain]) -> list[str]:
    return [f"{name} = {shown(value)}" for name, value in values.items()]


def wrapped(head: str, items: Iterable[str]) -> list[str]:
    """Items after a head, with commas between them. A line breaks only between items."""
    lines = [head]
    for i, item in enumerate(items):
        if i and len(lines[-1]) + len(item) > _WIDTH:
            lines[-1] += ","
            lines.append(" " * len(head) + item)
        else:
            lines[-1] += f"{', ' if i else ''}{item}"
    return [line.rstrip() for line in lines]


def _times(trace: Trace) -> list[int | None]:
    """The states to print, with `None` for a gap. The idle step at the end shows nothing new."""
    count = len(trace["states"]) - (trace["actions"][-1:] == [IDLE] and trace["loop"] is not None)
    return [*range(count)] if count <= _LONGEST else [*range(_LONGEST // 3), None, *range(count - _LONGEST // 3, count)]


def _around(trace: Trace, lines: Sequence[str]) -> list[str]:
    unknowns = wrapped("with ", equations(trace["unknowns"])) if trace["unknowns"] else []
    return [*unknowns, *lines, *([trace["note"]] if trace["note"] else [])]


def changes(trace: Trace) -> list[str]:
    states, labels, times = trace["states"], ["start", *trace["actions"]], _times(trace)
    width = max(len(labels[time]) for time in times if time is not None)
    lines = []
    for time in times:
        if time is None:
            lines.append(f"... {len(states) - len(times) + 1} steps; --json has them all")
            continue
        items = equations(states[0])
        if time:
            before = states[time - 1]
            items = [
                f"{name}: {shown(before[name])} -> {shown(value)}"
                for name, value in states[time].items()
                if value != before[name]
            ]
        lines += wrapped(f"{time:>{len(str(times[-1]))}}  {labels[time]:<{width}}  ", items)
    if trace["stuck"] and times[1:]:
        lines += wrapped("the last state: ", equations(states[-1]))
    return _around(trace, lines)


def instance(trace: Trace) -> list[str]:
    """The one state of a model without actions, with a line for each table."""
    groups: dict[str, dict[str, Plain]] = {}
    for name, value in (trace["unknowns"] | trace["states"][0]).items():
        groups.setdefault(name.partition("[")[0], {})[name] = value
    return [line for each in groups.values() for line in wrapped("", equations(each))]


def table(trace: Trace) -> list[str]:
    rows = [["step", "action", *trace["states"][0]]]
    for time in _times(trace):
        rows.append(
            ["..."]
            if time is None
            else [str(time), ["start", *trace["actions"]][time], *map(shown, trace["states"][time].values())]
        )
    return _around(trace, aligned(rows))


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(len(row[i]) for row in rows if i < len(row)) for i in range(len(rows[0]))]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=False)).rstrip() for row in rows]


def condition(model: Model, term: Term) -> str:
    """In the language of models, as far as that goes."""
    types, typed = {each.term: each.type for each in model.variables}, set(terms.conjuncts(model.typed))
    facts = [each for each in terms.conjuncts(term) if each not in typed]
    return expression(terms.and_(facts), types)
