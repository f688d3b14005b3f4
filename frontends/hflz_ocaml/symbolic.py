"""OCaml values as parts of formulas.

An integer or a Boolean is a term, a function is a predicate whose last parameter is its continuation, and a tuple is
a Python tuple, which is passed as its leaves. Unit and strings have no leaves.
"""

from collections.abc import Iterable, Sequence

from hflz.logic import types as logic
from hflz.logic.formulas import Argument, Formula, Variable, variable
from hflz_chc import terms
from hflz_chc.terms import Names, Term
from hflz_ocaml.arities import Arities
from hflz_ocaml.core import Components, Named, Pattern
from hflz_ocaml.types import Type

Value = Term | Formula | tuple["Value", ...]


def leaves(value: Value) -> list[Argument]:
    found: list[Argument] = []
    stack = [value]
    while stack:
        part = stack.pop()
        if isinstance(part, tuple):
            stack += reversed(part)
        else:
            found.append(part)
    return found


def compare(operator: str, left: Value, right: Value) -> Term:
    """OCaml's comparison of first-order values: lexicographic, with `false < true`."""
    if operator in (">", "<="):
        left, right = right, left
    pairs = [(as_term(one), as_term(other)) for one, other in zip(leaves(left), leaves(right), strict=True)]
    if operator in ("=", "==", "<>", "!="):
        result = terms.and_([terms.eq(one, other) for one, other in pairs])
    else:
        result = terms.FALSE
        for one, other in reversed(pairs):
            less = terms.lt(one, other) if one.sort is terms.INT else terms.and_([terms.not_(one), other])
            result = terms.or_([less, terms.and_([terms.eq(one, other), result])])
    return result if operator in ("=", "==", "<", ">") else terms.not_(result)


def as_term(value: Value) -> Term:
    assert isinstance(value, Term)
    return value


def as_function(value: Value) -> Formula:
    assert not isinstance(value, Term | tuple)
    return value


def in_order(variables: Iterable[Variable]) -> list[Variable]:
    """The same order in every process. Data comes first, so that refinements of the functions can mention it."""
    return sorted(variables, key=lambda each: (not isinstance(each, Term), each.name))


def identifier(name: str, otherwise: str) -> str:
    """An OCaml name as one that every formula dialect accepts."""
    name = "".join([c if c.isascii() and c.isalnum() else "_" for c in name]).lstrip("_0123456789")
    return name or otherwise


class Layout:
    """The types in the logic that stand for OCaml's types."""

    def __init__(self, arities: Arities) -> None:
        self.signature = arities.signature
        self._known: dict[Type, Sequence[logic.Type]] = {}

    def leaf_types(self, type: Type) -> Sequence[logic.Type]:
        type = type.resolved()
        if type not in self._known:
            found: list[logic.Type]
            if type.name == "->":
                params, result = self.signature(type)
                taken = [leaf for param in params for leaf in self.leaf_types(param)]
                found = [logic.predicate_type([*taken, self.continuation_type(result)])]
            elif type.name in ("int", "bool"):
                found = [terms.INT if type.name == "int" else terms.BOOL]
            else:
                found = [leaf for item in type.args for leaf in self.leaf_types(item)]
            self._known[type] = found
        return self._known[type]

    def continuation_type(self, result: Type) -> logic.PredicateType:
        return logic.predicate_type(self.leaf_types(result))

    def unknown(self, type: Type, hint: Pattern | None, base: str, names: Names, new: list[Variable]) -> Value:
        """A value whose leaves are variables, which are added to `new`. They are named after `hint`, or `base`."""
        type = type.resolved()
        if isinstance(hint, Named):
            base, hint = identifier(hint.binder.name, base), hint.inner
        if type.name in ("int", "bool", "->"):
            new.append(variable(names.fresh(base[0].lower() + base[1:]), self.leaf_types(type)[0]))
            return new[-1]
        hints = hint.items if isinstance(hint, Components) else [None] * len(type.args)
        return tuple(
            [self.unknown(item, inner, base, names, new) for item, inner in zip(type.args, hints, strict=True)]
        )
