"""Strings with *cells*. A cell is a position and the character there, so the formula stays one over integers.

A loop that checks every character comes to each cell, and its invariant says what it found. The two views differ in
how that carries over to the other characters.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial

from hflz_chc import terms
from hflz_chc.terms import Term, and_, between, eq, implies, num, plus
from hflz_ocaml.encoding.strings import Fact, Strings, nothing_known
from hflz_ocaml.encoding.symbolic import MISSED, Value, as_term, as_tuple, leaves, natural, positive
from hflz_ocaml.encoding.variants import size

_MOST_STRETCHES = 40
_Cell = tuple[Term, Term]


def _stretches(codes: bytes) -> Iterator[tuple[int, int, int]]:
    """The first and the last position of each stretch in which the codes grow by one step, which is 0 or 1."""
    first = 0
    while first < len(codes):
        last, step = first, int(list(codes[first + 1 : first + 2]) == [codes[first] + 1])
        while list(codes[last + 1 : last + 2]) == [codes[last] + step]:
            last += 1
        yield first, last, step
        first = last + 1


def _in_literal(text: bytes, position: Term, code: Term) -> Term:
    """Of a long and irregular text, only which characters it has."""
    if position.op == "const" and 0 <= position.data < len(text):
        return eq(code, num(text[position.data]))
    if len(stretches := list(_stretches(text))) > _MOST_STRETCHES:
        codes = bytes(sorted(set(text)))
        return terms.or_([between(codes[first], code, codes[last]) for first, last, _ in _stretches(codes)])
    return terms.or_(
        [
            and_(
                [
                    between(first, position, last),
                    eq(code, plus(position, text[first] - first) if step else num(text[first])),
                ]
            )
            for first, last, step in stretches
        ]
    )


def _cells(text: Value) -> list[_Cell]:
    parts = [as_term(each) for each in as_tuple(text)[2:]]
    return list(zip(parts[::2], parts[1::2], strict=True))


class _WithCells(Strings, ABC):
    @abstractmethod
    def _from_cells(self, cells: list[_Cell], position: Term, code: Term) -> Term: ...

    def _written(self, text: Value) -> bytes | None:
        """The literal that it evidently is."""
        length, number = map(as_term, as_tuple(text)[:2])
        if length.op != "const" or number.op != "const" or number.data >= len(self._numbers):
            return None
        written = list(self._numbers)[number.data]
        return written if len(written) == length.data else None

    def _fact(self, text: Value) -> Fact:
        written = self._written(text)
        return partial(self._from_cells, _cells(text)) if written is None else partial(_in_literal, written)

    def _position(self, length: Term) -> Term:
        return self._builder.guess(terms.INT, lambda at: implies(positive(length), between(0, at, plus(length, -1))))

    def _new_cells(self, length: Term, fact: Fact) -> list[Term]:
        def cell() -> _Cell:
            at = self._position(length)
            return at, self._builder.guess(
                terms.INT, lambda code: and_([between(0, code, 255), implies(positive(length), fact(at, code))])
            )

        return [part for _ in range(self.parts // 2 - 1) for part in cell()]

    def made(self, length: Term, fact: Fact = nothing_known) -> Value:
        return length, self._builder.guess(terms.INT), *self._new_cells(length, fact)

    def read_from(self, length: Term, read: Callable[[Term], Value]) -> Value:
        builder = self._builder
        positions = [self._position(length) for _ in range(self.parts // 2 - 1)]
        codes = builder.branch(
            positive(length),
            lambda: tuple(map(read, positions)),
            lambda: (num(0),) * len(positions),
            lambda: builder.unknown((terms.INT,) * len(positions), "c"),
        )
        cells = zip(positions, as_tuple(codes), strict=True)
        return length, builder.guess(terms.INT), *[part for cell in cells for part in cell]

    def character(self, text: Value, position: Term) -> Term:
        builder, fact = self._builder, self._fact(text)
        if not builder.known(key := ("character", *leaves(text), position)):
            builder.learn(key, [builder.guess(terms.INT, lambda c: and_([between(0, c, 255), fact(position, c)]))])
        code: Term = builder.known(key)[0]
        return code

    def note_search(self, text: Value, start: Term, code: Term, found: Term) -> None:
        """The same search has the same result, and that of a literal is known."""
        builder, written = self._builder, self._written(text)
        builder.learn(key := ("search", *leaves(text)[:2], start, code), [found])
        facts = [eq(found, builder.known(key)[0]), terms.ge(found, start)]
        if written is not None and len(stretches := list(_stretches(written))) <= _MOST_STRETCHES:
            facts.append(implies(terms.lt(found, size(text)), _in_literal(written, found, code)))
            for first, last, step in stretches:
                at = plus(code, first - written[first]) if step else num(last)
                is_there = and_([between(written[first], code, written[last]), terms.le(start, at)])
                facts.append(implies(is_there, terms.le(found, at)))
        builder.current.assume(and_(facts))


class Extremes(_WithCells):
    """The cells are those of the least and of the greatest character. So all others lie between them."""

    parts = 6

    def _from_cells(self, cells: list[_Cell], position: Term, code: Term) -> Term:
        own = [implies(eq(position, at), eq(code, there)) for at, there in cells]
        return and_([between(cells[0][1], code, cells[1][1]), *own])

    def literal(self, text: bytes) -> Value:
        codes = [min(text, default=0), max(text, default=0)]
        return *as_tuple(super().literal(text)), *[num(part) for code in codes for part in (text.find(code), code)]

    def part(self, whole: Value, start: Term, length: Term) -> Value:
        return self.made(length, lambda at, code: self._fact(whole)(terms.add([start, at]), code))

    def joined(self, left: Value, right: Value) -> Value:
        def fact(at: Term, code: Term) -> Term:
            in_right = self._fact(right)(terms.sub(at, size(left)), code)
            return terms.ite(terms.lt(at, size(left)), self._fact(left)(at, code), in_right)

        return self.made(terms.add([size(left), size(right)]), fact)


class Focus(_WithCells):
    """A string has one cell, at any position. A failure counts only if the last read was of a cell.

    That loses no failing run. Its last read is of one position of one string, which was cut and joined from one
    position of a string that was made in another way. Where that string is made, the formula allows its cell to be
    just there. The state `MISSED` says that the last read was not of a cell.
    """

    parts = 4

    def _from_cells(self, cells: list[_Cell], position: Term, code: Term) -> Term:
        return implies(eq(position, cells[0][0]), eq(code, cells[0][1]))

    def literal(self, text: bytes) -> Value:
        return *as_tuple(super().literal(text)), *self._new_cells(num(len(text)), partial(_in_literal, text))

    def part(self, whole: Value, start: Term, length: Term) -> Value:
        ((at, code),) = _cells(whole)
        return length, self._builder.guess(terms.INT), terms.sub(at, start), code

    def joined(self, left: Value, right: Value) -> Value:
        ((first, code),), ((second, other),), builder = _cells(left), _cells(right), self._builder
        length, number = terms.add([size(left), size(right)]), builder.guess(terms.INT)
        in_left, shifted = builder.guess(terms.BOOL), terms.add([second, size(left)])
        is_inside = terms.ite(in_left, terms.lt(first, size(left)), natural(second))
        at = terms.ite(is_inside, terms.ite(in_left, first, shifted), num(-1))
        return length, number, at, terms.ite(in_left, code, other)

    def get(self, text: Value, position: Term) -> Term:
        if self._written(text) is None:
            self._builder.write(MISSED, terms.not_(eq(position, _cells(text)[0][0])))
        return self.character(text, position)
