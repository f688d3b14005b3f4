"""Endless runs of the simplest kind: a call, before it returns, reaches a call in the same state.

The state of a call is its code, its arguments, the values of its free variables, all that those lead to, any
seeded generator, and the state of `Format` and `Scanf`.
Nothing else but the draws affects the run until the call returns. So with the same draws the
second call reaches a third in that state, and so on for ever.

States are taken only of calls whose code is already active, which spares most calls.
"""

from collections.abc import Hashable
from typing import Any, NamedTuple

from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.primitives import ENTRY
from hflz_ocaml.program import Program
from hflz_ocaml.running.interpreter import Interpreter
from hflz_ocaml.running.machine import Chooser
from hflz_ocaml.running.values import (
    FIRST_ARGUMENT,
    UNKNOWN,
    Closure,
    Code,
    Frame,
    Rough,
    Routine,
    Unknown,
    Value,
    is_block,
    is_negative,
)

State = tuple[tuple[Hashable, ...], tuple[Any, ...]]
"""A graph of values, as its shape and its integers in the order of a traversal."""

_PARTS_PER_FUEL = 3


class Lasso(Exception):
    """The call in `frame` repeats one that was made after `stem` choices, and so many `tokens` of `Scanf`."""

    def __init__(self, frame: Frame, stem: int, tokens: int) -> None:
        self.frame, self.stem, self.tokens = frame, stem, tokens


class Stem(NamedTuple):
    """What a run has had before a call."""

    choices: int
    tokens: int
    events: int


class LassoFinder(Interpreter):
    """A run raises `Lasso` at its first repetition, unless it has a watcher to judge each."""

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.choices = 0
        self._free: dict[core.Function, list[core.Binder]] = {}
        self._active: list[tuple[Routine, Hashable]] = []
        self._states: dict[Routine, list[State | None]] = {}
        self._stems: dict[Hashable, list[Stem]] = {}

    def run(self, choose: Chooser, fuel: int) -> None:
        def count(choice: core.Primitive, bound: int | None) -> int:
            self.choices += choice.name != ENTRY or bound != 1
            return choose(choice, bound)

        self.choices, self._active, self._states, self._stems = 0, [], {}, {}
        super().run(count, fuel)

    def _finish(self, result: Value) -> Value:
        outer = len(self._active)
        try:
            return super()._finish(result)
        finally:
            while len(self._active) > outer:
                routine, key = self._active.pop()
                self._states[routine].pop()
                if key:
                    self._stems[key].pop()

    def _entered(self, body: Code) -> Code:
        def enter(frame: Frame) -> Value:
            earlier = self._states.setdefault(frame[1], [])
            state = self._state(frame) if earlier else None
            key = state and self._key(state, earlier[-1])
            if key:
                stems, watcher = self._stems.setdefault(key, []), self.watcher
                tokens = self.formats.input.tokens if self.formats else 0
                stem = Stem(self.choices, tokens, len(watcher.events) if watcher else 0)
                if stems and watcher:
                    watcher.repeat(frame, self, stems, stem)
                elif stems:
                    raise Lasso(frame, stems[0].choices, stems[0].tokens)
                stems.append(stem)
            earlier.append(state)
            self._active.append((frame[1], key))
            return body(frame)

        return enter

    def _key(self, state: State, previous: State | None) -> Hashable:
        """Equal keys must mean equal states. `previous` is that of the innermost active call of the same code."""
        return state

    def hidden_state(self) -> list[Hashable]:
        """That which is not in the values."""
        return [self.randomizes_tables, *[each and each.state for each in (self.seeded, self.formats, self.outside)]]

    def _state(self, frame: Frame) -> State:
        shape = self.hidden_state()
        integers, numbers = [], dict[int, int]()
        pending: list[Value] = [Closure(frame[: FIRST_ARGUMENT + frame[1].arity], 0, [])]
        while pending:
            value = pending.pop()
            if isinstance(value, float):
                shape.append((value.hex(), is_negative(value)))
            elif isinstance(value, Unknown | Rough):
                # A round that does not look at an unknown value goes the same way whatever it is.
                shape.append(
                    "unknown" if value is UNKNOWN else id(value) if isinstance(value, Unknown) else (id(value), value)
                )
            elif not is_block(value) and not isinstance(value, Closure):
                shape.append(None)
                integers.append(value)
            elif is_block(value) and len(value) == 1:
                shape.append(value[0])
            elif id(value) in numbers:
                shape.append(numbers[id(value)])
            else:
                numbers[id(value)] = len(numbers)
                head, *parts = self.contents(value) if isinstance(value, Closure) else value
                shape.append((head, len(parts)))
                pending += parts
        self.spend(2 + len(shape) // _PARTS_PER_FUEL)
        return tuple(shape), tuple(integers)

    def contents(self, closure: Closure) -> list[Value]:
        """Its code, the arguments that it has, and the values of its free variables."""
        return [*closure.prefix[1:], *self.variables(closure.prefix).values()]

    def variables(self, frame: Frame) -> dict[core.Binder, Value]:
        """The free variables of a frame's code."""
        found, routine = {}, frame[1]
        for binder in traversal.free_binders(routine.source, self._free):
            (level, slot), home = self.slots[binder], frame
            for _ in range(routine.level - level):
                home = home[0]
            found[binder] = home[slot]
        return found
