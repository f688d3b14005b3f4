"""Arguments of any first-order type, built from choices of integers and Booleans.

| Type | Choices |
|---|---|
| float | its rank, or `NEGATIVE_ZERO` |
| list, string, array, bytes | before each element 1, and at the end 0 |
| variant | the constructor, unless there is only one, and its fields |
| array, mutable record | if one of its type was built before: 0 for a new one, or the number of that one |

Before all that, if the top level has values of a mutable type: 0, or the number of the route to one of them.

Every finite value, with any sharing and cycles among its mutable parts, comes from some choices. Proofs rely on that.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from operator import index

from hflz_ocaml.ir.core import Primitive
from hflz_ocaml.ir.numbers import FIXED, INFINITY_RANK, NAN_RANK, RANGES, SURROGATES, with_rank
from hflz_ocaml.ir.predefined import CONS, LIST, NIL, OPTION
from hflz_ocaml.ir.types import CHAR, UCHAR, Constructor, Type, is_mutable
from hflz_ocaml.lowering.sharing import Route
from hflz_ocaml.running.fixed import typed
from hflz_ocaml.running.values import ARRAY, BYTES, CHARS, STRING, TUPLE, Mutable, OutOfFuel, Uchar, Value

DATA = [Primitive(0, name) for name in ("int", "bool", "char", "case", "alias", "list", "string", "more")]
INTEGER, BOOLEAN, CHARACTER, CASE, ALIAS, SEQUENCE, TEXT, MORE = DATA
"""`SEQUENCE` and `TEXT` ask whether there is a first element, and `MORE` whether there is another."""

NUMBERS = {type.name: Primitive(0, type.name) for type in RANGES if type is not CHAR}
FLOAT_RANK = NUMBERS["float"]
NEGATIVE_ZERO = INFINITY_RANK + 1
LIMITS = {
    **{NUMBERS[name]: RANGES[kind.type] for name, kind in FIXED.items()},
    FLOAT_RANK: (NAN_RANK, NEGATIVE_ZERO),
    NUMBERS[UCHAR.name]: (0, RANGES[UCHAR][1] - len(SURROGATES)),
}
"""The ranges of the choices of other numbers than `int`."""

ROUTE = Primitive(0, "route")

_MAX_DEPTH = 2000


class _Shape:
    """A ground type. There is one shape for each, in `known`."""

    def __init__(self, type: Type, args: list["_Shape"], known: "_Known") -> None:
        self.type, self.args, self._known = type, args, known
        self.name = "" if type.declaration else type.name
        self.is_mutable = is_mutable(type)

    @cached_property
    def cases(self) -> list[tuple[Constructor, list["_Shape"]]]:
        """Those that are surest to end come first, so that zeros give a small value."""
        declaration = self.type.declaration
        if not declaration or not declaration.constructors or declaration.hidden:
            raise OutOfFuel  # Only a proof takes any value of an abstract type: no caller could write it.
        cases = [
            (constructor.shared, [_shape(each, self._known) for each in constructor.field_types(self.type.args)])
            for constructor in declaration.constructors
        ]
        return sorted(cases, key=lambda case: sum(field.openness for field in case[1]))

    @property
    def openness(self) -> int:
        if self.name == "*":
            return sum(arg.openness for arg in self.args)
        return self.type.declaration not in (None, LIST, OPTION)


_Known = dict[object, _Shape]


def _shape(type: Type, known: _Known) -> _Shape:
    if type not in known:
        root = type.resolved()
        args = [_shape(arg, known) for arg in root.args]
        known[type] = known.setdefault((root.name, root.declaration, *args), _Shape(root, args, known))
    return known[type]


def constructors_in_order(type: Type) -> list[Constructor]:
    """As the choice of a case counts them."""
    return [constructor for constructor, _ in _shape(type, {}).cases]


def _number(type: str, chosen: Value) -> Value:
    if type in FIXED:
        return typed(FIXED[type], chosen)
    if type == "float":
        return -0.0 if index(chosen) == NEGATIVE_ZERO else with_rank(index(chosen))
    code = chosen + len(SURROGATES) if chosen >= SURROGATES.start else chosen
    return Uchar(code) if isinstance(code, int) else code


class Builder:
    """Builds the arguments of one call after another. `follow` gives the value to which one of the `routes` leads."""

    def __init__(
        self, choose: Callable[[Primitive, int | None], int], routes: Sequence[Route], follow: Callable[[Route], Value]
    ) -> None:
        self._choose, self._follow = choose, follow
        self._known: _Known = {}
        self._built: dict[_Shape, list[Mutable]] = {}
        self._routes: dict[_Shape, list[Route]] = {}
        for route in routes:
            self._routes.setdefault(_shape(route.type, self._known), []).append(route)

    def forget(self) -> None:
        """Start another call."""
        self._built.clear()

    def build(self, type: Type) -> Value:
        return self._value(_shape(type, self._known), 0)

    def _value(self, shape: _Shape, depth: int) -> Value:
        if depth > _MAX_DEPTH:
            raise OutOfFuel
        match shape.name:
            case "int" | "bool":
                return self._choose(INTEGER if shape.name == "int" else BOOLEAN, None)
            case "char":
                code = self._choose(CHARACTER, 256)
                return CHARS[code] if type(code) is int else code
            case "string":
                return (STRING, *self._elements(TEXT, _shape(CHAR, self._known), depth))
            case "*":
                return (TUPLE, *[self._value(arg, depth + 1) for arg in shape.args])
        if shape.name in NUMBERS:
            return _number(shape.name, self._choose(NUMBERS[shape.name], None))
        if shape.type.declaration is LIST:
            cell: Value = (NIL,)
            for element in reversed(self._elements(SEQUENCE, shape.args[0], depth)):
                cell = (CONS, element, cell)
            return cell
        if not shape.is_mutable:
            return tuple(self._declared(shape, depth))
        if (routes := self._routes.get(shape)) and (which := self._choose(ROUTE, len(routes) + 1)) > 0:
            return self._follow(routes[which - 1])
        earlier = self._built.setdefault(shape, [])
        if earlier and (which := self._choose(ALIAS, len(earlier) + 1)) > 0:
            return earlier[which - 1]
        earlier.append(block := Mutable())
        if shape.name == "bytes":
            block += [BYTES, *self._elements(TEXT, shape.args[0], depth)]
            return block
        is_array = shape.name == "array"
        block += [ARRAY, *self._elements(SEQUENCE, shape.args[0], depth)] if is_array else self._declared(shape, depth)
        return block

    def _declared(self, shape: _Shape, depth: int) -> list[Value]:
        cases = shape.cases
        constructor, fields = cases[self._choose(CASE, len(cases)) if len(cases) > 1 else 0]
        return [constructor, *[self._value(field, depth + 1) for field in fields]]

    def _elements(self, question: Primitive, shape: _Shape, depth: int) -> list[Value]:
        elements = []
        while self._choose(question, 2) > 0:
            elements.append(self._value(shape, depth + 1))
            question = MORE
        return elements
