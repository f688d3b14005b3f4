"""The values of terms in a fixed series of tests. Values are numbered, so that a function runs once for each input."""

from collections.abc import Sequence
from itertools import count

from hflz_chc.induction.evaluation import Code
from hflz_chc.induction.generation import is_recursive
from hflz_chc.induction.testing import Tester
from hflz_chc.induction.values import Stuck, Value, field_sorts
from hflz_chc.terms import BOOL, Sort, Term, free_variables, rebuild, substitute, var

TESTS = 60
STUCK, NO, YES = range(3)
_FUEL = 500
_LEAST_SUPPORT = 15
"""The tests in which two terms must have values before they count as equal."""

Vector = tuple[int, ...]
"""For each test, the number of a value."""


class Symbol(dict[tuple[int, ...], int]):
    """The `template` as a function of its `parameters`, from the numbers of arguments to that of the result."""

    __slots__ = ("_code", "_samples", "parameters", "sorts", "template")

    def __init__(self, samples: "Samples", template: Term, parameters: Sequence[Term]) -> None:
        self._samples, self.template, self.parameters = samples, template, parameters
        self.sorts = [each.sort for each in parameters]
        self._code: Code | None = None

    def __missing__(self, args: tuple[int, ...]) -> int:
        samples, number = self._samples, STUCK
        if STUCK not in args:
            self._code = self._code or samples.tester.evaluator.compiled(self.template, self.parameters)
            number = samples.result(self._code, args)
        self[args] = number
        return number

    def vector(self, args: Sequence[Vector]) -> Vector:
        return tuple(map(self.__getitem__, zip(*args, strict=True))) if args else (self[()],) * TESTS

    def term(self, args: Sequence[Term]) -> Term:
        if self.template.args == tuple(self.parameters):
            return rebuild(self.template, args)
        return substitute(self.template, dict(zip(self.parameters, args, strict=True)))


class Samples:
    """Terms must be over its own variables. `spent` counts the calls that the evaluations have made."""

    def __init__(self, tester: Tester) -> None:
        self.tester, self.spent = tester, 0
        self.values: list[Value] = [None, False, True]
        self._numbers: dict[Value, int] = {False: NO, True: YES}
        self._vectors: dict[Term, Vector] = {}
        self._symbols: dict[Term, Symbol] = {}
        self._variables: dict[tuple[Sort, int], Term] = {}

    def _number(self, value: Value) -> int:
        number = self._numbers.setdefault(value, len(self.values))
        if number == len(self.values):
            self.values.append(value)
        return number

    def result(self, code: Code, args: Sequence[int]) -> int:
        evaluator, values = self.tester.evaluator, self.values
        evaluator.fuel, evaluator.world = _FUEL, 0
        try:
            number = self._number(code(*[values[each] for each in args]))
        except Stuck:
            number = STUCK
        self.spent += _FUEL - evaluator.fuel + 5
        return number

    def variable(self, sort: Sort, position: int) -> Term:
        if (sort, position) not in self._variables:
            variable = self._variables[sort, position] = self._named(sort)
            self._vectors[variable] = tuple(
                map(self._number, self.tester.generator.column(sort, position, TESTS)[:TESTS])
            )
        return self._variables[sort, position]

    def give(self, variable: Term, values: Sequence[Value]) -> None:
        """Make it a variable of its own, with these values in the tests."""
        self._vectors[variable] = tuple(map(self._number, values))

    def _named(self, sort: Sort) -> Term:
        fields = [field for each in field_sorts(sort) for field in each]
        is_container = any(is_recursive(each, sort) for each in fields) and any(each is not sort for each in fields)
        letters = "fgh" if sort.kind == "Array" else "pqr" if sort is BOOL else "xyzuvw"
        names = (f"{each}{'s' if is_container else ''}{number or ''}" for number in count() for each in letters)
        taken = {each.name for each in self._variables.values()}
        return var(next(each for each in names if each not in taken), sort)

    def fresh(self, sort: Sort, taken: list[Term]) -> Term:
        """The first variable that is not yet `taken`, as it then is."""
        taken.append(next(each for position in count() if (each := self.variable(sort, position)) not in taken))
        return taken[-1]

    def renamed(self, term: Term) -> Term:
        """Over its own variables, in order. So terms that differ only in their names mostly become one."""
        taken: list[Term] = []
        return substitute(term, {each: self.fresh(each.sort, taken) for each in free_variables(term)})

    def symbol(self, template: Term) -> Symbol:
        if template not in self._symbols:
            self._symbols[template] = Symbol(self, template, free_variables(template))
        return self._symbols[template]

    def head(self, term: Term) -> Symbol:
        """The function or constructor of the term."""
        return self.symbol(rebuild(term, [var(f"_{position}", arg.sort) for position, arg in enumerate(term.args)]))

    def vector(self, term: Term) -> Vector:
        if term not in self._vectors:
            is_strict = term.op in ("call", "construct")
            symbol = self.head(term) if is_strict else self.symbol(term)
            args = term.args if is_strict else symbol.parameters
            self._vectors[term] = symbol.vector([self.vector(each) for each in args])
        return self._vectors[term]


def agree(first: Vector, second: Vector) -> bool:
    """Whether they are equal wherever both have a value."""
    if STUCK not in first and STUCK not in second:
        return first == second
    both = [this == that for this, that in zip(first, second, strict=True) if this != STUCK and that != STUCK]
    return len(both) >= _LEAST_SUPPORT and all(both)


def where(vector: Vector, number: int) -> int:
    """The set of the tests that give this value, with a bit for each."""
    return int.from_bytes(bytes(map(number.__eq__, vector)))
