"""The states of a model, one by one."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from hflz.temporal.models.evaluation import Guess, Values, assignment, no_guess, solutions
from hflz.temporal.models.model import STEP, Model
from hflz.temporal.models.types import Value
from hflz_chc import terms
from hflz_chc.terms import Term
from hflz_chc.terms.compiling import Compiled, compiled

State = Values

Move = tuple[int, Values]
"""A transition, and its choices."""


class Step(NamedTuple):
    transition: int
    choices: Values
    target: State


class Space:
    """Where a state has too many successors, `guess` picks some. Without one, that raises `Undecided`."""

    def __init__(self, model: Model, guess: Guess = no_guess) -> None:
        self.model, self._guess = model, guess
        self.enabled = compiled(model.state, [each.enabled for each in model.transitions])
        self._effect, self._options, self._read = cache(self._effect_of), cache(self._options_of), cache(self._read_by)
        self._steps: dict[State, list[Step]] = {}

    def initial(self) -> Iterator[State]:
        return solutions(self.model.initial, self.model.state, self._guess)

    def is_initial(self, state: State) -> bool:
        return bool(compiled(self.model.state, [self.model.initial])(state)[0])

    def step(self, state: State, transition: int, choices: Values) -> Step | None:
        """`None` if the guard is false."""
        result = self._effect(transition)(state + choices)
        return Step(transition, choices, result[1:]) if result[0] else None

    def steps(self, state: State) -> list[Step]:
        if state not in self._steps:
            enabled = [i for i, flag in enumerate(self.enabled(state)) if flag]
            found = [self.step(state, i, choices) for i in enabled for choices in self._choices(state, i)]
            self._steps[state] = [each for each in found if each is not None]
        return self._steps[state]

    def observer(self, observed: Sequence[Term]) -> "Observer":
        return Observer(self.model, observed)

    def _choices(self, state: State, transition: int) -> Sequence[Values]:
        if not self.model.transitions[transition].choices:
            return [()]
        return self._options(transition, tuple([state[i] for i in self._read(transition)]))

    def _read_by(self, transition: int) -> list[int]:
        read = set(terms.free_variables(self.model.transitions[transition].guard))
        return [i for i, each in enumerate(self.model.state) if each in read]

    def _options_of(self, transition: int, values: Values) -> list[Values]:
        _, _, choices, guard, *_ = self.model.transitions[transition]
        known = assignment([self.model.state[i] for i in self._read(transition)], values)
        return list(solutions(terms.substitute(guard, known), [each.term for each in choices], self._guess))

    def _effect_of(self, transition: int) -> Compiled:
        _, _, choices, guard, *_ = self.model.transitions[transition]
        return compiled([*self.model.state, *[each.term for each in choices]], [guard, *self.model.after(transition)])


class Observer:
    """Evaluates step terms. They mention a transition's choices only where it is the one taken."""

    def __init__(self, model: Model, observed: Sequence[Term]) -> None:
        mentioned = set(terms.free_variables(*observed))
        choices = [each for each in model.choices if each in mentioned]
        self._function = compiled([STEP, *model.state, *model.following, *choices], observed)
        own = [{each.term: i for i, each in enumerate(transition.choices)} for transition in model.transitions]
        self._places = [[places.get(each) for each in choices] for places in own]

    def __call__(self, state: State, step: Step) -> Values:
        choices: list[Value] = [0 if at is None else step.choices[at] for at in self._places[step.transition]]
        return self._function((step.transition, *state, *step.target, *choices))
