"""A run to show when only the negation of a spec has been proved. It is found by trial, and is no evidence."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from itertools import chain, islice
from operator import and_, or_
from random import Random
from typing import NamedTuple

from hflz.temporal.monitors import DIVERGES, FINAL, Spec
from hflz.temporal.properties import Property
from hflz.temporal.words import Letter
from hflz_chc import terms
from hflz_chc.terms import Term
from hflz_ocaml.ir.core import Primitive
from hflz_ocaml.running.machine import Chooser
from hflz_ocaml.running.runs import Run, Runner
from hflz_ocaml.running.values import OutOfFuel
from hflz_ocaml.temporal.searches.recurrence import choosers
from hflz_ocaml.temporal.watching import Watcher, solution

FUEL, _LONG_FUEL = 500, 10_000
TRIALS = 20
_RUNS, _CANDIDATES = 150, 12


class Illustration(NamedTuple):
    """A run that seems to break the spec with this `number`, for these `values`, and that had this much `fuel`.

    If `events` is set, so did all `TRIALS` that began with so many of its `choices`, and so with so many `events`.
    """

    run: Run
    number: int
    values: Mapping[Term, Term]
    fuel: int
    events: int | None = None
    choices: int = 0


class Illustrator:
    def __init__(self, runner: Runner, watcher: Watcher, specs: Sequence[Spec]) -> None:
        self._runner, self._watcher, self._specs = runner, watcher, specs
        self._choosers, self._random = choosers(runner, 0), Random(0)

    def find(self) -> Illustration | None:
        seen = []
        for found in self._candidates():
            if self._specs[found.number].formula.is_linear:
                return found
            seen.append(self._trapped(found))
            if sum([each.events is not None for each in seen]) == _CANDIDATES:
                break
        return min(seen, key=lambda each: (each.events is None, each.events or 0, each.run.cost), default=None)

    def _candidates(self) -> Iterator[Illustration]:
        tries = 3 * _CANDIDATES
        for choose in islice(self._choosers, _RUNS):
            for number, spec in enumerate(self._specs):
                with suppress(OutOfFuel):
                    run = self._run([], choose, FUEL)
                    if tries and (values := self._broken(run, number)) is not None:
                        tries -= 1
                        if not spec.formula.is_linear:
                            yield Illustration(run, number, values, FUEL)
                            continue
                        run = self._run(run.values, choose, _LONG_FUEL)
                        if (values := self._broken(run, number)) is not None:
                            yield Illustration(run, number, values, _LONG_FUEL)

    def _run(self, start: Sequence[int], choose: Chooser, fuel: int) -> Run:
        """Afterwards `_before` has the number of events before each choice."""
        given, self._before = iter(start), list[int]()

        def chooser(choice: Primitive, bound: int | None) -> int:
            self._before.append(len(self._watcher.events))
            return choose(choice, bound) if (value := next(given, None)) is None else value

        return Run(self._runner.interpreter, chooser, fuel)

    def _broken(self, run: Run, number: int, values: Mapping[Term, Term] | None = None) -> Mapping[Term, Term] | None:
        """Values for which the latest run breaks the spec, if it is the only run and its second half repeats."""
        events, spec = self._watcher.events, self._specs[number]
        has_ended = bool(events) and events[-1][0] in FINAL
        if not has_ended and (run.finished or run.lasso or run.cost < FUEL):
            return None
        loop = len(events) - 1 if has_ended else len(events) // 2 if len(events) > FUEL // 25 else len(events)
        if spec.formula.is_linear:
            return None if has_ended else solution(self._watcher.if_repeated(number, loop), tuple(spec.unknowns))
        if values is None:
            seen = [*chain.from_iterable(probes for _, probes in events), terms.num(0), terms.TRUE, terms.FALSE]
            values = {x: self._random.choice([each for each in seen if each.sort is x.sort]) for x in spec.unknowns}
        word = [*events, *([(DIVERGES, ())] if loop == len(events) else [])]
        letters = [{**self._watcher.letter(each), **values} for each in word]
        return None if _Word(letters, loop).positions(spec.formula, {}) & 1 else values

    def _trapped(self, found: Illustration) -> Illustration:
        """The latest run, with the fewest of its choices after which no trial meets the spec, if there are such."""
        values, before = found.run.values, [*self._before, len(self._watcher.events)]
        for count in [each for each in (*range(9), 12, 16, 24, 32) if each <= len(values)]:
            trials = (self._run(values[:count], choose, FUEL) for choose in islice(self._choosers, TRIALS))
            if all(self._broken(each, found.number, found.values) is not None for each in trials):
                return found._replace(events=before[count - 1] if count else 0, choices=count)
        return found


class _Word:
    """A lasso, on which a set of positions is the bits of an integer."""

    def __init__(self, letters: Sequence[Letter], loop: int) -> None:
        self._letters, self._loop, self._all = letters, loop, (1 << len(letters)) - 1
        self._tests: dict[Term, int] = {}

    def _where(self, test: Term) -> int:
        if test not in self._tests:
            truths = [terms.substitute(test, each) is terms.TRUE for each in self._letters]
            self._tests[test] = sum([holds << i for i, holds in enumerate(truths)])
        return self._tests[test]

    def positions(self, formula: Property, names: Mapping[str, int]) -> int:
        """Those at which a formula of the μ-calculus holds."""
        if formula.op in ("atom", "name"):
            return names[formula.data] if formula.op == "name" else self._where(formula.data)
        if formula.op in ("mu", "nu"):
            found = self._all if formula.op == "nu" else 0
            while found != (found := self.positions(formula.args[0], {**names, formula.data: found})):
                pass
            return found
        args = [self.positions(each, names) for each in formula.args]
        if formula.op in ("and", "or"):
            return reduce(and_ if formula.op == "and" else or_, args)
        after = args[0] >> 1 | (args[0] >> self._loop & 1) << len(self._letters) - 1
        counts = self._where(formula.data)
        return after & counts if formula.op == "diamond" else after | self._all & ~counts
