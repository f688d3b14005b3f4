"""A ν-formula as a tree of blocks and sites: the form that predicate abstraction works on.

A block is a function with all its parameters listed: the goal, an equation, an argument or the body of a `let`.
It is the conjunction of its sites, and a site is `∀xs. guard ⇒ call` or `∀xs. guard ⇒ false`.

X y k =ν y ≥ 0 ∧ (y = 9 ∨ X (y+1) k)    has the sites    y < 0 ⇒ false    and    y ≠ 9 ⇒ X (y+1) (λr. k r)

and `λr. k r` is a block inside the second. Only η-expansion and β-reduction take place, so the meaning stays.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

from hflz.certificate.refinement import Template, templates
from hflz.logic import formulas as f
from hflz.logic.formulas import Formula
from hflz.logic.machine import Closure, Environment, arguments
from hflz.logic.reduction import substitute_term
from hflz.logic.system import System, equation
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.terms import Names, Predicate, Sort, Term


class Parameter(NamedTuple):
    """A function parameter, by its `position` among those of the enclosing block at `depth`."""

    depth: int
    position: int


class Block:
    """`data` are the arguments of the template's predicate. Those at the end, `own`, are the block's parameters."""

    def __init__(self, template: Template, outer: Sequence[Term], own: Sequence[Term], place: "Place") -> None:
        self.template, self.data, self.own = template, (*outer, *own), own
        self.chain: tuple[Block, ...] = (*place.chain, self)
        """The blocks around this one, outermost first, and itself."""
        self.sites: list[Site] = []


class Place(NamedTuple):
    """The blocks around a point, the guards that lead to it, and the data variables in scope.

    `route` leads there from the start of the last block: positions of conjuncts, and variables of ∀s.
    """

    chain: tuple[Block, ...] = ()
    guards: tuple[Term, ...] = ()
    scope: tuple[Term, ...] = ()
    route: tuple[int | Term, ...] = ()


class Call(NamedTuple):
    """Calls an equation, a parameter, or the body of a `let`. `data` are the arguments of the template's predicate."""

    callee: str | Parameter | Block
    template: Template
    data: tuple[Term, ...]
    arguments: Sequence[Block]


class Site:
    """Without a `call`, the formula is false where the guards hold."""

    def __init__(self, place: Place, call: Call | None) -> None:
        self.place, self.call = place, call


class _Function(NamedTuple):
    callee: str | Parameter | Block
    template: Template
    outer: tuple[Term, ...]


_Value = Term | _Function | Closure


def function_parameters(template: Template) -> list[Template]:
    return [param for param in template.params if isinstance(param, Template)]


class Outline:
    """Raises `Undecided` for a μ, an ∃, a modality or a disjunction of calls. No two data variables share a name."""

    def __init__(self, system: System) -> None:
        if not all(each.greatest for each in system.equations):
            raise Undecided("the formula has a μ")
        self._names, self._template_names = Names(), Names(each.name for each in system.equations)
        self._templates = templates(system, self._template_names)
        self.sites: list[Site] = []
        """The goal's and then each equation's, from left to right, a call after the sites in its arguments."""
        start = Template(Predicate(self._template_names.fresh("goal"), ()), [])
        self.goal = self._argument(Closure(system.goal, {}), start, (), Place())
        self.equations = {
            each.name: self._argument(Closure(each.definition, {}), self._templates[each.name], (), Place())
            for each in system.equations
        }

    def _argument(self, function: _Value, template: Template, outer: tuple[Term, ...], place: Place) -> Block:
        written = function.formula if isinstance(function, Closure) else None
        names = [param.name for param in written.params] if isinstance(written, f.Lambda) else []
        own = [
            self._names.variable(names[i] if i < len(names) else "a", param)
            for i, param in enumerate(template.params)
            if isinstance(param, Sort)
        ]
        block = Block(template, outer, own, place)
        self._fill(block, place, lambda args, inside: self._apply(function, args, inside))
        return block

    def _fill(self, block: Block, place: Place, body: Callable[[list[_Value], Place], None]) -> None:
        own, positions = iter(block.own), iter(range(len(block.template.params)))
        args: list[_Value] = [
            next(own)
            if isinstance(param, Sort)
            else _Function(Parameter(len(place.chain), next(positions)), param, block.data)
            for param in block.template.params
        ]
        body(args, Place(block.chain, place.guards, (*place.scope, *block.own)))

    def _add(self, place: Place, call: Call | None) -> None:
        self.sites.append(Site(place, call))
        place.chain[-1].sites.append(self.sites[-1])

    def _apply(self, function: _Value, args: Sequence[_Value], place: Place) -> None:
        if isinstance(function, Closure):
            self._visit(function.formula, function.env, args, place)
            return
        callee, template, outer = cast(_Function, function)
        data = (*outer, *[arg for arg in args if isinstance(arg, Term)])
        blocks = [
            self._argument(arg, param, data, place)
            for arg, param in zip(args, template.params, strict=True)
            if isinstance(param, Template)
        ]
        self._add(place, Call(callee, template, data, blocks))

    def _visit(self, formula: Formula, env: Environment, args: Sequence[_Value], place: Place) -> None:
        match formula:
            case f.Atom(term) | f.Junction(False, (f.Atom(term), _)):
                guard = terms.not_(substitute_term(term, env))
                inside = place._replace(guards=(*place.guards, guard))
                if guard is not terms.FALSE and isinstance(formula, f.Junction):
                    self._visit(formula.operands[1], env, args, inside)
                elif guard is not terms.FALSE:
                    self._add(inside, None)
            case f.Junction(True, operands):
                for position, operand in enumerate(operands):
                    self._visit(operand, env, args, place._replace(route=(*place.route, position)))
            case f.Quantifier(True, variable, body):
                fresh = self._names.variable(variable.name, variable.sort)
                inside = place._replace(scope=(*place.scope, fresh), route=(*place.route, fresh))
                self._visit(body, {**env, variable: fresh}, args, inside)
            case f.App(head, written):
                self._visit(head, env, [*arguments(written, env), *args], place)
            case f.Lambda():
                self._let(formula, env, args, place)
            case f.Var():
                self._apply(env[formula], args, place)
            case f.Ref(name):
                self._apply(_Function(name, self._templates[name], ()), args, place)
            case _:
                raise Undecided("the formula has a disjunction of calls, an ∃ or a modality")

    def _let(self, function: f.Lambda, env: Environment, args: Sequence[_Value], place: Place) -> None:
        """Closures are passed to a block, so that each is outlined once. Other arguments are substituted."""
        bound = dict(zip(function.params, args, strict=False))
        shared = [param for param, arg in bound.items() if isinstance(arg, Closure)]

        def body(stand_ins: list[_Value], inside: Place) -> None:
            inner = {**env, **bound, **dict(zip(shared, stand_ins, strict=True))}
            self._visit(function.body, inner, args[len(function.params) :], inside)

        if not shared:
            body([], place)
            return
        name = self._template_names.fresh(f"let.{shared[0].name}")
        lifted = System(f.TRUE, (equation(name, True, f.lam([*place.scope, *shared], f.TRUE)),))
        whole = templates(lifted, self._template_names)[name]
        block = Block(whole._replace(params=whole.params[len(place.scope) :]), place.scope, (), place)
        self._fill(block, place, body)
        self._apply(_Function(block, block.template, place.scope), [bound[param] for param in shared], place)

    def templates(self) -> dict[str, Template]:
        """By name, all that can have predicates. The goal has none, since nothing calls it."""
        found = [*self._templates.values()]
        found += [site.call.template for site in self.sites if site.call and isinstance(site.call.callee, Block)]
        for template in found:
            found += function_parameters(template)
        return {template.predicate.name: template for template in found}
