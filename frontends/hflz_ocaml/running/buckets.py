"""Hash tables in a run. Their buckets and cells are OCaml's, even where a traversal changes the table.

Hashing a symbolic key fixes its value. So a small table with the generic hash keeps all its cells in one chain, the
newest first, until their order could show. Spreading that chain gives the real buckets.
"""

from collections.abc import Iterator
from operator import index
from typing import TYPE_CHECKING

from hflz_ocaml.ir.predefined import CONS, NIL, NONE, SOME
from hflz_ocaml.ir.types import Constructor, Declaration
from hflz_ocaml.running.hashing import structural_hash
from hflz_ocaml.running.trees import NOT_FOUND
from hflz_ocaml.running.values import ARRAY, STRING, TUPLE, UNIT, Mutable, OutOfFuel, Value, is_block

if TYPE_CHECKING:
    from hflz_ocaml.running.machine import Machine

_DECLARATION = Declaration("t", prefix="Hashtbl.")
_DECLARATION.hidden = True
_TABLE, _CELL = Constructor("table", _DECLARATION), Constructor("cell", _DECLARATION)
_SIZE, _BUCKETS, _REQUESTED, _IS_GENERIC, _IS_TRAVERSED, _HAS_REAL_ORDER = range(1, 7)
_KEY, _VALUE, _NEXT = range(1, 4)
_HASH, _EQUAL = range(1, 3)
_END = UNIT

_FEWEST_BUCKETS, _LONGEST_CHAIN, _CELLS_PER_FUEL = 16, 12, 4


def _chain(cell: Value) -> Iterator[Value]:
    """As in OCaml, a link is read before the cell is handed out."""
    while cell is not _END:
        here, cell = cell, cell[_NEXT]
        yield here


def _first_count(table: Value) -> int:
    count = _FEWEST_BUCKETS
    while count < table[_REQUESTED]:
        count *= 2
    return count


def _is_one_chain(table: Value) -> bool:
    return len(table[_BUCKETS]) == 2


def _is_immutable(key: Value) -> bool:
    parts = [key]
    for part in parts:
        if isinstance(part, Mutable):
            return False
        parts += part[1:] if is_block(part) and part[0] is not STRING else ()
    return True


class Buckets:
    """Each public method is an operation that the model names with `exactly`. A generic table calls nothing."""

    def __init__(self, machine: "Machine") -> None:
        self._machine, self._call = machine, machine.call_back

    def _write(self, block: Value, position: int, value: Value) -> None:
        block[position] = value
        self._machine.effects += 1

    def _empty(self, count: int) -> Value:
        self._machine.spend(count // _CELLS_PER_FUEL)
        return Mutable([ARRAY, *[_END] * count])

    def table_randomize(self) -> Value:
        self._machine.randomizes_tables = True
        self._machine.effects += 1
        return UNIT

    def table_is_randomized(self) -> bool:
        return self._machine.randomizes_tables

    def _is_random(self, option: Value) -> bool:
        return bool(option[1]) if option[0] is SOME else self._machine.randomizes_tables

    def table_create(self, is_generic: bool, random: Value, size: int) -> Value:
        """No run knows a random seed."""
        if (is_random := self._is_random(random)) and not is_generic:
            raise OutOfFuel
        table = Mutable([_TABLE, 0, self._empty(1), size, is_generic, False, not is_random])
        if not is_generic:
            table[_BUCKETS] = self._empty(_first_count(table))
        return table

    def table_length(self, table: Value) -> Value:
        return table[_SIZE]

    def table_clear(self, table: Value) -> Value:
        if table[_SIZE] > 0:
            table[_BUCKETS][:] = self._empty(len(table[_BUCKETS]) - 1)
            self._write(table, _SIZE, 0)
        return UNIT

    def table_reset(self, table: Value) -> Value:
        if not _is_one_chain(table) and len(table[_BUCKETS]) - 1 != _first_count(table):
            self._write(table, _BUCKETS, self._empty(_first_count(table)))
            self._write(table, _SIZE, 0)
        return self.table_clear(table)

    def table_copy(self, table: Value) -> Value:
        copy = Mutable(table)
        copy[_BUCKETS] = buckets = self._empty(len(table[_BUCKETS]) - 1)
        for position, first in enumerate(table[_BUCKETS][1:], 1):
            for cell in reversed(list(_chain(first))):
                buckets[position] = Mutable([*cell[:_NEXT], buckets[position]])
        self._machine.spend(max(table[_SIZE], 0) // _CELLS_PER_FUEL)
        return copy

    def table_rebuild(self, random: Value, table: Value) -> Value:
        copy = self.table_copy(self._spread(table))
        self._redistribute(UNIT, copy, len(copy[_BUCKETS]) - 1)
        copy[_HAS_REAL_ORDER] &= not self._is_random(random)
        return copy

    def _hashed(self, keys: Value, table: Value, key: Value) -> int:
        if not table[_IS_GENERIC]:
            count = len(table[_BUCKETS]) - 1  # OCaml reads this first.
            return index(self._call(keys[_HASH], 0, key) % count) + 1
        self._machine.spend(1)
        number, is_real = structural_hash(key)
        if not (is_real and table[_HAS_REAL_ORDER]) and not _is_immutable(key):
            raise OutOfFuel  # Whether a changed key is still found depends on the real buckets.
        table[_HAS_REAL_ORDER] &= is_real
        return number % (len(table[_BUCKETS]) - 1) + 1

    def _position(self, keys: Value, table: Value, key: Value) -> int:
        if _is_one_chain(table) and _is_immutable(key):
            return 1
        return self._hashed(keys, self._spread(table), key)

    def _spread(self, table: Value) -> Value:
        if _is_one_chain(table):
            self._redistribute(UNIT, table, _first_count(table))
        return table

    def _redistribute(self, keys: Value, table: Value, count: int) -> None:
        """The cells keep their order. During a traversal they are copied, so that it goes on among the old ones."""
        old, new, last = table[_BUCKETS], self._empty(count), dict[int, Value]()
        copies = table[_IS_TRAVERSED]
        self._write(table, _BUCKETS, new)
        for first in old[1:]:
            for cell in _chain(first):
                moved = Mutable([*cell[:_NEXT], _END]) if copies else cell
                position = self._hashed(keys, table, cell[_KEY])
                self._write(*((last[position], _NEXT) if position in last else (new, position)), moved)
                last[position] = moved
        for cell in last.values():
            cell[_NEXT] = _END

    def _are_equal(self, keys: Value, table: Value, left: Value, right: Value) -> bool:
        if not table[_IS_GENERIC]:
            return bool(self._call(keys[_EQUAL], left, right))
        self._machine.spend(1)
        return self._machine.compare("compares_equal", left, right)

    def _insert(self, keys: Value, table: Value, position: int, key: Value, value: Value, rest: Value) -> Value:
        self._write(table[_BUCKETS], position, Mutable([_CELL, key, value, rest]))
        table[_SIZE] += 1
        if table[_SIZE] > _LONGEST_CHAIN:
            self._spread(table)
        if not _is_one_chain(table) and table[_SIZE] > 2 * (count := len(table[_BUCKETS]) - 1):
            self._redistribute(keys, table, 2 * count)
        return UNIT

    def table_add(self, keys: Value, table: Value, key: Value, value: Value) -> Value:
        position = self._position(keys, table, key)
        return self._insert(keys, table, position, key, value, table[_BUCKETS][position])

    def _bucket(self, keys: Value, table: Value, key: Value) -> tuple[int, Value]:
        position = self._position(keys, table, key)
        return position, table[_BUCKETS][position]

    def table_replace(self, keys: Value, table: Value, key: Value, value: Value) -> Value:
        position, first = self._bucket(keys, table, key)
        for cell in _chain(first):
            if self._are_equal(keys, table, cell[_KEY], key):
                cell[_KEY] = key
                self._write(cell, _VALUE, value)
                return UNIT
        return self._insert(keys, table, position, key, value, first)

    def table_remove(self, keys: Value, table: Value, key: Value) -> Value:
        (position, first), previous = self._bucket(keys, table, key), None
        for cell in _chain(first):
            if self._are_equal(keys, table, cell[_KEY], key):
                table[_SIZE] -= 1
                self._link(table, position, previous, cell[_NEXT])
                break
            previous = cell
        return UNIT

    def _link(self, table: Value, position: int, previous: Value, cell: Value) -> None:
        if previous is None and position >= len(table[_BUCKETS]):
            raise OutOfFuel  # A callback has reset the table.
        self._write(*((table[_BUCKETS], position) if previous is None else (previous, _NEXT)), cell)

    def table_mem(self, keys: Value, table: Value, key: Value) -> bool:
        cells = _chain(self._bucket(keys, table, key)[1])
        return any(self._are_equal(keys, table, cell[_KEY], key) for cell in cells)

    def table_find(self, keys: Value, table: Value, key: Value) -> Value:
        for cell in _chain(self._bucket(keys, table, key)[1]):
            if self._are_equal(keys, table, key, cell[_KEY]):
                return TUPLE, True, cell[_KEY], cell[_VALUE]
        return NOT_FOUND

    def table_find_all(self, keys: Value, table: Value, key: Value) -> Value:
        cells = _chain(self._bucket(keys, table, key)[1])
        found: Value = (NIL,)
        for cell in [cell for cell in cells if self._are_equal(keys, table, cell[_KEY], key)][::-1]:
            found = CONS, cell[_VALUE], found
        return found

    def _in_order(self, table: Value) -> Value:
        """The buckets, for a caller that can see their order."""
        if not self._spread(table)[_HAS_REAL_ORDER]:
            raise OutOfFuel
        return table[_BUCKETS]

    def table_start(self, table: Value) -> Value:
        """A cursor: the buckets, the position of the one in hand, and what is left of it."""
        return TUPLE, self._in_order(table), 0, _END

    def table_next(self, cursor: Value) -> Value:
        """The next key and value, and the cursor after them."""
        _, buckets, position, cell = cursor
        while cell is _END and position + 1 < len(buckets):
            position += 1
            cell = buckets[position]
        self._machine.spend((position - cursor[2]) // _CELLS_PER_FUEL)
        if cell is _END:
            return (NONE,)
        return SOME, (TUPLE, cell[_KEY], cell[_VALUE], (TUPLE, buckets, position, cell[_NEXT]))

    def table_mark(self, table: Value, is_traversed: bool) -> Value:
        """Returns the mark that it had."""
        before, table[_IS_TRAVERSED] = table[_IS_TRAVERSED], is_traversed
        return before

    def table_filter(self, function: Value, table: Value) -> Value:
        count, before = len(self._in_order(table)), self.table_mark(table, True)
        self._machine.spend(count // _CELLS_PER_FUEL)
        try:
            for position in range(1, count):
                if position >= len(table[_BUCKETS]):
                    raise OutOfFuel
                previous = None
                for cell in _chain(table[_BUCKETS][position]):
                    if (result := self._call(function, cell[_KEY], cell[_VALUE]))[0] is NONE:
                        self._write(table, _SIZE, table[_SIZE] - 1)
                    else:
                        self._link(table, position, previous, cell)
                        cell[_VALUE], previous = result[1], cell
                self._link(table, position, previous, _END)
        finally:
            self.table_mark(table, before)
        return UNIT

    def table_histogram(self, table: Value) -> Value:
        """The number of buckets, and how many have each length."""
        lengths = [len(list(_chain(first))) for first in self._in_order(table)[1:]]
        self._machine.spend(len(lengths) // _CELLS_PER_FUEL)
        return TUPLE, len(lengths), Mutable([ARRAY, *map(lengths.count, range(max(lengths) + 1))])
