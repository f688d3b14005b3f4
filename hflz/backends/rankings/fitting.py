"""The simplest rankings and witnesses that meet every demand so far."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from hflz.backends.backend import Insufficient
from hflz.backends.rankings.sketch import Meaning, Signature, Unknown, filled, groups_in
from hflz.backends.rankings.templates import Shape, Template
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import BOOL, Term

_RANKINGS = [
    Shape(1, 0, 1, 2, shared=True),
    Shape(2, 0, 1, 2, shared=True),
    Shape(1, 0, 1, 2),
    Shape(2, 0, 1, 2),
    Shape(1, 1, 1, 2),
    Shape(3, 0, 1, 2),
    Shape(2, 0, 4, 8),
    Shape(2, 1, 1, 2),
    Shape(3, 1, 1, 2),
    Shape(4, 0, 2, 8),
    Shape(2, 2, 2, 8),
    Shape(3, 1, 16, 128),
    Shape(5, 2, 16, 1024),
]
_WITNESSES = [
    Shape(1, 0, 1, 2),
    Shape(1, 0, 2, 4),
    Shape(1, 1, 1, 2),
    Shape(1, 0, 4, 16),
    Shape(1, 1, 2, 8),
    Shape(1, 2, 2, 8),
    Shape(1, 2, 8, 128),
]
_FIRST_EFFORT = 10_000_000
_MOST_EFFORT = 2**31
_BATCH = 8
_MOST_RETRIED = 16


class Fitter:
    """Each group of unknowns climbs its own ladder of shapes, and only when it takes part in a conflict.

    Most demands follow from a few, so the solver gets one only after a candidate has violated it.
    """

    def __init__(self, signatures: Mapping[Unknown, Signature], landmarks: Sequence[int], seed: int) -> None:
        self._signatures, self._landmarks, self._seed = signatures, landmarks, seed
        self._sizes = Counter(each.group for each in signatures)
        self._ladders = {
            group: [shape for shape in _RANKINGS if self._sizes[group] > 1 or not shape.shared] if name else _WITNESSES
            for group, name, _ in signatures
        }
        self._rungs = dict.fromkeys(self._ladders, 0)
        self._effort, self._exhaustive = _FIRST_EFFORT, True
        self._demands: list[Term] = []
        self._start()

    def _start(self) -> None:
        self._templates = {}
        for unknown, signature in self._signatures.items():
            shape = self._ladders[unknown.group][self._rungs[unknown.group]]
            places = self._sizes[unknown.group] - 1
            self._templates[unknown] = Template(unknown, signature, shape, self._landmarks, places)
        self._solver = Solver({"rlimit": self._effort, "random_seed": self._seed, "arith.solver": 2})
        self._solver.add(limit for each in self._templates.values() for limit in each.limits)
        self._wishes = list(dict.fromkeys(wish for each in self._templates.values() for wish in each.wishes))
        self._constraints: dict[Term, Term] = {}
        self._asserted: dict[Term, Term] = {}
        """Each demand that the solver has, under the flag that switches it on."""

    def demand(self, demands: Iterable[Term]) -> None:
        self._demands[:0] = demands

    def fit(self) -> Meaning:
        while (conflict := self._conflict()) is not None:
            self._grow(groups_in(conflict))
        found = {unknown: each.instance(self._solver) for unknown, each in self._templates.items()}
        return lambda unknown, args: terms.substitute_all(
            found[unknown], dict(zip(self._signatures[unknown].variables, args, strict=True))
        )

    def _grow(self, groups: set[int]) -> None:
        """At the top of the ladders it starts again with more effort, if the solver has given up on the way."""
        if growing := [group for group in groups if self._rungs[group] + 1 < len(self._ladders[group])]:
            lowest = min(self._rungs[group] for group in growing)
            self._rungs.update({group: lowest + 1 for group in growing if self._rungs[group] == lowest})
        elif groups and not self._exhaustive and self._effort < _MOST_EFFORT // 4:
            self._rungs, self._effort, self._exhaustive = dict.fromkeys(self._rungs, 0), 4 * self._effort, True
        else:
            raise Insufficient("no ranking or witness of the shapes tried fits the counterexamples")
        self._start()

    def _conflict(self) -> list[Term] | None:
        """Demands that the templates cannot meet; or none, and then the solver has a model of all."""
        granted, denied = self._wishes, []
        try:
            while not self._meets(granted):
                core = self._solver.core(granted)
                if not core:
                    return [self._asserted[flag] for flag in self._solver.core(list(self._asserted))]
                denied += core[len(core) // 2 :]
                granted = [each for each in granted if each not in denied]
            # A needless variable in a ranking costs rounds, and makes the invariants harder.
            for wish in denied[:_MOST_RETRIED]:
                if self._meets([*granted, wish]):
                    granted.append(wish)
            self._meets(granted)
        except Undecided:
            self._exhaustive = False
            return list(self._asserted.values())
        return None

    def _meets(self, wishes: Sequence[Term]) -> bool:
        while self._solver.satisfiable([*self._asserted, *wishes]):
            if not self._assert_violated():
                return True
        return False

    def _assert_violated(self) -> bool:
        violated = list(islice((each for each in self._demands if not self._solver.holds(self._filled(each))), _BATCH))
        for each in violated:
            flag = terms.var(f"demand{len(self._asserted)}", BOOL)
            self._asserted[flag] = each
            self._solver.add([terms.implies(flag, self._filled(each))])
        return bool(violated)

    def _filled(self, demand: Term) -> Term:
        if demand not in self._constraints:
            self._constraints[demand] = filled(demand, lambda unknown, args: self._templates[unknown].at(args))
        return self._constraints[demand]
