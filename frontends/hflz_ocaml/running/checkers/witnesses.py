"""Runs that refute a goal, as JSON.

A witness is `{"entry": ..., "arguments": [...], "draws": [...]}`. `entry` is null if the run does not get past the top
level. The arguments are the integers and Booleans of the call from left to right, and the draws are in the order of the
run. The further fields `data` and `routes` hold the choices for all other arguments; without them they are zeros.
`platform` names the OCaml on which the run is made, if that matters.
"""

from itertools import repeat
from typing import Any

from hflz.frontend import Witness
from hflz_chc.evidence import Rejected, Undecided
from hflz_ocaml.ir.core import Primitive
from hflz_ocaml.running.runs import Run, Runner, field_of, is_boolean

_REQUIRED = {"entry", "arguments", "draws"}


def witness_of(runner: Runner, run: Run) -> Witness:
    if run.limits and runner.judge is not runner:
        run = runner.judge.follow(run.values)
    data: dict[str, Any] = {"entry": None if run.entry is None else runner.program.entries[run.entry].key}
    for field in "arguments", "draws", "data", "routes":
        if field in _REQUIRED or run.chosen(field):
            data[field] = [value for _, value in run.chosen(field)]
    for _, group in run.chosen("platform"):
        data["platform"] = str(runner.program.platforms[group][0])
    return Witness(data)


def confirm(runner: Runner, witness: Witness) -> Run:
    """The refuting run that a witness describes. It must hold exactly what the run consumes."""
    data = witness.data
    if not isinstance(data, dict) or data.keys() - {"data", "routes", "platform"} != _REQUIRED:
        raise Rejected("a witness consists of an entry point, arguments and draws")
    lists = {field: values for field, values in data.items() if field not in ("entry", "platform")}
    if not all(isinstance(values, list) for values in lists.values()):
        raise Rejected("the arguments and the draws of a witness are lists")
    labels = [entry.key for entry in runner.program.entries]
    if data["entry"] is not None and data["entry"] not in labels:
        raise Rejected("the witness calls something that is not an entry point")
    given = {
        "data": repeat(0),
        "routes": repeat(0),
        **lists,
        "entry": [] if data["entry"] is None else [labels.index(data["entry"])],
    }
    groups = {str(each): number for number, group in enumerate(runner.program.platforms) for each in group}
    if "platform" in data and data["platform"] not in groups:
        raise Rejected("the witness names an unknown platform")
    given |= {"platform": [groups.get(data.get("platform", ""), 0)], "orders": repeat(0)}
    rest = {field: iter(values) for field, values in given.items()}

    def choose(choice: Primitive, bound: int | None) -> int:
        value = next(rest[field_of(choice)], None)
        if not isinstance(value, int) or isinstance(value, bool) != is_boolean(choice):
            raise Rejected(f"the witness lacks a value of the right type for `{choice.name}`")
        if value != runner.fitted(choice, bound, value):
            raise Rejected(f"the witness has a value out of range for `{choice.name}`")
        return value

    run = Run(runner.detector, choose, runner.refuting_fuel)
    if not runner.refutes(run):
        if runner.goes_wrong(run):
            raise Rejected(runner.excuse(run))
        if not run.finished:
            raise Undecided("the run of the witness is too long for the interpreter")
        raise Rejected(f"the program {'ends' if runner.termination else 'does not fail'} on the witness")
    if (run.entry is None) != (data["entry"] is None):
        raise Rejected("the witness is wrong about whether the top level fails")
    if any(len(run.chosen(field)) != len(values) for field, values in lists.items()):
        raise Rejected("the witness has values that the run does not use")
    return run
