"""Describe the type of an equation as the user sees it: its name, its parameters' names, and their grouping."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hflz.logic.formulas import type_of
from hflz.logic.system import System
from hflz.logic.types import Type
from hflz.syntax.names import spell
from hflz_chc.terms import Sort


class Data(NamedTuple):
    """A parameter of a data sort. `name` is empty if the user gave it none."""

    name: str
    sort: Sort


class Group(NamedTuple):
    """A tuple, which is passed as its leaves. One without items is spelled `word`."""

    items: Sequence["Shape"]
    word: str = "unit"


class Function(NamedTuple):
    """With a `result`, the predicate takes a continuation after `params`, and is shown in direct style."""

    name: str
    params: Sequence["Shape"]
    result: "Shape | None" = None


Shape = Data | Group | Function


class Signature(NamedTuple):
    """The equation takes first what it has `captured` from its surroundings, and then the parameters of `shape`."""

    label: str
    equation: str
    shape: Function
    captured: Sequence[Shape] = ()


def leaves(shapes: Sequence[Shape]) -> Iterator[Data | Function]:
    stack = list(shapes)[::-1]
    while stack:
        shape = stack.pop()
        if isinstance(shape, Group):
            stack += reversed(shape.items)
        else:
            yield shape


def plain_shape(name: str, type: Type) -> Data | Function:
    if isinstance(type, Sort):
        return Data(name, type)
    return Function(name, [plain_shape("", param) for param in type.params])


def plain_signatures(system: System) -> list[Signature]:
    """Each equation as it stands."""
    return [
        Signature(spell(each.name), each.name, Function("", [plain_shape(p.name, type_of(p)) for p in each.params]))
        for each in system.equations
    ]
