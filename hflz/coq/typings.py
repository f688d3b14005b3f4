"""The claims that a model of clauses makes. A refinement type stands for the least predicate that has it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import cast

from hflz.certificate.refinement import Template, templates
from hflz.coq.stages import Equations, Wrapper
from hflz.coq.statements import values as v
from hflz.coq.statements.reading import fact
from hflz.coq.statements.values import Data, Every, Fact, Function, Lambda, Prop, Value, applied
from hflz.logic.system import Equation, System
from hflz.logic.types import PredicateType
from hflz_chc import terms
from hflz_chc.coq.statements.document import Document, Untranslatable
from hflz_chc.evidence import parameters
from hflz_chc.terms import Names, Predicate, Sort, Term
from hflz_chc.terms.term import BINDERS

Definitions = Mapping[Predicate, Term]


def _at(document: Document, condition: Term, predicate: Predicate, args: Sequence[Data]) -> Fact:
    if condition.has & BINDERS:
        raise Untranslatable(f"the model has a quantifier for {predicate.name}")
    return fact(document, condition, dict(zip(parameters(predicate), args, strict=True)))


def _constant(function: Function) -> Wrapper:
    def wrapper(_: Equations) -> Function:
        return function

    return wrapper


def of_failures(document: Document, system: System, model: Definitions) -> dict[str, Wrapper]:
    """For a first-order formula, whose clauses say where each equation fails."""

    def holds(equation: Equation, args: Sequence[Value]) -> Prop:
        predicate = Predicate(equation.name, cast(tuple[Sort, ...], equation.ref.type.params))
        return _at(document, terms.not_(model.get(predicate, terms.FALSE)), predicate, v.data_among(args))

    return {
        each.name: _constant(Lambda(each.ref.type, partial(holds, each), [x.name for x in each.params]))
        for each in system.equations
    }


def of_types(document: Document, system: System, typed: System, model: Definitions) -> dict[str, Wrapper]:
    """`typed` is the system itself, or what the step `sequence` makes of it.

    That gives each predicate a last parameter for what must hold otherwise. Where the type of that parameter does not
    ask for it, the predicate holds by itself.
    """

    def refinement(template: Template, args: Sequence[Data]) -> Fact:
        condition = model.get(template.predicate, terms.FALSE)
        if typed is not system:
            otherwise = cast(Template, template.params[-1]).predicate
            condition = terms.and_([condition, terms.not_(model.get(otherwise, terms.FALSE))])
        return _at(document, condition, template.predicate, args)

    found = templates(typed, Names(each.name for each in typed.equations))
    return {
        each.name: _constant(_least(refinement, found[each.name], each.ref.type, (), [x.name for x in each.params]))
        for each in system.equations
    }


_Refinement = Callable[[Template, Sequence[Data]], Fact]


def _least(
    refinement: _Refinement, template: Template, type: PredicateType, outer: Sequence[Data], names: Sequence[str] = ()
) -> Lambda:
    def body(args: Sequence[Value]) -> Prop:
        known = [*outer, *v.data_among(args)]
        demands = [
            _has(refinement, cast(Template, param), arg, known)
            for arg, param in zip(args, template.params, strict=False)
            if not isinstance(arg, Data)
        ]
        return v.both([refinement(template, known), *demands])

    return Lambda(type, body, names)


def _has(refinement: _Refinement, template: Template, function: Function, outer: Sequence[Data]) -> Prop:
    def body(values: Sequence[Data]) -> Prop:
        known, left = [*outer, *values], iter(values)
        args: list[Value] = [
            next(left) if isinstance(type, Sort) else _least(refinement, cast(Template, param), type, known)
            for type, param in zip(function.type.params, template.params, strict=False)
        ]
        return v.Given(refinement(template, known), applied(function, args))

    found = Every([("r", each) for each in function.type.params if isinstance(each, Sort)], body)
    found.subject = function
    return found
