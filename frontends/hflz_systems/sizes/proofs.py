"""The goal that a spec holds for any number of processes."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from hflz.frontend import Goal, Search, View, Witness
from hflz.temporal import properties as p
from hflz.temporal.models.types import Type
from hflz_chc.evidence import Undecided
from hflz_chc.queries import Oracle
from hflz_chc.support.source import InputError, Source
from hflz_systems.language import shapes
from hflz_systems.language.document import Document, listed
from hflz_systems.language.families import Family
from hflz_systems.language.reader import read_family
from hflz_systems.language.scope import Table
from hflz_systems.language.shapes import SetType
from hflz_systems.questions.goals import LinearGoal, SpecGoal
from hflz_systems.sizes.checker.safety import Safety, safety

_FEWEST = 4
"""With fewer processes, the model is itself a small instance."""


def problem_of(family: Family, spec: str) -> Safety:
    """Raises `Undecided` with the reason why there can be no proof."""
    if isinstance(demand := family.obstacle or family.demands.get(spec, "the spec cannot be read for every size"), str):
        raise Undecided(demand)
    return safety(family, demand)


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


def readings(source: Source, options: Mapping[str, str], document: Document) -> dict[str, Callable[[], Family]]:
    """For a model of fixed size: with the largest type of indices left open, and with what sizes it left unknown."""
    indices = {type: name for name, table in document.tables.items() for type in _indices(table)}
    if (largest := max(indices, key=lambda type: type.size or 0, default=None)) is None or (
        largest.size or 0
    ) < _FEWEST:
        return {}
    near = {bound.data + offset for bound in largest.bounds or () for offset in (0, 1)}
    names = [name for name, (shape, cells) in document.constants.items() if name.isidentifier() and cells[0] in near]

    def freed(name: str) -> Family:
        kept = [each for each in listed(options, "set") if each.partition("=")[0].strip() != name]
        free = "\n".join([*listed(options, "free"), name])
        return _opened(source, {**options, "set": "\n".join(kept), "free": free}, ())

    found: dict[str, Callable[[], Family]] = {f"any {x}": partial(freed, x) for x in names if not largest.names}
    return found | {f"the indices of {indices[largest]}": partial(_opened, source, options, [largest])}


def _indices(table: Table) -> list[Type]:
    return [*table.indices, *(shapes.scalars(table.type.element) or () if isinstance(table.type, SetType) else ())]


def _opened(source: Source, options: Mapping[str, str], types: Sequence[Type]) -> Family:
    try:
        family = read_family(source, options, types)
    except InputError as error:
        raise Undecided(error.message) from None
    if not family.open:
        raise Undecided("the parameter sizes no table")
    return family
