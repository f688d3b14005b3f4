"""Makes a witness easy to read: few steps, small numbers, short texts of plain characters."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from hflz_ocaml.audit.verdicts.sites import Site
from hflz_ocaml.audit.witnesses.checker import programs
from hflz_ocaml.audit.witnesses.checker.programs import (
    HUGE,
    Items,
    Program,
    Result,
    Scalar,
    Step,
    Term,
    Text,
    function_of,
    results_in,
)
from hflz_ocaml.audit.witnesses.search.catalogue import Catalogue, Leaf
from hflz_ocaml.audit.witnesses.search.editing import connected, pruned, replaced
from hflz_ocaml.audit.witnesses.search.literals import fitted
from hflz_ocaml.audit.witnesses.search.mutation import redirected
from hflz_ocaml.audit.witnesses.search.trials import Trials
from hflz_ocaml.ir.primitives import MAX_INT, MIN_INT

_Item = TypeVar("_Item")
_WORK_PER_CANDIDATE, _LONGEST_POLISHED = 15, 24
_PLAINEST = b"a0\0"


class Shrinker:
    """It stops when it has done about `work`. Each step gets `fuel`."""

    def __init__(
        self, catalogue: Catalogue, trials: Trials, program: Program, site: Site, fuel: int, work: int
    ) -> None:
        self._catalogue, self._trials, self._site, self._fuel = catalogue, trials, site, fuel
        self._program, self._function = list(program), function_of(program, program[-1])
        self._last, self._limit = program[-1].number, trials.work + work
        self._extra = work

    def shrunk(self) -> Program:
        self._takes(self._program)
        if len(self._program) > 2 and len(own := connected(self._program)) < len(self._program):
            self._takes(own)
        for _ in range(3):
            self._drop_steps()
            self._cut_long_texts()
            if not self._simplify_terms() or len(self._program) == 1:
                break
        return self._program

    def _takes(self, candidate: Program) -> bool:
        """If it still fails at the site. It is cut after the first step that does."""
        trials, done = self._trials, list[Step]()
        candidate = pruned(trials.interface, candidate)
        if trials.work > self._limit or not candidate or candidate[-1].number != self._last:
            return False
        trials.work += _WORK_PER_CANDIDATE
        trials.begin()
        for step in candidate:
            if (trial := trials.attempt(step, self._fuel)) is None:
                return False
            done.append(step)
            if trial.site == self._site and function_of(done, step) == self._function:
                failed = [each.number for each in done if each.number not in trials.results]
                if pruned(trials.interface, done, failed) != done:
                    return False
                self._program, self._last = done, step.number
                return True
            if not trial.has_ended:
                break
        return False

    def _drop_steps(self) -> None:
        size = max(len(self._program) // 2, 1)
        while size:
            end = len(self._program) - 1
            while end > 0 and self._trials.work <= self._limit:
                start = max(end - size, 0)
                if not any(self._takes(each) for each in self._without(start, end)):
                    end = start
                else:
                    end = min(start, len(self._program) - 1)
            size //= 2

    def _without(self, start: int, end: int) -> Iterator[Program]:
        """What used a result of those steps may take an earlier one of its type."""
        before, dropped, after = self._program[:start], self._program[start:end], self._program[end:]
        numbers, catalogue = {step.number for step in dropped}, self._catalogue
        needed = [result for step in after for result in results_in(step) if result.number in numbers]
        yield [*before, *after]
        if len(set(needed)) == 1:
            offered = [
                (Result(step.number, path), type)
                for step in (*before, *dropped)
                for path, type in catalogue.parts(catalogue.result(step))
            ]
            own = dict(offered).get(needed[0])
            for result in [each for each, type in offered if type is own and each.number not in numbers][:-4:-1]:
                yield [*before, *redirected(after, needed[0], result)]

    def _cut_long_texts(self) -> None:
        """By bisection. The least length tells the reader where the limit is, so the first text gets extra work."""
        for leaf in self._catalogue.leaves(self._program):
            if isinstance(leaf.term, Text) and len(leaf.term.data) > _LONGEST_POLISHED:
                (kind, data), program = leaf.term, self._program
                self._limit, self._extra = self._limit + self._extra, 0
                too_short, enough = -1, len(data)
                while too_short + 1 < enough:
                    middle = (too_short + enough) // 2
                    fails = self._takes(replaced(program, leaf, Text(kind, data[:middle])))
                    too_short, enough = (too_short, middle) if fails else (middle, enough)
                if len(self._program) != len(program):
                    return

    def _simplify_terms(self) -> bool:
        has_changed, position = False, 0
        while position < len(leaves := self._catalogue.leaves(self._program)) and self._trials.work <= self._limit:
            leaf = leaves[position]
            twins = [each for each in leaves if each.type is leaf.type and each.term == leaf.term and each is not leaf]
            twins = twins if isinstance(leaf.term, Scalar | Text) else []
            if any(self._takes_term(leaf, twins, new) for new in self._simpler(leaf)):
                has_changed = True
            else:
                position += 1
        return has_changed

    def _takes_term(self, leaf: Leaf, twins: Sequence[Leaf], new: Term) -> bool:
        """Equal literals may have to stay equal."""
        candidate = replaced(self._program, leaf, new)
        if self._takes(candidate):
            return True
        for twin in twins:
            candidate = replaced(candidate, twin, new)
        return bool(twins) and self._takes(candidate)

    def _simpler(self, leaf: Leaf) -> Iterator[Term]:
        term = leaf.term
        if isinstance(term, Scalar):
            yield from [fitted(term.kind, each) for each in _smaller_numbers(term)]
        elif isinstance(term, Text):
            yield from [Text(term.kind, each) for each in _simpler_texts(term.data)]
        elif isinstance(term, Items) and term.kind != "tuple":
            yield from [Items(term.kind, tuple(each)) for each in _shorter(term.items)]
            if len(term.items) > 3 and len(set(term.items)) > 1:
                yield Items(term.kind, term.items[:1] * len(term.items))
        elif isinstance(term, programs.Callback):
            yield from [term._replace(items=tuple(each)) for each in _shorter(term.items) if each]
        elif isinstance(term, programs.Invoke):
            yield term.items[-1]
        elif isinstance(term, programs.Block | Result) and not (isinstance(term, programs.Block) and not term.items):
            yield from self._simpler_data(leaf)

    def _simpler_data(self, leaf: Leaf) -> Iterator[Term]:
        constants = [each for each, fields in self._catalogue.cases(leaf.type).items() if not fields]
        yield from [programs.Block(each, ()) for each in constants[:2]]
        for each in self._catalogue.leaves(self._program):
            is_inside = each.step == leaf.step and each.address[: len(leaf.address)] == leaf.address != each.address
            if is_inside and each.type is leaf.type and each.callback is leaf.callback:
                yield each.term


def _smaller_numbers(scalar: Scalar) -> Sequence[float]:
    kind, value = scalar
    if kind == "char":
        return list(_PLAINEST[: _PLAINEST.find(value) % (len(_PLAINEST) + 1)])
    if kind == "float":
        plain = [0.0, 1.0, -1.0, 0.5]
        return plain[: plain.index(value)] if value in plain else plain
    if kind == "bool" or not value:
        return [False] * value
    sign, size = (1, value) if value > 0 else (-1, -value)
    if size > HUGE:
        ordinary = [0, 1, -1, 2, 256 * sign, 65536 * sign, HUGE * sign]
        return [
            *ordinary,
            *([MAX_INT if value > 0 else MIN_INT] if kind == "int" and MIN_INT < value < MAX_INT else []),
        ]
    if size < 3:
        return [0, 1, -1][: size + (value < 0) + (size > 1)][: 3 if size > 1 else 1 + (value < 0)]
    steps = [size >> shift for shift in range(1, size.bit_length())]
    return [0, 1, -1, 2, *[sign * (size - step) for step in steps if size - step > 2 or sign < 0]]


def _simpler_texts(data: bytes) -> Iterator[bytes]:
    if data.strip(b"a"):
        yield b"a" * len(data)
    yield from map(bytes, _shorter(data))
    if len(data) <= _LONGEST_POLISHED and len(set(data)) > 1:
        is_binary = sum(not 32 <= code < 127 for code in data) * 2 > len(data)
        plain = 0 if is_binary else ord("a")
        odd = [i for i, code in enumerate(data) if code != plain and (is_binary or not 32 <= code < 127)]
        yield from [data[:i] + bytes([plain]) + data[i + 1 :] for i in odd]


def _shorter(items: Sequence[_Item]) -> Iterator[Sequence[_Item]]:
    """Without a half, a quarter and so on. A long sequence only loses from its ends."""
    length = size = len(items)
    while size:
        starts = (
            range(length - size, -1, -size)
            if length <= _LONGEST_POLISHED * size // 2 + _LONGEST_POLISHED
            else [length - size, 0]
        )
        for start in starts:
            yield items[:start] + items[start + size :]  # type: ignore[operator]
        size //= 2
