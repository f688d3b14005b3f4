"""Run a program once, and record its choices and how it ended."""

from collections.abc import Sequence
from functools import cached_property

from hflz_ocaml.ir.core import Primitive
from hflz_ocaml.ir.predefined import ASSERT_FAILURE, MATCH_FAILURE
from hflz_ocaml.ir.primitives import BOOL_ARGUMENT, CALLER, ENTRY, INT_ARGUMENT, MAX_INT, MIN_INT
from hflz_ocaml.program import Program
from hflz_ocaml.running.choices import BOOLEAN, DATA, LIMITS, ROUTE
from hflz_ocaml.running.interpreter import Interpreter
from hflz_ocaml.running.lassos import Lasso, LassoFinder
from hflz_ocaml.running.machine import DEEP, PLATFORM, WIDE, Chooser
from hflz_ocaml.running.printing import Printer
from hflz_ocaml.running.values import Exited, Failed, OutOfFuel, Overflowed, Raised, Undefined

FULL_FUEL = 10_000_000
_LASSO_FUEL = 2_000_000  # The states of all active calls are kept.
_SHOWN_PARTS = 100
_BOOLEANS = {"Random.bool ()", BOOL_ARGUMENT, BOOLEAN.name}
_FIELDS = {
    ENTRY: "entry",
    CALLER: "data",
    PLATFORM.name: "platform",
    "order": "orders",
    ROUTE.name: "routes",
    INT_ARGUMENT: "arguments",
    BOOL_ARGUMENT: "arguments",
    **{each.name: "data" for each in (*DATA, *LIMITS)},
}


def is_boolean(choice: Primitive) -> bool:
    return choice.name in _BOOLEANS


def field_of(choice: Primitive) -> str:
    """Where a witness keeps the result."""
    return _FIELDS.get(choice.name, "draws")


class Run:
    """It is `finished` if it ended, normally or as it `failed`. One that is not may have reached a `lasso`.

    `values` are the results of its `choices`, among which an only entry point is not. It is `hypothetical` if it took
    an order of evaluation that no compiler is known to take. It `is_partial` if its choices leave out some of what
    the `outside` may do.
    """

    def __init__(self, interpreter: Interpreter, choose: Chooser, fuel: int) -> None:
        self.choices: list[Primitive] = []
        self.values: list[int] = []
        self.failed: Failed | None = None
        self.lasso: Lasso | None = None
        self.entry: int | None = None
        self.finished = True
        self._program = interpreter.program
        self._from_outside: set[int] = set()

        def record(choice: Primitive, bound: int | None) -> int:
            if choice.name == ENTRY and bound == 1:
                self.entry = 0
                return 0
            value = choose(choice, bound)
            if interpreter.outside and interpreter.outside.is_drawing:
                self._from_outside.add(len(self.choices))
            self.choices.append(choice)
            self.values.append(value)
            if choice.name == ENTRY:
                self.entry = value
            if type(value) is int and not MIN_INT <= value <= MAX_INT and choice not in LIMITS:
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
        self.outside = interpreter.outside
        self.is_partial = bool(self.outside and self.outside.is_partial)
        self.scanned = interpreter.formats.input if interpreter.formats else None
        self.is_partial |= bool(self.scanned and not self.scanned.is_general)
        self.hypothetical = list(interpreter.guessed_orders)
        # Even a run without calls takes time.
        self.cost = fuel - max(interpreter.fuel, 0) + 10

    @property
    def failure(self) -> tuple[str, int] | None:
        """The exception or other cause as text, and its place. Arguments that only repeat the place are left out."""
        if isinstance(self.failed, Undefined):
            return self.failed.cause, self.failed.at
        if not isinstance(self.failed, Raised):
            return ("overflow", self.failed.at) if self.failed else None
        exception, at = self.failed.exception, self.failed.at
        if exception[0] in (ASSERT_FAILURE, MATCH_FAILURE) and exception[1][2:] == self._program.places.position(at):
            return exception[0].name, at
        return Printer(_SHOWN_PARTS).show(exception), at

    def chosen(self, *fields: str) -> list[tuple[Primitive, int]]:
        return [pair for pair in zip(self.choices, self.values, strict=True) if field_of(pair[0]) in fields]

    def chosen_by_caller(self) -> list[tuple[Primitive, int]]:
        """The choices that make the arguments of the entry point."""
        pairs = [
            pair for i, pair in enumerate(zip(self.choices, self.values, strict=True)) if i not in self._from_outside
        ]
        return [pair for pair in pairs if field_of(pair[0]) in ("arguments", "data", "routes")]


class Runner:
    """Runs a program in search of a failure or, for `termination`, of a lasso.

    Unless it is `real`, its runs are those that proofs are about, with unbounded integers and no limits.
    """

    def __init__(self, program: Program, termination: bool = False, real: bool = False) -> None:
        self.program, self.termination, self.real = program, termination, real
        self.full_fuel = FULL_FUEL
        self.refuting_fuel = min(_LASSO_FUEL, FULL_FUEL) if termination else FULL_FUEL

    @cached_property
    def interpreter(self) -> Interpreter:
        return Interpreter(self.program, self.real)

    @cached_property
    def detector(self) -> Interpreter:
        """An interpreter that notices what `refutes` the goal."""
        return LassoFinder(self.program) if self.termination else self.interpreter

    @cached_property
    def judge(self) -> "Runner":
        """The runner on which a witness has to hold."""
        is_judge = self.real or self.termination or self.program.ideal
        return self if is_judge else Runner(self.program, real=True)

    def goes_wrong(self, run: Run) -> bool:
        """Whether the run stands in the way of a proof."""
        return (run.lasso if self.termination else run.failed) is not None

    def refutes(self, run: Run) -> bool:
        if not self.goes_wrong(run) or run.hypothetical:
            return False
        if self.program.ideal or run.limits <= {DEEP}:
            return True
        if self.termination:
            return run.limits <= {DEEP, WIDE}
        return self.real or self.judge.refutes(self.judge.follow(run.values, 2 * run.cost))

    def excuse(self, run: Run) -> str:
        """Why a run that goes wrong refutes nothing."""
        if run.hypothetical:
            place = self.program.place(run.hypothetical[-1].at)
            return f"a run goes wrong if native code takes another order of evaluation at {place}, as it may"
        place = f" at {self.program.place(run.failed.at)}" if run.failed else ""
        return f"a run goes wrong{place} with unbounded integers and no limits, but not on the real machine"

    def range_of(self, choice: Primitive, bound: int | None) -> tuple[int, int] | None:
        """The least and the greatest result of a choice, unless it may be any integer."""
        if bound is not None:
            return 0, bound - 1
        if is_boolean(choice) or choice in LIMITS:
            return LIMITS.get(choice, (0, 1))
        is_bounded = self.program.has_bounded_inputs and choice.name != "quantified"
        return (MIN_INT, MAX_INT) if self.real or is_bounded else None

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

    def attempt_on(self, platforms: int, values: Sequence[int], of_formula: bool = False) -> Run:
        """A run on the group of platforms with this number, whose choice is not among the `values`.

        Those `of_formula` have instead an answer for each question about the platform, which is passed over.
        """
        rest = iter(values)

        def choose(choice: Primitive, bound: int | None) -> int:
            if field_of(choice) in ("platform", "orders"):
                return platforms if choice is PLATFORM else 0
            return self.fitted(choice, bound, next(rest, 0))

        detector, before = self.detector, self.detector.on_question
        if of_formula:
            detector.on_question = lambda: next(rest, 0)
        try:
            return Run(detector, choose, self.refuting_fuel)
        finally:
            detector.on_question = before
