"""A model as a transition system over scalar variables.

A *step term* speaks of a state, the number of the transition that leaves it (`STEP`), that transition's choices, and
the next state (`primed`). Guards and updates speak only of the state and the choices.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from hflz.temporal import properties
from hflz.temporal.models.types import Type, Value
from hflz.temporal.properties import Property
from hflz_chc import terms
from hflz_chc.clauses.transitions import TransitionSystem
from hflz_chc.terms import Term

STEP = terms.var("#step")
IDLE = "(no action)"


class Whole(NamedTuple):
    """A record, a set or a sequence. `written` takes the values of its cells, which stand in a row."""

    name: str
    written: Callable[[Sequence[Value]], str]


class Variable(NamedTuple):
    """A cell of a table is a variable of its own. One that is `frozen` is an unknown parameter."""

    term: Term
    type: Type
    frozen: bool = False
    whole: Whole | None = None

    @property
    def name(self) -> str:
        return self.term.name


class Argument(NamedTuple):
    """`term` is a constant, or a choice of the transition."""

    name: str
    type: Type
    term: Term
    whole: Whole | None = None


class Transition(NamedTuple):
    """An action, with values for its small arguments. The others, and each `any`, are its `choices`.

    It is `enabled` where some choices meet the `guard`.
    """

    action: str
    arguments: tuple[Argument, ...]
    choices: tuple[Variable, ...]
    guard: Term
    updates: Mapping[Term, Term]
    enabled: Term


class Fairness(NamedTuple):
    """If the `request` holds infinitely often, so does the `response`. They are a state term and a step term."""

    request: Term
    response: Term


Rules = Sequence[Sequence[Term]]
"""For each step of a path, the value of each choice as a term over the state before that step."""


class Passage(NamedTuple):
    """A path as terms over the state at its start: where it can be taken, the values at each step, and its end."""

    condition: Term
    scenes: Sequence[Mapping[Term, Term]]
    end: Mapping[Term, Term]


def primed(variable: Term) -> Term:
    return terms.var(f"{variable.name}'", variable.sort)


def taken(index: int) -> Term:
    return terms.eq(STEP, terms.num(index))


def at_transition(term: Term, variables: Sequence[Variable], index: int, updates: Mapping[Term, Term]) -> Term:
    """A step term as it reads at one transition."""
    after = {primed(each.term): updates.get(each.term, each.term) for each in variables}
    return terms.substitute(term, {STEP: terms.num(index), **after})


class Model:
    """The last transition is the idle one, which is enabled exactly where no other is. So every run is infinite.

    Any finite run can be continued so that it meets the `fairness`. That need not be so for the `recurrences`, which
    are assumed to hold infinitely often, or for the `assumed` formula of LTL.
    """

    def __init__(
        self,
        variables: Sequence[Variable],
        initial: Term,
        transitions: Sequence[Transition],
        fairness: Sequence[Fairness] = (),
        recurrences: Sequence[Term] = (),
        assumed: Property = properties.TRUE,
    ) -> None:
        self.variables, self.initial, self.transitions = variables, initial, transitions
        self.fairness, self.recurrences, self.assumed = fairness, recurrences, assumed
        self.state = [each.term for each in variables]
        self.choices = list(dict.fromkeys(each.term for transition in transitions for each in transition.choices))
        self.idle = len(transitions) - 1

    @property
    def conditions(self) -> list[Fairness]:
        """All that a run has to meet in the long run, but for the `assumed` formula."""
        return [*self.fairness, *[Fairness(terms.TRUE, each) for each in self.recurrences]]

    @cached_property
    def typed(self) -> Term:
        """Each variable has a value of its type."""
        return terms.and_([each.type.admits(each.term) for each in self.variables])

    @cached_property
    def following(self) -> list[Term]:
        return [primed(each) for each in self.state]

    @cached_property
    def relation(self) -> Term:
        """The step term that every step satisfies."""
        facts = [terms.le(terms.num(0), STEP), terms.le(STEP, terms.num(self.idle))]
        facts += [terms.implies(taken(i), each.guard) for i, each in enumerate(self.transitions)]
        for variable, after in zip(self.state, self.following, strict=True):
            changes = [
                (taken(i), each.updates[variable])
                for i, each in enumerate(self.transitions)
                if variable in each.updates
            ]
            facts += [terms.implies(chosen, terms.eq(after, value)) for chosen, value in changes]
            facts.append(terms.or_([*[chosen for chosen, _ in changes], terms.eq(after, variable)]))
        return terms.and_(facts)

    @cached_property
    def system(self) -> TransitionSystem:
        return TransitionSystem(self.state, self.following, self.initial, self.relation)

    def at(self, index: int, term: Term) -> Term:
        return at_transition(term, self.variables, index, self.transitions[index].updates)

    def after(self, index: int) -> list[Term]:
        updates = self.transitions[index].updates
        return [updates.get(each, each) for each in self.state]

    def along(self, path: Sequence[int], rules: Rules, condition: Term = terms.TRUE) -> "Passage":
        """The transitions in turn, each where the `condition` holds. Raises `ValueError` if a rule does not fit."""
        now, scenes, facts = {each: each for each in self.state}, [], []
        for number, own in zip(path, rules, strict=True):
            transition = self.transitions[number]
            choices = [each.term for each in transition.choices]
            if [each.sort for each in choices] != [each.sort for each in own]:
                raise ValueError("a rule does not fit its choice")
            scenes.append(now | dict(zip(choices, terms.substitute_all(own, now), strict=True)))
            facts += terms.substitute_all([condition, transition.guard], scenes[-1])
            now = dict(zip(self.state, terms.substitute_all(self.after(number), scenes[-1]), strict=True))
        return Passage(terms.and_(facts), scenes, now)

    def is_state_term(self, term: Term) -> bool:
        return set(terms.free_variables(term)) <= set(self.state)

    def extended(self, unknowns: Sequence[Variable]) -> "Model":
        """With further unknown parameters."""
        initial = terms.and_([self.initial, *[each.type.admits(each.term) for each in unknowns]])
        variables = [*self.variables, *unknowns]
        return Model(variables, initial, self.transitions, self.fairness, self.recurrences, self.assumed)

    def starting(self, initial: Term) -> "Model":
        return Model(self.variables, initial, self.transitions, self.fairness, self.recurrences, self.assumed)

    def without_conditions(self) -> "Model":
        """The same steps, for questions about what can be reached."""
        return Model(self.variables, self.initial, self.transitions)


def with_idle(transitions: Sequence[Transition]) -> list[Transition]:
    stuck = terms.and_([terms.not_(each.enabled) for each in transitions])
    return [*transitions, Transition(IDLE, (), (), stuck, {}, stuck)]
