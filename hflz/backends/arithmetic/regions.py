"""Regions: sets of arguments at which the equations of a first-order ν-formula hold.

A region starts large, and loses the points at which the body fails, until it is an invariant. The first passes remove
exactly those, and note the conditions that describe them. Later passes remove whole cells of these conditions, so the
search ends. No ∃ needs a witness, since the bodies are decided as they are.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations, count
from typing import NamedTuple, cast

from hflz.backends.arithmetic.decision import Decider, Values
from hflz.backends.arithmetic.quotients import with_congruences
from hflz.logic.formulas import Formula, conj
from hflz.logic.machine import as_term
from hflz.logic.system import Equation, System
from hflz.passes.invariants import preserved, with_invariants
from hflz_chc import terms
from hflz_chc.engines.cubes import Valuation
from hflz_chc.evidence import Undecided
from hflz_chc.smt.restarts import RestartingSolver
from hflz_chc.support.graphs import components
from hflz_chc.terms import BOOL, INT, Term

new_solver = partial(RestartingSolver, attempts=12)
"""It gives up on a hard query, since other regions may need none."""

_MOST_RESIDUES = 32
_MOST_REMOVED = 300

Regions = Mapping[str, Term]
_Cube = list[Term]


class Precision(NamedTuple):
    """How many passes are exact, and the modulus by which cells tell integers apart.

    Without an exact pass, cells have no bounds.
    """

    passes: int
    modulus: int


def holds(system: System, regions: Regions, claimed: Regions) -> bool:
    """Whether the goal follows if each equation holds in its region, and so do the bodies in the regions `claimed`."""
    claim = conj(
        [system.goal, *[preserved(each, claimed[each.name]) for each in system.equations if each.name in claimed]]
    )
    return Decider(_within(system, claim, regions), new_solver).solution() is not None


def invariant_regions(system: System, start: Regions, settled: Regions, precision: Precision) -> dict[str, Term]:
    """Each lies within `start` and, together with what is `settled`, implies its body."""
    equations, calls = {each.name: each for each in system.equations}, system.calls()
    regions = {name: _Region(equations[name], start[name], precision) for name in equations}
    for group in components(calls):
        pending = dict.fromkeys(group)
        while pending:
            name = next(iter(pending))
            del pending[name]
            assumed = {each: terms.or_([settled[each], regions[each].term]) for each in regions}
            if regions[name].shrink(terms.or_([settled[name], _within(system, equations[name].body, assumed)])):
                pending.update({caller: None for caller in group if name in calls[caller]})
    return {name: region.term for name, region in regions.items()}


def _within(system: System, formula: Formula, regions: Regions) -> Term:
    return as_term(with_invariants(system, formula, regions), {})


class _Region:
    def __init__(self, equation: Equation, start: Term, precision: Precision) -> None:
        self.term = start
        self._params = cast(Sequence[Term], equation.params)
        self._exact = precision.passes
        self._removed = [terms.conjuncts(terms.not_(each)) for each in terms.conjuncts(start)]
        integers = [each for each in self._params if each.sort is INT]
        self._tests = dict.fromkeys(each for each in self._params if each.sort is BOOL)
        if precision.passes:
            self._note([terms.eq(*pair) for pair in combinations([terms.num(0), *integers], 2)])
        self._note([literal for cube in self._removed for literal in cube])
        modulus = precision.modulus
        counted = [each for i, each in enumerate(integers, 1) if 1 < modulus**i <= _MOST_RESIDUES]
        self._residues = [terms.mod(each, terms.num(modulus)) for each in counted]

    def shrink(self, body: Term) -> bool:
        """Removes the points at which the body fails. True if there were any."""
        failures = Decider(terms.not_(body), new_solver, self._params)
        failures.exclude([terms.not_(self.term)])
        cubes = list(self._failing(failures))
        if not cubes:
            return False
        self._exact -= 1
        self._removed = _merged([*self._removed, *cubes])
        self.term = _outside(self._removed)
        return True

    def _failing(self, failures: Decider) -> Iterator[_Cube]:
        solver = new_solver()
        for number in count():
            if (found := failures.solution()) is None:
                return
            if number == _MOST_REMOVED:
                raise Undecided("a region has too many parts")
            if self._exact > 0:
                cube = with_congruences(found.cube, Valuation(found.values.__getitem__))
                self._note(cube)
            else:
                cube = self._cell(found.values)
                if not solver.satisfiable([terms.not_(terms.and_(found.cube)), *cube]):
                    cube = solver.current.core(cube)
            failures.exclude(cube)
            yield cube

    def _note(self, literals: Sequence[Term]) -> None:
        for literal in literals:
            atom = literal.args[0] if literal.op == "not" else literal
            is_equality = atom.op == "=" and atom.args[0].sort is INT
            for test in (terms.le(*atom.args), terms.ge(*atom.args)) if is_equality else (atom,):
                if test.op != "const" and terms.not_(test) not in self._tests:
                    self._tests[test] = None

    def _cell(self, values: Values) -> _Cube:
        valuation = Valuation(values.__getitem__)
        return [
            *[test if valuation.value(test) else terms.not_(test) for test in self._tests],
            *[terms.eq(each, terms.num(valuation.value(each))) for each in self._residues],
        ]


def _outside(cubes: Sequence[_Cube]) -> Term:
    return terms.and_(terms.not_(terms.and_(cube)) for cube in cubes)


def _merged(cubes: Sequence[_Cube]) -> list[_Cube]:
    """Fewer and shorter cubes with the same union."""
    outside, uncovered = new_solver(), new_solver()
    outside.add([_outside(cubes)])
    merged = []
    for cube in reversed(cubes):
        if uncovered.satisfiable(cube):
            needed = cube
            for literal in sorted(cube, key=lambda each: -each.size):
                others = [each for each in needed if each is not literal]
                if literal in needed and not outside.satisfiable(others):
                    needed = outside.current.core(others)
            merged.append(needed)
            uncovered.add([_outside([needed])])
    return merged
