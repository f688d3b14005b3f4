"""The meaning in a run of the primitives on `bytes`. Keep to NOTE(symbolic).

A string that is made of a byte sequence without copying, or the other way round, is a copy here. The sequence becomes
`SHARED_BYTES`, and a run that writes to it gives up.
"""

from collections.abc import Callable, Sequence
from operator import index
from typing import TYPE_CHECKING

from hflz_ocaml.running.values import BYTES, SHARED_BYTES, STRING, UNIT, UNKNOWN, Mutable, OutOfFuel, Value

if TYPE_CHECKING:
    from hflz_ocaml.running.machine import Machine


def operation(machine: "Machine", name: str) -> Callable[..., Value]:
    """Of the primitive `bytes_NAME`."""

    def make(length: int, char: Value) -> Value:
        return Mutable(machine.block(BYTES, [char], index(length)))

    def write(target: Value, start: int, chars: Sequence[Value]) -> Value:
        if chars and target[0] is SHARED_BYTES:
            raise OutOfFuel
        start = index(start) + 1
        target[start : start + len(chars)] = chars
        machine.effects += 1
        return UNIT

    def store(target: Value, position: int, char: Value) -> Value:
        machine.get(target, position)
        return write(target, position, [char])

    def blit(source: Value, start: int, target: Value, position: int, count: int) -> Value:
        return write(target, position, machine.block(BYTES, source[start + 1 : start + count + 1])[1:])

    def share(sequence: Value) -> Value:
        sequence[0] = SHARED_BYTES
        return UNIT

    table: dict[str, Callable[..., Value]] = {
        "create": lambda length: make(length, UNKNOWN),
        "make": make,
        "length": lambda sequence: len(sequence) - 1,
        **dict.fromkeys(["get", "get_unchecked"], machine.get),
        **dict.fromkeys(["set", "set_unchecked"], store),
        "fill": lambda target, start, count, char: write(target, start, make(count, char)[1:]),
        **dict.fromkeys(["blit", "blit_string"], blit),
        "sub_string": lambda source, start, count: machine.block(STRING, source[start + 1 : start + count + 1]),
        "peek": lambda sequence: sequence,
        "share": share,
    }
    return table[name]
