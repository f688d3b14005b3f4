"""The simplest rankings and witnesses that meet every demand so far."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from hflz.backends.backend import Insufficient
from hflz.backends.learning.sketch import Meaning, Signature, Unknown, filled, groups_in
from hflz.backends.learning.templates import Shape, Template
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import BOOL, Names, Term

_RANKINGS = [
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
_EFFORT = 3_000_000


class Fitter:
    """Each group of unknowns climbs its own ladder of shapes, and only when it takes part in a conflict."""

    def __init__(self, signatures: Mapping[Unknown, Signature], landmarks: Sequence[int], seed: int) -> None:
        self._signatures, self._landmarks, self._seed = signatures, landmarks, seed
        self._sizes = Counter(each.group for each in signatures)
        self._ladders = {each.group: _RANKINGS if each.name else _WITNESSES for each in signatures}
        self._rungs = dict.fromkeys(self._ladders, 0)
        self._demands: dict[Term, Term] = {}
        """Each under the flag that switches it on."""
        self._start()

    def _start(self) -> None:
        names = Names()
        self._templates = {}
        for unknown, signature in self._signatures.items():
            shape = self._ladders[unknown.group][self._rungs[unknown.group]]
            places = self._sizes[unknown.group] - 1
            self._templates[unknown] = Template(signature, shape, self._landmarks, places, names)
        self._solver = Solver({"rlimit": _EFFORT, "random_seed": self._seed, "arith.solver": 2})
        self._solver.add(limit for each in self._templates.values() for limit in each.limits)
        self._wishes = [wish for each in self._templates.values() for wish in each.wishes]
        for flag in self._demands:
            self._assert(flag)

    def _assert(self, flag: Term) -> None:
        demand = filled(self._demands[flag], lambda unknown, args: self._templates[unknown].at(args))
        self._solver.add([terms.implies(flag, demand)])

    def demand(self, demands: Iterable[Term]) -> None:
        for each in demands:
            flag = terms.var(f"demand{len(self._demands)}", BOOL)
            self._demands[flag] = each
            self._assert(flag)

    def fit(self) -> Meaning:
        while (conflict := self._conflict()) is not None:
            groups = groups_in([self._demands[flag] for flag in conflict])
            growing = [group for group in groups if self._rungs[group] + 1 < len(self._ladders[group])]
            if not growing:
                raise Insufficient("no ranking or witness of the shapes tried fits the counterexamples")
            lowest = min(self._rungs[group] for group in growing)
            self._rungs.update({group: lowest + 1 for group in growing if self._rungs[group] == lowest})
            self._start()
        found = {unknown: each.instance(self._solver) for unknown, each in self._templates.items()}
        return lambda unknown, args: terms.substitute_all(
            found[unknown], dict(zip(self._signatures[unknown].variables, args, strict=True))
        )

    def _conflict(self) -> list[Term] | None:
        """Demands that the templates cannot meet; or none, and then the solver has a model."""
        flags, wishes = list(self._demands), self._wishes
        try:
            if not self._solver.satisfiable(flags):
                return self._solver.core(flags)
            while not self._solver.satisfiable([*flags, *wishes]):
                core = self._solver.core(wishes)
                dropped = core[len(core) // 2 :]
                wishes = [each for each in wishes if each not in dropped]
        except Undecided:
            return flags
        return None
