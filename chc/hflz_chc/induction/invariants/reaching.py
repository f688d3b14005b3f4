"""Runs a formula on random values, and notes the calls that it makes."""

from collections.abc import Iterator, Sequence
from random import Random

from hflz_chc.certificate.descent import recursive_calls
from hflz_chc.induction.evaluation import Code
from hflz_chc.induction.testing import Tester
from hflz_chc.induction.values import Stuck, Value
from hflz_chc.terms import Function, Sort, Term, free_variables
from hflz_chc.terms.conjectures import Definitions, called

State = tuple[Value, ...]

_FUEL = 500
_LONGEST = 250
"""Of the text of a value that is used again."""
_SIZES = (2, 4, 1, 3, 6, 0, 5, 8, 3, 12)
_MOST_CALLS, _CALLS_OF_A_TEST = 250, 60


class Runs:
    def __init__(self, tester: Tester) -> None:
        self.tester, self.random = tester, Random(0)

    def code(self, term: Term, variables: Sequence[Term]) -> Code:
        """It gives `None` where it is stuck."""
        evaluator = self.tester.evaluator
        compiled = evaluator.compiled(term, variables)

        def run(*values: Value) -> Value:
            evaluator.fuel, evaluator.world = _FUEL, 0
            try:
                return compiled(*values)
            except Stuck:
                return None

        return run

    def tests(self, variables: Sequence[Term], count: int) -> Iterator[list[Value]]:
        """Some have large integers, for a recursion that divides."""
        for number in range(count):
            values = self.tester.generator.test([each.sort for each in variables], _SIZES[number % len(_SIZES)])
            is_large = number % 7 == 0
            yield [
                self.random.randrange(10 ** self.random.randint(2, 5)) if is_large and type(each) is int else each
                for each in values
            ]

    def calls(self, definitions: Definitions, formula: Term, count: int) -> dict[Function, list[State]]:
        """The arguments of each function. Results become inputs too, since random values seldom meet a premise."""
        variables, found = free_variables(formula), dict[Function, dict[State, None]]()
        sites = {None: self._sites(formula, variables)}
        inner = {function: self._sites(each.body, each.parameters) for function, each in definitions.items()}
        results = {function: self.code(each.head, each.parameters) for function, each in definitions.items()}
        made: dict[Sort, dict[Value, None]] = {}
        for test in self.tests(variables, count):
            for position, each in enumerate(variables):
                if each.sort.group and each.sort in made and self.random.random() < 0.65:
                    test[position] = self.random.choice(list(made[each.sort]))
            pending = list(_reached(sites[None], test))
            for function, args in pending:
                result = results[function](*args) if function in results else None
                for sort, value in (
                    zip(function.sorts, args, strict=True) if result is True else [(function.result, result)]
                ):
                    if value is not None and sort.group and len(repr(value)) < _LONGEST:
                        made.setdefault(sort, {})[value] = None
            for _, (function, args) in zip(range(_CALLS_OF_A_TEST), pending, strict=False):
                known = found.setdefault(function, {})
                if function in inner and args not in known and results[function](*args) is not None:
                    known[args] = None
                    pending += _reached(inner[function], args)
        return {function: self.some(list(states), _MOST_CALLS) for function, states in found.items()}

    def some(self, states: list[State], count: int) -> list[State]:
        return self.random.sample(states, min(count, len(states)))

    def _sites(self, term: Term, variables: Sequence[Term]) -> list[tuple[Function, Code, list[Code]]]:
        return [
            (site.function, self.code(condition, variables), [self.code(arg, variables) for arg in site.args])
            for site, condition in recursive_calls(term, set(called([term]))).items()
        ]


def _reached(
    sites: Sequence[tuple[Function, Code, list[Code]]], values: Sequence[Value]
) -> Iterator[tuple[Function, State]]:
    for function, is_reached, args in sites:
        if is_reached(*values) and None not in (state := tuple([arg(*values) for arg in args])):
            yield function, state
