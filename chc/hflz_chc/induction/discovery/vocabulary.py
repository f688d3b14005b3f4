"""The functions, constructors and operators that laws about a conjecture may use."""

import operator
from collections.abc import Callable, Sequence
from functools import reduce

from hflz_chc.induction.discovery.samples import STUCK, Samples
from hflz_chc.induction.values import Value, constructors, field_sorts
from hflz_chc.terms import (
    BOOL,
    FALSE,
    INT,
    TRUE,
    Function,
    Sort,
    Term,
    add,
    and_,
    call,
    construct,
    eq,
    le,
    mul,
    not_,
    num,
    or_,
    select,
    sub,
    subterms,
    var,
)
from hflz_chc.terms.conjectures import Definitions, called, groups


def _placeholders(sorts: Sequence[Sort]) -> list[Term]:
    return [var(f"_{position}", sort) for position, sort in enumerate(sorts)]


def is_counter(sort: Sort) -> bool:
    """Whether it is a datatype of natural numbers, with a zero and a successor."""
    return sorted(field_sorts(sort), key=len) == [(), (sort,)]


class Vocabulary:
    """Each operation is a term over placeholders. `calls` come after those of the functions that they call."""

    def __init__(self, definitions: Definitions, roots: Sequence[Term], samples: Samples) -> None:
        self._definitions, self._samples = definitions, samples
        parts = subterms([*roots, *[each.body for each in definitions.values()]])
        functions = dict.fromkeys([*[each for group in groups(definitions) for each in group], *called(parts)])
        self.calls = [call(each, _placeholders(each.sorts)) for each in functions]
        self.sorts = list(dict.fromkeys([sort for each in functions for sort in (*each.sorts, each.result)]))
        self.constructions = [
            construct(sort, name, _placeholders([field for _, field in fields]))
            for sort in self.sorts
            for name, fields in (() if sort.is_opaque else constructors(sort))
        ]
        operators = [select(*_placeholders([sort, sort.args[0]])) for sort in self.sorts if sort.kind == "Array"]
        self.constants = [each for each in (*self.constructions, *self.calls) if not each.args]
        self.structural = [samples.symbol(each) for each in (*self.constructions, *self.calls, *operators) if each.args]
        compared = dict.fromkeys(
            part.args[0].sort for part in parts if part.op == "=" and part.args[0].sort is not BOOL
        )
        tests = [eq(*_placeholders([sort, sort])) for sort in compared]
        arithmetic = []
        if INT in self.sorts or INT in compared:
            x, y = _placeholders([INT, INT])
            self.constants += [num(0), num(1)]
            tests.append(le(x, y))
            if any(part.op == "+" for part in parts if len(part.args) > 1 and part.size > 2):
                arithmetic += [add([x, y]), sub(x, y)]
            if any(part.op == "*" and part.args[0].op != "const" for part in parts):
                arithmetic.append(mul(x, y))
        p, q = _placeholders([BOOL, BOOL])
        self.symbols = [*self.structural, *map(samples.symbol, [*tests, *arithmetic])]
        self.connectives = [samples.symbol(each) for each in (not_(p), and_([p, q]), or_([p, q]))]
        self.constants += [TRUE, FALSE]
        self._operations: dict[object, Function | None] = {}
        self._unfolds: dict[Term, bool] = {}

    def unfolds(self, term: Term) -> bool:
        """Whether it is a call whose arguments have the constructors that its definition asks about."""
        if term.op != "call" or term.function not in self._definitions:
            return False
        if all(arg.op not in ("construct", "const") for arg in term.args):
            return False
        if term not in self._unfolds:
            body, args = self._definitions[term.function].at(term.args), set(subterms(term.args))
            asked = [part.args[0] for part in subterms([body]) if part.op == "is"]
            before = subterms([self._definitions[term.function].body])
            self._unfolds[term] = args.isdisjoint(asked) and any(part.op == "is" for part in before)
        return self._unfolds[term]

    def numbers(self, term: Term) -> list[int | None]:
        """Its values in the tests, if it is an integer or a counter."""
        values = self._samples.values
        return [None if each == STUCK else _number(values[each]) for each in self._samples.vector(term)]

    def total(self, sort: Sort, parts: Sequence[tuple[int, Term]], constant: int) -> Term | None:
        """A sum with positive factors. Counters need a function that adds them."""
        summands = [term for factor, term in parts for _ in range(factor)]
        if sort is INT:
            return add([*summands, num(constant)])
        zero, successor = sorted(constructors(sort), key=lambda each: len(each.fields))
        result = summands[0] if summands else construct(sort, zero.name, [])
        if summands[1:]:
            if (adder := self._computing(sort, operator.add)) is None:
                return None
            result = reduce(lambda left, right: call(adder, [left, right]), summands)
        return reduce(lambda inner, _: construct(sort, successor.name, [inner]), range(constant), result)

    def difference(self, left: Term, right: Term) -> Term | None:
        """Counters need a function that subtracts them, and stops at zero."""
        if left.sort is INT:
            return sub(left, right)
        function = self._computing(left.sort, _monus)
        return function and call(function, [left, right])

    def _computing(self, sort: Sort, operation: Callable[[int, int], int]) -> Function | None:
        if (key := (sort, operation)) not in self._operations:
            args = [self._samples.variable(sort, position) for position in range(2)]
            results = [operation(this or 0, that or 0) for this, that in zip(*map(self.numbers, args), strict=True)]
            binary = [each.function for each in self.calls if (*each.function.sorts, each.sort) == (sort, sort, sort)]
            self._operations[key] = next((each for each in binary if self.numbers(call(each, args)) == results), None)
        return self._operations[key]


def _monus(left: int, right: int) -> int:
    return max(left - right, 0)


def _number(value: Value) -> int:
    depth = 0
    while isinstance(value, tuple) and len(value) > 1:
        depth, value = depth + 1, value[1]
    return depth if isinstance(value, tuple) else int(value)
