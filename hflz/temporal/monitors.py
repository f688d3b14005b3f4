"""Alternating parity automata over the events of a program or the steps of a model, for LTL and the μ-calculus.

A run of a program ends with one of three final events, which repeats for ever. A play is won if the highest priority
that it sees infinitely often is even.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from itertools import product
from math import prod
from typing import NamedTuple

from hflz.logic import formulas as f
from hflz.logic.formulas import Argument, Formula, Variable
from hflz.logic.reduction import substitute
from hflz.logic.types import predicate_type
from hflz.temporal import properties as p
from hflz.temporal.automaton import automaton
from hflz.temporal.properties import Property
from hflz.temporal.words import Letter, on_constant
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.support.graphs import cycles
from hflz_chc.terms import INT, Term

KIND = terms.var("#kind")
"""The number of an event's kind, in the atoms of a spec."""

FINAL = EXITS, CRASHES, DIVERGES = 0, 1, 2
"""The kinds of the final events. A run `DIVERGES` if it goes on for ever without a further event."""

GO = f.ref("go", predicate_type([INT, INT]))
"""A move is a formula over `GO state priority`."""

_MOST_STATES, _MOST_ENDLESS_STATES, _MOST_WORK = 200, 2000, 50_000
_GOOD, _BAD = 2, 3
_SILENT = "silent"

Alphabet = Sequence[Sequence[Term]]
"""For each kind of event, the variables for the values that come with it."""

_Go = Callable[[Hashable, int], Formula]


class Spec(NamedTuple):
    """The formula has to hold for all values of the `unknowns`."""

    formula: Property
    unknowns: Sequence[Term] = ()


class State(NamedTuple):
    """If it is `universal`, every way to a next event must win; otherwise some. There is a move for each kind.

    The move for a final event has no `GO`.
    """

    universal: bool
    moves: list[Formula]


class Monitor(NamedTuple):
    """Priority 0 marks a move that decides nothing. An endless play with only such moves is won if silence would be."""

    start: Formula
    states: list[State]


def letter(kind: int) -> Letter:
    return {KIND: terms.num(kind)}


def targets(move: Formula) -> Iterator[tuple[int, int]]:
    """The states and priorities in it."""
    for part in f.subformulas(move):
        if isinstance(part, f.App):
            state, priority = [each.data for each in part.args if isinstance(each, Term)]
            yield state, priority


def followed(move: Formula, then: Callable[[int, int], Formula]) -> Formula:
    """With `then(state, priority)` for each `GO`."""
    if isinstance(move, f.App):
        return then(*next(targets(move)))
    return f.with_parts(move, [followed(part, then) for part in f.parts(move)])


def monitor(formula: Property, kinds: int) -> Monitor:
    """Raises `Undecided` if it is too large."""
    logic = _Linear(formula) if formula.is_linear else _Modal(formula)
    return _built(logic, [letter(kind) for kind in range(len(FINAL), kinds)], logic.wins, _MOST_STATES)


def endless_monitor(formula: Property, letters: Sequence[Letter], fair: Term) -> Monitor:
    """For runs without a final event. There is a letter for each other kind.

    For LTL a run counts only if `fair` holds again and again, and every finite run must have such a continuation.
    """
    logic = _Linear(formula, fair, is_endless=True) if formula.is_linear else _Modal(formula)
    return _built(logic, letters, lambda key, kind: terms.TRUE, _MOST_ENDLESS_STATES)


def _built(
    logic: "_Linear | _Modal", letters: Sequence[Letter], wins: Callable[[Hashable, int], Term], most: int
) -> Monitor:
    numbers: dict[Hashable, int] = {}
    keys: list[Hashable] = []

    def go(key: Hashable, priority: int) -> Formula:
        if key not in numbers:
            numbers[key] = len(keys)
            keys.append(key)
        if len(keys) > most:
            raise Undecided(f"the automaton of the formula has more than {most} states")
        return f.app(GO, [terms.num(numbers[key]), terms.num(priority)])

    start = followed(logic.start(go), lambda state, priority: go(keys[state], 0))
    states = []
    for key in keys:
        finals = [f.atom(wins(key, kind)) for kind in FINAL]
        moves = [logic.move(key, each, go) for each in letters]
        states.append(State(logic.is_universal(key), [*finals, *moves]))
    return Monitor(start, _with_few_priorities(states))


def _with_few_priorities(states: list[State]) -> list[State]:
    """A play ends in one component. The lowest priorities there go if they judge it as silence does."""
    arcs = {i: [arc for move in each.moves for arc in targets(move)] for i, each in enumerate(states)}
    kept: dict[tuple[int, int, int], int] = {}
    for group in map(set, cycles({i: [target for target, _ in each] for i, each in arcs.items()})):
        inner = [(i, target, priority) for i in group for target, priority in arcs[i] if target in group]
        silence = {states[i].moves[DIVERGES] for i in group}
        others = [priority for *_, priority in inner if silence != {f.FALSE if priority % 2 else f.TRUE}]
        kept |= {arc: arc[2] for arc in inner if others and arc[2] >= min(others)}

    def go(source: int, target: int, priority: int) -> Formula:
        return f.app(GO, [terms.num(target), terms.num(kept.get((source, target, priority), 0))])

    return [
        each._replace(moves=[followed(move, partial(go, i)) for move in each.moves]) for i, each in enumerate(states)
    ]


class _Mode(NamedTuple):
    """One way to be fair: in the end every event is `staying`, and each of the `recurring` holds again and again."""

    staying: Term = terms.TRUE
    recurring: tuple[Term, ...] = ()


def _modes(formula: Property) -> list[_Mode] | None:
    """The ways to satisfy a combination of `always eventually p` and `eventually always p`, if they are few."""
    if formula is p.TRUE:
        return [_Mode()]
    if formula.op in ("and", "or"):
        parts = [found for each in formula.args if (found := _modes(each))]
        if len(parts) < len(formula.args) or prod(map(len, parts)) > _MOST_STATES:
            return None
        if formula.op == "or":
            return [mode for each in parts for mode in each]
        return [
            _Mode(terms.and_([mode.staying for mode in each]), tuple([x for mode in each for x in mode.recurring]))
            for each in product(*parts)
        ]
    inner = formula.args[-1] if formula.args else formula
    if p.is_always(formula) and p.is_eventually(inner) and inner.args[1].op == "atom":
        return [_Mode(recurring=(inner.args[1].data,))]
    if p.is_eventually(formula) and p.is_always(inner) and inner.args[1].op == "atom":
        return [_Mode(inner.args[1].data)]
    return None


class _Place(NamedTuple):
    """A location. With a `mode`, the run is to stay in its component, and has met `turn` conditions in this round."""

    location: int
    mode: _Mode | None = None
    turn: int = 0


class _Linear:
    """No run of the automaton of the negation may be accepted.

    The negation's fairness does not depend on how a run starts, so it is left out of the automaton and asked only in
    the components where a run can be accepted. Where a run can wait for ever, silence is judged by a state of its own,
    which wins at any event. That saves a priority.
    """

    def __init__(self, formula: Property, fair: Term = terms.TRUE, *, is_endless: bool = False) -> None:
        self._is_endless = is_endless
        parts = p.conjuncts(p.negate(formula))
        self._fairness = p.both(*[each for each in parts if _modes(each)])
        if not (modes := _modes(self._fairness)):
            raise Undecided("the formula has too many conditions of fairness")
        if fair is not terms.TRUE:
            modes = [each._replace(recurring=(*each.recurring, fair)) for each in modes]
        self._modes, self._automaton = modes, automaton(p.both(*[each for each in parts if not _modes(each)]))
        self._has_stays = any(each.staying is not terms.TRUE for each in modes)
        self._groups: dict[int, set[int]] = {}
        self._untils: dict[int, list[int]] = {}
        """For each location of a component that can accept, those that a run can put off there."""
        for group, untils in self._automaton.components():
            self._groups |= dict.fromkeys(group, group)
            if untils is not None:
                self._untils |= dict.fromkeys(group, untils)

    def start(self, go: _Go) -> Formula:
        return self._enter(0, go)

    def _enter(self, location: int, go: _Go, is_inside: bool = False) -> Formula:
        """A mode that asks nothing of each event may as well start as soon as the component does."""
        if location == self._automaton.done and self._fairness is p.TRUE:
            return f.FALSE
        modes = self._modes if location in self._untils else ()
        places = [_Place(location, each) for each in modes if not is_inside or each.staying is not terms.TRUE]
        waiting = [_Place(location)] if self._has_stays or not modes else []
        return f.conj([self._go(each, _GOOD, go) for each in (*waiting, *places)])

    def _go(self, place: _Place, priority: int, go: _Go) -> Formula:
        silence = self._accepts(place, DIVERGES) if self._may_wait(place) else terms.FALSE
        return f.conj(
            [go(place, priority), f.TRUE if silence is terms.FALSE else f.guarded(silence, go(_SILENT, _GOOD))]
        )

    def _may_wait(self, place: _Place) -> bool:
        if self._is_endless:
            return False
        return (
            bool(self._untils[place.location] or place.mode.recurring) if place.mode else place.location in self._groups
        )

    def _accepts(self, place: _Place, final: int) -> Term:
        """If a location has modes, they answer for it."""
        if place.mode:
            fair = terms.substitute(terms.and_([place.mode.staying, *place.mode.recurring]), letter(final))
        else:
            fair = terms.FALSE if place.location in self._untils else on_constant(self._fairness, letter(final))
        return terms.and_([fair, on_constant(self._automaton.owed[place.location], letter(final))])

    def is_universal(self, key: Hashable) -> bool:
        return True

    def wins(self, key: Hashable, kind: int) -> Term:
        if not isinstance(key, _Place):
            return terms.boolean(kind != DIVERGES)
        return terms.TRUE if kind == DIVERGES and self._may_wait(key) else terms.not_(self._accepts(key, kind))

    def move(self, key: Hashable, event: Letter, go: _Go) -> Formula:
        if not isinstance(key, _Place):
            return f.TRUE
        cases = []
        for edge in [self._automaton.edges[i] for i in self._automaton.outgoing[key.location]]:
            guard, is_inside = terms.substitute(edge.guard, event), edge.target in self._groups.get(key.location, ())
            if key.mode and is_inside:
                met = [terms.boolean(each not in edge.postponed) for each in self._untils[key.location]]
                met += terms.substitute_all(key.mode.recurring, event)
                guard = terms.and_([guard, terms.substitute(key.mode.staying, event)])
                if guard is not terms.FALSE:
                    cases.append(f.guarded(guard, self._advance(key._replace(location=edge.target), met, go)))
            elif guard is not terms.FALSE and (not key.mode or (not self._has_stays and key.mode == self._modes[0])):
                cases.append(f.guarded(guard, self._enter(edge.target, go, is_inside)))
        return f.conj(cases)

    def _advance(self, place: _Place, met: Sequence[Term], go: _Go) -> Formula:
        if place.turn == len(met):
            return self._go(place._replace(turn=0), _BAD, go)
        test = met[place.turn]
        further = f.TRUE if test is terms.FALSE else self._advance(place._replace(turn=place.turn + 1), met, go)
        stuck = f.TRUE if test is terms.TRUE else self._go(place, _GOOD, go)
        return f.conj([f.guarded(test, further), f.guarded(terms.not_(test), stuck)])


class _Modal:
    """A state is a box or a diamond of the formula. An atom speaks of the event that was the last."""

    def __init__(self, root: Property) -> None:
        self._root, self._binders, self._work = root, p.binders(root), 0
        self._after: dict[Property, Formula] = {}
        self._priorities: dict[Property, int] = {}
        for each in p.subformulas(root):
            inner = max([_GOOD, *[self._priorities[arg] for arg in each.args]])
            self._priorities[each] = inner + (each.op in ("mu", "nu") and inner % 2 != (each.op == "mu"))

    def start(self, go: _Go) -> Formula:
        return self._unfolded(self._root, (), go)

    def _unfolded(self, formula: Property, passed: tuple[Property, ...], go: _Go) -> Formula:
        """Up to the next modalities. A play that returns to a fixpoint which it has `passed` may go round for ever."""
        self._work += 1
        if self._work > _MOST_WORK:
            raise Undecided("the automaton of the formula is too large")
        if formula.op == "atom":
            return f.atom(formula.data)
        if formula.op in ("and", "or"):
            return f.junction(formula.op == "and", [self._unfolded(each, passed, go) for each in formula.args])
        if formula.op in ("box", "diamond"):
            return go(formula, self._highest(passed))
        binder = self._binders[formula.data]
        if binder in passed:
            return f.FALSE if self._highest(passed[passed.index(binder) :]) % 2 else f.TRUE
        return self._unfolded(binder.args[0], (*passed, binder), go)

    def _highest(self, binders: Sequence[Property]) -> int:
        return max([_GOOD, *[self._priorities[each] for each in binders]])

    def is_universal(self, key: Hashable) -> bool:
        assert isinstance(key, Property)
        return key.op == "box"

    def wins(self, key: Hashable, kind: int) -> Term:
        assert isinstance(key, Property)
        final, names = letter(kind), dict[str, Term]()
        for name, binder in reversed(self._binders.items()):
            names[name] = on_constant(binder, final, names)
        return on_constant(key, final, names)

    def move(self, key: Hashable, event: Letter, go: _Go) -> Formula:
        assert isinstance(key, Property)
        counts = terms.substitute(key.data, event)
        if counts is not terms.FALSE and key not in self._after:
            self._after[key] = self._unfolded(key.args[0], (), go)
        then = (
            f.TRUE if counts is terms.FALSE else substitute(self._after[key], dict[Variable, Argument](event.items()))
        )
        return f.guarded(counts, then) if key.op == "box" else f.conj([f.atom(counts), then])
