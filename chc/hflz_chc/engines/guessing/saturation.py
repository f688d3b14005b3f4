"""Weakens a guess for each predicate until all of them together satisfy the clauses, as in Houdini."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.evidence import Undecided
from hflz_chc.smt.solver import Solver
from hflz_chc.support.graphs import components
from hflz_chc.terms import TRUE, Predicate, Term, not_


class Guess(Protocol):
    formula: Term

    @property
    def params(self) -> Sequence[Term]: ...

    def learner(self, head: Term) -> Callable[[Solver], None]:
        """It weakens the `formula`, so that it holds of the head in the solver's solution."""


def saturate(problem: ClauseSet, guesses: Mapping[Predicate, Guess], solver_for: Callable[[Clause], Solver]) -> None:
    """Queries are left out. `solver_for` gives a solver that holds the clause's constraint."""
    by_head = problem.by_head()
    for group in components(problem.dependencies()):
        clauses = [problem.clauses[i] for each in group if each is not None for i in by_head[each]]
        rules = [_Rule(clause, solver_for(clause), guesses) for clause in clauses]
        rules.sort(key=lambda rule: sum(atom.predicate in group for atom in rule.clause.body))
        pending = dict.fromkeys(rules)
        while pending:
            rule = next(iter(pending))
            del pending[rule]
            if rule.grow():
                target = rule.clause.target
                pending.update({each: None for each in rules if any(a.predicate == target for a in each.clause.body)})


class _Rule:
    def __init__(self, clause: Clause, solver: Solver, guesses: Mapping[Predicate, Guess]) -> None:
        assert clause.head is not None
        self.clause, self._head, self._solver, self._guesses = clause, clause.head, solver, guesses
        self._learn = guesses[clause.head.predicate].learner(clause.head)

    def grow(self) -> bool:
        """Add the points that the clause derives from the present guesses. True if there was one."""
        solver, target = self._solver, self._guesses[self._head.predicate]
        first = target.formula
        with solver.scope():
            for atom in self.clause.body:
                premise = self._guesses[atom.predicate]
                solver.add_instance(premise.formula, premise.params, atom.args)
            while (before := target.formula) is not TRUE:
                solver.add_instance(not_(before), target.params, self._head.args)
                if not solver.satisfiable():
                    break
                self._learn(solver)
                if target.formula is before:
                    raise Undecided("Z3's model does not fit the query")
        return target.formula is not first
