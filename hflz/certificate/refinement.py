"""The refinement type system, as Horn clauses whose every model is a typing that proves a ν-formula valid.

`o[P]` is the type of the propositions that hold whenever `P` does. Each `o` in the type of an equation gets an
unknown predicate over all the data parameters around it, earlier or later, which is sound because arguments are
only checked when a call is complete:

Sum n k    has the type    n:int → (r:int → o[Sum.2(n, r)]) → o[Sum(n)]

A call must establish its refinement. A function, whether equation or argument, is checked assuming its own.
The rules are incomplete, so clauses without a model refute nothing.

One rule is optional, because its clause is not Horn: `A ∨ B` has the type `o[P ∨ Q]` if `A` has `o[P]` and `B` has
`o[Q]`, for unknown predicates `P` and `Q` over the data in scope.
"""

from collections.abc import Sequence
from typing import NamedTuple, cast

from hflz.logic import formulas as f
from hflz.logic.formulas import Formula, Variable
from hflz.logic.machine import Closure, Environment, arguments
from hflz.logic.reduction import substitute_term
from hflz.logic.system import System
from hflz.logic.tuning import tuning
from hflz.logic.types import PredicateType
from hflz_chc import terms
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.disjunctive import DisjunctiveClause
from hflz_chc.evidence import Undecided
from hflz_chc.terms import Names, Predicate, Sort, Term


class Template(NamedTuple):
    """`predicate` takes the data in scope outside the type, and then the data among `params`."""

    predicate: Predicate
    params: "list[Sort | Template]"


class _Typed(NamedTuple):
    """A function that is known to have the type `template`, with `outer` as the data in scope."""

    template: Template
    outer: tuple[Term, ...]


_Value = Term | _Typed | Closure


class _Context(NamedTuple):
    """What is assumed, and the data variables that are bound."""

    atoms: tuple[Term, ...] = ()
    constraints: tuple[Term, ...] = ()
    scope: tuple[Term, ...] = ()


def templates(system: System, names: Names) -> dict[str, Template]:
    """`names` must have taken those of the equations."""
    return {each.name: _template(each.name, each.ref.type, (), names) for each in system.equations}


def _template(name: str, type: PredicateType, outer: tuple[Sort, ...], names: Names) -> Template:
    data = (*outer, *[param for param in type.params if isinstance(param, Sort)])
    params = [
        param if isinstance(param, Sort) else _template(names.fresh(f"{name}.{i}"), param, data, names)
        for i, param in enumerate(type.params, 1)
    ]
    return Template(Predicate(name, data), params)


def typing_clauses(system: System, summaries: bool) -> ClauseSet:
    """With `summaries`, what an equation promises its function arguments must hold without its own refinement."""
    return _Typing(system, summaries, disjunctions=False).clauses


def disjunctive_typing_clauses(system: System) -> list[DisjunctiveClause]:
    """With the rule for a disjunction of calls."""
    typing = _Typing(system, summaries=False, disjunctions=True)
    return [*map(DisjunctiveClause.of, typing.clauses.clauses), *typing.choices]


class _Typing:
    def __init__(self, system: System, summaries: bool, disjunctions: bool) -> None:
        if not all(each.greatest for each in system.equations):
            raise Undecided("the formula has a μ")
        self._predicate_names = Names(each.name for each in system.equations)
        self._templates = templates(system, self._predicate_names)
        self._clauses: list[Clause] = []
        self._disjunctions = disjunctions
        self.choices: list[DisjunctiveClause] = []
        self._promises: set[Predicate] = set()
        for each in system.equations:
            template = self._templates[each.name]
            self._names = Names()
            self._promises = {p.predicate for p in template.params if summaries and isinstance(p, Template)}
            self._has_type(Closure(each.definition, {}), _Typed(template, ()), _Context())
        self._names, self._promises = Names(), set()
        self._holds(system.goal, {}, [], _Context())
        self.clauses = ClauseSet.of(self._clauses)

    def _has_type(self, function: _Value, expected: _Typed, context: _Context) -> None:
        template = expected.template
        written = (
            function.formula.params if isinstance(function, Closure) and isinstance(function.formula, f.Lambda) else ()
        )
        fresh = {
            i: self._names.variable(written[i].name if i < len(written) else "a", param)
            for i, param in enumerate(template.params)
            if isinstance(param, Sort)
        }
        data = (*expected.outer, *fresh.values())
        args = [fresh[i] if isinstance(p, Sort) else _Typed(p, data) for i, p in enumerate(template.params)]
        assumed = terms.apply(template.predicate, data)
        if len(context.atoms) > tuning().context_atoms and isinstance(function, Closure):
            context = self._condensed(context, function, expected.outer)
        inner = _Context((*context.atoms, assumed), context.constraints, (*context.scope, *fresh.values()))
        self._call(function, args, inner)

    def _condensed(self, context: _Context, rest: Closure, outer: Sequence[Term]) -> _Context:
        """Name what is known of the data that is still needed, so that n calls in a row cost O(n) and not O(n²)."""
        own, others = context.atoms[:1], context.atoms[1:]
        values = [rest.env[variable] for variable in rest.formula.free]
        used = [term for each in values for term in (each.outer if isinstance(each, _Typed) else [cast(Term, each)])]
        needed = set(terms.free_variables(*own, *outer, *used))
        live = tuple(variable for variable in context.scope if variable in needed)
        known = terms.apply(Predicate(self._predicate_names.fresh("so.far"), tuple(v.sort for v in live)), live)
        self._clauses.append(Clause(others, terms.and_(context.constraints), known))
        return _Context((*own, known), (), live)

    def _call(self, function: _Value, args: Sequence[_Value], context: _Context) -> None:
        if isinstance(function, Closure):
            self._holds(function.formula, function.env, args, context)
            return
        template, outer = cast(_Typed, function)
        data = (*outer, *[arg for arg in args if isinstance(arg, Term)])
        atoms = context.atoms[1:] if template.predicate in self._promises else context.atoms
        self._clauses.append(Clause(atoms, terms.and_(context.constraints), terms.apply(template.predicate, data)))
        for arg, param in zip(args, template.params, strict=True):
            if isinstance(param, Template):
                self._has_type(arg, _Typed(param, data), context)

    def _holds(self, formula: Formula, env: Environment, args: Sequence[_Value], context: _Context) -> None:
        """Demand that the context implies `formula` applied to `args`."""
        match formula:
            case f.Atom(term):
                violated = terms.and_([*context.constraints, terms.not_(substitute_term(term, env))])
                if violated is not terms.FALSE:
                    self._clauses.append(Clause(context.atoms, violated, None))
            case f.Junction(True, operands):
                for operand in operands:
                    self._holds(operand, env, args, context)
            case f.Junction(False, (f.Atom(term), *rest)):
                if len(context.constraints) > tuning().context_guards:
                    context = self._condensed(context, Closure(formula, env), ())
                guard = terms.not_(substitute_term(term, env))
                self._holds(f.disj(rest), env, args, context._replace(constraints=(*context.constraints, guard)))
            case f.Junction(False, operands) if self._disjunctions:
                sorts = tuple(variable.sort for variable in context.scope)
                cases = [
                    terms.apply(Predicate(self._predicate_names.fresh("or.case"), sorts), context.scope)
                    for _ in operands
                ]
                self.choices.append(DisjunctiveClause(context.atoms, terms.and_(context.constraints), tuple(cases)))
                for operand, case in zip(operands, cases, strict=True):
                    self._holds(operand, env, args, context._replace(atoms=(*context.atoms, case)))
            case f.Quantifier(True, variable, body):
                fresh = self._names.variable(variable.name, variable.sort)
                self._holds(body, {**env, variable: fresh}, args, context._replace(scope=(*context.scope, fresh)))
            case f.App(head, written):
                self._holds(head, env, [*arguments(written, env), *args], context)
            case f.Lambda(params, body):
                bound = {param: self._let(param, arg, context) for param, arg in zip(params, args, strict=False)}
                self._holds(body, {**env, **bound}, args[len(params) :], context)
            case f.Var():
                self._call(env[formula], args, context)
            case f.Ref(name):
                self._call(_Typed(self._templates[name], ()), args, context)
            case _:
                raise Undecided("the formula has a disjunction of calls, an ∃ or a modality")

    def _let(self, param: Variable, value: _Value, context: _Context) -> _Value:
        """A shared function is checked once, against a template of its own."""
        if not isinstance(value, Closure):
            return value
        name = self._predicate_names.fresh(f"let.{param.name}")
        typed = _Typed(
            _template(name, value.formula.type, tuple(v.sort for v in context.scope), self._predicate_names),
            context.scope,
        )
        self._has_type(value, typed, context)
        return typed
