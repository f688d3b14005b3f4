"""Works back from the queries, and takes each cube that it meets to be unreachable until a run reaches it."""

from collections import deque
from collections.abc import Hashable, Sequence
from itertools import count
from math import inf

from hflz_chc.clauses import ClauseSet
from hflz_chc.engines.backward.links import Cube, Link, Obligation, is_contradictory
from hflz_chc.engines.backward.moves import Move
from hflz_chc.engines.backward.runs import Runs
from hflz_chc.engines.backward.samples import Sample, Samples, is_relation
from hflz_chc.engines.cubes import require_linear_arithmetic
from hflz_chc.engines.explore.program import steps_of
from hflz_chc.evidence import Model, Trace, Undecided
from hflz_chc.smt.solver import tuning
from hflz_chc.terms import BOOL, FALSE, Predicate, Term, and_, var

_LENGTHS, _EFFORT, _MOST_SAMPLES = (30, 100, 300, 1000), 8000, 1500
"""Of the first runs. Short ones come first, since a refutation has to be replayed and checked."""
_LATER_LENGTH, _LATER_EFFORT = 60, 300
"""Of the runs from a state that has refuted a cube."""


def backward(problem: ClauseSet, seed: int) -> Model | Trace:
    require_linear_arithmetic(problem)
    return _Search(problem, seed).run()


class _Search:
    def __init__(self, problem: ClauseSet, seed: int) -> None:
        settings = {**tuning(problem.subterms(), dense=True), "arith.propagate_eqs": False}
        moves = [Move(each, settings) for each in steps_of(problem)]
        self._samples = {each: Samples(each) for each in problem.predicates}
        self._runs = Runs(moves, self._samples, seed)
        self._cubes: dict[Predicate | None, dict[Term, Cube]] = {each: {} for each in (None, *problem.predicates)}
        self._entering: dict[Predicate | None, list[Link]] = {each: [] for each in self._cubes}
        for move in moves:
            self._entering[move.step.target].append(Link(move, settings))
        self._pending = deque[Obligation]((link, None) for link in self._entering[None])
        self._shapes: dict[Hashable, set[Term]] = {}
        self._switches = (var(f"cube!{number}", BOOL) for number in count())

    def run(self) -> Model | Trace:
        for length in _LENGTHS:
            self._runs.wander(None, _EFFORT, length, _MOST_SAMPLES)
        while self._runs.failure is None:
            if not self._pending:
                return Model({each: and_(cube.lemma for cube in self._cubes[each].values()) for each in self._samples})
            link, cube = self._pending.popleft()
            if (cube is not None and not cube.stands) or FALSE in link.demands(cube):
                continue
            if not (cube and self._meet_evidently(link, cube)) and not self._meet(link, cube):
                self._pending.appendleft((link, cube))
        return self._runs.failure.trace()

    def _meet_evidently(self, link: Link, cube: Cube) -> bool:
        """Most steps of a program leave most cubes alone, and those need no solver."""
        source, literals = link.move.step.source, link.evident(cube)
        if source is None or literals is None:
            return False
        known = set(literals)
        if not is_contradictory(known):
            cover = next((each for each in self._cubes[source].values() if known.issuperset(each.literals)), None)
            if cover is None and self._samples[source].within(literals):
                return False
            (cover or self._add(source, literals, link, cube)).users.append((link, cube))
        return True

    def _meet(self, link: Link, cube: Cube | None) -> bool:
        """Whether the cubes of its source keep the link out of this one. If not, a cube or a sample is added."""
        source = link.move.step.source
        used, literals = link.attempt(cube, self._cubes[source])
        for each in used:
            each.users.append((link, cube))
        if literals is None:
            return True
        sample = source and self._samples[source].first(literals)
        if source and not sample:
            self._add(source, literals, link, cube)
        else:
            self._follow(sample, link, cube)
        return False

    def _add(self, predicate: Predicate, literals: Sequence[Term], link: Link, parent: Cube | None) -> Cube:
        samples = self._samples[predicate]
        fewest = samples.widened(samples.fewest(literals))
        shape = frozenset([(each.op, each.args[0]) if is_relation(each) else each for each in fewest])
        # Cubes that differ only in their constants tend to follow each other for ever.
        if self._shapes.setdefault((predicate, shape), set(fewest)) != set(fewest):
            fewest = samples.unshifted(literals, list(filter(is_relation, fewest)))
        # Widening can give a cube that is there already, though the literals did not show it.
        if same := next((each for each in self._cubes[predicate].values() if {*each.literals} <= {*fewest}), None):
            return same
        new = Cube(predicate, fewest, (link, parent), next(self._switches))
        self._cubes[predicate][new.switch] = new
        if parent:
            parent.children.append(new)
        self._pending += [(each, new) for each in self._entering[predicate]]
        return new

    def _follow(self, start: Sample | None, link: Link, cube: Cube | None) -> None:
        """Extends a run into the cube, and on through its ancestors as far as it goes. Withdraws what that refutes."""
        sample = start
        while (values := link.move.solved(sample, link.demands(cube), self._runs.random)) is not None:
            sample = self._runs.record(sample, link.move, values, inf)
            if cube is None:
                return
            link, cube = cube.origin
        if sample is start:
            raise Undecided("Z3's projection does not fit the step")
        self._runs.wander(sample, _LATER_EFFORT, _LATER_LENGTH, inf)
        for predicate, samples in self._samples.items():
            self._withdraw([each for each in self._cubes[predicate].values() if samples.within(each.literals)])

    def _withdraw(self, cubes: list[Cube]) -> None:
        """And those that were made for their sake."""
        for each in cubes:
            if each.stands:
                each.stands = False
                del self._cubes[each.predicate][each.switch]
                cubes += each.children
                self._pending.extendleft(each.users)
