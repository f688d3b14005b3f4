"""Explore the abstract states. A path to a query is a refutation, or shows which further variables to track."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hflz_chc.clauses import ClauseSet
from hflz_chc.engines.bounded.unrolling import refutation_through
from hflz_chc.engines.explore.cells import Cells, Key, Precision
from hflz_chc.engines.explore.program import Program, Step
from hflz_chc.evidence import Model, Trace, Undecided, parameters, successors
from hflz_chc.smt.context import Settings
from hflz_chc.smt.solver import Solver, tuning
from hflz_chc.terms import BOOL, Predicate, Term, and_, apply, eq, free_variables, implies, var


class _Path(NamedTuple):
    """It ends with the `step`, taken from the cell that has the `key`."""

    before: "_Path | None"
    key: Key
    step: Step

    def prefixes(self) -> list["_Path"]:
        found = [self]
        while found[-1].before is not None:
            found.append(found[-1].before)
        return found[::-1]


def explore(problem: ClauseSet) -> Model | Trace:
    program, settings = Program(problem), tuning(problem.subterms())
    tracked = program.finite_variables()
    for precision in Precision:
        while True:
            cells = {each: Cells(program, each, tracked, precision) for each in problem.predicates}
            path = _reach(program, cells, settings)
            if path is None:
                return Model({each: cells[each].formula() for each in problem.predicates})
            runs = _Runs(program, path.prefixes(), tracked, settings)
            if trace := runs.real():
                return trace
            # If no further variable rules the path out, it rests on a join of states, and the reason lies off it.
            further = runs.variables_against() or set(program.variables.values() if precision else ()) - tracked
            if not further:
                break
            tracked |= further
    raise Undecided("no values, equalities or orders rule out a spurious path")


def _reach(program: Program, cells: Mapping[Predicate, Cells], settings: Settings) -> _Path | None:
    """Grows the cells, depth first, until no step leads out of them or one leads to a query."""
    leaving: dict[Predicate | None, list[tuple[Step, Solver]]] = {}
    for step in sorted(program.steps, key=lambda each: each.target is not None):
        solver, assignments = Solver(settings), step.assignments()
        solver.add([step.guard, *[assignments[i] for i in (cells[step.target].tracked if step.target else ())]])
        leaving.setdefault(step.source, []).append((step, solver))
    pending: dict[tuple[Predicate | None, Key], _Path | None] = {(None, ()): None}
    while pending:
        (source, key), path = pending.popitem()
        known = and_([*key, *cells[source].facts[key]] if source else ())
        for step, solver in leaving.get(source, ()):
            with solver.scope([known]):
                if step.target is not None:
                    for grown in cells[step.target].take_in(solver):
                        pending[step.target, grown] = _Path(path, key, step)
                elif solver.satisfiable():
                    return _Path(path, key, step)
    return None


class _Runs:
    """The runs along a path. A variable that is not tracked keeps its value between steps only under its switch."""

    def __init__(self, program: Program, path: Sequence[_Path], tracked: set[int], settings: Settings) -> None:
        self._solver, self._targets = Solver(settings), [each.step.target for each in path if each.step.target]
        self._switches: dict[Term, int] = {}
        for time, (_, key, step) in enumerate(path):
            for formula in and_([step.guard, *step.assignments()]), and_(key):
                variables = free_variables(formula)
                self._solver.add_instance(formula, variables, [_at(each, time) for each in variables])
        for time, predicate in enumerate(self._targets):
            for i, (new, old) in enumerate(zip(successors(predicate), parameters(predicate), strict=True)):
                link, variable = eq(_at(new, time), _at(old, time + 1)), program.variables[predicate, i]
                if variable not in tracked:
                    switch = var(f"tracks{variable}", BOOL)
                    self._switches[switch], link = variable, implies(switch, link)
                self._solver.add([link])

    def real(self) -> Trace | None:
        if not self._solver.satisfiable(list(self._switches)):
            return None
        return refutation_through(
            apply(predicate, [self._solver.value(_at(each, time)) for each in successors(predicate)])
            for time, predicate in enumerate(self._targets)
        )

    def variables_against(self) -> set[int]:
        """A least set whose values rule out every run. Call it when no run is `real`."""
        needed = self._solver.core(list(self._switches))
        for switch in list(needed):
            fewer = [each for each in needed if each is not switch]
            if switch in needed and not self._solver.satisfiable(fewer):
                needed = self._solver.core(fewer)
        return {self._switches[each] for each in needed}


def _at(variable: Term, time: int) -> Term:
    return var(f"{variable.name}@{time}", variable.sort)
