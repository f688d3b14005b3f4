"""The events of a run that breaks a spec, with their places."""

from collections.abc import Mapping, Sequence

from hflz.explanation.printing import print_condition
from hflz.temporal.monitors import EXITS
from hflz_chc import terms
from hflz_chc.terms import Term
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Binder, Expression
from hflz_ocaml.lowering.inputs import Attempt
from hflz_ocaml.program import Program
from hflz_ocaml.reports.failures import circumstances, endless, failure
from hflz_ocaml.reports.traces import call_text, is_users
from hflz_ocaml.running.lassos import LassoFinder
from hflz_ocaml.running.printing import Printer, printable
from hflz_ocaml.running.runs import Run, Runner, field_of, is_boolean
from hflz_ocaml.running.values import Code, Frame, OutOfFuel, Value, is_block
from hflz_ocaml.temporal.marking import Kind
from hflz_ocaml.temporal.rounds import Round
from hflz_ocaml.temporal.searches.illustrations import TRIALS, Illustration
from hflz_ocaml.temporal.watching import Violation, Watcher
from hflz_ocaml.temporal.wholes import Quantified, channel

_ROOM, _ALWAYS_SHOWN = 20, 2
_FIRST, _LAST = 15, 35
_SILENCE = "the run goes on for ever without a further event:"


class _Recorder(LassoFinder):
    """`log` has the place and the text of each event. The place of a call or a return is that of the call.

    With the numbers of some `calls`, it looks for no lasso and ends at the last. `stops` then has for each the number
    of events before it, and its text.
    """

    def __init__(self, program: Program, kinds: Sequence[Kind], calls: Sequence[int] = ()) -> None:
        self.stops: list[tuple[int, str]] = []
        self._wanted, self._count = calls, 0
        self.log: list[tuple[int, str]] = []
        self._kinds, self._site, self._calls = kinds, 0, dict[int, tuple[Frame, int]]()
        self._heads = {each.function for each in traversal.walk(program.whole) if isinstance(each, core.Apply)}
        super().__init__(program)

    def _entered(self, body: Code) -> Code:
        code = body if self._wanted else super()._entered(body)

        def enter(frame: Frame) -> Value:
            self._count += 1
            if self._count in self._wanted:
                self.stops.append((len(self.log), call_text(frame, _ROOM) if is_users(frame[1]) else ""))
                if self._count == self._wanted[-1]:
                    raise OutOfFuel
            self._calls[id(frame)] = frame, self._site
            return code(frame)

        return enter

    def _compile(self, expression: Expression, tail: bool = False, name: Binder | None = None) -> Code:
        code = super()._compile(expression, tail, name)

        def call(frame: Frame) -> Value:
            function = code(frame)
            self._site = expression.at
            return function

        if not isinstance(expression, core.Mark):
            return call if expression in self._heads else code
        number, _, shown = [self._compile(each) for each in expression.args]

        def record(frame: Frame) -> Value:
            # The body of a library function stands in place of its call, and has no frame of its own.
            has_frame = id(frame) in self._calls and frame[1].source.at == expression.at and number(frame) != EXITS
            at = self._calls[id(frame)][1] if has_frame else expression.at
            self.log.append((at, _text(self._kinds[number(frame)], shown(frame)[1:])))
            return code(frame)

        return record


def _text(kind: Kind, values: Sequence[Value]) -> str:
    if kind.verb == "final":
        return "exits"
    args, outcome = (values[:-1], values[-1:]) if kind.verb in ("return", "raise") else (values, ())
    words = [
        kind.verb,
        *([kind.name] if kind.verb != "event" else []),
        *[_shown(each, as_argument=True) for each in args],
    ]
    return " ".join([*words, *[f"= {_shown(each, as_argument=False)}" for each in outcome]])


def _shown(value: Value, as_argument: bool) -> str:
    """The model of a library's abstract type is not what the user would find inside."""
    if is_block(value) and value[0].declaration.is_channel:
        return channel(value[1]) if isinstance(value[1], int) else "<abstr>"
    is_hidden = is_block(value) and value[0].declaration.is_stand_in
    return "<abstr>" if is_hidden else Printer(_ROOM).show(value, as_argument=as_argument)


class Reporter:
    """`names` has the quantified ones of each spec. Plain termination has no `kinds`."""

    def __init__(
        self, runner: Runner, kinds: Sequence[Kind], watcher: Watcher, names: Sequence[Sequence[Quantified]]
    ) -> None:
        self._runner, self._kinds, self._watcher, self._names = runner, kinds, watcher, names

    def _values(self, number: int, values: Mapping[Term, Term]) -> list[str]:
        shown = [f"{each.name} = {each.shown(values)}" for each in self._names[number] if values]
        return [f"for: {', '.join(shown)}"] if shown else []

    def _events(self, recorder: _Recorder, values: Sequence[int], fuel: int) -> list[str]:
        runner = self._runner
        again = Run(recorder, runner.following(values), fuel)
        events = [f"  {runner.program.place(at)}: {text}" if at else f"  {text}" for at, text in recorder.log]
        if self._watcher.failure:
            again.failed = self._watcher.failure
            events.append(f"  {failure(runner, again)}")
        return events

    def _finished(self, lines: Sequence[str], run: Run) -> list[str]:
        return [*map(printable, lines), *circumstances(self._runner, run, "does this")]

    def violation(self, run: Run) -> list[str]:
        found, runner = run.lasso, self._runner
        assert isinstance(found, Violation)
        loop = [] if found.loop is None else [f"  {endless(runner, found)}"]
        events = self._events(_Recorder(runner.program, self._kinds), run.values, 2 * runner.refuting_fuel)
        lines = [*self._values(found.number, found.values), *_listed("events:", events[: found.loop])]
        if found.loop is not None:
            lines += _listed("events that repeat for ever:", events[found.loop :]) or [_SILENCE, *loop]
        return self._finished(lines, run)

    def round(self, run: Run, calls: Sequence[int]) -> list[str]:
        found, program = run.lasso, self._runner.program
        assert isinstance(found, Round)
        recorder = _Recorder(program, self._kinds, calls[1:])
        drawn = [terms.substitute(term, found.first).data for _, term in found.draws]
        events = self._events(recorder, [*run.values, *drawn], 2 * self._runner.refuting_fuel)
        (start, first), (_, second) = recorder.stops
        lines = [*self._values(found.number, found.values), *_listed("events:", events[:start])]
        lines += _listed("events of the first of endless rounds, which the spec cannot tell apart:", events[start:])
        if self._kinds and not events[start:]:
            lines.append(_SILENCE)
        routine = found.frame[1]
        at = routine.name.at if is_users(routine) else routine.source.at
        way = f"`{first}` leads to `{second}`" if first != second else f"`{first}`" if first else "this loop"
        if first == second:
            way += " comes round again"
        lines += ["proved of every round:", f"  {program.place(at)}: {way}, and so on"]
        return self._finished([*lines, *[f"  {each}" for each in _rules(program, found)]], run)

    def illustration(self, found: Illustration) -> list[str]:
        run, recorder = found.run, _Recorder(self._runner.program, self._kinds, [1 << 62])
        events = self._events(recorder, run.values, found.fuel)
        lines = ["its negation was proved; the run below was found by trial, and is not itself proved to matter"]
        if len(self._names) > 1:
            lines.append(f"it is about spec {found.number + 1}")
        lines += [*self._values(found.number, found.values), *_listed("events:", events[: found.events or 0])]
        if found.events is None:
            heading = (
                "events of a run that breaks the spec" + (" if it goes on like this" if not run.finished else "") + ":"
            )
        else:
            since = "with these inputs up to here" if found.choices else "from the start"
            heading = f"of {TRIALS} runs {since}, none shows what the spec asks for; one goes on:"
        rest = events[found.events or 0 :]
        stop = f"  ... stopped after {found.fuel} steps"
        lines += [heading, *(_shortened(rest) if run.finished else [*rest[:_FIRST], stop])]
        if not run.finished:
            count = sum([field_of(each) != "draws" for each in run.choices]) + _FIRST
            run.choices, run.values = run.choices[:count], run.values[:count]
        return self._finished(lines, run)


def _rules(program: Program, found: Round) -> list[str]:
    """Most variables that decide nothing are left out. Those of one name are told apart by primes."""
    names: dict[Term, str] = {}
    for each in found.first:
        name = found.names[each]
        names[each] = name + "'" * sum([other.rstrip("'") == name for other in names.values()])

    def text(term: Term) -> str:
        return print_condition(term, shown=names)

    drawn = [term for _, term in found.draws]
    used = set(terms.free_variables(found.recurrent, *found.facts, *drawn))
    while used != (used := used | set(terms.free_variables(*[found.following[x] for x in used if x in found.first]))):
        pass
    shown = [x for i, x in enumerate(found.first) if x in used or i < _ALWAYS_SHOWN]
    lines = [f"{text(x)} starts at {text(found.first[x])} and becomes {text(found.following[x])}" for x in shown]
    for choice, term in found.draws:
        value = ("false", "true")[term.data] if is_boolean(choice) and term.op == "const" else text(term)
        if not isinstance(choice, Attempt):
            lines.append(f"{program.place(choice.at)}: {choice.name} gives {value}")
        elif term is not terms.num(0):
            lines.append(f"{program.place(choice.at)}: the read raises {choice.failures[term.data - 1]}")
    return [
        *_shortened(lines),
        *([f"always with {text(found.recurrent)}"] if found.recurrent is not terms.TRUE else []),
    ]


def _listed(heading: str, events: list[str]) -> list[str]:
    return [heading, *_shortened(events)] if events else []


def _shortened(lines: list[str]) -> list[str]:
    skipped = len(lines) - _FIRST - _LAST
    return lines if skipped < 2 else [*lines[:_FIRST], f"  ... {skipped} events", *lines[-_LAST:]]
