"""`hflz verify` for a model: a goal for each spec, one for whether there is a run, and one for each warning."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from hflz.frontend import Goal, Goals, Outcome, Part, Summary, View
from hflz.logic import formulas as f
from hflz.logic.system import System
from hflz_chc.evidence import Undecided
from hflz_chc.support.source import InputError, Source
from hflz_systems.language.document import Claim, Document, RangeCheck, chosen_specs
from hflz_systems.language.reader import read_model
from hflz_systems.questions.consistency import Consistency
from hflz_systems.questions.goals import SpecGoal, goal_for
from hflz_systems.questions.starts import Starts
from hflz_systems.questions.vacuity import VacuityCheck, vacuity_checks
from hflz_systems.sizes.checker.readings import readings
from hflz_systems.sizes.proofs import allied


def spec_goal(document: Document, spec: Claim) -> SpecGoal:
    return goal_for(document.model.extended(spec.unknowns), spec.formula, document.text, document.labels)


def check_goal(document: Document, check: RangeCheck) -> SpecGoal:
    return goal_for(document.model.without_conditions(), check.formula, document.text, {})


class Verification(Goals):
    verdicts = SpecGoal.verdicts

    def __init__(self, source: Source, options: Mapping[str, str]) -> None:
        self.question, self._file = options, source.name
        document = self._document = read_model(source, options)
        self._specs = chosen_specs(document, options, source.name)
        self._consistency = Consistency(source, options, document)
        families = readings(source, options, document)
        self._causes = {name: each.message for name, each in document.checks.items()}
        """For each range check, its place and what it is about."""
        self._goals = {each.name: allied(spec_goal(document, each), families, each.name) for each in self._specs}
        self._starts = {name: Starts(f"{name}, where it starts", goal) for name, goal in self._goals.items()}
        self._checks = {name: allied(check_goal(document, x), families, x.key) for name, x in document.checks.items()}

    @cached_property
    def _vacuity_checks(self) -> list[VacuityCheck]:
        return [] if "no_warnings" in self.question else list(vacuity_checks(self._document, self._specs, self._file))

    def _judged(self, outcomes: Mapping[str, Outcome]) -> Consistency:
        """That of the model which is to show that there is a run."""
        return self._consistency

    def _checks_for(self, outcomes: Mapping[str, Outcome]) -> Sequence[VacuityCheck]:
        return self._vacuity_checks

    def _has_run(self, outcomes: Mapping[str, Outcome]) -> bool | None:
        """A spec can fail only where there is one."""
        return self._some_spec_fails(outcomes) or self._judged(outcomes).has_run(outcomes)

    def _some_spec_fails(self, outcomes: Mapping[str, Outcome]) -> bool:
        return any(not outcomes[name].holds for name in self._goals if name in outcomes)

    def parts(self, outcomes: Mapping[str, Outcome]) -> Sequence[Part]:
        if not self._specs:
            raise InputError("the model has no spec to verify; `hflz example` shows its runs", self._file)
        about_runs = [] if self._some_spec_fails(outcomes) else self._judged(outcomes).parts(outcomes)
        if self._has_run(outcomes) is False:
            return about_runs
        optional = [Part(each.question, each.goal, optional=True) for each in self._checks_for(outcomes)]
        for name in self._goals:
            optional += found if isinstance(found := self._located(name, outcomes), list) else []
        return [*[Part(name, goal) for name, goal in (self._goals | self._checks).items()], *about_runs, *optional]

    def _located(self, name: str, outcomes: Mapping[str, Outcome]) -> Outcome | list[Part]:
        """For a spec that has failed without a trace: a failure that has one, or the questions that lead to it."""
        if name not in outcomes or outcomes[name].holds or outcomes[name].details["trace"] is not None:
            return []
        return self._starts[name].located(outcomes)

    def _traced(self, name: str, outcomes: Mapping[str, Outcome]) -> Outcome | None:
        if isinstance(found := self._located(name, outcomes), Outcome):
            return outcomes[name]._replace(report=found.report, details=found.details)
        return outcomes.get(name)

    def summary(self, outcomes: Mapping[str, Outcome]) -> Summary:
        if (has_run := self._has_run(outcomes)) is False:
            error = self._consistency.error(outcomes)
            return Summary(None, warnings=[str(error)], error=error)
        found = {name: self._traced(name, outcomes) if has_run else None for name in self._goals}
        found |= {name: outcomes.get(name) for name in self._causes if name not in outcomes or not outcomes[name].holds}
        verdicts = {name: "unknown" if each is None else self.verdicts[not each.holds] for name, each in found.items()}
        report = [f"{name}: {verdict}" for name, verdict in verdicts.items()]
        specs = []
        for name, outcome in found.items():
            cause = [self._causes[name]] if name in self._causes else []
            if outcome is not None and (lines := [*outcome.report, *cause, *outcome.explanation]):
                report += ["", f"{name} {verdicts[name]}:", *[f"  {line}" for line in lines]]
            known = (
                {"strategy": None, "trace": None}
                if outcome is None
                else {"strategy": outcome.strategy, **outcome.details}
            )
            specs.append({"name": name, "verdict": verdicts[name], **known})
        if not has_run and (proved := [f"`{name}`" for name in self._goals if name in outcomes]):
            report.append(f"no run breaks {', '.join(proved)}, but it is not known that the model has a run")
        holds = False if "fails" in verdicts.values() else None if "unknown" in verdicts.values() else True
        return Summary(holds, report, self._warnings(outcomes), {"specs": specs})

    def _warnings(self, outcomes: Mapping[str, Outcome]) -> list[str]:
        warnings, open = [], []
        for question, _, when, place, message in self._checks_for(outcomes):
            if question not in outcomes:
                open.append(question)
            elif outcomes[question].holds == when:
                warnings.append("\n  ".join([f"{place}: warning: {message}", *outcomes[question].report]))
        return warnings + ([f"{self._file}: note: not decided in time: {'; '.join(open)}"] if open else [])

    def whole(self) -> Goal:
        return _AllSpecs(self._document, self._goals | self._checks, self._file)


class _AllSpecs(Goal):
    verdicts = SpecGoal.verdicts

    def __init__(self, document: Document, goals: Mapping[str, SpecGoal], file: str) -> None:
        self.question = {}
        self._document, self._goals, self._file = document, goals, file

    def views(self) -> Sequence[View]:
        try:
            systems = [goal.system(f"S{i}_") for i, goal in enumerate(self._goals.values(), 1)]
        except Undecided as error:
            raise InputError(str(error), self._file) from error
        whole = System(f.conj([each.goal for each in systems]), tuple(x for each in systems for x in each.equations))
        return [View("specs", whole, proves=True, refutes=True)]

    def info(self) -> Mapping[str, str]:
        model, specs = self._document.model, [each for each in self._document.specs if each.name in self._goals]
        return {
            "variables": str(sum(not each.frozen for each in model.variables)),
            "unknown parameters": ", ".join(each.name for each in model.variables if each.frozen) or "none",
            "actions": ", ".join(each.name for each in self._document.actions) or "none",
            "specs": ", ".join(f"{each.name} ({min(each.formula.logics, default='initial')})" for each in specs)
            or "none",
        }
