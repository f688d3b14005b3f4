"""Boolean connectives, equality and `ite`, which simplify as they build."""

from collections.abc import Iterable

from hflz_chc.terms.arithmetic import compare, le, lt, neg, num, order
from hflz_chc.terms.sorts import BOOL, INT, REAL
from hflz_chc.terms.term import FALSE, TRUE, Term, boolean, node


def not_(term: Term) -> Term:
    """The negation of an inequality is an inequality, so `not_(a) is b` recognises opposite guards."""
    if term.op == "not":
        return term.args[0]
    if term.op == "const":
        return boolean(not term.data)
    if term.op in ("<=", "<"):
        return compare("<" if term.op == "<=" else "<=", term.args[1], term.args[0])
    return node("not", BOOL, (term,))


def _junction(op: str, unit: Term, zero: Term, terms: Iterable[Term]) -> Term:
    operands: dict[Term, None] = {}
    for term in terms:
        if term.op == op:
            operands.update(dict.fromkeys(term.args))
        elif term is zero:
            return zero
        elif term is not unit:
            operands[term] = None
    # Of several bounds on one sum, a conjunction needs only the lowest and a disjunction only the highest.
    bounds: dict[Term, Term] = {}
    for term in list(operands):
        if term.op == "not" and term.args[0] in operands:
            return zero
        if term.op == "<=" and (rival := bounds.setdefault(term.args[0], term)) is not term:
            if (term.args[1].data < rival.args[1].data) == (op == "and"):
                bounds[term.args[0]], term = term, rival
            del operands[term]
    return node(op, BOOL, tuple(operands)) if len(operands) > 1 else next(iter(operands), unit)


def and_(terms: Iterable[Term]) -> Term:
    return _junction("and", TRUE, FALSE, terms)


def or_(terms: Iterable[Term]) -> Term:
    return _junction("or", FALSE, TRUE, terms)


def implies(premise: Term, conclusion: Term) -> Term:
    return or_([not_(premise), conclusion])


def eq(left: Term, right: Term) -> Term:
    if left is right:
        return TRUE
    if left.sort is INT or left.sort is REAL:
        return compare("=", left, right)
    if left.op == right.op == "const":
        return FALSE
    if left.sort is BOOL:
        for constant, other in (left, right), (right, left):
            if constant.op == "const":
                return other if constant.data else not_(other)
    if left.op == right.op == "construct" and left.data != right.data:
        return FALSE
    return node("=", BOOL, (right, left) if order(right) < order(left) else (left, right))


def all_equal(lefts: Iterable[Term], rights: Iterable[Term]) -> Term:
    return and_([eq(left, right) for left, right in zip(lefts, rights, strict=True)])


def ite(condition: Term, then: Term, otherwise: Term) -> Term:
    if condition is TRUE or then is otherwise:
        return then
    if condition is FALSE:
        return otherwise
    if condition.op == "not":
        condition, then, otherwise = condition.args[0], otherwise, then
    if then.sort is BOOL and then.op == "const":
        return or_([condition, otherwise]) if then.data else and_([not_(condition), otherwise])
    if then.sort is BOOL and otherwise.op == "const":
        return implies(condition, then) if otherwise.data else and_([condition, then])
    return node("ite", then.sort, (condition, then, otherwise))


def between(low: int | Term, term: Term, high: int | Term) -> Term:
    """Both ends are included."""
    least, greatest = [num(end) if isinstance(end, int) else end for end in (low, high)]
    return and_([le(least, term), le(term, greatest)])


def magnitude(term: Term) -> Term:
    return ite(lt(term, num(0, term.sort)), neg(term), term)


def conjuncts(term: Term) -> list[Term]:
    """Terms whose conjunction is `term`, looking through negated disjunctions too."""
    found: dict[Term, None] = {}
    seen = set()
    stack = [term]
    while stack:
        part = stack.pop()
        if part in seen:
            continue
        seen.add(part)
        if part.op == "and":
            stack += reversed(part.args)
        elif part.op == "not" and part.args[0].op == "or":
            stack += [not_(operand) for operand in reversed(part.args[0].args)]
        elif part is not TRUE:
            found[part] = None
    return list(found)


def quantifier(op: str, variables: Iterable[Term], body: Term) -> Term:
    """`op` is `forall` or `exists`."""
    bound = tuple(dict.fromkeys(variables))
    return node(op, BOOL, (body,), bound) if bound and body.op != "const" else body
