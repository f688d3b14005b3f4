"""Lists, and the usual laws about their concatenation and reversal, which are cheaper to try than to discover."""

from collections.abc import Iterator, Sequence

from hflz_chc.induction.values import constructors, field_sorts
from hflz_chc.terms import (
    BOOL,
    INT,
    Function,
    Sort,
    Term,
    add,
    and_,
    call,
    construct,
    eq,
    field,
    is_,
    ite,
    mul,
    num,
    or_,
    var,
)
from hflz_chc.terms.conjectures import Definition, Definitions, groups


def is_list(sort: Sort) -> bool:
    shapes = field_sorts(sort)
    return len(shapes) == 2 and not shapes[0] and shapes[1][-1:] == (sort,) and sort not in shapes[1][:-1]


def empty(sort: Sort) -> Term:
    return construct(sort, constructors(sort)[0].name, [])


def tail(items: Term) -> Term:
    cons, fields = constructors(items.sort)[1]
    return field(cons, len(fields) - 1, items)


def head_before(items: Term, rest: Term) -> Term:
    cons, fields = constructors(items.sort)[1]
    return construct(items.sort, cons, [*[field(cons, position, items) for position in range(len(fields) - 1)], rest])


def appending(function: Function, first: Term, second: Term) -> Definition:
    body = ite(is_(empty(first.sort).data, first), second, head_before(first, call(function, [tail(first), second])))
    return Definition(function, (first, second), body)


def appends(definitions: Definitions) -> dict[Sort, Function]:
    alike = [
        each
        for each in definitions.values()
        if is_list(sort := each.function.result) and each.function.sorts == (sort, sort)
    ]
    return {each.function.result: each.function for each in alike if each == appending(each.function, *each.parameters)}


def _reverses(definitions: Definitions) -> dict[Sort, Function]:
    found: dict[Sort, Function] = {}
    for sort, append in appends(definitions).items():
        for function, parameters, body in definitions.values():
            if function[1:] == ((sort,), sort):
                (items,) = parameters
                rest = call(append, [call(function, [tail(items)]), head_before(items, empty(sort))])
                found |= {sort: function} if body is ite(is_(empty(sort).data, items), empty(sort), rest) else {}
    return found


def laws(definitions: Definitions) -> Iterator[Sequence[Term]]:
    """Groups of guesses, of each of which at most one is needed. Those about a function come after its callees'."""
    joins, reverses = appends(definitions), _reverses(definitions)
    for sort, append in joins.items():
        a, b, c = (var(name, sort) for name in "abc")
        yield [eq(call(append, [a, empty(sort)]), a)]
        yield [eq(call(append, [call(append, [a, b]), c]), call(append, [a, call(append, [b, c])]))]
    for function in [each for group in groups(definitions) for each in group if each not in joins.values()]:
        args = [var(f"x{position}", sort) for position, sort in enumerate(function.sorts)]
        for position, sort in enumerate(function.sorts):
            if sort is function.result and args[1:]:
                yield list(_accumulating(function, args, position, joins))
            if sort in joins:
                yield from _laws_at(function, args, position, joins, reverses)


def _accumulating(function: Function, args: list[Term], position: int, joins: dict[Sort, Function]) -> Iterator[Term]:
    """The accumulator can be taken out of the call."""

    def starting(unit: Term) -> list[Term]:
        return [call(function, [*args[:position], unit, *args[position + 1 :]]), args[position]]

    whole, sort = call(function, args), function.result
    if sort is INT:
        yield from [eq(whole, add(starting(num(0)))), eq(whole, mul(*starting(num(1))))]
    elif sort in joins:
        yield from [eq(whole, call(joins[sort], starting(empty(sort))[::order])) for order in (1, -1)]


def _laws_at(
    function: Function, args: list[Term], position: int, joins: dict[Sort, Function], reverses: dict[Sort, Function]
) -> Iterator[Sequence[Term]]:
    def at(items: Term, changed: dict[int, Term] | None = None) -> Term:
        return call(function, [((changed or {}) | {position: items}).get(i, each) for i, each in enumerate(args)])

    sort, result = function.sorts[position], function.result
    a, b = var("a", sort), var("b", sort)
    pair = [at(a), at(b)]
    guesses = [and_(pair), or_(pair)] if result is BOOL else [add(pair)] if result is INT else []
    guesses += [call(joins[result], each) for each in (pair, pair[::-1])] if result in joins else []
    for other in [i for i, each in enumerate(args) if each.sort is result and i != position]:
        guesses += [at(b, {other: at(a)}), at(a, {other: at(b)})]
    yield [eq(at(call(joins[sort], [a, b])), each) for each in guesses]
    if sort in reverses:
        guesses = [
            at(a),
            *([a] if result is sort else []),
            *([call(reverses[result], [at(a)])] if result in reverses else []),
        ]
        yield [eq(at(call(reverses[sort], [a])), each) for each in guesses if each is not at(call(reverses[sort], [a]))]
