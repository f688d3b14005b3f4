"""Which outcomes are faults."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from campaign.families import Problem

_FAULTS = ("its evidence was rejected", "internal error", "crashed", "Spacer stopped", "Z3 stopped")
_LIMITS = ("canceled", "resource limit")


class Case(NamedTuple):
    """One problem given to one strategy. The `outcome` is whether it holds, or why there is no verdict.

    A verdict on a program comes with its `report`, and with a replay `script` if it has a failing run.
    """

    problem: Problem
    strategy: str
    outcome: bool | str
    report: Sequence[str] = ()
    script: str = ""


def finds(holds: bool | None, cases: Sequence[Case]) -> Iterator[tuple[str, Case]]:
    """The faults among the cases of one family. Without an oracle's answer, the first verdict stands in for it."""
    complaint = "wrong verdict"
    for case in cases:
        if isinstance(case.outcome, str):
            if case.outcome.startswith(_FAULTS) and not any(each in case.outcome for each in _LIMITS):
                yield case.outcome, case
        elif holds is None:
            holds = case.outcome != case.problem.flips
            complaint = f"disagrees with {case.strategy} on the mutant '{case.problem.mutation}'"
        elif holds != (case.outcome != case.problem.flips):
            yield complaint, case
