"""`Hashtbl.hash`, which is 32-bit MurmurHash3 over the first few parts of a value, taken breadth first."""

import struct
from operator import index
from typing import NamedTuple

from hflz_ocaml.ir.maps import NO_BINDING
from hflz_ocaml.ir.numbers import Fixed, Int64
from hflz_ocaml.running.values import ARRAY, BYTES, STRING, TUPLE, Closure, OutOfFuel, Rough, Value, is_block

_WORD = (1 << 32) - 1
_LONGEST_QUEUE, _LONGEST_STRING = 256, 1 << 24
_NAN = 0x7FF0_0000_0000_0001


class Hash(NamedTuple):
    """Equal values get the same `number`. Unless it `is_real`, OCaml's may be another."""

    number: int
    is_real: bool


def structural_hash(root: Value, seed: int = 0, most_leaves: int = 10, most_parts: int = 100) -> Hash:
    state, leaves, parts, is_real = seed & _WORD, 0, [root], True
    most_parts = most_parts if 0 <= most_parts <= _LONGEST_QUEUE else _LONGEST_QUEUE
    for part in parts:
        if leaves >= most_leaves:
            break
        if isinstance(part, Closure):
            is_real = False
        elif not is_block(part):
            state = _with_number(state, part)
        elif part[0].original in (STRING, BYTES):
            state = _with_string(state, bytes(map(index, part[1:])))
        elif len(part) == 1 and part[0] is not ARRAY:
            state, is_real = _with_integer(state, part[0].original.tag), is_real and _has_plain_layout(part)
        else:
            constants = sum(not each.fields for each in part[0].declaration.constructors)
            state = _mixed(state, (len(part) - 1) << 10 | (part[0].original.tag - constants) & 255)
            parts += part[1 : 1 + max(most_parts - len(parts), 0)]
            is_real &= _has_plain_layout(part)
            continue
        leaves += 1
    for shift, factor in (16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1):
        state = (state ^ state >> shift) * factor & _WORD
    return Hash(state & _WORD >> 2, is_real)


def _has_plain_layout(block: Value) -> bool:
    """Not so for what may be unboxed or flat, nor for exceptions, polymorphic variants and the library's types."""
    head, declaration = block[0], block[0].declaration
    if head in (TUPLE, NO_BINDING):
        return True
    if (
        len(block) > 1
        and (head is ARRAY or not head.name)
        and all(isinstance(part, float | Rough) for part in block[1:])
    ):
        return False
    may_be_unboxed = len(declaration.constructors) == len(head.fields) == 1 and not head.is_mutable
    is_inline, is_library = "." in declaration.name, declaration.hidden and declaration.at is None
    is_declared = head in declaration.constructors and not head.name.startswith("`")
    return head is ARRAY or (is_declared and not (may_be_unboxed or is_inline or is_library))


def _with_number(state: int, number: Value) -> int:
    if isinstance(number, float):
        bits = _NAN if number != number else struct.unpack("<Q", struct.pack("<d", number or 0.0))[0]
        return _mixed(_mixed(state, bits & _WORD), bits >> 32)
    if (path := getattr(number, "path", None)) and path.has_fixed:
        raise OutOfFuel
    if isinstance(number, Int64):
        return _mixed(state, (number >> 32 ^ number) & _WORD)
    return _with_word(state, number) if isinstance(number, Fixed) else _with_integer(state, index(number))


def _with_integer(state: int, value: int) -> int:
    return _with_word(state, 2 * value + 1)


def _with_word(state: int, word: int) -> int:
    return _mixed(state, (word >> 32 ^ word >> 63 ^ word) & _WORD)


def _with_string(state: int, text: bytes) -> int:
    for start in range(0, min(len(text), _LONGEST_STRING), 4):
        state = _mixed(state, int.from_bytes(text[start : start + 4], "little"))
    return state ^ len(text) & _WORD


def _mixed(state: int, word: int) -> int:
    word = _rotated(word * 0xCC9E2D51 & _WORD, 15) * 0x1B873593 & _WORD
    return (_rotated(state ^ word, 13) * 5 + 0xE6546B64) & _WORD


def _rotated(word: int, by: int) -> int:
    return (word << by | word >> 32 - by) & _WORD
