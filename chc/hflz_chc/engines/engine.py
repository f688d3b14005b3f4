"""The interface of a clause engine: its seed, shared invariants and dumps.

An engine takes clauses and a session, and runs until it has an answer or is killed. It gives up by raising `Undecided`;
any other exception is a bug.
"""

import json
from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

from hflz_chc import codec
from hflz_chc.clauses import ClauseSet
from hflz_chc.evidence import Model
from hflz_chc.terms import Predicate, Term, and_


class Board(Protocol):
    """Lines of text that every worker of a race can read."""

    def post(self, line: str) -> None: ...

    def lines(self) -> list[str]: ...


class Session(NamedTuple):
    """A seed, and a place to exchange invariants with the engines that work on the same clauses.

    The checker sees every answer, so a wrong invariant could cost a verdict but never falsify one.
    """

    seed: int = 0
    board: Board | None = None
    record: Callable[[object], None] = lambda problem: None
    """Is shown each problem that is worked on, for `--dump`."""
    words: range = range(0)
    """If the integers all stand for bit-vectors, the values of the widest."""

    conclude: Callable[[], None] = lambda: None
    """Is called when the search is over, and only the way back and the check remain. Those then go first."""

    def share(self, problem: ClauseSet, invariants: Mapping[Predicate, Term]) -> None:
        """Publish definitions that satisfy every clause but the queries."""
        if self.board is not None:
            self.board.post(_key(problem) + json.dumps(codec.encode(problem, Model(invariants))))

    def invariants(self, problem: ClauseSet) -> dict[Predicate, Term]:
        key = _key(problem)
        known: dict[Predicate, Term] = {}
        for line in self.board.lines() if self.board is not None else ():
            if line.startswith(key) and isinstance(model := codec.decode(problem, json.loads(line[len(key) :])), Model):
                known.update({each: and_([known.get(each, body), body]) for each, body in model.definitions.items()})
        return known


def _key(problem: ClauseSet) -> str:
    return f"{hash(tuple(term.rank for clause in problem.clauses for term in (clause.constraint, *clause.atoms)))} "
