"""Divides the search for witnesses into tasks: in each round, one for every few open functions of a module."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from heapq import nlargest

from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.support.graphs import components
from hflz_ocaml.audit.verdicts.sites import OPAQUE, TOP_LEVEL, Exposure, Site
from hflz_ocaml.audit.verdicts.subject import Subject
from hflz_ocaml.audit.verdicts.tasks import Conclusion, Facts, Json, Method, Standing, Task
from hflz_ocaml.audit.witnesses.checker.confirming import WitnessChecker
from hflz_ocaml.audit.witnesses.checker.interface import Interface, members
from hflz_ocaml.audit.witnesses.search.campaigns import Campaign, Equipment, Plan
from hflz_ocaml.audit.witnesses.search.carrying import kinship
from hflz_ocaml.audit.witnesses.search.catalogue import Catalogue, is_own
from hflz_ocaml.audit.witnesses.search.corpus import Aim
from hflz_ocaml.audit.witnesses.search.coverage import CoveringMachine
from hflz_ocaml.audit.witnesses.search.shares import WEIGHT_OF_OVERFLOW, shares
from hflz_ocaml.audit.witnesses.search.survey import Survey
from hflz_ocaml.ir.types import Declaration, constituents

_WORK = (2000, 6000, 20_000, 60_000, 150_000, 300_000, 600_000, 1_200_000)
"""For each open function, by effort. A second is about `_WORK_PER_SECOND`."""

_FUEL = (3000, 10_000, 30_000, 100_000, 100_000, 300_000, 300_000, 300_000)
_CARRIES = (6, 12, 24, 40, 60, 60, 60, 60)
_MOST_TARGETS = (12, 12, 8, 6, 4, 4, 2, 2)
_WORK_PER_SECOND, _SECONDS_BESIDES = 150_000, 3.0
"""Besides its search, a task compiles, shrinks and checks."""

_EFFORTS_FOR_OVERFLOW, _FIRST_EFFORT_WITH_SOLVER = (1, 2), 2
_MOST_HUNTED = 100
"""If more functions may overflow, that is left to the second of its efforts, and the open ones go first."""
_MOST_NAMES, _MOST_SEEDS, _MOST_OTHER_SEEDS = 150, 100, 10
_MOST_SETTERS = 10
"""The simplest functions that change the state which a target reads. No crowd of suppliers pushes these out."""
_EFFORTS_WITHOUT_OPAQUE, _MOST_OPAQUE = (1, 2, 3), 50
"""No witness decides a function that reaches opaque code. If there are many of those, the others go first."""


def _seconds(work: int) -> float:
    return _SECONDS_BESIDES + 3 * work / _WORK_PER_SECOND


class Witnesses(Method):
    checker: WitnessChecker

    def __init__(self, subject: Subject, exposures: Mapping[str, Exposure]) -> None:
        self._subject, self._exposures, self._interface = subject, exposures, Interface(subject.reading)
        self.checker = WitnessChecker(self._interface, subject.places, exposures)
        self._earlier: dict[str, list[str]] = {}
        """The tasks so far that have had each function as a target."""
        self._effort: int | None = None

    @cached_property
    def _catalogue(self) -> Catalogue:
        return Catalogue(self._interface)

    @cached_property
    def _equipment(self) -> Equipment:
        sites = {site.at for each in self._exposures.values() for site in each.sites}
        machine = CoveringMachine(self._interface, self._subject.places, sites)
        return Equipment(self._catalogue, Survey(self._interface, machine), machine, self.checker, self._exposures)

    @cached_property
    def _modules(self) -> dict[str, list[str]]:
        modules: dict[str, list[str]] = {}
        for name in self._catalogue.names:
            modules.setdefault(name.removesuffix(self._interface.exports[name].binder.name), []).append(name)
        return modules

    def tasks(self, effort: int, standings: Mapping[str, Standing]) -> Sequence[Task]:
        aims = {name: self._aim(name, standing, effort) for name, standing in standings.items()}
        opaque = [name for name, each in standings.items() if any(site.exception == OPAQUE for site in each.open)]
        if effort in _EFFORTS_WITHOUT_OPAQUE and len(opaque) > _MOST_OPAQUE:
            aims |= {name: Aim([], aims[name].known, False) for name in opaque}
        if effort == _EFFORTS_FOR_OVERFLOW[0] and sum([each.may_overflow for each in aims.values()]) > _MOST_HUNTED:
            aims = {name: each._replace(may_overflow=False) for name, each in aims.items()}
        finders: dict[Site, list[str]] = {}
        for name, standing in standings.items():
            for site in standing.witnessed:
                finders.setdefault(site, []).append(name)
        weights, leaders = dict.fromkeys(aims, 1.0), set[str]()
        if effort:
            weights, leaders = shares(self._equipment, aims, finders)
        tasks = [self._task(effort, *group, aims, finders, weights) for group in self._groups(effort, aims, leaders)]
        for task in tasks:
            for name in task.order.targets:
                self._earlier.setdefault(name, []).append(task.name)
        tasks += self._carrying(effort, tasks, aims, finders)
        if not effort and TOP_LEVEL in standings:
            variables = [binder for unit in self._subject.reading.units for binder in unit.binders]
            tasks.append(Task(TOP_LEVEL, None, variables, _SECONDS_BESIDES, aims={TOP_LEVEL: ()}, kind=TOP_LEVEL))
        self._effort = effort
        return tasks

    def prepare(self) -> None:
        _ = self.checker.client, self._effort is None or self._equipment
        if (self._effort or 0) >= _FIRST_EFFORT_WITH_SOLVER:
            import hflz_ocaml.audit.witnesses.search.concolic  # noqa: F401

    def recall(self, name: str, conclusion: Conclusion) -> None:
        for function in dict.fromkeys([each.function for each in conclusion.witnessed]):
            self._earlier.setdefault(function, []).append(name)

    def _aim(self, name: str, standing: Standing, effort: int) -> Aim:
        exposure = self._exposures[name]
        has_more = not exposure.sites.keys() <= standing.witnessed.keys()
        may_overflow = effort in _EFFORTS_FOR_OVERFLOW and has_more and not standing.covers_overflow
        known = {site: each.is_huge for site, each in standing.witnessed.items()}
        return Aim([site for site in standing.open if site.exception != OPAQUE], known, may_overflow)

    def _groups(self, effort: int, aims: Mapping[str, Aim], leaders: set[str]) -> Iterator[tuple[list[str], list[str]]]:
        """Targets, and all the exports of their module."""
        for names in self._modules.values():
            wanted = [name for name in names if name in aims and (aims[name].open or aims[name].may_overflow)]
            yield from [([name], names) for name in wanted if name in leaders]
            wanted = [name for name in wanted if name not in leaders]
            for start in range(0, len(wanted), _MOST_TARGETS[effort]):
                yield wanted[start : start + _MOST_TARGETS[effort]], names

    def _task(
        self,
        effort: int,
        targets: list[str],
        neighbours: list[str],
        aims: Mapping[str, Aim],
        finders: Mapping[Site, list[str]],
        weights: Mapping[str, float],
    ) -> Task:
        name = f"witnesses {effort} of {' '.join(targets)}"
        sharers = self._sharers(targets) if effort else []
        suppliers = self._suppliers(targets)
        setters = sorted(sharers, key=self._equipment.survey.breadth)[:_MOST_SETTERS] if sharers else []
        for each in targets if sharers else ():
            setters += self._equipment.survey.installers(each, sharers, {site.at for site in aims[each].open})
        names = list(dict.fromkeys([*targets, *setters, *suppliers, *neighbours, *sharers]))[:_MOST_NAMES]
        weight = sum([weights[each] for each in targets])
        own = {each: aims[each] for each in names if each in aims}
        work, uses_solver = int(_WORK[effort] * weight), effort >= _FIRST_EFFORT_WITH_SOLVER
        callees = [
            finder
            for each in targets
            for site in aims[each].open
            for finder in nlargest(2, finders.get(site, ()), key=partial(kinship, each))
        ]
        for_overflow = int(_WORK[effort] * WEIGHT_OF_OVERFLOW)
        plan = Plan(targets, names, own, name, work, for_overflow, _FUEL[effort], uses_solver, models=callees)
        needs = dict.fromkeys([task for each in (*targets, *callees) for task in self._earlier.get(each, ())])
        about = [self._subject.reading.exports[each].binder for each in {*suppliers, *sharers}.intersection(names)]
        return Task(name, plan, about, _seconds(work), work, list(needs), {each: aims[each].open for each in targets})

    def _carrying(
        self, effort: int, searches: Sequence[Task], aims: Mapping[str, Aim], finders: Mapping[Site, list[str]]
    ) -> Iterator[Task]:
        """After the searches, the witnesses of a site are tried on the functions that other tasks have had."""
        homes = {name: task.name for task in searches for name in task.order.targets}
        reaching: dict[Site, list[str]] = {}
        for name in homes:
            for site in aims[name].open:
                reaching.setdefault(site, [*finders.get(site, ())]).append(name)
        shared = {site: names for site, names in reaching.items() if len({homes.get(name) for name in names}) > 1}
        links: dict[str, list[str]] = {}
        for one, other in [(names[0], name) for names in shared.values() for name in names]:
            links.setdefault(one, []).append(other)
            links.setdefault(other, []).append(one)
        for group in map(sorted, components(links)):
            own = {name: aims[name]._replace(may_overflow=False) for name in group}
            wanted = {name: sites for name in group if (sites := [each for each in own[name].open if each in shared])}
            name, targets = f"witnesses {effort} carried to {group[0]} and others", [*wanted]
            targets.sort(key=lambda each: len(own[each].open))
            work = len(targets) * _WORK[effort]
            names = list(dict.fromkeys([*group, *self._suppliers(targets), *self._sharers(targets)]))
            plan = Plan(targets, names, own, name, work, 0, _FUEL[effort], False, _CARRIES[effort])
            needs = list(dict.fromkeys([task for each in group for task in self._earlier.get(each, ())]))
            about = [self._subject.reading.exports[each].binder for each in group]
            yield Task(name, plan, about, _seconds(work), 0, needs, wanted, "carrying")
            for each in targets:
                self._earlier[each].append(name)

    def _sharers(self, targets: Sequence[str]) -> list[str]:
        survey, names = self._equipment.survey, self._catalogue.names
        return list(dict.fromkeys([each for target in targets for each in survey.sharers(target, names)]))

    def _suppliers(self, targets: Sequence[str]) -> list[str]:
        """The exports that make or change what the targets take, and so on. The nearest come first."""
        catalogue, names, seen = self._catalogue, list(targets), set[Declaration]()
        for position, name in enumerate(names):
            if position > _MOST_NAMES:
                break
            supplied = [each.type for own in self._interface.exports[name].applications for each in members(own)]
            parts = constituents([*catalogue.parameters(catalogue.signature(name)), *supplied], into_hidden=False)
            for declaration in [part.declaration for part in parts if part.declaration]:
                if declaration not in seen and is_own(declaration):
                    seen.add(declaration)
                    sources = [each.name for each in catalogue.sources.get(declaration, ())]
                    users = catalogue.users.get(declaration, [])
                    first = [each for each in sources if each not in users]
                    names += [*first[: _MOST_NAMES // 3], *sources[: _MOST_NAMES // 3], *users[: _MOST_NAMES // 3]]
        return names

    def search(self, task: Task, facts: Facts) -> Json:
        if task.name == TOP_LEVEL:
            try:
                self.checker.about_top_level()
            except Rejected as reason:
                raise Undecided(str(reason)) from None
            return TOP_LEVEL
        campaign = Campaign(self._equipment, task.order)
        seeds = [witness for earlier in facts.values() for witness in earlier]
        wanted = {*task.order.targets, *task.order.models}
        close = [each for each in seeds if any(isinstance(head, str) and head in wanted for head, *_ in each[-2:])]
        others = [each for each in seeds if each not in close][-_MOST_OTHER_SEEDS:]
        for witness in seeds if task.order.carries else others + close[-_MOST_SEEDS:]:
            campaign.start_from(witness)
        if not (witnesses := campaign.witnesses()):
            raise Undecided("no call was found to fail")
        return witnesses
