"""The operators that the reader and the printer share: precedence, division, and the operators written `@name`."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from hflz_chc import terms
from hflz_chc.support.source import MAX_BITS
from hflz_chc.terms import INT, REAL, Sort, Term
from hflz_chc.terms.infix import AND, ARROW, COMPARISON, IFF, IMPLIES, MINUS, NOT, OR, PRODUCT, SUM

PRECEDENCE = {
    "->": ARROW,
    "<=>": IFF,
    "=>": IMPLIES,
    "or": OR,
    "and": AND,
    "not": NOT,
    **dict.fromkeys(["=", "!=", "<", "<=", ">", ">="], COMPARISON),
    **dict.fromkeys("+-", SUM),
    **dict.fromkeys("*/%", PRODUCT),
    "minus": MINUS,
}


def quotient(left: Term, right: Term) -> Term:
    """`left / right`, which truncates on integers, and is 0 if `right` is."""
    zero = terms.num(0, left.sort)
    divide = terms.truncated_div if left.sort is INT else terms.real_div
    return terms.ite(terms.eq(right, zero), zero, divide(left, right))


def remainder(left: Term, right: Term) -> Term:
    """`left % right`, which is `left - right * (left / right)`."""
    return terms.ite(terms.eq(right, terms.num(0)), left, terms.truncated_mod(left, right))


class Builtin(NamedTuple):
    """It takes `indices`, each a "numeral", a "sort" or a "name", and then terms.

    `operands` gives the sorts that the terms must have, from the indices and the sorts that they do have. It and
    `build` raise `ValueError` or `LookupError` if there are none.
    """

    indices: tuple[str, ...]
    operands: Callable[[Sequence[Any], Sequence[Sort]], Sequence[Sort]]
    build: Callable[[Sequence[Any], Sequence[Term]], Term]


def _fixed(build: Callable[..., Term], *sorts: Sort) -> Builtin:
    return Builtin((), lambda _, __: sorts, lambda _, args: build(*args))


def _bit_vector(name: str) -> Builtin:
    return Builtin(
        ("numeral",) * terms.BV_OPERATORS[name][0], lambda _, sorts: sorts, lambda at, args: terms.bv(name, at, args)
    )


def _bits(width: int, value: int) -> Term:
    if not 0 < width <= MAX_BITS or value.bit_length() > width:
        raise ValueError
    return terms.bv_const(value, width)


def _owner(indices: Sequence[Any], sorts: Sequence[Sort]) -> Sequence[Sort]:
    sorts[0].constructor(indices[0])
    return sorts[:1]


BUILTINS = {
    "div": _fixed(terms.div, INT, INT),
    "mod": _fixed(terms.mod, INT, INT),
    "divide": _fixed(terms.real_div, REAL, REAL),
    "to_real": _fixed(terms.to_real, INT),
    "to_int": _fixed(terms.to_int, REAL),
    "select": Builtin((), lambda _, sorts: [sorts[0], sorts[0].args[0]], lambda _, args: terms.select(*args)),
    "store": Builtin((), lambda _, sorts: [sorts[0], sorts[0].args[0], sorts[0].args[1]], lambda _, a: terms.store(*a)),
    "const": Builtin(("sort",), lambda at, _: [at[0].args[1]], lambda at, args: terms.const_array(at[0], args[0])),
    "make": Builtin(
        ("sort", "name"),
        lambda at, _: [sort for _, sort in at[0].constructor(at[1]).fields],
        lambda at, args: terms.construct(at[0], at[1], args),
    ),
    "is": Builtin(("name",), _owner, lambda at, args: terms.is_(at[0], args[0])),
    "field": Builtin(("name", "numeral"), _owner, lambda at, args: terms.field(at[0], at[1], args[0])),
    "bits": Builtin(("numeral", "numeral"), lambda _, __: [], lambda at, _: _bits(*at)),
    **{name: _bit_vector(name) for name in terms.BV_OPERATORS},
}


def as_builtin(term: Term) -> tuple[str, Sequence[int | str | Sort]]:
    """The name and the indices of the builtin that makes `term` from its arguments."""
    match term.op:
        case "/":
            return "divide", ()
        case "const-array":
            return "const", [term.sort]
        case "construct":
            return "make", [term.sort, term.data]
        case "is":
            return "is", [term.data]
        case "field":
            return "field", term.data
        case "const":
            return "bits", [term.sort.width, term.data]
        case "bv":
            return term.data[0], term.data[1:]
        case "fold":
            kind, constructor, position = term.data
            return kind, [constructor, position][: {"height": 0, "count": 1}.get(kind, 2)]
    return term.op, ()


def as_division(term: Term) -> tuple[str, Term, Term] | None:
    """The operator and the operands, if `term` is a `quotient` or a `remainder`."""
    if term.op != "ite":
        return None
    inner = term.args[2] if term.args[0].op == "=" else term
    inner = inner.args[1] if inner.op == "ite" else inner
    inner = inner.args[1] if inner.op == "*" else inner
    if inner.op in ("div", "mod", "/"):
        symbol, build = ("%", remainder) if inner.op == "mod" else ("/", quotient)
        for left in inner.args[0], terms.neg(inner.args[0]):
            if build(left, inner.args[1]) is term:
                return symbol, left, inner.args[1]
    return None
