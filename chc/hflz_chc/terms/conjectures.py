"""Recursive definitions, and conjectures about them. Both are first order and monomorphic."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from hflz_chc.support.graphs import components, cycles, reachable
from hflz_chc.terms import (
    BOOL,
    QUANTIFIERS,
    Function,
    Names,
    Sort,
    Term,
    call,
    free_variables,
    rebuild,
    substitute,
    subterms,
)


class Definition(NamedTuple):
    """`function(parameters) = body`. Nothing is known of its termination, so the equation may have no solution."""

    function: Function
    parameters: tuple[Term, ...]
    body: Term

    @property
    def head(self) -> Term:
        return call(self.function, self.parameters)

    def at(self, args: Sequence[Term]) -> Term:
        """The body at these arguments."""
        return substitute(self.body, dict(zip(self.parameters, args, strict=True)))


Definitions = Mapping[Function, Definition]


class Conjecture(NamedTuple):
    """The `goal` follows from the `assumptions`, whatever the functions without a definition are.

    The free variables of each formula are universal, in that formula alone. `hints` are lemmas that may be false.
    Build one with `conjecture`.
    """

    definitions: Definitions
    assumptions: tuple[Term, ...]
    goal: Term
    hints: tuple[Term, ...] = ()

    def _terms(self) -> list[Term]:
        equations = [part for each in self.definitions.values() for part in (each.head, each.body)]
        return [self.goal, *self.assumptions, *self.hints, *equations]

    def functions(self) -> list[Function]:
        """Defined or not."""
        return called(self._terms())

    def uninterpreted(self) -> list[Function]:
        return [each for each in self.functions() if each not in self.definitions]

    def sorts(self) -> list[Sort]:
        """Of every subterm and every bound variable."""
        parts = subterms(self._terms())
        bound = [each for part in parts if part.op in QUANTIFIERS for each in part.data]
        return list(dict.fromkeys(each.sort for each in (*parts, *bound)))


def conjecture(
    definitions: Iterable[Definition], goal: Term, assumptions: Iterable[Term] = (), hints: Iterable[Term] = ()
) -> Conjecture:
    """Opens the universal quantifiers of each formula. Raises `ValueError` on a definition that is ill formed."""
    table: dict[Function, Definition] = {}
    for each in definitions:
        function, parameters, body = each
        if table.setdefault(function, each) != each:
            raise ValueError(f"{function.name} is defined twice")
        if any(one.op != "var" for one in parameters) or len(set(parameters)) < len(parameters):
            raise ValueError(f"the parameters of {function.name} must be distinct variables")
        if (tuple(one.sort for one in parameters), body.sort) != (function.sorts, function.result):
            raise ValueError(f"the definition of {function.name} does not have its sorts")
        if not set(parameters).issuperset(free_variables(body)):
            raise ValueError(f"the definition of {function.name} has a free variable")
    return Conjecture(table, tuple(map(opened, assumptions)), opened(goal), tuple(map(opened, hints)))


def called(terms: Iterable[Term]) -> list[Function]:
    """The functions that `terms` call directly."""
    return list(dict.fromkeys(part.function for part in subterms(terms) if part.op == "call"))


def calls_last(operands: Sequence[Term]) -> list[Term]:
    """The order in which to evaluate a conjunction or a disjunction. Building one can move a guard behind a call."""
    return sorted(operands, key=lambda operand: bool(called([operand])))


def call_graph(definitions: Definitions) -> dict[Function, list[Function]]:
    return {function: called([each.body]) for function, each in definitions.items()}


def groups(definitions: Definitions) -> list[list[Function]]:
    """The sets of mutually recursive functions, each after those that it calls."""
    return components(call_graph(definitions))


def recursive(definitions: Definitions) -> list[Function]:
    """The functions that call themselves, directly or not."""
    return [function for group in cycles(call_graph(definitions)) for function in group]


def needed(definitions: Definitions, terms: Iterable[Term]) -> dict[Function, Definition]:
    """The definitions that `terms` call, directly or not."""
    used = reachable(call_graph(definitions), called(terms))
    return {function: each for function, each in definitions.items() if function in used}


def opened(formula: Term) -> Term:
    """A formula that is valid exactly if this one is, with free variables for its outer universal quantifiers."""
    if formula.sort is not BOOL:
        raise ValueError(f"expected a formula, found a term of sort {formula.sort}")
    return _opened(formula, True, Names(each.name for each in free_variables(formula)), {})


def _opened(term: Term, positive: bool, names: Names, done: dict[tuple[Term, bool], Term]) -> Term:
    """A subformula that occurs twice is opened once: see NOTE(opening)."""
    if (term, positive) not in done:
        result = term
        if term.op in ("and", "or", "not"):
            result = rebuild(term, [_opened(arg, positive != (term.op == "not"), names, done) for arg in term.args])
        elif term.op == ("forall" if positive else "exists"):
            fresh = {each: names.variable(each.name, each.sort) for each in term.data}
            result = _opened(substitute(term.args[0], fresh), positive, names, done)
        done[term, positive] = result
    return done[term, positive]
