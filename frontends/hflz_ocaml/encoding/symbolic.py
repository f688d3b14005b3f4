"""OCaml values as parts of formulas.

A number, a character or a Boolean is a term, and a function is a predicate whose last parameter is its continuation.
Everything else is a Python tuple of these, which is passed as its leaves. A `Shape` is such a value with types for
leaves.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from hflz.logic import types as logic
from hflz.logic.formulas import TRUE, Argument, Formula, Variable, lam, variable
from hflz_chc import terms
from hflz_chc.terms import Term
from hflz_ocaml.ir.numbers import NAN_RANK
from hflz_ocaml.ir.types import Type

Value = Term | Formula | tuple["Value", ...]
Shape = logic.Type | tuple["Shape", ...]

MISSED = Type("missed")
"""The region of a Boolean that every function takes and gives back in the view of `characters.Focus`."""

ARITHMETIC: dict[str, Callable[[Term, Term], Term]] = {
    "+": lambda left, right: terms.add([left, right]),
    "-": terms.sub,
    "*": terms.mul,
    "/": terms.truncated_div,
    "mod": terms.truncated_mod,
}


class Untranslatable(Exception):
    """The program has no formula, for the reason given."""


def flattened(nested: Any) -> list[Any]:
    found, stack = [], [nested]
    while stack:
        part = stack.pop()
        if isinstance(part, tuple):
            stack += reversed(part)
        else:
            found.append(part)
    return found


def leaves(value: Value) -> list[Argument]:
    return flattened(value)


def leaf_types(shape: Shape) -> list[logic.Type]:
    return flattened(shape)


def filled(shape: Shape, given: Iterator[Value]) -> Value:
    return tuple([filled(part, given) for part in shape]) if isinstance(shape, tuple) else next(given)


def placeholder(shape: Shape) -> Value:
    """For where there is no value, such as the argument of `Some` in `None`. Calling it proves anything."""
    if isinstance(shape, tuple):
        return tuple([placeholder(part) for part in shape])
    if isinstance(shape, logic.PredicateType):
        return lam([variable(f"x{i}", type) for i, type in enumerate(shape.params)], TRUE)
    if shape.kind == "Array":
        return terms.const_array(shape, as_term(placeholder(shape.args[1])))
    return terms.FALSE if shape is terms.BOOL else terms.num(0)


def as_term(value: Value) -> Term:
    assert isinstance(value, Term)
    return value


def as_function(value: Value) -> Formula:
    assert not isinstance(value, Term | tuple)
    return value


def as_tuple(value: Value) -> tuple[Value, ...]:
    assert isinstance(value, tuple)
    return value


def positive(term: Term) -> Term:
    return terms.gt(term, terms.num(0))


def natural(term: Term) -> Term:
    return terms.ge(term, terms.num(0))


def by_constant(name: str, value: Term, operand: Term) -> Term | None:
    """A shift by a constant, or a mask of low bits, as arithmetic."""
    if operand.op != "const" or name in ("lor", "lxor"):
        return None
    if name == "land":
        is_low = operand.data >= 0 and not operand.data & (operand.data + 1)
        return terms.mod(value, terms.plus(operand, 1)) if is_low else None
    if name == "lsr" and operand.data % 64:
        value = terms.ite(natural(value), value, terms.mod(value, terms.num(1 << 63)))
    return (terms.mul if name == "lsl" else terms.div)(value, terms.num(1 << operand.data % 64))


def is_number(rank: Term) -> Term:
    """Whether a float is no NaN."""
    return terms.gt(rank, terms.num(NAN_RANK))


def in_order(variables: Iterable[Variable]) -> list[Variable]:
    """The same order in every process. Data comes first, so that refinements of the functions can mention it."""
    return sorted(variables, key=lambda each: (not isinstance(each, Term), each.name))


def identifier(name: str, otherwise: str) -> str:
    """An OCaml name as one that every formula dialect accepts."""
    name = "".join([c if c.isascii() and c.isalnum() else "_" for c in name]).lstrip("_0123456789")
    return name or otherwise
