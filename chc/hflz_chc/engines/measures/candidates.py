"""The folds from which the engine chooses: the problem's own, and instances of templates."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from hflz_chc.terms import (
    BOOL,
    INT,
    Function,
    Names,
    Sort,
    Term,
    add,
    call,
    eq,
    field,
    ge,
    is_,
    ite,
    lt,
    num,
    scale,
    subterms,
    var,
)
from hflz_chc.terms.conjectures import Definition, Definitions, groups
from hflz_chc.terms.folds import contained

KEY = var("key!")
"""The number that a fold such as `count` or `mem` looks for. A model holds for every key."""

_FACTORS = (0, -1, 2)

Local = Callable[[str, Sequence[Term]], Term]
"""What a constructor with these integer fields adds."""


class Measure(NamedTuple):
    """One function for each datatype that it measures. Each takes a value, and perhaps a key, in either order."""

    functions: Mapping[Sort, Definition]

    def of(self, value: Term, keys: Sequence[Term]) -> list[Term]:
        """Its calls at a value, with each key if it takes one."""
        if value.sort not in self.functions:
            return []
        function = self.functions[value.sort].function
        chosen = keys if len(function.sorts) > 1 else [KEY]
        return [call(function, [key if sort is INT else value for sort in function.sorts]) for key in chosen]


def own_measures(functions: Definitions) -> list[Measure]:
    """The functions that take one datatype value apart, and pass their key on as it is."""
    found: dict[Function, Measure] = {}
    for group in groups(functions):
        function, parameters, body = definition = functions[group[0]]
        values, keys = (
            [each for each in parameters if each.sort.group],
            [each for each in parameters if each.sort is INT],
        )
        if len(group) == len(values) == 1 and len(parameters) == 1 + len(keys) <= 2 and function.result in (INT, BOOL):
            calls = [part for part in subterms([body]) if part.op == "call"]
            if all((each.function in found or each.function == function) and _descends(each, keys) for each in calls):
                found[function] = Measure({values[0].sort: definition})
    return list(found.values())


def _descends(inner: Term, keys: Sequence[Term]) -> bool:
    def is_part(term: Term) -> bool:
        return term.op == "field" and (term.args[0].op == "var" or is_part(term.args[0]))

    return all(arg in keys or (arg.sort.group and is_part(arg)) for arg in inner.args)


def templates(sorts: Sequence[Sort], names: Names) -> Iterator[Measure]:
    """Simple ones first. A template says what each constructor adds, and by which factor its parts count."""
    recursive = [each for each in sorts if each in contained(each)]
    constructors = [each for sort in recursive for each in sort.constructors if each.fields]
    has_numbers = any(each is INT for sort in sorts for one in sort.constructors for _, each in one.fields)
    counts = [_counting(each.name) for each in constructors]
    totals = [_summing(lambda number: number)] if has_numbers else []
    tallies = [_summing(lambda number: ite(eq(number, KEY), num(1), num(0)))] if has_numbers else []
    if has_numbers:
        tallies.append(_summing(lambda number: ite(lt(number, KEY), num(1), num(0))))
    for local in *counts, *totals, *tallies:
        yield _additive(sorts, local, 1, local in tallies, names)
    for sort in recursive:
        if any([each for _, each in one.fields].count(sort) > 1 for one in sort.constructors):
            yield _height(sort, names)
    for factor in _FACTORS:
        for local in (*totals, *(counts if factor else ())):
            yield _additive(sorts, local, factor, False, names)


def _counting(constructor: str) -> Local:
    return lambda name, _: num(name == constructor)


def _summing(weight: Callable[[Term], Term]) -> Local:
    return lambda _, numbers: add([num(0), *map(weight, numbers)])


def _by_cases(value: Term, case: Callable[[str, list[Term]], Term]) -> Term:
    *earlier, (_, body) = [
        (name, case(name, [field(name, i, value) for i in range(len(fields))]))
        for name, fields in value.sort.constructors
    ]
    for name, result in reversed(earlier):
        body = ite(is_(name, value), result, body)
    return body


def _additive(sorts: Sequence[Sort], local: Local, factor: int, is_keyed: bool, names: Names) -> Measure:
    """Parts of the value's own sort count by the `factor`, and others once."""

    def adds(sort: Sort) -> bool:
        numbers = {name: [var("n") for _, each in fields if each is INT] for name, fields in sort.constructors}
        return any(local(name, own) is not num(0) for name, own in numbers.items())

    keys = (KEY,) if is_keyed else ()
    functions = {
        sort: Function(names.fresh("fold"), (sort, *([INT] if is_keyed else [])), INT)
        for sort in sorts
        if not sort.is_opaque and any(map(adds, [sort, *contained(sort)]))
    }

    def definition(sort: Sort) -> Definition:
        def case(name: str, fields: list[Term]) -> Term:
            parts = [(each, call(functions[each.sort], [each, *keys])) for each in fields if each.sort in functions]
            below = [scale(factor if each.sort is sort else 1, result) for each, result in parts]
            return add([local(name, [each for each in fields if each.sort is INT]), *below])

        value = var("x0", sort)
        return Definition(functions[sort], (value, *keys), _by_cases(value, case))

    return Measure({sort: definition(sort) for sort in functions})


def _height(sort: Sort, names: Names) -> Measure:
    function, value = Function(names.fresh("height"), (sort,), INT), var("x0", sort)

    def case(_: str, fields: list[Term]) -> Term:
        heights = [call(function, [each]) for each in fields if each.sort is sort]
        return add([num(1), reduce(lambda a, b: ite(ge(a, b), a, b), heights)]) if heights else num(0)

    return Measure({sort: Definition(function, (value,), _by_cases(value, case))})
