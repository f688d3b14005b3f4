"""States that runs have reached, and which of them satisfy a literal."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from hflz_chc.engines.bounded.unrolling import refutation_through
from hflz_chc.evidence import Trace, parameters
from hflz_chc.passes.equalities import solutions
from hflz_chc.support.subsets import thinned
from hflz_chc.terms import (
    INT,
    Number,
    Predicate,
    Term,
    apply,
    constant,
    eq,
    free_variables,
    ge,
    le,
    num,
    substitute,
)
from hflz_chc.terms.compiling import Compiled, compiled

Values = tuple[Number, ...]

_TRIED, _MOST_VALUES = 4, 64
_DIGITS = bytes.maketrans(b"\0\1", b"01")


class Sample(NamedTuple):
    """The end of a run. It has no predicate if its last step was a query."""

    predicate: Predicate | None
    values: Values
    before: "Sample | None"
    length: int

    def constants(self) -> list[Term]:
        return list(map(constant, self.values, self.predicate.sorts if self.predicate else ()))

    def trace(self) -> Trace:
        """Of a run that ends in a query."""
        atoms, sample = [], self.before
        while sample is not None and sample.predicate is not None:
            atoms.append(apply(sample.predicate, sample.constants()))
            sample = sample.before
        return refutation_through(reversed(atoms))


def is_relation(literal: Term) -> bool:
    """Whether it compares a sum with a constant."""
    return literal.op in ("=", "<=", "<") and literal.args[0].op == "+"


@cache
def _test(literal: Term) -> tuple[list[Term], Compiled]:
    variables = free_variables(literal)
    return variables, compiled(variables, [literal])


class Samples:
    """Of one predicate. A *mask* has a bit for each sample, in the order of `listed`."""

    def __init__(self, predicate: Predicate) -> None:
        self.listed: list[Sample] = []
        self.by_values: dict[Values, Sample] = {}
        self._columns: dict[Term, list[Number]] = {each: [] for each in parameters(predicate)}
        self._masks: dict[Term, tuple[int, int]] = {}

    def add(self, sample: Sample) -> None:
        self.by_values[sample.values] = sample
        self.listed.append(sample)
        for column, value in zip(self._columns.values(), sample.values, strict=True):
            column.append(value)

    def mask(self, literal: Term) -> int:
        mask, count = self._masks.get(literal, (0, 0))
        if count < len(self.listed):
            variables, test = _test(literal)
            rows = list(zip(*[self._columns[each][count:] for each in variables], strict=True))
            truths = {row: bool(test(row)[0]) for row in set(rows)}
            mask |= int(bytes(map(truths.__getitem__, reversed(rows))).translate(_DIGITS), 2) << count
            self._masks[literal] = mask, len(self.listed)
        return mask

    def within(self, cube: Iterable[Term]) -> int:
        mask = (1 << len(self.listed)) - 1
        for literal in cube:
            if not mask:
                break
            mask &= self.mask(literal)
        return mask

    def first(self, cube: Iterable[Term]) -> Sample | None:
        mask = self.within(cube)
        return self.listed[(mask & -mask).bit_length() - 1] if mask else None

    def fewest(self, cube: Sequence[Term]) -> list[Term]:
        """Of a cube without samples, a few literals that still leave out all of them."""
        if not self.listed:
            return []
        firsts = sorted(cube, key=lambda each: (self.mask(each).bit_count(), each.size))[:_TRIED]
        return min([self._completed(each, cube) for each in firsts], key=len)

    def _completed(self, first: Term, cube: Sequence[Term]) -> list[Term]:
        chosen, left = [first], self.mask(first)
        while left:
            chosen.append(min(cube, key=lambda each: ((left & self.mask(each)).bit_count(), each.size)))
            left &= self.mask(chosen[-1])
        return thinned(chosen, lambda rest: not self.within(rest), chosen)

    def widened(self, cube: Sequence[Term]) -> list[Term]:
        """Where a counter has to equal a constant, takes in all its values on that side of the samples."""
        literals = list(cube)
        for i, literal in enumerate(cube):
            if literal.op == "=" and (values := self._few_values(literal.args[0])):
                counter, limit = literal.args[0], literal.args[1].data
                others = self.within([*literals[:i], *literals[i + 1 :]])
                met = [each for each in values if others & self.mask(eq(counter, num(each, counter.sort)))]
                if met and max(met) < limit - 1:
                    literals[i] = ge(counter, num(max(met) + 1, counter.sort))
                elif met and min(met) > limit + 1:
                    literals[i] = le(counter, num(min(met) - 1, counter.sort))
        return literals

    def unshifted(self, cube: Sequence[Term], moving: Sequence[Term]) -> list[Term]:
        """A larger cube without samples, for one whose `moving` literals have been met with other constants.

        A variable that they share is eliminated, and what is left of them becomes bounds.
        """
        literals = list(cube)
        for literal in moving:
            for variable, value in solutions(literal) if literal in literals else ():
                changed = {each: substitute(each, {variable: value}) for each in literals if each is not literal}
                rest = [each for each in changed.values() if each.op != "const"]
                if any(changed.get(each, each) is not each for each in moving) and not self.within(rest):
                    literals = rest
                    break
        for literal in filter(is_relation, self.fewest(literals)):
            others = [each for each in literals if each is not literal]
            literals = [*others, self._loosened(literal, self.within(others))]
        return self.fewest(literals)

    def _loosened(self, literal: Term, among: int) -> Term:
        sides = [le(*literal.args), ge(*literal.args)] if literal.op == "=" else [literal]
        literal = next((each for each in sides if not among & self.mask(each)), literal)
        for _ in range(_TRIED if literal.op == "<=" and literal.args[0].sort is INT else 0):
            if among & self.mask(wider := le(literal.args[0], num(literal.args[1].data + 1))):
                break
            literal = wider
        return literal

    def _few_values(self, term: Term) -> set[Number]:
        """Those of a parameter that takes consecutive integers, or else none."""
        values = set(self._columns.get(term, ()))
        return values if 3 < len(values) <= _MOST_VALUES and max(values) - min(values) == len(values) - 1 else set()
