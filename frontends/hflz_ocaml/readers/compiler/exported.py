"""Run the exporter, and hold what it prints. `exporter/output.ml` describes the format."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from hflz_chc.support.source import InputError, Source
from hflz_ocaml.readers.compiler.toolchain import Toolchain

Json = Any
"""A node is a list that starts with its tag."""

_CRASH = "the OCaml compiler crashed on this file, or ran out of memory"


class Tree:
    """A line is parsed only when it is asked for."""

    def __init__(self, output: bytes) -> None:
        self._lines, self._parsed = output.split(b"\n"), dict[int, Json]()
        self.header: dict[str, Json] = self[-1]

    def __getitem__(self, number: int) -> Json:
        if number not in self._parsed:
            self._parsed[number] = json.loads(self._lines[number].decode("utf-8", "surrogateescape"))
        return self._parsed[number]


class Export:
    """The exporter starts at once, and works while the caller does something else."""

    def __init__(self, toolchain: Toolchain, command: str, source: Source) -> None:
        self._name = source.name
        (its_input, feed), (self._answer, its_output) = os.pipe(), os.pipe()
        streams = [
            (os.POSIX_SPAWN_DUP2, its_input, 0),
            (os.POSIX_SPAWN_DUP2, its_output, 1),
            (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
        ]
        words = [toolchain.exporter, command, source.name]
        with suppress(BrokenPipeError), open(feed, "wb") as file:
            try:
                self._process = os.posix_spawn(toolchain.exporter, words, os.environ, file_actions=streams)
            except OSError as error:
                os.close(self._answer)
                message = f"cannot start {toolchain.exporter}: {error.strerror}; delete it, and hflz builds it again"
                raise InputError(message, source.name) from None
            finally:
                os.close(its_input)
                os.close(its_output)
            file.write(source.encode())

    def output(self) -> bytes:
        """Waits for its end."""
        with open(self._answer, "rb") as file:
            output = file.read()
        with suppress(ChildProcessError):  # The caller may have the system reap its children.
            os.waitpid(self._process, 0)
        return output

    def tree(self) -> Tree:
        if not (output := self.output()).endswith(b"}"):
            raise InputError(_CRASH, self._name)
        return Tree(output)


def unit_trees(toolchain: Toolchain, paths: Sequence[str]) -> list[Tree]:
    """Of `.cmt` files, or of `.cmi` files, which have only an `interface`. One process reads them all."""
    *outputs, _ = Export(toolchain, "units", Source(paths[0], "\0".join(paths))).output().split(b"\0")
    trees = list(map(Tree, outputs))
    for path, tree in zip_longest(paths, trees):
        if tree is None:
            raise InputError(_CRASH, path)
        if "error" in tree.header:
            raise InputError(f"cannot read this compiled file: {message_of(tree.header['error'][1])}", path)
    return trees


def message_of(report: str) -> str:
    """The compiler's words, on one line and without their heading. A further place is written as hflz writes places."""
    words = " ".join((report.partition("Error: ")[2] or report).split())
    place = r' File "(.*?)", lines? (\d+)[-\d]*, characters (\d+)-\d+:'
    return re.sub(place, lambda found: f"; {found[1]}:{found[2]}:{int(found[3]) + 1}:", words)
