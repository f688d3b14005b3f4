"""The calls of the user's functions in a failing run. One run finds those to show, and a second one prints them."""

from array import array
from collections.abc import Sequence

from hflz_ocaml.ir.core import labels_of
from hflz_ocaml.ir.predefined import SOME
from hflz_ocaml.running.interpreter import Interpreter
from hflz_ocaml.running.printing import Printer
from hflz_ocaml.running.runs import FULL_FUEL, Run, Runner
from hflz_ocaml.running.values import FIRST_ARGUMENT, Code, Failed, Frame, Routine, Value

_TOP = -1
_MAX_INDENT = 12


def spelled(label: str, value: Value, printer: Printer) -> str:
    """An argument with its label."""
    if label.startswith("?") and value[0] is SOME:
        label, value = f"~{label[1:]}", value[1]
    return f"{label}{':' if label else ''}{printer.show(value, as_argument=True)}"


def call_text(frame: Frame, room: int) -> str:
    """The call of a named function, with `room` for each argument."""
    routine = frame[1]
    name = routine.name.name
    labels = labels_of(routine.source) + [""] * routine.arity
    args = zip(labels, frame[FIRST_ARGUMENT : FIRST_ARGUMENT + routine.arity], strict=False)
    head = name if name[0].isalpha() or name[0] == "_" else f"( {name} )"
    return " ".join([head, *[spelled(label, value, Printer(room)) for label, value in args]])


def is_users(routine: Routine) -> bool:
    return routine.name is not None and not routine.name.internal


class _Tracer(Interpreter):
    """Calls are numbered in order. A call stays active during its tail calls. Those that are `wanted` get `texts`."""

    def trace(self, runner: Runner, values: Sequence[int], wanted: Sequence[int], room: int) -> int:
        """Returns the innermost call that was active at the failure."""
        self.parents, self.levels = array("q"), array("q")
        self.texts = dict.fromkeys(wanted, "")
        self._room, self._active, self._caller = room, _TOP, (0, None)
        self._checked, self._checking = {each.entry.at for each in self.program.reading.contracts}, dict[int, int]()
        self._failure: tuple[Failed | None, int] = None, _TOP
        run = Run(self, runner.following(values), FULL_FUEL)
        return self._failure[1] if self._failure[0] is run.failed else _TOP

    _caller: tuple[int, Routine | None]

    def _is_shown(self, routine: Routine) -> bool:
        """The call that checks a contract stands for that of the function inside it."""
        if routine.name is None or routine.name.at not in self._checked or routine.level > 1:
            return is_users(routine)
        is_new = self._checking.get(self._active) != routine.name.at
        if not routine.name.internal and not is_new:
            del self._checking[self._active]
        elif routine.name.internal and is_new:
            self._checking[len(self.parents)] = routine.name.at
        return is_new

    def _entered(self, body: Code) -> Code:
        def enter(frame: Frame) -> Value:
            if self._is_shown(frame[1]):
                number, parent, here = len(self.parents), self._active, (self._depth, frame[1])
                # A function that calls itself in tail position is a loop, whose rounds line up.
                self.levels.append(0 if parent == _TOP else self.levels[parent] + (here != self._caller))
                self.parents.append(parent)
                self._active, self._caller = number, here
                if number in self.texts:
                    self.texts[number] = call_text(frame, self._room)
            return body(frame)

        return enter

    def _finish(self, result: Value) -> Value:
        outer, caller = self._active, self._caller
        try:
            value = super()._finish(result)
        except Failed as failed:
            if self._failure[0] is not failed:
                self._failure = failed, self._active
            raise
        else:
            while self._active != outer:
                if self._active in self.texts:
                    self.texts[self._active] += f" = {Printer(self._room).show(value)}"
                self._active = self.parents[self._active]
            return value
        finally:
            self._active, self._caller = outer, caller


def _ends(numbers: Sequence[int], first: int, last: int) -> list[int]:
    return [*numbers[:first], *numbers[first:][-last:]]


def trace(runner: Runner, run: Run, full: bool) -> list[str]:
    """The calls that had not returned, and the last few that the innermost one made; or, if `full`, all calls.

    The middle of a long list is left out, and so is a list that would only repeat the call of the entry point.
    """
    tracer = _Tracer(runner.program, runner.real)
    innermost = tracer.trace(runner, run.values, (), 0)
    total, active = len(tracer.parents), [innermost]
    while active[-1] != _TOP:
        active.append(tracer.parents[active[-1]])
    active = active[-2::-1] if innermost != _TOP else []
    if total <= (run.entry is not None):
        return []
    if full:
        wanted = sorted({*_ends(range(total), 50, 150), *_ends(active, 20, 30)})
    else:
        made = [number for number in range(innermost + 1, total) if tracer.parents[number] == innermost]
        wanted = [*_ends(active, 2, 4), *made[-4:]]
    tracer.trace(runner, run.values, wanted, 40 if full else 10)
    levels = sorted({tracer.levels[number] for number in wanted})
    lines, previous = [], _TOP
    for number in wanted:
        indent = "  " * (1 + min(levels.index(tracer.levels[number]), _MAX_INDENT))
        if skipped := number - previous - 1:
            lines.append(f"{indent}... {skipped} call{'s' if skipped > 1 else ''}")
        lines.append(indent + tracer.texts[number])
        previous = number
    return lines
