"""For each step between formulas: the claim about an equation, made of those about what the step turns it into."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, cast

from hflz.coq.stages import Equations, Formula, Stage, Wrapper, formula_of
from hflz.coq.statements import values as v
from hflz.coq.statements.reading import FALSE, Reader
from hflz.coq.statements.values import Function, Lambda, Prop, Value, applied
from hflz.logic import formulas as f
from hflz.logic.dual import dual
from hflz.logic.system import Equation, System
from hflz.logic.types import PredicateType
from hflz.passes.copies import copies_of_uses
from hflz.passes.quantifiers import existentials, quantified_body, scope_of
from hflz_chc.coq.statements.document import Document, Untranslatable
from hflz_chc.smtlib.term_reader import read_term
from hflz_chc.support.graphs import cycles
from hflz_chc.terms import INT, Term

MERGED = ("tidy", "exclusive", "inline", "drop", "quantify", "ghosts", "carry", "sizes")
"""Any number of these steps can make one stage."""


class Move(NamedTuple):
    """A step, with the formulas before and after it. If `is_dual`, it was applied to their duals."""

    step: Mapping[str, Any]
    before: System
    after: System
    is_dual: bool = False

    @property
    def name(self) -> str:
        return cast(str, self.step["step"])


def _like(equation: Equation, body: Callable[[Sequence[Value]], Prop]) -> Lambda:
    return Lambda(equation.ref.type, body, [each.name for each in equation.params])


def _lifted(move: Move, old: Equation, new: Equation, claim: Function) -> Function:
    extra = len(new.params) - len(old.params)
    if old.ref.type is new.ref.type:
        return claim
    if move.name == "drop":
        kept = [i for i in range(len(old.params)) if i not in move.step["positions"][old.name]]
        return _like(old, lambda args: applied(claim, [args[i] for i in kept]))
    if move.name == "sizes":
        return _like(old, _unsized(claim, old.ref.type, move.step["types"]).body)
    binders = [(each.name, INT) for each in new.params[:extra]]
    return _like(old, lambda args: v.ghosts(binders, lambda ghosts: applied(claim, [*ghosts, *args])))


def _unsized(function: Function, type: PredicateType, sized: Sequence[str]) -> Lambda:
    """It holds for some sizes."""

    def at(args: Sequence[Value], sizes: Sequence[Value]) -> Prop:
        given: list[Value] = []
        left, wanted = iter(sizes), function.type.params
        for arg, param in zip(args, type.params, strict=True):
            if isinstance(param, PredicateType) and repr(param) in sized:
                given.append(next(left))
            given.append(_sized(arg, cast(PredicateType, wanted[len(given)]), sized))
        return applied(function, given)

    binders = [("size", INT)] * (len(function.type.params) - len(type.params))
    return Lambda(type, lambda args: v.ghosts(binders, partial(at, args)))


def _sized(value: Value, type: PredicateType, sized: Sequence[str]) -> Value:
    """It ignores its sizes."""
    if isinstance(value, v.Data) or value.type is type:
        return value

    def at(args: Sequence[Value]) -> Prop:
        left, given = iter(args), []
        for param in value.type.params:
            if isinstance(param, PredicateType) and repr(param) in sized:
                next(left)
            arg = next(left)
            is_same = isinstance(arg, v.Data) or arg.type is param
            given.append(arg if is_same else _unsized(cast(Function, arg), cast(PredicateType, param), sized))
        return applied(value, given)

    return Lambda(type, at)


def merged_wrappers(moves: Sequence[Move], first: System) -> dict[str, Wrapper]:
    """An equation that was inlined gets none, and one that the goal no longer reaches claims nothing."""
    inlined = {name for each in moves if each.name == "inline" for name in each.step["names"]}
    tables = [{each.name: each for each in system.equations} for system in (first, *[each.after for each in moves])]

    def wrapper(name: str, claims: Equations) -> Function:
        if name not in tables[-1]:
            return _like(tables[0][name], lambda _: FALSE)
        claim = claims[name]
        for position in reversed(range(len(moves))):
            claim = _lifted(moves[position], tables[position][name], tables[position + 1][name], claim)
        return claim

    return {name: partial(wrapper, name) for name in tables[0] if name not in inlined}


def closed_forms(document: Document, moves: Sequence[Move], first: System) -> dict[str, Function]:
    """Of the quantifiers that were written as recursion."""
    found = {}
    for move in moves:
        written = {each.name: each for each in (dual(first) if move.is_dual else first).equations}
        for name in move.step["names"] if move.name == "quantify" else ():
            if (body := quantified_body(written[name])) is None:
                raise Untranslatable(f"{name} is a quantifier only after other steps")
            own = System(f.TRUE, (written[name]._replace(body=body),))
            (equation,) = (dual(own) if move.is_dual else own).equations
            reader = Reader(document, {})
            if isinstance(point := equation.body, f.Quantifier) and point.universal:
                reader.instances = {
                    point.variable: [x for x in equation.params if isinstance(x, Term) and x.sort is INT]
                }
            found[name] = reader.function(equation.definition)
    return found


def with_closed_forms(stage: Stage, forms: Mapping[str, Function], last: System) -> Stage:
    """A quantifier that was not inlined is still called by its name."""
    kept = forms.keys() & [each.name for each in last.equations]

    def wrapper(name: str, claims: Equations) -> Function:
        cases = stage.wrappers[name](claims), forms[name]
        return Lambda(cases[0].type, lambda args: v.Either([applied(each, args) for each in cases]))

    wrappers = {
        x: partial(wrapper, x) if x in kept else each
        for x, each in stage.wrappers.items()
        if x in kept or x not in forms
    }
    return Stage(stage.formula, wrappers, {name: each for name, each in forms.items() if name not in kept})


def can_merge(moves: Sequence[Move]) -> bool:
    """Quantifiers are recognised in the first formula, and the equations that are inlined are not recursive in it."""
    first = moves[0].before
    written = {each.name: each for each in (dual(first) if moves[0].is_dual else first).equations}
    quantified = {name for each in moves if each.name == "quantify" for name in each.step["names"]}
    inlined = {name for each in moves if each.name == "inline" for name in each.step["names"]} - quantified
    is_recursive = cycles({name: callees for name, callees in first.calls().items() if name in inlined})
    return not is_recursive and all(quantified_body(written[name]) is not None for name in quantified)


def merged_stage(document: Document, moves: Sequence[Move], formula: Formula | None = None) -> Stage:
    first = moves[0].before
    stage = Stage(formula or formula_of(document, first), merged_wrappers(moves, first))
    return with_closed_forms(stage, closed_forms(document, moves, first), moves[-1].after)


def copying_stage(document: Document, move: Move) -> Stage:
    _, originals = copies_of_uses(move.before, move.step["names"], move.step["limit"])

    def wrapper(equation: Equation, claims: Equations) -> Function:
        cases = [claims[copy] for copy, original in originals.items() if original == equation.name]
        return _like(equation, lambda args: v.either([applied(each, args) for each in cases] or [FALSE]))

    return Stage(
        formula_of(document, move.before), {each.name: partial(wrapper, each) for each in move.before.equations}
    )


def instances_of(system: System, step: Mapping[str, Any]) -> dict[str, dict[Term, list[Term]]]:
    """What the step `witness` or `instantiate` puts for the variables of each equation, and of the goal."""
    if step["step"] == "instantiate":
        goal, own = system.goal, {}
        for text in step["values"]:
            assert isinstance(goal, f.Quantifier)
            own[goal.variable], goal = [read_term(text, [], [goal.variable.sort])], goal.body
        return {"": own}
    chosen = {
        each: [read_term(text, scope_of(each), [x.sort for x in (each.variable, *scope_of(each))]) for text in texts]
        for each, texts in zip(existentials(system), step["witnesses"], strict=True)
    }
    found: dict[str, dict[Term, list[Term]]] = {}
    for name, body in ("", system.goal), *[(each.name, each.body) for each in system.equations]:
        for part in f.subformulas(body):
            if isinstance(part, f.Quantifier) and part in chosen:
                tried = found.setdefault(name, {}).setdefault(part.variable, [])
                tried += [each for each in chosen[part] if each not in tried]
    return found
