"""Endless runs that never repeat a state: a call leads to a call of the same code, and both are in a recurrent set.

The round between them is run once, from a general state. It goes the same way from every state that meets the facts
which it finds, with draws that follow the same rules, and the spec cannot tell its events apart. So if the set
implies those facts, and holds again afterwards, the rounds go on for ever and the spec sees a lasso.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from hflz.frontend import Witness
from hflz.temporal.monitors import Spec
from hflz_chc import terms
from hflz_chc.evidence import Rejected
from hflz_chc.queries import Oracle
from hflz_chc.smtlib.term_reader import read_term
from hflz_chc.terms import Term
from hflz_ocaml.ir.core import Primitive
from hflz_ocaml.ir.primitives import CALLER
from hflz_ocaml.running.checkers.witnesses import confirm
from hflz_ocaml.running.lassos import Lasso, LassoFinder
from hflz_ocaml.running.machine import Chooser
from hflz_ocaml.running.runs import Run, Runner, is_boolean
from hflz_ocaml.running.symbolic import Symbolic, Trail, term_of
from hflz_ocaml.running.values import Code, Exited, Failed, Frame, OutOfFuel, Value
from hflz_ocaml.temporal.states import Generaliser, Node, assignment, has_hole, instance, state_of
from hflz_ocaml.temporal.watching import Violation, Watcher

_MOST_WORK = 20_000
_TAKE_HOLES = {"mark", "raise", "failwith", "invalid_arg", "==", "!=", "^", "format", "unchanged_during", "read_only"}
"""The primitives that pass a hole on, or else give up."""
_TAKE_HOLES |= {
    f"array_{each}" for each in ("literal", "make", "length", "get", "set", "get_unchecked", "set_unchecked")
}


class Plan(NamedTuple):
    """The round leads from the second of the `calls` to the third, and what differs at the first may vary.

    A draw is a number, plus the growth since that first call of the variable with this position, if it is not -1.
    The spec with this `number` is to be false for these `values` of its unknowns.
    """

    calls: Sequence[int]
    draws: Sequence[Sequence[int]]
    number: int
    values: Sequence[int]


class Round(Lasso):
    """Its variables start with the `first` values. If the `facts` hold, they end with the `following` ones."""

    def __init__(self, frame: Frame, tokens: int) -> None:
        super().__init__(frame, 1 << 62, tokens)
        self.names: dict[Term, str] = {}
        self.first: dict[Term, Term] = {}
        self.following: dict[Term, Term] = {}
        self.facts: list[Term] = []
        self.draws: list[tuple[Primitive, Term]] = []
        self.values: Mapping[Term, Term] = {}
        self.number = 0
        self.recurrent = terms.TRUE


class _Rounder(LassoFinder):
    """A run raises its `Round`, or else gives up."""

    plan: Plan

    def __init__(self, runner: Runner, watcher: Watcher, specs: Sequence[Spec]) -> None:
        super().__init__(runner.program)
        self._runner, self._watcher, self._specs = runner, watcher, specs

    def run(self, choose: Chooser, fuel: int) -> None:
        self._calls = 0
        super().run(choose, fuel)

    def _entered(self, body: Code) -> Code:
        def enter(frame: Frame) -> Value:
            self._calls += 1
            earlier, start, end = self.plan.calls
            if self._calls == earlier:
                self._earlier: Node = state_of(self, frame)
            elif self._calls == start:
                general = self._begin(frame)
                # The first two come from calling a hole or writing to one.
                with suppress(AttributeError, TypeError, Failed, Exited, Violation):
                    self._finish(body(general))
                raise OutOfFuel
            elif self._calls == end:
                self._end(frame)
            return body(frame)

        return enter

    def operation(self, primitive: Primitive) -> Callable[..., Value]:
        """Python's `is` looks at a hole without giving up, so most primitives must not get one."""
        operate = super().operation(primitive)

        def without_holes(*operands: Value) -> Value:
            if self._calls >= self.plan.calls[1] and has_hole(operands):
                raise OutOfFuel
            return operate(*operands)

        return operate if primitive.name in _TAKE_HOLES else without_holes

    def _begin(self, frame: Frame) -> Frame:
        found = self._round = Round(frame, self.formats.input.tokens if self.formats else 0)
        trail, growths, rules = Trail(self, _MOST_WORK), list[Any](), iter(self.plan.draws)
        calls_back = [each.marker for each in self._runner.program.interface.callbacks]

        def variable(name: str, earlier: int, value: int) -> Symbolic:
            term = terms.var(f"x{len(growths)}")
            found.names[term], found.first[term] = name, terms.num(value)
            growths.append(Symbolic(value, term, trail) - earlier)
            return Symbolic(value, term, trail)

        def choose(choice: Primitive, bound: int | None) -> Any:
            if choice.name == CALLER and choice not in calls_back:
                raise OutOfFuel  # Making an argument could go on for ever, which is no run of the program.
            number, position = next(rules, (0, -1))
            value = number + growths[position] if 0 <= position < len(growths) else number
            if (limits := self._runner.range_of(choice, bound)) and not limits[0] <= value <= limits[1]:
                raise OutOfFuel
            found.draws.append((choice, term_of(value)))
            return value > 0 if is_boolean(choice) else value

        state = state_of(self, frame)
        general = Generaliser(self, variable).frame(self._earlier, state, frame)
        self._general, self._trail = state_of(self, general), trail
        pairs = instance(self._general, state)
        if pairs is None or any(found.first.get(left, left) is not right for left, right in pairs):
            raise OutOfFuel
        found.number, unknowns = self.plan.number, self._specs[self.plan.number].unknowns
        found.values = {x: terms.constant(value, x.sort) for x, value in zip(unknowns, self.plan.values, strict=True)}
        self._watcher.focus = found.number, found.values
        self._before, self._events, self.chooser = self.hidden_state(), len(self._watcher.events), choose
        return general

    def _end(self, frame: Frame) -> None:
        found, pairs = self._round, instance(self._general, state_of(self, frame))
        broken = terms.substitute(self._watcher.if_repeated(found.number, self._events), found.values)
        if pairs is None or self.hidden_state() != self._before or broken is not terms.TRUE:
            raise OutOfFuel
        found.following, demanded = assignment(pairs)
        found.facts = [*[each.fact for each in self._trail.steps], demanded]
        found.first = {x: value for x, value in found.first.items() if x in found.following}
        raise found


class RoundRunner(Runner):
    """Its runs refute only by a `Round`, unlike those of the `plain` one."""

    def __init__(self, runner: Runner, watcher: Watcher, specs: Sequence[Spec]) -> None:
        super().__init__(runner.program, termination=True)
        self.plain, self._watcher, self._specs = runner, watcher, specs

    @cached_property
    def detector(self) -> _Rounder:
        return _Rounder(self, self._watcher, self._specs)

    def goes_wrong(self, run: Run) -> bool:
        return isinstance(run.lasso, Round)

    def confirmed(self, witness: Witness) -> Run:
        """`check` is still to be asked about its round."""
        data = witness.data
        plan = self.detector.plan = Plan(**data["round"])
        numbers = [*plan.calls, *[x for each in plan.draws for x in each], plan.number, *plan.values]
        if any(type(each) is not int for each in numbers) or not 0 < plan.calls[0] < plan.calls[1] < plan.calls[2]:
            raise Rejected("a round consists of integers, and its calls are in order")
        if plan.number not in range(len(self._specs)):
            raise Rejected("a round names a spec that is not there")
        run = confirm(self, Witness(data["stem"]))
        assert isinstance(run.lasso, Round)
        run.lasso.recurrent = read_term(data["recurrent"], list(run.lasso.first), [])
        return run


def check(found: Round, oracle: Oracle) -> None:
    states = found.recurrent
    if terms.substitute(states, found.first) is not terms.TRUE:
        raise Rejected("the stem does not lead into the recurrent set")
    if oracle([states, terms.not_(terms.and_([*found.facts, terms.substitute(states, found.following)]))]):
        raise Rejected("a round may go another way, or leave the recurrent set")
