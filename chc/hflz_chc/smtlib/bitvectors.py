"""The operators on bit-vectors that are abbreviations: overflow predicates, and some of Z3's own."""

from collections.abc import Callable

from hflz_chc import terms
from hflz_chc.terms import Term


def _apply(name: str, *args: Term) -> Term:
    return terms.bv(name, (), args)


def _constant(value: int, like: Term) -> Term:
    return terms.bv_const(value, like.sort.width)


def _least(like: Term) -> int:
    """The least signed value."""
    return -(1 << (like.sort.width - 1))


def _exact(operator: str, extension: str, left: Term, right: Term) -> Term:
    """The result, in enough bits that it does not wrap around."""
    extra = left.sort.width if operator == "bvmul" else 1
    return _apply(operator, *[terms.bv(extension, [extra], [each]) for each in (left, right)])


def _unsigned_overflow(operator: str) -> Callable[[Term, Term], Term]:
    def overflows(left: Term, right: Term) -> Term:
        result = _exact(operator, "zero_extend", left, right)
        return _apply("bvuge", result, _constant(1 << left.sort.width, result))

    return overflows


def _too_large(operator: str, left: Term, right: Term) -> Term:
    result = _exact(operator, "sign_extend", left, right)
    return _apply("bvsge", result, _constant(-_least(left), result))


def _too_small(operator: str, left: Term, right: Term) -> Term:
    result = _exact(operator, "sign_extend", left, right)
    return _apply("bvslt", result, _constant(_least(left), result))


def _signed_overflow(operator: str) -> Callable[[Term, Term], Term]:
    return lambda left, right: terms.or_([_too_large(operator, left, right), _too_small(operator, left, right)])


def _is(value: int, term: Term) -> Term:
    return terms.eq(term, _constant(value, term))


def _rotation(forward: str, back: str) -> Callable[[Term, Term], Term]:
    def rotated(value: Term, by: Term) -> Term:
        width = _constant(value.sort.width, value)
        turn = _apply("bvurem", by, width)
        return _apply("bvor", _apply(forward, value, turn), _apply(back, value, _apply("bvsub", width, turn)))

    return rotated


def _signed_value(value: Term) -> Term:
    unsigned, negative = _apply("bv2nat", value), _apply("bvslt", value, _constant(0, value))
    return terms.ite(negative, terms.sub(unsigned, terms.num(1 << value.sort.width)), unsigned)


UNARY: dict[str, Callable[[Term], Term]] = {
    "sbv_to_int": _signed_value,
    "bvnego": lambda value: _is(_least(value), value),
    "bvredand": lambda value: _apply("bvcomp", value, _constant(-1, value)),
    "bvredor": lambda value: _apply("bvnot", _apply("bvcomp", value, _constant(0, value))),
}

BINARY: dict[str, Callable[[Term, Term], Term]] = {
    **{f"bvu{name}o": _unsigned_overflow(f"bv{name}") for name in ("add", "sub", "mul")},
    **{f"bvs{name}o": _signed_overflow(f"bv{name}") for name in ("add", "sub", "mul")},
    "bvsdivo": lambda left, right: terms.and_([_is(_least(left), left), _is(-1, right)]),
    "bvumul_noovfl": lambda left, right: terms.not_(BINARY["bvumulo"](left, right)),
    "bvsmul_noovfl": lambda left, right: terms.not_(_too_large("bvmul", left, right)),
    "bvsmul_noudfl": lambda left, right: terms.not_(_too_small("bvmul", left, right)),
    "ext_rotate_left": _rotation("bvshl", "bvlshr"),
    "ext_rotate_right": _rotation("bvlshr", "bvshl"),
}
"""Both operands have the same width."""
