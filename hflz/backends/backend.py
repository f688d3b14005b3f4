"""The interface of a back end. A package adds one under the entry point group `hflz.backends`."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from hflz.certificate.checker import Evidence
from hflz.certificate.refutation import Move
from hflz.logic.system import System
from hflz.passes.steps import Reduced
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Undecided
from hflz_chc.smtlib.printer import print_term
from hflz_chc.terms import Term


class Insufficient(Undecided):
    """The back end is done with this formula, and found nothing that carries over. A weaker one may still work."""


class Refutation(NamedTuple):
    """`values` are those of the moves that answer a ∀."""

    moves: list[Move]
    values: list[Term]

    @classmethod
    def of(cls, moves: Sequence[Move | Term], value: Callable[[Term], Term] = lambda term: term) -> "Refutation":
        """A move that is a term answers a ∀ with its `value`."""
        moves = [value(move) if isinstance(move, Term) else move for move in moves]
        texts = [print_term(move) if isinstance(move, Term) else move for move in moves]
        return cls(texts, [move for move in moves if isinstance(move, Term)])


class Backend(NamedTuple):
    """`solve(formula, engine, session)` gets a simplified ν-formula without ∃, and may take further steps.

    It returns evidence, which the checker then judges, or raises `Undecided`. The first engine is the default.
    If it `takes_any` formula, μ and ∃ are left in, and it runs only where `invalid` would carry over.
    `refute(system, seed)` refutes a formula without changing it, which gives a program's failing inputs.
    """

    name: str
    solve: Callable[[Reduced, str, Session], Evidence]
    engines: tuple[str, ...] = ("",)
    takes_any: bool = False
    refute: Callable[[System, int], Refutation] | None = None
