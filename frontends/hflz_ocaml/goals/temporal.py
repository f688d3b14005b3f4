"""The goals that a program meets its temporal specs, and that it terminates under fairness."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from hflz.frontend import Check, Goal, Search, View, Witness
from hflz.frontend.programs import Glossary, signatures_of
from hflz.frontend.signatures import Signature
from hflz_chc.evidence import ClauseEvidence, Undecided
from hflz_chc.support.source import InputError, Source
from hflz_chc.terms import Term
from hflz_ocaml.claims.programs import has_round
from hflz_ocaml.claims.temporal import FairClaim, SpecClaim, WatchedClaim
from hflz_ocaml.goals.endless import EndlessGoal
from hflz_ocaml.goals.runs import RunningGoal
from hflz_ocaml.ir.primitives import READS
from hflz_ocaml.readers.choice import Reader
from hflz_ocaml.running.runs import Runner
from hflz_ocaml.temporal import finding
from hflz_ocaml.temporal.finding import Written
from hflz_ocaml.temporal.formulas import SpecFormulas
from hflz_ocaml.temporal.watching import Violation

if TYPE_CHECKING:
    from hflz_ocaml.reports.events import Reporter

_WEIGHTS = {"testing": 2, "paths": 1, "rounds": 1.5}
"""Few back ends can refute a product, and none of them shows a lasso."""


def temporal_goal(source: Source, options: Mapping[str, str], reader: Reader) -> Goal | None:
    """`None` if neither the options nor the file ask such a question."""
    if "termination" in options:
        pairs = [] if "no_spec" in options else list(finding.fairness(source))
        return FairGoal(FairClaim(source, options, reader, pairs), options) if pairs else None
    if "spec" in options:
        written = [Written(line, Source("--spec", line)) for line in options["spec"].split("\n")]
    else:
        written = [] if "no_spec" in options or "overflow" in options else list(finding.attributes(source))
    if written and "replay" in options:
        raise InputError("--replay does not go with a temporal spec, whose failure lists its events", source.name)
    return SpecGoal(SpecClaim(source, options, reader, written), options) if written else None


class _WatchedGoal(EndlessGoal):
    claim: WatchedClaim

    def searches(self) -> Sequence[Search]:
        return [
            each._replace(run=partial(self._search, each), weight=_WEIGHTS[each.name])
            for each in (*RunningGoal.searches(self), Search("rounds", self._find_round, 0, late=True))
        ]

    def _search(self, search: Search, seed: int) -> Witness:
        if (found := search.run(seed)).holds and not self.claim.is_linear:
            raise Undecided("no single run breaks the spec")
        return found

    def veto(self) -> Search | None:
        return None

    def witness_from(self, view: View, values: Sequence[Term]) -> Witness:
        return super().witness_from(view, values[len(self.claim.specs[0].unknowns) :])

    def take_hints(self, hints: Source) -> bool:
        return False

    def signatures(self, view: View) -> Sequence[Signature]:
        return signatures_of(None, view)

    def glossary(self, view: View) -> Glossary | None:
        from hflz_ocaml.reports.glossary import glossary

        assert isinstance(self.formulas, SpecFormulas)
        return glossary(view.system, super().signatures(view), self.formulas.monitors, self.claim.events.kinds)

    def _checks(self) -> Sequence[Check]:
        closed = [each for each in super()._checks() if each.formula is None and "`Any." not in each.label]
        obstacle = self.formulas.translation_of(self.views()[0]) and self.formulas.obstacle
        return closed + ([Check(f"{self.program.source.name}: {obstacle}", None)] if obstacle else [])

    def failure_report(self, witness: Witness) -> Sequence[str]:
        if has_round(witness):
            return super().failure_report(witness)
        return self._reporter(self.claim.runner).violation(self.claim.run_of(witness))

    def _reporter(self, runner: Runner) -> "Reporter":
        from hflz_ocaml.reports.events import Reporter

        return Reporter(runner, self.claim.events.kinds, self.claim.watcher, self.claim.names)

    def _illustration(self) -> Sequence[str]:
        from hflz_ocaml.temporal.searches.illustrations import Illustrator

        if found := Illustrator(self.claim.runner, self.claim.watcher, self.claim.specs).find():
            return self._reporter(self.claim.runner).illustration(found)
        return ["its negation was proved, but no run was found to show it"]

    def _proved(self) -> Sequence[str]:
        return ()

    def report(self, holds: bool, witness: Witness | None) -> Sequence[str]:
        return [*(() if holds or witness else self._illustration()), *super().report(holds, witness)]

    def explain(self, evidence: Witness | ClauseEvidence) -> Sequence[str]:
        assert isinstance(evidence, Witness)
        if evidence.holds:
            return [f"The program has {len(evidence.data['paths'])} paths, each of which ends and meets the spec."]
        if has_round(evidence):
            return super().explain(evidence)
        violation = self.claim.run_of(evidence).lasso
        assert isinstance(violation, Violation)
        if violation.loop is None:
            return ["After these events the spec is false, whatever follows."]
        return ["The repeated events lead from a call to the same call in the same state, and so go on for ever."]


class SpecGoal(_WatchedGoal):
    claim: SpecClaim

    def _about_the_outside(self) -> set[str]:
        found, plain = super()._about_the_outside(), "no read fails"
        has_ends = not self.program.ideal and plain in self.program.assumptions
        if not has_ends:
            return found
        numbers = ["no `read_int` fails"] if not self.program.operations.isdisjoint(READS) else []
        return (found - {plain}) | {f"apart from the end of a channel, {plain}", *numbers}

    def reservations(self) -> Sequence[str]:
        from hflz_ocaml.temporal.searches.emptiness import always_cut

        at = always_cut(self.claim.runner, self.claim.watcher) if self.program.assumptions else None
        cut = "every run that was tried fails here, so a proof that assumes otherwise would say nothing"
        return [*super().reservations(), *([] if at is None else [f"{self.program.place(at)}: {cut}"])]

    def _stated(self, written: Written) -> str:
        place = f"{written.source.place(written.start)}: " if written.start else ""
        return f"{place}spec: {' '.join(written.text.split())}"

    def report(self, holds: bool, witness: Witness | None) -> Sequence[str]:
        written = self.claim.written
        if witness and not holds:
            found = self.claim.run_of(witness).lasso
            written = [written[found.number if isinstance(found, Violation) else witness.data["round"]["number"]]]
        elif not holds and len(written) > 1:
            return ["at least one of the specs fails; give one at a time to --spec", *super().report(holds, witness)]
        return [*map(self._stated, written), *super().report(holds, witness)]


class FairGoal(_WatchedGoal):
    claim: FairClaim

    def __init__(self, claim: FairClaim, options: Mapping[str, str]) -> None:
        super().__init__(claim, options)
        self.warnings = [
            f'{self.program.place(at)}: warning: the program has no `event "{name}"`, unless it computes that name'
            for at, _, name in claim.unheard
        ]

    def report(self, holds: bool, witness: Witness | None) -> Sequence[str]:
        pairs = ", ".join([f"({each.request}, {each.response})" for each in self.claim.pairs])
        return [f"under the fairness {pairs}", *super().report(holds, witness)]
