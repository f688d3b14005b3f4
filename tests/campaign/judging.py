"""Which outcomes are faults."""

from collections.abc import Iterator, Sequence

from campaign.families import Case

_FAULTS = ("its evidence was rejected", "internal error", "crashed", "Spacer stopped", "Z3 stopped")
_LIMITS = ("canceled", "resource limit")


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
