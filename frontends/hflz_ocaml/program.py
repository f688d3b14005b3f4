"""Loading a program: parse, read into the core language, infer types, find the entry points, monomorphise."""

from hflz_chc.source import Source
from hflz_ocaml.core import ProgramError, nest
from hflz_ocaml.entries import driver, find_entries
from hflz_ocaml.inference import Inference
from hflz_ocaml.monomorphise import monomorphise
from hflz_ocaml.reader import read


class Program:
    """`whole` runs the top level and then an entry point.

    The interpreter runs `whole` and the translation reads `monomorphic`, so a failure is confirmed on the program
    as it was written.
    """

    def __init__(self, source: Source, entry: str | None = None) -> None:
        self.source = source
        try:
            definitions = read(source.encode())
            inference = Inference(polymorphic=True)
            for definition in definitions:
                inference.define(definition)
            self.entries = find_entries(source, definitions, entry)
            calls = driver(self.entries)
            inference.infer(calls)
            self.whole = nest(definitions, calls)
            self.monomorphic = monomorphise(self.whole)
        except ProgramError as error:
            raise source.error(self._characters(error.at), error.message) from None

    def _characters(self, at: int) -> int:
        return len(self.source.encode()[:at].decode("utf-8", "surrogateescape"))

    def place(self, at: int) -> str:
        """`file:line:col` for a byte offset."""
        line, column = self.source.position(self._characters(at))
        return f"{self.source.name}:{line}:{column}"
