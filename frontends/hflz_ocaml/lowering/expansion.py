"""Slots and shapes for declared types.

The type of a primitive or of an argument says which values are really made. That of a field is only a hint: it ties the
tail of a list to the list, and gives a form to constructors that the program never uses.
"""

from collections import Counter
from collections.abc import Sequence

from hflz_ocaml.ir.predefined import BUILT_IN_EXCEPTIONS, EXCEPTIONS, EXN, TAGS, UNKNOWN
from hflz_ocaml.ir.types import Constructor, Declaration, Type
from hflz_ocaml.lowering.slots import Shape, Slot, Solver

_MOST_HINTS = 30_000
"""Beyond so many fields, a constructor gets its slots only when the program uses it."""

_DEEPEST_IN_ITSELF = 2


class Expander:
    """All exceptions have one shape, since they get from `raise` to a handler by no slot."""

    def __init__(self, solver: Solver) -> None:
        self.solver, self.allowance = solver, _MOST_HINTS
        self._scalars: dict[Type, Shape] = {}
        self._exceptions: Shape | None = None

    def scalar(self, type: Type) -> Shape:
        return self._scalars.get(type) or self._scalars.setdefault(type, Shape(type))

    def exceptions(self) -> Shape:
        if self._exceptions is None:
            self._exceptions = Shape(EXN)
            for each in BUILT_IN_EXCEPTIONS:
                self._exceptions.members[each] = [Expansion(self, True).slot(field.type, {}) for field in each.fields]
        return self._exceptions

    def declared(self, declaration: Declaration) -> Shape:
        (shape,) = Expansion(self, False).slot(declaration.of(*declaration.params), {}).shapes.values()
        return shape

    def fields(self, shape: Shape, constructor: Constructor) -> Sequence[Slot]:
        if constructor not in (shape := shape.resolved()).members:
            declaration, expansion = constructor.declaration, Expansion(self, False)
            expansion.around.append((declaration, shape))
            given = dict(zip(declaration.params, shape.args, strict=True))
            shape.members[constructor] = [expansion.slot(field.type, given) for field in constructor.fields]
        return shape.members[constructor]


class Expansion:
    """Of one type or signature. `made` collects the slots that get a shape of their own."""

    def __init__(self, expander: Expander, real: bool) -> None:
        self.made: list[Slot] = []
        self.around: list[tuple[Declaration, Shape | None]] = []
        self._expander, self._real = expander, real
        self._depths = Counter[Declaration]()
        self._instances: dict[tuple[object, ...], Shape] = {}
        self._recursive: set[Shape] = set()

    def slot(self, type: Type, given: dict[Type, Slot]) -> Slot:
        """`given` has the slot of each type variable."""
        type = type.resolved()
        if not type.name:
            return given.get(type) or given.setdefault(type, Slot())
        args, declaration = [self.slot(arg, given) for arg in type.args], type.declaration
        if declaration is None:
            return self._holding(Shape(type, args) if args else self._expander.scalar(type))
        if declaration is EXCEPTIONS:
            return self._holding(self._expander.exceptions())
        inner = dict(zip(declaration.params, args, strict=True))
        if declaration.representation:
            return self._represented(declaration, declaration.representation, inner)
        if not (declaration.constructors or declaration.is_open or self._real) or declaration is UNKNOWN.declaration:
            return Slot()
        key = declaration, *[next(iter(arg.resolved().shapes.values()), arg) for arg in args]
        if known := self._instances.get(key) or self._other_instance(declaration, args):
            self._recursive.add(known)
            return Slot(known, self._real)
        is_row = bool(declaration.constructors) and declaration.constructors[0].shared.declaration is TAGS
        shape = self._instances[key] = Shape(TAGS.of()) if is_row else Shape(type, args)
        if self._real or self._expander.allowance > 0:
            self._fill(shape, declaration, inner)
        if shape not in self._recursive:
            del self._instances[key]
        return self._holding(shape)

    def _holding(self, shape: Shape) -> Slot:
        self.made.append(Slot(shape, self._real))
        return self.made[-1]

    def _represented(self, declaration: Declaration, representation: Type, given: dict[Type, Slot]) -> Slot:
        if (declaration, None) in self.around:
            return Slot()
        self.around.append((declaration, None))
        slot = self.slot(representation, given)
        self.around.pop()
        return slot

    def _other_instance(self, declaration: Declaration, args: Sequence[Slot]) -> Shape | None:
        """A type that contains other instances of itself, perhaps ever larger ones, gets one shape for them all."""
        is_direct = bool(self.around) and self.around[-1][0] is declaration
        if not is_direct and self._depths[declaration] < _DEEPEST_IN_ITSELF:
            return None
        shape = next(shape for each, shape in reversed(self.around) if each is declaration and shape)
        for one, other in zip(args, shape.args, strict=False) if self._real else ():
            self._expander.solver.merge(one, other)
        return shape

    def _fill(self, shape: Shape, declaration: Declaration, given: dict[Type, Slot]) -> None:
        self.around.append((declaration, shape))
        self._depths[declaration] += 1
        for each in declaration.constructors:
            self._expander.allowance -= 1 + len(each.fields)
            shape.members[each.shared] = [self.slot(field.type, given) for field in each.fields]
        self._depths[declaration] -= 1
        self.around.pop()
