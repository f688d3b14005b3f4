"""The types of evidence about clauses, and the two ways in which a check can fail."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from hflz_chc.terms import Predicate, Term, and_, boolean, or_, substitute, var

if TYPE_CHECKING:
    from hflz_chc.evidence import proofs
    from hflz_chc.terms import conjectures

_LARGE = 500

ROUND = var("i")
"""The number of rounds that a loop has completed."""


class Rejected(Exception):
    """The evidence does not prove its claim."""


class Undecided(Exception):
    """A search or a check gave up. The message says why."""


def parameters(predicate: Predicate) -> list[Term]:
    """The variables `x0`, `x1`, ... over which a model defines `predicate`."""
    return [var(f"x{i}", sort) for i, sort in enumerate(predicate.sorts)]


def successors(predicate: Predicate) -> list[Term]:
    """The variables `y0`, `y1`, ... for the second atom of a relation."""
    return [var(f"y{i}", sort) for i, sort in enumerate(predicate.sorts)]


def instance(definition: Term, atom: Term) -> Term:
    """The definition of an atom's predicate, at the atom's arguments."""
    mapping = dict(zip(parameters(atom.predicate), atom.args, strict=True))
    if definition.size > _LARGE and any(each.op == "const" for each in atom.args):
        return _lazily(definition, mapping, {})
    return substitute(definition, mapping)


def _lazily(term: Term, mapping: Mapping[Term, Term], done: dict[Term, Term]) -> Term:
    """Substitutes, but skips the rest of a case that a constant rules out, such as a value of a program counter."""
    if term in done:
        return done[term]
    if term.op not in ("and", "or"):
        return done.setdefault(term, substitute(term, mapping))
    decisive, operands = boolean(term.op == "or"), []
    for each in term.args:
        operands.append(_lazily(each, mapping, done))
        if operands[-1] is decisive:
            break
    return done.setdefault(term, or_(operands) if term.op == "or" else and_(operands))


class Theory(NamedTuple):
    """The functions that a model calls, and a proof of each of its `obligations`."""

    functions: "conjectures.Definitions"
    proof: "proofs.Proof"


class Model(NamedTuple):
    """Evidence for `sat`: definitions, over `parameters`, of enough predicates to cut every cycle.

    Each other predicate stands for the least relation that its own clauses allow.
    """

    definitions: Mapping[Predicate, Term]
    theory: Theory | None = None


State = Mapping[Predicate, Sequence[int]]
"""The predicates that make up the state of a transition system, and the positions of the arguments that it keeps."""


class Induction(NamedTuple):
    """Evidence for `sat`: the `hypotheses` on the state predicates and the queries hold by `depth`-induction.

    The `invariants` satisfy every clause but the queries, and define the state predicates too.
    """

    invariants: Model
    state: State
    hypotheses: Mapping[Predicate, Term]
    depth: int


class Relation(NamedTuple):
    """A formula over `parameters` and `successors`, and the lengths of the paths that it is used to cut short."""

    predicate: Predicate
    formula: Term
    spans: tuple[int, ...]


class Covering(NamedTuple):
    """Evidence for `sat`: with the `relations` as further steps, every path of `depth` steps can be cut short.

    No shorter path reaches a query. The `invariants` are as in `Induction`.
    """

    invariants: Model
    state: State
    relations: Sequence[Relation]
    depth: int


class Inference(NamedTuple):
    """A clause, by position; values for its variables; and for each body atom the earlier inference that gives it."""

    clause: int
    values: Mapping[Term, Term]
    premises: tuple[int, ...]


class Loop(NamedTuple):
    """From an earlier fact `P(f(0))` to `P(f(rounds))`, where f is the `closed_form`, over `ROUND`.

    The `body` derives `P(f(i + 1))`. Among its premises, 0 is `P(f(i))` and its own inferences count from 1.
    """

    premise: int
    rounds: int
    closed_form: tuple[Term, ...]
    body: Sequence[Inference]


class Derivation(NamedTuple):
    """Evidence for `unsat`: ground inferences and loops, of which the last is by a query."""

    inferences: Sequence[Inference | Loop]


Proof = Model | Induction | Covering
ClauseEvidence = Proof | Derivation


class Cycle(NamedTuple):
    """The outline of a loop: each round derives the predicates of `route` in turn, and ends where it began."""

    rounds: int
    closed_form: tuple[Term, ...]
    route: tuple[Predicate, ...]


class Fact(NamedTuple):
    """A ground atom, or `None` for a query's head, and the earlier facts from which some clause gives it.

    With a `cycle`, that leads to it from the one premise. An argument may be a variable if any value of it will do.
    """

    atom: Term | None
    premises: tuple[int, ...]
    cycle: Cycle | None = None


class Trace(NamedTuple):
    """The outline of a derivation, as an engine finds it. The last fact has no atom."""

    facts: Sequence[Fact]
