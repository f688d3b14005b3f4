"""Puts the checks of a broken contract into the source that a replay runs."""

import os
import re
from collections.abc import Sequence

from hflz_ocaml.contracts.terms import OPERATORS
from hflz_ocaml.ir.builds import SourceFile
from hflz_ocaml.ir.contracts import Contract
from hflz_ocaml.ir.core import Drawn
from hflz_ocaml.program import Program
from hflz_ocaml.running.runs import Run

_PRELUDE = """\
module Hflz_gospel = struct
  let values = ref [ {values} ]
  let any (_ : string) = match !values with [] -> 0 | value :: rest -> values := rest; value
  let proving () = false
  let wary () = false
  let argument () = assert false
  let broken clause = prerr_endline ("broken contract: " ^ clause); exit 2
  let unchecked clause = prerr_endline ("unchecked: " ^ clause); exit 3
  let unmet () = prerr_endline "the call does not meet a precondition"; exit 3
  let is_called = ref false
  let hidden = ref (fun () -> ())
  module Operators = struct
    let {operators} = Stdlib.({operators})
    let unless wrong n = if wrong then broken "a number in it is beyond the 63 bits of those in the program" else n
    let ( + ) a b = let r = a + b in unless ((a < 0) = (b < 0) && (r < 0) <> (a < 0)) r
    let ( - ) a b = let r = a - b in unless ((a < 0) <> (b < 0) && (r < 0) <> (a < 0)) r
    let ( * ) a b = let r = a * b in unless (a <> 0 && (r / a <> b || (a = -1 && b = min_int))) r
  end
end
"""
_END = 1 << 24

Edit = tuple[int, int, int, str]
"""A line, a column, the number of bytes to remove there, and the text to put in."""


class Instrumented:
    """`contracts` is the one that the run breaks, if any, and that of its entry point."""

    def __init__(self, program: Program, run: Run) -> None:
        self._program, self._run = program, run
        at, entry = run.failed and run.failed.at, None if run.entry is None else program.entries[run.entry]
        self._broken = next((each for each in program.reading.contracts if at in each.places), None)
        own = program.interface.contracts.get(entry.binder) if entry else None
        self._called = own and next(each for each in program.reading.contracts if each.texts is own.texts)
        self._is_hidden = bool(entry and entry.is_hidden)
        self.contracts = [*filter(None, [self._broken, self._called if self._called != self._broken else None])]

    def prelude(self) -> str:
        places = self._broken.places if self._broken else ()
        drawn = [
            str(value) for each, value in self._run.chosen("draws") if isinstance(each, Drawn) and each.at in places
        ]
        operators = ", ".join([f"( {each} )" for each in OPERATORS if each not in ("&&", "||")])
        return _PRELUDE.format(values="; ".join(drawn), operators=operators)

    def files(self) -> list[str]:
        return [self._program.places.name(each.function.at) for each in self.contracts]

    def call(self, text: str) -> str:
        """What takes the place of the call of the entry point."""
        called = "!Hflz_gospel.hidden ()" if self._called and self._is_hidden else text
        return f"Hflz_gospel.is_called := true; {called}"

    def compiled(self, file: SourceFile, call: str) -> SourceFile:
        """It starts with directives that give its name."""
        directives = re.match(rb'(?:# 1 "(.*)"\n)*', file.content)
        assert directives
        own = [
            each
            for each in self.files()
            if os.path.basename(each) == os.path.basename(os.fsdecode(directives[1] or ""))
        ]
        rest = file.content[directives.end() :]
        return file._replace(content=directives[0] + self.source(own[0], rest, call)) if own else file

    def source(self, file: str, text: bytes, call: str) -> bytes:
        """No line changes its number."""
        lines = [*text.splitlines(keepends=True), b"\n"]
        own = [each for each in self.contracts if self._program.places.name(each.function.at) == file]
        for line, column, removed, new in sorted([edit for each in own for edit in self._edits(each, call)])[::-1]:
            old = lines[index := min(line - 1, len(lines) - 1)]
            lines[index] = old[:column] + new.encode("utf-8", "surrogateescape") + old[column + removed :]
        return b"".join(lines)

    def _edits(self, contract: Contract, call: str) -> Sequence[Edit]:
        texts, name, position = contract.texts, contract.function.name, self._program.places.position
        name = name if name.replace("'", "").isidentifier() else f"( {name} )"
        edits: list[Edit] = []
        inside = after = ""
        if contract is self._broken:
            inside = f" let {texts.plain} = {name}"
            if texts.guard and texts.is_recursive and name == contract.function.name:
                edits.append((*position(contract.function.at), len(name.encode()), texts.plain))
                inside = f" and {name} = let open Hflz_gospel.Operators in {texts.guard}"
            elif texts.guard:
                inside += f" let {name} = let open Hflz_gospel.Operators in {texts.guard}"
            entry = f"(let open Hflz_gospel.Operators in {texts.entry}) {texts.parameters or '()'}"
            if not texts.parameters:
                after = f" let _ = {entry}"
            elif contract is self._called:
                otherwise = f"{name} {texts.parameters}"
                after = f" let {otherwise} = if Stdlib.( ! ) Hflz_gospel.is_called then {entry} else {otherwise}"
        if contract is self._called and self._is_hidden:
            after += f" let () = Stdlib.( := ) Hflz_gospel.hidden (fun () -> Stdlib.ignore ({call}))"
        if texts.is_at_the_end:
            return [*edits, (*position(contract.end), 0, inside), (_END, 1, 0, after)]
        return [*edits, (*position(contract.end), 0, inside + after)]
