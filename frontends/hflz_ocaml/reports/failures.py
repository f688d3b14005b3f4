"""A refuting run, for the user."""

from itertools import groupby

from hflz_ocaml.ir.core import BROKEN_CONTRACT, Drawn, Primitive
from hflz_ocaml.ir.platforms import describe as describe_platforms
from hflz_ocaml.ir.primitives import MAX_INT, READS
from hflz_ocaml.lowering.inputs import Attempt
from hflz_ocaml.reports import surroundings
from hflz_ocaml.reports.calls import call_of
from hflz_ocaml.reports.traces import call_text, is_users, trace
from hflz_ocaml.running.lassos import Lasso, LassoFinder
from hflz_ocaml.running.printing import Printer, printable
from hflz_ocaml.running.runs import Run, Runner, field_of
from hflz_ocaml.running.values import Closure, Overflowed, Undefined, string

_PLACED_DRAWS, _LISTED_DRAWS = 20, 300
_ROOM = 20

Draws = list[tuple[Primitive, int]]


def draws_of(run: Run) -> tuple[Draws, Draws]:
    """Those that are made once, and those that a lasso repeats."""
    stem = run.lasso.stem if run.lasso else len(run.values)
    draws = [(choice, value) for choice, value in run.chosen("draws") if not _is_shown_apart(choice)]
    once = sum(field_of(choice) == "draws" and not _is_shown_apart(choice) for choice in run.choices[:stem])
    return draws[:once], draws[once:]


def _is_shown_apart(choice: Primitive) -> bool:
    """Those of `Scanf` are shown as the text that they make, and those of a quantifier are not the program's."""
    return choice.name.startswith("scan") or isinstance(choice, Drawn)


def scanned_texts(run: Run) -> tuple[bytes, bytes] | None:
    """The standard input of `Scanf`, if it is used: a part that comes once, and one that a lasso repeats."""
    if not run.scanned or not run.scanned.is_used:
        return None
    stem = run.lasso.tokens if run.lasso else run.scanned.tokens
    once, repeated = run.scanned.text(0, stem), run.scanned.text(stem)
    return once if repeated else once + run.scanned.rest, repeated


def remarks(runner: Runner, run: Run) -> list[str]:
    """What the run needs in order to be repeated. This makes further runs."""
    lines, groups = [f"note: this run {limit}" for limit in sorted(run.limits)], runner.program.platforms
    for _, own in run.chosen("platform"):
        values = [value for _, value in run.chosen("entry", "arguments", "data", "routes", "draws")]
        same = [i for i in range(len(groups)) if i == own or _ends_alike(runner, run, runner.attempt_on(i, values))]
        if len(same) < len(groups):
            lines.append(f"note: this run needs {describe_platforms([each for i in same for each in groups[i]])}")
    if run.failed and run.failed.at in runner.program.draws_of_zero:
        lines.append("note: with --ideal, `Random.int 0` gives any integer, as it does in the literature's benchmarks")
    return lines


def _ends_alike(runner: Runner, run: Run, other: Run) -> bool:
    """With the same draws, where `true` is not 1. Another order of evaluation may have bent them to fit."""
    own, others = ([repr(value) for _, value in each.chosen("draws")] for each in (run, other))
    return runner.goes_wrong(other) and not other.hypothetical and (other.failure, others) == (run.failure, own)


def describe(runner: Runner, run: Run) -> list[str]:
    """`run` must be the last that the runner made."""
    first = endless(runner, run.lasso) if run.lasso else failure(runner, run)
    return [printable(first), *circumstances(runner, run, "never ends" if run.lasso else "fails")]


def circumstances(runner: Runner, run: Run, deed: str) -> list[str]:
    """Its call and its inputs. `deed` is what the top level does, if the run gets no further."""
    program, lines = runner.program, []
    if run.entry is None:
        lines.append(f"call: none, the top level {deed}")
    else:
        entry = program.entries[run.entry]
        hidden = f"  (* as defined at {program.place(entry.binder.at)} *)" if entry.is_hidden else ""
        lines.append(f"call: {call_of(runner, run, entry.head)}{hidden}")
    if run.outside:
        lines += surroundings.lines(run.outside, any(choice.name in READS for choice in run.choices))
    if texts := scanned_texts(run):
        first, again = [Printer(_LISTED_DRAWS).show(string(text)) for text in texts]
        lines.append(f"input of Scanf: {first}{f', and then {again} for ever' if texts[1] else ''}")
    once, repeated = draws_of(run)
    lines += _instance(run)
    lines += _draws(runner, "draws, in order:", once) + _draws(runner, "draws that repeat for ever:", repeated)
    if run.failed and (calls := trace(runner, run, full=False)):
        lines += ["trace:", *calls]
    return [printable(line) for line in lines + remarks(runner, run)]


def failure(runner: Runner, run: Run) -> str:
    assert run.failure
    exception, at = run.failure
    if isinstance(run.failed, Overflowed):
        side = "above max_int" if run.failed.result > MAX_INT else "below min_int"
        return f"{runner.program.place(at)}: integer overflow: the result {run.failed.result} is {side}"
    if exception.startswith(BROKEN_CONTRACT) and isinstance(run.failed, Undefined):
        return f"{runner.program.place(at)}: {exception}"
    if isinstance(run.failed, Undefined):
        return f"{runner.program.place(at)}: undefined behaviour: {exception}"
    return f"{runner.program.place(at)}: uncaught exception {exception}"


def _instance(run: Run) -> list[str]:
    """The integers for which a quantified clause is broken."""
    drawn = [(each, value) for each, value in run.chosen("draws") if run.failed and each.at == run.failed.at]
    last = {each.variable: value for each, value in drawn if isinstance(each, Drawn) and each.variable}
    shown = [f"{name} = {value}" for name, value in last.items()]
    return [f"for: {', '.join(shown)}"] if shown else []


def endless(runner: Runner, lasso: Lasso) -> str:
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
    return f"{runner.program.place(at)}: {what}{', with ' if state else ''}{', '.join(state[:_ROOM])}"


def _draws(runner: Runner, heading: str, draws: Draws) -> list[str]:
    draws = [(choice, value) for choice, value in draws if value or not isinstance(choice, Attempt)]
    lines, condensed = ([heading] if draws else []), _condensed(draws)
    for choice, text in condensed[:_PLACED_DRAWS]:
        what = "the read raises" if isinstance(choice, Attempt) else f"{choice.name} gives"
        lines.append(f"  {runner.program.place(choice.at)}: {what} {text}")
    if rest := [text for _, text in condensed[_PLACED_DRAWS:]]:
        more = ", and more, which --replay writes out" if len(rest) > _LISTED_DRAWS else ""
        lines.append(f"  and then {', '.join(rest[:_LISTED_DRAWS])}{more}")
    return lines


def _condensed(draws: Draws) -> list[tuple[Primitive, str]]:
    condensed = []
    for (choice, value), same in groupby(draws):
        text = choice.failures[value - 1] if isinstance(choice, Attempt) else str(value).lower()
        times = len(list(same))
        condensed += [(choice, f"{text} ({times} times)")] if times > 3 else [(choice, text)] * times
    return condensed
