"""The interface of goals from SMT-LIB scripts, which add answers in the script's own language, and its Horn clauses."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from hflz.frontend import Goal, Goals, Witness
from hflz_chc.clauses import ClauseSet
from hflz_chc.evidence import ClauseEvidence

if TYPE_CHECKING:
    from hflz_chc.coq.statements.document import Exported


class ScriptGoal(Goal):
    """A question whose script may also ask for a model or a proof."""

    explains: Collection[bool] = ()
    """The input itself asks for what `--explain` prints: with True if the goal holds, and with False if it fails."""

    no_explanation: str

    def explanations(self, holds: bool, evidence: Witness | ClauseEvidence | None) -> Iterator[Sequence[str]]:
        """For a goal that can improve on its explanation: at least one, and the search for the next may not end.

        There is no `evidence` if the input itself asks, and the verdict was reached through a view.
        """
        yield [self.no_explanation] if evidence is None else self.explain(evidence)

    def coq_files(self, witness: Witness | None, is_refuted: bool = False) -> Iterator["Exported"]:
        """For a goal with neither views nor clauses: the proof that the witness gives, or else ever better drafts."""
        from hflz_chc.coq.statements.document import Untranslatable

        raise Untranslatable("this kind of input has no formula")


class ClauseGoal(ScriptGoal):
    """It holds exactly if its clauses are satisfiable. They reach the clause engines unchanged."""

    @abstractmethod
    def clauses(self) -> ClauseSet: ...

    @abstractmethod
    def origins(self) -> Sequence[str]:
        """Where each clause was written."""


def clauses_of(goal: Goal | Goals) -> ClauseSet | None:
    return goal.clauses() if isinstance(goal, ClauseGoal) else None


def asks_explanation(goal: Goal, holds: bool) -> bool:
    return isinstance(goal, ScriptGoal) and holds in goal.explains


def no_explanation(goal: Goal) -> str:
    return goal.no_explanation if isinstance(goal, ScriptGoal) else "no explanation was ready in time"
