"""Searches backwards from an aim. A loop that moves numbers by constants counts as one step, however long it runs."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import permutations

from hflz.certificate.models.plans import Aim, Phase, Stride, one_round, set_of
from hflz.temporal.models.evaluation import assignment
from hflz.temporal.models.model import Model, Variable
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import REAL

_MOST_PHASES = 120
_SECONDS = 5
"""Of CPU time for one plan, so that the other ways to a diagram get their turn."""
_LARGEST_SET = 400
"""In subterms."""
_MOST_COMBINED = 8
"""With more transitions that change a switch, loops of several steps are not tried."""


class Planner:
    """`sets` are those of the `plan`. None of them lies within the earlier ones."""

    def __init__(self, model: Model, aim: Aim) -> None:
        self._model, self._aim = model, aim
        self.plan: list[Phase] = []
        self.sets = [aim.aim]
        self._done, self._deadline = 0, time.process_time() + _SECONDS
        self._outside = Solver()
        self._outside.add([model.typed, terms.not_(aim.aim)])
        loops = list(_loops(model))
        # Counting the rounds that bring a real to its aim would give sets with floors, on which the solver stalls.
        reals = {each.name for each in model.state if each.sort is REAL}
        counted = [(path, stride) for path, stride in loops if stride and reals.isdisjoint(stride)]
        self._moves = [*counted, *[([i], {}) for i in range(model.idle)]]
        for path, stride in loops if aim.endless else ():
            self._try(Phase(None, path, stride))

    def extend(self) -> bool:
        """Puts one more move before each set that is new, and says whether that gave more states."""
        targets, self._done = range(self._done, len(self.sets)), len(self.sets)
        for path, stride in self._moves:
            for target in targets:
                self._try(Phase(target, path, stride))
        return len(self.sets) > self._done

    def _try(self, phase: Phase) -> None:
        if len(self.plan) == _MOST_PHASES or time.process_time() > self._deadline:
            return
        with suppress(Undecided):
            found = set_of(self._model, self._aim, self.sets, phase)
            if len(terms.subterms([found])) <= _LARGEST_SET and self._outside.satisfiable([found]):
                self._outside.add([terms.not_(found)])
                self.plan.append(phase)
                self.sets.append(found)


def _is_switch(variable: Variable) -> bool:
    return bool(variable.type.names) or variable.type.size == 2


def _loops(model: Model) -> Iterator[tuple[Sequence[int], Stride]]:
    """Single transitions, and short cycles of those that change a switch, such as the state of a machine."""
    switches = {each.term for each in model.variables if _is_switch(each)}
    switching = [i for i, each in enumerate(model.transitions) if not switches.isdisjoint(each.updates)]
    paths: list[Sequence[int]] = [[i] for i in range(len(model.transitions))]
    if len(switching) <= _MOST_COMBINED:
        paths += [*permutations(switching, 2), *permutations(switching, 3)]
    for path in paths:
        strides = [_stride(model, path, choice) for choice in (1, -1)]
        for stride in strides[: 1 + (strides[0] != strides[1])]:
            with suppress(Undecided):
                if one_round(model, terms.TRUE, path, stride) is not terms.FALSE:
                    yield path, stride


def _stride(model: Model, path: Sequence[int], choice: int) -> Stride:
    """The constants that the path adds if each of its choices has this value."""
    numbers = [each for each in model.variables if not _is_switch(each)]
    ends = [each.term for each in numbers]
    for number in reversed(path):
        transition = model.transitions[number]
        choices = [each.term for each in transition.choices]
        ends = terms.substitute_all(ends, transition.updates)
        ends = terms.substitute_all(ends, assignment(choices, [choice] * len(choices)))
    changes = [(each, terms.sub(end, each.term)) for each, end in zip(numbers, ends, strict=True)]
    return {each.name: each.type.plain(by.data) for each, by in changes if by.op == "const" and by.data}
