"""The goal that a spec holds for any number of processes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from hflz.frontend import Goal, Search, View, Witness
from hflz.temporal import properties as p
from hflz_chc.evidence import Undecided
from hflz_chc.queries import Oracle
from hflz_systems.language.families import Family
from hflz_systems.questions.goals import LinearGoal, SpecGoal
from hflz_systems.sizes.checker.readings import problem_of
from hflz_systems.sizes.checker.safety import Safety


class InvariantGoal(Goal):
    """Each of the `readings` gives a family that has all runs of the model. A proof names the one that it is about."""

    verdicts = ("holds", "fails")

    def __init__(self, readings: Mapping[str, Callable[[], Family]], spec: str, text: str) -> None:
        self.question = {}
        self._readings, self._spec, self._text = readings, spec, text

    def views(self) -> Sequence[View]:
        return ()

    def statement(self) -> str:
        return self._text

    def searches(self) -> Sequence[Search]:
        return [Search("sizes", self.find, 12)]

    def _problem(self, reading: str) -> Safety:
        return problem_of(self._readings[reading](), self._spec)

    def find(self, seed: int) -> Witness:
        from hflz_systems.sizes.search.learning import find_invariant

        reason = Undecided("the model has no type of processes")
        for reading in self._readings:
            try:
                return Witness({"family": reading, **find_invariant(self._problem(reading), seed)}, holds=True)
            except Undecided as error:
                reason = error
        raise reason

    def check_proof(self, witness: Witness, oracle: Oracle) -> None:
        from hflz_systems.sizes.checker.invariants import check_invariant

        check_invariant(self._problem(witness.data["family"]), witness.data, oracle)

    def details(self, holds: bool, witness: Witness | None) -> Mapping[str, Any]:
        return {"trace": None}

    def explain(self, evidence: Any) -> Sequence[str]:
        from hflz_systems.sizes.printing import explained

        return explained(self._problem(evidence.data["family"]), evidence.data)


class AlliedGoal(LinearGoal):
    """A spec of a model of fixed size, which a proof for every size proves too."""

    def __init__(self, goal: LinearGoal, ally: InvariantGoal) -> None:
        super().__init__(goal.model, goal.formula, goal.statement())
        self._ally = ally

    def searches(self) -> Sequence[Search]:
        first, *others = super().searches()
        return [first, *self._ally.searches(), *others]

    def check_proof(self, witness: Witness, oracle: Oracle) -> None:
        (self._ally.check_proof if "family" in witness.data else super().check_proof)(witness, oracle)

    def explain(self, evidence: Any) -> Sequence[str]:
        return self._ally.explain(evidence) if "family" in evidence.data else super().explain(evidence)


def allied(goal: SpecGoal, readings: Mapping[str, Callable[[], Family]], spec: str) -> SpecGoal:
    if not readings or not isinstance(goal, LinearGoal) or any(x.op == "until" for x in p.subformulas(goal.formula)):
        return goal
    return AlliedGoal(goal, InvariantGoal(readings, spec, goal.statement()))
