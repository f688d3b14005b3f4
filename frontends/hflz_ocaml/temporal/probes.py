"""The numbers and Booleans that a spec reads out of the arguments and the result of a call."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Case, Constant, Expression, Match, Pattern, Use, Wildcard
from hflz_ocaml.ir.predefined import BUILT_IN_EXCEPTIONS, EXCEPTIONS
from hflz_ocaml.ir.types import BOOL, CHAR, INT, STRING, Constructor, Type, show, spelled, substitute

RESULT = -1


class Misfit(Exception):
    """A part of a spec does not fit the program, for the reason given."""


class Step(NamedTuple):
    """Into the item at `position` of `width`. The `name` is a constructor's, a field's, or empty for a tuple."""

    name: str
    position: int = 0
    width: int = 1


class Probe(NamedTuple):
    """It takes the argument at `position`, or the `RESULT`, and follows the `steps`.

    It gives the value there or, with a `test`, whether that has this constructor or is this string. A `reading` gives
    the code of a `char`, the `length` of a string or the number of its `text`, or the number of a `channel`.
    """

    position: int
    steps: tuple[Step, ...] = ()
    test: str | bytes | None = None
    reading: str = ""


Route = tuple[Step, ...]
Part = str | tuple[str, ...]
"""The name of a basic type, or the names of the constructors. That of a tuple or a record is empty.

A part to which no value ever gets has no constructors, since its type is not known.
"""

Form = Mapping[Route, Part]
"""The parts of a type to which a value can get, outer ones first."""

_PRIMITIVES = {"char": "char_code", "length": "string_length", "text": "string_number"}
_MOST_PARTS = 60


def merged(left: Form, right: Form) -> Form:
    if any(left[route] != part for route, part in right.items() if part and left.get(route)):
        raise Misfit("this compares values of different types")
    return {**left, **{route: part or left.get(route, ()) for route, part in right.items()}}


class Prober:
    """For the typed program with these nodes. It may raise the `implicit` exceptions without naming them."""

    def __init__(self, nodes: Sequence[Expression], implicit: Iterable[Constructor]) -> None:
        self._instances: dict[Type, list[Type]] = {}
        for node in nodes:
            for variable, type in node.instance.items() if isinstance(node, Use) else ():
                self._instances.setdefault(variable.resolved(), []).append(type)
        parts = [*nodes, *traversal.all_patterns(nodes)]
        used = [each.constructor for each in parts if isinstance(each, core.Construct | core.Constructed)]
        self._exceptions = [each for each in (*BUILT_IN_EXCEPTIONS, *implicit, *used) if each.declaration is EXCEPTIONS]

    def fits(self, type: Type, wanted: Type) -> bool:
        return all(each is wanted for each in self._types(type, set()))

    def code(self, probe: Probe, value: Use, type: Type) -> tuple[Expression, Type] | None:
        """With its type. `None` if no value ever gets there."""
        at, hole = value.at, core.temporary(value.at)
        if (found := self._pattern(probe.steps, probe.test, type, core.Named(hole))) is None:
            return None
        pattern, leaf = found
        if probe.test is not None:
            return Match(at, value, [Case(pattern, Constant(at, True)), Case(Wildcard(at), Constant(at, False))]), BOOL
        if leaf not in (INT, BOOL) and not probe.reading:
            raise Misfit(f"this has the type {show(leaf)[0]}, and is no int or bool")
        plain: Expression = core.Step(at, "+", [Use(at, hole), Constant(at, 0)])
        if leaf is BOOL:
            plain = core.If(at, Use(at, hole), Constant(at, True), Constant(at, False))
        elif probe.reading == "channel":
            assert leaf.declaration
            record, number = leaf.declaration.constructors[0], core.temporary(at)
            fields = core.Constructed(at, [core.Named(number), *[Wildcard(at) for _ in record.fields[1:]]], record)
            plain = Match(at, Use(at, hole), [Case(fields, Use(at, number))])
        elif probe.reading:
            plain = core.Primitive(at, _PRIMITIVES[probe.reading], [Use(at, hole)])
        others = [Case(Wildcard(at), Constant(at, False if leaf is BOOL else 0))] if probe.steps else []
        return Match(at, value, [Case(pattern, plain), *others]), BOOL if leaf is BOOL else INT

    def form(self, steps: Route, type: Type) -> Form:
        """That of the values at the end of the steps."""
        found = self._pattern(steps, None, type, Wildcard(0))
        parts = list(islice(self._parts((), found[1], ()), _MOST_PARTS + 1)) if found else []
        if len(parts) > _MOST_PARTS:
            raise Misfit(f"this has more than {_MOST_PARTS} parts; name those that matter in a pattern")
        return dict(parts)

    def _parts(self, route: Route, written: Type, outer: tuple[object, ...]) -> Iterator[tuple[Route, Part]]:
        if (type := self._ground(written)) is None:
            if route:
                yield ((route, ()))
            return
        declaration = type.declaration
        if type in (INT, BOOL, CHAR, STRING) or (declaration and declaration.is_channel):
            yield route, type.name
            return
        cases = (
            declaration.constructors if declaration and not (declaration.is_stand_in or declaration.is_indexed) else []
        )
        is_plain = cases and not any(each.is_mutable for each in cases) and spelled(type) not in outer
        if type.name != "*" and not is_plain:
            advice = "name a part of this in a pattern, or write `_`"
            raise Misfit(f"a spec cannot compare values of the type {show(type)[0]}; {advice}")
        yield route, tuple([each.name for each in cases]) or ("",)
        fields = [(Step("", i, len(type.args)), each) for i, each in enumerate(type.args) if not cases]
        for case in cases:
            for i, (field, inner) in enumerate(zip(case.fields, case.field_types(type.args), strict=True)):
                fields.append((Step(case.name, i, len(case.fields)) if case.name else Step(field.name), inner))
        for step, inner in fields:
            yield from self._parts((*route, step), inner, (*outer, spelled(type)))

    def _pattern(
        self, steps: Sequence[Step], test: str | bytes | None, written: Type, hole: Pattern
    ) -> tuple[Pattern, Type] | None:
        at = hole.at
        if (type := self._ground(written)) is None:
            return None
        if not steps and isinstance(test, str):
            constructor = self._constructor(type, test)
            return core.Constructed(at, [Wildcard(at) for _ in constructor.fields], constructor), type
        if not steps and test is not None and type is not STRING:
            raise Misfit(f"this has the type {show(type)[0]}, and is no string")
        if not steps:
            return Constant(at, test) if isinstance(test, bytes) else hole, type
        (name, position, count), rest = steps[0], steps[1:]
        if not name and (type.name != "*" or len(type.args) != count):
            raise Misfit(f"this has the type {show(type)[0]}, and is no tuple of {count}")
        owner = self._constructor(type, name) if name else None
        types = owner.field_types(type.args) if owner else type.args
        if owner and not owner.name:
            position = owner.positions[name]
        elif len(types) == 1 < count:
            position, rest = 0, [Step("", position, count), *rest]
        elif len(types) != count:
            raise Misfit(f"`{name}` takes {len(types)} argument{'s' if len(types) != 1 else ''}")
        if (inner := self._pattern(rest, test, types[position], hole)) is None:
            return None
        items = [inner[0] if i == position else Wildcard(at) for i in range(len(types))]
        return core.Constructed(at, items, owner) if owner else core.Components(at, items), inner[1]

    def _constructor(self, type: Type, name: str) -> Constructor:
        """The one with this name or, of a record, with this field."""
        declaration = type.declaration
        own = declaration.constructors if declaration and not declaration.is_stand_in else []
        listed = self._exceptions if declaration is EXCEPTIONS else own
        found = {each for each in listed if each.name == name or (not each.name and name in each.positions)}
        if len(found) > 1 or any(each.local for each in found):
            raise Misfit(f"several exceptions can have the name `{name}`")
        if not found and declaration is EXCEPTIONS:
            raise Misfit(f"no code that runs has the exception `{name}`")
        if not found:
            raise Misfit(f"this has the type {show(type)[0]}, which has no `{name}`")
        return found.pop()

    def _ground(self, type: Type) -> Type | None:
        """A type variable stands for the type at which the program uses it."""
        found = {spelled(each): each for each in self._types(type, set())}
        if len(found) > 1:
            raise Misfit(f"the program uses this at several types: {', '.join(show(*found.values()))}")
        return next(iter(found.values()), None)

    def _types(self, type: Type, seen: set[Type]) -> Iterable[Type]:
        if (type := type.resolved()) in seen:
            return []
        seen.add(type)
        declaration = type.declaration
        if declaration and declaration.representation and not declaration.is_stand_in:
            given = dict(zip(declaration.params, type.args, strict=True))
            return self._types(substitute(declaration.representation, given), seen)
        return (
            [type] if type.name else [one for each in self._instances.get(type, ()) for one in self._types(each, seen)]
        )
