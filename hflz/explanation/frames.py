"""The refinements in the type of an equation, and the variables that each may mention."""

import re
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from hflz.certificate.refinement import Template, templates
from hflz.frontend.signatures import Data, Function, Shape, Signature, leaves
from hflz.logic.system import System
from hflz_chc.terms import Names, Predicate, Term

Place = tuple[str, tuple[int, ...]]
"""An equation, and the positions of the parameters that lead to one `o` of its type."""


class Frame(NamedTuple):
    """One `o` of a type: a function's precondition, or a continuation's, which is a postcondition.

    `scope` names the arguments of its predicate. `slots` has a variable or a frame for each leaf of `shapes`.
    """

    place: Place
    shapes: Sequence[Shape]
    scope: Sequence[Term]
    slots: Sequence["Term | Frame"]
    result: "Frame | None"

    def inner(self) -> list["Frame"]:
        return [each for each in (*self.slots, self.result) if isinstance(each, Frame)]

    def walk(self) -> Iterator["Frame"]:
        stack = [self]
        while stack:
            yield (frame := stack.pop())
            stack += reversed(frame.inner())


def frame_of(signature: Signature) -> Frame:
    shape = signature.shape
    return _frame((signature.equation, ()), [*signature.captured, *shape.params], shape.result, (), "x")


def _frame(place: Place, shapes: Sequence[Shape], result: Shape | None, outer: Sequence[Term], base: str) -> Frame:
    parts, names = list(leaves(shapes)), Names([each.name for each in outer])
    # The user's own names are given out first, so that an invented one cannot displace them.
    order = sorted(enumerate(parts), key=lambda pair: not pair[1].name)
    data = {i: names.variable(part.name or base, part.sort) for i, part in order if isinstance(part, Data)}
    scope = [*outer, *[data[i] for i in sorted(data)]]
    equation, path = place
    slots = [
        _frame((equation, (*path, i)), part.params, part.result, scope, "r" if part.result is None else "x")
        if isinstance(part, Function)
        else data[i]
        for i, part in enumerate(parts)
    ]
    after = None if result is None else _frame((equation, (*path, len(parts))), [result], None, scope, "r")
    return Frame(place, shapes, scope, slots, after)


def origin_of(name: str, written: Container[str]) -> str:
    """The steps name a copy by adding a number to the name of its original."""
    while name not in written and (copy := re.fullmatch(r"(.+)_\d+", name)):
        name = copy[1]
    return name


def predicates_of(system: System) -> dict[Place, Predicate]:
    """The unknowns of the typing constraints. Each comes after those of the types around it."""
    found: dict[Place, Predicate] = {}

    def visit(name: str, path: tuple[int, ...], template: Template) -> None:
        found[name, path] = template.predicate
        for i, param in enumerate(template.params):
            if isinstance(param, Template):
                visit(name, (*path, i), param)

    for name, template in templates(system, Names(system.calls())).items():
        visit(name, (), template)
    return found
