"""Transitive relation learning (Frohn and Giesl).

Unroll as in bounded model checking. When a solution runs through a loop, learn a transitive relation that covers
it, allow that as a step, and forbid the paths that it cuts short. When no path is left, the clauses are satisfiable.

When a relation leads to a query it is narrowed, and if it cannot be, withdrawn. Any conjunction of a cover's literals
is transitive.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from hflz_chc.clauses import ClauseSet
from hflz_chc.clauses.transitions import Transitions
from hflz_chc.engines.acceleration.recurrences import transitive_cover
from hflz_chc.engines.bounded.unrolling import Unrolling, linear_system, whole_state
from hflz_chc.engines.cubes import Valuation, require_arithmetic, step_cube
from hflz_chc.engines.engine import Session
from hflz_chc.engines.guessing.mining import mine
from hflz_chc.evidence import Covering, Model, Relation, Trace, Undecided, instance, parameters
from hflz_chc.smt.solver import tuning
from hflz_chc.terms import INT, TRUE, Predicate, Term, and_, conjuncts, ge, le, not_, num, or_

_DEEPEST = 150
_MOST_RELATIONS = 400
_MOST_TESTS = 16


class _Step(NamedTuple):
    """What a solution does at one time: `cube` implies the system's step or else the learned `jump`."""

    cube: Term
    jump: Term | None


class _Learned(NamedTuple):
    """A relation, the cover of its loop, and the cover of only those rounds that keep the outcomes of some tests."""

    relation: Relation
    covers: tuple[Term, Term]


def trl(problem: ClauseSet, session: Session) -> Covering | Trace:
    require_arithmetic(problem)
    system = linear_system(problem)
    return system if isinstance(system, Trace) else _Search(problem, system, session).run()


class _Search:
    def __init__(self, problem: ClauseSet, system: Transitions, session: Session) -> None:
        self._problem, self._system, self._session = problem, system, session
        self._path = Unrolling(system, {"random_seed": session.seed, **tuning(problem.subterms())})
        self._state = {*system.before.variables, *system.after.variables}
        self._tests = mine(problem)
        self._relations: dict[Term, _Learned] = {}
        """By their jumps, oldest first."""
        self._withdrawn: set[tuple[Term, Term]] = set()
        self._edges: set[tuple[Term, Term]] = set()
        """The cubes that have been seen one after the other."""
        self._covers: dict[tuple[Term, ...], Term] = {}
        self._known: dict[Predicate, Term] = {}
        self._depth = 0
        self._resume = 0
        """Paths of up to this depth held no loop when the relations last changed."""

    def run(self) -> Covering | Trace:
        for _ in range(_MOST_RELATIONS):
            if (answer := self._unroll()) is not None:
                return answer
        raise Undecided("the learned relations do not cover every path")

    def _unroll(self) -> Covering | Trace | None:
        """Returns nothing as soon as the relations change."""
        system, path = self._system, self._path
        self._known = self._session.invariants(self._problem)
        invariant = system.before.within(self._known)
        move = and_([or_([system.step, *self._relations]), not_(system.stutters)])
        path.restart()
        path.add(and_([system.initial, invariant]), 0)
        self._depth = 0
        while self._depth < _DEEPEST:
            if path.admits(system.error, self._depth):
                return self._blame()
            path.add(move, self._depth)
            self._depth += 1
            path.add(invariant, self._depth)
            for jump, learned in self._relations.items():
                for span in learned.relation.spans:
                    self._forbid(jump, span, [self._depth])
            while self._depth > self._resume:
                if not path.solver.satisfiable():
                    relations = [each.relation for each in self._relations.values()]
                    return Covering(Model(self._known), whole_state(self._problem), relations, self._depth)
                count = len(self._relations)
                if not self._cut_a_loop():
                    break
                if len(self._relations) > count:
                    return None
        raise Undecided(f"the learned relations do not cover the paths of depth {self._depth}")

    def _forbid(self, jump: Term, span: int, ends: Sequence[int]) -> None:
        for end in ends:
            if end >= span:
                self._path.add(not_(jump), end - span, span)

    def _blame(self) -> Trace | None:
        """Narrow or withdraw a relation that the path to a query needs, if it needs any."""
        valuations = [self._path.valuation(time) for time in range(self._depth)]
        leaps = [each for each in valuations if not each.value(self._system.step)]
        suspects = [(jump, ends) for jump in reversed(self._relations) for ends in leaps if ends.value(jump)]
        if not suspects:
            return self._path.trace(self._depth)
        for level in 0, 1:
            for jump, ends in suspects:
                relation, covers = self._relations[jump]
                broken = [
                    each
                    for each in conjuncts(covers[level])
                    if not ends.value(self._system.jump(relation._replace(formula=each)))
                ]
                if broken:
                    del self._relations[jump]
                    broken = [each for each in broken if not _is_congruence(each)] or broken
                    self._adopt(relation._replace(formula=and_([relation.formula, *broken])), covers)
                    return None
        self._withdrawn.add(self._relations.pop(suspects[0][0]).covers)
        self._resume = 0
        return None

    def _adopt(self, relation: Relation, covers: tuple[Term, Term]) -> None:
        self._relations[self._system.jump(relation)] = _Learned(relation, covers)

    def _cut_a_loop(self) -> bool:
        """Rule out the last solution by its shortest loop, with an old relation if possible."""
        steps = [self._step(self._path.valuation(time)) for time in range(self._depth)]
        self._edges.update(pairwise(each.jump or each.cube for each in steps))
        for start, span in self._loops(steps):
            ends = self._path.valuation(start, span)
            for jump, (relation, covers) in self._relations.items():
                if span > 1 and ends.value(jump):
                    self._adopt(relation._replace(spans=(*relation.spans, span)), covers)
                    self._forbid(jump, span, range(self._depth + 1))
                    return True
            predicate, cubes = self._path.predicate(start), [each.cube for each in steps[start : start + span]]
            covers = self._covers_of(predicate, cubes, ends)
            if covers not in self._withdrawn:
                self._adopt(Relation(predicate, covers[0], (2, span) if span > 2 else (2,)), covers)
                self._resume = start
                return True
        return False

    def _step(self, valuation: Valuation) -> _Step:
        jump = next((each for each in reversed(self._relations) if valuation.value(each)), None)
        return _Step(step_cube(valuation, jump or self._system.step, self._state), jump)

    def _loops(self, steps: Sequence[_Step]) -> Iterator[tuple[int, int]]:
        """The start and the length of each part whose first step has been seen to follow its last."""
        for span in range(1, len(steps) + 1):
            for start in range(len(steps) - span + 1):
                first, last = steps[start], steps[start + span - 1]
                if (last.jump or last.cube, first.jump or first.cube) in self._edges and (span > 1 or not first.jump):
                    yield start, span

    def _covers_of(self, predicate: Predicate, cubes: list[Term], ends: Valuation) -> tuple[Term, Term]:
        facts = [each for each in conjuncts(self._known.get(predicate, TRUE)) if each.op == "<=" or _is_equation(each)]
        signs = [side(x, num(0)) for x in parameters(predicate) if x.sort is INT for side in (le, ge)]
        before, after = self._system.before.atoms[predicate], self._system.after.atoms[predicate]
        tests = [*self._tests[predicate][:_MOST_TESTS], *signs]
        stable = [each for each in tests if ends.value(instance(each, before)) == ends.value(instance(each, after))]
        return self._cover(predicate, cubes, facts, ends), self._cover(predicate, cubes, [*facts, *stable], ends)

    def _cover(self, predicate: Predicate, cubes: Sequence[Term], tests: Sequence[Term], ends: Valuation) -> Term:
        """For the rounds of the loop at whose ends the tests come out as they do now."""
        system, narrowed = self._system, list(cubes)
        for position, states in (0, system.before), (-1, system.after):
            outcomes = [literal for each in tests for literal in ends.cube(instance(each, states.atoms[predicate]))]
            narrowed[position] = and_([narrowed[position], *outcomes])
        key = (system.before.at[predicate], *narrowed)
        if key not in self._covers:
            self._covers[key] = transitive_cover(system, predicate, narrowed)
        return self._covers[key]


def _is_congruence(literal: Term) -> bool:
    return literal.op == "=" and literal.args[0].op == "mod"


def _is_equation(fact: Term) -> bool:
    return fact.op == "=" and fact.args[0].sort is INT
