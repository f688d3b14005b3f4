"""Families of lemmas about one predicate. Each knows states of it, and offers only lemmas that hold in all of them.

What a family knows of a condition is an integer with one bit for each point: a state with values for the positions.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, reduce
from itertools import product, starmap
from operator import and_ as and_bits
from operator import itemgetter
from random import Random
from typing import NamedTuple

from hflz_chc.engines.guessing.hull import Hull, Point, Space
from hflz_chc.engines.quantified.array_values import State, Weights, with_tables
from hflz_chc.engines.quantified.vocabulary import K, L, Vocabulary, compares_with_fixed_cell
from hflz_chc.terms import FALSE, TRUE, Term, and_, implies, le, linear, lt

Row = tuple[bool, ...]
"""The truth of a family's conditions at a point."""

BREADTHS = (2, 1, 0)
"""From 1 on, a lemma says something about many states, and nothing about a certain cell. At 2 it has no switch."""

_SWITCH, _BROAD = "switch", 0.3
_DIGITS = bytes.maketrans(b"\0\1", b"01")
_MOST_STEPS, _BRANCHES, _WIDEST_WINDOW, _MOST_WITNESSES = 40, 4, 14, 12
_EFFORT_IF_LIKELY, _FEW_CLAIMS = 5, 16
_MOST_POINTS, _COUNTED_POINTS = 6000, 1800
_COUNTED = (1 << _COUNTED_POINTS) - 1


class Lemma(NamedTuple):
    """The `body` holds for all values of its family's variables; or for some, if it has a `premise` and that holds."""

    family: "Family"
    body: Term
    premise: Term | None = None


class Family(ABC):
    """`known` has the lemmas that it has offered and that no point has refuted."""

    variables: tuple[Term, ...] = ()

    def __init__(self, params: Sequence[Term], weights: Weights) -> None:
        self.params, self._weights = params, weights
        self.known: dict[Lemma, tuple[int, ...]] = {}

    @property
    @abstractmethod
    def features(self) -> list[Term]:
        """All that it looks at in a point."""

    @cached_property
    def evaluate(self) -> Callable[..., tuple[bool, ...]]:
        """Takes a state and then the values of the variables."""
        return with_tables(self.features, [*self.params, *self.variables], self._weights)

    def _on_samples(self, vocabulary: Vocabulary) -> Callable[..., tuple[bool, ...]]:
        """As `evaluate`, for the states of sampled runs."""
        features = list(map(vocabulary.in_samples, self.features))
        if features == self.features:
            return self.evaluate
        return with_tables(features, [*self.params, *self.variables], self._weights)

    @abstractmethod
    def learn(self, rows: Sequence[Row]) -> None:
        """The predicate holds of these points, which are of one state."""


def _masks(rows: Sequence[Row], width: int) -> list[int]:
    columns = zip(*rows[::-1], strict=True) if rows else [(False,)] * width
    return [int(bytes(column).translate(_DIGITS), 2) for column in columns]


def _windows(vocabulary: Vocabulary, states: Sequence[State]) -> Iterator[tuple[State, Sequence[int]]]:
    """For each state, positions on both sides of every bound."""
    evaluate = with_tables(list(map(vocabulary.in_samples, vocabulary.bounds)), vocabulary.params)
    for state in states:
        bounds = evaluate(*state)
        span = range(min(bounds) - 1, max(bounds) + 1)
        is_narrow = span.stop - span.start <= _WIDEST_WINDOW
        yield state, span if is_narrow else sorted({each + step for each in bounds for step in (-1, 0)})


class _Guard(NamedTuple):
    """`counted` is the part of the `mask` on which the breadth of a lemma is judged."""

    number: int
    mask: int
    counted: int
    slot: object


class _Found(NamedTuple):
    support: int
    guards: tuple[int, ...]


class Implications(Family):
    """`guards ⇒ claim`, with one guard at most in each slot: the ends of each position's range, and a switch."""

    def __init__(
        self, vocabulary: Vocabulary, arity: int, claims: list[Term], states: Sequence[State], weights: Weights
    ) -> None:
        super().__init__(vocabulary.params, weights)
        self.variables, self._vocabulary, self._states = (K, L)[:arity], vocabulary, states
        guards: list[tuple[Term, object]] = [(each, "order") for each in (le(K, L), lt(K, L), lt(L, K)) if arity == 2]
        for position, bound in product(self.variables, vocabulary.bounds):
            guards += [(le(bound, position), (position, "from")), (lt(position, bound), (position, "to"))]
        guards += [(each, "class") for each in vocabulary.classes if arity == 1]
        guards += [(each, _SWITCH) for each in vocabulary.switches()]
        self._guards, self._slots, self.claims = [each for each, _ in guards], [each for _, each in guards], claims
        self._count, self._one_in_each = 0, 0.0
        """The number of points, and the support of a lemma that covers one point of each state."""

    @cached_property
    def features(self) -> list[Term]:
        return [*self._guards, *self.claims]

    @cached_property
    def _broad(self) -> list[int]:
        return [number for number, each in enumerate(self.features) if not compares_with_fixed_cell(each)]

    @cached_property
    def _masks(self) -> list[int]:
        states, arity = self._states, len(self.variables)
        windows = _windows(self._vocabulary, states) if arity else [(each, ()) for each in states]
        points = [(*state, *point) for state, window in windows for point in product(window, repeat=arity)]
        rows = list(
            starmap(self._on_samples(self._vocabulary), Random(0).sample(points, min(len(points), _MOST_POINTS)))
        )
        self._count = len(rows)
        self._one_in_each = len(states) * min(1, _COUNTED_POINTS / max(len(points), 1))
        return _masks(rows, len(self.features))

    def learn(self, rows: Sequence[Row]) -> None:
        for row in rows:
            self._masks[:] = [mask | holds << self._count for mask, holds in zip(self._masks, row, strict=True)]
            self._count += 1
            self.known = {lemma: own for lemma, own in self.known.items() if not self.breaks(lemma, row)}

    def breaks(self, lemma: Lemma, row: Row) -> bool:
        *guards, claim = self.known[lemma]
        return not row[claim] and all(row[each] for each in guards)

    def unconditional(self) -> list[Term]:
        masks = self._masks[len(self._guards) :]
        return [claim for claim, mask in zip(self.claims, masks, strict=True) if mask + 1 == 1 << self._count]

    def separate(self, rows: Iterable[Row], breadth: int, most: int) -> bool:
        """Adds to `known` the most general lemmas that are false at one of these points. False if there is none.

        See `BREADTHS` for which may be taken.
        """
        masks, everything, found = self._masks, (1 << self._count) - 1, dict[int, _Found]()
        allowed = self._broad if breadth else range(len(masks))
        guards = [_Guard(i, masks[i], masks[i] & _COUNTED, self._slots[i]) for i in allowed if i < len(self._guards)]
        guards = [each for each in guards if each.slot != _SWITCH or breadth < 2]
        failures = [(claim, everything & ~masks[claim]) for claim in allowed if claim >= len(self._guards)]
        least = _BROAD * self._one_in_each if breadth else 0
        for row in dict.fromkeys(rows):
            true, nearest = (
                list({each.mask: each for each in reversed(guards) if row[each.number]}.values()),
                everything,
            )
            for each in true:
                nearest &= each.mask
            for claim, failing in failures:
                if row[claim] or nearest & failing or (claim in found and all(row[i] for i in found[claim].guards)):
                    continue
                to_beat = found[claim].support if claim in found else least
                is_likely = self.features[claim] in self._vocabulary.mined or len(self.claims) <= _FEW_CLAIMS
                if best := _widest(true, failing, everything, to_beat, _EFFORT_IF_LIKELY if is_likely else 1):
                    found[claim] = _widened(best, true, failing, everything)
        for claim in sorted(found, key=lambda each: (-found[each].support, len(found[each].guards), each))[:most]:
            body = implies(and_([self._guards[each] for each in found[claim].guards]), self.features[claim])
            self.known[Lemma(self, body)] = *found[claim].guards, claim
        return bool(found)


def _widest(guards: Sequence[_Guard], failing: int, everything: int, to_beat: float, effort: int) -> _Found | None:
    """Guards in different slots that together leave out the `failing` points. The search is greedy, and short."""
    if not failing:
        return _Found((everything & _COUNTED).bit_count(), ())
    best: _Found | None = None
    stack: list[tuple[int, int, int, tuple[_Guard, ...]]] = [(0, everything & _COUNTED & ~failing, failing, ())]
    for _ in range(effort * _MOST_STEPS):
        if not stack:
            break
        _, kept, left, chosen = stack.pop()
        support, left = kept.bit_count(), left & chosen[-1].mask if chosen else left
        if support <= to_beat or (best and (support, -len(chosen)) <= (best.support, -len(best.guards))):
            continue
        if not left:
            best = _Found(support, tuple([each.number for each in chosen]))
            continue
        first, counted, slots, steps = left & -left, left & _COUNTED, [each.slot for each in chosen], []
        for each in guards:
            if (
                not each.mask & first
                and each.slot not in slots
                and (good := (kept & each.counted).bit_count()) > to_beat
            ):
                merit = good * good // (good + (counted & each.counted).bit_count())
                steps.append((merit, kept & each.counted, left, (*chosen, each)))
        stack += sorted(steps, key=itemgetter(0))[-effort * _BRANCHES :]
    return best


def _widened(found: _Found, guards: Sequence[_Guard], failing: int, everything: int) -> _Found:
    """Drops or replaces one guard at a time, as long as that covers more points."""
    chosen, good = [each for each in guards if each.number in found.guards], everything & ~failing
    for own in [*chosen, *chosen]:
        place = next((i for i, each in enumerate(chosen) if each.slot == own.slot), None)
        if place is None:
            continue
        rest = reduce(and_bits, [each.mask for each in chosen if each.slot != own.slot], everything)
        if not (left := rest & failing):
            del chosen[place]
            continue
        rivals = [each for each in guards if each.slot == own.slot and not each.mask & left]
        chosen[place] = max(rivals, key=lambda each: ((rest & each.mask).bit_count(), -each.number))
    support = reduce(and_bits, [each.counted for each in chosen], good & _COUNTED).bit_count()
    return _Found(support, tuple([each.number for each in chosen]))


class Witnesses(Family):
    """`switch ⇒ ∃k. from ≤ k < to ∧ claim`."""

    variables = (K,)

    def __init__(self, vocabulary: Vocabulary, claims: list[Term], states: Sequence[State], weights: Weights) -> None:
        super().__init__(vocabulary.params, weights)
        self._vocabulary, self._states, self._claims = vocabulary, states, claims
        self._bounds, self._switches = vocabulary.bounds, [TRUE, *vocabulary.switches()]
        self._offered: list[Lemma] | None = None

    @cached_property
    def features(self) -> list[Term]:
        return [*[le(each, K) for each in self._bounds], *self._claims, *self._switches]

    @cached_property
    def _groups(self) -> list[tuple[list[int], Row]]:
        """For each state, the masks over its points, and its switches."""
        windows = _windows(self._vocabulary, self._states)
        evaluate = self._on_samples(self._vocabulary)
        return [self._group([evaluate(*state, each) for each in window]) for state, window in windows]

    def _group(self, rows: Sequence[Row]) -> tuple[list[int], Row]:
        return _masks(rows, 0), rows[0][-len(self._switches) :]

    def learn(self, rows: Sequence[Row]) -> None:
        self._groups.insert(0, self._group(rows))
        self.known = {lemma: own for lemma, own in self.known.items() if _has_witness(self._groups[:1], *own)}
        self._offered = None

    def offered(self) -> list[Lemma]:
        """Those with the narrowest ranges, and with no switch if none is needed."""
        if self._offered is None:
            found = [each for claim in range(len(self._claims)) for each in self._narrowest(len(self._bounds) + claim)]
            chosen = [own for _, own in sorted(found, key=lambda each: each[0])][:_MOST_WITNESSES]
            self._offered = [self._lemma(*own) for own in chosen]
            self.known.update(zip(self._offered, chosen, strict=True))
        return self._offered

    def _lemma(self, switch: int, low: int, high: int, claim: int) -> Lemma:
        body = and_([le(self._bounds[low], K), lt(K, self._bounds[high]), self.features[claim]])
        return Lemma(self, body, self._switches[switch])

    def _narrowest(self, claim: int) -> Iterator[tuple[float, tuple[int, ...]]]:
        """Each with the share of the points in its range at which the claim holds: a rare one says more."""
        covered: list[int] = []
        for switch in range(len(self._switches)):
            states = sum([1 << number for number, (_, own) in enumerate(self._groups) if own[switch]])
            groups = [each for each in self._groups if each[1][switch]]
            if any(not states & ~each for each in covered) or not states or not all(m[claim] for m, _ in groups):
                continue
            ends = product(range(len(self._bounds)), repeat=2)
            ranges = [(low, high) for low, high in ends if _has_witness(groups, switch, low, high, claim)]
            sizes = {(low, high): sum([(m[low] & ~m[high]).bit_count() for m, _ in groups]) for low, high in ranges}
            if sizes and (size := sizes[pair := min(sizes, key=sizes.__getitem__)]) > len(groups):
                covered.append(states)
                hits = sum([(m[pair[0]] & ~m[pair[1]] & m[claim]).bit_count() for m, _ in groups])
                if hits < size:
                    yield hits / size + (switch > 0) * (1 - len(groups) / len(self._groups)), (switch, *pair, claim)


def _has_witness(groups: Iterable[tuple[list[int], Row]], switch: int, low: int, high: int, claim: int) -> bool:
    return all(masks[low] & ~masks[high] & masks[claim] or not switches[switch] for masks, switches in groups)


class Equalities(Family):
    """The linear equations between some integer terms. `values` gives those to try for a variable in a state."""

    def __init__(
        self,
        params: Sequence[Term],
        terms: list[Term],
        states: Sequence[State],
        weights: Weights,
        variable: tuple[Term, Callable[[State], Iterable[int]]] | None = None,
    ) -> None:
        super().__init__(params, weights)
        self._space, self._hull = Space(terms, [], 0, 1, squares=False, bounds=False), None
        self._states, self._values = states, variable and variable[1]
        self.variables = variable[:1] if variable else ()
        self._is_started = False

    _hull: Hull | None
    about: Sequence[Term] | None = None
    """If given, it offers only the equations between totals and some of these terms."""

    @property
    def features(self) -> list[Term]:
        return self._space.dimensions

    def learn(self, rows: Sequence[Row]) -> None:
        for row in rows:
            point = Point(self._space, row, ())
            self._hull = self._hull or Hull(self._space, point)
            self._hull.add(point)

    def offered(self) -> list[Lemma]:
        for state in () if self._is_started else self._states:
            points = [(each,) for each in self._values(state)] if self._values else [()]
            self.learn([self.evaluate(*state, *point) for point in points])
        self._is_started = True
        facts = self._hull.facts() if self._hull else [FALSE]
        lemmas = [Lemma(self, each) for each in facts if each is FALSE or self._is_wanted(each)]
        self.known.update(dict.fromkeys(lemmas, ()))
        return lemmas

    def _is_wanted(self, equation: Term) -> bool:
        terms = linear((1, equation.args[0]))[0]
        return self.about is None or (any(each in terms for each in self.about) and any(t.op == "call" for t in terms))
