"""Decide whether a model has a run, and if it has none, name the conditions that contradict each other.

They are found by reading the model again without some of them. Each such trial is a goal, so the checker accepts that
the conditions which are named leave no run.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice

from hflz.frontend import Outcome, Part
from hflz.temporal import properties as p
from hflz.temporal.models.evaluation import has_obvious_solution
from hflz_chc.support.source import InputError, Source
from hflz_systems.language.conditions import Condition
from hflz_systems.language.document import Document
from hflz_systems.language.reader import read_model
from hflz_systems.questions.goals import LinearGoal
from hflz_systems.reports import display

HAS_RUN = "the model has a run"
_TRIALS_AT_ONCE = 4

Conditions = frozenset[Condition]


class NoRun(LinearGoal):
    """Its words answer the question whether there is a run."""

    verdicts = ("no", "yes")
    prefers_witness = False


class Consistency:
    def __init__(self, source: Source, options: Mapping[str, str], document: Document, name: str = HAS_RUN) -> None:
        self._source, self._options, self._document, self._name = source, options, document, name
        self._all = frozenset(document.conditions)
        self._trials: dict[Conditions, Part | None] = {
            self._all: Part(name, NoRun(document.model, p.FALSE, document.text), presumed=True)
        }

    @cached_property
    def _is_obvious(self) -> bool:
        """Fairness alone can always be met, so then any initial state starts a run."""
        model = self._document.model
        return model.assumed is p.TRUE and not model.recurrences and has_obvious_solution(model.initial, model.state)

    def has_run(self, outcomes: Mapping[str, Outcome]) -> bool | None:
        if self._name in outcomes:
            return not outcomes[self._name].holds
        return True if self._is_obvious else None

    def parts(self, outcomes: Mapping[str, Outcome]) -> list[Part]:
        """The question itself, and after the answer `no` the trials that may narrow the contradiction down."""
        if self._is_obvious:
            return []
        subsets = self._candidates(outcomes) if self.has_run(outcomes) is False else [self._all]
        return list(islice(filter(None, map(self._trial, subsets)), _TRIALS_AT_ONCE))

    def _decided(self, outcomes: Mapping[str, Outcome], *, has_run: bool) -> list[Conditions]:
        return [
            kept
            for kept, part in self._trials.items()
            if part is not None and part.name in outcomes and outcomes[part.name].holds != has_run
        ]

    def _culprits(self, outcomes: Mapping[str, Outcome]) -> list[Condition]:
        fewest = min(self._decided(outcomes, has_run=False), key=len)
        return [each for each in self._document.conditions if each in fewest]

    def _candidates(self, outcomes: Mapping[str, Outcome]) -> Iterator[Conditions]:
        """The culprits without a half, without a quarter, and so on, unless that many are known to have a run."""
        culprits, harmless = self._culprits(outcomes), self._decided(outcomes, has_run=True)
        sizes = [1 << power for power in reversed(range(len(culprits).bit_length()))]
        subsets = [
            frozenset([*culprits[:start], *culprits[start + size :]])
            for size in sizes
            for start in range(0, len(culprits), size)
        ]
        return (each for each in dict.fromkeys(subsets) if not any(each <= known for known in harmless))

    def _trial(self, kept: Conditions) -> Part | None:
        """None if the model cannot be read with so few: an assumption can be what makes a guard linear."""
        if kept not in self._trials:
            try:
                model = read_model(self._source, self._options, self._all - kept).model
            except InputError:
                self._trials[kept] = None
            else:
                name = f"{self._name}, trial {len(self._trials)}"
                self._trials[kept] = Part(name, NoRun(model, p.FALSE), optional=True, presumed=True)
        return self._trials[kept]

    def contradiction(self, outcomes: Mapping[str, Outcome]) -> list[str]:
        """What is known so far of why there is no run: a sentence, and then a line for each condition."""
        culprits = self._culprits(outcomes)
        is_minimal = not any(map(self._trial, self._candidates(outcomes)))
        if len(culprits) == 1:
            cause = "this condition cannot be met"
        else:
            cause = f"{'these' if is_minimal else 'some of these'} conditions contradict each other"
        lines = [f"{each.place}: {each.text}" for each in culprits]
        values = display.equations(self._document.values)
        context = display.wrapped("with ", values) if values else []
        return [f"the model has no run: {cause}", *[f"  {line}" for line in (*lines, *context)]]

    def error(self, outcomes: Mapping[str, Outcome], *notes: str) -> InputError:
        """It points at the last of the conditions that the file has."""
        message = "\n".join([*self.contradiction(outcomes), *notes])
        offsets: Sequence[int] = [each.offset for each in self._culprits(outcomes) if each.offset is not None]
        position = self._source.position(offsets[-1]) if offsets else ()
        return InputError(message, self._source.name, *position)
