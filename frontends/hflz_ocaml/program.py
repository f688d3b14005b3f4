"""Loading a program: read it into the core language, infer types, and find the entry points."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from hflz_chc.support.source import Source
from hflz_ocaml.contracts import with_contracts
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import ProgramError
from hflz_ocaml.ir.places import Places
from hflz_ocaml.ir.platforms import PLATFORMS, Platform, grouped
from hflz_ocaml.ir.primitives import MAX_INT, MIN_INT, RANDOM_LIMIT
from hflz_ocaml.lowering.entries import Entries
from hflz_ocaml.lowering.inputs import add_failures
from hflz_ocaml.lowering.library_state import A_SPEC, FINITE_INPUT
from hflz_ocaml.lowering.linking import Linker
from hflz_ocaml.lowering.native_order import add_orders
from hflz_ocaml.lowering.recursion import tie_values
from hflz_ocaml.lowering.sharing import Route
from hflz_ocaml.lowering.timing import time_patterns
from hflz_ocaml.readers.choice import Reader, begin

_LARGE = 1 << 32

Watch = Callable[[Linker, core.Expression, Places], core.Expression]
"""Adds the marks of a temporal spec to a typed program."""


class Program:
    """`whole` runs the top level and then an entry point. With `overflow`, its arithmetic is checked.

    The interpreter runs `whole`, and the translation reads copies of it. So a failure is confirmed on the program
    as it was written. `platforms` has the given ones in groups, within which the program behaves alike.
    With `has_bounded_inputs`, a proof is told that inputs have 63 bits, which only matters beside numbers of that size.
    Without a `reader`, the embedded one reads the source. `for_spec`, each channel ends, and that is no failure to
    assume away.
    """

    def __init__(
        self,
        source: Source,
        entry: str | None = None,
        overflow: bool = False,
        ideal: bool = False,
        no_entry: bool = False,
        platforms: Sequence[Platform] = PLATFORMS,
        reader: Reader | None = None,
        termination: bool = False,
        watch: Watch | None = None,
        for_spec: bool = False,
    ) -> None:
        self.source, self.overflow, self.ideal = source, overflow, ideal
        self.places = Places(source)
        with self.locating():
            self.reading = (reader or begin(source, "embedded"))(self.places, overflow)
            self.reading = with_contracts(self.reading, self.places, "termination" if termination else "safety")
            linker = Linker(self.reading)
            linked = linker.linked
            self.interface = Entries(source, linked, entry, wanted=not no_entry)
            self.entries, self.whole = self.interface.chosen, linker.whole(self.interface.driver())
            self.skipped, self._unknown = linker.skipper.skipped, linker.skipper.causes
            self.assumptions = linked.library.settle(
                self.whole, [A_SPEC, *([FINITE_INPUT] if not ideal else [])] if for_spec else []
            )
            if termination:
                self.whole = linked.library.with_epilogue(self.whole)
            if watch:
                self.whole = watch(linker, self.whole, self.places)
            has_types = not tie_values(self.whole) and linker.typing.is_exact
            nodes = list(traversal.walk(self.whole))
            add_orders(list(traversal.walk(self.whole)) if time_patterns(nodes) else nodes, has_types)
            nodes = list(traversal.walk(self.whole))
            primitives = [node for node in nodes if isinstance(node, core.Primitive)]
            self._shares = any(isinstance(node, core.Argument) and node.variables for node in nodes)
            self.operations = {node.name for node in primitives}
            self.draws_of_zero = {node.at for node in primitives if node.name == "Random.int 0" and not ideal}
            is_extreme = not ideal and _largest_literal(self.whole) > _LARGE
            is_widened = not ideal and not self.operations.isdisjoint(["int64_of_integer", "nativeint_of_integer"])
            self.has_bounded_inputs = overflow or is_extreme or is_widened
            self.may_pass_limit = not ideal and (is_extreme or any(map(_may_pass_limit, primitives)))
            raised = add_failures(
                nodes, linked.reading.exception, ideal, ["End_of_file"] if for_spec and not ideal else []
            )
            self.handles_system_errors = "Sys_error" in raised
        compiling = [each for each in platforms if each.version in linked.reading.versions]
        self.platforms = grouped(primitives, compiling or platforms)

    @property
    def routes(self) -> Sequence[Route]:
        """To the mutable values of the top level that an argument may be."""
        return [each for each in self.interface.routes if each.variable not in self._unknown] if self._shares else ()

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Turns a `ProgramError` into an `InputError`."""
        try:
            yield
        except ProgramError as error:
            raise self.places.error(error.at, error.message) from None

    def place(self, at: int) -> str:
        return self.places.place(at)


def _largest_literal(program: core.Expression) -> int:
    numbers = [(each.value, each.at) for each in traversal.literals(program) if type(each.value) is int]
    for value, at in numbers:
        if not MIN_INT <= value <= MAX_INT:
            raise ProgramError(at, f"this integer is beyond max_int, which is {MAX_INT}; --ideal allows it")
    return max([abs(value) for value, _ in numbers], default=0)


def _may_pass_limit(node: core.Primitive) -> bool:
    """Whether it can take small numbers past a limit of the machine, in a run that is not very long."""
    literals = [arg.value for arg in node.args if isinstance(arg, core.Constant) and isinstance(arg.value, int)]
    if node.name in ("+", "-"):
        return not literals
    if node.name == "Random.int":
        return not literals or literals[0] > RANDOM_LIMIT
    return node.name in ("*", "lsl", "lsr", "parse_int", "exceeds", "int_of_fixed", "float_to_int")
