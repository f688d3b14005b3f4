"""Find the failures that may escape from each exported function, by a flow and exception analysis of all units."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial

from hflz_chc.support.graphs import components
from hflz_ocaml.audit.escapes.evaluation import Evaluator
from hflz_ocaml.audit.escapes.flow import Overwhelmed
from hflz_ocaml.audit.escapes.sealing import types_at_risk
from hflz_ocaml.audit.escapes.values import PLAIN, Bits, Job, Subset, Unknown, Value
from hflz_ocaml.audit.verdicts.sites import BROKEN, OPAQUE, TOP_LEVEL, UNDEFINED, Cause, Exposure, Site
from hflz_ocaml.audit.verdicts.subject import Subject
from hflz_ocaml.ir.core import Definition, Function, Opaque
from hflz_ocaml.ir.types import Declaration, arrows, constituents
from hflz_ocaml.ir.units import Export, Reading

_LEAST_EFFORT, _EFFORT_PER_UNIT = 20_000, 60
_NEVER_CAUGHT = (UNDEFINED, OPAQUE, BROKEN)
_TOO_MUCH = Cause("code with more flow of functions than hflz follows")


def exposures(subject: Subject) -> Mapping[str, Exposure]:
    """For each function that was not skipped, and for the top level if it has a site.

    If the flow in all the code is too much to follow, only isolated functions get one.
    """
    names = [each.name for each in subject.functions if not each.skipped]
    at_risk = types_at_risk(subject.reading)
    try:
        analysis = _Analysis(subject.reading, at_risk)
    except Overwhelmed:
        unknown = Exposure({_first_place(subject.reading): _TOO_MUCH}, 1, may_fail_later=True)
        return {**_in_isolation(subject.reading, at_risk, names), TOP_LEVEL: unknown}
    found = {name: analysis.of_function(name) for name in names}
    if lost := [name for name, each in found.items() if _TOO_MUCH in each.sites.values()]:
        found |= _in_isolation(subject.reading, at_risk, lost)
    may_fail_later = bool(analysis.exposure(analysis.top_level[analysis.initialisations :]).sites)
    top_level = analysis.exposure(analysis.top_level)._replace(may_fail_later=may_fail_later)
    return {**found, TOP_LEVEL: top_level} if top_level.sites else found


def _in_isolation(reading: Reading, at_risk: Collection[Declaration], names: Sequence[str]) -> dict[str, Exposure]:
    """Such an analysis does not see all the callers of a function."""
    from hflz_ocaml.audit.escapes.isolation import isolated

    found: dict[str, Exposure] = {}
    for own in isolated(reading, names):
        with suppress(Overwhelmed):
            analysis = _Analysis(own, at_risk, is_isolated=True)
            found |= {name: analysis.of_function(name)._replace(callers={}) for name in own.exports}
    return {name: each for name, each in found.items() if _TOO_MUCH not in each.sites.values()}


def _first_place(reading: Reading) -> Site:
    return Site(next((each.binder.at for each in reading.exports.values()), 0), OPAQUE)


class _Analysis(Evaluator):
    def __init__(self, reading: Reading, at_risk: Collection[Declaration], is_isolated: bool = False) -> None:
        functors = {f"{each.path}." for export in reading.exports.values() for each in export.applications}
        super().__init__(_LEAST_EFFORT + _EFFORT_PER_UNIT * len(reading.units), reading, sorted(functors))
        self.top.variables = {binder: PLAIN for unit in reading.units for binder in unit.binders}
        self.at_risk, self.top_level = at_risk, list[Job]()
        self._too_much = _first_place(reading)
        if is_isolated:
            self.isolate()
        for unit in reading.units:
            job = self._started(Job(partial(self._start_unit, unit), self.top, is_client=True))
            if reading.is_own(unit.bindings[0][0].at):
                self.top_level.append(job)
        self.initialisations = len(self.top_level)
        for code in reading.unread.values():
            self._started(Job(partial(self._run_class, code), self.top))
        self.exports = {
            name: self._started(Job(partial(self._export, each), self.top, is_client=True))
            for name, each in reading.exports.items()
        }
        self.top_level += [self.exports[name] for name, each in reading.exports.items() if not arrows(each.type)]
        self.top_level.append(self._started(Job(self._end, self.top, is_client=True)))
        self.finish()
        self._functions = Bits[Function]()
        self._totals = self._gather()
        self._known_callers = {each: [*filter(None, own)] for each, own in self.callers.items() if None not in own}
        sites = {each: bit for each, bit in self.notes.items() if isinstance(each, Site)}
        self._checks = sum(sites.values())
        self._never_caught = sum([bit for each, bit in sites.items() if each.exception in _NEVER_CAUGHT])

    def give_up(self) -> Unknown:
        return self.unknown(self.reach(*self._too_much, _TOO_MUCH))

    def _started(self, job: Job) -> Job:
        self.start(job)
        return job

    def _start_unit(self, unit: Definition) -> Value:
        self.define(self.top, unit)
        return PLAIN

    def _run_class(self, code: Opaque) -> Value:
        return self.opaque(code, ())

    def _export(self, export: Export) -> Value:
        for part in constituents([each.args[0] for each in arrows(export.type)]) if self.at_risk else ():
            self.rely_on(part.declaration)
        self.export(self.look_up(export.binder), self.shapes.of(export.type))
        return PLAIN

    def _end(self) -> Value:
        return self.call(None, self.read(self.at_exit), [PLAIN])

    def _gather(self) -> dict[Job, tuple[int, int, int, int]]:
        """Of all that each job causes: the notes, what escapes to the client, what that enters, and what runs."""
        totals: dict[Job, tuple[int, int, int, int]] = {}
        for group in components(self.call_graph()):
            notes = escaping = entered = run = 0
            for job in group:
                notes, escaping = notes | job.notes, escaping | job.raised if job.is_client else escaping
                run |= self._functions[job.function] if job.function else 0
                for function in job.entered:
                    entered |= self._functions[function]
                for callee in job.calls:
                    if total := totals.get(callee):
                        notes, escaping, entered = notes | total[0], escaping | total[1], entered | total[2]
                        run |= total[3]
            totals.update(dict.fromkeys(group, (notes, escaping, entered, run)))
        return totals

    def exposure(self, jobs: Sequence[Job]) -> Exposure:
        notes = escaping = entered = 0
        for total in map(self._totals.__getitem__, jobs):
            notes, escaping, entered = notes | total[0], escaping | total[1], entered | total[2]
        if notes & self.notes.get(self._too_much, 0):  # It would have most sites of the library.
            notes, escaping = self.notes[self._too_much], 0
        found = [*[site for site, _ in self.throws.among(escaping)], *self.notes.among(notes & self._never_caught)]
        sites = {site: self.causes[site] for site in sorted({each for each in found if isinstance(each, Site)})}
        texts = {str(each) for each in self.notes.among(notes & ~self._checks)}
        functions = frozenset(self._functions.among(entered))
        exposure = Exposure(sites, (notes & self._checks).bit_count(), sorted(texts))
        return exposure._replace(entered=functions, callers=self._known_callers)

    def of_function(self, name: str) -> Exposure:
        """Its job causes the client's calls of it. All that those cause is indirect, where a client runs it."""
        exposure, escaping = self.exposure([job := self.exports[name]]), 0
        for callee in [callee for call in job.calls for callee in call.calls] if exposure.sites else ():
            escaping |= self._totals[callee][1]
        fatal = [site for site in exposure.sites if site.exception in _NEVER_CAUGHT]
        if self._too_much not in exposure.sites:
            exposure = exposure._replace(runs=Subset(self._functions, self._totals[job][3]))
        return exposure._replace(indirect={*fatal, *[site for site, _ in self.throws.among(escaping) if site]})
