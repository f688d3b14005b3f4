"""Defines the prover's own folds, admits them, and proves the laws that hold whatever the problem is."""

from collections.abc import Iterator, Sequence

from hflz_chc.evidence import Undecided
from hflz_chc.evidence.proofs import Admission
from hflz_chc.induction.proving import admitting
from hflz_chc.induction.proving.folds import (
    Folds,
    elements,
    is_ordered,
    orders,
)
from hflz_chc.induction.proving.library import Numbering
from hflz_chc.induction.proving.search import Search
from hflz_chc.queries import ask_z3
from hflz_chc.terms import (
    BOOL,
    INT,
    Function,
    Sort,
    Term,
    and_,
    call,
    eq,
    ge,
    implies,
    le,
    lt,
    not_,
    num,
    quantifier,
    var,
)


class FoldLaws:
    def __init__(self, folds: Folds, search: Search) -> None:
        self.folds, self._search, self._library = folds, search, search.library
        self.kinds: dict[Function, str] = {}
        self._lawless: list[tuple[str, Function]] = []
        self._stated: set[Term] = set()

    def define(self) -> None:
        new, self.folds.new = self.folds.new, []
        definitions = [each for _, each in new]
        self._library.define(definitions, own=True)
        self._search.tester.define(definitions)
        self.kinds |= {each.function: kind for kind, each in new}
        self._lawless += [(kind, each.function) for kind, each in new]

    def settle(self) -> None:
        """Admit the new folds, and prove their laws."""
        self.define()
        library = self._library
        while self._lawless:
            batch = list(self._lawless)
            for _, function in batch:
                if function in library.groups and function not in library.gates:
                    self.admit_structurally(library.groups[function])
            # Of mutually recursive folds, one may need the other's law first.
            laws = [law for kind, function in batch for law in self._laws(kind, function)]
            for _ in range(2):
                laws = [(formula, patterns) for formula, patterns in laws if not self._law(formula, patterns)]
            del self._lawless[: len(batch)]
            self.define()

    def _law(self, formula: Term, patterns: Sequence[Term]) -> bool:
        if formula in self._stated:
            return True
        number = self._search.unused(formula)
        if number is not None:
            self._library.activate(number, [patterns])
            self._stated.add(formula)
        return number is not None

    def _laws(self, kind: str, function: Function) -> Iterator[tuple[Term, Sequence[Term]]]:
        whole = self._library.definitions[function].head
        if function.result is not INT:
            return
        yield ge(whole, num(0)), [whole]
        if kind == "size":
            self._library.sizes[function.sorts[0]] = function
        if kind in ("below", "above"):
            bound, container = whole.args
            other = call(function, [var("y"), container])
            inner, outer = (whole, other) if kind == "below" else (other, whole)
            yield implies(le(bound, var("y")), le(inner, outer)), [whole, other]

    def number(self, sort: Sort) -> None:
        variable = var("n", sort)
        size, inverse = self.folds.size(variable), self.folds.numeral(sort)
        self.define()
        library = self._library
        library.admit(inverse, Admission(library.definitions[inverse].parameters))
        self.settle()
        number = self._search.unused(eq(call(inverse, [size]), variable))
        del library.gates[inverse]
        if number is not None:
            library.numberings[sort] = Numbering(size.function, inverse, number, variable)

    def admit_structurally(self, group: Sequence[Function]) -> bool:
        found = admitting.structural([self._library.definitions[each] for each in group], self._is_valid)
        for function, admission in (found or {}).items():
            self._library.admit(function, admission)
        return found is not None

    def _is_valid(self, formula: Term) -> bool:
        self._library.effort.spend(0.7)
        try:
            return not ask_z3([not_(formula)])
        except Undecided:
            return False

    def relate_tallies(self, sort: Sort, kind: str) -> None:
        """An element that is beyond a bound counts among those that are."""
        container, bound = var("t", sort), var("y")
        for element in filter(is_ordered, elements(sort)):
            probe = var("x", element)
            count = self.folds.tally("count", element, probe, container)
            beyond = self.folds.tally(kind, element, bound, container)
            assert count
            assert beyond
            key = self.folds.key(probe)
            self.settle()
            self._law(
                implies(lt(key, bound) if kind == "below" else lt(bound, key), le(count, beyond)), [count, beyond]
            )

    def same(self, first: Term, second: Term, element: Sort) -> tuple[Term, Term]:
        """That two containers have the same elements, and that they have some one element equally often."""
        probe = var("x", element)
        counts = [self.folds.tally("count", element, probe, each) or num(0) for each in (first, second)]
        same = self.folds.named("same", [first, second], BOOL, lambda _: quantifier("forall", [probe], eq(*counts)))
        self.settle()
        return call(same, [first, second]), eq(*counts)

    def is_sorted(self, term: Term) -> bool:
        """Whether tests suggest that it is always a sorted list."""
        ordered = [each for each in elements(term.sort) if orders(term.sort, each) == ["ascending"]]
        claims = [self.folds.order("ascending", each, term) for each in ordered]
        self.define()
        return any(self._search.is_testable(each) and self._search.is_plausible(each) for each in claims)

    def identify_sorted(self, sort: Sort) -> None:
        """Sorted lists with the same elements are equal."""
        first, second = var("a", sort), var("b", sort)
        for element in [each for each in elements(sort) if orders(sort, each) == ["ascending"]]:
            self.relate_tallies(sort, "below")
            ordered = [self.folds.order("ascending", element, each) for each in (first, second)]
            same, _ = self.same(first, second, element)
            self._law(implies(and_([*ordered, same]), eq(first, second)), [eq(first, second)])
