"""The conditions under which a measure falls, for recursive calls, induction hypotheses and rankings."""

from collections.abc import Container, Mapping, Sequence

from hflz_chc.evidence.proofs import Admission, Measure
from hflz_chc.terms import (
    FALSE,
    INT,
    TRUE,
    Function,
    Term,
    and_,
    boolean,
    eq,
    ge,
    implies,
    is_,
    le,
    lt,
    not_,
    num,
    or_,
    substitute_all,
    subterms,
)
from hflz_chc.terms.conjectures import Definitions


def falls(new: Measure, old: Measure, is_bounded: bool = True) -> Term:
    """Implies that `new` is below `old` in an order on the tuples of one length, well founded if it `is_bounded`."""
    result = FALSE
    for after, before in reversed(list(zip(new, old, strict=True))):
        same = eq(after, before) if after.sort is before.sort else FALSE
        result = or_([_smaller(after, before, is_bounded), and_([same, result])])
    return result


def _smaller(new: Term, old: Term, is_bounded: bool) -> Term:
    if new.sort is INT or old.sort is INT:
        return and_([lt(new, old), ge(old, num(0)) if is_bounded else TRUE]) if new.sort is old.sort else FALSE
    # A field is a part only of a value that its own constructor built.
    tests = []
    while new.op == "field":
        tests.append(is_(new.data[0], new.args[0]))
        new = new.args[0]
        if new is old:
            return and_(tests)
    return FALSE


def descends(before: Sequence[Term], after: Sequence[Term], strictly: bool) -> Term:
    """For tuples of integers in lexicographic order, where all negative numbers count as equal."""
    zero, rest = num(0), boolean(not strictly)
    for old, new in reversed(list(zip(before, after, strict=True))):
        stays = or_([le(new, old), lt(new, zero)])
        rest = or_([and_([ge(old, zero), lt(new, old)]), and_([stays, rest])])
    return rest


def recursive_calls(body: Term, group: Container[Function]) -> dict[Term, Term]:
    """Each call of the `group` in `body`, with a condition outside which the body's value does not depend on it.

    The operands of `and` and `or` count from left to right, after those that do not recurse.
    """
    recursing: dict[Term, None] = {}
    for part in subterms([body]):
        if (part.op == "call" and part.function in group) or any(arg in recursing for arg in part.args):
            recursing[part] = None
    ways: dict[Term, list[Term]] = {body: [TRUE]}
    calls = {}
    for part in reversed(recursing):
        reached = or_(ways[part])
        if part.op == "call" and part.function in group:
            calls[part] = reached
        for position, arg in enumerate(part.args):
            if arg not in recursing:
                continue
            guards = []
            if part.op == "ite" and position:
                guards = [part.args[0] if position == 1 else not_(part.args[0])]
            elif part.op in ("and", "or"):
                before = [each for i, each in enumerate(part.args) if i < position or each not in recursing]
                guards = before if part.op == "and" else [not_(each) for each in before]
            ways.setdefault(arg, []).append(and_([reached, *guards]))
    return dict(reversed(calls.items()))


def descent(
    function: Function, group: Container[Function], definitions: Definitions, admissions: Mapping[Function, Admission]
) -> Term:
    """Over the parameters: each recursive call that is reached lowers the measure, and is in its callee's domain."""
    conditions = []
    for inner, reached in recursive_calls(definitions[function].body, group).items():
        callee = admissions[inner.function]
        values = dict(zip(definitions[inner.function].parameters, inner.args, strict=True))
        domain, *measure = substitute_all([callee.domain, *callee.measure], values)
        conditions.append(implies(reached, and_([domain, falls(tuple(measure), admissions[function].measure)])))
    return and_(conditions)
