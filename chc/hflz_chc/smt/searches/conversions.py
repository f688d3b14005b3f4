"""A solver for queries that convert integers to words and back, as Solidity's do for each operator on bits.

Z3 takes such an integer apart into its bits with a division for each, even where the query gives its value or has no
use for it. So each conversion is an unknown at first, and gets its meaning only as far as a solution contradicts it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from hflz_chc.smt.solver import Solver
from hflz_chc.support.graphs import breadth_first
from hflz_chc.terms import (
    INT,
    Term,
    all_equal,
    eq,
    implies,
    le,
    lt,
    num,
    rebuild,
    var,
)
from hflz_chc.terms.term import BINDERS, WORDS
from hflz_chc.terms.traversal import subterms_with

_MOST_POINTS = 12
"""After so many single values, a conversion is given in full."""


class ConvertingSolver(Solver):
    def __init__(self) -> None:
        super().__init__()
        self._plain: dict[Term, Term] = {}
        self._open: dict[Term, tuple[Term, list[Term]]] = {}
        """For each unknown, the conversion and the integers and conditions that go into it."""
        self._points = Counter[Term]()

    def add(self, facts: Iterable[Term]) -> None:
        listed, plain = list(facts), self._plain
        # A conversion under a quantifier has no one value.
        for part in subterms_with(WORDS, [each for each in listed if not each.has & BINDERS]):
            if part not in plain:
                plain[part] = rebuild(part, [plain.get(each, each) for each in part.args])
                if plain[part].op in ("bv", "=") and not part.sort.width and (inputs := _inputs(plain[part])):
                    plain[part] = self._unknown(plain[part], inputs)
        super().add([plain.get(each, each) for each in listed])

    def _unknown(self, conversion: Term, inputs: list[Term]) -> Term:
        unknown = var(f"converted!{len(self._plain)}", conversion.sort)
        self._open[unknown] = conversion, inputs
        if conversion.sort is INT:
            super().add([le(num(0), unknown), lt(unknown, num(1 << conversion.args[0].sort.width))])
        return unknown

    @contextmanager
    def scope(self, facts: Iterable[Term] = ()) -> Iterator[None]:
        saved = dict(self._plain), dict(self._open), self._points.copy()
        try:
            with super().scope(facts):
                yield
        finally:
            self._plain, self._open, self._points = saved

    def satisfiable(self, assumptions: Sequence[Term] = ()) -> bool:
        """Inputs keep their values where they can, so that a conversion which does not matter is corrected once."""
        pins: list[Term] = []
        while True:
            if not super().satisfiable([*assumptions, *pins]):
                if not (blamed := self.core(pins)):
                    return False
                pins = [each for each in pins if each not in blamed]
                continue
            lemmas = []
            for unknown, (conversion, inputs) in list(self._open.items()):
                if (exact := self.value(conversion)) is self.value(unknown):
                    continue
                self._points[unknown] += 1
                if self._points[unknown] > _MOST_POINTS:
                    lemmas.append(eq(unknown, self._open.pop(unknown)[0]))
                else:
                    pins.append(all_equal(inputs, map(self.value, inputs)))
                    lemmas.append(implies(pins[-1], eq(unknown, exact)))
            if not lemmas:
                return True
            super().add(lemmas)


def _inputs(conversion: Term) -> list[Term]:
    """None unless its operands are words that have no variables of their own."""
    words = [each for each in conversion.args if each.sort.width]
    parts = list(breadth_first(words, lambda part: part.args if part.sort.width else ()))
    if any(each.sort.width and each.op not in ("bv", "ite", "const") for each in parts):
        return []
    return [each for each in parts if not each.sort.width]
