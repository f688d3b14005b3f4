"""Over-approximate the projection of a formula onto some of its variables, without a quantifier.

∃y z. (y = 0 ∨ y = 1) ∧ x = y + 1 ∧ z < x    gives    x = 1 ∨ x = 2
"""

from collections.abc import Collection, Sequence
from contextlib import suppress

from hflz_chc.clauses import Clause, fixed_variables
from hflz_chc.evidence import Undecided
from hflz_chc.passes.equalities import solutions, solve_equalities
from hflz_chc.smt.solver import Solver
from hflz_chc.support.graphs import components
from hflz_chc.terms import FALSE, TRUE, Term, and_, boolean, conjuncts, free_variables, not_, or_, substitute

_MOST_CASES = 300
_EFFORT = 100_000


class Shadows:
    """`are_exact` as long as each case has defined the hidden variables, or left them free of the others."""

    def __init__(self) -> None:
        self.are_exact = True

    def __call__(self, formula: Term, kept: Collection[Term]) -> Term:
        """A consequence over the `kept` variables."""
        found = (shadow := _Shadow(kept)).of(formula)
        self.are_exact &= shadow.is_exact
        return found


class _Shadow:
    def __init__(self, kept: Collection[Term]) -> None:
        self._kept, self._cases, self.is_exact = kept, 0, True
        self._solver = Solver({"rlimit": _EFFORT})

    def of(self, formula: Term) -> Term:
        parts = conjuncts(solve_equalities(Clause((), formula, None), keep=self._kept).constraint)
        fixed = {each: value for each, value in fixed_variables(parts).items() if each in self._kept}
        parts = conjuncts(and_([substitute(each, fixed) if self._hidden(each) else each for each in parts]))
        with self._solver.scope(parts):
            with suppress(Undecided):
                if not self._solver.satisfiable():
                    return FALSE
            links: dict[Term | tuple[Term], list[Term | tuple[Term]]] = {(each,): [] for each in parts}
            for part in parts:
                for variable in self._hidden(part):
                    links[part,].append(variable)
                    links.setdefault(variable, []).append((part,))
        groups = [[each[0] for each in group if isinstance(each, tuple)] for group in components(links)]
        plain = [group[0] for group in groups if not self._hidden(group[0])]
        with self._solver.scope(plain):
            return and_([*plain, *[self._by_cases(group) for group in groups if self._hidden(group[0])]])

    def _hidden(self, term: Term) -> list[Term]:
        return [each for each in free_variables(term) if each not in self._kept]

    def _by_cases(self, group: Sequence[Term]) -> Term:
        """Of parts that share hidden variables. The one whose cases define the most is split."""
        chosen = max(group, key=self._definitions)
        if self._cases > _MOST_CASES or not self._definitions(chosen):
            return self._dropped(group)
        self._cases += len(_cases(chosen))
        rest = [each for each in group if each is not chosen]
        return or_([self.of(and_([case, *rest])) for case in _cases(chosen)])

    def _dropped(self, group: Sequence[Term]) -> Term:
        if not any(each in self._kept for each in free_variables(*group)):
            with suppress(Undecided):
                return boolean(Solver({"rlimit": _EFFORT}).satisfiable([and_(group)]))
        self.is_exact = False
        return TRUE

    def _definitions(self, part: Term) -> int:
        inner = [each for case in _cases(part) for each in conjuncts(case)]
        defined = {variable for each in inner for variable, _ in solutions(each) if variable not in self._kept}
        return len(defined) + sum(map(self._definitions, inner))


def _cases(part: Term) -> Sequence[Term]:
    """None if it is no disjunction."""
    if part.op == "not" and part.args[0].op == "and":
        return list(map(not_, part.args[0].args))
    return part.args if part.op == "or" else ()
