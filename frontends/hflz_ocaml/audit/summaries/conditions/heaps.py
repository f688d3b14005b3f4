"""Model the heap as the history of its changes.

A read goes back through that, and minds what may be the same object.
"""

from collections.abc import Collection

from hflz_chc.support.graphs import breadth_first
from hflz_chc.terms import FALSE, TRUE, Term, and_, eq, implies
from hflz_ocaml.audit.summaries.conditions.symbols import Symbols
from hflz_ocaml.audit.summaries.conditions.values import CELLS, Choice, Object, Slot, Thing, Unknown, Value, region
from hflz_ocaml.audit.summaries.conditions.views import Views
from hflz_ocaml.ir.types import Constructor


class Effects:
    """What may change: some `exact` places, a slot of all in a region, or `everything` that unknown code has."""

    def __init__(self, everything: bool = False) -> None:
        self.exact: dict[tuple[Thing, Slot], None] = {}
        self.wide: set[tuple[Slot, Slot | None]] = set()
        self.everything = everything

    @property
    def extent(self) -> int:
        return len(self.exact) + len(self.wide) + self.everything

    def copy(self) -> "Effects":
        made = Effects(self.everything)
        made.exact, made.wide = dict(self.exact), set(self.wide)
        return made

    def cover(self, thing: Thing, slot: Slot, heap: "Heap") -> bool:
        if (thing, slot) in self.exact:
            return True
        is_shared = isinstance(thing, Unknown) or thing.lost < heap.born or thing.origin != heap.origin
        return is_shared and (self.everything or (slot, region(thing)) in self.wide)


class _Node:
    """`origin` is the time at which its history starts."""

    def __init__(self, born: int, previous: "Heap | None") -> None:
        self.born = born
        self.origin: int = previous.origin if previous else born
        self.cells: dict[tuple[Thing, Slot], Value] = {}
        self.bases: dict[Constructor, tuple[Layer, ...]] = {}


class Written(_Node):
    def __init__(self, born: int, previous: "Heap", thing: Thing, slot: Slot, value: Value) -> None:
        super().__init__(born, previous)
        self.previous, self.thing, self.slot, self.value = previous, thing, slot, value


class Joined(_Node):
    def __init__(self, born: int, condition: Term, then: "Heap", otherwise: "Heap") -> None:
        super().__init__(born, then)
        self.condition, self.then, self.otherwise = condition, then, otherwise


class Layer(_Node):
    """After unknown `effects`. In a run that has `reached` it, all records that are `closed` meet their invariants.

    At a boundary, where a client may run, those are the whole invariants. Elsewhere they are the part that is kept.
    """

    def __init__(self, born: int, previous: "Heap | None", effects: Effects, reached: Term) -> None:
        super().__init__(born, previous)
        self.previous, self.effects, self.reached = previous, effects, reached
        self.closed: Collection[Constructor] = ()
        self.is_boundary = False


Heap = Written | Joined | Layer


def bases(heap: Heap | None, constructor: Constructor) -> tuple[Layer, ...]:
    """On each path, the last layer in which these records were closed."""
    if heap is None:
        return ()
    if constructor not in heap.bases:
        if isinstance(heap, Joined):
            found = tuple(dict.fromkeys(bases(heap.then, constructor) + bases(heap.otherwise, constructor)))
        else:
            found = (
                (heap,) if isinstance(heap, Layer) and constructor in heap.closed else bases(heap.previous, constructor)
            )
        heap.bases[constructor] = found
    return heap.bases[constructor]


def layers_since(heap: Heap, time: int) -> list[Layer]:
    def earlier(later: Heap) -> list[Heap]:
        sides = (later.then, later.otherwise) if isinstance(later, Joined) else (later.previous,)
        return [each for each in sides if each and each.born > time]

    return [each for each in breadth_first([heap], earlier) if isinstance(each, Layer) and each.born > time]


class Reader:
    def __init__(self, symbols: Symbols, views: Views) -> None:
        self._symbols, self._views = symbols, views
        self._sameness: dict[tuple[Thing, Thing], Term] = {}

    def read(self, heap: Heap, value: Value, slot: Slot) -> Value:
        if not slot.is_mutable:
            return self._views.field(value, slot)
        if isinstance(value, Choice):
            if (heap, slot) not in value.parts:
                then, otherwise = self.read(heap, value.then, slot), self.read(heap, value.otherwise, slot)
                value.parts[heap, slot] = self._views.merged(value.condition, then, otherwise)
            result: Value = value.parts[heap, slot]
            return result
        if isinstance(value, Unknown) or (isinstance(value, Object) and value.constructor is slot.constructor):
            return self._read(heap, value, slot)
        return self._symbols.unknown()

    def _read(self, heap: Heap, thing: Thing, slot: Slot) -> Value:
        while isinstance(heap, Written) and heap.slot is not slot:
            heap = heap.previous
        if isinstance(thing, Object) and heap.born < thing.born and heap.origin == thing.origin:
            return thing.fields[slot.position]
        if (thing, slot) not in heap.cells:
            heap.cells[thing, slot] = self._cell(heap, thing, slot)
        return heap.cells[thing, slot]

    def _cell(self, heap: Heap, thing: Thing, slot: Slot) -> Value:
        merged = self._views.merged
        if isinstance(heap, Joined):
            return merged(heap.condition, self._read(heap.then, thing, slot), self._read(heap.otherwise, thing, slot))
        if isinstance(heap, Written):
            same = self.same(thing, heap.thing)
            return heap.value if same is TRUE else merged(same, heap.value, self._read(heap.previous, thing, slot))
        if heap.previous is None or heap.effects.cover(thing, slot, heap):
            made = self._views.inside(thing, slot, f"{thing.name}/{heap.born} {slot.name}", max(heap.born, thing.born))
            if slot is CELLS:
                made.parts[CELLS] = True
            return made
        value = self._read(heap.previous, thing, slot)
        for other, its_slot in heap.effects.exact:
            if its_slot is slot and (same := self.same(thing, other)) is not FALSE:
                value = merged(same, self._read(heap, other, slot), value)
        return value

    def same(self, one: Thing, other: Thing) -> Term:
        """Whether they are one object."""
        if one is other:
            return TRUE
        if region(one) is not region(other) or _is_hidden_from(one, other) or _is_hidden_from(other, one):
            return FALSE
        if one.name > other.name:
            one, other = other, one
        if (one, other) not in self._sameness:
            owners = self.same(one.owner.record, other.owner.record) if one.owner and other.owner else TRUE
            self._sameness[one, other] = and_([owners, eq(self._views.address(one), self._views.address(other))])
            self._views.aliases.add(self._sameness[one, other])
        return self._sameness[one, other]

    def congruences(self) -> list[Term]:
        """If two unknown values are one object, they have the same parts. Each name is its owner's and then a path."""
        variables, found = self._symbols.variables, []
        for (one, other), same in self._sameness.items():
            prefix = f"{one.name}/"
            for name in [name for name in variables if name.startswith(prefix) and "#" not in name[len(prefix) :]]:
                if (twin := variables.get(f"{other.name}/{name[len(prefix) :]}")) is not None:
                    found.append(implies(same, eq(variables[name], twin)))
        return found


def _is_hidden_from(one: Thing, other: Thing) -> bool:
    if not isinstance(one, Object):
        return False
    # Top-level definitions are evaluated as they are needed, so their times say nothing of their order.
    return isinstance(other, Object) or (one.lost > other.born and not (one.is_global and other.born < one.origin))
