"""Recognises the assertions that define a function by cases, as scripts without `define-fun-rec` write them.

    len(nil) = 0,  ∀h t. len(cons(h, t)) = 1 + len(t)      become      len(x) = if x is nil then 0 else 1 + len(tail x)

The assertions imply the definition, in which a missing case calls a new function. The definition implies each
assertion that it replaces. One whose case an earlier one may cover stays an assumption.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from hflz_chc.terms import (
    FALSE,
    INT,
    QUANTIFIERS,
    TRUE,
    Function,
    Names,
    Term,
    call,
    conjuncts,
    eq,
    field,
    free_variables,
    is_,
    ite,
    linear,
    not_,
    scale,
    sub,
    substitute_all,
    subterms,
    var,
)
from hflz_chc.terms.conjectures import Definition, called

_MOST_LEAVES = 2000


class _Case(NamedTuple):
    """Under the `conditions`, the `head` has the `value`. `source` is the assertion that says so."""

    head: Term
    conditions: Sequence[Term]
    value: Term
    source: Term


def recognised(
    parts: Sequence[Term], order: Mapping[Function, int], fresh: Callable[[Function], Function]
) -> tuple[list[Definition], list[Term]]:
    """The definitions and the other parts. `order` has the open functions, by when they were declared.

    `fresh` gives a new function with the same sorts as another.
    """
    readings = [list(_readings(part, order)) for part in parts]
    matched = {
        (each.head.function, position)
        for [each, *others] in filter(None, readings)
        if not others
        for position in _matched(each)
    }
    cases: dict[Function, list[_Case]] = {}
    for choices in filter(None, readings):
        best = max(choices, key=lambda each: _merit(each, order, matched))
        cases.setdefault(best.head.function, []).append(best)
    definitions, replaced = [], set()
    for function, own in cases.items():
        if any(free_variables(each.head) for each in own) and (found := _Tree(function, own, fresh).definition()):
            definitions.append(found[0])
            replaced.update(found[1])
    return definitions, [part for part in parts if part not in replaced]


def _matched(case: _Case) -> list[int]:
    return [position for position, arg in enumerate(case.head.args) if arg.op != "var"]


def _merit(case: _Case, order: Mapping[Function, int], matched: set[tuple[Function, int]]) -> tuple[int, bool, int]:
    """An equation defines the function that was declared last, by the arguments on which its other cases match."""
    function = case.head.function
    return order[function], all((function, each) in matched for each in _matched(case)), case.head.size


def _readings(part: Term, order: Mapping[Function, int]) -> Iterator[_Case]:
    if any(each.op in QUANTIFIERS for each in subterms([part])):
        return
    literals = part.args if part.op == "or" else (part,)
    latest = max((order.get(each, -1) for each in called([part])), default=-1)
    for literal in literals:
        conditions = [each for other in literals if other is not literal for each in conjuncts(not_(other))]
        for head, value in _solved(literal):
            if head.op != "call" or order.get(head.function) != latest or not all(map(_is_pattern, head.args)):
                continue
            # A law such as commutativity or transitivity would give a recursion that never ends.
            is_circular = head.function in called(conditions) or (
                head.function in called([value])
                and not conditions
                and value.op not in ("ite", "and", "or")
                and all(arg.op == "var" for arg in head.args)
            )
            if not is_circular and set(free_variables(head)).issuperset(free_variables(part)):
                yield _Case(head, conditions, value, part)


def _solved(literal: Term) -> Iterator[tuple[Term, Term]]:
    """The ways to read it as an equation for one of its parts."""
    if literal.op == "=" and literal.args[0].sort.kind in ("Int", "Real"):
        difference = sub(*literal.args)
        for base, factor in linear((1, difference))[0].items():
            if abs(factor) == 1 or base.sort is not INT:
                yield base, sub(base, scale(factor if base.sort is INT else 1 / Fraction(factor), difference))
    elif literal.op == "=":
        yield from ((literal.args[0], literal.args[1]), (literal.args[1], literal.args[0]))
    else:
        yield (literal.args[0], FALSE) if literal.op == "not" else (literal, TRUE)


def _is_shifted(term: Term) -> bool:
    return term.op == "+" and [each.op for each in term.args] == ["var", "const"]


def _is_pattern(term: Term) -> bool:
    return (
        term.op in ("var", "const")
        or _is_shifted(term)
        or (term.op == "construct" and all(map(_is_pattern, term.args)))
    )


class _Tree:
    """Tests the conditions of the first case that is left, one by one."""

    def __init__(self, function: Function, cases: Sequence[_Case], fresh: Callable[[Function], Function]) -> None:
        self._function, self._fresh, names = function, fresh, Names()
        stems = [
            next((each.head.args[position].name for each in cases if each.head.args[position].op == "var"), "x")
            for position in range(len(function.sorts))
        ]
        self._parameters = tuple(var(names.fresh(stem), sort) for stem, sort in zip(stems, function.sorts, strict=True))
        self._cases = [self._over_parameters(each) for each in cases]
        self._shadowed: set[Term] = set()
        self._otherwise: Term | None = None
        self._leaves = 0

    def definition(self) -> tuple[Definition, set[Term]] | None:
        """With the assertions that it replaces."""
        body = self._body(self._cases, {})
        replaced = {each.source for each in self._cases} - self._shadowed
        return None if self._leaves > _MOST_LEAVES else (Definition(self._function, self._parameters, body), replaced)

    def _over_parameters(self, case: _Case) -> _Case:
        values: dict[Term, Term] = {}
        tests = []
        stack = list(zip(case.head.args, self._parameters, strict=True))[::-1]
        while stack:
            pattern, subject = stack.pop()
            if pattern.op == "construct":
                tests.append(is_(pattern.data, subject))
                stack += [(arg, field(pattern.data, position, subject)) for position, arg in enumerate(pattern.args)][
                    ::-1
                ]
            elif _is_shifted(pattern):
                stack.append((pattern.args[0], sub(subject, pattern.args[1])))
            else:
                tests.append(eq(subject, values.setdefault(pattern, subject) if pattern.op == "var" else pattern))
        value, *conditions = substitute_all([case.value, *case.conditions], values)
        return case._replace(conditions=[*tests, *conditions], value=value)

    def _body(self, cases: Sequence[_Case], known: Mapping[Term, bool]) -> Term:
        cases = [case for case in cases if all(_truth(each, known) is not False for each in case.conditions)]
        if not cases:
            self._otherwise = self._otherwise or call(self._fresh(self._function), self._parameters)
            return self._otherwise
        test = next((each for each in cases[0].conditions if _truth(each, known) is None), None)
        if test is None or self._leaves > _MOST_LEAVES:
            self._leaves += 1
            self._shadowed.update(each.source for each in cases[1:])
            return cases[0].value
        then, otherwise = [self._body(cases, {**known, test: holds, not_(test): not holds}) for holds in (True, False)]
        return ite(test, then, otherwise)


def _truth(condition: Term, known: Mapping[Term, bool]) -> bool | None:
    if condition.op == "const":
        return bool(condition.data)
    if condition in known or condition.op != "is":
        return known.get(condition)
    subject = condition.args[0]
    others = [known.get(is_(each.name, subject)) for each in subject.sort.constructors if each.name != condition.data]
    return False if True in others else None if None in others else True
