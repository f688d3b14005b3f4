"""That the Horn clauses of a script are satisfiable."""

from collections.abc import Sequence

from hflz.frontend import View
from hflz.frontend.scripts import ClauseGoal
from hflz_chc.clauses import ClauseSet
from hflz_chc.smtlib.commands import Question


class HornClaim(ClauseGoal):
    """It holds if the clauses have a model. For a query Z3's word for that is `unsat`, since nothing satisfies it."""

    def __init__(self, asked: Question) -> None:
        self.verdicts = ("unsat", "sat") if asked.is_query else ("sat", "unsat")
        self.question, self._asked = {}, asked
        self._views: list[View] = []

    def clauses(self) -> ClauseSet:
        return self._asked.clauses

    def origins(self) -> Sequence[str]:
        return [f"line {each.line}" for each in self._asked.origins]

    def essence(self) -> object:
        """What two askings of one question have in common."""
        return set(self.clauses().clauses)

    def views(self) -> Sequence[View]:
        from hflz_horn.claims.translation import to_system

        if not self._views:
            self._views = [View("clauses", to_system(self.clauses()), proves=True, refutes=True)]
        return self._views
