"""Simple types. Data has a first-order `Sort`; everything else is a predicate type."""

from collections.abc import Iterable

from hflz_chc.terms import Sort
from hflz_chc.terms.interning import Interned


class PredicateType(Interned):
    """`params[0] → ... → params[n-1] → o`."""

    __slots__ = ("order", "params")
    params: tuple["Type", ...]
    order: int

    def _fill(self, params: tuple["Type", ...]) -> None:
        self.params = params
        self.order = max([1 if isinstance(param, Sort) else param.order + 1 for param in params], default=0)

    def __repr__(self) -> str:
        shown = [
            f"({param})" if isinstance(param, PredicateType) and param.params else f"{param}" for param in self.params
        ]
        return " -> ".join([*shown, "o"])


Type = Sort | PredicateType


def predicate_type(params: Iterable[Type]) -> PredicateType:
    return PredicateType.intern(tuple(params))


PROP = predicate_type([])
"""The type `o` of propositions. It is not the sort `BOOL`, whose values are data."""
