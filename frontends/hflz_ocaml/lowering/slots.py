"""The constraints of `flows.py`: slots that hold values, and the shapes that those values have.

A slot has one shape for each kind of value in it, such as integers, pairs or lists. Two shapes of one kind that meet in
a slot are unified. A slot with several kinds is *mixed*, and is unified with every slot that its values go to. So an
integer stays a plain integer until it gets into a mixed slot.
"""

from collections.abc import Iterable, Sequence

from hflz_chc.support.graphs import Linked
from hflz_ocaml.ir.types import Constructor, Declaration, Type

Kind = tuple[str, Declaration | None, int]
"""The name of a type, its declaration, and the number of its arguments."""


def kind_of(type: Type) -> Kind:
    return type.name, type.declaration, len(type.args)


class Shape(Linked):
    """Values of the same kind as `model`. `members` has the fields of those constructors that have been met."""

    __slots__ = ("args", "kind", "members", "model")

    def __init__(self, model: Type, args: Sequence["Slot"] = ()) -> None:
        self.link, self.model, self.args, self.kind = None, model, args, kind_of(model)
        self.members: dict[Constructor, Sequence[Slot]] = {}


class Slot(Linked):
    """The kinds that are `real` are those that the program makes or takes apart there. The others are only hints.

    Its values go to its `targets`, and some of them come from its `source`.
    """

    __slots__ = ("real", "shapes", "source", "targets")

    def __init__(self, shape: Shape | None = None, real: bool = False) -> None:
        self.link = None
        self.shapes: dict[Kind, Shape] = {shape.kind: shape} if shape else {}
        self.real: dict[Kind, None] = {shape.kind: None} if shape and real else {}
        self.targets: list[Slot] = []
        self.source: Slot | None = None

    def held(self) -> list[Shape]:
        """Its real shapes; or else a hint, if there is just one and that is not for a function."""
        root = self.resolved()
        kinds = root.real or [kind for kind in root.shapes if len(root.shapes) == 1 and kind[0] != "->"]
        return [root.shapes[kind].resolved() for kind in kinds]

    @property
    def is_mixed(self) -> bool:
        return len(self.resolved().real) > 1


class Solver:
    """Each method returns when all consequences have been drawn."""

    def __init__(self) -> None:
        self._flows: list[tuple[Slot, Slot]] = []
        self._to_pass: list[tuple[Slot, Slot]] = []
        self._to_merge: list[tuple[Slot, Slot]] = []

    def flow(self, source: Slot, target: Slot) -> None:
        source.resolved().targets.append(target)
        target.source = source
        self._flows.append((source, target))
        self._to_pass.append((source, target))
        self._solve()

    def add(self, slot: Slot, shape: Shape, real: bool = True) -> None:
        self._absorb(slot.resolved(), [shape], [shape.kind] if real else [])
        self._solve()

    def merge(self, one: Slot, other: Slot) -> None:
        self._to_merge.append((one, other))
        self._solve()

    def unify(self, one: Shape, other: Shape) -> None:
        self._unify(one, other)
        self._solve()

    def settle(self) -> None:
        """A slot without values takes the type of those that it feeds, so that only a real value is ever converted."""
        for source, target in self._flows:
            if not source.resolved().real:
                self.merge(source, target)

    def _solve(self) -> None:
        while self._to_merge or self._to_pass:
            is_merge = bool(self._to_merge)
            source, target = (self._to_merge or self._to_pass).pop()
            source, target = source.resolved(), target.resolved()
            if source is target:
                continue
            if is_merge or len(source.real) > 1:
                self._merge(source, target)
            else:
                self._absorb(target, source.shapes.values(), source.real)

    def _merge(self, one: Slot, other: Slot) -> None:
        if len(one.targets) > len(other.targets):
            one, other = other, one
        one.link = other
        self._absorb(other, one.shapes.values(), one.real)
        self._to_pass += [(other, target) for target in one.targets]
        other.targets += one.targets

    def _absorb(self, slot: Slot, shapes: Iterable[Shape], real: Iterable[Kind]) -> None:
        before = len(slot.shapes) + len(slot.real)
        for shape in shapes:
            if (known := slot.shapes.setdefault(shape.kind, shape)) is not shape:
                self._unify(known, shape)
        for kind in real:
            slot.real[kind] = None
        if len(slot.shapes) + len(slot.real) > before:
            self._to_pass += [(slot, target) for target in slot.targets]

    def _unify(self, one: Shape, other: Shape) -> None:
        one, other = one.resolved(), other.resolved()
        if one is other:
            return
        if len(one.members) > len(other.members):
            one, other = other, one
        one.link = other
        self._to_merge += zip(one.args, other.args, strict=True)
        for constructor, fields in one.members.items():
            self._to_merge += zip(fields, other.members.setdefault(constructor, fields), strict=True)


def shapes_within(roots: Iterable[Slot]) -> list[Shape]:
    """Hints included, in a fixed order."""
    found: dict[Shape, None] = {}
    stack = list(roots)
    while stack:
        for shape in map(Shape.resolved, stack.pop().resolved().shapes.values()):
            if shape not in found:
                found[shape] = None
                stack += [*shape.args, *[field for fields in shape.members.values() for field in fields]]
    return list(found)
