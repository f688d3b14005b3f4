"""Running the units of a library as they were read, for one client after another.

Nothing is linked or typed. The top level runs once, and a function is compiled when a run first needs it. A run never
learns what is outside the program or has no model: it gets an unknown value, or gives up. It is a run of bytecode on
the oldest version of OCaml that has all that the library uses.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from copy import deepcopy
from operator import setitem
from typing import Any

from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.cloning import Cloner
from hflz_ocaml.ir.core import Binder, Definition, Expression, first_literal
from hflz_ocaml.ir.places import Places
from hflz_ocaml.ir.platforms import Platform
from hflz_ocaml.ir.units import Reading
from hflz_ocaml.lowering.formatters import DELIVERIES
from hflz_ocaml.lowering.library_state import FOR_SPECS
from hflz_ocaml.lowering.reach import Reach
from hflz_ocaml.lowering.recursion import tie_values
from hflz_ocaml.lowering.timing import time_patterns
from hflz_ocaml.running.bigarrays import foreign_value
from hflz_ocaml.running.interpreter import Interpreter
from hflz_ocaml.running.values import (
    FIRST_ARGUMENT,
    STRING,
    UNKNOWN,
    Closure,
    Code,
    Exited,
    Failed,
    Frame,
    Mutable,
    OutOfFuel,
    Value,
    native,
    text_of,
)

_FUEL_PER_UNIT = 200_000
_FUEL_FOR_TOP_LEVEL = 1_000_000
_FUEL_WHEN_SPENT = 500
_LARGEST_WEAK = 1 << 20
_NUMERAL = rb"%0?[1-9]?[dxX]"

CONFUSIONS = (RecursionError, TypeError, AttributeError, LookupError, ValueError, OverflowError)
"""How Python objects to a value that `Obj.magic` or an `external` has retyped, or to an unknown one."""


class _Setting:
    """It is `Runnable`, and its `whole` does nothing."""

    overflow, handles_system_errors = False, False

    def __init__(self, reading: Reading, places: Places) -> None:
        self.source, self.places, self.reading = places.source, places, reading
        self.whole: Expression = core.Tuple(0, ())
        self.platforms = [[Platform(min(reading.versions))]]
        self.operations: set[str] = set()
        self.routes: Sequence[Any] = ()


class _Variables(dict[Binder, Value]):
    def __init__(self, define: Callable[[Binder], None]) -> None:
        self._define = define

    def __missing__(self, binder: Binder) -> Value:
        self._define(binder)
        return self[binder]


def _part_of_state(position: int) -> Any:
    return property(lambda self: self._state[position], lambda self, value: setitem(self._state, position, value))


class UnitInterpreter(Interpreter):
    """`variables` has the values of the top level. The `postponed` units, such as a functor's, wait for `evaluate`.

    `supplied` has the values of functors' arguments, by the `id` of their `Member`. The top level `is_certain` if it
    has run to its end without asking for the version. After a `failure` of it, the later units run all the same.
    """

    seeded, formats, outside, randomizes_tables = map(_part_of_state, range(4))

    def __init__(self, reading: Reading, places: Places, postponed: Collection[Definition] = ()) -> None:
        self._first_state: list[Any] = []
        self._own_state: list[Any] | None = [None] * 4
        super().__init__(_Setting(reading, places), real=True)
        self.variables, self.supplied = _Variables(self._define_functions), dict[int, Value]()
        self._reach = Reach(reading.units)
        self._owners = {binder: unit for unit in reading.units for binder in unit.binders}
        self._compiled: dict[Definition, Callable[[], Value]] = {}
        self._standard: dict[str, Callable[[], Value]] = {}
        self._shared: dict[str, Value] = {}
        self.start(self._choose, 0)
        self.is_certain, self._has_sampled = True, False
        self.failure: Failed | None = None
        self.on_question = self._doubt if len(reading.versions) > 1 else self.on_question
        self._run_top_level([unit for unit in reading.units if unit not in postponed and not is_code(unit)])
        self.on_question, self.is_certain = lambda: None, self.is_certain and not self._has_sampled
        self._first_shared = dict(self._shared)
        self._first_contents = [(each, each[:]) for each in mutable_parts(self._roots())]
        self._first_state, self._own_state = self._state, None
        self._first_effects = self.effects

    def _choose(self, choice: core.Primitive, bound: int | None) -> Value:
        """A clause about all integers is about 0 in particular, which may break it but does not prove it."""
        if choice.name != "quantified":
            return UNKNOWN
        self._has_sampled = True
        return 0

    def _doubt(self) -> None:
        self.is_certain = False

    def _roots(self) -> list[Value]:
        return [*self.variables.values(), *self._shared.values()]

    def _run_top_level(self, units: Sequence[Definition]) -> None:
        left = _FUEL_FOR_TOP_LEVEL
        for unit in units:
            self.fuel = fuel = max(min(left, _FUEL_PER_UNIT), _FUEL_WHEN_SPENT)
            self._depth = 0
            try:
                self._evaluate(unit)
            except (Failed, Exited, OutOfFuel, *CONFUSIONS) as ending:
                if self.is_certain and isinstance(ending, Failed):
                    self.failure = ending.with_traceback(None)
                self._doubt()
                self._forget(unit)
            left -= fuel - max(self.fuel, 0)

    def _forget(self, unit: Definition) -> None:
        """The rest of its evaluation might have changed whatever it can reach."""
        reached = [binder for each in self._reach.needed([unit]) for binder in each.binders]
        for block in mutable_parts([self.variables[each] for each in reached if each in self.variables]):
            block[1:] = [UNKNOWN] * (len(block) - 1)
        self.variables.update(dict.fromkeys(unit.binders, UNKNOWN))

    def reset(self) -> None:
        """Go back to the state that the top level left."""
        if self.effects != self._first_effects:
            for block, contents in self._first_contents:
                block[:] = contents
        self._own_state = None
        self.effects, self._shared = self._first_effects, dict(self._first_shared)
        self.supplied.clear()
        self.limits.clear()

    @property
    def _state(self) -> list[Any]:
        """Few runs look at it, and to copy it takes longer than most of them do."""
        if self._own_state is None:
            self._own_state = deepcopy(self._first_state, {id(self): self, id(self.program): self.program})
        return self._own_state

    def call(self, function: Value, args: list[Value], fuel: int) -> Value:
        """Raises `Failed`, `Exited` or `OutOfFuel` unless it returns."""
        self.fuel, self._depth = fuel, 0
        try:
            return self._call(function, args) if args else function
        except CONFUSIONS:
            raise OutOfFuel from None

    def evaluate(self, units: Iterable[Definition]) -> None:
        """Of postponed ones, within a `call`."""
        for unit in units:
            if not is_code(unit):
                self._evaluate(unit)

    def standard(self, path: str, copy: Callable[[], Expression] | None = None) -> Value:
        """A value of the standard library, such as `List.to_seq`, or one that `copy` finds."""
        if path not in self._standard:
            self._standard[path] = self._closed(copy() if copy else self.program.reading.standard(path))
        return self._standard[path]()

    def _define_functions(self, binder: Binder) -> None:
        if not is_code(unit := self._owners[binder]):
            raise OutOfFuel
        self._evaluate(unit)

    def _evaluate(self, unit: Definition) -> None:
        if unit not in self._compiled:
            self._compiled[unit] = self._closed(_with_values(unit))
        self.variables.update(zip(unit.binders, self._compiled[unit]()[1:], strict=True))

    def _closed(self, expression: Expression) -> Callable[[], Value]:
        """Its only free variables are those of the top level."""
        self._sizes = [0, FIRST_ARGUMENT]
        code = self._compile(expression)
        size = self._sizes[1]
        return lambda: code([None] * size)

    def _use(self, binder: Binder) -> Code:
        variables = self.variables
        return (lambda frame: variables[binder]) if binder in self._owners else super()._use(binder)

    def _primitive(self, primitive: core.Primitive) -> Code:
        if isinstance(primitive, core.Supplied):
            supplied, member = self.supplied, id(primitive.member)
            return lambda frame: supplied.get(member, UNKNOWN)
        if isinstance(primitive, core.ForeignCode) and (known := self._foreign(first_literal(primitive))) is not None:
            return lambda frame: known
        match primitive.name:
            case "once":
                return self._once(first_literal(primitive), self._compile(primitive.args[1]))
            case "read_only":
                return self._once("Sys.interactive", self._compile(primitive.args[0]))
            case "mentions":
                is_mentioned = first_literal(primitive) not in FOR_SPECS
                return lambda frame: is_mentioned
            case "assuming":
                return self._compile(primitive.args[1])
            case "failed" | "read_int ()":
                return give_up
            case "Random.int 0":
                return self._compile(core.Primitive(primitive.at, "Random.int", [core.Constant(primitive.at, 0)]))
            case "pretty_print":
                return self._delivering(super()._primitive(primitive), self._compile(primitive.args[0]))
        return super()._primitive(primitive)

    def _foreign(self, what: str) -> Value | None:
        """Runs know a few functions of the run-time system that proofs do not."""
        if what == "the C function `caml_hash`":
            return native(4, lambda args: self._hash(*args))
        if what == "the C function `caml_format_int`":
            return native(2, lambda args: self._format(*args) if re.fullmatch(_NUMERAL, text_of(args[0])) else UNKNOWN)
        if what in ("the C function `caml_weak_create`", "the C function `caml_ephe_create`"):
            return native(1, lambda args: UNKNOWN if args[0] in range(_LARGEST_WEAK) else give_up(args))
        return foreign_value(self, what)

    def _once(self, name: str, value: Code) -> Code:
        def shared(frame: Frame) -> Value:
            if name not in self._shared:
                self._shared[name] = value(frame)
            return self._shared[name]

        return shared

    def _delivering(self, command: Code, formatter: Code) -> Code:
        """As `lowering/formatters.py` does for a whole program."""

        def deliver(frame: Frame) -> Value:
            result = command(frame)
            for name in DELIVERIES:
                if name in self._shared:
                    self._call(self._shared[name], [formatter(frame)])
            return result

        return deliver


def give_up(frame: Frame) -> Value:
    raise OutOfFuel


def is_code(unit: Definition) -> bool:
    return all(isinstance(value, core.Function) for _, value in unit.bindings)


def _with_values(unit: Definition) -> Expression:
    """An expression for the tuple of its variables. Only a unit that needs rewriting is copied."""
    at, values = unit.bindings[0][0].at, [value for _, value in unit.bindings]
    is_plain = all(core.plain_variable(pattern) for pattern, _ in unit.bindings)
    is_plain = is_plain and (is_code(unit) if unit.recursive else len(values) == 1)
    if is_plain and not any(_needs_rewriting(node) for value in values for node in traversal.walk(value)):
        return core.Tuple(at, values)
    copy = Cloner().expression(core.Let(at, unit, core.Tuple(at, [core.Use(at, each) for each in unit.binders])))
    tie_values(copy)
    time_patterns(list(traversal.walk(copy)))
    return copy


def _needs_rewriting(node: Expression) -> bool:
    if isinstance(node, core.Let):
        definition = node.definition
        return isinstance(definition, core.Unpacking) or (definition.recursive and not is_code(definition))
    return isinstance(node, core.Staged)


def mutable_parts(roots: Iterable[Value]) -> Iterator[Mutable]:
    seen, pending = set[int](), list(roots)
    while pending:
        value = pending.pop()
        if not isinstance(value, tuple | list | Closure) or id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, Closure):
            pending.append(value.prefix)
        elif value and value[0] is not STRING:
            pending += value
        if isinstance(value, Mutable):
            yield value
