"""A refuting run, for the user."""

from itertools import groupby

from hflz_ocaml.core import Primitive
from hflz_ocaml.primitives import MAX_INT
from hflz_ocaml.running.arguments import Builder
from hflz_ocaml.running.lassos import Lasso, LassoFinder
from hflz_ocaml.running.printing import Printer, printable
from hflz_ocaml.running.runs import Run, Runner, field_of
from hflz_ocaml.running.traces import call_text, is_users, spelled, trace
from hflz_ocaml.running.values import Closure, Overflowed

_PLACED_DRAWS, _LISTED_DRAWS = 20, 300
_ROOM = 20

Draws = list[tuple[Primitive, int]]


def call_of(runner: Runner, run: Run, head: str) -> str:
    """The call of the entry point, which goes by the name `head`, as OCaml text."""
    assert run.entry is not None
    rest = (value for _, value in run.chosen("arguments", "data"))
    builder, printer = Builder(lambda choice, bound: next(rest)), Printer()
    params = runner.program.entries[run.entry].params
    values = [builder.build(type) for _, type in params]
    shared = printer.share(values, "w" if head.startswith("v") else "v")
    args = [spelled(label, value, printer) for (label, _), value in zip(params, values, strict=True)]
    return shared + " ".join([head, *args])


def draws_of(run: Run) -> tuple[Draws, Draws]:
    """Those that are made once, and those that a lasso repeats."""
    stem = run.lasso.stem if run.lasso else len(run.values)
    draws = run.chosen("draws")
    once = sum(field_of(choice) == "draws" for choice in run.choices[:stem])
    return draws[:once], draws[once:]


def remarks(run: Run) -> list[str]:
    return [f"note: this run {limit}" for limit in sorted(run.limits)]


def describe(runner: Runner, run: Run) -> list[str]:
    """`run` must be the last that the runner made."""
    program = runner.program
    lines = [_endless(runner, run.lasso) if run.lasso else _failure(runner, run)]
    if run.entry is None:
        lines.append(f"call: none, the top level {'never ends' if run.lasso else 'fails'}")
    else:
        entry = program.entries[run.entry]
        hidden = f"  (* as defined at {program.place(entry.binder.at)} *)" * entry.is_hidden
        lines.append(f"call: {call_of(runner, run, entry.head)}{hidden}")
    once, repeated = draws_of(run)
    lines += _draws(runner, "draws, in order:", once) + _draws(runner, "draws that repeat for ever:", repeated)
    if run.failed and (calls := trace(runner, run, full=False)):
        lines += ["trace:", *calls]
    return [printable(line) for line in lines + remarks(run)]


def _failure(runner: Runner, run: Run) -> str:
    assert run.failure
    exception, at = run.failure
    if isinstance(run.failed, Overflowed):
        side = "above max_int" if run.failed.result > MAX_INT else "below min_int"
        return f"{runner.program.place(at)}: integer overflow: the result {run.failed.result} is {side}"
    return f"{runner.program.place(at)}: uncaught exception {exception}"


def _endless(runner: Runner, lasso: Lasso) -> str:
    assert isinstance(runner.detector, LassoFinder)
    routine = lasso.frame[1]
    if is_users(routine):
        at, what = routine.name.at, f"the call `{call_text(lasso.frame, _ROOM)}` leads to itself"
    else:
        at, what = routine.source.at, "this loop comes back to the same state"
    state = [
        f"{binder.name} = {Printer(_ROOM).show(value)}"
        for binder, value in runner.detector.variables(lasso.frame).items()
        if not binder.internal and not isinstance(value, Closure)
    ]
    return f"{runner.program.place(at)}: {what}{', with ' * bool(state)}{', '.join(state[:_ROOM])}"


def _draws(runner: Runner, heading: str, draws: Draws) -> list[str]:
    lines, condensed = [heading] * bool(draws), _condensed(draws)
    for choice, text in condensed[:_PLACED_DRAWS]:
        lines.append(f"  {runner.program.place(choice.at)}: {choice.name} gives {text}")
    if rest := [text for _, text in condensed[_PLACED_DRAWS:]]:
        more = ", and more, which --replay writes out" * (len(rest) > _LISTED_DRAWS)
        lines.append(f"  and then {', '.join(rest[:_LISTED_DRAWS])}{more}")
    return lines


def _condensed(draws: Draws) -> list[tuple[Primitive, str]]:
    condensed = []
    for (choice, value), same in groupby(draws):
        text, times = str(value).lower(), len(list(same))
        condensed += [(choice, f"{text} ({times} times)")] if times > 3 else [(choice, text)] * times
    return condensed
