"""Integer and real arithmetic, kept in a linear normal form. Both operands of an operator have one sort."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from math import floor, gcd

from hflz_chc.terms.interning import find
from hflz_chc.terms.sorts import BOOL, INT, REAL, Sort
from hflz_chc.terms.term import FALSE, Term, boolean, node

Number = int | Fraction
Linear = tuple[dict[Term, Number], Number]
"""Non-zero coefficients of terms that are not sums, and a constant."""


_COMPOUND = ("+", "*", "const")
"""A term with any other operator is a single monomial."""


def num(value: Number, sort: Sort = INT) -> Term:
    if sort is INT:
        return node("const", INT, (), int(value))
    entry = find((value.numerator, value.denominator))
    return (entry and entry()) or node("const", REAL, (), Fraction(value))


def plain_number(value: Number) -> Number:
    """An `int` if it is whole, since Python is far quicker on those than on fractions."""
    return value.numerator if value.denominator == 1 else value


def linear(*parts: tuple[Number, Term]) -> Linear:
    """The sum of factor × term over `parts`, taken apart."""
    coefficients: dict[Term, Number] = {}
    constant: Number = 0
    has_met = False
    for factor, term in parts:
        for base in term.args if term.op == "+" else (term,):
            value = factor
            if base.op == "const":
                if base.data:
                    value = base.data if factor == 1 else factor * base.data
                    constant = constant + value if constant else value
                continue
            if base.op == "*" and base.args[0].op == "const":
                value, base = base.args[0].data if factor == 1 else factor * base.args[0].data, base.args[1]
            if base in coefficients:
                value, has_met = value + coefficients[base], True
            coefficients[base] = value
        has_met = has_met or not factor
    return {base: each for base, each in coefficients.items() if each} if has_met else coefficients, constant


def order(term: Term) -> tuple[bool, str, int]:
    """A sorting key: variables by name, then the rest."""
    return (False, term.data, term.rank) if term.op == "var" else (True, term.op, term.rank)


def from_linear(coefficients: Mapping[Term, Number], constant: Number, sort: Sort) -> Term:
    summands = [
        base if coefficients[base] == 1 else node("*", sort, (num(coefficients[base], sort), base))
        for base in (sorted(coefficients, key=order) if len(coefficients) > 1 else coefficients)
    ]
    if constant or not summands:
        summands.append(num(constant, sort))
    return summands[0] if len(summands) == 1 else node("+", sort, tuple(summands))


def add(terms: Iterable[Term]) -> Term:
    """The sum of at least one term."""
    parts = [(1, term) for term in terms]
    return from_linear(*linear(*parts), parts[0][1].sort)


def plus(term: Term, amount: int) -> Term:
    return add([term, num(amount)])


def sub(left: Term, right: Term) -> Term:
    return from_linear(*linear((1, left), (-1, right)), left.sort)


def scale(factor: Number, term: Term) -> Term:
    if term.op not in _COMPOUND and factor:
        return term if factor == 1 else node("*", term.sort, (num(factor, term.sort), term))
    return from_linear(*linear((factor, term)), term.sort)


def neg(term: Term) -> Term:
    if term.op == "*" and term.args[0].op == "const" and term.args[0].data == -1:
        return term.args[1]
    return scale(-1, term)


def mul(left: Term, right: Term) -> Term:
    if left.op == "const":
        return scale(left.data, right)
    if right.op == "const":
        return scale(right.data, left)
    return node("*", left.sort, tuple(sorted((left, right), key=order)))


def is_partial(term: Term) -> bool:
    """A division by anything but a non-zero constant."""
    return term.op in ("div", "mod", "/") and not (term.args[1].op == "const" and term.args[1].data)


def is_nonlinear(term: Term) -> bool:
    return is_partial(term) or (term.op == "*" and term.args[0].op != "const")


def div(left: Term, right: Term) -> Term:
    """SMT-LIB's integer division: the remainder is never negative."""
    if right.op == "const" and right.data:
        if left.op == "const":
            return num((left.data - left.data % abs(right.data)) // right.data)
        if abs(right.data) == 1:
            return scale(right.data, left)
    return node("div", INT, (left, right))


def mod(left: Term, right: Term) -> Term:
    if right.op == "const" and right.data:
        if left.op == "const":
            return num(left.data % abs(right.data))
        if abs(right.data) == 1:
            return num(0)
    return node("mod", INT, (left, right))


def real_div(left: Term, right: Term) -> Term:
    return scale(1 / right.data, left) if right.op == "const" and right.data else node("/", REAL, (left, right))


def to_real(term: Term) -> Term:
    return num(term.data, REAL) if term.op == "const" else node("to_real", REAL, (term,))


def to_int(term: Term) -> Term:
    return num(floor(term.data)) if term.op == "const" else node("to_int", INT, (term,))


def evaluated(term: Term, values: Mapping[Term, Term]) -> Term | None:
    """The value of a linear sum or comparison whose variables all have constant `values`. It builds no parts."""
    if term.op in ("+", "*"):
        return None if (total := _total(term, values)) is None else num(total, term.sort)
    if term.op in ("<=", "<", "=") and term.args[0].sort in (INT, REAL):
        left, right = _total(term.args[0], values), _total(term.args[1], values)
        return None if left is None or right is None else _truth(term.op, right - left)
    return None


def _total(term: Term, values: Mapping[Term, Term]) -> Number | None:
    total: Number = 0
    for summand in term.args if term.op == "+" else (term,):
        factor = 1
        if summand.op == "*" and summand.args[0].op == "const":
            factor, summand = summand.args[0].data, summand.args[1]
        if summand.op == "var":
            summand = values.get(summand, summand)
        if summand.op != "const":
            return None
        total += factor * summand.data
    return total


def _truth(op: str, bound: Number) -> Term:
    """Of `0 op bound`."""
    return boolean(bound >= 0 if op == "<=" else bound > 0 if op == "<" else bound == 0)


def le(left: Term, right: Term) -> Term:
    return compare("<=", left, right)


def lt(left: Term, right: Term) -> Term:
    return compare("<", left, right)


def ge(left: Term, right: Term) -> Term:
    return compare("<=", right, left)


def gt(left: Term, right: Term) -> Term:
    return compare("<", right, left)


def compare(op: str, left: Term, right: Term) -> Term:
    """`left op right` for `<=`, `<` or `=`, as a sum with coprime coefficients against a constant."""
    sort = left.sort
    if right.op == "const":
        if left.op == "const":
            return boolean(left is right) if op == "=" else _truth(op, right.data - left.data)
        if (op != "<" or sort is REAL) and _is_normal(left, op == "="):
            return node(op, BOOL, (left, right))
    elif right.op not in _COMPOUND:
        if left.op == "const":
            if op == "=":
                return node(op, BOOL, (right, left))
            is_strict = op == "<" and sort is INT
            return node("<=" if is_strict else op, BOOL, (neg(right), num(-left.data - is_strict, sort)))
        if op == "=" and left.op not in _COMPOUND and left is not right:
            first, second = (right, left) if order(right) < order(left) else (left, right)
            return node(op, BOOL, (node("+", sort, (first, neg(second))), num(0, sort)))
    coefficients, constant = linear((1, left), (-1, right))
    bound = -constant
    if not coefficients:
        return _truth(op, bound)
    leading = coefficients[min(coefficients, key=order)] if op == "=" or sort is REAL else 1
    sign = -1 if op == "=" and leading < 0 else 1
    if sort is REAL:
        if (unit := sign * (leading if leading > 0 else -leading)) != 1:
            factor: Number = -1 if unit == -1 else 1 / Fraction(unit)
            coefficients, bound = {base: value * factor for base, value in coefficients.items()}, bound * factor
    else:
        if op == "<":
            op, bound = "<=", bound - 1
        divisor = sign * gcd(*[int(value) for value in coefficients.values()])
        if op == "=" and bound % divisor:
            return FALSE
        if divisor != 1:
            coefficients, bound = {base: value // divisor for base, value in coefficients.items()}, bound // divisor
    return node(op, BOOL, (from_linear(coefficients, 0, sort), num(bound, sort)))


def equated(equation: Term) -> tuple[Term, Term] | None:
    """The two sides of `x - y = 0`."""
    total, constant = equation.args
    if total.op == "+" and len(total.args) == 2 and constant.op == "const" and not constant.data:
        first, second = total.args
        if second.op == "*" and second.args[0].op == "const" and second.args[0].data == -1:
            return first, second.args[1]
    return None


def _is_normal(total: Term, is_equation: bool) -> bool:
    """A quick test that a comparison can keep this left side: it has no constant, and starts with ± a monomial."""
    if total.op == "+":
        if total.args[-1].op == "const":
            return False
        total = total.args[0]
    if total.op != "*" or total.args[0].op != "const":
        return True
    return not is_equation and bool(total.args[0].data == -1)
