"""Local rewriting that needs no choices.

(g ∧ A) ∨ (¬g ∧ B)    becomes    (¬g ∨ A) ∧ (g ∨ B)
∀x. A                 becomes    A, if x is unused
λx. A x               becomes    A, if x is unused in A
"""

from collections.abc import Callable

from hflz.logic import formulas as f
from hflz.logic.formulas import Formula
from hflz.logic.reduction import unfold
from hflz.logic.system import System, mentioned
from hflz_chc import terms
from hflz_chc.support.graphs import reachable
from hflz_chc.terms import Term


def tidy(system: System) -> System:
    """Also β-reduces, drops the equations that the goal cannot reach, and turns μ into ν where it has no effect."""
    system = system.map_bodies(_tidy)
    needed = reachable(system.calls(), mentioned(system.goal))
    system = system._replace(equations=tuple(each for each in system.equations if each.name in needed))
    if all(each.greatest for each in system.equations):
        return system
    least = {name for nest in system.nests() if not nest.greatest for name in nest.leaders}
    return system._replace(equations=tuple(each._replace(greatest=each.name not in least) for each in system.equations))


def _tidy(formula: Formula) -> Formula:
    formula = unfold(formula, {})
    new: dict[Formula, Formula] = {}
    for part in f.subformulas(formula):
        result = f.with_parts(part, [new[inner] for inner in f.parts(part)])
        match result:
            case f.Quantifier(_, variable, body) if variable not in body.free:
                result = body
            case f.Junction(False, operands):
                result = as_implications(operands, plainly_exclusive)
            case f.Lambda(params, f.App(head, args)) if args[-len(params) :] == params:
                shorter = f.app(head, args[: -len(params)])
                if len(set(params)) == len(params) and shorter.free.isdisjoint(params):
                    result = shorter
        new[part] = result
    return new[formula]


def as_implications(operands: tuple[Formula, ...], exclusive: Callable[[Term, Term], bool]) -> Formula:
    """Turn a disjunction of exclusive cases, which is hard for every back end, into a conjunction of implications."""
    constraints = [each for each in operands if isinstance(each, f.Atom)]
    cases: list[tuple[Term, Formula]] = []
    for operand in operands[len(constraints) :]:
        match operand:
            case f.Junction(True, (f.Atom(guard), *rest)):
                cases.append((guard, f.conj(rest)))
            case _:
                return f.disj(operands)
    guards = [guard for guard, _ in cases]
    if len(cases) < 2 or not all(exclusive(guard, other) for i, guard in enumerate(guards) for other in guards[:i]):
        return f.disj(operands)
    exhaustive = len(guards) == 2 and terms.not_(guards[0]) is guards[1]
    some = f.TRUE if exhaustive else f.atom(terms.or_(guards))
    return f.disj([*constraints, f.conj([some, *[f.guarded(guard, body) for guard, body in cases]])])


def plainly_exclusive(left: Term, right: Term) -> bool:
    """A syntactic test: true only if the two cannot hold together."""
    for first, second in (left, right), (right, left):
        known = terms.conjuncts(first)
        if any(set(terms.conjuncts(terms.not_(part))) <= set(known) for part in [second, *terms.conjuncts(second)]):
            return True
        values = {part.args[0]: part.args[1] for part in terms.conjuncts(second) if part.op == "="}
        for part in known:
            compared = part.op in ("=", "<=") and part.args[0] in values
            if compared and terms.rebuild(part, [values[part.args[0]], part.args[1]]) is terms.FALSE:
                return True
    return False
