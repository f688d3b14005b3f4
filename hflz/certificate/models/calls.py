"""A first-order formula whose goal leads to finitely many calls, as a game that its prover wins if it is valid.

A position is a closed proposition. The prover moves at ∨ and ∃, and a call moves on to its body. She wins an infinite
play if the outermost equation that it calls infinitely often is a ν.
"""

from itertools import islice

from hflz.logic import formulas as f
from hflz.logic.formulas import Formula
from hflz.logic.reduction import substitute
from hflz.logic.system import System
from hflz.temporal.models.evaluation import assignment, solutions
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.terms import BOOL, INT, Term

_MOST_INSTANCES = 20_000
_TOTAL = frozenset(["var", "const", "and", "or", "not", "ite", "=", "<=", "<", "+", "*"])
"""Operators that always give a constant for constants."""


class CallGame:
    def __init__(self, system: System) -> None:
        if not system.takes_only_data:
            raise Undecided("an equation takes a predicate")
        self._equations = {each.name: each for each in system.equations}
        inside_out = enumerate(reversed(system.equations))
        self._priorities = {each.name: 2 * i + (not each.greatest) for i, each in inside_out}

    def priority(self, position: Formula) -> int:
        head = f.spine(position)[0]
        return self._priorities[head.name] if isinstance(head, f.Ref) else 0

    def moves(self, position: Formula) -> tuple[bool, list[Formula]]:
        """Whether the prover moves, and where to. An atom ends the game: whoever it goes against is left to move."""
        head, args = f.spine(position)
        if isinstance(head, f.Ref | f.Lambda):
            function = self._equations[head.name] if isinstance(head, f.Ref) else head
            given = dict(zip(function.params, args, strict=False))
            return True, [f.app(substitute(function.body, given), args[len(function.params) :])]
        if isinstance(head, f.Junction):
            return not head.conjunctive, list(head.operands)
        if isinstance(head, f.Quantifier):
            return not head.universal, _instances(head)
        if head is f.TRUE or head is f.FALSE:
            return head is f.FALSE, []
        raise Undecided("a part of the formula cannot be evaluated")


def _instances(quantifier: f.Quantifier) -> list[Formula]:
    """All but those that the body's atom settles against the player who chooses."""
    bound: dict[Term, None] = {}
    body: Formula = quantifier
    while isinstance(body, f.Quantifier) and body.universal == quantifier.universal:
        bound[body.variable], body = None, body.body
    if any(each.sort not in (INT, BOOL) for each in bound):
        raise Undecided("only integers and truth values can be listed")
    first = body.operands[0] if isinstance(body, f.Junction) and body.conjunctive != quantifier.universal else body
    guard = terms.TRUE
    if isinstance(first, f.Atom):
        guard = terms.not_(first.term) if quantifier.universal else first.term
    tests = [each for each in terms.conjuncts(guard) if _TOTAL.issuperset(x.op for x in terms.subterms([each]))]
    rows = list(islice(solutions(terms.and_(tests), list(bound)), _MOST_INSTANCES + 1))
    if len(rows) > _MOST_INSTANCES:
        raise Undecided("a quantifier has too many values to list")
    return [substitute(body, dict(assignment(list(bound), row).items())) for row in rows]
