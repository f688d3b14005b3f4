"""Takes each comparison of a kept program in turn, and moves one number to where the operands meet.

Random changes seldom get three numbers right one after another, as a comparison of dates asks.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from math import copysign
from typing import Any

from hflz_ocaml.audit.witnesses.checker.programs import HUGE, Program, Scalar, Text
from hflz_ocaml.audit.witnesses.search.catalogue import Leaf
from hflz_ocaml.audit.witnesses.search.corpus import Corpus, Entry
from hflz_ocaml.audit.witnesses.search.coverage import OUTCOMES
from hflz_ocaml.audit.witnesses.search.editing import replaced
from hflz_ocaml.audit.witnesses.search.generation import Workshop
from hflz_ocaml.audit.witnesses.search.literals import fitted
from hflz_ocaml.audit.witnesses.search.trials import Trials

_STEPS: dict[str, tuple[float, ...]] = {"int": (1, 400), "float": (0.125, 400, 160_000)}
"""A quotient moves only after a long step, and a remainder evenly only in a short one."""
_HAIR, _LARGE_NUMERAL = 1e-6, b"99999"
_MOST_NUMBERS, _MOST_TRIES, _WORK_PER_RUN = 8, 2, 10

_Operands = dict[int, tuple[float, float]]
"""By the first feature of each comparison."""


class Sweep:
    """Of one function. It goes on from the program that has last made a comparison level."""

    def __init__(self, workshop: Workshop, trials: Trials, corpus: Corpus, name: str) -> None:
        self._workshop, self._trials, self._corpus, self._name = workshop, trials, corpus, name
        self._pending: list[Iterator[None]] = []
        self._known, self._tries = 0, Counter[tuple[int, float]]()

    def step(self) -> bool:
        """Makes a few runs, and says whether any were left."""
        entries = self._corpus.of(self._name).entries
        if not self._pending and self._known < len(entries):
            self._pending = [self._from(each, _operands(each.comparisons)) for each in entries[self._known :]]
            self._known = len(entries)
        if not self._pending:
            return False
        try:
            next(self._pending[-1])
        except StopIteration:
            self._pending.pop()
        return True

    def _from(self, entry: Entry, operands: _Operands) -> Iterator[None]:
        leaves = self._workshop.catalogue.leaves(entry.program)
        numbers = [(leaf, leaf.term) for leaf in leaves if isinstance(leaf.term, Scalar) and leaf.term.kind in _STEPS]
        for leaf, number in numbers[-_MOST_NUMBERS:] if operands else ():
            if abs(number.value) <= HUGE:
                yield from self._along(entry, operands, leaf, number)
        for leaf in leaves:
            for text in _with_other_numerals(leaf.term) if isinstance(leaf.term, Text) else ():
                self._trials.work += _WORK_PER_RUN
                self._corpus.run(replaced(entry.program, leaf, text), 3 * entry.cost)
                yield

    def _along(self, entry: Entry, before: _Operands, leaf: Leaf, number: Scalar) -> Iterator[None]:
        def run(value: float) -> tuple[Program, _Operands]:
            self._trials.work += _WORK_PER_RUN
            self._corpus.run(program := replaced(entry.program, leaf, fitted(number.kind, value)), 3 * entry.cost)
            return program, _operands(self._trials.seen.items())

        roots: dict[tuple[int, float], float] = {}
        for step in _STEPS[number.kind]:
            roots = dict(_roots(before, run(number.value + step)[1], number.value, step)) | roots
        yield
        done = set[float]()
        for aim, root in roots.items():
            root = root if number.kind == "float" else round(root)
            if root not in done and self._tries[aim] < _MOST_TRIES:
                done.add(root)
                self._tries[aim] += 1
                program, after = run(root)
                if aim[0] in after and after[aim[0]][0] == after[aim[0]][1]:
                    self._tries[aim] = _MOST_TRIES
                    run(root - 1), run(root + 1)
                    self._pending.append(self._from(entry._replace(program=program), after))
                elif number.kind == "float":  # A fractional part starts again at the root.
                    run(root + copysign(_HAIR, number.value - root))
                yield


def _with_other_numerals(text: Text) -> Iterator[Text]:
    """A parser of several fields checks the range of each, and that nothing follows."""
    numerals = list(re.finditer(rb"[0-9]+", text.data))[:_MOST_NUMBERS]
    if len(numerals) > 1:
        yield Text(text.kind, text.data + b"!")
        for found in numerals:
            yield Text(text.kind, text.data[: found.start()] + _LARGE_NUMERAL + text.data[found.end() :])


def _operands(comparisons: Iterable[tuple[int, tuple[Any, Any] | None]]) -> _Operands:
    return {
        feature - feature % OUTCOMES: pair
        for feature, pair in comparisons
        if pair and isinstance(pair[0], int | float) and isinstance(pair[1], int | float)
    }


def _roots(before: _Operands, after: _Operands, value: float, step: float) -> Iterator[tuple[tuple[int, float], float]]:
    """For each comparison that the step has moved: its feature with the operand that has stayed, and the root."""
    for base, (left, right) in before.items():
        new_left, new_right = after.get(base, (left, right))
        slope = (new_left - new_right) - (left - right)
        if left != right and abs(slope) > 0:
            root = value - step * (left - right) / slope
            if abs(root) <= HUGE:
                yield (base, left if left == new_left else right if right == new_right else 0), root
