"""The memo table of the search: the value of each call that it has met, and the reasons for it."""

from hflz.backends.pure.values import Domain, Point, Value

Key = tuple[int, Point, Domain | None]
"""A rule and arguments. If some are missing, the call is a closure, to be tabulated over the domain."""


class Frame:
    """One evaluation of a rule: the value in each slot that was needed, and the fact behind each call."""

    __slots__ = ("slots", "uses")

    def __init__(self, slots: list[Value], uses: dict[int, "Fact"]) -> None:
        self.slots, self.uses = slots, uses


class Cell:
    """A call, its present value as a `fact`, and the `latest` reason, which may have left that value as it was."""

    __slots__ = ("fact", "greatest", "key", "latest")

    def __init__(self, key: Key, value: Value, greatest: bool = False) -> None:
        self.key, self.greatest = key, greatest
        self.latest: Reason | None = None
        self.fact = Fact(self, value, ())

    def replace(self, value: Value, reason: "Reason") -> bool:
        """Take the value, and tell whether it is another."""
        self.latest = reason
        if value == self.fact.value:
            return False
        self.fact = Fact(self, value, (reason,))
        return True

    def advance(self, states: int, reason: "Reason") -> bool:
        """Move towards the fixpoint, and never back: a call with greater arguments may lag behind, being newer."""
        old = self.fact
        value = old.value & states if self.greatest else old.value | states
        changed = self.replace(value, reason)
        if changed and value != states:
            self.fact.reasons += old.reasons
        return changed


class Fact:
    """The value that a cell had at some time. The `reasons` use only earlier facts."""

    __slots__ = ("cell", "reasons", "value")

    def __init__(self, cell: Cell, value: Value, reasons: tuple["Reason", ...]) -> None:
        self.cell, self.value, self.reasons = cell, value, reasons


Reason = Frame | dict[int, Fact] | Fact
"""An evaluation; or for a closure facts by the position of their point; or another fact about the same call."""
