"""Bounded model checking in which a loop with a closed form takes one step, however often it runs.

At each depth, look for a reachable step of a kind not seen before, and run on from there. Each loop of that run that
can be accelerated becomes a further step, which may bring new kinds of step within reach.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from hflz_chc.clauses import ClauseSet
from hflz_chc.clauses.transitions import Transitions
from hflz_chc.engines.acceleration.closed_forms import ROUNDS, Acceleration, accelerated
from hflz_chc.engines.bounded.unrolling import Unrolling, linear_system, refutation
from hflz_chc.engines.cubes import require_arithmetic, step_cube
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import ROUND, Cycle, Fact, Trace, Undecided
from hflz_chc.support.polynomials import element_at
from hflz_chc.terms import BOOL, TRUE, Predicate, Term, all_equal, and_, not_, or_, substitute_all, subterms
from hflz_chc.terms.arithmetic import is_nonlinear

_EFFORT = 3_000_000
_RUN = 40
_LONGEST_LOOP = 20
_RUNS_AT_A_DEPTH = 4
_MOST_RUNS = 150
_LOOK_AHEAD = 6
_MOST_LOOPS = 60
_PATIENCE = _RUN + 10
"""How much deeper to look after the last new kind of step."""


_PROBES = (3, 7, 15, 31)


class _Move(NamedTuple):
    """A step of a run, and the predicate and the Boolean arguments that it leads to."""

    cube: Term
    predicate: Predicate
    flags: tuple[Term, ...]


def accelerate(problem: ClauseSet, session: Session) -> Trace:
    require_arithmetic(problem)
    system = linear_system(problem)
    return system if isinstance(system, Trace) else _Search(system, session).run()


class _Search:
    def __init__(self, system: Transitions, session: Session) -> None:
        self._system = system
        self._path, self._runner = (Unrolling(system, {"random_seed": session.seed, "rlimit": _EFFORT}) for _ in "12")
        self._runner.add(system.step, 0)
        self._state = {*system.before.variables, *system.after.variables}
        self._seen: dict[Term, Term] = {}
        """The cube of each kind of step, and its negation."""
        self._tried: dict[tuple[Term, ...], bool] = {}
        self._loops: list[Acceleration] = []
        self._runs = 0

    def run(self) -> Trace:
        known = 0
        while (trace := self._unroll()) is None:
            if len(self._loops) >= max(2, 2 * known):
                known = len(self._loops)
                if trace := self._look_ahead():
                    break
        return trace

    def _start(self) -> Term:
        """Begins a new path, and returns a move along it."""
        self._path.restart()
        self._path.add(self._system.initial, 0)
        return or_([self._system.step, *[loop.formula for loop in self._loops]])

    def _refutation(self, depth: int) -> Trace | None:
        """Products can make a query too hard, and the next may still be easy."""
        with suppress(Undecided):
            if self._path.admits(self._system.error, depth):
                return refutation([self._fact(time) for time in range(depth + 1)])
        return None

    def _look_ahead(self) -> Trace | None:
        """A system with many inputs has new loops without end near its start, while the first few may be enough."""
        if any(map(is_nonlinear, subterms([move := self._start()]))):
            return None
        for depth in range(1, _LOOK_AHEAD + 1):
            self._path.add(move, depth - 1)
            if trace := self._refutation(depth):
                return trace
        return None

    def _unroll(self) -> Trace | None:
        """Returns nothing as soon as there are new loops."""
        move, count = self._start(), len(self._loops)
        depth, limit = 0, _PATIENCE
        while depth <= limit:
            if trace := self._refutation(depth):
                return trace
            with suppress(Undecided):
                if self._explore(depth):
                    limit = depth + _PATIENCE
            if len(self._loops) > count:
                return None
            self._path.add(move, depth)
            depth += 1
        raise Undecided(f"no counterexample up to depth {limit} with {count} accelerated loops")

    def _fact(self, time: int) -> Fact:
        fact = self._path.fact(time)
        before = self._path.valuation(time - 1)
        for loop in self._loops if time else ():
            if before.value(loop.formula):
                slots = self._system.before.atoms[loop.route[-1]].args
                start = {each: self._path.value(each, time - 1) for each in slots}
                rows = [substitute_all(sequence, start) for sequence in loop.sequences]
                closed_form = tuple(row[0] if row[0].sort is BOOL else element_at(row, ROUND) for row in rows)
                return fact._replace(cycle=Cycle(before.value(ROUNDS), closed_form, loop.route))
        return fact

    def _explore(self, depth: int) -> bool:
        """Whether there was a new kind of step from `depth`."""
        path, known = self._path, len(self._seen)
        for attempt in range(_RUNS_AT_A_DEPTH):
            if self._runs >= _MOST_RUNS or len(self._loops) >= _MOST_LOOPS:
                break
            novel = path.admits(and_([self._system.step, *self._seen.values()]), depth)
            # Known steps may still form a loop that no run has closed.
            if not novel and (attempt or depth not in _PROBES or not path.admits(self._system.step, depth)):
                break
            self._runs += novel
            self._learn([*(() if novel else self._run_up_to(depth)), *self._run_from(depth)])
        return len(self._seen) > known

    def _run_up_to(self, depth: int) -> list[_Move]:
        """The last solution's steps since its last loop. If it chose a loop's bound, no run from `depth` repeats."""
        moves: list[_Move] = []
        for time in reversed(range(depth)):
            if not (valuation := self._path.valuation(time)).value(self._system.step):
                break
            cube = step_cube(valuation, self._system.step, self._state)
            moves.append(_Move(cube, *self._control(self._path, time + 1)))
        return moves[::-1]

    def _run_from(self, depth: int) -> Iterator[_Move]:
        """The last solution's step at `depth` and others after it, which keep to an earlier choice if they can."""
        source, time, states = self._path, depth, self._system.before
        choices: dict[tuple[Predicate, tuple[Term, ...]], Term] = {}
        for _ in range(_RUN):
            cube = step_cube(source.valuation(time), self._system.step, self._state)
            self._seen.setdefault(cube, not_(cube))
            choices[self._control(source, time)] = cube
            control = self._control(source, time + 1)
            yield _Move(cube, *control)
            slots = [states.place, *states.atoms[control[0]].args]
            values = [source.value(each, time + 1) if each.op == "var" else each for each in slots]
            source, time = self._runner, 0
            here = [source.system.copy(each, 0) if each.op == "var" else each for each in slots]
            assumptions = [all_equal(here, values)]
            habit = source.system.placed(choices.get(control, TRUE), 0)
            if not (source.solver.satisfiable([*assumptions, habit]) or source.solver.satisfiable(assumptions)):
                return

    def _control(self, source: Unrolling, time: int) -> tuple[Predicate, tuple[Term, ...]]:
        predicate = source.predicate(time)
        slots = self._system.before.atoms[predicate].args
        return predicate, tuple(source.value(each, time) for each in slots if each.sort is BOOL)

    def _learn(self, run: Sequence[_Move]) -> None:
        """Try the parts that the run repeats. Two rounds can have a closed form where one has none, as with a swap."""
        for length in range(1, _LONGEST_LOOP + 1):
            for start in range(len(run) - 2 * length + 1):
                part = run[start : start + length]
                if part != run[start + length : start + 2 * length]:
                    continue
                cubes = tuple(each.cube for each in part)
                if cubes not in self._tried and not self._is_redundant(cubes) and len(self._loops) < _MOST_LOOPS:
                    self._tried[cubes] = False
                    if loop := accelerated(self._system, cubes, tuple(each.predicate for each in part)):
                        self._tried[cubes] = True
                        self._loops.append(loop)

    def _is_redundant(self, cubes: tuple[Term, ...]) -> bool:
        """It rotates or repeats an accelerated loop, or repeats any more than four times."""
        period = next(size for size in range(1, len(cubes) + 1) if cubes == cubes[size:] + cubes[:size])
        shorter = [cubes[:size] for size in range(period, len(cubes) + 1, period)]
        return len(shorter) > 4 or any(self._tried.get(each[i:] + each[:i]) for each in shorter for i in range(period))
