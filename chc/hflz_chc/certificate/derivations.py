"""The check of a derivation.

Conditions that do not fold to `true` must be valid, so nothing rests on the value of a division by zero, or of a
variable that was left without one. A loop is sound by induction on its rounds.
"""

from collections.abc import Sequence

from hflz_chc.clauses import ClauseSet
from hflz_chc.evidence import ROUND, Derivation, Inference, Loop, Rejected
from hflz_chc.queries import Oracle, with_restarts
from hflz_chc.terms import FALSE, Sort, Term, add, all_equal, and_, apply, le, lt, not_, num, substitute, subterms


def check_derivation(problem: ClauseSet, derivation: Derivation, satisfiable: Oracle) -> None:
    heads: list[Term | None] = []
    conditions = []
    for number, each in enumerate(derivation.inferences, 1):
        name = f"inference {number}"
        if isinstance(each, Loop):
            conditions.append(_repeat(problem, each, heads, name, satisfiable))
        else:
            conditions.append(_infer(problem, each, heads, name))
    if not heads or heads[-1] is not None:
        raise Rejected("the derivation does not end in a query")
    if satisfiable([not_(and_(conditions))]):
        raise Rejected("an inference does not follow from its clause")


def _infer(problem: ClauseSet, inference: Inference, heads: list[Term | None], name: str) -> Term:
    """Append the conclusion to `heads`, and return the condition under which it follows."""
    if not 0 <= inference.clause < len(problem.clauses):
        raise Rejected(f"{name} names no clause")
    for variable, value in inference.values.items():
        if not _is_value(value, variable.sort):
            raise Rejected(f"{name} gives {variable.name} a value of another sort")
    ground = problem.clauses[inference.clause].substitute(inference.values)
    if len(inference.premises) != len(ground.body):
        raise Rejected(f"{name} has the wrong number of premises")
    parts = [ground.constraint]
    for atom, premise in zip(ground.body, inference.premises, strict=True):
        fact = _fact(heads, premise)
        if fact is None or fact.predicate != atom.predicate:
            raise Rejected(f"{name} lacks a premise for {atom.predicate.name}")
        parts.append(all_equal(atom.args, fact.args))
    condition = and_(parts)
    if condition is FALSE:
        raise Rejected(f"{name} does not follow from clause {inference.clause + 1}")
    heads.append(ground.head)
    return condition


def _repeat(problem: ClauseSet, loop: Loop, heads: list[Term | None], name: str, satisfiable: Oracle) -> Term:
    """As `_infer`. The rounds are checked here, and the condition is that the first starts at the premise."""
    start = _fact(heads, loop.premise)
    if start is None or loop.rounds < 0:
        raise Rejected(f"{name} lacks a premise or a number of rounds")
    sorts = start.predicate.sorts
    if len(loop.closed_form) != len(sorts) or not all(map(_is_value, loop.closed_form, sorts)):
        raise Rejected(f"the closed form of {name} does not fit {start.predicate.name}")
    current, rounds = apply(start.predicate, loop.closed_form), num(loop.rounds)
    inner: list[Term | None] = [current]
    conditions = [_infer(problem, each, inner, f"the body of {name}") for each in loop.body]
    last = inner[-1]
    if last is None or last.predicate != start.predicate:
        raise Rejected(f"the body of {name} does not return to {start.predicate.name}")
    conditions.append(all_equal(last.args, substitute(current, {ROUND: add([ROUND, num(1)])}).args))
    if any(part.op == "*" and all(x.op != "const" for x in part.args) for part in subterms(loop.closed_form)):
        satisfiable = with_restarts(satisfiable)
    if satisfiable([le(num(0), ROUND), lt(ROUND, rounds), not_(and_(conditions))]):
        raise Rejected(f"a round of {name} does not follow from its clauses")
    heads.append(substitute(current, {ROUND: rounds}))
    return all_equal(start.args, substitute(current, {ROUND: num(0)}).args)


def _fact(heads: Sequence[Term | None], index: int) -> Term | None:
    return heads[index] if 0 <= index < len(heads) else None


def _is_value(value: Term, sort: Sort) -> bool:
    return value.sort is sort and not any(part.op == "apply" for part in subterms([value]))
