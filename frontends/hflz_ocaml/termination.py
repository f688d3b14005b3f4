"""The question that `hflz verify --termination` asks of a program."""

from functools import cached_property

from hflz.frontend import View
from hflz.options import FLAG
from hflz_chc.source import Source
from hflz_ocaml.goal import ProgramGoal
from hflz_ocaml.thunks import without_thunks
from hflz_ocaml.translation import Translation, termination


class Termination(ProgramGoal):
    """Every run ends, normally or by an exception."""

    verdicts = ("terminating", "nonterminating")
    is_termination = True

    def __init__(self, source: Source, entry: str | None) -> None:
        super().__init__(source, entry)
        self.question = {**self.question, "termination": FLAG}

    @cached_property
    def _translation(self) -> Translation:
        return termination(without_thunks(self.program.monomorphic))

    @cached_property
    def _view(self) -> View:
        return View("termination", self._translation.system, proves=True, refutes=True)
