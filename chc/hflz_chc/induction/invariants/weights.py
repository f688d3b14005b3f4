"""Measures for functions that rewrite a value without making it smaller: polynomial weights of its constructors.

norm (Add (Add (a, b), c)) = norm (Add (a, Add (b, c)))    ends by    weight (Add (a, b)) = 2 weight a + weight b + 1
"""

from collections.abc import Iterator, Sequence
from itertools import islice, product

from hflz_chc.certificate.descent import descent
from hflz_chc.evidence.proofs import Admission
from hflz_chc.induction.testing import Tester
from hflz_chc.terms import INT, Function, Names, Term, add, by_constructor, call, field, mul, num, var
from hflz_chc.terms.conjectures import Definition

_MOST_TRIED = 150
_TESTS = 150


def _shapes(weights: Sequence[Term]) -> list[Term]:
    """For a constructor whose parts have these weights. No weight is below 1."""
    if not weights:
        return [num(1)]
    plain = add([*weights, num(1)])
    products = [mul(each, add([*[other for other in weights if other is not each], num(1)])) for each in weights]
    return [plain, *[add([plain, each]) for each in weights], *(products if weights[1:] else ())]


def weights(names: Names, definition: Definition, tester: Tester) -> Iterator[tuple[Definition, Admission]]:
    """Those by which the tests see each recursive call fall. The simplest come first."""
    function = definition.function
    for parameter in [each for each in definition.parameters if each.sort.group]:
        cases = parameter.sort.constructors
        counts = [len(_shapes([var(name) for name, sort in fields if sort is parameter.sort])) for _, fields in cases]
        choices = sorted(islice(product(*map(range, counts)), 20 * _MOST_TRIED), key=sum)
        for choice in choices[:_MOST_TRIED]:
            weight = _weight(Function(names.fresh("weight"), (parameter.sort,), INT), parameter, choice)
            admission = Admission((weight.head,))
            tester.define([weight])
            if tester.is_plausible(
                descent(function, [function], {function: definition}, {function: admission}), _TESTS
            ):
                yield weight, admission


def _weight(function: Function, value: Term, choice: Sequence[int]) -> Definition:
    cases = []
    for (name, fields), shape in zip(value.sort.constructors, choice, strict=True):
        parts = [call(function, [field(name, i, value)]) for i, (_, sort) in enumerate(fields) if sort is value.sort]
        cases.append((name, _shapes(parts)[shape]))
    return Definition(function, (value,), by_constructor(value, cases))
