"""That a program meets its temporal specs, or that it terminates under fairness."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from hflz.frontend import Witness
from hflz.temporal.monitors import Spec
from hflz_chc.evidence import Rejected
from hflz_chc.support.source import Source
from hflz_ocaml.claims.programs import EndlessClaim, RunClaim
from hflz_ocaml.encoding.views import Formulas
from hflz_ocaml.ir.core import Expression, ProgramError
from hflz_ocaml.ir.places import Places
from hflz_ocaml.lowering.linking import Linker
from hflz_ocaml.readers.choice import Reader
from hflz_ocaml.running.runs import Runner
from hflz_ocaml.temporal import reading
from hflz_ocaml.temporal.finding import Pair, Written
from hflz_ocaml.temporal.formulas import SpecFormulas
from hflz_ocaml.temporal.marking import Events
from hflz_ocaml.temporal.watching import Watcher
from hflz_ocaml.temporal.wholes import Quantified

if TYPE_CHECKING:
    from hflz_chc.queries import Oracle


class WatchedClaim(EndlessClaim):
    """Its runs are those of the question about termination, and each that breaks a spec counts as a lasso."""

    def __init__(self, source: Source, options: Mapping[str, str], reader: Reader) -> None:
        self.names: Sequence[Sequence[Quantified]] = [()]
        """The quantified ones of each spec."""
        super().__init__(source, options, reader, self._watch)
        self.is_termination = False

    def _read(self, events: Events) -> list[Spec]:
        raise NotImplementedError

    def _watch(self, linker: Linker, whole: Expression, places: Places) -> Expression:
        self.events = Events(linker, whole, places)
        self.specs = self._read(self.events)
        self.watcher = Watcher(self.specs, self.events.alphabet)
        return self.events.marked(self.watcher)

    def _make_formulas(self) -> Formulas:
        return SpecFormulas(self.program, self.specs, self.events.alphabet)

    @cached_property
    def runner(self) -> Runner:
        return Runner(self.program, termination=True)

    @property
    def is_linear(self) -> bool:
        return all(each.formula.is_linear for each in self.specs)

    def check_proof(self, witness: Witness, oracle: "Oracle") -> None:
        if not self.is_linear:
            raise Rejected("paths prove only specs in LTL")
        RunClaim.check_proof(self, witness, oracle)


class SpecClaim(WatchedClaim):
    def __init__(self, source: Source, options: Mapping[str, str], reader: Reader, written: list[Written]) -> None:
        self.written = written
        super().__init__(source, options, reader)
        self.verdicts = "holds", "fails"

    def _read(self, events: Events) -> list[Spec]:
        found = [reading.read_spec(each, events) for each in self.written]
        self.names = [names for _, names in found]
        return [spec for spec, _ in found]


class FairClaim(WatchedClaim):
    def __init__(self, source: Source, options: Mapping[str, str], reader: Reader, pairs: list[Pair]) -> None:
        self.pairs = pairs
        super().__init__(source, options, reader)

    def _read(self, events: Events) -> list[Spec]:
        known = {*events.names(), reading.ALWAYS, reading.NEVER}
        for at, request, _ in [each for each in self.pairs if each.request not in known]:
            advice = f"for an event at every step, write `{reading.ALWAYS}`"
            raise ProgramError(at, f'this rules out no run, since the program has no `event "{request}"`; {advice}')
        self.unheard = [each for each in self.pairs if each.response not in known]
        return [reading.fair_termination(self.pairs, events)]
