"""Looks for a round that goes on for ever: random runs propose one, and its facts are thinned to a recurrent set."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from random import Random
from typing import NamedTuple

from hflz.frontend import Witness
from hflz.temporal.monitors import Spec
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.smt.solver import Solver
from hflz_chc.smtlib.printer import print_term
from hflz_chc.termination.orbits import recurrent_set
from hflz_chc.terms import Term
from hflz_ocaml.ir.core import Primitive
from hflz_ocaml.lowering.inputs import Attempt
from hflz_ocaml.running.checkers.witnesses import witness_of
from hflz_ocaml.running.lassos import LassoFinder
from hflz_ocaml.running.machine import Chooser
from hflz_ocaml.running.runs import Run, Runner, is_boolean
from hflz_ocaml.running.searches.generation import Generator
from hflz_ocaml.running.searches.shrinking import shrink
from hflz_ocaml.running.values import Code, Frame, OutOfFuel, Value
from hflz_ocaml.temporal.rounds import Plan, Round, RoundRunner
from hflz_ocaml.temporal.watching import Watcher, solution

_FUELS = (100, 100, 300, 100, 100, 300, 2000)
_ANCESTORS, _PROPOSALS = 6, 5
_FRUITLESS_RUNS = 3000


class _Call(NamedTuple):
    """Its number, and how many choices and events have come before it."""

    number: int
    choices: int
    events: int


class _Proposal(NamedTuple):
    """The spec with this number is `broken` if the events between the calls repeat."""

    earlier: _Call
    later: _Call
    number: int
    broken: Term


class _Scout(LassoFinder):
    def __init__(self, runner: Runner, watcher: Watcher, specs: Sequence[Spec], random: Random) -> None:
        super().__init__(runner.program)
        self._watcher, self._specs, self._random = watcher, specs, random

    def run(self, choose: Chooser, fuel: int) -> None:
        self.proposals: list[_Proposal] = []
        self._calls, self._stack = 0, list[tuple[object, _Call]]()
        super().run(choose, fuel)

    def _finish(self, result: Value) -> Value:
        outer = len(self._stack)
        try:
            return super()._finish(result)
        finally:
            del self._stack[outer:]

    def _entered(self, body: Code) -> Code:
        def enter(frame: Frame) -> Value:
            self._calls += 1
            call = _Call(self._calls, self.choices, len(self._watcher.events))
            same = [each for routine, each in self._stack[-100:] if routine is frame[1]][-_ANCESTORS:]
            if same and self._random.random() < 20 / self._calls:
                earlier = self._random.choice([*same, same[-1]])
                for number in range(len(self._specs)):
                    if (broken := self._watcher.if_repeated(number, earlier.events)) is not terms.FALSE:
                        self.proposals.append(_Proposal(earlier, call, number, broken))
            self._stack.append((frame[1], call))
            return body(frame)

        return enter


def choosers(runner: Runner, seed: int) -> Iterator[Chooser]:
    """Those with small numbers come first, since their runs are the easiest to read."""
    generator = Generator(runner, seed)

    def small(choice: Primitive, bound: int | None) -> int:
        low, high = runner.range_of(choice, bound) or (-scale, scale)
        return runner.fitted(choice, bound, generator.random.randint(max(low, -scale), min(high, max(low, 0) + scale)))

    for number in count():
        scale = 1 + number // 15 % 4
        yield small if number < 40 or number % 3 == 0 else generator.chooser()


def search(runner: RoundRunner, watcher: Watcher, specs: Sequence[Spec], seed: int) -> Witness:
    random, tried, idle = Random(seed), set[str](), 0
    scout = _Scout(runner, watcher, specs, random)
    for number, choose in enumerate(choosers(runner, seed)):
        run = Run(scout, choose, _FUELS[number % len(_FUELS)] * (1 + number // 100 % 3 * 20 * (not tried)))
        early, late = scout.proposals[:_PROPOSALS], scout.proposals[_PROPOSALS:]
        idle += 1
        for each in [*early, *random.sample(late, min(len(late), 2))]:
            with suppress(OutOfFuel, Undecided):
                for plan in _plans(run, each, specs[each.number], random):
                    stem = run.values[: each.later.choices]
                    if (key := repr((plan, stem))) not in tried:
                        tried.add(key)
                        idle = 0
                        if witness := _attempt(runner, plan, stem, 4 * run.cost):
                            return witness
        if idle > _FRUITLESS_RUNS:
            break
    raise Undecided("no round was found that goes on for ever")


def _plans(run: Run, proposal: _Proposal, spec: Spec, random: Random) -> Iterator[Plan]:
    """The round repeats what has just happened. Its draws stay as they were, or grow with a variable."""
    earlier, later, number, broken = proposal
    if (found := solution(broken, tuple(spec.unknowns))) is None:
        return
    values = [int(found[each].data) if each in found else 0 for each in spec.unknowns]
    calls = [earlier.number, later.number, 2 * later.number - earlier.number]
    draws = list(zip(run.choices, run.values, strict=True))[earlier.choices : later.choices]
    for positions in [-1], [0], [-1, 0, 1, 2]:
        rules = [[int(value), random.choice(positions) if _may_grow(choice) else -1] for choice, value in draws]
        yield Plan(calls, rules, number, values)


def _may_grow(choice: Primitive) -> bool:
    return not is_boolean(choice) and not isinstance(choice, Attempt)


def _attempt(runner: RoundRunner, plan: Plan, stem: Sequence[int], fuel: int) -> Witness | None:
    runner.detector.plan = plan
    run = runner.attempt(stem, fuel)
    if not runner.refutes(run) or not isinstance(found := run.lasso, Round):
        return None
    if (
        states := recurrent_set(Solver(), found.first, terms.and_(found.facts), found.following, [*found.first])
    ) is None:
        return None
    drawn = [terms.substitute(term, found.first).data for _, term in found.draws]
    if runner.plain.refutes(simpler := runner.plain.attempt([*stem, *drawn, *drawn], 2 * fuel)):
        return witness_of(runner.plain, shrink(runner.plain, simpler))
    return Witness({"stem": witness_of(runner, run).data, "round": plan._asdict(), "recurrent": print_term(states)})
