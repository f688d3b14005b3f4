"""Print values as OCaml text, in printable ASCII apart from the user's own names."""

import re
from collections.abc import Iterator, Sequence

from hflz_ocaml.ir.numbers import Fixed
from hflz_ocaml.ir.predefined import CONS, FORMAT_RECORD, NIL
from hflz_ocaml.ir.types import Constructor
from hflz_ocaml.running.texts import quoted
from hflz_ocaml.running.values import (
    ARRAY,
    BYTES,
    STRING,
    TUPLE,
    UNKNOWN,
    Char,
    Closure,
    Mutable,
    Rough,
    Uchar,
    Unknown,
    Value,
    is_block,
)

_UNLIMITED = 1 << 60


class Printer:
    """Prints `room` parts of values, and `...` for the rest. If `qualified`, names have their module's path."""

    def __init__(self, room: int = _UNLIMITED, qualified: bool = True) -> None:
        self._room, self._qualified = room, qualified
        self._names: dict[int, str] = {}
        self._open: set[int] = set()

    def share(self, values: Sequence[Value], stem: str) -> str:
        """A `let ... in ` for the mutable parts that occur twice, which from now on are printed by name."""
        seen, shared, pending = set(), {}, list(values)[::-1]
        while pending:
            if is_block(value := pending.pop()) and len(value) > 1:
                block = _identity(value)
                if id(block) in seen and isinstance(block, Mutable):
                    shared[id(block)] = value
                else:
                    seen.add(id(block))
                    pending += block[:0:-1]
        self._names = {key: f"{stem}{number}" for number, key in enumerate(shared, 1)}
        bindings = [f"{self._names[key]} = {self._block(value)[0]}" for key, value in shared.items()]
        nested = len(shared) > 1 or any(
            name in text.partition("=")[2] for name in self._names.values() for text in bindings
        )
        return f"let {'rec ' if nested else ''}{' and '.join(bindings)} in " if shared else ""

    def show(self, value: Value, as_argument: bool = False) -> str:
        self._room -= 1
        if isinstance(value, str):  # It is already written.
            return value
        if isinstance(value, Closure):
            return "<fun>"
        if isinstance(value, Char):
            return quoted(bytes([value]), "'")
        if (number := _number(value)) is not None:
            return f"({number})" if as_argument and (number[0] == "-" or " " in number) else number
        if not is_block(value):
            if self._room < _UNLIMITED // 2 and value.bit_length() > 256:
                return f"<{value.bit_length()} bits>"
            return f"({value})" if as_argument and value < 0 else str(value).lower()
        if not _is_inline(value[0]) and (name := self._names.get(id(_identity(value)))):
            return name
        if id(value) in self._open:
            return "<cycle>"
        self._open.add(id(value))
        text, is_applied = self._block(value)
        self._open.remove(id(value))
        return f"({text})" if as_argument and is_applied else text

    def _block(self, value: Value) -> tuple[str, bool]:
        """The text, and whether it is a constructor with arguments."""
        head = value[0]
        if head.declaration.is_stand_in and head.prefix in ("Format.", "Scanf.Scanning."):
            return "<abstr>", False
        if head is FORMAT_RECORD:
            return self._block(value[1])
        if head.original in (STRING, BYTES):
            length = 4 * max(self._room, 4)
            shown = bytes([ord("?") if each is UNKNOWN else each for each in value[1 : length + 1]])
            text = quoted(shown, '"') + ("..." if len(value) > length + 1 else "")
            return (text, False) if head is STRING else (f"Bytes.of_string {text}", True)
        if head is CONS or head is NIL:
            return f"[{'; '.join(self._items(_elements(value)))}]", False
        fields = value[1 + head.local :]
        if head is ARRAY:
            return f"[|{'; '.join(self._items(iter(fields)))}|]", False
        name = head.prefix * self._qualified + head.name
        if head is not TUPLE and head.name and len(fields) < 2:
            return " ".join([name, *self._items(iter(fields), as_argument=True)]), bool(fields)
        items = self._items(iter(fields))
        if head.name:
            return ("" if head is TUPLE else f"{name} ") + f"({', '.join(items)})", head is not TUPLE
        pairs = [f"{field.name} = {item}" for field, item in zip(head.fields, items, strict=False)]
        return f"{{{'' if _is_inline(head) else name}{'; '.join(pairs)}}}", False

    def _items(self, values: Iterator[Value], as_argument: bool = False) -> list[str]:
        items: list[str] = []
        for value in values:
            if self._room <= 0:
                return [*items, "..."]
            items.append(self.show(value, as_argument))
        return items


def _number(value: Value) -> str | None:
    """Unless it is an `int` or no number at all."""
    if isinstance(value, float):
        return {"inf": "infinity", "-inf": "neg_infinity"}.get(text := repr(value), re.sub(r"\.0$", ".", text))
    if isinstance(value, Fixed):
        return f"{value}{value.suffix}"
    if isinstance(value, Uchar):
        return f"Uchar.of_int 0x{value:X}"
    return f"<about {value.low:.12g}>" if isinstance(value, Rough) else "?" if isinstance(value, Unknown) else None


def _elements(cell: Value) -> Iterator[Value]:
    while cell[0] is CONS:
        yield cell[1]
        cell = cell[2]


def _is_inline(record: Constructor) -> bool:
    """The record of `C of {...}` in the type `t` is called `t.C`."""
    return "." in record.declaration.name


def _identity(block: Value) -> Value:
    """An inline record cannot be named without its constructor."""
    inner = block[-1]
    return inner if isinstance(inner, Mutable) and _is_inline(inner[0]) else block


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else "?" for c in text)
