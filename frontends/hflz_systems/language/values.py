"""Arithmetic, comparison and conversion of typed terms."""

from collections.abc import Sequence
from itertools import combinations

from hflz.syntax.lalr import Token
from hflz.temporal.models.types import BOOLEAN, INTEGER, NUMBER, Type
from hflz.temporal.syntax import Node, mistake
from hflz_chc import terms
from hflz_chc.smtlib.operators import is_oversized
from hflz_chc.support.source import MAX_BITS
from hflz_chc.terms import BOOL, INT, REAL, Term
from hflz_systems.language.notation import expression
from hflz_systems.language.scope import MOST_INSTANCES, Typed

FUNCTIONS = ("abs", "min", "max", "sum", "count", "distinct")

_ORDERS = {"<": terms.lt, "<=": terms.le, ">": terms.gt, ">=": terms.ge}

Place = Node | Token


def converted(value: Typed, type: Type, where: Place) -> Term:
    """An integer passes for a real. Whether it lies in a range is left to the caller."""
    if value.type.names == type.names and value.type.sort is type.sort:
        return value.term
    if type.sort is REAL and value.type.sort is INT and not value.type.names:
        return terms.to_real(value.term)
    raise mistake(where, f"expected a value of type {type}, but this has type {value.type}")


def unified(values: Sequence[Typed], where: Place) -> tuple[list[Term], Type]:
    first = values[0].type
    type = (
        first if first.names or first.sort is BOOL else NUMBER if NUMBER in [each.type for each in values] else INTEGER
    )
    return [converted(each, type, where) for each in values], type


def range_text(type: Type) -> str:
    return "..".join(map(expression, type.bounds or ()))


def numbers(values: Sequence[Typed], where: Place) -> tuple[list[Term], Type]:
    for each in values:
        if each.type.names or each.type.sort is BOOL:
            raise mistake(where, f"expected a number, but found a value of type {each.type}")
    return unified(values, where)


def compare(sign: Token, left: Typed, right: Typed) -> Term:
    """The values of an enumeration are ordered as they were written."""
    (first, second), type = unified([left, right], sign)
    if sign in ("=", "!="):
        return terms.eq(first, second) if sign == "=" else terms.not_(terms.eq(first, second))
    if type.sort is BOOL:
        raise mistake(sign, f"`{sign}` does not compare truth values")
    return _ORDERS[sign](first, second)


def multiply(sign: Token, left: Typed, right: Typed) -> Typed:
    result = _product(sign, left, right)
    if is_oversized(result.term):
        raise mistake(sign, f"this constant has more than {MAX_BITS:,} bits")
    return result


def wrapped(sign: Token, left: Typed, right: Typed) -> Typed:
    """`mod` by a number of processes. One step round a ring stays linear."""
    value, size = (converted(each, INTEGER, sign) for each in (left, right))
    found = terms.mod(value, size)
    for near in terms.add([value, size]), terms.sub(value, size), value:
        found = terms.ite(terms.and_([terms.le(terms.num(0), near), terms.lt(near, size)]), near, found)
    return Typed(found, INTEGER)


def _product(sign: Token, left: Typed, right: Typed) -> Typed:
    (first, second), type = numbers([left, right], sign)
    if sign == "*":
        return Typed(terms.mul(first, second), type)
    if second.op != "const" or not second.data:
        raise mistake(sign, "a divisor must be a constant other than 0")
    if sign == "/":
        return Typed(terms.real_div(converted(left, NUMBER, sign), terms.num(second.data, REAL)), NUMBER)
    if type.sort is REAL:
        raise mistake(sign, f"`{sign}` takes integers; `/` divides reals")
    return Typed((terms.div if sign == "div" else terms.mod)(first, second), INTEGER)


def apply(name: Token, values: Sequence[Typed]) -> Typed:
    """One of the `FUNCTIONS`."""
    if name == "count":
        flags = [converted(each, BOOLEAN, name) for each in values]
        return Typed(terms.add([terms.ite(flag, terms.num(1), terms.num(0)) for flag in flags]), INTEGER)
    if name == "distinct":
        if len(values) * (len(values) - 1) > 2 * MOST_INSTANCES:
            raise mistake(name, f"this compares more than {MOST_INSTANCES} pairs of values")
        pairs = combinations(unified(values, name)[0], 2)
        return Typed(terms.and_([terms.not_(terms.eq(left, right)) for left, right in pairs]), BOOLEAN)
    operands, type = numbers(values, name)
    if name == "sum":
        return Typed(terms.add(operands), type)
    if name == "abs":
        if len(operands) != 1:
            raise mistake(name, "`abs` takes one number")
        operands.append(terms.neg(operands[0]))
    best = operands[0]
    for other in operands[1:]:
        best = terms.ite((terms.le if name == "min" else terms.ge)(best, other), best, other)
    return Typed(best, type)
