"""Arrays, datatypes and bit-vectors; and division that truncates."""

from collections.abc import Sequence

from hflz_chc.terms.arithmetic import Number, div, ge, mod, neg, num
from hflz_chc.terms.connectives import eq, ite
from hflz_chc.terms.sorts import BOOL, INT, Sort, bitvec
from hflz_chc.terms.term import FALSE, TRUE, Term, boolean, node


def truncated_div(left: Term, right: Term) -> Term:
    """Division towards zero, as in OCaml. Unspecified when `right` is zero."""
    return ite(ge(left, num(0)), div(left, right), neg(div(neg(left), right)))


def truncated_mod(left: Term, right: Term) -> Term:
    """The remainder of `truncated_div`, which has the sign of `left`."""
    return ite(ge(left, num(0)), mod(left, right), neg(mod(neg(left), right)))


def select(table: Term, index: Term) -> Term:
    while table.op == "store" and (written := table.args[1]) is not index:
        if not (written.op == index.op == "const" or eq(written, index) is FALSE):
            break
        table = table.args[0]
    if table.op == "store" and table.args[1] is index:
        return table.args[2]
    return table.args[0] if table.op == "const-array" else node("select", table.sort.args[1], (table, index))


def store(table: Term, index: Term, element: Term) -> Term:
    return node("store", table.sort, (table, index, element))


def const_array(sort: Sort, element: Term) -> Term:
    return node("const-array", sort, (element,))


def construct(sort: Sort, constructor: str, fields: Sequence[Term]) -> Term:
    return node("construct", sort, tuple(fields), constructor)


def is_(constructor: str, term: Term) -> Term:
    if term.sort.is_opaque:
        return TRUE
    return boolean(term.data == constructor) if term.op == "construct" else node("is", BOOL, (term,), constructor)


def by_constructor(term: Term, cases: Sequence[tuple[str, Term]]) -> Term:
    """The case for the constructor of `term`. The last one is not tested for."""
    value = cases[-1][1]
    for name, case in reversed(cases[:-1]):
        value = ite(is_(name, term), case, value)
    return value


def field(constructor: str, position: int, term: Term) -> Term:
    if term.op == "construct" and term.data == constructor:
        return term.args[position]
    return node("field", term.sort.constructor(constructor).fields[position][1], (term,), (constructor, position))


def bv_const(value: int, width: int) -> Term:
    return node("const", bitvec(width), (), value % (1 << width))


def constant(value: Number, sort: Sort) -> Term:
    """A Boolean, a number or a bit-vector."""
    if sort is BOOL:
        return boolean(bool(value))
    return bv_const(int(value), sort.width) if sort.width else num(value, sort)


_BINARY = (
    "bvand bvor bvxor bvnand bvnor bvxnor bvadd bvsub bvmul bvudiv bvurem bvsdiv bvsrem bvsmod bvshl bvlshr bvashr"
)
_COMPARISONS = "bvult bvule bvugt bvuge bvslt bvsle bvsgt bvsge"
BV_OPERATORS: dict[str, tuple[int, int]] = {
    **dict.fromkeys(f"{_BINARY} {_COMPARISONS} bvcomp concat".split(), (0, 2)),
    **dict.fromkeys(["bvnot", "bvneg", "bv2nat"], (0, 1)),
    **dict.fromkeys(["zero_extend", "sign_extend", "rotate_left", "rotate_right", "repeat", "int2bv"], (1, 1)),
    "extract": (2, 1),
}
"""How many indices and operands each operator takes."""


def bv(name: str, indices: Sequence[int], args: Sequence[Term]) -> Term:
    """Apply one of `BV_OPERATORS`. Raises `ValueError` if the indices or operands do not fit it."""
    sort = _bv_sort(name, indices, args) if BV_OPERATORS[name] == (len(indices), len(args)) else None
    if sort is None or (sort.kind == "BitVec" and sort.width < 1):
        raise ValueError(f"{name} cannot take operands of sort {', '.join(str(arg.sort) for arg in args)}")
    return folded(node("bv", sort, tuple(args), (name, *indices)))


def folded(term: Term) -> Term:
    """A `bv` term, or its value if the operands are constants."""
    if any(each.op != "const" for each in term.args):
        return term
    from hflz_chc.terms.words import Words

    value = Words().applied(term, [num(each.data) for each in term.args])
    return bv_const(value.data, term.sort.width) if term.sort.width else value


def _bv_sort(name: str, indices: Sequence[int], args: Sequence[Term]) -> Sort | None:
    first = args[0].sort
    if name == "int2bv":
        return bitvec(indices[0]) if first is INT else None
    if any(arg.sort.kind != "BitVec" for arg in args) or (name != "concat" and args[-1].sort is not first):
        return None
    match name:
        case "concat":
            return bitvec(first.width + args[1].sort.width)
        case "extract":
            return bitvec(indices[0] - indices[1] + 1) if indices[0] < first.width else None
        case "zero_extend" | "sign_extend":
            return bitvec(first.width + indices[0])
        case "repeat":
            return bitvec(first.width * indices[0])
        case "bvcomp":
            return bitvec(1)
        case "bv2nat":
            return INT
    return BOOL if name in _COMPARISONS.split() else first
