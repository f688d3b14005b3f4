"""A model in step with the automaton of a formula, as its searches and their evidence see it.

Its fair runs are the model's runs that satisfy the formula.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from hflz.temporal import properties as p
from hflz.temporal.automaton import automaton
from hflz.temporal.models.evaluation import Values
from hflz.temporal.models.model import Fairness, Model, primed
from hflz.temporal.models.space import Observer, State, Step
from hflz.temporal.properties import Property
from hflz_chc import terms
from hflz_chc.clauses.transitions import TransitionSystem
from hflz_chc.terms import Term
from hflz_chc.terms.compiling import Compiled, compiled

LOCATION, EDGE = terms.var("#location"), terms.var("#edge")


class Marks(NamedTuple):
    """The conditions whose requests and whose responses hold at a step, one bit each."""

    requests: int
    responses: int


def unanswered(marks: Iterable[Marks]) -> int:
    """A loop through steps with these marks is fair if this is 0."""
    requests = responses = 0
    for each in marks:
        requests, responses = requests | each.requests, responses | each.responses
    return requests & ~responses


def bits(flags: Iterable[object]) -> int:
    return sum([1 << i for i, flag in enumerate(flags) if flag])


class Product:
    """Its conditions are one for each `until` of the automaton, and then those of the model."""

    def __init__(self, model: Model, formula: Property) -> None:
        self.model = model
        self.automaton = automaton(p.both(formula, model.assumed))
        self.edges = self.automaton.edges
        self._marks: dict[Values, Marks] = {}

    @cached_property
    def endings(self) -> list[Term]:
        """For each location, the states from which every continuation is accepted, and a fair one exists."""
        found: list[list[Term]] = [[] for _ in self.automaton.outgoing]
        for source, guard, target, _ in self.edges if not self.model.recurrences else ():
            if target == self.automaton.done:
                found[source] += filter(self.model.is_state_term, guard.args if guard.op == "or" else [guard])
        return [terms.or_(each) for each in found]

    @cached_property
    def ends(self) -> Compiled:
        return compiled(self.model.state, self.endings)

    def moves(self, state: State, location: int, step: Step) -> list[tuple[int, Marks]]:
        """The edges that can go with a step."""
        guards = self._guards[location](state, step)
        edges = [edge for edge, open in zip(self.automaton.outgoing[location], guards, strict=True) if open]
        if not edges:
            return []
        flags = self._fairness(state, step)
        if flags not in self._marks:
            self._marks[flags] = Marks(
                bits(flags[::2]) << self.automaton.untils, bits(flags[1::2]) << self.automaton.untils
            )
        requests, responses = self._marks[flags]
        return [(edge, Marks(requests | self._untils, responses | self._fulfilled[edge])) for edge in edges]

    @cached_property
    def _guards(self) -> list[Observer]:
        return [Observer(self.model, [self.edges[i].guard for i in each]) for each in self.automaton.outgoing]

    @cached_property
    def _fairness(self) -> Observer:
        return Observer(self.model, [term for each in self.model.conditions for term in each])

    @cached_property
    def _untils(self) -> int:
        return (1 << self.automaton.untils) - 1

    @cached_property
    def _fulfilled(self) -> list[int]:
        return [self._untils - sum(1 << until for until in each.postponed) for each in self.edges]

    @cached_property
    def system(self) -> TransitionSystem:
        """Its state starts with the `LOCATION`. A step is one of the model, with the `EDGE` that goes with it."""
        facts = [self.model.relation, terms.le(terms.num(0), EDGE), terms.lt(EDGE, terms.num(len(self.edges)))]
        for i, (source, guard, target, _) in enumerate(self.edges):
            ends = terms.all_equal([LOCATION, primed(LOCATION)], [terms.num(source), terms.num(target)])
            facts.append(terms.implies(terms.eq(EDGE, terms.num(i)), terms.and_([ends, guard])))
        state, initial = (
            [LOCATION, *self.model.state],
            terms.and_([self.model.initial, terms.eq(LOCATION, terms.num(0))]),
        )
        return TransitionSystem(state, list(map(primed, state)), initial, terms.and_(facts))

    @cached_property
    def conditions(self) -> Sequence[Fairness]:
        """As step terms that mention the `EDGE`."""
        others = [
            terms.and_(
                [
                    terms.not_(terms.eq(EDGE, terms.num(i)))
                    for i, each in enumerate(self.edges)
                    if until in each.postponed
                ]
            )
            for until in range(self.automaton.untils)
        ]
        return [*[Fairness(terms.TRUE, each) for each in others], *self.model.conditions]
