"""The functions of SMT-LIB's theories, with their sort checks.

An integer is accepted wherever a real is expected, as Z3 accepts it.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import combinations, pairwise

from hflz_chc import terms
from hflz_chc.smtlib import bitvectors
from hflz_chc.support.source import MAX_BITS
from hflz_chc.terms import BOOL, BV_OPERATORS, INT, REAL, Sort, Term, num

Operands = Sequence[Term]
Operator = Callable[[Operands], Term]


class Misuse(Exception):
    """An operator does not fit its operands. The message continues its name; `position` is the operand at fault."""

    def __init__(self, message: str, position: int | None = None) -> None:
        super().__init__(message, position)
        self.message, self.position = message, position


def fits(actual: Sort, expected: Sort) -> bool:
    return actual is expected or (actual is INT and expected is REAL)


def converted(args: Operands, sorts: Sequence[Sort]) -> Operands:
    """`args` at exactly these sorts."""
    if [arg.sort for arg in args] == list(sorts):
        return args
    _count(args, len(sorts), len(sorts))
    for position, (arg, sort) in enumerate(zip(args, sorts, strict=True)):
        if not fits(arg.sort, sort):
            raise Misuse(f"expects {sort} here, not {arg.sort}", position)
    return [arg if arg.sort is sort else terms.to_real(arg) for arg, sort in zip(args, sorts, strict=True)]


def _count(args: Operands, least: int, most: int | None = None) -> None:
    if len(args) < least or (most is not None and len(args) > most):
        wanted = f"{'at least ' if most is None else ''}{least} argument{'' if least == 1 else 's'}"
        raise Misuse(f"takes {wanted}, not {len(args)}")


def _all(args: Operands, sort: Sort, least: int) -> Operands:
    _count(args, least)
    return converted(args, [sort] * len(args))


def _numbers(args: Operands, least: int) -> Operands:
    return _all(args, REAL if REAL in [arg.sort for arg in args] else INT, least)


def common_sort(args: Operands) -> Sort:
    return REAL if args[0].sort is INT and REAL in [arg.sort for arg in args] else args[0].sort


def _alike(args: Operands) -> Operands:
    _count(args, 2)
    return converted(args, [common_sort(args)] * len(args))


def signed_sum(signs: Sequence[int], args: Operands) -> Term:
    args = _numbers(args, 1)
    return terms.from_linear(*terms.linear(*zip(signs, args, strict=True)), args[0].sort)


def _chain(relation: Callable[[Term, Term], Term], args: Operands) -> Term:
    if len(args) == 2:
        return relation(args[0], args[1])
    return terms.and_([relation(left, right) for left, right in pairwise(args)])


def _differ(left: Term, right: Term) -> Term:
    return terms.not_(terms.eq(left, right))


def _implies(args: Operands) -> Term:
    *premises, conclusion = _all(args, BOOL, 2)
    return terms.or_([*map(terms.not_, premises), conclusion])


def _ite(args: Operands) -> Term:
    _count(args, 3, 3)
    sort = common_sort(args[1:])
    return terms.ite(*converted(args, [BOOL, sort, sort]))


def is_oversized(term: Term) -> bool:
    """A number or a bit-vector of more than `MAX_BITS`."""
    largest = max(abs(term.data.numerator), term.data.denominator) if term.op == "const" else 0
    return max(largest.bit_length(), term.sort.width) > MAX_BITS


def _product(operation: Callable[[Term, Term], Term], args: Operands) -> Term:
    product = reduce(operation, args)
    if is_oversized(product):
        raise Misuse(f"gives a number of more than {MAX_BITS:,} bits")
    return product


def _signed_like(sign: Term, value: Term) -> Term:
    return terms.ite(terms.ge(sign, num(0, sign.sort)), value, terms.neg(value))


def _abs(args: Operands) -> Term:
    _count(args, 1, 1)
    return _signed_like(_numbers(args, 1)[0], args[0])


def _rem(args: Operands) -> Term:
    """Z3's remainder, which has the sign of the divisor."""
    left, right = converted(args, [INT, INT])
    return _signed_like(right, terms.mod(left, right))


def _is_int(args: Operands) -> Term:
    [value] = converted(args, [REAL])
    return terms.eq(terms.to_real(terms.to_int(value)), value)


def _array_sort(args: Operands, count: int) -> Sort:
    _count(args, count, count)
    if args[0].sort.kind != "Array":
        raise Misuse(f"expects an array here, not {args[0].sort}", 0)
    return args[0].sort


def _select(args: Operands) -> Term:
    sort = _array_sort(args, 2)
    return terms.select(*converted(args, [sort, sort.args[0]]))


def application(args: Operands) -> Term:
    """TIP's `@`. A function is an array, and takes its arguments one by one."""
    _count(args, 2)
    value = args[0]
    for position, arg in enumerate(args[1:], 1):
        if value.sort.kind != "Array":
            raise Misuse(f"expects a function of {len(args) - 1} arguments here", 0)
        if not fits(arg.sort, value.sort.args[0]):
            raise Misuse(f"expects {value.sort.args[0]} here, not {arg.sort}", position)
        value = _select([value, arg])
    return value


def _store(args: Operands) -> Term:
    sort = _array_sort(args, 3)
    return terms.store(*converted(args, [sort, *sort.args]))


def _bv(name: str, indices: Sequence[int], args: Operands) -> Term:
    count = BV_OPERATORS[name][1]
    _count(args, count, count)
    try:
        term = terms.bv(name, indices, args)
    except ValueError:
        raise Misuse(f"cannot be applied to {' and '.join(str(arg.sort) for arg in args)}") from None
    if is_oversized(term):
        raise Misuse(f"gives a bit-vector of more than {MAX_BITS:,} bits")
    return term


def _bv_chain(name: str, args: Operands) -> Term:
    _count(args, 2)
    return reduce(lambda left, right: _bv(name, (), [left, right]), args)


def _abbreviation(build: Callable[..., Term], count: int, args: Operands) -> Term:
    _count(args, count, count)
    if args[0].sort.kind != "BitVec":
        raise Misuse(f"expects a bit-vector here, not {args[0].sort}", 0)
    return build(*converted(args, [args[0].sort] * count))


def _from_bits(args: Operands) -> Term:
    """The lowest bit comes first."""
    bits = [terms.ite(each, terms.bv_const(1, 1), terms.bv_const(0, 1)) for each in _all(args, BOOL, 1)]
    return reduce(lambda low, high: _bv("concat", (), [high, low]), bits)


def updated(selector: str, args: Operands) -> Term:
    """Z3's `(_ update-field selector)`. It leaves a value of another constructor as it is."""
    _count(args, 2, 2)
    sort = args[0].sort
    for name, fields in () if sort.is_opaque else sort.constructors:
        if (field := dict(fields).get(selector)) is not None:
            old, new = converted(args, [sort, field])
            values = [new if each == selector else terms.field(name, i, old) for i, (each, _) in enumerate(fields)]
            return terms.ite(terms.is_(name, old), terms.construct(sort, name, values), old)
    raise Misuse(f"finds no field {selector} in {sort}", 0)


_ASSOCIATIVE = ("bvand", "bvor", "bvxor", "bvadd", "bvsub", "bvmul", "concat")
_DIVISIONS = ("bvudiv", "bvurem", "bvsdiv", "bvsrem", "bvsmod")

OPERATORS: dict[str, Operator] = {
    "not": lambda args: terms.not_(*converted(args, [BOOL])),
    "and": lambda args: terms.and_(_all(args, BOOL, 0)),
    "or": lambda args: terms.or_(_all(args, BOOL, 0)),
    "xor": lambda args: reduce(_differ, _all(args, BOOL, 2)),
    "=>": _implies,
    "implies": _implies,
    "iff": lambda args: terms.eq(*converted(args, [BOOL, BOOL])),
    "=": lambda args: _chain(terms.eq, _alike(args)),
    "distinct": lambda args: terms.and_([_differ(left, right) for left, right in combinations(_alike(args), 2)]),
    "ite": _ite,
    "if": _ite,
    "<=": lambda args: _chain(terms.le, _numbers(args, 2)),
    "<": lambda args: _chain(terms.lt, _numbers(args, 2)),
    ">=": lambda args: _chain(terms.ge, _numbers(args, 2)),
    ">": lambda args: _chain(terms.gt, _numbers(args, 2)),
    "*": lambda args: _product(terms.mul, _numbers(args, 1)),
    "/": lambda args: _product(terms.real_div, _all(args, REAL, 2)),
    "div": lambda args: reduce(terms.div, _all(args, INT, 2)),
    "mod": lambda args: terms.mod(*converted(args, [INT, INT])),
    "rem": _rem,
    "abs": _abs,
    "to_real": lambda args: converted(args, [REAL])[0],
    "to_int": lambda args: terms.to_int(*converted(args, [REAL])),
    "is_int": _is_int,
    "select": _select,
    "store": _store,
    **{name: partial(_bv, name, ()) for name, (indices, _) in BV_OPERATORS.items() if not indices},
    **{name: partial(_bv_chain, name) for name in _ASSOCIATIVE},
    "bv2int": partial(_bv, "bv2nat", ()),
    "ubv_to_int": partial(_bv, "bv2nat", ()),
    "mkbv": _from_bits,
    **{f"{name}_i": partial(_bv, name, ()) for name in _DIVISIONS},
    **{name: partial(_abbreviation, build, 1) for name, build in bitvectors.UNARY.items()},
    **{name: partial(_abbreviation, build, 2) for name, build in bitvectors.BINARY.items()},
}
"""All but `+` and `-`, which are `signed_sum`, and the `indexed` operators."""


def indexed(name: str, indices: Sequence[int]) -> Operator | None:
    """The operator `(_ name indices...)`, if there is one."""
    if name == "divisible" and len(indices) == 1 and indices[0]:
        return lambda args: terms.eq(terms.mod(converted(args, [INT])[0], num(indices[0])), num(0))
    if name == "bit2bool" and len(indices) == 1:
        return lambda args: terms.eq(_bv("extract", [indices[0]] * 2, args), terms.bv_const(1, 1))
    if name == "bv2int" and len(indices) == 1:
        return OPERATORS[name]
    name = "int2bv" if name == "int_to_bv" else name
    return partial(_bv, name, indices) if name in BV_OPERATORS and BV_OPERATORS[name][0] == len(indices) else None
