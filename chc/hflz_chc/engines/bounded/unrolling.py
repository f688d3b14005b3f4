"""Paths of a transition system in an incremental solver."""

from collections.abc import Iterable, Sequence

from hflz_chc.clauses import ClauseSet
from hflz_chc.clauses.transitions import Transitions, TransitionSystem
from hflz_chc.engines.cubes import Valuation
from hflz_chc.evidence import Fact, State, Trace, Undecided
from hflz_chc.smt.context import Settings
from hflz_chc.smt.solver import Solver, solver_for
from hflz_chc.terms import BOOL, FALSE, Predicate, Term, apply, free_variables, implies, var


def whole_state(problem: ClauseSet) -> State:
    return {each: range(len(each.sorts)) for each in problem.predicates}


def linear_system(problem: ClauseSet) -> Transitions | Trace:
    """The system whose states are all the atoms, or a refutation that needs none."""
    if not problem.is_linear:
        raise Undecided("the clauses are not linear")
    system = Transitions(problem, whole_state(problem), {})
    if system.immediate is not FALSE and solver_for([system.immediate]).satisfiable():
        return refutation_through([])
    return system


def refutation(facts: Sequence[Fact]) -> Trace:
    """The facts of a path, followed by the query."""
    return Trace([*facts, Fact(None, (len(facts) - 1,))])


def refutation_through(atoms: Iterable[Term]) -> Trace:
    """Each atom follows from the one before it, and the query from the last."""
    return Trace([Fact(atom, (time - 1,) if time else ()) for time, atom in enumerate([*atoms, None])])


class Unroller:
    """Formulas over the variables of `system`, each placed at some time."""

    def __init__(self, system: TransitionSystem, settings: Settings) -> None:
        self.system, self._settings = system, settings
        self._variables: dict[Term, list[Term]] = {}
        self._copies: dict[tuple[Term, int, int], list[Term]] = {}
        self.restart()

    def restart(self) -> None:
        self.solver = Solver(self._settings)
        self._switches = 0

    def add(self, formula: Term, time: int, span: int = 1) -> None:
        if formula not in self._variables:
            self._variables[formula] = free_variables(formula)
        variables, key = self._variables[formula], (formula, time, span)
        if key not in self._copies:
            self._copies[key] = [self.system.copy(each, time, span) for each in variables]
        self.solver.add_instance(formula, variables, self._copies[key])

    def admits(self, formula: Term, time: int) -> bool:
        """Whether the formula can hold as well. A switch, unlike a scope, lets Z3 keep what it learns."""
        self._switches += 1
        switch = var(f"switch!{self._switches}", BOOL)
        self.add(implies(switch, formula), time)
        return self.solver.satisfiable([self.system.copy(switch, time)])

    def value(self, variable: Term, time: int) -> Term:
        return self.solver.value(self.system.copy(variable, time))

    def valuation(self, time: int, span: int = 1) -> Valuation:
        """For formulas placed at `time`. It lasts until the next query."""
        return Valuation(lambda variable: self.solver.integer(self.system.copy(variable, time, span)))


class Unrolling(Unroller):
    """Of the system of some clauses, so that a path is a derivation."""

    system: Transitions

    def predicate(self, time: int) -> Predicate:
        states = self.system.before
        return list(states.atoms)[self.value(states.place, time).data if len(states.atoms) > 1 else 0]

    def fact(self, time: int) -> Fact:
        """The state at `time` in the last solution, as the fact that follows the one before it."""
        atom = self.system.before.atoms[self.predicate(time)]
        return Fact(apply(atom.predicate, [self.value(arg, time) for arg in atom.args]), (time - 1,) if time else ())

    def trace(self, depth: int) -> Trace:
        return refutation([self.fact(time) for time in range(depth + 1)])
