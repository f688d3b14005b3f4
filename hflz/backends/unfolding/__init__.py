"""The back end `unfolding`: symbolic execution in search of a finite refutation.

A path picks one conjunct of each ∧ and goes through all disjuncts of each ∨. Half of the time goes to the shortest
open path, which makes the search fair, and half to diving along random ones, which finds long refutations.
"""

import heapq
from collections.abc import Iterator
from itertools import count
from random import Random
from typing import Any, NamedTuple

from hflz.backends.backend import Insufficient, Refutation
from hflz.logic import formulas as f
from hflz.logic.machine import Closure, head_form
from hflz.logic.system import System
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.smt.solver import Solver

Stack = tuple[Any, "Stack"] | None
"""A linked list, newest first, which paths share."""

_CALLS_PER_TURN = 64
_CHECKS_PER_SOLVER = 300
_EFFORT = 500_000


class _Path(NamedTuple):
    """`moves` has a variable in place of each value. `checked` is the tail of `constraints` known to be satisfiable."""

    pending: Stack
    constraints: Stack = None
    checked: Stack = None
    moves: Stack = None
    length: int = 0


def oldest_first(stack: Stack) -> list[Any]:
    items = []
    while stack is not None:
        items.append(stack[0])
        stack = stack[1]
    return items[::-1]


def refute(system: System, seed: int) -> Refutation:
    return _Search(system, seed).run()


class _Search:
    def __init__(self, system: System, seed: int) -> None:
        self._goal, self._equations = system.goal, {each.name: each for each in system.equations}
        self._random = Random(seed)
        self._numbers = count()
        self._checks = 0
        self._open: list[tuple[int, int, _Path]] = []

    def run(self) -> Refutation:
        self._push(_Path((Closure(self._goal, {}), None)))
        dive = 0
        for turn in count():
            if not self._open:
                raise Insufficient("no finite unfolding refutes the formula")
            path: _Path | None = heapq.heappop(self._open)[2]
            # Dives have the lengths 2, 4, 2, 8, 2, 4, 2, 16, ...: each length gets about the same total time.
            dive += turn % 8 == 7
            for _ in range(2 * (dive & -dive) if turn % 8 == 7 else 1):
                if path is None:
                    break
                if path.pending is None:
                    if self._feasible(path.constraints):
                        return Refutation.of(oldest_first(path.moves), self._solver.value)
                    path = None
                    break
                successors = self._advance(path)
                self._random.shuffle(successors)
                path = successors.pop() if successors else None
                for other in successors:
                    self._push(other)
            if path is not None:
                self._push(path)
        raise AssertionError

    def _push(self, path: _Path) -> None:
        heapq.heappush(self._open, (0 if path.pending is None else path.length, next(self._numbers), path))

    def _advance(self, path: _Path) -> list[_Path]:
        """Follow a path to its next conjunction, and return the feasible ways on."""
        pending, constraints, checked, moves, length = path
        while pending is not None and length < path.length + _CALLS_PER_TURN:
            (closure, unfolded), pending = head_form(pending[0], self._equations), pending[1]
            if unfolded is not None:
                pending, moves, length = (closure, pending), (unfolded.name, moves), length + 1
                continue
            match closure.formula:
                case f.Atom(term):
                    false = terms.not_(closure.term(term))
                    if false is terms.FALSE:
                        return []
                    if false is not terms.TRUE:
                        constraints = (false, constraints)
                case f.Junction(False, operands):
                    for operand in reversed(operands):
                        pending = (closure.at(operand), pending)
                case f.Junction(True, operands):
                    here = _Path(pending, constraints, checked, moves, length + 1)
                    return list(self._branches(here, [closure.at(operand) for operand in operands]))
                case f.Quantifier(True, variable) as quantifier:
                    unknown = terms.var(f"x{next(self._numbers)}", variable.sort)
                    pending, moves = (closure.opened(quantifier, unknown), pending), (unknown, moves)
                case _:
                    return []
        return [_Path(pending, constraints, checked, moves, length)]

    def _branches(self, path: _Path, conjuncts: list[Closure]) -> Iterator[_Path]:
        for position, conjunct in enumerate(conjuncts):
            guard, *rest = disjuncts(conjunct.formula)
            false = terms.not_(conjunct.term(guard.term)) if isinstance(guard, f.Atom) else terms.TRUE
            if false is terms.FALSE:
                continue
            constraints = path.constraints if false is terms.TRUE else (false, path.constraints)
            if constraints is path.checked or self._feasible(constraints):
                pending = path.pending
                for operand in reversed(rest if isinstance(guard, f.Atom) else [guard, *rest]):
                    pending = (conjunct.at(operand), pending)
                yield _Path(pending, constraints, constraints, (position, path.moves), path.length)

    def _feasible(self, constraints: Stack) -> bool:
        """A path that is too hard for Z3 is dropped."""
        if self._checks % _CHECKS_PER_SOLVER == 0:
            self._solver = Solver({"rlimit": _EFFORT})
        self._checks += 1
        try:
            return self._solver.satisfiable(oldest_first(constraints))
        except Undecided:
            return False


def disjuncts(formula: f.Formula) -> tuple[f.Formula, ...]:
    return formula.operands if isinstance(formula, f.Junction) and not formula.conjunctive else (formula,)
