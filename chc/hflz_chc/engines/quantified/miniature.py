"""Shrink the large constants of clauses for sampling, since a loop of 100,000 rounds never ends in a sampled run."""

from collections.abc import Sequence

from hflz_chc.clauses import Clause
from hflz_chc.engines.quantified.roles import Roles
from hflz_chc.terms import INT, Term, linear, num, rewrite, subterms

_LARGE, _NEAR, _SMALL, _APART = 20, 4, 5, 3


class Miniature:
    """Replaces each limit, and the constants near it, by small ones in the same order."""

    def __init__(self, limits: Sequence[int] = ()) -> None:
        self.limits = limits

    def _constant(self, part: Term) -> Term:
        if part.op == "const" and part.sort is INT:
            for rank, limit in enumerate(self.limits):
                if abs(gap := abs(part.data) - limit) <= _NEAR:
                    return num((_SMALL + rank * _APART + gap) * (1 if part.data > 0 else -1))
        return part

    def term(self, term: Term) -> Term:
        return rewrite(term, self._constant) if self.limits else term

    def clause(self, clause: Clause) -> Clause:
        body, constraint, head = clause
        return Clause(tuple(map(self.term, body)), self.term(constraint), head and self.term(head))


def large_limits(clauses: Sequence[Clause], roles: Roles) -> list[int]:
    """The large constants that counters are compared with or start at, one of each group of neighbours."""
    found = set()
    for clause in clauses:
        for part in subterms([clause.constraint]):
            summands = linear((1, part.args[0]))[0] if part.op in ("<=", "=") and part.args[0].sort is INT else {}
            if any(roles.moves(clause, each) and roles.is_index(clause, each) for each in summands):
                found.add(abs(part.args[1].data))
        found.update(abs(x.data) for atom in clause.atoms for x in atom.args if x.op == "const" and x.sort is INT)
    limits: list[int] = []
    for each in sorted(found):
        if each >= _LARGE and (not limits or each > limits[-1] + _NEAR):
            limits.append(each)
    return limits
