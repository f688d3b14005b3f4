"""Ranks: numbers that cannot fall for ever."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hflz.temporal.models.model import Fairness, Model
from hflz_chc import terms
from hflz_chc.evidence import Rejected
from hflz_chc.smtlib.printer import print_term
from hflz_chc.smtlib.term_reader import read_term
from hflz_chc.terms import INT, REAL, Term


class Rank(NamedTuple):
    """It *falls* if its `height` is at least 0, and loses a positive `unit` or more.

    It *rises* if the height grows or the unit shrinks. What falls infinitely often also rises infinitely often.
    """

    height: Term
    unit: Term

    def condition(self, after: Mapping[Term, Term]) -> Fairness:
        """Whether it falls, and whether it rises, on the way to the state that has the values `after`."""
        (height, unit), zero = terms.substitute_all(self, after), terms.num(0, self.height.sort)
        lost = terms.ge(terms.sub(self.height, height), self.unit)
        falls = terms.and_([terms.ge(self.height, zero), terms.gt(self.unit, zero), lost])
        return Fairness(falls, terms.or_([terms.gt(height, self.height), terms.lt(unit, self.unit)]))

    def printed(self) -> str | list[str]:
        """A unit of 1 is left out."""
        return print_term(self.height) if self == counting(self.height) else list(map(print_term, self))


def counting(height: Term) -> Rank:
    return Rank(height, terms.num(1, height.sort))


def read_rank(model: Model, data: str | Sequence[str]) -> Rank:
    parts = [read_term(text, model.state, []) for text in ([data] if isinstance(data, str) else data)]
    if {each.sort for each in parts} not in ({INT}, {REAL}):
        raise Rejected("a rank and its unit are numbers of one sort")
    return counting(parts[0]) if len(parts) == 1 else Rank(*parts)
