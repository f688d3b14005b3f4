"""Runs: a finite trace, a lasso, or a stem that leads into a recurrent set. The check replays them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hflz.temporal.models.evaluation import Values, assignment
from hflz.temporal.models.model import Model, Rules, Variable
from hflz.temporal.models.product import Marks, Product, unanswered
from hflz.temporal.models.space import Space, State, Step
from hflz.temporal.models.types import Plain
from hflz_chc import terms
from hflz_chc.certificate.models import require_constraint
from hflz_chc.evidence import Rejected
from hflz_chc.queries import Oracle
from hflz_chc.smtlib.printer import print_term
from hflz_chc.smtlib.term_reader import read_term
from hflz_chc.terms import Term


class Run(NamedTuple):
    """`edges` are those of the automaton, one a step. The steps from `loop` on repeat for ever.

    Without a `region` they return to the state at which they began. With one, they lead from each of its states to
    another, if they make the choices that the `rules` compute from the state before each step.
    """

    start: State
    steps: Sequence[Step]
    edges: Sequence[int] = ()
    loop: int | None = None
    region: Term | None = None
    rules: Rules = ()

    @property
    def states(self) -> list[State]:
        return [self.start, *[each.target for each in self.steps]]

    def unrolled(self, length: int) -> list[Step]:
        """Up to so many steps. Only a lasso has more than it lists."""
        steps = list(self.steps)
        while self.loop is not None and self.region is None and len(steps) < length:
            steps += self.steps[self.loop :]
        return steps[:length]


def named(variables: Sequence[Variable], values: Values) -> dict[str, Plain]:
    return {each.name: each.type.plain(value) for each, value in zip(variables, values, strict=True)}


def values_of(variables: Sequence[Variable], data: Mapping[str, Any]) -> Values:
    if len(data) != len(variables):
        raise Rejected("the state does not have the model's variables")
    return tuple(each.type.read(data[each.name]) for each in variables)


def encode(model: Model, run: Run) -> dict[str, Any]:
    steps = [[number, *named(model.transitions[number].choices, choices).values()] for number, choices, _ in run.steps]
    data = {"start": named(model.variables, run.start), "steps": steps, "edges": list(run.edges), "loop": run.loop}
    if run.region is None:
        return data
    return {**data, "region": print_term(run.region), "rules": print_rules(run.rules)}


def replay(model: Model, data: Mapping[str, Any]) -> Run:
    """The run that the data describes. Raises `Rejected` unless it starts and moves as the model does."""
    space = Space(model)
    state = start = values_of(model.variables, data["start"])
    if not space.is_initial(start):
        raise Rejected("the run does not start in an initial state")
    steps: list[Step] = []
    for number, *given in data["steps"]:
        choices = model.transitions[require_index(number, len(model.transitions))].choices
        step = space.step(
            state, number, tuple(each.type.read(value) for each, value in zip(choices, given, strict=True))
        )
        if step is None:
            raise Rejected(f"step {len(steps) + 1} of the run is not enabled")
        steps.append(step)
        state = step.target
    loop = None if data["loop"] is None else require_index(data["loop"], len(steps))
    region = read_region(model, data["region"]) if "region" in data else None
    return Run(start, steps, data["edges"], loop, region, read_rules(model, data.get("rules", ())))


def print_rules(rules: Rules) -> list[list[str]]:
    return [list(map(print_term, each)) for each in rules]


def read_rules(model: Model, texts: Sequence[Sequence[str]]) -> Rules:
    return [[read_term(text, model.state, []) for text in each] for each in texts]


def require_index(number: object, count: int) -> int:
    if type(number) is not int or not 0 <= number < count:
        raise Rejected(f"the evidence has {number!r} in place of a number below {count}")
    return number


def read_region(model: Model, text: str) -> Term:
    require_constraint(region := read_term(text, model.state, []), model.state, "the set of states")
    return region


def only(model: Model, state: State) -> Term:
    """Holds of this state and no other."""
    return terms.and_([terms.eq(each, value) for each, value in assignment(model.state, state).items()])


def require_inside(model: Model, state: State, region: Term) -> None:
    if terms.substitute(region, assignment(model.state, state)) is not terms.TRUE:
        raise Rejected("the run does not reach the set of states")


def followed(product: Product, run: Run) -> tuple[list[int], list[Marks]]:
    """The location at each state of a replayed run, and the marks of each step."""
    states, locations, marks = run.states, [0], []
    for state, step, edge in zip(states, run.steps, run.edges, strict=False):
        if (found := dict(product.moves(state, locations[-1], step)).get(edge)) is None:
            raise Rejected(f"step {len(locations)} of the run does not fit the formula")
        locations.append(product.edges[edge].target)
        marks.append(found)
    if len(run.edges) != len(run.steps):
        raise Rejected("the run needs an edge of the automaton for each step")
    return locations, marks


def check_run(product: Product, run: Run, oracle: Oracle) -> None:
    """Raises `Rejected` unless a replayed run is, or can be continued to, a fair run that the automaton accepts."""
    states, (locations, marks) = run.states, followed(product, run)
    if run.loop is None:
        if not product.ends(states[-1])[locations[-1]]:
            raise Rejected("the run ends before the formula is settled")
    elif locations[run.loop] != locations[-1] or unanswered(marks[run.loop :]):
        raise Rejected("the loop is not fair, or does not satisfy the formula")
    elif run.region is None:
        if states[run.loop] != states[-1]:
            raise Rejected("the loop does not return to its first state")
    else:
        require_inside(product.model, states[run.loop], run.region)
        condition, after = one_round(product, run)
        again = terms.substitute(run.region, dict(zip(product.model.state, after, strict=True)))
        if oracle([run.region, terms.not_(terms.and_([condition, again]))]):
            raise Rejected("the loop cannot be repeated from every state of the recurrent set")


def one_round(product: Product, run: Run) -> tuple[Term, list[Term]]:
    """The condition on a state under which the loop runs once and is fair, and the state afterwards."""
    model, path = product.model, [each.transition for each in run.steps[run.loop :]]
    condition, scenes, end = model.along(path, run.rules)
    facts, seen = [condition], []
    for number, edge, known in zip(path, run.edges[run.loop :], scenes, strict=True):
        facts.append(terms.substitute(model.at(number, product.edges[edge].guard), known))
        seen.append(terms.substitute_all([model.at(number, term) for each in model.conditions for term in each], known))
    anywhere = [terms.or_(each) for each in zip(*seen, strict=True)]
    return terms.and_([*facts, *map(terms.implies, anywhere[::2], anywhere[1::2])]), list(end.values())


def check_trap(model: Model, run: Run, staying: Term, oracle: Oracle) -> None:
    """The run ends in a region that no step leaves and in all of which `staying` holds."""
    if run.region is None or run.loop is not None:
        raise Rejected("a trap is a finite run and a set of states")
    require_inside(model, run.states[-1], run.region)
    again = terms.substitute(run.region, dict(zip(model.state, model.following, strict=True)))
    if oracle([run.region, terms.not_(staying)]) or oracle([run.region, model.relation, terms.not_(again)]):
        raise Rejected("the set of states is no trap")
