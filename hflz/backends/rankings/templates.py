"""Tuples of piecewise-linear terms with unknown coefficients."""

from collections.abc import Sequence
from typing import NamedTuple

from hflz.backends.rankings.sketch import Signature, Unknown
from hflz_chc import terms
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import INT, Term


class Shape(NamedTuple):
    """Each of the `splits` doubles the number of pieces. `factor` and `offset` limit coefficients and constants.

    If it is `shared`, parameters with one name have one coefficient in all the leaders of a nest, and one in the rest.
    """

    components: int
    splits: int
    factor: int
    offset: int
    shared: bool = False


class _Linear(NamedTuple):
    factors: dict[Term, Term]
    constant: Term


class Template:
    """It has finitely many instances, so counterexamples cannot push a constant up for ever.

    A constant is near zero or near one of the `landmarks`. With `places`, a last component is a constant below that
    number, which orders the equations that a loop passes through.
    """

    def __init__(
        self, unknown: Unknown, signature: Signature, shape: Shape, landmarks: Sequence[int], places: int
    ) -> None:
        self._unknown, self._signature, self._shape = unknown, signature, shape
        self.limits: list[Term] = []
        self.wishes: list[Term] = []
        """What makes an instance simple."""
        splits = shape.splits if signature.guards else 0
        self._selectors = [self._between(0, len(signature.guards) - 1, f"guard {i}") for i in range(splits)]
        pieces = range(2**splits)
        self._pieces = [[self._linear(landmarks, f"{i}.{j}") for j in pieces] for i in range(shape.components)]
        if places:
            self._pieces.append([_Linear({}, self._between(0, places, f"place {j}")) for j in pieces])
        self._known: dict[tuple[Term, ...], list[Term]] = {}

    def _between(self, low: int, high: int, role: str, *, shared: bool = False) -> Term:
        group, name, leads = self._unknown
        variable = terms.var(f"{group} {leads if shared else name} {role}")
        self.limits += [terms.ge(variable, terms.num(low)), terms.le(variable, terms.num(high))]
        return variable

    def _linear(self, landmarks: Sequence[int], role: str) -> _Linear:
        _, _, factor, offset, shared = self._shape
        integers = [each for each in self._signature.variables if each.sort is INT]
        factors = {x: self._between(-factor, factor, f"{role} times {x.name}", shared=shared) for x in integers}
        self.wishes += [terms.eq(each, terms.num(0)) for each in factors.values()]
        constant = self._between(-offset, offset, f"{role} offset")
        if far := [sign * value for value in landmarks if abs(value) >= offset for sign in (1, -1)]:
            base = self._between(min(far), max(far), f"{role} base", shared=shared)
            self.limits.append(terms.or_([terms.eq(base, terms.num(value)) for value in (0, *far)]))
            self.wishes.append(terms.eq(base, terms.num(0)))
            constant = terms.add([constant, base])
        return _Linear(factors, constant)

    def at(self, args: Sequence[Term]) -> list[Term]:
        """The components, as terms that are linear in the unknowns."""
        key = tuple(args)
        if key not in self._known:
            values = dict(zip(self._signature.variables, args, strict=True))
            guards = terms.substitute_all(self._signature.guards, values) if self._selectors else []
            tests = [
                terms.or_([terms.and_([terms.eq(selector, terms.num(i)), guard]) for i, guard in enumerate(guards)])
                for selector in self._selectors
            ]
            self._known[key] = [_cases(tests, [self._sum(each, values) for each in row]) for row in self._pieces]
        return self._known[key]

    def _sum(self, linear: _Linear, values: dict[Term, Term]) -> Term:
        return terms.add([linear.constant, *[self._times(factor, values[x]) for x, factor in linear.factors.items()]])

    def _times(self, factor: Term, value: Term) -> Term:
        """A value that depends on a witness is unknown too. Going through the cases keeps the product linear."""
        if value.op == "const":
            return terms.mul(factor, value)
        product = terms.num(0)
        for size in range(1, self._shape.factor + 1):
            for case in size, -size:
                product = terms.ite(terms.eq(factor, terms.num(case)), terms.scale(case, value), product)
        return product

    def instance(self, solver: Solver) -> list[Term]:
        """The components in the solver's model, over the variables of the signature."""

        def solved(linear: _Linear) -> Term:
            summands = [terms.scale(solver.integer(factor), x) for x, factor in linear.factors.items()]
            return terms.add([terms.num(solver.integer(linear.constant)), *summands])

        tests = [self._signature.guards[solver.integer(selector)] for selector in self._selectors]
        return [_cases(tests, [solved(each) for each in row]) for row in self._pieces]


def _cases(tests: Sequence[Term], pieces: Sequence[Term]) -> Term:
    for test in tests:
        pieces = [terms.ite(test, then, otherwise) for then, otherwise in zip(pieces[::2], pieces[1::2], strict=True)]
    return pieces[0]
