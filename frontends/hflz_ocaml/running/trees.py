"""Maps and sets in a run. Their trees have the shape of OCaml's, which `=` and the order of callbacks can show.

A tree is `EMPTY` or a block with the left child, the key, the value, the right child, the height and the size. Heights
of siblings differ by at most 2. An operation that changes nothing returns the tree that it was given.
"""

from collections.abc import Callable, Iterator
from operator import index
from typing import TYPE_CHECKING

from hflz_ocaml.ir.maps import BINDING, NO_BINDING
from hflz_ocaml.ir.predefined import NONE, SOME
from hflz_ocaml.running.values import TUPLE, UNIT, Value, difference, identical

if TYPE_CHECKING:
    from hflz_ocaml.running.machine import Machine

_LEFT, _KEY, _VALUE, _RIGHT, _HEIGHT, _SIZE = range(1, 7)
_NODES_PER_FUEL = 4

EMPTY: Value = (NO_BINDING,)
NOT_FOUND = (TUPLE, False, UNIT, UNIT)
_NOTHING = (NONE,)

_Join = Callable[[Value, Value, Value], Value]


def _height(tree: Value) -> int:
    return 0 if tree is EMPTY else index(tree[_HEIGHT])


def _size(tree: Value) -> int:
    return 0 if tree is EMPTY else index(tree[_SIZE])


def _node(left: Value, key: Value, value: Value, right: Value) -> Value:
    return BINDING, left, key, value, right, max(_height(left), _height(right)) + 1, _size(left) + _size(right) + 1


def _above(left: Value, root: Value, right: Value) -> Value:
    """The binding at the `root` of a tree, with other children."""
    if left is root[_LEFT] and right is root[_RIGHT]:
        return root
    return _node(left, root[_KEY], root[_VALUE], right)


def _balanced(left: Value, root: Value, right: Value) -> Value:
    """Like `_above`, where the heights may differ by 3."""
    tilt = _height(left) - _height(right)
    if tilt > 2:
        outer, inner = left[_LEFT], left[_RIGHT]
        if _height(inner) <= _height(outer):
            return _above(outer, left, _above(inner, root, right))
        return _above(_above(outer, left, inner[_LEFT]), inner, _above(inner[_RIGHT], root, right))
    if tilt < -2:
        inner, outer = right[_LEFT], right[_RIGHT]
        if _height(inner) <= _height(outer):
            return _above(_above(left, root, inner), right, outer)
        return _above(_above(left, root, inner[_LEFT]), inner, _above(inner[_RIGHT], right, outer))
    return _above(left, root, right)


def _joined(left: Value, root: Value, right: Value) -> Value:
    """Like `_above`, for any heights."""
    if right is not EMPTY and (left is EMPTY or _height(right) > _height(left) + 2):
        return _balanced(_joined(left, root, right[_LEFT]), right, right[_RIGHT])
    if left is not EMPTY and (right is EMPTY or _height(left) > _height(right) + 2):
        return _balanced(left[_LEFT], left, _joined(left[_RIGHT], root, right))
    return _above(left, root, right)


def _kept(left: Value, root: Value, right: Value) -> Value:
    """Like `_joined`, but a tree that has its own children stays as it is."""
    return root if left is root[_LEFT] and right is root[_RIGHT] else _joined(left, root, right)


def _leaf(key: Value, value: Value) -> Value:
    return _node(EMPTY, key, value, EMPTY)


def _end(tree: Value, side: int) -> Value:
    while tree is not EMPTY and tree[side] is not EMPTY:
        tree = tree[side]
    return tree


def _without_first(tree: Value) -> Value:
    return tree[_RIGHT] if tree[_LEFT] is EMPTY else _balanced(_without_first(tree[_LEFT]), tree, tree[_RIGHT])


def _glued(left: Value, right: Value, join: _Join = _joined) -> Value:
    if left is EMPTY or right is EMPTY:
        return right if left is EMPTY else left
    return join(left, _end(right, _LEFT), _without_first(right))


def _joined_if(left: Value, key: Value, result: Value, right: Value) -> Value:
    """`result` is an option."""
    return _joined(left, _leaf(key, result[1]), right) if result[0] is SOME else _glued(left, right)


def _pair(node: Value) -> Value:
    return TUPLE, node[_KEY], node[_VALUE]


def _found(node: Value) -> Value:
    return _NOTHING if node is EMPTY else (SOME, _pair(node))


def _searched(node: Value) -> Value:
    return NOT_FOUND if node is EMPTY else (TUPLE, True, node[_KEY], node[_VALUE])


def _value(node: Value) -> Value:
    return _NOTHING if node is EMPTY else (SOME, node[_VALUE])


class Trees:
    """Each public method is a primitive, or an operation that the model names with `exactly`.

    Searching calls `order`, and so costs fuel.
    """

    def __init__(self, machine: "Machine") -> None:
        self._machine, self._call = machine, machine.call_back

    def map_empty(self) -> Value:
        return EMPTY

    def map_size(self, tree: Value) -> int:
        return _size(tree)

    map_cardinal = map_size

    def some_if(self, is_there: bool, value: Value) -> Value:
        return (SOME, value) if is_there else _NOTHING

    def map_hashed_by(self, hash: Value, equal: Value) -> Value:
        return TUPLE, hash, equal

    def map_find(self, order: Value, key: Value, tree: Value) -> Value:
        while tree is not EMPTY and (sign := self._call(order, key, tree[_KEY])) != 0:
            tree = tree[_LEFT if sign < 0 else _RIGHT]
        return _searched(tree)

    def _changed(self, order: Value, key: Value, tree: Value, change: Callable[[Value], Value]) -> Value:
        """`change` gets the subtree that has the key at its root, or is empty, and gives what replaces it."""
        if tree is EMPTY or (sign := self._call(order, key, tree[_KEY])) == 0:
            return change(tree)
        if sign < 0:
            return _balanced(self._changed(order, key, tree[_LEFT], change), tree, tree[_RIGHT])
        return _balanced(tree[_LEFT], tree, self._changed(order, key, tree[_RIGHT], change))

    def _bound(self, key: Value, value: Value, old: Value) -> Value:
        """OCaml keeps the old key if the value is the very same, which only shows if the keys differ."""
        if old is EMPTY:
            return _leaf(key, value)
        if value is old[_VALUE]:
            return old
        keys = difference(key, old[_KEY], False, fuel := self._machine.fuel, total=True)
        if (keys is None or keys.left != keys.right) and identical(value, old[_VALUE], fuel):
            return old
        return _node(old[_LEFT], key, value, old[_RIGHT])

    def map_add(self, order: Value, key: Value, value: Value, tree: Value) -> Value:
        return self._changed(order, key, tree, lambda old: self._bound(key, value, old))

    def map_insert(self, order: Value, key: Value, value: Value, tree: Value) -> Value:
        return self._changed(order, key, tree, lambda old: _leaf(key, value) if old is EMPTY else old)

    def map_remove(self, order: Value, key: Value, tree: Value) -> Value:
        return self._changed(order, key, tree, _without_root)

    def map_update(self, order: Value, key: Value, function: Value, tree: Value) -> Value:
        def change(old: Value) -> Value:
            result = self._call(function, _value(old))
            return self._bound(key, result[1], old) if result[0] is SOME else _without_root(old)

        return self._changed(order, key, tree, change)

    def map_nth(self, order: Value, tree: Value, rank: int) -> Value:
        while rank != (before := _size(tree[_LEFT])):
            tree, rank = (tree[_LEFT], rank) if rank < before else (tree[_RIGHT], rank - before - 1)
        return _pair(tree)

    def map_nth_from_root(self, order: Value, tree: Value, place: int) -> Value:
        while place:
            before = _size(tree[_LEFT])
            tree, place = (tree[_LEFT], place - 1) if place <= before else (tree[_RIGHT], place - before - 1)
        return _pair(tree)

    def map_first(self, order: Value, tree: Value) -> Value:
        return _searched(_end(tree, _LEFT))

    def map_last(self, order: Value, tree: Value) -> Value:
        return _searched(_end(tree, _RIGHT))

    def map_search(self, upwards: bool, holds: Value, tree: Value) -> Value:
        """The first binding, or the last, whose key a monotonic predicate accepts."""
        best = EMPTY
        while tree is not EMPTY:
            accepted = self._call(holds, tree[_KEY])
            best, tree = tree if accepted else best, tree[_LEFT if bool(accepted) == bool(upwards) else _RIGHT]
        return _found(best)

    def map_rank(self, order: Value, key: Value, tree: Value) -> int:
        """How many keys are smaller."""
        rank = 0
        while tree is not EMPTY and (sign := self._call(order, tree[_KEY], key)) != 0:
            tree, rank = (tree[_RIGHT], rank + _size(tree[_LEFT]) + 1) if sign < 0 else (tree[_LEFT], rank)
        return rank if tree is EMPTY else rank + _size(tree[_LEFT])

    def map_pile(self, rank: int, key: Value, value: Value, pile: Value) -> Value:
        return BINDING, pile, key, value, EMPTY, rank, _size(pile) + 1

    def _rebuilt(self, tree: Value, pile: Value, join: _Join) -> Value:
        values = {}
        while pile is not EMPTY:
            values[index(pile[_HEIGHT])], pile = pile[_VALUE], pile[_LEFT]
        self._machine.spend(_size(tree) // _NODES_PER_FUEL)
        return _selected(tree, 0, values, join)

    def map_image(self, tree: Value, pile: Value) -> Value:
        return self._rebuilt(tree, pile, _above)

    def map_part(self, tree: Value, pile: Value) -> Value:
        return self._rebuilt(tree, pile, _joined)

    def map_filtered(self, tree: Value, pile: Value) -> Value:
        return self._rebuilt(tree, pile, _kept)

    def _split(self, order: Value, key: Value, tree: Value) -> tuple[Value, Value, Value]:
        """What is below the key, the subtree with the key at its root or else the empty one, and what is above."""
        if tree is EMPTY:
            return EMPTY, EMPTY, EMPTY
        if (sign := self._call(order, key, tree[_KEY])) == 0:
            return tree[_LEFT], tree, tree[_RIGHT]
        below, here, above = self._split(order, key, tree[_LEFT if sign < 0 else _RIGHT])
        if sign < 0:
            return below, here, _joined(above, tree, tree[_RIGHT])
        return _joined(tree[_LEFT], tree, below), here, above

    def map_split(self, order: Value, key: Value, tree: Value) -> Value:
        below, here, above = self._split(order, key, tree)
        return TUPLE, below, _value(here), above

    def _aligned(self, order: Value, one: Value, other: Value, at_one: bool) -> list[tuple[Value, Value]]:
        """Both trees, cut at the root of either: the lower parts, the middles, and the upper parts."""
        root = one if at_one else other
        cut, own = self._split(order, root[_KEY], other if at_one else one), (root[_LEFT], root, root[_RIGHT])
        return list(zip(own, cut, strict=True) if at_one else zip(cut, own, strict=True))

    def map_merge(self, order: Value, function: Value, one: Value, other: Value) -> Value:
        if one is EMPTY and other is EMPTY:
            return EMPTY
        at_one = _height(one) >= _height(other)
        lower, middle, upper = self._aligned(order, one, other, at_one)
        key, right = (one if at_one else other)[_KEY], self.map_merge(order, function, *upper)
        result = self._call(function, key, *map(_value, middle))
        return _joined_if(self.map_merge(order, function, *lower), key, result, right)

    def map_combine(self, order: Value, function: Value, one: Value, other: Value) -> Value:
        """`Map.union`."""
        if one is EMPTY or other is EMPTY:
            return other if one is EMPTY else one
        root = one if _height(one) >= _height(other) else other
        lower, (first, second), upper = self._aligned(order, one, other, root is one)
        left, right = self.map_combine(order, function, *lower), self.map_combine(order, function, *upper)
        if first is EMPTY or second is EMPTY:
            return _joined(left, root, right)
        return _joined_if(left, root[_KEY], self._call(function, root[_KEY], first[_VALUE], second[_VALUE]), right)

    def map_union(self, order: Value, one: Value, other: Value) -> Value:
        if one is EMPTY or other is EMPTY:
            return other if one is EMPTY else one
        high, low = (one, other) if _height(one) >= _height(other) else (other, one)
        if _height(low) == 1:
            return self.map_insert(order, low[_KEY], UNIT, high)
        lower, _, upper = self._aligned(order, one, other, high is one)
        right = self.map_union(order, *upper)
        return _joined(self.map_union(order, *lower), high, right)

    def _sifted(self, order: Value, one: Value, other: Value, keeps_common: bool) -> Value:
        if one is EMPTY or other is EMPTY:
            return EMPTY if keeps_common else one
        lower, (_, twin), upper = self._aligned(order, one, other, at_one=True)
        right, left = self._sifted(order, *upper, keeps_common), self._sifted(order, *lower, keeps_common)
        return _joined(left, one, right) if (twin is not EMPTY) == keeps_common else _glued(left, right)

    def map_inter(self, order: Value, one: Value, other: Value) -> Value:
        return self._sifted(order, one, other, keeps_common=True)

    def map_diff(self, order: Value, one: Value, other: Value) -> Value:
        return self._sifted(order, one, other, keeps_common=False)

    def map_disjoint(self, order: Value, one: Value, other: Value) -> bool:
        if one is EMPTY or other is EMPTY or one is other:
            return one is EMPTY or other is EMPTY
        lower, (_, twin), upper = self._aligned(order, one, other, at_one=True)
        return twin is EMPTY and self.map_disjoint(order, *lower) and self.map_disjoint(order, *upper)

    def map_subset(self, order: Value, one: Value, other: Value) -> bool:
        if one is EMPTY or other is EMPTY:
            return one is EMPTY
        left, right = one[_LEFT], one[_RIGHT]
        if (sign := self._call(order, one[_KEY], other[_KEY])) == 0:
            return self.map_subset(order, left, other[_LEFT]) and self.map_subset(order, right, other[_RIGHT])
        if sign < 0:
            return self.map_subset(order, _above(left, one, EMPTY), other[_LEFT]) and self.map_subset(
                order, right, other
            )
        return self.map_subset(order, _above(EMPTY, one, right), other[_RIGHT]) and self.map_subset(order, left, other)

    def map_filter_keys(self, order: Value, function: Value, tree: Value) -> Value:
        """`Set.filter_map`."""
        if tree is EMPTY:
            return EMPTY
        left, result = self.map_filter_keys(order, function, tree[_LEFT]), self._call(function, tree[_KEY])
        right = self.map_filter_keys(order, function, tree[_RIGHT])

        def rejoined(left: Value, root: Value, right: Value) -> Value:
            key = root[_KEY]
            is_above = left is EMPTY or self._call(order, _end(left, _RIGHT)[_KEY], key) < 0
            if is_above and (right is EMPTY or self._call(order, key, _end(right, _LEFT)[_KEY]) < 0):
                return _joined(left, root, right)
            return self.map_union(order, left, self.map_insert(order, key, UNIT, right))

        if result[0] is NONE:
            return _glued(left, right, rejoined)
        is_same = result[1] is tree[_KEY] or (hasattr(result[1], "__index__") and result[1] == tree[_KEY])
        if is_same and left is tree[_LEFT] and right is tree[_RIGHT]:
            return tree
        return rejoined(left, _leaf(result[1], UNIT), right)

    def map_of_sorted(self, keys: Value) -> Value:
        items = []
        while len(keys) > 1:
            items.append(keys[1])
            keys = keys[2]
        self._machine.spend(len(items) // _NODES_PER_FUEL)
        return _of_sorted(iter(items), len(items))


def _without_root(tree: Value) -> Value:
    return EMPTY if tree is EMPTY else _glued(tree[_LEFT], tree[_RIGHT], _balanced)


def _selected(tree: Value, first: int, values: dict[int, Value], join: _Join) -> Value:
    """With the `values` by rank, and without the other bindings. `first` is the rank of its first key."""
    if tree is EMPTY:
        return EMPTY
    rank = first + _size(tree[_LEFT])
    left, right = _selected(tree[_LEFT], first, values, join), _selected(tree[_RIGHT], rank + 1, values, join)
    if rank not in values:
        return _glued(left, right)
    return join(left, tree if values[rank] is tree[_VALUE] else _leaf(tree[_KEY], values[rank]), right)


def _of_sorted(keys: Iterator[Value], count: int) -> Value:
    if not count:
        return EMPTY
    left, key = _of_sorted(keys, count // 2), next(keys)
    return _node(left, key, UNIT, _of_sorted(keys, (count - 1) // 2))
