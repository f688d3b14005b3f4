"""The samples of one predicate, and the atoms that tell them apart. A set of samples is an integer, one bit each."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from hflz_chc import terms
from hflz_chc.engines.guessing.hull import Hull, Point, Space
from hflz_chc.evidence import Undecided, parameters
from hflz_chc.terms import (
    BOOL,
    INT,
    REAL,
    Number,
    Predicate,
    Term,
    apply,
    eq,
    from_linear,
    le,
    linear,
    not_,
    num,
    or_,
    substitute,
)

Values = tuple[int | Term, ...]
"""The arguments of a sample. Those of sort Int and Bool are Python's integers."""

Cube = tuple[int, ...]
"""A conjunction of literals. `i` stands for the atom at that position, and `~i` for its negation."""

_Form = tuple[tuple[int, Number], ...]
"""A linear combination of dimensions, as (position, coefficient) pairs. The first coefficient is positive."""

MINED, PLAIN, UNUSUAL, SYNTHESISED = range(4)
"""The costs of atoms. Among those that do equally well, learners take the cheapest."""

_SYNTHESISED_AT_ONCE = 12
_FITTED_POINTS = 40
_LARGEST_COEFFICIENT = 12


class _Atom(NamedTuple):
    form: _Form
    equality: bool
    constant: Number


class _Column(NamedTuple):
    """The value of a form in each sample, and the positions of its atoms by their constants."""

    values: list[Number]
    bounds: dict[Number, int]
    equalities: dict[Number, int]


def members(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def shortened(cube: Cube, allowed: Callable[[Cube], bool]) -> Cube:
    """Drop one literal after the other, where that is allowed."""
    for literal in cube:
        shorter = tuple(each for each in cube if each != literal)
        if allowed(shorter):
            cube = shorter
    return tuple(sorted(cube))


class Table:
    """Every atom compares a linear form with a constant. A dimension is a parameter or any other term over them."""

    def __init__(self, predicate: Predicate) -> None:
        self.predicate, self.params = predicate, parameters(predicate)
        self.rows: list[Values] = []
        self.everything = 0
        self.masks: list[int] = []
        """For each atom, the samples that satisfy it."""
        self.costs: list[int] = []
        self.equations: set[int] = set()
        """The atoms that equate numbers."""
        self.control: list[int] = []
        """The atoms that give the value of an argument that has only a few."""
        self._atoms: list[_Atom] = []
        self._dimensions: list[Term] = []
        self._coordinates: list[list[Number]] = []
        self._columns: dict[_Form, _Column] = {}
        self._literals: dict[int, Term] = {}
        self._lemmas: dict[Cube, Term] = {}
        self._integers = [i for i, param in enumerate(self.params) if param.sort is INT]

    def add(self, row: Values) -> int:
        """Returns the position of the new sample."""
        bit, masks = 1 << len(self.rows), self.masks
        self.rows.append(row)
        self.everything |= bit
        point = [self._evaluate(dimension, row) for dimension in self._dimensions]
        self._coordinates.append(point)
        for form, (values, bounds, equalities) in self._columns.items():
            value: Number = 0
            for i, coefficient in form:
                value += coefficient * point[i]
            values.append(value)
            for constant, position in bounds.items():
                if value <= constant:
                    masks[position] |= bit
            if value in equalities:
                masks[equalities[value]] |= bit
        return len(self.rows) - 1

    def ground(self, position: int) -> Term:
        return apply(self.predicate, self._constants(self.rows[position]))

    def inside(self, cube: Cube) -> int:
        mask = self.everything
        for literal in cube:
            mask &= self.masks[literal] if literal >= 0 else ~self.masks[~literal]
        return mask

    def lemma(self, cube: Cube) -> Term:
        """The negation of a cube."""
        if cube not in self._lemmas:
            self._lemmas[cube] = or_([self._literal(~literal) for literal in cube])
        return self._lemmas[cube]

    def admit(self, test: Term, cost: int) -> None:
        """Add a condition on the parameters. An equality brings its two inequalities."""
        if test.op not in ("<=", "<", "=") or test.args[0].sort not in (INT, REAL):
            self._atom(((self._dimension(test), 1),), True, 1, cost)
            return
        coefficients, constant = linear((1, test.args[0]))[0], test.args[1].data
        if test.op == "=":
            self.compare(coefficients, constant, cost)
        elif test.op == "<=":
            self._at_most(self._form(coefficients), constant, cost)
        else:
            self._at_most(_negated(self._form(coefficients)), -constant, cost)

    def admit_control(self, param: Term, value: Number) -> None:
        self.control.append(self._atom(self._form({param: 1}), True, value, MINED))

    def compare(self, coefficients: dict[Term, Number], constant: Number, cost: int) -> None:
        """Add `=`, `≤` and `≥` between a linear combination and a constant."""
        form = self._form(coefficients)
        if form[0][1] < 0:
            form, constant = _negated(form), -constant
        self._at_most(form, constant, cost)
        self._at_most(_negated(form), -constant, cost)
        self._atom(form, True, constant, cost)

    def separate(self, first: int, second: int) -> None:
        """Add bounds that tell two samples apart which agree on every atom, on short forms with small constants."""
        before = len(self.masks)
        bounds = []
        for form, column in self._columns.items():
            low, high = sorted((column.values[first], column.values[second]))
            if low != high:
                bounds.append((form, low) if low + high >= 0 else (_negated(form), -high))
        bounds.sort(key=lambda bound: (len(bound[0]), abs(bound[1])))
        for form, constant in bounds[:_SYNTHESISED_AT_ONCE]:
            self._at_most(form, constant, SYNTHESISED)
        for param, one, other in zip(self.params, self.rows[first], self.rows[second], strict=True):
            if not bounds and one != other:
                self.admit(eq(param, _constant(param, one)), SYNTHESISED)
        if not any((mask >> first ^ mask >> second) & 1 for mask in self.masks[before:]):
            raise Undecided("no atom tells two samples apart")

    def fit(self, samples: int) -> None:
        """Add the simple equalities that hold in these samples, if more of them agree than it takes to fix those."""
        if samples.bit_count() < 3 or len(self._integers) < 2:
            return
        space = Space([self.params[i] for i in self._integers], (), 0, 1, False)
        rows = [self.rows[position] for position in members(samples)][-_FITTED_POINTS:]
        points = [Point(space, [each for i in self._integers if isinstance(each := row[i], int)], ()) for row in rows]
        hull = Hull(space, points[0])
        for point in points[1:]:
            hull.add(point)
        equalities = [fact for fact in hull.facts() if fact.op == "="]
        if len(points) > len(self._integers) - len(equalities) + 2:
            for fact in equalities:
                coefficients = [int(each) for each in linear((1, fact.args[0]))[0].values()]
                if len(coefficients) > 1 and sum(map(abs, coefficients)) <= _LARGEST_COEFFICIENT:
                    self.admit(fact, UNUSUAL)

    def _form(self, coefficients: dict[Term, Number]) -> _Form:
        return tuple(sorted([(self._dimension(base), factor) for base, factor in coefficients.items()]))

    def _dimension(self, term: Term) -> int:
        if term not in self._dimensions:
            self._dimensions.append(term)
            for point, row in zip(self._coordinates, self.rows, strict=True):
                point.append(self._evaluate(term, row))
        return self._dimensions.index(term)

    def _at_most(self, form: _Form, constant: Number, cost: int) -> None:
        """Over the integers a lower bound is the negation of an upper one, so one column serves both."""
        if form[0][1] < 0 and self._dimensions[form[0][0]].sort is INT:
            form, constant = _negated(form), -constant - 1
        self._atom(form, False, constant, cost)

    def _atom(self, form: _Form, equality: bool, constant: Number, cost: int) -> int:
        if form not in self._columns:
            values = [sum([coefficient * point[i] for i, coefficient in form]) for point in self._coordinates]
            self._columns[form] = _Column(values, {}, {})
        column = self._columns[form]
        position = (column.equalities if equality else column.bounds).setdefault(constant, len(self.masks))
        if position == len(self.masks):
            truths = [value == constant if equality else value <= constant for value in column.values]
            self.masks.append(sum([1 << i for i, truth in enumerate(truths) if truth]))
            self.costs.append(cost)
            if equality and self._dimensions[form[0][0]].sort is not BOOL:
                self.equations.add(position)
            self._atoms.append(_Atom(form, equality, constant))
        self.costs[position] = min(self.costs[position], cost)
        return position

    def _literal(self, literal: int) -> Term:
        if literal not in self._literals:
            form, equality, constant = self._atoms[max(literal, ~literal)]
            test = self._dimensions[form[0][0]]
            if test.sort is not BOOL:
                left = from_linear({self._dimensions[i]: coefficient for i, coefficient in form}, 0, test.sort)
                test = (eq if equality else le)(left, num(constant, test.sort))
            self._literals[literal] = test if literal >= 0 else not_(test)
        return self._literals[literal]

    def _constants(self, row: Values) -> list[Term]:
        return [_constant(param, value) for param, value in zip(self.params, row, strict=True)]

    def _evaluate(self, term: Term, row: Values) -> Number:
        """What does not fold to a constant counts as 0. That can mislead a learner, but not the teacher."""
        if term.op == "var":
            value = row[int(term.name[1:])]
            return value if isinstance(value, int) else value.data if value.op == "const" else 0
        if term.op == "mod" and term.args[0].op == "var" and term.args[1].op == "const" and term.args[1].data:
            modulus: int = abs(term.args[1].data)
            return self._evaluate(term.args[0], row) % modulus
        result = substitute(term, dict(zip(self.params, self._constants(row), strict=True)))
        return result.data if result.op == "const" else 0


def _constant(param: Term, value: int | Term) -> Term:
    return value if isinstance(value, Term) else terms.constant(value, param.sort)


def _negated(form: _Form) -> _Form:
    return tuple([(i, -coefficient) for i, coefficient in form])
