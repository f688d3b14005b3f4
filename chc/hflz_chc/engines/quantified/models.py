"""The state that a model of Z3 gives to the arguments of an atom. It is valid until the solver's next query."""

from collections.abc import Callable, Sequence

from hflz_chc.engines.quantified.array_values import State, Table, Value
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import BOOL, INT, Function, Term, call, eq, num, select


class _ModelTable(Table):
    __slots__ = ("_expand", "_solver", "_term")

    def __init__(self, solver: Solver, term: Term, expand: Callable[[Term], Term]) -> None:
        super().__init__(lambda index: _value(solver, select(term, num(index)), expand))
        self._solver, self._term, self._expand = solver, term, expand

    def equals(self, other: Table) -> bool:
        return isinstance(other, _ModelTable) and self._solver.holds(eq(self._term, other._term))

    def total(self, function: Function, weight: Callable[[Value, int], int], end: int, parameter: int) -> int:
        return self._solver.integer(self._expand(call(function, [self._term, num(end), num(parameter)])))


def _value(solver: Solver, term: Term, expand: Callable[[Term], Term]) -> Value:
    if term.sort is INT or term.sort is BOOL:
        return solver.integer(term)
    return _ModelTable(solver, term, expand)


def model_state(solver: Solver, args: Sequence[Term], expand: Callable[[Term], Term] = lambda term: term) -> State:
    """`expand` rewrites a total as the solver has it."""
    return [_value(solver, arg, expand) for arg in args]
