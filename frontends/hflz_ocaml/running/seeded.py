"""The numbers that `Random` gives after a seed: a lagged Fibonacci generator in OCaml 4, and LXM in OCaml 5."""

from collections.abc import Iterator, Sequence
from hashlib import md5
from itertools import count
from struct import pack, unpack

_BITS = (1 << 30) - 1
_WORD = (1 << 64) - 1


def _digest(data: bytes) -> bytes:
    return md5(data, usedforsecurity=False).digest()


def _lagged_fibonacci(seeds: Sequence[int]) -> Iterator[int]:
    table, chain, seeds = list(range(55)), b"x", seeds or [0]
    for i in range(55 + max(55, len(seeds))):
        chain = _digest(b"%b%d" % (chain, seeds[i % len(seeds)]))
        table[i % 55] = (table[i % 55] ^ int.from_bytes(chain[:4], "little")) & _BITS
    for i in count(1):
        old = table[i % 55]
        table[i % 55] = (table[(i + 24) % 55] + (old ^ old >> 25)) & _BITS
        yield table[i % 55]


def _rotated(word: int, places: int) -> int:
    return (word << places | word >> 64 - places) & _WORD


def _lxm(seeds: Sequence[int]) -> Iterator[int]:
    """L64X128 of Steele and Vigna: a linear congruence and a xoroshiro generator, whose sum is mixed."""
    data = b"".join([pack("<Q", seed & _WORD) for seed in seeds])
    increment, linear, low, high = unpack("<4Q", _digest(data + b"\1") + _digest(data + b"\2"))
    increment, low, high = increment | 1, low or 1, high or 2
    while True:
        mixed = (linear + low) & _WORD
        for _ in range(2):
            mixed = (mixed ^ mixed >> 32) * 0xDABA0B6EB09322E3 & _WORD
        yield mixed ^ mixed >> 32
        linear = (linear * 0xD1342543DE82EF95 + increment) & _WORD
        high ^= low
        low, high = _rotated(low, 24) ^ high ^ (high << 16 & _WORD), _rotated(high, 37)


class Seeded:
    """Two that have the same `state` give the same numbers from then on."""

    def __init__(self, is_ocaml_5: bool, seeds: Sequence[int]) -> None:
        self._is_ocaml_5, self._seeds, self._taken = is_ocaml_5, tuple(seeds), 0
        self._words = _lxm(seeds) if is_ocaml_5 else _lagged_fibonacci(seeds)

    @property
    def state(self) -> tuple[tuple[int, ...], int]:
        return self._seeds, self._taken

    def copy(self) -> "Seeded":
        twin = Seeded(self._is_ocaml_5, self._seeds)
        for _ in range(self._taken):
            twin._next()
        return twin

    def _next(self) -> int:
        self._taken += 1
        return next(self._words)

    def boolean(self) -> bool:
        return self._next() >> 63 == 1 if self._is_ocaml_5 else self._next() % 2 == 0

    def below(self, bound: int) -> int:
        """For a bound of at most 2^30. A number in the last, incomplete round of the bound is drawn again."""
        while True:
            rounds, value = divmod(self._next() & _BITS, bound)
            if (rounds + 1) * bound <= _BITS + 1:
                return value
