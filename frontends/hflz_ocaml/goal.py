"""The question that `hflz verify` asks of a program. The interpreter is imported only by runs that need it."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from hflz.frontend import Check, Goal, Search, View, Witness
from hflz.logic.system import System
from hflz_chc.evidence import Undecided
from hflz_chc.source import Source
from hflz_chc.terms import Term, boolean, num
from hflz_ocaml.program import Program
from hflz_ocaml.translation import Site, Translation, translation

if TYPE_CHECKING:
    from hflz.signatures import Signature
    from hflz_ocaml.witnesses import Runner

_ASSUMPTIONS = "assuming mathematical integers and no machine limits (stack, Random.int above 2^30)"
_TESTING_WEIGHT = 0.15


class ProgramGoal(Goal):
    """A question about all runs of a program."""

    def __init__(self, source: Source, entry: str | None) -> None:
        self.program = Program(source, entry)
        self.question = {} if entry is None else {"entry": entry}

    @cached_property
    @abstractmethod
    def _translation(self) -> Translation: ...

    @cached_property
    @abstractmethod
    def _view(self) -> View: ...

    def views(self) -> Sequence[View]:
        return [self._view]

    def signatures(self) -> Sequence["Signature"]:
        from hflz_ocaml.signatures import signatures

        return signatures(self._translation)

    def report(self, holds: bool, witness: Witness | None) -> Sequence[str]:
        return [f"{key}: {value}" for key, value in self.info().items()] + [_ASSUMPTIONS]

    def info(self) -> Mapping[str, str]:
        labels = [entry.label for entry in self.program.entries]
        return {"entry points" if len(labels) > 1 else "entry point": ", ".join(labels) or "none, only the top level"}


class Safety(ProgramGoal):
    """No run ends in an uncaught exception."""

    verdicts = ("safe", "unsafe")

    @cached_property
    def _translation(self) -> Translation:
        return translation(self.program.monomorphic)

    @cached_property
    def _view(self) -> View:
        # The formula is exact, but `unsafe` is said only of a run that the interpreter has seen fail.
        return View("cps", self._translation.system, proves=True, refutes=False)

    @cached_property
    def _runner(self) -> "Runner":
        from hflz_ocaml.witnesses import Runner

        return Runner(self.program)

    def checks(self) -> Sequence[Check]:
        sites = sorted(self._translation.sites)
        return [Check(f"{self.program.place(at)}: {what}", partial(self._only, (at, what))) for at, what in sites]

    def _only(self, site: Site) -> System:
        return translation(self.program.monomorphic, site).system

    def searches(self) -> Sequence[Search]:
        return [Search("testing", self._test, _TESTING_WEIGHT)]

    def _test(self, seed: int) -> Witness:
        from hflz_ocaml.testing import find_failure

        return self._runner.witness(find_failure(self._runner, seed))

    def witness_from(self, view: View, values: Sequence[Term]) -> Witness:
        run = self._runner.follow([value.data for value in values])
        if not run.failure:
            ending = "does not fail" if run.finished else "runs for too long"
            raise Undecided(f"the program {ending} on the values that refute its formula")
        return self._runner.witness(run)

    def inputs_of(self, witness: Witness) -> Sequence[Term]:
        values = self._runner.confirm(witness).values
        return [boolean(value) if isinstance(value, bool) else num(value) for value in values]

    def check_witness(self, witness: Witness) -> None:
        self._runner.confirm(witness)

    def report(self, holds: bool, witness: Witness | None) -> Sequence[str]:
        if holds:
            return super().report(holds, witness)
        return self._runner.describe(self._runner.confirm(witness)) if witness else ()
