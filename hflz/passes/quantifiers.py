"""Quantifiers that are written as recursion, and witnesses for ∃.

F x p =ν p x ∧ F (x+1) p                                becomes    F x p = ∀y. y < x ∨ p y
F n x p =ν n > 0 ∧ (p x ∨ F (n-1) (x-1) p ∨ F (n-1) (x+1) p)    becomes    F n x p = ∃y. x-n < y < x+n ∧ p y

Only the shape counts, and the range is kept exactly.
"""

from collections.abc import Sequence
from typing import cast

from hflz.logic import formulas as f
from hflz.logic.formulas import Formula
from hflz.logic.reduction import substitute
from hflz.logic.system import Equation, System, mentioned
from hflz_chc import terms
from hflz_chc.evidence import Rejected
from hflz_chc.smtlib.term_reader import read_term
from hflz_chc.terms import INT, Names, Term

_Move = dict[Term, int]
"""What a recursive call adds to the parameters that it changes."""


def as_quantifiers(system: System, names: Sequence[str]) -> System:
    equations = []
    for each in system.equations:
        body = quantified_body(each) if each.name in names else each.body
        if body is None:
            raise Rejected(f"{each.name} is not a quantifier written as recursion")
        equations.append(each._replace(body=body))
    return system._replace(equations=tuple(equations))


def quantified_body(equation: Equation) -> Formula | None:
    """The body without recursion, if it has one of the shapes above. It then mentions no equation at all."""
    body, counter = equation.body, None
    if set(mentioned(body)) != {equation.name} or len(set(equation.params)) < len(equation.params):
        return None
    match body:
        case f.Junction(True, (f.Atom(guard), f.Junction(False) as search)):
            positive = [
                p for p in equation.params if f.type_of(p) is INT and guard is terms.gt(cast(Term, p), terms.num(0))
            ]
            if positive:
                body, counter = search, cast(Term, positive[0])
    if not isinstance(body, f.Junction):
        return None
    moves = [_move(equation, operand) for operand in body.operands if mentioned(operand)]
    rest = f.junction(body.conjunctive, [operand for operand in body.operands if not mentioned(operand)])
    if any(move is None for move in moves):
        return None
    point = Names(param.name for param in equation.params).variable("y", INT)
    if counter is not None:
        found = _counted_range(counter, cast(list[_Move], moves), point, rest)
    else:
        found = _open_range(cast(list[_Move], moves), point) if body.conjunctive == equation.greatest else None
    if found is None:
        return None
    moving, inside = found
    instance = substitute(rest, {moving: point})
    if body.conjunctive:
        return f.forall([point], f.guarded(inside, instance))
    return f.exists([point], f.conj([f.atom(inside), instance]))


def _move(equation: Equation, call: Formula) -> _Move | None:
    head, args = f.spine(call)
    if head is not equation.ref:
        return None
    move: _Move = {}
    for param, arg in zip(equation.params, args, strict=True):
        if arg is not param:
            if not (isinstance(arg, Term) and isinstance(param, Term) and arg.sort is INT):
                return None
            change = terms.sub(arg, param)
            if change.op != "const":
                return None
            move[param] = change.data
    return move


def _open_range(moves: list[_Move], point: Term) -> tuple[Term, Term] | None:
    for moving in moves[0]:
        if all(move in ({moving: 1}, {moving: -1}) for move in moves):
            upwards, downwards = {moving: 1} in moves, {moving: -1} in moves
            return moving, terms.and_(
                [
                    *([terms.ge(point, moving)] if not downwards else []),
                    *([terms.le(point, moving)] if not upwards else []),
                ]
            )
    return None


def _counted_range(counter: Term, moves: list[_Move], point: Term, rest: Formula) -> tuple[Term, Term] | None:
    """The counter ends the recursion, so μ and ν agree."""
    if moves == [{counter: -1}]:
        return counter, terms.and_([terms.gt(point, terms.num(0)), terms.le(point, counter)])
    for moving in moves[0]:
        both = [{counter: -1, moving: 1}, {counter: -1, moving: -1}]
        if moving is not counter and moves in (both, both[::-1]) and counter not in rest.free:
            distance = terms.sub(point, moving)
            return moving, terms.and_([terms.lt(distance, counter), terms.lt(terms.neg(distance), counter)])
    return None


def existentials(system: System) -> list[f.Quantifier]:
    return [part for part in system.subformulas() if isinstance(part, f.Quantifier) and not part.universal]


def scope_of(quantifier: f.Quantifier) -> list[Term]:
    """The variables that a witness may use."""
    return sorted((each for each in quantifier.free if isinstance(each, Term)), key=lambda v: (v.name, str(v.sort)))


def use_witnesses(system: System, witnesses: Sequence[Sequence[str]]) -> System:
    """Replace each of the `existentials` by the disjunction of some instances. The result implies the system."""
    chosen = []
    for quantifier, texts in zip(existentials(system), witnesses, strict=True):
        variable, scope = quantifier.variable, scope_of(quantifier)
        chosen.append([read_term(text, scope, [each.sort for each in (variable, *scope)]) for text in texts])
        if any(value.sort is not variable.sort for value in chosen[-1]):
            raise Rejected(f"a witness for {variable.name} has another sort")
    return instantiate(system, chosen)


def instantiate(system: System, witnesses: Sequence[Sequence[Term]]) -> System:
    choices = dict(zip(existentials(system), witnesses, strict=True))
    new: dict[Formula, Formula] = {}
    for part in system.subformulas():
        inner = [new[each] for each in f.parts(part)]
        if isinstance(part, f.Quantifier) and part in choices:
            new[part] = f.disj([substitute(inner[0], {part.variable: value}) for value in choices[part]])
        else:
            new[part] = f.with_parts(part, inner)
    return system.map_bodies(new.__getitem__)
