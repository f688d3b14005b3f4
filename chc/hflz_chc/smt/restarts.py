"""A solver for small queries about divisibility and products.

On these Z3 mostly answers at once or branches for ever, and which of the two depends on its settings. So a query that
takes long starts again, with the other arithmetic solver, another seed and more effort.
"""

from collections.abc import Iterable, Sequence

from hflz_chc.evidence import Undecided
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import Term

_FIRST_EFFORT = 20_000
_MOST_ATTEMPTS = 40


class RestartingSolver:
    """`current` is the solver that gave the last answer, and so has its model or core."""

    def __init__(self, facts: Iterable[Term] = (), attempts: int = _MOST_ATTEMPTS, seed: int = 0) -> None:
        self._attempts, self._seed = attempts, seed
        self._facts = list(facts)
        self._attempt = 0
        self._start()

    def _start(self) -> None:
        effort = int(_FIRST_EFFORT * 1.33**self._attempt)
        arithmetic = 6 if self._attempt % 2 else 2
        seed = (self._seed + self._attempt) % 2**32
        self.current = Solver({"rlimit": effort, "arith.solver": arithmetic, "random_seed": seed})
        self.current.add(self._facts)

    def add(self, facts: Iterable[Term]) -> None:
        new = list(facts)
        self._facts += new
        self.current.add(new)

    def satisfiable(self, assumptions: Sequence[Term] = ()) -> bool:
        """Raises `Undecided` once the attempts are used up."""
        while True:
            try:
                return self.current.satisfiable(assumptions)
            except Undecided:
                if self._attempt + 1 >= self._attempts:
                    raise
                self._attempt += 1
                self._start()
