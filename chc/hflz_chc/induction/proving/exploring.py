"""A prover that works from the bottom up: it proves the laws that tests suggest, and tries the goal in between."""

from collections.abc import Iterator
from itertools import islice

from hflz_chc.induction.discovery import Discovery
from hflz_chc.induction.proving.prover import Prover
from hflz_chc.terms import Term

_EFFORT_FOR_LAW = 250
_EFFORT_FOR_GOAL = 200
_FIRST_BATCH = 3
_MOST_RETRIED = 8


class Explorer(Prover):
    def _stages(self, formula: Term) -> Iterator[tuple[int, float]]:
        usual = super()._stages(formula)
        if (first := next(usual, None)) is None:
            return
        yield first
        self._prove_hints(1)
        self._groundwork.summarise([formula], ["size"])
        laws, size = Discovery(self._problem._replace(goal=formula), self._tester).laws(), _FIRST_BATCH
        self._waiting: dict[Term, tuple[int, int]] = {}
        """The laws that are not proved, with the number of facts at the last attempt and the number of attempts."""
        while batch := list(islice(laws, size)):
            version, size = self._library.version, size + 1
            self._waiting.update(dict.fromkeys(batch, (-1, 0)))
            self._work_off()
            if self._library.version > version:
                yield 1, _EFFORT_FOR_GOAL
        yield from usual

    def _work_off(self) -> None:
        """Tries each new law, and again the earliest of the others whenever there are new facts."""
        while due := [law for law, (version, _) in self._waiting.items() if version < self._library.version]:
            new = [law for law in due if not self._waiting[law][1]]
            retried = [law for law in due if law in list(self._waiting)[:_MOST_RETRIED]]
            if not (chosen := new or retried):
                return
            for law in chosen:
                attempts = self._waiting[law][1]
                if self._search.establish(law, int(attempts == 1), _EFFORT_FOR_LAW):
                    del self._waiting[law]
                else:
                    self._waiting[law] = self._library.version, attempts + 1
