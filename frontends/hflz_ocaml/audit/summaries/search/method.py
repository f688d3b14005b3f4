"""The prover's tasks, round by round."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from math import inf
from typing import NamedTuple

from hflz.race.preload import prepare_solver
from hflz_chc.support.graphs import reachable
from hflz_chc.support.limits import unlimited
from hflz_ocaml.audit.summaries.conditions.abstracts import ABSTRACT
from hflz_ocaml.audit.summaries.conditions.calls import FAVOUR, LEVELS, RESULT
from hflz_ocaml.audit.summaries.conditions.checker import (
    CALLERS,
    CLOSURES,
    FUNCTION,
    MAKERS,
    UNITS,
    ProofChecker,
    Question,
)
from hflz_ocaml.audit.summaries.conditions.machine import DATA, FIELD
from hflz_ocaml.audit.summaries.search.budgets import Budget
from hflz_ocaml.audit.summaries.search.data_candidates import field_claims, is_of_trees, result_claims
from hflz_ocaml.audit.verdicts.sites import OPAQUE, Exposure, Site
from hflz_ocaml.audit.verdicts.subject import Subject
from hflz_ocaml.audit.verdicts.tasks import Facts, Json, Method, Standing, Task
from hflz_ocaml.ir.core import Definition, Function
from hflz_ocaml.ir.types import arrows, type_parts


class _Round(NamedTuple):
    """A search that `is_rich` tries more claims."""

    kind: str
    level: int
    seconds: float
    is_rich: bool = False
    wraps: bool = False
    suggests: bool = False
    races: bool = False


_ROUNDS = {
    0: _Round(UNITS, 0, 0.1),
    1: _Round(FUNCTION, 1, 0.4),
    2: _Round(UNITS, 1, 1, is_rich=True),
    3: _Round(FUNCTION, 2, 3, is_rich=True),
    4: _Round(FUNCTION, 1, 1, suggests=True),
    5: _Round(FUNCTION, 1, 1, wraps=True),
    6: _Round(UNITS, 1, 4, is_rich=True, races=True),
    7: _Round(FUNCTION, 3, 8, is_rich=True, races=True),
}
_DATA_SECONDS = 3
"""Times those of the round."""
_FIELD_SECONDS = 0.05
"""For each unit that handles the records."""
_SIZE_PER_WRITER, _CALLER_SECONDS = 30, 0.8
_RESULT_SECONDS, _MOST_RESULTS = 0.2, 8
_EFFORT_FOR_CALLERS, _MOST_CALLERS = 1, 12
_MOST_SITES_AT_FIRST = 30
"""The callers of a helper wait for the next effort if only functions with more open sites need them."""
_FIRST_EFFORT_FOR_LARGE_MAKERS, _SIZE_OF_MAKERS = 3, 10_000
"""The invariant of an abstract type waits if the functions that make its values are larger than this together."""
_FIRST_EFFORT_FOR_OPAQUE = 4
"""A function that reaches opaque code stays open whatever is proved of it, so the others go first."""
_SIZE_FOR_PATIENCE, _PATIENT_SECONDS = 1000, 1.4
"""A small function that outlasts its first budget has many loops, as a merge sort has, and is often proved."""
_SIZES = {0: (0, 400), 1: (0, 10_000), 2: (10_000, inf)}
"""Of the exported functions that these efforts try."""


class Summaries(Method):
    def __init__(self, subject: Subject, exposures: Mapping[str, Exposure]) -> None:
        self._exposures, self._exports = exposures, subject.reading.exports
        self.checker = self._checker = ProofChecker(subject, exposures)
        self._groups: dict[str, Task] = {}
        self._has_result = cache(lambda function: bool(result_claims(self._checker.survey, function)))
        self._stored_places = cache(lambda name: self._checker.survey.stored_places(exposures[name].runs))
        self._has_fields = cache(lambda group: bool(field_claims(self._checker.survey, group)))

    def tasks(self, effort: int, standings: Mapping[str, Standing]) -> Sequence[Task]:
        if not (round := _ROUNDS.get(effort)):
            return []
        wanted = {name: sites for name, each in standings.items() if (sites := self._wanted(round, name, each))}
        if effort < _FIRST_EFFORT_FOR_OPAQUE:
            wanted = {name: sites for name, sites in wanted.items() if not self._is_opaque(sites)}
        if not (anywhere := frozenset[Site]().union(*wanted.values())):
            return []
        known = set(self._groups)
        found = self._for_calls(effort, wanted)
        for name, (units, own) in self._checker.homes.items() if round.kind == UNITS else ():
            found += [] if anywhere.isdisjoint(own) else [self._task(effort, round, name, units, anywhere)]
        if effort == _EFFORT_FOR_CALLERS:
            near = frozenset[Site]().union(*[each for each in wanted.values() if len(each) <= _MOST_SITES_AT_FIRST])
            found += self._for_callers(round, near) + self._for_closures(round, wanted)
            found += self._for_makers(round, wanted)
        elif effort == _EFFORT_FOR_CALLERS + 1:  # A task that has had its turn does not get another.
            found += self._for_callers(_ROUNDS[_EFFORT_FOR_CALLERS], anywhere)
        found = [self._aimed(task, wanted) for task in found]
        return [*[task for name, task in self._groups.items() if name not in known], *found]

    def prepare(self) -> None:
        import hflz_ocaml.audit.summaries.search.suggestions  # noqa: F401

        _ = self._checker.homes
        prepare_solver()

    def _aimed(self, task: Task, wanted: Mapping[str, frozenset[Site]]) -> Task:
        question, sites, round = task.order
        aims: dict[str, list[Site]] = {}
        if question.kind == FUNCTION:
            aims[question.name] = sorted(sites)
        for site in sorted(sites.intersection(self._checker.homes[question.name][1])) if not aims else ():
            for name in [name for name in self._checker.exposed[site] if site in wanted.get(name, ())]:
                aims.setdefault(name, []).append(site)
        return task._replace(aims=aims, kind=question.kind, settles=not round.wraps and not round.suggests)

    def _for_calls(self, effort: int, wanted: Mapping[str, frozenset[Site]]) -> list[Task]:
        """The first attempt at an exported function comes in one of the first rounds, by its size."""
        survey, found = self._checker.survey, []
        round = _ROUNDS[min(effort, 1)]._replace(kind=FUNCTION) if effort in _SIZES else _ROUNDS[effort]
        for name in filter(self._exports.__contains__, wanted) if round.kind == FUNCTION else ():
            unit, (least, most) = survey.unit_of[self._exports[name].binder], _SIZES.get(effort, (0, inf))
            # If the unit holds all the sites, the question about it is nearly the same.
            is_asked = not effort and all(unit in survey.units_at.get(each.at, ()) for each in wanted[name])
            if least <= survey.summary(unit).size < most and not is_asked:
                found.append(self._task(effort, round, name, [unit], wanted[name]))
        return found

    def _is_opaque(self, sites: frozenset[Site]) -> bool:
        return any(each.exception == OPAQUE and not self._checker.survey.is_modelled(each, True) for each in sites)

    def _for_callers(self, round: _Round, sites: frozenset[Site]) -> list[Task]:
        """A helper's sites are often ruled out by its direct callers. That spares large functions above those."""
        checker, found = self._checker, []
        for name, (units, held) in checker.homes.items():
            if sites.isdisjoint(held):
                continue
            callers = checker.frontier(CALLERS, units)
            above = reachable(checker.survey.callers, callers)
            is_worthwhile = any(checker.survey.summary(each).size > LEVELS[1][0] for each in above)
            own = frozenset([site for site in held if site in sites and checker.spared(CALLERS, site, callers)])
            if own and is_worthwhile and len(callers) <= _MOST_CALLERS:
                its_round = round._replace(kind=CALLERS, level=0, seconds=_CALLER_SECONDS)
                task = self._task(_EFFORT_FOR_CALLERS, its_round, name, callers, own)
                found.append(task._replace(size=LEVELS[1][0]))
        return found

    def _for_makers(self, round: _Round, wanted: Mapping[str, frozenset[Site]]) -> list[Task]:
        """A closure that is handed out, such as a sequence, is evaluated together with the code that makes it."""
        checker, found = self._checker, []
        late = {(name, site) for name, own in wanted.items() for site in own if self._is_in_closure(name, site)}
        anywhere = {site for _, site in late}
        for name, (units, held) in checker.homes.items():
            makers = [] if anywhere.isdisjoint(held) else checker.frontier(MAKERS, units)
            size = sum([checker.survey.summary(each).size for each in makers])
            if makers and len(makers) <= _MOST_CALLERS and size <= _SIZE_OF_MAKERS:
                own = [x for x in held if any((each, x) in late for each in checker.spared(MAKERS, x, makers))]
                its_round = round._replace(kind=MAKERS, level=0)
                found += [self._task(_EFFORT_FOR_CALLERS, its_round, name, makers, frozenset(own))] if own else []
        return found

    def _is_in_closure(self, name: str, site: Site) -> bool:
        """Whether the question about a call of this export takes the site for one that a kept closure may reach."""
        survey = self._checker.survey
        if name not in self._exports or not self._stored_places(name) & survey.bits[site.at]:
            return False
        if survey.is_fresh(self._exports[name]):
            return False
        is_handed_out = site in (self._exposures[name].indirect or ())
        return is_handed_out or survey.summary(survey.unit_of[self._exports[name].binder]).is_indirect

    def _for_closures(self, round: _Round, wanted: Mapping[str, frozenset[Site]]) -> list[Task]:
        """A closure that is kept in data is often called from few places."""
        checker, found, anywhere = self._checker, [], frozenset[Site]().union(*wanted.values())
        for name, (units, held) in checker.homes.items():
            kept = [site for site in held if site in anywhere and checker.stored.holders(site)]
            own = [site for site in kept if any(site in wanted.get(each, ()) for each in checker.beneficiaries(site))]
            if own and len(callers := checker.stored.probes(held)) <= _MOST_CALLERS:
                its_round = round._replace(kind=CLOSURES, level=0)
                task = self._task(_EFFORT_FOR_CALLERS, its_round, name, [*units, *callers], frozenset(own))
                found.append(task._replace(size=LEVELS[1][0]))
        return found

    def _wanted(self, round: _Round, name: str, standing: Standing) -> frozenset[Site]:
        exposure = self._exposures[name]
        if round.wraps:
            return frozenset(() if standing.open or standing.covers_overflow else standing.proved)
        if round.suggests:
            failing = [site for site, each in standing.witnessed.items() if site in exposure.sites and not each.is_huge]
            return frozenset([site for site in (*failing, *standing.open) if not exposure.sites[site].is_deliberate])
        return frozenset(standing.open)

    def _task(self, effort: int, round: _Round, name: str, units: Sequence[Definition], sites: frozenset[Site]) -> Task:
        summaries = [self._checker.survey.summary(unit) for unit in units]
        seen = {each for summary in summaries for each in summary.inspects}
        groups = sorted({self._group_of[each] for each in seen if each in self._group_of})
        needs = [
            self._data_task(group, round, is_rich)
            for group in groups
            for is_rich in ({False, round.is_rich and round.kind == FUNCTION} if effort else ())
        ]
        needs += [self._field_task(group, round.wraps) for group in groups if self._has_fields(group)]
        trees = [group for group in groups if not effort and is_of_trees(self._checker.survey, group)]
        needs += [self._data_task(group, _ROUNDS[1], False) for group in trees]
        if round.kind == FUNCTION:
            taken = {
                part.declaration for part in type_parts([each.args[0] for each in arrows(self._exports[name].type)])
            }
            types = [key for key, (each, _) in self._checker.makers.items() if each in taken]
            types = [each for each in types if effort >= _FIRST_EFFORT_FOR_LARGE_MAKERS or self._is_simply_made(each)]
            needs += [self._abstract_task(each, round.wraps) for each in types]
        if effort and not round.wraps:
            needs += self._result_tasks(units, round.level)
        if round.kind == UNITS:  # Each application of a functor has its own.
            round = round._replace(seconds=round.seconds * len(units))
        about, size = [each for unit in units for each in unit.binders], sum([each.size for each in summaries])
        if (effort, round.kind) == (1, FUNCTION) and size <= _SIZE_FOR_PATIENCE:
            round = round._replace(seconds=_PATIENT_SECONDS)
        order = Question(round.kind, name, round.level, round.wraps), sites, round
        seconds = round.seconds * (len(units) if round.kind in (CALLERS, CLOSURES, MAKERS) else 1)
        return Task(f"{round.kind} {name}, effort {effort}", order, about, seconds, size, needs)

    @cached_property
    def _group_of(self) -> dict[object, str]:
        return {each: name for name, group in self._checker.survey.groups.items() for each in group}

    def _data_task(self, group: str, round: _Round, is_rich: bool) -> str:
        name = f"{DATA} {group}{', rich' if is_rich else ''}{', with overflow' if round.wraps else ''}"
        if name not in self._groups:
            survey = self._checker.survey
            about = [each for unit in survey.touching(survey.groups[group]) for each in unit.binders]
            seconds = _DATA_SECONDS * round.seconds
            order = group, int(is_rich), is_rich, round.wraps, seconds
            self._groups[name] = Task(name, order, about, 2 * seconds, _SIZE_PER_WRITER * len(about))
        return name

    def _field_task(self, group: str, wraps: bool) -> str:
        name = f"{FIELD}s of {group}{', with overflow' if wraps else ''}"
        if name not in self._groups:
            survey = self._checker.survey
            about = [each for unit in survey.touching(survey.groups[group]) for each in unit.binders]
            seconds = _FIELD_SECONDS * len(about)
            self._groups[name] = Task(name, (group, wraps, seconds), about, 2 * seconds + 1, len(about), kind=FIELD)
        return name

    @cached_property
    def _callees(self) -> dict[Definition, list[Definition]]:
        survey = self._checker.survey
        found: dict[Definition, list[Definition]] = {unit: [] for unit in survey.reading.units}
        for unit in survey.reading.units:
            for caller in survey.callers[unit]:
                found[caller].append(unit)
        return found

    def _result_tasks(self, units: Sequence[Definition], level: int) -> list[str]:
        """For the callees that this level does not inline. With all that those tasks need, in their order."""
        survey, large = self._checker.survey, []
        for callee in dict.fromkeys([each for unit in units for each in self._callees[unit]]):
            summary = survey.summary(callee)
            if summary.size > LEVELS[level][0] * (FAVOUR if summary.places else 1):
                large += [
                    value for _, value in callee.bindings if isinstance(value, Function) and self._has_result(value)
                ]
        names = [self._result_task(each) for each in large[:_MOST_RESULTS]]
        return list(dict.fromkeys([each for name in names for each in (*self._groups[name].needs, name)]))

    def _result_task(self, function: Function) -> str:
        survey = self._checker.survey
        if (name := f"{RESULT} {survey.name_of(function)}") not in self._groups:
            needs = self._result_tasks([unit := survey.top_functions[function]], 0)
            order = survey.name_of(function), _RESULT_SECONDS
            self._groups[name] = Task(name, order, unit.binders, 2 * _RESULT_SECONDS, needs=needs, kind=RESULT)
        return name

    def _is_simply_made(self, type: str) -> bool:
        survey = self._checker.survey
        sizes = [survey.summary(survey.unit_of[each.binder]).size for each in self._checker.makers[type][1]]
        return sum(sizes) <= _SIZE_OF_MAKERS

    def _abstract_task(self, type: str, wraps: bool) -> str:
        name = f"{ABSTRACT} {type}{', with overflow' if wraps else ''}"
        if name not in self._groups:
            about = [each.binder for each in self._checker.makers[type][1]]
            seconds = _ROUNDS[1].seconds * (1 + len(about))
            self._groups[name] = Task(name, (type, wraps, seconds), about, 2 * seconds, len(about), kind=ABSTRACT)
        return name

    def search(self, task: Task, facts: Facts) -> Json:
        from hflz_chc.smt.solver import plain_models
        from hflz_ocaml.audit.summaries.search.fields import abstract_evidence, field_evidence
        from hflz_ocaml.audit.summaries.search.proofs import caller_evidence, data_evidence, site_evidence
        from hflz_ocaml.audit.summaries.search.results import result_evidence
        from hflz_ocaml.audit.summaries.search.suggestions import precondition_evidence

        with unlimited(), plain_models():
            if task.kind == RESULT:
                return result_evidence(self._checker, task.order[0], task.order[1], facts)
            if task.kind in (FIELD, ABSTRACT):
                return (field_evidence if task.kind == FIELD else abstract_evidence)(self._checker, *task.order)
            if not isinstance(task.order[0], Question):
                return data_evidence(self._checker, *task.order)
            question, sites, round = task.order
            budget = Budget(round.seconds, round.is_rich, round.races)
            if round.kind in (CALLERS, CLOSURES, MAKERS):
                return caller_evidence(self._checker, question, facts, sites, budget)
            if round.suggests:
                return precondition_evidence(self._checker, question, facts, sites, budget)
            return site_evidence(self._checker, question, facts, sites, budget)
