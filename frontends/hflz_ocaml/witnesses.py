"""Failing runs: recording, shrinking, and their form as JSON.

A witness is `{"entry": ..., "arguments": [...], "draws": [...]}`. `entry` is null if the top level fails. The
arguments are the integers and Booleans of the call from left to right, and the draws are in the order of the run.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from hflz.frontend import Witness
from hflz_chc.evidence import Rejected, Undecided
from hflz_ocaml.core import Primitive
from hflz_ocaml.interpreter import Chooser, Interpreter, OutOfFuel, Uncaught
from hflz_ocaml.library import BOOL_ARGUMENT, CHOICES, ENTRY, INT_ARGUMENT
from hflz_ocaml.program import Program
from hflz_ocaml.types import BOOL

FULL_FUEL = 10_000_000
_SHRINKING_FUEL = 200_000
_SHOWN_DRAWS = 20
_FIELDS = {ENTRY: "entry", INT_ARGUMENT: "arguments", BOOL_ARGUMENT: "arguments"}


def is_boolean(choice: Primitive) -> bool:
    return CHOICES[choice.name][-1] is BOOL


def _field(choice: Primitive) -> str:
    return _FIELDS.get(choice.name, "draws")


class Run:
    """What was chosen in one run, and how it ended. `failure` is the exception and its place.

    `values` correspond to the ∀s of the formula, so an only entry point is not among them.
    """

    def __init__(self, interpreter: Interpreter, choose: Chooser, fuel: int) -> None:
        self.choices: list[Primitive] = []
        self.values: list[int] = []
        self.failure: tuple[str, int] | None = None
        self.entry: int | None = None
        self.finished = True

        def record(choice: Primitive, bound: int | None) -> int:
            if choice.name == ENTRY and bound == 1:
                self.entry = 0
                return 0
            value = choose(choice, bound)
            self.choices.append(choice)
            self.values.append(value)
            if choice.name == ENTRY:
                self.entry = value
            return value

        try:
            interpreter.run(record, fuel)
        except Uncaught as uncaught:
            self.failure = uncaught.exception, uncaught.at
        except OutOfFuel:
            self.finished = False
        # Even a run without calls takes time.
        self.cost = fuel - max(interpreter.fuel, 0) + 10

    def chosen(self, field: str) -> list[tuple[Primitive, int]]:
        return [pair for pair in zip(self.choices, self.values, strict=True) if _field(pair[0]) == field]

    @property
    def size(self) -> tuple[int, int]:
        return len(self.values), sum(2 * abs(value) + (value < 0) for value in self.values)


class Runner:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.interpreter = Interpreter(program.whole)

    def follow(self, values: Sequence[int], fuel: int = FULL_FUEL) -> Run:
        """Choose `values` in turn, each forced into its range, and zeros when they run out."""
        rest = iter(values)

        def choose(choice: Primitive, bound: int | None) -> int:
            value = next(rest, 0)
            return bool(value) if is_boolean(choice) else int(value if bound is None else max(0, min(value, bound - 1)))

        return Run(self.interpreter, choose, fuel)

    def witness(self, run: Run) -> Witness:
        """A small witness, from a failing run."""
        run = self._shrink(run)
        data: dict[str, Any] = {"entry": None if run.entry is None else self.program.entries[run.entry].label}
        for field in "arguments", "draws":
            data[field] = [value for _, value in run.chosen(field)]
        return Witness(data)

    def _shrink(self, best: Run) -> Run:
        budget, position, improved = _SHRINKING_FUEL, 0, False
        while budget > 0 and (position < len(best.values) or improved):
            if position >= len(best.values):
                position, improved = 0, False
                continue
            for values in _simpler(best.values, position):
                run = self.follow(values, min(2 * best.cost + 100, budget))
                budget -= run.cost + len(values)
                if run.failure and run.size < best.size:
                    best, improved = run, True
                    break
                if budget <= 0:
                    break
            else:
                position += 1
        return best

    def confirm(self, witness: Witness) -> Run:
        """The failing run that a witness describes. It must hold exactly what the run consumes."""
        data = witness.data
        if not isinstance(data, dict) or data.keys() != {"entry", "arguments", "draws"}:
            raise Rejected("a witness consists of an entry point, arguments and draws")
        if not isinstance(data["arguments"], list) or not isinstance(data["draws"], list):
            raise Rejected("the arguments and the draws of a witness are lists")
        labels = [entry.label for entry in self.program.entries]
        if data["entry"] is not None and data["entry"] not in labels:
            raise Rejected("the witness calls something that is not an entry point")
        given = {**data, "entry": [] if data["entry"] is None else [labels.index(data["entry"])]}
        rest = {field: iter(values) for field, values in given.items()}

        def choose(choice: Primitive, bound: int | None) -> int:
            value = next(rest[_field(choice)], None)
            if not isinstance(value, int) or isinstance(value, bool) != is_boolean(choice):
                raise Rejected(f"the witness lacks a value of the right type for `{choice.name}`")
            if bound is not None and not 0 <= value < bound:
                raise Rejected(f"the witness has a value out of range for `{choice.name}`")
            return value

        run = Run(self.interpreter, choose, FULL_FUEL)
        if not run.finished:
            raise Undecided("the run of the witness is too long for the interpreter")
        if not run.failure:
            raise Rejected("the program does not fail on the witness")
        if (run.entry is None) != (data["entry"] is None):
            raise Rejected("the witness is wrong about whether the top level fails")
        if any(len(run.chosen(field)) != len(data[field]) for field in ("arguments", "draws")):
            raise Rejected("the witness has values that the run does not use")
        return run

    def describe(self, run: Run) -> list[str]:
        """A failing run, for the user."""
        assert run.failure
        place, (exception, at) = self.program.place, run.failure
        printable = "".join(c if c.isprintable() else "?" for c in exception)
        lines = [f"{place(at)}: uncaught exception {printable}"]
        if run.entry is not None:
            entry = self.program.entries[run.entry]
            hidden = "" if entry.label == entry.binder.name else f"  (* as defined at {place(entry.binder.at)} *)"
            lines.append(f"call: {entry.spell([value for _, value in run.chosen('arguments')])}{hidden}")
        else:
            lines.append("call: none, the top level fails")
        draws = run.chosen("draws")
        if draws:
            lines.append("draws, in order:")
        for choice, value in draws[:_SHOWN_DRAWS]:
            lines.append(f"  {place(choice.at)}: {choice.name} gives {str(value).lower()}")
        if len(draws) > _SHOWN_DRAWS:
            lines.append(f"  and then {', '.join(str(value).lower() for _, value in draws[_SHOWN_DRAWS:])}")
        return lines


def _simpler(values: Sequence[int], position: int) -> Iterator[list[int]]:
    """`values` with something left out at `position`, or with a value nearer to zero there."""
    before, value, after = values[:position], values[position], values[position + 1 :]
    for skipped in dict.fromkeys([len(after) // 2, 1, 0]):
        yield [*before, *after[skipped:]]
    if value:
        sign = 1 if value > 0 else -1
        steps = (abs(value) >> shift for shift in range(abs(value).bit_length()))
        for smaller in [*[value - sign * step for step in steps], abs(value)]:
            yield [*before, smaller, *after]
        # Inputs often have to stay equal, or a fixed distance apart.
        for step in dict.fromkeys([abs(value), (abs(value) + 1) // 2, 1]):
            yield [*before, *[each - sign * step if each * sign >= step else each for each in values[position:]]]
