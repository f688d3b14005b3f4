"""`Hashtbl.hash`, which is 32-bit MurmurHash3 over the first few parts of a value, taken breadth first."""

from operator import index

from hflz_ocaml.ir.numbers import Fixed
from hflz_ocaml.ir.predefined import CONS, NIL, NONE, SOME
from hflz_ocaml.running.values import STRING, TUPLE, Value

_WORD = (1 << 32) - 1
_MOST_LEAVES, _MOST_PARTS, _LONGEST_STRING = 10, 100, 1 << 24


def structural_hash(root: Value) -> int | None:
    """`None` where it depends on how a declared type, an array or a function is laid out."""
    state, leaves, parts = 0, 0, [root]
    for part in parts:
        if leaves == _MOST_LEAVES:
            break
        if hasattr(part, "__index__") and not isinstance(part, Fixed):
            state = _with_integer(state, index(part))
        elif type(part) is not tuple or part[0] not in (STRING, TUPLE, CONS, NIL, SOME, NONE):
            return None
        elif part[0] is STRING:
            state = _with_string(state, bytes(map(index, part[1:])))
        elif len(part) == 1:
            state = _with_integer(state, 0)
        else:
            state = _mixed(state, (len(part) - 1) << 10)
            parts += part[1 : 1 + _MOST_PARTS - len(parts)]
            continue
        leaves += 1
    for shift, factor in (16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1):
        state = (state ^ state >> shift) * factor & _WORD
    return state & _WORD >> 2


def _with_integer(state: int, value: int) -> int:
    tagged = 2 * value + 1
    return _mixed(state, (tagged >> 32 ^ tagged >> 63 ^ tagged) & _WORD)


def _with_string(state: int, text: bytes) -> int:
    for start in range(0, min(len(text), _LONGEST_STRING), 4):
        state = _mixed(state, int.from_bytes(text[start : start + 4], "little"))
    return state ^ len(text) & _WORD


def _mixed(state: int, word: int) -> int:
    word = _rotated(word * 0xCC9E2D51 & _WORD, 15) * 0x1B873593 & _WORD
    return (_rotated(state ^ word, 13) * 5 + 0xE6546B64) & _WORD


def _rotated(word: int, by: int) -> int:
    return (word << by | word >> 32 - by) & _WORD
