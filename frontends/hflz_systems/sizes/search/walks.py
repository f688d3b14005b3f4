"""States that an instance reaches, from random walks."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from random import Random

from hflz.temporal.models.evaluation import Values
from hflz.temporal.models.model import Variable
from hflz.temporal.models.types import Value
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.smt.searches.wishes import satisfiable_wishing
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import REAL, Term
from hflz_chc.terms.compiling import compiled
from hflz_systems.sizes.search.instances import Instance

_STARTS = 16
_LENGTH = 30
_LARGEST = 10**9


def state_of(solver: Solver, variables: Sequence[Term]) -> Values:
    return tuple([solver.number(each) for each in variables])


class Walker:
    def __init__(self, instance: Instance, random: Random) -> None:
        self._instance, self._random = instance, random
        state = instance.state
        self._claims = compiled(state, [terms.and_(instance.claims)])
        self._steps = []
        for each in instance.steps:
            inputs = [*state, *[choice.term for choice in each.choices]]
            effect = compiled(inputs, [each.updates.get(cell, cell) for cell in state])
            self._steps.append((each.choices, compiled(inputs, [each.guard, each.breaks]), effect))
        self._numbers = [i for i, each in enumerate(instance.variables) if each.type.size is None]

    def _guess(self, variable: Variable, state: Values = ()) -> Value:
        """A small number, or one that the state suggests."""
        random, domain = self._random, variable.type.domain
        if domain is not None:
            return random.randrange(domain.start, domain.stop)
        value: Value = random.choice([0, 1, 1, 2, 3, 4, 6, -1])
        if state and self._numbers and random.random() < 0.5:
            first, second = (state[random.choice(self._numbers)] for _ in range(2))
            value = random.choice([first, first + 1, first - second])
        return value if variable.term.sort is REAL else int(Fraction(value))

    def starts(self) -> list[Values]:
        instance, solver = self._instance, Solver()
        solver.add([instance.initial])
        found: dict[Values, None] = {}
        while len(found) < _STARTS and solver.satisfiable():
            wishes = [
                terms.eq(each.term, terms.constant(self._guess(each), each.term.sort)) for each in instance.variables
            ]
            wishes = [each for each in wishes if terms.and_([instance.initial, each]) is not terms.FALSE]
            satisfiable_wishing(solver, wishes, self._random.choice)
            found[state := state_of(solver, instance.state)] = None
            values = [terms.constant(value, each.sort) for value, each in zip(state, instance.state, strict=True)]
            solver.add([terms.not_(terms.all_equal(instance.state, values))])
        return list(found)

    def walk(self, state: Values) -> Iterator[Values]:
        """Raises `Undecided` if it breaks the spec."""
        random, steps = self._random, self._steps
        for _ in range(_LENGTH):
            if not self._claims(state)[0]:
                raise Undecided("a small instance breaks the spec")
            yield state
            if any(not -_LARGEST < state[i] < _LARGEST for i in self._numbers):
                return
            for choices, tests, effect in random.sample(steps, len(steps)) * 3:
                inputs = state + tuple([self._guess(each, state) for each in choices])
                is_enabled, breaks = tests(inputs)
                if breaks:
                    raise Undecided("a small instance breaks the spec")
                if is_enabled and (following := effect(inputs)) != state:
                    state = following
                    break
            else:
                return
