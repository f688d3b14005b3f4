"""What an engine returns for a set of clauses, and the two ways in which a check can fail."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hflz_chc.terms import Predicate, Term, substitute, var


class Rejected(Exception):
    """The evidence does not prove its claim."""


class Undecided(Exception):
    """A search or a check gave up. The message says why."""


def parameters(predicate: Predicate) -> list[Term]:
    """The variables `x0`, `x1`, ... over which a model defines `predicate`."""
    return [var(f"x{i}", sort) for i, sort in enumerate(predicate.sorts)]


def instance(definition: Term, atom: Term) -> Term:
    """The definition of an atom's predicate, at the atom's arguments."""
    return substitute(definition, dict(zip(parameters(atom.predicate), atom.args, strict=True)))


class Model(NamedTuple):
    """Evidence for `sat`: definitions, over `parameters`, of enough predicates to cut every cycle.

    Each other predicate stands for the least relation that its own clauses allow.
    """

    definitions: Mapping[Predicate, Term]


class Inference(NamedTuple):
    """A clause, by position; values for its variables; and for each body atom the earlier inference that gives it."""

    clause: int
    values: Mapping[Term, Term]
    premises: tuple[int, ...]


class Derivation(NamedTuple):
    """Evidence for `unsat`: ground inferences, of which the last is by a query."""

    inferences: Sequence[Inference]


ClauseEvidence = Model | Derivation


class Fact(NamedTuple):
    """A ground atom, or `None` for a query's head, and the earlier facts from which some clause gives it."""

    atom: Term | None
    premises: tuple[int, ...]


class Trace(NamedTuple):
    """The outline of a derivation, as an engine finds it. The last fact has no atom."""

    facts: Sequence[Fact]
