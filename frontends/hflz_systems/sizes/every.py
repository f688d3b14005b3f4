"""`hflz verify` for any number of processes. A proof for every size races with the instances, from the smallest on."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from itertools import islice

from hflz.frontend import Goal, Outcome, Part, Summary
from hflz.temporal import properties as p
from hflz.temporal.models.evaluation import has_obvious_solution
from hflz_chc.evidence import Undecided
from hflz_chc.support.source import InputError, Source
from hflz_systems.language.document import Document, chosen_specs, listed
from hflz_systems.language.reader import read_family, read_model, read_start
from hflz_systems.questions.consistency import HAS_RUN, Consistency, NoRun
from hflz_systems.questions.vacuity import VacuityCheck, blockages, vacuity_checks
from hflz_systems.questions.verification import Verification, check_goal, spec_goal
from hflz_systems.reports import display
from hflz_systems.sizes import numbers
from hflz_systems.sizes.checker.readings import problem_of
from hflz_systems.sizes.proofs import InvariantGoal

_MOST_INSTANCES = 8
"""For each parameter that gives a size."""
_FIRST_AT_ONCE = 3


class _Instance:
    """The model with values for its sizes."""

    def __init__(self, source: Source, options: Mapping[str, str], values: numbers.Numbers) -> None:
        self.values = {each.name: value.data for each, value in values.items()}
        self.label = ", ".join(settings := display.equations(self.values))
        self._source = source
        free = [each for each in listed(options, "free") if each not in self.values]
        self.options = {**options, "set": "\n".join([*listed(options, "set"), *settings]), "free": "\n".join(free)}
        self.goal = cache(self._goal)

    @cached_property
    def document(self) -> Document | InputError:
        try:
            return read_model(self._source, self.options)
        except InputError as error:
            return InputError(f"{error.message}, with {self.label}", error.file, error.line, error.column, error.text)

    @cached_property
    def consistency(self) -> Consistency:
        assert isinstance(self.document, Document)
        return Consistency(self._source, self.options, self.document, f"{HAS_RUN} with {self.label}")

    @cached_property
    def vacuity_checks(self) -> list[VacuityCheck]:
        document, file = self.document, self._source.name
        assert isinstance(document, Document)
        found = vacuity_checks(document, chosen_specs(document, self.options, file), file)
        return [each._replace(question=f"{each.question} with {self.label}") for each in found]

    @cached_property
    def start(self) -> Part | None:
        """It holds if there is no initial state. `None` if one is obvious, or if this size cannot be read."""
        try:
            model = read_start(self._source, self.options)
        except InputError:
            return None
        if has_obvious_solution(model.initial, model.state):
            return None
        name = f"whether there is an initial state with {self.label}"
        return Part(name, NoRun(model, p.FALSE), optional=True, presumed=True)

    def _goal(self, key: str) -> Goal | None:
        """For the name of a spec, or the key of a range check. `None` if this size does not need that check."""
        document = self.document
        assert isinstance(document, Document)
        specs = [spec_goal(document, each) for each in document.specs if each.name == key]
        return next(iter(specs + [check_goal(document, x) for x in document.checks.values() if x.key == key]), None)


class EverySize(Verification):
    """Whether there is a run, and the warnings, are asked of one small instance, or of the next if it has none."""

    def __init__(self, source: Source, options: Mapping[str, str]) -> None:
        family = self._family = read_family(source, options)
        parameters = numbers.size_parameters(family)
        self._parameters = " and ".join([each.name for each in parameters])
        found = list(islice(numbers.admissible(family), _MOST_INSTANCES * len(parameters)))
        self._is_any_size_allowed = bool(found)
        # A size that is ruled out has no run, and the error about that names the conditions at fault.
        if not (found := found or list(islice(numbers.admissible(family, assuming=False), 1))):
            raise InputError(f"a type is empty for every natural number for {self._parameters}", source.name)
        self._instances = [_Instance(source, options, each) for each in found]
        if isinstance(error := self._instances[0].document, InputError):
            raise error
        several = [x for x, each in zip(self._instances, found, strict=True) if min(numbers.sizes(family, each)) > 1]
        likely = [x for x, each in zip(self._instances, found, strict=True) if numbers.plainly_allowed(family, each)]
        several.sort(key=lambda each: each not in likely)
        self._sample = next(filter(_has_obvious_start, several[:_FIRST_AT_ONCE]), (several or self._instances)[0])
        if isinstance(error := self._sample.document, InputError):
            raise error
        super().__init__(source, self._sample.options)
        self.question = options
        checks = {key: x.message for key, x in family.demands.items() if not isinstance(x, str) and x.message}
        if family.obstacle or any(isinstance(each, str) for each in family.demands.values()):
            checks |= {each.key: each.message for each in self._document.checks.values()}
        numbered = {f"range check {i}": key for i, key in enumerate(checks, 1)}
        self._causes = {name: checks[key] for name, key in numbered.items()}
        self._keys = {name: name for name in self._goals} | numbered
        self._proofs = {
            x: InvariantGoal({"": lambda: family}, key, self._document.text) for x, key in self._keys.items()
        }
        self._obstacle = cache(self._obstacle_of)

    def _runs(self, instance: _Instance) -> Consistency:
        return self._consistency if instance is self._sample else instance.consistency

    def _running(self, outcomes: Mapping[str, Outcome]) -> _Instance:
        """The first from the sample on that may have a run, or else a smaller one. If none has, the sample."""
        at = self._instances.index(self._sample)
        order = [*self._instances[at:], *reversed(self._instances[:at])]
        readable = (each for each in order if isinstance(each.document, Document))
        return next((each for each in readable if self._runs(each).has_run(outcomes) is not False), self._sample)

    def _judged(self, outcomes: Mapping[str, Outcome]) -> Consistency:
        return self._runs(self._running(outcomes))

    def _checks_for(self, outcomes: Mapping[str, Outcome]) -> Sequence[VacuityCheck]:
        running = self._running(outcomes)
        return (
            self._vacuity_checks
            if running is self._sample or "no_warnings" in self.question
            else running.vacuity_checks
        )

    def _starts_asked(self, outcomes: Mapping[str, Outcome]) -> list[tuple[_Instance, Part]]:
        """From the largest size down, for as long as each is known to have no initial state."""
        found, running = list[tuple[_Instance, Part]](), self._running(outcomes)
        for each in reversed(self._instances) if "no_warnings" not in self.question else ():
            if each is running or (part := each.start) is None:
                break
            found.append((each, part))
            if part.name not in outcomes or not outcomes[part.name].holds:
                break
        return found

    def _about_starts(self, outcomes: Mapping[str, Outcome]) -> list[str]:
        asked = self._starts_asked(outcomes)
        if empty := [each for each, part in asked if part.name in outcomes and outcomes[part.name].holds]:
            sizes = "; ".join([each.label for each in reversed(empty)])
            message = f"there is no initial state with {sizes}, so every spec holds there; no larger size was tried"
            return [f"{self._file}: warning: {message}"]
        return [f"{self._file}: note: not decided in time: {x.name}" for _, x in asked if x.name not in outcomes]

    def _located(self, name: str, outcomes: Mapping[str, Outcome]) -> list[Part]:
        """The initial states of the sample say nothing of a failure at another size."""
        return []

    @cached_property
    def _blockages(self) -> list[VacuityCheck]:
        """A range or a queue that is wide enough for the sample may block an action among more processes.

        With choices, it can take the solver very long to read the guards of a large instance.
        """
        if self._document.model.choices:
            return []
        largest = self._instances[-1]
        if "no_warnings" in self.question or largest is self._sample or isinstance(largest.document, InputError):
            return []
        return [x._replace(question=f"{x.question} with {largest.label}") for x in blockages(largest.document)]

    def _obstacle_of(self, name: str) -> str:
        try:
            problem_of(self._family, self._keys[name])
        except Undecided as reason:
            return str(reason)
        return ""

    def _open(self, name: str, outcomes: Mapping[str, Outcome]) -> list[_Instance]:
        """The instances that are not known to meet the spec. A large one is read only once its turn has come."""
        found = list[_Instance]()
        for i, each in enumerate(self._instances):
            if len(found) >= (2 if i < _FIRST_AT_ONCE else 1) or isinstance(each.document, InputError):
                break
            if f"{name} with {each.label}" not in outcomes and each.goal(self._keys[name]):
                found.append(each)
        return found

    def _failure(self, name: str, outcomes: Mapping[str, Outcome]) -> _Instance | None:
        failed = (x for x in self._instances if (known := outcomes.get(f"{name} with {x.label}")) and not known.holds)
        return next(failed, None)

    def _smaller(self, name: str, failure: _Instance, outcomes: Mapping[str, Outcome]) -> list[_Instance]:
        """Those that are still open."""
        before = self._instances[: self._instances.index(failure)]
        return [x for x in before if f"{name} with {x.label}" not in outcomes and x.goal(self._keys[name])]

    def _own_parts(self, name: str, outcomes: Mapping[str, Outcome]) -> list[Part]:
        if name in outcomes:
            return [Part(name, self._proofs[name])]
        failure = self._failure(name, outcomes)
        proof = [] if failure or self._obstacle(name) else [Part(name, self._proofs[name])]
        return proof + [
            Part(f"{name} with {each.label}", goal, optional=bool(failure), presumed=True)
            for each in (self._smaller(name, failure, outcomes) if failure else self._open(name, outcomes))
            if (goal := each.goal(self._keys[name]))
        ]

    def _overall(self, outcomes: Mapping[str, Outcome]) -> dict[str, Outcome]:
        """With the smallest failure of each spec under the spec's own name."""
        found = dict(outcomes)
        for name in self._keys:
            if failure := self._failure(name, outcomes):
                outcome = outcomes[f"{name} with {failure.label}"]
                if trace := outcome.details.get("trace"):
                    trace = {**trace, "unknowns": failure.values | trace["unknowns"]}
                report = display.changes(trace) if trace else [f"with {failure.label}", *outcome.report]
                report += [f"not decided in time: {x.label}" for x in self._smaller(name, failure, outcomes)]
                found[name] = outcome._replace(report=report, details={"trace": trace, "size": failure.values})
        return found

    def parts(self, outcomes: Mapping[str, Outcome]) -> Sequence[Part]:
        inherited = super().parts(overall := self._overall(outcomes))
        if self._has_run(overall) is False:
            return inherited
        others = [each._replace(presumed=True) for each in inherited if each.name not in self._goals | self._checks]
        others += [Part(each.question, each.goal, optional=True, presumed=True) for each in self._blockages]
        others += [part for _, part in self._starts_asked(outcomes)]
        if self._some_spec_fails(overall) and "no_warnings" not in self.question:
            # The failure shows a run, but the warnings need a size that has one.
            others += [each._replace(optional=True) for each in self._judged(outcomes).parts(outcomes)]
        others = list({each.name: each for each in others}.values())
        return [*[part for name in self._keys for part in self._own_parts(name, outcomes)], *others]

    def summary(self, outcomes: Mapping[str, Outcome]) -> Summary:
        summary = super().summary(overall := self._overall(outcomes))
        if summary.error is not None:
            error = self._consistency.error(outcomes, *self._other_sizes())
            return summary._replace(warnings=[str(error)], error=error)
        notes = (
            [f"what holds is proved for every {self._parameters}"] if any(x in outcomes for x in self._goals) else []
        )
        for name in [each for each in self._keys if each not in overall]:
            held = [x.label for x in self._instances if f"{name} with {x.label}" in outcomes]
            known = f"holds with {'; '.join(held)}, but " if held else ""
            reason = self._obstacle(name) or "no invariant was found"
            notes.append(f"`{name}` {known}is not decided for every {self._parameters}: {reason}")
        running = self._running(outcomes)
        warnings = [each.replace(": warning: ", f": warning: with {running.label}, ", 1) for each in summary.warnings]
        own = "" if running is self._sample else f" with {running.label}"
        label = self._instances[-1].label
        for question, _, _, place, message in self._blockages:
            large, small = (outcomes.get(x) for x in (question, question.removesuffix(f" with {label}") + own))
            if large and not large.holds and (small is None or small.holds):
                warnings.append("\n  ".join([f"{place}: warning: with {label}, {message}", *large.report]))
        report = [*summary.report, *([""] if notes else []), *notes] if summary.report else []
        return summary._replace(report=report, warnings=[*warnings, *self._about_starts(outcomes)])

    def _other_sizes(self) -> list[str]:
        """What to add to the error that the sample has no run."""
        if not self._is_any_size_allowed:
            return [f"  nor has it one for any other {self._parameters} below {numbers.limit(self._family)}"]
        tried = [x.label for x in self._instances if x is not self._sample and isinstance(x.document, Document)]
        advice = "  if only larger sizes have one, leave the smaller ones out with an `assume`"
        return [f"  nor has it one with {'; '.join(tried)}", advice] if tried else []

    def whole(self) -> Goal:
        first = next(iter(self._sample.values))
        raise InputError(f"only a model of known size has a formula; give one, as in `--set {first}=3`", self._file)


def _has_obvious_start(instance: _Instance) -> bool:
    document = instance.document
    return isinstance(document, Document) and has_obvious_solution(document.model.initial, document.model.state)
