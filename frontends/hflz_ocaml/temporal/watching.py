"""Judges the events of a run as they happen. A run breaks a spec by a prefix, by its end, or as a lasso."""

import sys
from collections.abc import Mapping, Sequence
from functools import lru_cache
from operator import eq, index
from typing import NamedTuple

from hflz.temporal import properties as p
from hflz.temporal.automaton import automaton
from hflz.temporal.monitors import CRASHES, DIVERGES, FINAL, KIND, Alphabet, Spec
from hflz.temporal.words import Letter, necessary, on_loop
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.terms import BOOL, Term
from hflz_ocaml.running.lassos import Lasso, Stem
from hflz_ocaml.running.machine import Machine
from hflz_ocaml.running.symbolic import Symbolic, term_of, value_of
from hflz_ocaml.running.values import UNIT, Failed, Frame, OutOfFuel, Value

_FUEL_PER_TERM = 5
_MOST_LASSOS = 40
_CACHED = 20_000

Event = tuple[int, tuple[Term, ...]]
"""Its kind, and the values of its probes."""

_Places = tuple[tuple[int, Term], ...]
"""The locations that the automaton of a negation can be in, each with the values of the unknowns for which it is."""


class Violation(Lasso):
    """The spec with this `number` is false for these `values`. The events from `loop` on repeat, if it is set."""

    def __init__(self, number: int, values: Mapping[Term, Term], frame: Frame, stem: Stem, loop: int | None) -> None:
        super().__init__(frame, stem.choices, stem.tokens)
        self.number, self.values, self.loop = number, values, loop


class Watcher:
    """Of a spec in the μ-calculus, it sees only what follows for each single run.

    With a `focus` on one spec and values for its unknowns, only that counts for the path of a symbolic run.
    """

    def __init__(self, specs: Sequence[Spec], alphabet: Alphabet) -> None:
        self.events: list[Event] = []
        self.failure: Failed | None = None
        self._specs, self._alphabet = specs, alphabet
        self._judges: list[_Judge] = []
        self._places: list[_Places] = []
        self._lassos = 0
        self.focus: tuple[int, Mapping[Term, Term]] | None = None

    def start(self) -> None:
        self._judges = self._judges or [_Judge(each, self._alphabet) for each in self._specs]
        self.events, self.failure, self._lassos, self.focus = [], None, 0, None
        self._classes: list[dict[int, Value]] = [{} for _ in self._judges]
        self._is_symbolic = False
        self._places = [((0, terms.TRUE),)] * len(self._judges)

    def see(self, machine: Machine, kind: int, probes: Value, shown: Value) -> Value:
        self._is_symbolic = self._is_symbolic or any(isinstance(each, Symbolic) for each in probes)
        for number, judge in enumerate(self._judges) if not self.focus else ():
            for position in judge.tied[kind]:
                self._sort(probes[1 + position], self._classes[number])
        for number, judge in enumerate(self._judges) if self._is_symbolic else ():
            if not self.focus or self.focus[0] == number:
                judge.decide(kind, probes[1:], self.focus[1] if self.focus else {})
        values = [terms.boolean(each) if type(each) is bool else terms.num(value_of(each)) for each in probes[1:]]
        self.events.append(event := (kind, tuple(values)))
        end = Stem(sys.maxsize, machine.formats.input.tokens if machine.formats else 0, 0)
        for number, judge in enumerate(self._judges):
            if kind in FINAL:
                broken = judge.on_loop(self._places[number], (event,))
            else:
                self._places[number], broken = judge.step(self._places[number], event)
            self._condemn(number, broken, [], end, None)
        machine.spend(1 + _FUEL_PER_TERM * sum([term.size - 1 for each in self._places for _, term in each]))
        return UNIT

    def _sort(self, value: Value, classes: dict[int, Value]) -> None:
        """Which of the earlier values it equals becomes part of the path. `classes` has one of each."""
        if self._is_symbolic:
            known = classes.get(value_of(value))
            for other in classes.values() if known is None else [known]:
                eq(value, other)
        classes.setdefault(value_of(value), value)

    def crash(self, machine: Machine, failure: Failed) -> None:
        self.failure = failure
        self.see(machine, CRASHES, UNIT, UNIT)

    def repeat(self, frame: Frame, machine: Machine, earlier: Sequence[Stem], now: Stem) -> None:
        """The longest loop has the most events that recur, and the shortest the fewest."""
        self._lassos += 1
        for stem in dict.fromkeys([earlier[-1], earlier[0]]) if self._lassos <= _MOST_LASSOS else ():
            machine.spend(max(len(self.events) - stem.events, 1))
            for number in range(len(self._judges)):
                self._condemn(number, self.if_repeated(number, stem.events), frame, stem, stem.events)
        if earlier[-1].choices == now.choices and self._lassos <= _MOST_LASSOS:
            raise OutOfFuel  # Nothing else can happen in this run.

    def if_repeated(self, number: int, since: int) -> Term:
        """When the spec with this number is broken, if the events after so many come again and again."""
        return self._judges[number].on_loop(self._places[number], tuple(self.events[since:]) or ((DIVERGES, ()),))

    def letter(self, event: Event) -> Letter:
        return self._judges[0].letter(event)

    def _condemn(self, number: int, broken: Term, frame: Frame, stem: Stem, loop: int | None) -> None:
        if broken is not terms.FALSE and (values := solution(broken, tuple(self._specs[number].unknowns))) is not None:
            raise Violation(number, values, frame, stem, loop)


@lru_cache(_CACHED)
def solution(condition: Term, unknowns: tuple[Term, ...]) -> Mapping[Term, Term] | None:
    """Values that meet it. The solver only proposes them."""
    if condition is terms.TRUE:
        return {}
    from hflz_chc.smt.solver import solver_for

    solver = solver_for([condition])
    try:
        with solver.scope([condition]):
            if not solver.satisfiable():
                return None
            values = {each: solver.value(each) for each in unknowns}
    except Undecided:
        raise OutOfFuel from None
    if terms.substitute(condition, values) is not terms.TRUE:
        raise OutOfFuel
    return values


class _Test(NamedTuple):
    """An atom of arithmetic in a spec. It `is_closed` if it mentions no unknown."""

    term: Term
    is_closed: bool


def _ties(atoms: Sequence[Term], unknowns: set[Term]) -> list[Term]:
    """The equations of an unknown with a probe or another unknown, unless those unknowns are also tested otherwise.

    With only these, it does not matter what the values of the probes are, but only which of them are equal.
    """
    names = {each: terms.free_variables(each) for each in atoms if not unknowns.isdisjoint(terms.free_variables(each))}
    ties = [
        each
        for each, own in names.items()
        if len(own) == 2 and all(x.sort is terms.INT for x in own) and terms.eq(*own) is each
    ]
    tested = {x for each, own in names.items() if each not in ties for x in own}
    return ties if (tested & unknowns).isdisjoint(terms.free_variables(*ties)) else []


class _Judge:
    def __init__(self, spec: Spec, alphabet: Alphabet) -> None:
        formula = spec.formula if spec.formula.is_linear else necessary(spec.formula)
        self._automaton, self._alphabet = automaton(p.negate(formula)), alphabet
        parts = terms.subterms([each.data for each in p.subformulas(formula) if each.op == "atom"])
        atoms = [each for each in parts if each.sort is BOOL and each.args and each.args[0].sort is not BOOL]
        ties = _ties(atoms, set(spec.unknowns))
        tied = set(terms.free_variables(*ties))
        self.tied = [[i for i, each in enumerate(variables) if each in tied] for variables in alphabet]
        """For each kind, the positions of the probes in the `_ties`."""
        self._ties = set(ties)
        self._tests = [
            [
                _Test(each, set(spec.unknowns).isdisjoint(terms.free_variables(each)))
                for each in atoms
                if not set(variables).isdisjoint(terms.free_variables(each))
            ]
            for variables in alphabet
        ]
        self.step, self.on_loop = lru_cache(_CACHED)(self._step), lru_cache(_CACHED)(self._on_loop)

    def letter(self, event: Event) -> Letter:
        return {KIND: terms.num(event[0]), **dict(zip(self._alphabet[event[0]], event[1], strict=True))}

    def decide(self, kind: int, probes: Sequence[Value], known: Mapping[Term, Term]) -> None:
        """What the spec learns of symbolic integers becomes part of their path. All unknowns are `known`, or none."""
        given = dict(zip(self._alphabet[kind], probes, strict=True))
        for written, is_closed in self._tests[kind]:
            if written in self._ties and not known:
                continue
            term = terms.substitute(written, known)
            values = {each: given[each] for each in terms.free_variables(term) if each in given}
            symbolic = [each for each in values.values() if isinstance(each, Symbolic)]
            if not (is_closed or known) or any(type(each) is bool for each in values.values()):
                list(map(index, symbolic))
            elif symbolic:
                holds = terms.substitute(term, {name: terms.num(value_of(each)) for name, each in values.items()})
                condition = terms.substitute(term, {name: term_of(each) for name, each in values.items()})
                symbolic[0].path.decide(condition, holds is terms.TRUE, term)

    def _step(self, places: _Places, event: Event) -> tuple[_Places, Term]:
        """Also gives the condition under which the spec is broken, however the run goes on."""
        letter, ways = self.letter(event), dict[int, list[Term]]()
        for location, condition in places:
            for edge in [self._automaton.edges[i] for i in self._automaton.outgoing[location]]:
                if (way := terms.and_([condition, terms.substitute(edge.guard, letter)])) is not terms.FALSE:
                    ways.setdefault(edge.target, []).append(way)
        after = tuple([(location, terms.or_(ways[location])) for location in sorted(ways)])
        return after, terms.or_([condition for location, condition in after if location == self._automaton.done])

    def _on_loop(self, places: _Places, loop: tuple[Event, ...]) -> Term:
        """The condition under which the spec is broken if these events repeat from now on."""
        letters, owed = [self.letter(each) for each in loop], self._automaton.owed
        return terms.or_([terms.and_([condition, on_loop(owed[location], letters)]) for location, condition in places])
