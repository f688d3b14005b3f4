"""`hflz example`: runs that satisfy the specs, the hard assumptions, and as many soft ones as possible.

There is a goal for each number of soft assumptions: "no run keeps so many". A counterexample to it is an example, and
a proof of the next higher one shows that no more can be kept.
"""

import time
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import islice
from typing import Any

from hflz.backends.assignments import AssignmentsGoal, batches
from hflz.certificate.models import runs
from hflz.certificate.models.runs import Run
from hflz.frontend import Goal, Goals, Outcome, Output, Part, Search, Summary, View, Witness
from hflz.frontend.options import whole_number
from hflz.support.outputs import check_destination
from hflz.temporal import properties as p
from hflz.temporal.models.branching import as_ctl, linear
from hflz.temporal.models.model import Model, Variable
from hflz.temporal.models.types import BOOLEAN
from hflz.temporal.properties import Property
from hflz_chc import terms
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.queries import Oracle
from hflz_chc.support.source import InputError, Source
from hflz_chc.terms import BOOL, Term
from hflz_systems.language.document import chosen_specs
from hflz_systems.language.reader import read_model
from hflz_systems.questions.consistency import Consistency
from hflz_systems.questions.goals import LinearGoal
from hflz_systems.reports import display

_MOST_STEPS = 1000
_MOST_PICTURED = 50
_FURTHER_STEPS = 30
_FURTHER_SECONDS = 2
"""How long the search for another example goes on after the last one: in depth, and in CPU time."""


class Examples(Goals):
    verdicts = ("found", "none")

    def __init__(self, source: Source, options: Mapping[str, str]) -> None:
        self.question, self._file = options, source.name
        self._count, steps = whole_number(options, "count", 1), whole_number(options, "steps", 0)
        if steps > _MOST_STEPS:
            raise InputError(f"--steps can be at most {_MOST_STEPS}")
        if "picture" in options:
            check_destination(options["picture"], "picture", source.name)
            if not options["picture"].lower().endswith(".svg"):
                raise InputError("the picture is SVG, so its name must end in .svg", options["picture"])
        document = self._document = read_model(source, options)
        self._model, self._soft = document.model, document.soft
        self._consistency = Consistency(source, options, document)
        self._specs: list[str] = []
        self._notes: list[str] = []
        self._wanted = p.TRUE
        # What is asked of the last state takes no step to show, so there is one `next` more than steps.
        for _ in range(steps + 1 if steps and document.actions else 0):
            self._wanted = p.make("next", self._wanted)
        alone = len(document.specs) == 1
        for spec in chosen_specs(document, options, source.name):
            formula = linear(self._model, as_ctl(self._model, spec.formula), exact=False)
            why = "it is about all values of a number" if spec.unknowns else "one run cannot show it"
            # A puzzle's `EF solved` asks for a run. Several such specs need not share one.
            wish = linear(self._model, as_ctl(self._model, p.negate(spec.formula))) is not None
            if wish and formula is not None and not spec.unknowns:
                why = f"it asks for a run of its own, which --spec {spec.name} finds"
            exact = linear(self._model, as_ctl(self._model, spec.formula)) is not None
            if formula is not None and not spec.unknowns and (exact or "spec" in options or (wish and alone)):
                self._specs.append(spec.name)
                self._wanted = p.both(self._wanted, formula)
            elif "spec" in options:
                raise InputError(f"there can be no example of `{spec.name}`: {why}", source.name)
            else:
                self._notes.append(f"{spec.place}: note: `{spec.name}` is left out: {why}")

    def whole(self) -> Goal:
        return self._keeping(0)

    def _keeping(self, least: int) -> "_Keeping":
        """A frozen flag for each soft assumption says whether it is kept."""
        flags = [Variable(terms.var(f"#keep{i}", BOOL), BOOLEAN, frozen=True) for i in range(len(self._soft))]
        kept = terms.add([terms.num(0), *[terms.ite(each.term, terms.num(1), terms.num(0)) for each in flags]])
        optional = [
            _if_kept(flag.term, part)
            for flag, each in zip(flags, self._soft, strict=True)
            for part in p.conjuncts(each.formula)
        ]
        model, formula = (
            self._model.extended(flags),
            p.both(p.atom(terms.ge(kept, terms.num(least))), self._wanted, *optional),
        )
        return _Keeping(model, p.negate(formula if self._document.actions else p.atom(_at_rest(model, formula))))

    def _best(self, outcomes: Mapping[str, Outcome]) -> Outcome | None:
        found = [each for name, each in outcomes.items() if name.startswith("keeping") and not each.holds]
        return max(found, key=lambda each: len(each.details["kept"]), default=None)

    def _open(self, outcomes: Mapping[str, Outcome]) -> range:
        """The numbers of soft assumptions that are more than an example keeps, and not known to be too many."""
        best, levels = self._best(outcomes), range(len(self._soft) + 1)
        impossible = [i for i in levels if (each := outcomes.get(f"keeping {i}")) and each.holds]
        return range(0 if best is None else len(best.details["kept"]) + 1, min(impossible, default=len(levels)))

    def _batches(self, outcomes: Mapping[str, Outcome]) -> dict[str, int]:
        if (best := self._best(outcomes)) is None or self._count == 1:
            return {}
        return batches(f"examples that keep {len(best.details['kept'])}, up to", self._count, outcomes)

    def parts(self, outcomes: Mapping[str, Outcome]) -> Sequence[Part]:
        best = self._best(outcomes)
        parts = [Part(f"keeping {i}", self._keeping(i), best is not None) for i in reversed(self._open(outcomes))]
        if best is None:
            return parts or [each._replace(optional=True) for each in self._consistency.parts(outcomes)]
        formula = p.both(self._wanted, *[self._soft[i].formula for i in best.details["kept"]])
        return parts + [Part(name, self._several(formula, size)) for name, size in self._batches(outcomes).items()]

    def _several(self, formula: Property, limit: int) -> Goal:
        if self._document.actions:
            return _Several(self._model, p.negate(formula), limit)
        return AssignmentsGoal(
            terms.and_([self._model.initial, _at_rest(self._model, formula)]), self._model.state, limit
        )

    def summary(self, outcomes: Mapping[str, Outcome]) -> Summary:
        if (best := self._best(outcomes)) is None:
            if self._open(outcomes):
                return Summary(None, warnings=self._notes)
            return Summary(False, self._why_none(outcomes), self._notes, {"specs": self._specs, "examples": []})
        traces, ending, complete = [best.details["trace"]], [], False
        if done := [outcomes[name].details for name in self._batches(outcomes) if name in outcomes]:
            traces, complete = [self._as_trace(each) for each in done[-1]["solutions"]], done[-1]["complete"]
        if self._count > 1:
            more = (
                "there are no more"
                if complete
                else "there may be more"
                if len(traces) == self._count
                else "no more were found"
            )
            ending = [f"{len(traces)} found, and {more}"]
        kept = [self._soft[i].name for i in best.details["kept"]]
        dropped = [each.name for i, each in enumerate(self._soft) if i not in best.details["kept"]]
        lines = [
            f"{what}: {name}"
            for what, names in (("satisfies", self._specs), ("kept", kept), ("dropped", dropped))
            for name in names
        ]
        notes = (
            [f"{self._file}: note: not decided in time: whether more soft assumptions can be kept"]
            if self._open(outcomes)
            else []
        )
        details = {"specs": self._specs, "kept": kept, "dropped": dropped, "examples": traces, "complete": complete}
        return Summary(
            True, [*lines, *self._shown(traces), *ending], self._notes + notes, details, self._pictures(traces)
        )

    def _as_trace(self, solution: Any) -> display.Trace:
        if self._document.actions:
            trace: display.Trace = solution
            return trace
        return display.trace_of(self._model, Run(tuple(map(Fraction, solution)), ()))

    def _why_none(self, outcomes: Mapping[str, Outcome]) -> list[str]:
        fixed = self._document.values
        advice = ["--free NAME lets a parameter take any value"] if fixed else []
        if self._consistency.has_run(outcomes) is False:
            return [*self._consistency.contradiction(outcomes), *advice]
        wanted = [*[f"`{name}`" for name in self._specs], *(["the hard assumptions"] if self._document.hard else [])]
        lines = [f"no run satisfies {' and '.join(wanted) or 'the initial conditions'}"]
        return lines + ([*display.wrapped("with ", display.equations(fixed)), *advice] if fixed else [])

    def _shown(self, traces: Sequence[display.Trace]) -> list[str]:
        if "table" in self.question and not self._document.actions:
            rows = [
                {"example": number, **each["unknowns"], **each["states"][0]} for number, each in enumerate(traces, 1)
            ]
            return ["", *display.aligned([list(rows[0]), *[list(map(display.shown, row.values())) for row in rows]])]
        show = (
            display.table
            if "table" in self.question
            else display.changes
            if self._document.actions
            else display.instance
        )
        return [
            line for i, each in enumerate(traces, 1) for line in ("", f"example {i}:", *[f"  {x}" for x in show(each)])
        ]

    def _pictures(self, traces: Sequence[display.Trace]) -> list[Output]:
        if "picture" not in self.question:
            return []
        from hflz_systems.reports.picture import picture

        titled = [(f"example {i} of {len(traces)}", each) for i, each in enumerate(traces[:_MOST_PICTURED], 1)]
        return [Output(self.question["picture"], picture(titled), "picture")]


def _if_kept(flag: Term, formula: Property) -> Property:
    """The flag is frozen, so it can move under `always`, where it costs the automaton no locations."""
    dropped = p.atom(terms.not_(flag))
    return p.always(p.either(dropped, formula.args[1])) if p.is_always(formula) else p.either(dropped, formula)


def _at_rest(model: Model, formula: Property) -> Term:
    """In a model without actions a run is one state, repeated. So a formula is a condition on that state."""
    values: dict[Property, Term] = {}
    for each in p.subformulas(whole := p.both(formula, model.assumed, *map(p.atom, model.recurrences))):
        args = [values[arg] for arg in each.args]
        if each.op in ("and", "or"):
            values[each] = terms.and_(args) if each.op == "and" else terms.or_(args)
        else:
            values[each] = args[-1] if args else model.at(model.idle, each.data)
    return values[whole]


class _Keeping(LinearGoal):
    """Only a run may refute it, since a refutation of the formula would leave nothing to show."""

    def views(self) -> Sequence[View]:
        return [each._replace(refutes=False) for each in super().views()]

    def details(self, holds: bool, witness: Witness | None) -> Mapping[str, Any]:
        start = {} if holds or witness is None else witness.data["start"]
        kept = [int(name.removeprefix("#keep")) for name, value in start.items() if name.startswith("#keep") and value]
        return {**super().details(holds, witness), "kept": kept}


class _Several(LinearGoal):
    """Its witness is up to `limit` runs that part from each other."""

    backends = ("traces",)

    def __init__(self, model: Model, formula: Property, limit: int) -> None:
        super().__init__(model, formula)
        self._limit = limit

    def searches(self) -> Sequence[Search]:
        return [Search("traces", self._collect, 1)]

    def _collect(self, seed: int) -> Witness:
        from hflz.backends.models.unrolling import Runs

        unrolling, found = Runs(self.claim.product, seed), list[Run]()
        last = 0, time.process_time()
        while len(found) < self._limit and time.process_time() < last[1] + _FURTHER_SECONDS:
            for run in islice(unrolling.runs(), self._limit - len(found)):
                found.append(run)
                last = unrolling.depth, time.process_time()
            if found and unrolling.depth > last[0] + _FURTHER_STEPS:
                break
            unrolling.deepen()
        if not found:
            raise Undecided("found no short run")
        return Witness([runs.encode(self.model, each) for each in found])

    def check_witness(self, witness: Witness, oracle: Oracle) -> None:
        found = [runs.replay(self.model, each) for each in witness.data]
        for run in found:
            runs.check_run(self.claim.product, run, oracle)
        length = max(len(each.steps) for each in found)
        if len({(each.start, *each.unrolled(length)) for each in found}) < len(found):
            raise Rejected("two examples are the same")

    def report(self, holds: bool, witness: Witness | None) -> Sequence[str]:
        return ()

    def details(self, holds: bool, witness: Witness | None) -> Mapping[str, Any]:
        return {"solutions": [self._trace(each) for each in witness.data] if witness else [], "complete": False}
