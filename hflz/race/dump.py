"""`--dump`: each formula and clause set that a strategy works on, as a file that other tools read."""

import os
import re
import time
from functools import cached_property
from hashlib import sha256
from itertools import count

import psutil

from hflz.logic.system import System
from hflz.passes.steps import Reduced
from hflz.support.outputs import write_new
from hflz.syntax.printer import print_system
from hflz_chc.clauses import ClauseSet
from hflz_chc.smtlib.printer import print_clauses
from hflz_chc.support.source import InputError


class Dump:
    """Writes into `folder/RUN/STRATEGY`, numbering the files in the order of their making. It lives in a worker."""

    def __init__(self, folder: str, strategy: str) -> None:
        # The workers of a run have their host in common, so they agree on a name without a word.
        host = psutil.Process(os.getppid())
        run = f"{time.strftime('%Y%m%d-%H%M%S', time.localtime(host.create_time()))}-{host.pid}"
        self._wanted = os.path.join(folder, run, re.sub(r"[^\w+]+", "-", strategy).strip("-"))
        self._written: set[bytes] = set()

    def __call__(self, problem: object) -> None:
        if isinstance(problem, ClauseSet):
            self._write("clauses.smt2", print_clauses(problem))
        elif isinstance(problem, System):
            self._write("formula.hes", print_system(problem))
        elif isinstance(problem, Reduced):
            current = Reduced.of(problem.view)
            self._write("start.hes", print_system(current.system))
            for step in problem.steps:
                current = current.then(**step)
                self._write(f"{step['step']}.hes", print_system(current.system))

    @cached_property
    def _folder(self) -> str:
        """Strategies for different formulas of one problem can have the same name."""
        numbers, folder = count(2), self._wanted
        while True:
            try:
                os.makedirs(folder)
            except FileExistsError:
                folder = f"{self._wanted}.{next(numbers)}"
            except OSError as error:
                raise InputError(f"cannot write the dump: {error.strerror}", folder) from error
            else:
                return folder

    def _write(self, name: str, text: str) -> None:
        digest = sha256(text.encode("utf-8", "surrogateescape")).digest()
        if digest not in self._written:
            self._written.add(digest)
            write_new(os.path.join(self._folder, f"{len(self._written):03}-{name}"), text, "dump")
