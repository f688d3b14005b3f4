"""The events of a run that breaks a spec, with their places."""

from collections.abc import Sequence

from hflz.temporal.monitors import EXITS
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Binder, Expression
from hflz_ocaml.program import Program
from hflz_ocaml.running.lassos import LassoFinder
from hflz_ocaml.running.printing import Printer, printable
from hflz_ocaml.running.reports import circumstances, endless, failure
from hflz_ocaml.running.runs import Run, Runner
from hflz_ocaml.running.values import Code, Frame, Value, is_block
from hflz_ocaml.temporal.marking import Kind
from hflz_ocaml.temporal.probes import CHANNELS
from hflz_ocaml.temporal.watching import Violation, Watcher
from hflz_ocaml.temporal.wholes import Quantified, channel

_ROOM = 20
_FIRST, _LAST = 15, 35


class _Recorder(LassoFinder):
    """`log` has the place and the text of each event. The place of a call or a return is that of the call."""

    def __init__(self, program: Program, kinds: Sequence[Kind]) -> None:
        self.log: list[tuple[int, str]] = []
        self._kinds, self._site, self._calls = kinds, 0, dict[int, tuple[Frame, int]]()
        self._heads = {each.function for each in traversal.walk(program.whole) if isinstance(each, core.Apply)}
        super().__init__(program)

    def _entered(self, body: Code) -> Code:
        code = super()._entered(body)

        def enter(frame: Frame) -> Value:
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
    words = [kind.verb, *[kind.name] * (kind.verb != "event"), *[_shown(each, as_argument=True) for each in args]]
    return " ".join([*words, *[f"= {_shown(each, as_argument=False)}" for each in outcome]])


def _shown(value: Value, as_argument: bool) -> str:
    """The model of a library's abstract type is not what the user would find inside."""
    if is_block(value) and value[0].declaration.name in CHANNELS and value[0].declaration.at is None:
        return channel(value[1]) if isinstance(value[1], int) else "<abstr>"
    is_hidden = is_block(value) and value[0].declaration.is_stand_in
    return "<abstr>" if is_hidden else Printer(_ROOM).show(value, as_argument=as_argument)


def describe(
    runner: Runner, run: Run, kinds: Sequence[Kind], watcher: Watcher, names: Sequence[Quantified]
) -> list[str]:
    program, violation = runner.program, run.lasso
    assert isinstance(violation, Violation)
    values = [f"{each.name} = {each.shown(violation.values)}" for each in names if violation.values]
    lines = [f"for: {', '.join(values)}"] * bool(values)
    loop = [] if violation.loop is None else [endless(runner, violation)]
    recorder = _Recorder(program, kinds)
    again = Run(recorder, runner.following(run.values), 2 * runner.refuting_fuel)
    events = [f"  {program.place(at)}: {text}" if at else f"  {text}" for at, text in recorder.log]
    if watcher.failure:
        again.failed = watcher.failure
        events.append(f"  {failure(runner, again)}")
    once, repeated = events[: violation.loop], [] if violation.loop is None else events[violation.loop :]
    lines += [*["events:"] * bool(once), *_shortened(once)]
    if violation.loop is not None:
        lines += ["events that repeat for ever:" if repeated else "the run goes on for ever without a further event:"]
        lines += [*_shortened(repeated), *[f"  {each}" for each in loop if not repeated]]
    return [*map(printable, lines), *circumstances(runner, run, "does this")]


def _shortened(lines: list[str]) -> list[str]:
    skipped = len(lines) - _FIRST - _LAST
    return lines if skipped < 2 else [*lines[:_FIRST], f"  ... {skipped} events", *lines[-_LAST:]]
