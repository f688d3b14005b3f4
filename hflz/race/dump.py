"""`--dump`: each formula and clause set that a strategy works on, as a file that other tools read."""

import os
import re
from hashlib import sha256

from hflz.files import write_whole
from hflz.passes.steps import Reduced
from hflz.syntax.printer import print_system
from hflz_chc.clauses import ClauseSet
from hflz_chc.smtlib.printer import print_clauses


class Dump:
    """Writes into a folder of the strategy's own, numbering the files in the order of their making."""

    def __init__(self, folder: str, strategy: str) -> None:
        self._folder = os.path.join(folder, re.sub(r"[^\w+]+", "-", strategy).strip("-"))
        self._written: set[bytes] = set()

    def __call__(self, problem: object) -> None:
        if isinstance(problem, ClauseSet):
            self._write("clauses.smt2", print_clauses(problem))
        elif isinstance(problem, Reduced):
            current = Reduced.of(problem.view)
            self._write("start.hes", print_system(current.system))
            for step in problem.steps:
                current = current.then(**step)
                self._write(f"{step['step']}.hes", print_system(current.system))

    def _write(self, name: str, text: str) -> None:
        digest = sha256(text.encode("utf-8", "surrogateescape")).digest()
        if digest not in self._written:
            self._written.add(digest)
            os.makedirs(self._folder, exist_ok=True)
            write_whole(os.path.join(self._folder, f"{len(self._written):03}-{name}"), text, "dump")
