"""Evaluates a formula on all inputs up to a size at once, which gives a formula without recursion for the solver.

Both branches of an undecided condition are run, and their results merged. See NOTE(depth).
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from hflz_chc.induction.compilation import Cases
from hflz_chc.induction.generation import smallest
from hflz_chc.induction.unions import Symbolic, Union, Unions, is_fixed, is_union
from hflz_chc.induction.values import tags
from hflz_chc.terms import (
    FALSE,
    QUANTIFIERS,
    TRUE,
    Function,
    Sort,
    Term,
    and_,
    eq,
    free_variables,
    not_,
    or_,
    rebuild,
    substitute,
)
from hflz_chc.terms.conjectures import Definitions, calls_last


class _Branch(NamedTuple):
    """A place in the body of one call. `cuts` has the conditions under which that call's result is not known."""

    known: dict[Term, Symbolic]
    cases: Cases
    path: list[Term]
    cuts: list[Term]

    def copy(self) -> "_Branch":
        return _Branch(dict(self.known), Cases(self.cases), list(self.path), self.cuts)

    def assume(self, condition: Term, value: Term, holds: bool) -> "_Branch":
        self.cases.learn(condition, holds)
        self.path.append(value if holds else not_(value))
        return self


class Unrolling:
    """Inputs have at most `depth` nested constructors. A recursion that consumes no data is cut at that depth too."""

    def __init__(self, definitions: Definitions, depth: int, steps: int) -> None:
        self.unions = Unions(steps)
        self._definitions, self._depth = definitions, depth
        self._results: dict[tuple[object, ...], tuple[Symbolic, Term]] = {}
        self._active: dict[Function, tuple[Sequence[Symbolic], int]] = {}
        """The arguments of each function's innermost call, and how many calls around it consumed nothing."""
        self._in_order = cache(calls_last)
        self._constraints: list[Term] = []

    def falsity(self, formula: Term) -> tuple[dict[Term, Symbolic], Term]:
        """Values for the variables, and the condition that the formula is false for them. Raises `Stuck`."""
        inputs = {each: self._fresh(each.sort) for each in free_variables(formula)}
        branch = _Branch(dict(inputs), Cases(), [], [])
        result = self._term(formula, branch)
        return inputs, and_([not_(result), not_(or_(branch.cuts)), *self._constraints])

    def _fresh(self, sort: Sort) -> Symbolic:
        return self.unions.fresh(sort, self._depth, min(self._depth, self._depth.bit_length() + 1))

    def _term(self, term: Term, branch: _Branch) -> Term:
        return self.unions.term(self._value(term, branch))

    def _value(self, term: Term, branch: _Branch) -> Symbolic:
        if term not in branch.known:
            self.unions.step()
            branch.known[term] = self._computed(term, branch)
        return branch.known[term]

    def _computed(self, term: Term, branch: _Branch) -> Symbolic:
        if term.op == "ite":
            return self._conditional(term, branch)
        if term.op in ("and", "or"):
            return self._junction(term, branch)
        if term.op in QUANTIFIERS:
            return substitute(term, {each: self._term(each, branch) for each in free_variables(term)})
        args = [self._value(arg, branch) for arg in term.args]
        if term.op == "call" and term.function in self._definitions:
            result, cut = self._called(term.function, args)
            if cut is not FALSE:
                branch.cuts.append(and_([*branch.path, cut]))
            return result
        if term.op == "=":
            return self.unions.equal(args[0], args[1])
        if term.op == "construct" and is_union(term.sort):
            return self.unions.union(term.sort, {tags(term.sort)[term.data]: (TRUE, tuple(args))})
        if term.op in ("is", "field") and isinstance(args[0], Union):
            return self._inspected(term, args[0], branch)
        return self._from_term(rebuild(term, [self.unions.term(each) for each in args]))

    def _from_term(self, term: Term) -> Symbolic:
        if not is_union(term.sort):
            return term
        value = self._fresh(term.sort)
        self._constraints.append(eq(term, self.unions.term(value)))
        return value

    def _inspected(self, term: Term, subject: Union, branch: _Branch) -> Symbolic:
        if term.op == "field":
            case = subject.cases.get(tags(subject.sort)[term.data[0]])
            return case[1][int(term.data[1])] if case else self.unions.fixed(smallest(term.sort), term.sort)
        tag, possible = tags(subject.sort)[term.data], branch.cases.of(term.args[0]).intersection(subject.cases)
        return FALSE if tag not in possible else TRUE if len(possible) == 1 else subject.cases[tag][0]

    def _conditional(self, term: Term, branch: _Branch) -> Symbolic:
        condition, then, otherwise = term.args
        value = self._term(condition, branch)
        if value.op == "const":
            return self._value(then if value.data else otherwise, branch)
        first = self._value(then, branch.copy().assume(condition, value, True))
        return self.unions.merged(value, first, self._value(otherwise, branch.copy().assume(condition, value, False)))

    def _junction(self, term: Term, branch: _Branch) -> Term:
        values: list[Term] = []
        for operand in self._in_order(term.args):
            values.append(self._term(operand, branch))
            if values[-1] is (FALSE if term.op == "and" else TRUE):
                return values[-1]
            branch = (branch.copy() if len(values) == 1 else branch).assume(operand, values[-1], term.op == "and")
        return and_(values) if term.op == "and" else or_(values)

    def _called(self, function: Function, args: Sequence[Symbolic]) -> tuple[Symbolic, Term]:
        """The result, and the condition under which it is not known."""
        if (key := (function, *args)) not in self._results:
            outer = self._active.get(function, ((), 0))
            idle = outer[1] + (not all(map(is_fixed, args)) and not any(map(_is_lower, args, outer[0])))
            if idle > self._depth + 1:
                return self.unions.fixed(smallest(function.result), function.result), TRUE
            _, parameters, body = self._definitions[function]
            branch = _Branch(dict(zip(parameters, args, strict=True)), Cases(), [], [])
            self._active[function] = args, idle
            self._results[key] = self._value(body, branch), or_(branch.cuts)
            self._active[function] = outer
        return self._results[key]


def _is_lower(new: Symbolic, old: Symbolic) -> bool:
    return isinstance(new, Union) and isinstance(old, Union) and new.height < old.height
