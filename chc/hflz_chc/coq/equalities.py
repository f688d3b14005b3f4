"""Conjunctions of equations between values of datatypes, and of their negations. Each side is an unknown."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from hflz_chc.coq.scopes import Fact, Scope, contradiction
from hflz_chc.coq.statements.shapes import Assumption
from hflz_chc.terms import Term


def is_equation(atom: Term) -> bool:
    return atom.op in ("=", "same") and bool(atom.args[0].sort.group)


class Equalities:
    """Its solution makes equal only what has to be."""

    def __init__(self, assumptions: Sequence[Assumption]) -> None:
        self._assumptions = assumptions
        self._edges: dict[Term, list[tuple[Term, Term]]] = defaultdict(list)
        for atom, holds in assumptions:
            for source, target in (atom.args, atom.args[::-1]) if holds else ():
                self._edges[source].append((target, atom))
        self._roots: dict[Term, Term] = {}

    def _paths(self, start: Term) -> dict[Term, tuple[Term, ...]]:
        """The fewest equations that lead to each equal term."""
        paths: dict[Term, tuple[Term, ...]] = {start: ()}
        queue = [start]
        for term in queue:
            for other, atom in self._edges.get(term, ()):
                if other not in paths:
                    paths[other] = (*paths[term], atom)
                    queue.append(other)
        return paths

    def value(self, term: Term) -> Term:
        if term not in self._roots:
            self._roots |= dict.fromkeys(self._paths(term), term)
        return self._roots[term]

    def conflict(self) -> Fact | None:
        for atom, holds in self._assumptions:
            left, right = atom.args
            if not holds and self.value(left) is self.value(right):
                used = ((atom, False), *[(each, True) for each in self._paths(left)[right]])
                return Fact(used, partial(_proof, used))
        return None


def _proof(assumptions: Sequence[Assumption], scope: Scope) -> str:
    sides = list(dict.fromkeys(side for atom, _ in assumptions for side in atom.args))
    statement = contradiction(scope.document, assumptions, {each: f"v'{i}" for i, each in enumerate(sides)})
    return " ".join([scope.document.auxiliary(statement, "intros; congruence"), *map(scope.value, sides)])
