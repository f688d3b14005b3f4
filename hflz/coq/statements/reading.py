"""Translate formulas to the propositions of Coq. A disjunction with a condition becomes an implication."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, cast

from hflz.coq.statements.values import (
    Both,
    Call,
    Data,
    Either,
    Every,
    Fact,
    Function,
    Given,
    Lambda,
    Partial,
    Prop,
    Some,
    Value,
)
from hflz.coq.statements.values import applied as applied_to
from hflz.logic import formulas as f
from hflz.logic.formulas import Argument, Formula
from hflz.logic.types import PROP
from hflz_chc import terms
from hflz_chc.coq.statements.document import Document, Untranslatable
from hflz_chc.terms import Term

Scope = Mapping[Any, Value]
"""By the variables of a formula."""


def _bound(term: Term, scope: Scope) -> dict[Term, Data]:
    return {each: cast(Data, scope[each]) for each in terms.free_variables(term)}


def data(document: Document, term: Term, scope: Scope | None = None) -> Data:
    """Without a `scope`, the variables of the term are those of Coq."""
    if scope is None:
        return Data(term, lambda: document.value(term, {each: each.name for each in terms.free_variables(term)}))
    if term.op == "var":
        return cast(Data, scope[term])
    values = _bound(term, scope)
    normal = terms.substitute(term, {name: each.term for name, each in values.items()})
    return Data(normal, lambda: document.value(term, {name: each.text for name, each in values.items()}))


def fact(document: Document, term: Term, scope: Scope | None = None) -> Fact:
    values = {x: Data(x, x.name) for x in terms.free_variables(term)} if scope is None else _bound(term, scope)
    normal = terms.substitute(term, {name: each.term for name, each in values.items()})
    found = Fact(normal, lambda: document.prop(term, {name: each.text for name, each in values.items()}))
    found.source = term, values
    return found


TRUE = Fact(terms.TRUE, "True")
FALSE = Fact(terms.FALSE, "False")


class Reader:
    """`equations` says what each name stands for. The other fields only guide proofs."""

    def __init__(self, document: Document, equations: Mapping[str, Function]) -> None:
        self.document, self.equations = document, equations
        self.instances: Mapping[Term, Sequence[Term]] = {}
        """What to try for some quantified variables."""
        self.counters: Collection[Term] = ()
        """The variables that the step `bound` has added."""

    def function(self, formula: Formula, scope: Scope | None = None) -> Function:
        scope = scope or {}
        match formula:
            case f.Var():
                return cast(Function, scope[formula])
            case f.Ref(name):
                return self.equations[name]
            case f.Lambda(params, body):

                def bound(args: Sequence[Value]) -> Prop:
                    inner = {**scope, **dict(zip(params, args, strict=False))}
                    return applied_to(self.function(body, inner), args[len(params) :])

                return Lambda(formula.type, bound, [each.name for each in params])
            case f.App(head, args) if formula.type is not PROP:
                return Partial(self.function(head, scope), self.arguments(args, scope))
        return Lambda(PROP, lambda _: self.prop(formula, scope))

    def arguments(self, args: Sequence[Argument], scope: Scope) -> list[Value]:
        return [data(self.document, x, scope) if isinstance(x, Term) else self.function(x, scope) for x in args]

    def prop(self, formula: Formula, scope: Scope) -> Prop:
        match formula:
            case f.Atom(term):
                return fact(self.document, term, scope)
            case f.Junction(False, (f.Atom(term), *rest)):
                guard = terms.and_(terms.conjuncts(terms.not_(term)))
                return Given(fact(self.document, guard, scope), self.prop(f.disj(rest), scope))
            case f.Junction(conjunctive, operands):
                return (Both if conjunctive else Either)([self.prop(each, scope) for each in operands])
            case f.Quantifier():
                return self._quantified(formula, scope)
            case f.Modal():
                raise Untranslatable("a modality has no translation to Coq")
        return self.call(formula, scope)

    def call(self, formula: Formula, scope: Scope) -> Prop:
        head, args = f.spine(formula)
        function, values = self.function(head, scope), self.arguments(args, scope)
        is_let = isinstance(head, f.Lambda) and isinstance(function, Lambda)
        return Call(cast(Lambda, function), values) if is_let else applied_to(function, values)

    def _quantified(self, formula: f.Quantifier, scope: Scope) -> Prop:
        variables, body = [formula.variable], formula.body
        is_counter = formula.variable in self.counters
        while is_counter and isinstance(body, f.Quantifier):
            variables, body = [*variables, body.variable], body.body
        found = (Every if formula.universal else Some)(
            [(each.name, each.sort) for each in variables],
            lambda values: self.prop(body, {**scope, **dict(zip(variables, values, strict=True))}),
        )
        tries = [x for x in self.instances.get(formula.variable, ()) if scope.keys() >= set(terms.free_variables(x))]
        found.tries = [[data(self.document, each, scope)] for each in tries]
        if isinstance(found, Every):
            found.is_counter = is_counter
        return found
