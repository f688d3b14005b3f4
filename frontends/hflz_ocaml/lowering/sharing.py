"""The mutable values of the top level that a caller can get hold of, and so pass to an entry point.

A proof needs all that may be among them, which their types tell. A failing run needs a `Route` to one.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from hflz_ocaml.ir.core import Binder
from hflz_ocaml.ir.predefined import EXCEPTIONS, EXN
from hflz_ocaml.ir.types import (
    BOOL,
    CHAR,
    INT,
    STRING,
    Constructor,
    Declaration,
    Type,
    arrows,
    is_mutable,
    spelled,
    substitute,
    variables,
)

_DEEPEST_IN_ITSELF, _LONGEST_ROUTE, _MOST_ROUTES = 8, 5, 200

Instance = dict[Type, Type]
"""What some type variables stand for."""


class Part(NamedTuple):
    """A field, a component or the first cell of the value so far, whose type is `within`."""

    within: Type
    position: int
    constructor: Constructor | None = None


class Call(NamedTuple):
    """A call of the value so far with plain arguments for these `arrows`.

    It leads to the result or, if one of them is a `callback`, to the argument that this gets at the position `taken`.
    """

    arrows: Sequence[Type]
    callback: int | None = None
    taken: int = 0


class Route(NamedTuple):
    """How a caller gets from the top-level `variable`, which it knows as `name`, to a mutable value of this `type`."""

    name: str
    variable: Binder
    steps: Sequence[Part | Call]
    type: Type


def exposed(root: Type) -> list[Type]:
    """The mutable parts that a value of this type may hand out, and `exn`, which may hold any.

    They may be in it, in a result, or in the argument of a callback. Through a mutable value, parts go both ways.
    """
    found, seen = list[Type](), set[object]()
    pending: list[tuple[Type, bool, tuple[Declaration, ...]]] = [(root, True, ())]
    while pending:
        type, outward, around = pending.pop()
        if (key := (spelled(type := type.resolved()), outward)) in seen:
            continue
        seen.add(key)
        if type.declaration and type.declaration.at is not None and type.args:
            around = (*around, type.declaration)
        if around and around.count(around[-1]) > _DEEPEST_IN_ITSELF:
            found.append(EXN)  # The type contains ever larger instances of itself.
        elif type.name == "->":
            pending += [(type.args[0], not outward, around), (type.args[1], outward, around)]
        else:
            found += [type] if outward and (is_mutable(type) or type.declaration is EXCEPTIONS) else []
            ways = (True, False) if is_mutable(type) else (outward,)
            pending += [(inner, way, around) for inner in _contents(type) for way in ways]
    return found


def _contents(type: Type) -> Sequence[Type]:
    if not (declaration := type.declaration):
        return type.args
    if declaration.representation:
        return [substitute(declaration.representation, dict(zip(declaration.params, type.args, strict=True)))]
    return [field for each in declaration.constructors for field in each.field_types(type.args)]


def matching(left: Type, right: Type, given: Mapping[Type, Type]) -> Instance | None:
    """The least extension of `given` that makes the two types equal, if there is one. Neither type changes."""
    instance, pending = dict(given), [(left, right)]

    def current(type: Type) -> Type:
        while (type := type.resolved()) in instance:
            type = instance[type]
        return type

    def occurs(variable: Type, type: Type) -> bool:
        return any(
            current(each) is variable or (each in instance and occurs(variable, instance[each]))
            for each in variables([type])
        )

    while pending:
        one, other = map(current, pending.pop())
        one, other = (other, one) if one.name else (one, other)
        if one is other:
            continue
        if not one.name and not occurs(one, other):
            instance[one] = other
        elif (one.name, one.declaration, len(one.args)) == (other.name, other.declaration, len(other.args)):
            pending += zip(one.args, other.args, strict=True)
        else:
            return None
    return instance


def applied(instance: Instance, type: Type) -> Type:
    return substitute(type, {each: applied(instance, instance[each]) for each in variables([type]) if each in instance})


def routes(name: str, variable: Binder, type: Type) -> list[Route]:
    """The shortest ones. `type` is that which callers see."""

    def each_route() -> Iterator[Route]:
        level = [Route(name, variable, (), type.resolved())]
        for _ in range(_LONGEST_ROUTE + 1):
            yield from [route for route in level if is_mutable(route.type) and not _is_inline(route.type)]
            level = [
                route._replace(steps=(*route.steps, step), type=inner.resolved())
                for route in level[:_MOST_ROUTES]
                for step, inner in _steps(route.type)
            ]

    return list(islice(each_route(), _MOST_ROUTES))


def _is_inline(type: Type) -> bool:
    """The record of `C of {...}` is no value of its own."""
    return "." in type.name


def _steps(type: Type) -> Iterator[tuple[Part | Call, Type]]:
    if type.name == "->":
        taken = arrows(type)
        others = [i for i, arrow in enumerate(taken) if not _is_plain(arrow)]
        if not others:
            yield Call(taken), taken[-1].args[1]
        elif len(others) == 1 and not any(arrow.label for arrow in arrows(taken[others[0]].args[0])):
            for position, arrow in enumerate(arrows(taken[others[0]].args[0])):
                yield Call(taken, others[0], position), arrow.args[0]
    elif not type.declaration:
        yield from [(Part(type, position), inner) for position, inner in enumerate(type.args)]
    elif not type.declaration.hidden and not _is_inline(type):
        for each in type.declaration.constructors:
            yield from [
                (Part(type, position, each), inner) for position, inner in enumerate(each.field_types(type.args))
            ]


def _is_plain(arrow: Type) -> bool:
    """Whether there is an obvious argument for it: `None`, `()`, or a zero."""
    param = arrow.args[0].resolved()
    return (
        arrow.label.startswith("?")
        or param in (INT, BOOL, CHAR, STRING)
        or (param.name in ("", "*") and not param.args)
    )
