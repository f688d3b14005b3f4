"""Running a client program, step by step, from the state in which the library's top level leaves the machine."""

from collections.abc import Callable, Mapping, Sequence
from typing import assert_never

from hflz_ocaml.audit.verdicts.sites import BROKEN, UNDEFINED, Site, exception_name
from hflz_ocaml.audit.witnesses.checker import programs
from hflz_ocaml.audit.witnesses.checker.interface import Interface, members
from hflz_ocaml.audit.witnesses.checker.programs import Step, Term
from hflz_ocaml.audit.witnesses.checker.standard import BIGARRAY, CHANNEL, EMPTY_FORMAT, EXIT, FILE, RECIPES
from hflz_ocaml.ir import core
from hflz_ocaml.ir.numbers import FIXED
from hflz_ocaml.ir.predefined import CONS, FORMAT_RECORD, NIL, NONE
from hflz_ocaml.ir.types import Constructor
from hflz_ocaml.ir.units import Application
from hflz_ocaml.running.bigarrays import of_characters
from hflz_ocaml.running.units import UnitInterpreter
from hflz_ocaml.running.values import (
    ARRAY,
    BYTES,
    CHARS,
    STRING,
    TUPLE,
    UNIT,
    Failed,
    Mutable,
    OutOfFuel,
    Raised,
    Uchar,
    Undefined,
    Value,
    native,
)

_SCALARS: dict[str, Callable[[int], Value]] = {"char": CHARS.__getitem__, "Uchar.t": Uchar, **FIXED}
_FUEL_FOR_ARGUMENTS = 1_000_000


class Absent(OutOfFuel):
    """The step that should have given a value has raised, or has returned another constructor."""


class Client:
    """`results` has what the steps so far have returned, by their numbers."""

    def __init__(self, interface: Interface, machine: UnitInterpreter) -> None:
        self.interface, self.machine = interface, machine
        self.results: dict[int, Value] = {}
        self._exceptions: dict[str, Value] = {}
        self._renamed: Mapping[Constructor, str] = {}
        """If the last step has called an instance of a functor, the names that the exceptions have in there."""

    def begin(self) -> None:
        self.machine.reset()
        self.results = {}

    def operands(self, step: Step) -> tuple[Value, list[Value]]:
        """The function and its arguments. Getting them changes nothing that the library can see."""
        head, machine = step.head, self.machine
        machine.fuel = _FUEL_FOR_ARGUMENTS
        args = [self.value(arg, ()) for arg in step.args]
        if isinstance(head, str):
            return machine.variables[self.interface.exports[head].binder], args
        if isinstance(head, programs.Result):
            return self.value(head, ()), args
        return native(1, lambda unit: self._apply(head, args)), [UNIT]

    def perform(self, step: Step, operands: tuple[Value, list[Value]], fuel: int) -> None:
        """Raises `Failed`, `Exited` or `OutOfFuel` unless the call returns."""
        around = self.interface.around(step.head) if self.interface.instances and isinstance(step.head, str) else ()
        self._renamed = self.interface.instances[around[0].path].exceptions if around and around[0].arguments else {}
        self.results[step.number] = self.machine.call(*operands, fuel)

    def site_of(self, failure: Failed) -> Site | None:
        """Unless the exception is the client's own, or says that memory has run out."""
        if isinstance(failure, Undefined):
            return Site(failure.at, BROKEN if failure.cause.startswith(core.BROKEN_CONTRACT) else UNDEFINED)
        assert isinstance(failure, Raised)
        name = self._renamed.get(failure.exception[0]) or exception_name(failure.exception[0])
        is_own = any(failure.exception is each for each in self._exceptions.values())
        return None if is_own or name == "Out_of_memory" else Site(failure.at, name)

    def _apply(self, functor: Application, values: Sequence[Value]) -> Value:
        self.machine.supplied.update(zip(map(id, members(functor)), values, strict=True))
        try:
            self.machine.evaluate(functor.units())
        except Failed:
            raise OutOfFuel from None
        return UNIT

    def value(self, term: Term, parameters: Sequence[Value]) -> Value:
        match term:
            case programs.Scalar():
                return _SCALARS[term.kind](term.value) if term.kind in _SCALARS else term.value
            case programs.Result():
                return self._part(term)
            case programs.Text():
                chars = self.characters(term)
                return (STRING, *chars) if term.kind == "string" else Mutable([BYTES, *chars])
            case programs.Items():
                return _collection(term.kind, self._values(term.items, parameters))
            case programs.Block():
                block = (term.constructor.shared, *self._values(term.items, parameters))
                return Mutable(block) if term.constructor.is_mutable else block
            case programs.Standard():
                return self._standard(term.recipe, self._values(term.items, parameters))
            case programs.Callback():
                return self._callback(term)
            case programs.Parameter():
                return parameters[term.position]
            case programs.Invoke():
                self.machine.call_back(parameters[term.position], *self._values(term.items[:-1], parameters))
                return self.value(term.items[-1], parameters)
            case programs.Raise():
                raise Raised(0, self._exception(term.exception))
        assert_never(term)

    def characters(self, text: programs.Text) -> list[Value]:
        return [CHARS[code] for code in text.data]

    def _values(self, terms: Sequence[Term], parameters: Sequence[Value]) -> list[Value]:
        """From right to left."""
        return [self.value(term, parameters) for term in terms[::-1]][::-1]

    def _part(self, result: programs.Result) -> Value:
        if result.number not in self.results:
            raise Absent
        value = self.results[result.number]
        for constructor, position, _ in result.path:
            if constructor and value[0] is not constructor.shared:
                raise Absent
            value = value[position + 1]
        return value

    def _exception(self, name: str) -> Value:
        constructor = self.interface.exceptions[name]
        return self._exceptions.setdefault(name, (constructor, *[(STRING,) for _ in constructor.fields]))

    def _callback(self, callback: programs.Callback) -> Value:
        turn = -1

        def answer(args: Sequence[Value]) -> Value:
            nonlocal turn
            turn = min(turn + 1, len(callback.items) - 1)
            return self.value(callback.items[turn], args)

        return native(len(callback.labels), answer)

    def _standard(self, recipe: str, items: Sequence[Value]) -> Value:
        if recipe == EXIT:
            return self._exception("Stdlib.Exit")
        if recipe in (CHANNEL, FILE):
            return self._file(items[0]) if recipe == FILE else self._library("open_in", self._file(items[0]))
        if recipe in (BIGARRAY, EMPTY_FORMAT):
            return of_characters(items[0][1:]) if recipe == BIGARRAY else self._empty_format()
        if container := self.interface.containers.get(recipe):
            return self._library(recipe, self._library("List.to_seq", *items), copy=container.of_seq)
        functions = list(RECIPES[recipe].functions)
        value = items[0] if items else self.machine.standard(functions.pop())
        for function in reversed(functions):
            value = self._library(function, *([(NONE,)] if function == "Lexing.from_string" else []), value)
        return value

    def _empty_format(self) -> Value:
        """See `library/formats.py`. Its printer adds nothing to the text, and its scanner nothing to the receiver."""
        second = native(2, lambda args: args[1])
        passing = native(1, lambda args: self.machine.call_back(args[0], second))
        return FORMAT_RECORD, (STRING,), passing, passing, False

    def _file(self, text: Value) -> Value:
        name = self._library("Filename.temp_file", (NONE,), (STRING,), (STRING,))
        self._library("output_string", output := self._library("open_out", name), text)
        self._library("close_out", output)
        return name

    def _library(self, function: str, *args: Value, copy: Callable[[], core.Expression] | None = None) -> Value:
        try:
            return self.machine.call_back(self.machine.standard(function, copy), *args)
        except Failed:
            raise OutOfFuel from None


def _collection(kind: str, values: Sequence[Value]) -> Value:
    if kind != "list":
        return (TUPLE, *values) if kind == "tuple" else Mutable([ARRAY, *values])
    cell: Value = (NIL,)
    for value in reversed(values):
        cell = (CONS, value, cell)
    return cell
