"""Solve many queries a few at a time, each on the clauses that lie near it.

A slice holds all clauses of the predicates near some queries. An atom of any other predicate is replaced by what has
been proved of it. That only weakens bodies, so a model of the slice is an invariant of the whole, and invariants can
be conjoined. A derivation in a slice that replaced an atom shows only that the slice was too narrow.
"""

from collections.abc import Sequence

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines.engine import Session
from hflz_chc.engines.spacer import GLOBAL
from hflz_chc.engines.spacer.turns import alternate
from hflz_chc.evidence import Model, Trace, Undecided, instance
from hflz_chc.smt.searches.fixedpoint import run_spacer
from hflz_chc.support.graphs import components
from hflz_chc.terms import TRUE, Predicate, and_

_BATCH = 6
"""Queries in one run of Spacer, which is slow both to start and on long chains."""

_CLAUSES_PER_STEP = 8
_EFFORT = 5_000_000


def parts(problem: ClauseSet, session: Session) -> Model | Trace:
    return _Parts(problem, session).run()


class _Parts:
    def __init__(self, problem: ClauseSet, session: Session) -> None:
        self._problem, self._seed = problem, session.seed
        self._rules = {head: [problem.clauses[i] for i in found] for head, found in problem.by_head().items()}
        self._known = dict.fromkeys(problem.predicates, TRUE)

    def run(self) -> Model | Trace:
        """Queries on earlier predicates go first, since later ones may build on their invariants."""
        rank = {each: i for i, group in enumerate(components(self._problem.dependencies())) for each in group}
        queries = sorted(self._rules[None], key=lambda query: max([rank[a.predicate] for a in query.body], default=0))
        radius = 1
        for number, start in enumerate(range(0, len(queries), _BATCH)):
            # Neighbours tend to need the same radius, but one hard query must not widen all later slices.
            if number % 4 == 3 or radius > 4:
                radius = max(1, min(radius // 2, 4))
            while True:
                near, whole = self._slice(queries[start : start + _BATCH], radius)
                answer = self._solve(near)
                if isinstance(answer, Model):
                    break
                if whole:
                    return answer
                radius *= 2
            self._known.update({each: and_([self._known[each], body]) for each, body in answer.definitions.items()})
        return Model(self._known)

    def _solve(self, near: ClauseSet) -> Model | Trace:
        """One slice on which Spacer diverges would stop everything, so then guessing joins in."""
        try:
            return run_spacer(near, {**GLOBAL, "spacer.random_seed": self._seed, "rlimit": _EFFORT})
        except Undecided:
            return alternate(near, Session(self._seed))

    def _slice(self, queries: Sequence[Clause], radius: int) -> tuple[ClauseSet, bool]:
        """The slice, and whether it kept every atom.

        The last atom of a body is the nearest, since the earlier ones tend to be context. A predicate with many
        clauses, such as the precondition of a common helper, counts as far away.
        """
        inside: set[Predicate] = set()
        clauses: list[Clause] = []
        layers = {0: list(queries)}
        while layers:
            distance = min(layers)
            for clause in layers.pop(distance):
                clauses.append(clause)
                for further, atom in zip(range(distance + 1, radius + 1), reversed(clause.body), strict=False):
                    rules = self._rules[atom.predicate]
                    if atom.predicate not in inside and len(rules) <= _CLAUSES_PER_STEP * radius:
                        inside.add(atom.predicate)
                        layers.setdefault(further, []).extend(rules)
        cut = [
            Clause(
                tuple(atom for atom in clause.body if atom.predicate in inside),
                and_([clause.constraint, *[instance(self._known[atom.predicate], atom) for atom in clause.body]]),
                clause.head,
            )
            for clause in clauses
        ]
        return ClauseSet.of(cut), all(atom.predicate in inside for clause in clauses for atom in clause.body)
