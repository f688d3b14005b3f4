"""A numeric abstract domain: the equalities, bounds, congruences and truth values that a set of points shares."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import combinations, combinations_with_replacement, permutations
from math import gcd, inf

from hflz_chc.support.linear import Kernel
from hflz_chc.terms import BOOL, INT, REAL, Term, bv, bv_const, eq, from_linear, le, linear, mod, mul, not_, num, or_

Form = tuple[tuple[int, int], ...]
"""A linear combination of dimensions, as (index, coefficient) pairs."""

_SMALL = (-2, -1, 0, 1, 2)
_FEW = 12


class Space:
    """What is observed of a predicate: integer `dimensions`, Boolean `flags`, and linear `forms` to bound.

    Each form comes with its negation, and has a ladder of the values at which its upper bound may rest.
    """

    def __init__(
        self,
        params: Sequence[Term],
        tests: Sequence[Term],
        pairs: int,
        modulus: int,
        squares: bool,
        bounds: bool = True,
        coarse: bool = False,
        triples: int = 0,
    ) -> None:
        integers = [param for param in params if param.sort is INT]
        self.words = range(0)
        """If set, the values of the integers, which then satisfy equalities only up to wrap-around."""
        self.modulus, self.exact_raises = modulus, int(not coarse)
        small = _SMALL[1:-1] if coarse else _SMALL
        self.flags = list(dict.fromkeys([*_flags(params), *[test for test in tests if not _is_bound(test)]]))
        self.negated_flags = [not_(flag) for flag in self.flags]
        self._index = {param: i for i, param in enumerate(integers)}
        ladders: dict[Form, set[int]] = {}

        def admit(form: Form, rungs: Sequence[int]) -> None:
            ladders.setdefault(form, set(small)).update(rungs)
            ladders.setdefault(tuple((i, -c) for i, c in form), set(small)).update(-rung for rung in rungs)

        for i in range(len(integers)):
            admit(((i, 1),), ())
        for test in tests:
            if test.op in ("<=", "=") and test.args[0].sort is INT:
                coefficients, _ = linear((1, test.args[0]))
                form = sorted((self._index.setdefault(b, len(self._index)), int(c)) for b, c in coefficients.items())
                admit(tuple(form), [test.args[1].data + step for step in (-1, 0, 1, 2)])
        for i, j in combinations(range(len(integers)), 2) if len(integers) <= pairs else ():
            admit(((i, 1), (j, -1)), ())
            admit(((i, 1), (j, 1)), ())
        for three in combinations(range(len(integers)), 3) if len(integers) <= triples else ():
            for minus in three:
                admit(tuple((i, -1 if i == minus else 1) for i in three), ())
        for left, right in combinations_with_replacement(integers, 2) if squares else ():
            self._index.setdefault(mul(left, right), len(self._index))
        self.dimensions = list(self._index)
        if not bounds:
            ladders.clear()
        self.forms = list(ladders)
        self.position = {form: i for i, form in enumerate(self.forms)}
        self.ladders = [[*sorted(ladder), inf] for ladder in ladders.values()]
        self._equalities: dict[tuple[tuple[int, ...], int], Term] = {}
        self._bounds: dict[tuple[int, float], Term] = {}

    def term(self, form: Form) -> Term:
        return from_linear({self.dimensions[i]: coefficient for i, coefficient in form if coefficient}, 0, INT)

    def equality(self, row: tuple[int, ...], value: int) -> Term:
        if (row, value) not in self._equalities:
            self._equalities[row, value] = eq(self.term(tuple(enumerate(row))), num(value))
        if self.words:
            return self._congruence(row, value)
        return self._equalities[row, value]

    def _congruence(self, row: tuple[int, ...], value: int) -> Term:
        """Z3 takes a few cases far more easily than a remainder."""
        total, period = self.term(tuple(enumerate(row))), self.words.stop - self.words.start
        low, high = [sum(pick(c * self.words[0], c * self.words[-1]) for c in row) for pick in (min, max)]
        if high - low > _FEW * period:
            return eq(mod(total, num(period)), num(value % period))
        return or_([eq(total, num(each)) for each in range(low + (value - low) % period, high + 1, period)])

    def bound(self, position: int, value: float) -> Term:
        if (position, value) not in self._bounds:
            self._bounds[position, value] = le(self.term(self.forms[position]), num(int(value)))
        return self._bounds[position, value]


def _flags(params: Sequence[Term]) -> Iterator[Term]:
    """What can be said of the parameters that are not integers: truth, and more if they are few."""
    yield from (param for param in params if param.sort is BOOL)
    others = [param for param in params if param.sort not in (INT, BOOL)]
    if len(others) <= _FEW:
        yield from signs(others)
        reals = [param for param in others if param.sort is REAL]
        yield from (le(left, right) for left, right in permutations(reals, 2))
        yield from (eq(left, right) for left, right in combinations(others, 2) if left.sort is right.sort)
        for param in others:
            yield from (eq(bv("extract", [i, i], [param]), bv_const(0, 1)) for i in range(min(3, param.sort.width)))


def signs(params: Sequence[Term]) -> list[Term]:
    """Of the reals among them."""
    zero = num(0, REAL)
    return [test for each in params if each.sort is REAL for test in (le(zero, each), le(each, zero))]


def _is_bound(test: Term) -> bool:
    return test.op == "<=" and test.args[0].sort is INT


class Point:
    def __init__(self, space: Space, values: Sequence[int], flags: Sequence[bool]) -> None:
        self.values, self.flags = values, flags
        self.forms = [sum([values[i] * coefficient for i, coefficient in form]) for form in space.forms]


class Hull:
    """Grows with each point, and only finitely often."""

    def __init__(self, space: Space, point: Point) -> None:
        self._space, self._first = space, point
        self._equalities = Kernel(len(point.values))
        """Each row times (point - first point) is zero."""
        self._upper: list[float] = list(point.forms)
        self._raises = [0] * len(point.forms)
        self._spread = [0] * len(point.forms)
        """The gcd of each form's differences from the first point."""
        self._flags = dict(enumerate(point.flags))

    def add(self, point: Point) -> bool:
        """True if the hull has grown."""
        offset = [new - old for new, old in zip(point.values, self._first.values, strict=True)]
        grown = self._equalities.add(offset, self._space.words.stop - self._space.words.start)
        for i, value in enumerate(point.forms):
            if value > self._upper[i]:
                ladder = self._space.ladders[i]
                self._raises[i] += 1
                rung = ladder[bisect_left(ladder, value)]
                self._upper[i] = value if self._raises[i] <= self._space.exact_raises else rung
                grown = True
            if self._spread[i] != 1 and value != self._first.forms[i]:
                spread = gcd(self._spread[i], self._space.modulus, value - self._first.forms[i])
                grown |= spread != self._spread[i]
                self._spread[i] = spread
        flags = {i: value for i, value in self._flags.items() if point.flags[i] == value}
        grown |= len(flags) < len(self._flags)
        self._flags = flags
        return grown

    def facts(self) -> Iterator[Term]:
        """Simple ones first, and without those that plainly follow from others."""
        space, first = self._space, self._first
        for row in self._equalities.rows:
            yield space.equality(tuple(row), sum([c * x for c, x in zip(row, first.values, strict=True) if c]))
        for i, form in enumerate(space.forms):
            if not self._spread[i]:
                continue
            singles = [space.position.get((part,)) for part in form] if len(form) > 1 else [None]
            known = [each for each in singles if each is not None] if None not in singles else []
            if self._upper[i] != inf and not (
                known and _total([self._upper[each] for each in known]) <= self._upper[i]
            ):
                yield space.bound(i, self._upper[i])
            spread = self._spread[i]
            if (
                spread > 1
                and form[0][1] > 0
                and not (known and all(self._spread[each] % spread == 0 for each in known))
            ):
                yield eq(mod(space.term(form), num(spread)), num(first.forms[i] % spread))
        for i, value in self._flags.items():
            yield (space.flags if value else space.negated_flags)[i]


def _total(bounds: list[float]) -> float:
    return inf if inf in bounds else sum(bounds)
