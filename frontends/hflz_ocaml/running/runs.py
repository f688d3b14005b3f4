"""One run: what was chosen in it, and how it ended."""

from collections.abc import Sequence
from functools import cached_property

from hflz_ocaml.core import Primitive
from hflz_ocaml.predefined import ASSERT_FAILURE, MATCH_FAILURE
from hflz_ocaml.primitives import BOOL_ARGUMENT, ENTRY, INT_ARGUMENT, MAX_INT, MIN_INT
from hflz_ocaml.program import Program
from hflz_ocaml.running.arguments import BOOLEAN, DATA
from hflz_ocaml.running.interpreter import Interpreter
from hflz_ocaml.running.lassos import Lasso, LassoFinder
from hflz_ocaml.running.machine import WIDE, Chooser
from hflz_ocaml.running.printing import Printer
from hflz_ocaml.running.values import Exited, Failed, OutOfFuel, Overflowed, Raised

FULL_FUEL = 10_000_000
_LASSO_FUEL = 2_000_000  # The states of all active calls are kept.
_SHOWN_PARTS = 100
_BOOLEANS = {"Random.bool ()", BOOL_ARGUMENT, BOOLEAN.name}
_FIELDS = {
    ENTRY: "entry",
    INT_ARGUMENT: "arguments",
    BOOL_ARGUMENT: "arguments",
    **{each.name: "data" for each in DATA},
}


def is_boolean(choice: Primitive) -> bool:
    return choice.name in _BOOLEANS


def field_of(choice: Primitive) -> str:
    """Where a witness keeps the result."""
    return _FIELDS.get(choice.name, "draws")


class Run:
    """It is `finished` if it ended, normally or as it `failed`. One that is not may have reached a `lasso`.

    `values` correspond to the ∀s of the formula, so an only entry point is not among them.
    """

    def __init__(self, interpreter: Interpreter, choose: Chooser, fuel: int) -> None:
        self.choices: list[Primitive] = []
        self.values: list[int] = []
        self.failed: Failed | None = None
        self.lasso: Lasso | None = None
        self.entry: int | None = None
        self.finished = True
        self._program = interpreter.program

        def record(choice: Primitive, bound: int | None) -> int:
            if choice.name == ENTRY and bound == 1:
                self.entry = 0
                return 0
            value = choose(choice, bound)
            self.choices.append(choice)
            self.values.append(value)
            if choice.name == ENTRY:
                self.entry = value
            if type(value) is int and not MIN_INT <= value <= MAX_INT:
                interpreter.limits.add(WIDE)
            return value

        try:
            interpreter.run(record, fuel)
        except Exited:
            pass
        except Failed as failed:
            self.failed = failed.with_traceback(None)
        except Lasso as lasso:
            self.lasso, self.finished = lasso.with_traceback(None), False
        except OutOfFuel:
            self.finished = False
        self.limits = interpreter.limits - {WIDE} if isinstance(self.failed, Overflowed) else interpreter.limits
        # Even a run without calls takes time.
        self.cost = fuel - max(interpreter.fuel, 0) + 10

    @property
    def failure(self) -> tuple[str, int] | None:
        """The exception as text, or `overflow`, and its place. Arguments that only repeat the place are left out."""
        if not isinstance(self.failed, Raised):
            return ("overflow", self.failed.at) if self.failed else None
        exception, at = self.failed.exception, self.failed.at
        if exception[0] in (ASSERT_FAILURE, MATCH_FAILURE) and exception[1][2:] == self._program.position(at):
            return exception[0].name, at
        return Printer(_SHOWN_PARTS).show(exception), at

    def chosen(self, *fields: str) -> list[tuple[Primitive, int]]:
        return [pair for pair in zip(self.choices, self.values, strict=True) if field_of(pair[0]) in fields]


class Runner:
    """Runs a program in search of a failure or, for `termination`, of a lasso."""

    def __init__(self, program: Program, termination: bool = False) -> None:
        self.program, self.termination = program, termination
        self.full_fuel = FULL_FUEL
        self.refuting_fuel = min(_LASSO_FUEL, FULL_FUEL) if termination else FULL_FUEL

    @cached_property
    def interpreter(self) -> Interpreter:
        return Interpreter(self.program)

    @cached_property
    def detector(self) -> Interpreter:
        """An interpreter that notices what `refutes` the goal."""
        return LassoFinder(self.program) if self.termination else self.interpreter

    def refutes(self, run: Run) -> bool:
        return (run.lasso if self.termination else run.failed) is not None

    def range_of(self, choice: Primitive, bound: int | None) -> tuple[int, int] | None:
        """The least and the greatest result of a choice, unless it may be any integer."""
        if bound is not None:
            return 0, bound - 1
        return (0, 1) if is_boolean(choice) else (MIN_INT, MAX_INT) if self.program.overflow else None

    def fitted(self, choice: Primitive, bound: int | None, value: int) -> int:
        """The nearest result that the choice can have."""
        if limits := self.range_of(choice, bound):
            value = max(limits[0], min(value, limits[1]))
        return bool(value) if is_boolean(choice) else int(value)

    def following(self, values: Sequence[int]) -> Chooser:
        """Choose `values` in turn, each forced into its range, and zeros when they run out."""
        rest = iter(values)
        return lambda choice, bound: self.fitted(choice, bound, next(rest, 0))

    def follow(self, values: Sequence[int], fuel: int = FULL_FUEL) -> Run:
        """A run that does not look for lassos."""
        return Run(self.interpreter, self.following(values), fuel)

    def attempt(self, values: Sequence[int], fuel: int = FULL_FUEL) -> Run:
        """A run that may refute the goal."""
        return Run(self.detector, self.following(values), min(fuel, self.refuting_fuel))
