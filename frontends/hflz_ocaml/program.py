"""Loading a program: read it into the core language, infer types, and find the entry points."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from hflz_chc.source import Source
from hflz_ocaml import core
from hflz_ocaml.core import ProgramError, nest
from hflz_ocaml.entries import driver, find_entries
from hflz_ocaml.inference import Inference
from hflz_ocaml.inputs import make_real
from hflz_ocaml.platforms import PLATFORMS, Platform, grouped
from hflz_ocaml.primitives import MAX_INT, MIN_INT
from hflz_ocaml.reading.top_level import read


class Program:
    """`whole` runs the top level and then an entry point. With `overflow`, its arithmetic is checked.

    The interpreter runs `whole`, and the translation reads copies of it. So a failure is confirmed on the program
    as it was written. `platforms` has the given ones in groups, within which the program behaves alike.
    """

    def __init__(
        self,
        source: Source,
        entry: str | None = None,
        overflow: bool = False,
        ideal: bool = False,
        platforms: Sequence[Platform] = PLATFORMS,
    ) -> None:
        self.source, self.overflow, self.ideal = source, overflow, ideal
        self._data = source.encode()
        with self.locating():
            top = read(source, overflow)
            inference = Inference()
            for definition in top.definitions:
                inference.define(definition)
            self.entries = find_entries(source, top, entry)
            calls = driver(self.entries, top.definitions)
            inference.infer(calls)
            self.whole = nest(top.definitions, calls)
            nodes = list(core.walk(self.whole))
            primitives = [node for node in nodes if isinstance(node, core.Primitive)]
            self.operations = {node.name for node in primitives}
            self.draws_of_zero = {node.at for node in primitives if node.name == "Random.int 0" and not ideal}
            if not ideal:
                _check_literals(nodes)
                make_real(nodes, lambda name: top.library.meanings(("constructor", name))[0])
        compiling = [each for each in platforms if each.version in top.library.versions]
        self.platforms = grouped(primitives, compiling or platforms)

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Turns a `ProgramError` into an `InputError`."""
        try:
            yield
        except ProgramError as error:
            raise self.source.error(self._characters(error.at), error.message) from None

    def _characters(self, at: int) -> int:
        return len(self._data[:at].decode("utf-8", "surrogateescape"))

    def place(self, at: int) -> str:
        """`file:line:col` for a byte offset."""
        line, column = self.source.position(self._characters(at))
        return f"{self.source.name}:{line}:{column}"

    def position(self, at: int) -> tuple[int, int]:
        """The line and the column as OCaml counts them: the latter in bytes, from 0."""
        return self._data.count(b"\n", 0, at) + 1, at - self._data.rfind(b"\n", 0, at) - 1


def _check_literals(nodes: Sequence[core.Expression]) -> None:
    patterns = [part for node in nodes for pattern in core.patterns(node) for part in core.subpatterns(pattern)]
    for node in *nodes, *patterns:
        if isinstance(node, core.Constant) and isinstance(node.value, int) and not MIN_INT <= node.value <= MAX_INT:
            raise ProgramError(node.at, f"this integer is beyond max_int, which is {MAX_INT}; --ideal allows it")
