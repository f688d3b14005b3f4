"""Goals that have only their run-based half."""

import json
from collections.abc import Sequence

from hflz.frontend import View, Witness
from hflz_chc.queries import ask_z3
from hflz_chc.support.source import Source
from hflz_ocaml.claims.programs import RunClaim
from hflz_ocaml.goals.runs import RunningGoal
from hflz_ocaml.program import Program


class Runnable(RunningGoal):
    def __init__(
        self,
        text: str | bytes,
        termination: bool = False,
        overflow: bool = False,
        name: str = "p.ml",
        ideal: bool = False,
    ) -> None:
        source = Source.decode(name, text if isinstance(text, bytes) else text.encode())
        super().__init__(RunClaim(Program(source, None, overflow, ideal), termination), "replay.ml")

    def views(self) -> Sequence[View]:
        return []

    def found_by(self, name: str) -> Witness:
        """What a search finds, once it has passed the check."""
        witness = next(search for search in self.searches() if search.name == name).run(0)
        witness = witness._replace(data=json.loads(json.dumps(witness.data)))
        if witness.holds:
            self.check_proof(witness, ask_z3)
        else:
            self.check_witness(witness, ask_z3)
        return witness

    def report_by(self, name: str) -> Sequence[str]:
        return self.failure_report(self.found_by(name))
