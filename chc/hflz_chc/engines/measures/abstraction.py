"""What the engines for datatypes and arrays share: solving an abstraction whose every model gives a real one."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from hflz_chc.clauses import ClauseSet
from hflz_chc.engines.engine import Session
from hflz_chc.engines.spacer.turns import by_turns
from hflz_chc.evidence import Model, Trace, Undecided, instance, parameters
from hflz_chc.passes.pipeline import preprocess
from hflz_chc.terms import TRUE, Predicate, Term, apply, free_variables, quantifier


class Abstraction(NamedTuple):
    """`features` are the arguments of each abstract predicate, as terms over the real one's parameters.

    Any other variable in them is universally quantified.
    """

    clauses: ClauseSet
    features: Mapping[Predicate, Sequence[Term]]


def abstract_atom(name: str, args: Sequence[Term]) -> Term:
    return apply(Predicate(name, tuple(arg.sort for arg in args)), args)


def solve_abstractions(abstractions: Sequence[Callable[[], Abstraction]], session: Session) -> Model:
    """The abstractions take turns, and each joins a turn later than the one before. A refuted one drops out."""
    active: list[Iterator[Model | None]] = []
    waiting = list(abstractions)
    while active or waiting:
        if waiting:
            active.append(_turns(waiting.pop(0)(), session))
        for turns in list(active):
            try:
                if (model := next(turns)) is not None:
                    return model
            except StopIteration:
                active.remove(turns)
    raise Undecided("every abstraction is too coarse")


def _turns(abstraction: Abstraction, session: Session) -> Iterator[Model | None]:
    reduction = preprocess(abstraction.clauses, None)
    for answer in by_turns(reduction.problem, session):
        if isinstance(answer, Trace):
            return
        if answer is not None:
            model = reduction.back(answer)
            assert isinstance(model, Model)
            yield concrete(abstraction, model)
        yield None


def concrete(abstraction: Abstraction, model: Model) -> Model:
    definitions = {}
    for predicate, features in abstraction.features.items():
        atom = abstract_atom(predicate.name, features)
        body = instance(model.definitions.get(atom.predicate, TRUE), atom)
        bound = [each for each in free_variables(body) if each not in parameters(predicate)]
        definitions[predicate] = quantifier("forall", bound, body)
    return Model(definitions)
