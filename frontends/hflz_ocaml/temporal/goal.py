"""The goals that a program meets its temporal specs, and that it terminates under fairness."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from hflz.frontend.programs import Glossary, signatures_of

from hflz.frontend import Check, Goal, Search, View, Witness
from hflz.frontend.signatures import Signature
from hflz.temporal.monitors import Spec
from hflz_chc.evidence import ClauseEvidence, Rejected, Undecided
from hflz_chc.support.source import InputError, Source
from hflz_chc.terms import Term
from hflz_ocaml.encoding.views import Formulas
from hflz_ocaml.ir.core import Expression, ProgramError
from hflz_ocaml.ir.places import Places
from hflz_ocaml.ir.primitives import READS
from hflz_ocaml.lowering.linking import Linker
from hflz_ocaml.readers.choice import Reader
from hflz_ocaml.running.goal import RunningGoal
from hflz_ocaml.running.runs import Runner
from hflz_ocaml.temporal import finding, reading
from hflz_ocaml.temporal.endless import EndlessGoal, has_round
from hflz_ocaml.temporal.finding import Pair, Written
from hflz_ocaml.temporal.formulas import SpecFormulas
from hflz_ocaml.temporal.marking import Events
from hflz_ocaml.temporal.watching import Violation, Watcher
from hflz_ocaml.temporal.wholes import Quantified

if TYPE_CHECKING:
    from hflz_chc.queries import Oracle
    from hflz_ocaml.temporal.reports import Reporter

_WEIGHTS = {"testing": 2, "paths": 1, "rounds": 1.5}
"""Few back ends can refute a product, and none of them shows a lasso."""


def temporal_goal(source: Source, options: Mapping[str, str], reader: Reader) -> Goal | None:
    """`None` if neither the options nor the file ask such a question."""
    if "termination" in options:
        pairs = [] if "no_spec" in options else list(finding.fairness(source))
        return FairGoal(source, options, reader, pairs) if pairs else None
    if "spec" in options:
        written = [Written(line, Source("--spec", line)) for line in options["spec"].split("\n")]
    else:
        written = [] if "no_spec" in options or "overflow" in options else list(finding.attributes(source))
    if written and "replay" in options:
        raise InputError("--replay does not go with a temporal spec, whose failure lists its events", source.name)
    return SpecGoal(source, options, reader, written) if written else None


class _WatchedGoal(EndlessGoal):
    """Its runs are those of the question about termination, and each that breaks a spec counts as a lasso."""

    def __init__(self, source: Source, options: Mapping[str, str], reader: Reader) -> None:
        self._names: Sequence[Sequence[Quantified]] = [()]
        """The quantified ones of each spec."""
        super().__init__(source, options, reader, self._watch)
        self.is_termination = False

    def _read(self, events: Events) -> list[Spec]:
        raise NotImplementedError

    def _watch(self, linker: Linker, whole: Expression, places: Places) -> Expression:
        self._events = Events(linker, whole, places)
        self._specs = self._read(self._events)
        self._watcher = Watcher(self._specs, self._events.alphabet)
        return self._events.marked(self._watcher)

    def _make_formulas(self) -> Formulas:
        return SpecFormulas(self.program, self._specs, self._events.alphabet)

    @cached_property
    def _runner(self) -> Runner:
        return Runner(self.program, termination=True)

    @property
    def _is_linear(self) -> bool:
        return all(each.formula.is_linear for each in self._specs)

    def searches(self) -> Sequence[Search]:
        return [
            each._replace(run=partial(self._search, each), weight=_WEIGHTS[each.name])
            for each in (*RunningGoal.searches(self), Search("rounds", self._find_round, 0, late=True))
        ]

    def _search(self, search: Search, seed: int) -> Witness:
        if (found := search.run(seed)).holds and not self._is_linear:
            raise Undecided("no single run breaks the spec")
        return found

    def veto(self) -> Search | None:
        return None

    def check_proof(self, witness: Witness, oracle: "Oracle") -> None:
        if not self._is_linear:
            raise Rejected("paths prove only specs in LTL")
        RunningGoal.check_proof(self, witness, oracle)

    def witness_from(self, view: View, values: Sequence[Term]) -> Witness:
        return super().witness_from(view, values[len(self._specs[0].unknowns) :])

    def take_hints(self, hints: Source) -> bool:
        return False

    def signatures(self, view: View) -> Sequence[Signature]:
        return signatures_of(None, view)

    def glossary(self, view: View) -> Glossary | None:
        from hflz_ocaml.temporal.glossary import glossary

        assert isinstance(self.formulas, SpecFormulas)
        return glossary(view.system, super().signatures(view), self.formulas.monitors, self._events.kinds)

    def _checks(self) -> Sequence[Check]:
        closed = [each for each in super()._checks() if each.formula is None and "`Any." not in each.label]
        obstacle = self.formulas.translation_of(self.views()[0]) and self.formulas.obstacle
        return closed + ([Check(f"{self.program.source.name}: {obstacle}", None)] if obstacle else [])

    def failure_report(self, witness: Witness) -> Sequence[str]:
        if has_round(witness):
            return super().failure_report(witness)
        return self._reporter(self._runner).violation(self._run_of(witness))

    def _reporter(self, runner: Runner) -> "Reporter":
        from hflz_ocaml.temporal.reports import Reporter

        return Reporter(runner, self._events.kinds, self._watcher, self._names)

    def _illustration(self) -> Sequence[str]:
        from hflz_ocaml.temporal.searches.illustrations import Illustrator

        if found := Illustrator(self._runner, self._watcher, self._specs).find():
            return self._reporter(self._runner).illustration(found)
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
        violation = self._run_of(evidence).lasso
        assert isinstance(violation, Violation)
        if violation.loop is None:
            return ["After these events the spec is false, whatever follows."]
        return ["The repeated events lead from a call to the same call in the same state, and so go on for ever."]


class SpecGoal(_WatchedGoal):
    def __init__(self, source: Source, options: Mapping[str, str], reader: Reader, written: list[Written]) -> None:
        self._written = written
        super().__init__(source, options, reader)
        self.verdicts = "holds", "fails"

    def _read(self, events: Events) -> list[Spec]:
        found = [reading.read_spec(each, events) for each in self._written]
        self._names = [names for _, names in found]
        return [spec for spec, _ in found]

    def _about_the_outside(self) -> set[str]:
        found, plain = super()._about_the_outside(), "no read fails"
        has_ends = not self.program.ideal and plain in self.program.assumptions
        if not has_ends:
            return found
        numbers = ["no `read_int` fails"] if not self.program.operations.isdisjoint(READS) else []
        return (found - {plain}) | {f"apart from the end of a channel, {plain}", *numbers}

    def reservations(self) -> Sequence[str]:
        from hflz_ocaml.temporal.emptiness import always_cut

        at = always_cut(self._runner, self._watcher) if self.program.assumptions else None
        cut = "every run that was tried fails here, so a proof that assumes otherwise would say nothing"
        return [*super().reservations(), *([] if at is None else [f"{self.program.place(at)}: {cut}"])]

    def _stated(self, written: Written) -> str:
        place = f"{written.source.place(written.start)}: " if written.start else ""
        return f"{place}spec: {' '.join(written.text.split())}"

    def report(self, holds: bool, witness: Witness | None) -> Sequence[str]:
        written = self._written
        if witness and not holds:
            found = self._run_of(witness).lasso
            written = [written[found.number if isinstance(found, Violation) else witness.data["round"]["number"]]]
        elif not holds and len(written) > 1:
            return ["at least one of the specs fails; give one at a time to --spec", *super().report(holds, witness)]
        return [*map(self._stated, written), *super().report(holds, witness)]


class FairGoal(_WatchedGoal):
    def __init__(self, source: Source, options: Mapping[str, str], reader: Reader, pairs: list[Pair]) -> None:
        self._pairs = pairs
        super().__init__(source, options, reader)
        self.warnings = [
            f'{self.program.place(at)}: warning: the program has no `event "{name}"`, unless it computes that name'
            for at, _, name in self._unheard
        ]

    def _read(self, events: Events) -> list[Spec]:
        known = {*events.names(), reading.ALWAYS, reading.NEVER}
        for at, request, _ in [each for each in self._pairs if each.request not in known]:
            advice = f"for an event at every step, write `{reading.ALWAYS}`"
            raise ProgramError(at, f'this rules out no run, since the program has no `event "{request}"`; {advice}')
        self._unheard = [each for each in self._pairs if each.response not in known]
        return [reading.fair_termination(self._pairs, events)]

    def report(self, holds: bool, witness: Witness | None) -> Sequence[str]:
        pairs = ", ".join([f"({each.request}, {each.response})" for each in self._pairs])
        return [f"under the fairness {pairs}", *super().report(holds, witness)]
