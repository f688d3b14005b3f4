"""Straight-line code in continuation-passing style, built from the first step on and closed from the last."""

from collections.abc import Callable, Mapping, Sequence

from hflz.logic.formulas import (
    Argument,
    Atom,
    Formula,
    Lambda,
    Ref,
    Var,
    Variable,
    app,
    atom,
    conj,
    guarded,
    lam,
    spine,
)
from hflz_chc import terms
from hflz_chc.terms import Term
from hflz_ocaml.encoding.symbolic import Value, as_term, leaves
from hflz_ocaml.ir.types import Type

_SMALL_ATOM = 20

Step = Term | Callable[[Formula], Formula]
"""A condition that must hold; or a function from "the rest is safe" to "this step and the rest are safe"."""


class Block:
    """Steps, and then a `result`. If a block is known to stop at a false condition, `returns` is false.

    `store` has the state of each region after the steps, unless that is still empty.
    """

    __slots__ = ("result", "returns", "steps", "store")

    def __init__(self, store: Mapping[Type, Value]) -> None:
        self.store = dict(store)
        self.steps: list[Step] = []
        self.result: Value = ()
        self.returns = True

    def require(self, condition: Term) -> None:
        if condition is not terms.TRUE:
            self.steps.append(condition)
            self.returns &= condition is not terms.FALSE

    def assume(self, condition: Term) -> None:
        self.steps.append(lambda rest: guarded(condition, rest))
        self.returns &= condition is not terms.FALSE

    def leave(self, exit: Formula) -> None:
        """The run goes on with `exit`, and not with the rest."""
        self.steps.append(lambda rest: exit)
        self.returns = False

    def close(self, then: Formula) -> Formula:
        """The formula for "the block is safe, and so is the continuation `then` on its result"."""
        pending = [_resume(then, leaves(self.result))]
        for step in reversed(self.steps):
            if isinstance(step, Term):
                pending.append(atom(step))
            else:
                pending = [step(conj(reversed(pending)))]
        return conj(reversed(pending))


def conditional(condition: Term, then: Formula, otherwise: Formula) -> Formula:
    return conj([guarded(condition, then), guarded(terms.not_(condition), otherwise)])


def continuation(results: Sequence[Variable], rest: Formula) -> Formula:
    """`λresults. rest`, η-reduced so that a tail call passes on its own continuation."""
    head, args = spine(rest)
    kept = len(args) - len(results)
    if results and kept >= 0 and args[kept:] == tuple(results) and not isinstance(head, Lambda):
        shorter = app(head, args[:kept])
        if shorter.free.isdisjoint(results):
            return shorter
    return lam(results, rest)


def is_trivial(then: Formula) -> bool:
    """Whether a continuation is too small to be worth a name."""
    body = then.body if isinstance(then, Lambda) else then
    return isinstance(then, Var | Ref) or (isinstance(body, Atom) and body.term.size <= _SMALL_ATOM)


def _resume(then: Formula, values: Sequence[Argument]) -> Formula:
    if isinstance(then, Lambda) and isinstance(then.body, Atom):
        pairs = zip(then.params, values, strict=True)
        return atom(
            terms.substitute(then.body.term, {old: as_term(new) for old, new in pairs if isinstance(old, Term)})
        )
    return app(then, values)
