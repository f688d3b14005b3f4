"""The question that a DIMACS file asks, and its assignments under the file's names."""

import textwrap
from collections.abc import Mapping, Sequence
from functools import cache, cached_property

from hflz.backends.assignments import AssignmentsGoal, batches
from hflz.frontend import Goal, Goals, Outcome, Part, Summary, View
from hflz.frontend.options import whole_number
from hflz.logic.formulas import atom
from hflz.logic.system import System
from hflz_chc import terms
from hflz_chc.terms import BOOL, Term
from hflz_horn.claims.dimacs import Cnf

_WIDTH = 100
_MOST_QUANTIFIERS = 2000
"""Each quantifier of a formula stores its free variables, so a row of them takes quadratic space."""


def _literal(number: int) -> Term:
    variable = terms.var(f"x{abs(number)}", BOOL)
    return variable if number > 0 else terms.not_(variable)


class _CnfGoal(AssignmentsGoal):
    def __init__(self, cnf: Cnf, constraint: Term, variables: Sequence[Term], limit: int) -> None:
        super().__init__(constraint, variables, limit)
        self._cnf = cnf

    def views(self) -> Sequence[View]:
        if len(used := terms.free_variables(self._constraint)) <= _MOST_QUANTIFIERS:
            return super().views()
        formula = atom(terms.quantifier("exists", used, self._constraint))
        return [View("assignments", System(formula, ()), proves=True, refutes=True)]

    def statement(self) -> str:
        clauses = [" ".join(map(str, [*clause, 0])) for clause in self._cnf.clauses]
        return "\n".join([f"p cnf {self._cnf.variables} {len(clauses)}", *clauses, ""])

    def info(self) -> Mapping[str, str]:
        variables, clauses, names = self._cnf
        return {"variables": str(variables), "named variables": str(len(names)), "clauses": str(len(clauses))}


class Satisfiability(Goals):
    verdicts = AssignmentsGoal.verdicts

    def __init__(self, cnf: Cnf, options: Mapping[str, str]) -> None:
        self.question = options
        self._cnf, self._count = cnf, whole_number(options, "count", 1)
        literal = cache(_literal)
        self._constraint = terms.and_([terms.or_([literal(each) for each in clause]) for clause in cnf.clauses])

    @cached_property
    def _variables(self) -> list[Term]:
        return [_literal(number) for number in range(1, self._cnf.variables + 1)]

    def whole(self) -> Goal:
        """Only an assignment needs the variables that no clause has, and a header can declare millions."""
        return _CnfGoal(self._cnf, self._constraint, (), 1)

    def _goal(self, limit: int) -> Goal:
        return _CnfGoal(self._cnf, self._constraint, self._variables, limit)

    def parts(self, outcomes: Mapping[str, Outcome]) -> Sequence[Part]:
        """The first assignment settles the verdict, even if there is no time for more."""
        first = outcomes.get("assignment")
        further = (
            batches("assignments up to", self._count, outcomes) if first and first.holds and self._count > 1 else {}
        )
        return [Part(name, self._goal(size)) for name, size in {"assignment": 1, **further}.items()]

    def summary(self, outcomes: Mapping[str, Outcome]) -> Summary:
        if not outcomes:
            return Summary(None)
        last = list(outcomes.values())[-1]
        assignments = [[i if value else -i for i, value in enumerate(each, 1)] for each in last.details["solutions"]]
        named = [
            [self._cnf.names[each] for each in assignment if each in self._cnf.names] for assignment in assignments
        ]
        lines = []
        for number, (assignment, true) in enumerate(zip(assignments, named, strict=True), 1):
            lines += ([f"c assignment {number}"] if self._count > 1 else []) + [f"c {name}" for name in true]
            lines += textwrap.wrap(
                " ".join(map(str, [*assignment, 0])), _WIDTH, initial_indent="v ", subsequent_indent="v "
            )
        if last.holds and self._count > 1:
            late = len(assignments) < self._count
            ending = (
                "there are no more"
                if last.details["complete"]
                else "there was no time for more"
                if late
                else "there are more"
            )
            lines.append(f"c {len(assignments)} found, and {ending}")
        details = {"assignments": assignments, "true": named, "complete": last.details["complete"]}
        return Summary(last.holds, lines, details=details)
