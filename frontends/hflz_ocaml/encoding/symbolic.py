"""OCaml values as parts of formulas.

A number, a character or a Boolean is a term, and a function is a predicate whose last parameter is its continuation.
Everything else is a Python tuple of these, which is passed as its leaves. A `Shape` is such a value with types for
leaves.
"""

from collections.abc import Iterable, Iterator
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


def between(low: int | Term, term: Term, high: int | Term) -> Term:
    ends = [terms.num(end) if isinstance(end, int) else end for end in (low, high)]
    return terms.and_([terms.ge(term, ends[0]), terms.le(term, ends[1])])


def plus(term: Term, amount: int) -> Term:
    return terms.add([term, terms.num(amount)])


def positive(term: Term) -> Term:
    return terms.gt(term, terms.num(0))


def natural(term: Term) -> Term:
    return terms.ge(term, terms.num(0))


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
