"""Answers in the user's own terms, and hints in the same terms. `docs/manual/explanations.md` describes both."""

from collections.abc import Sequence

from hflz.certificate.checker import Checked
from hflz.frontend import Goal


def explain(goal: Goal, checked: Checked) -> Sequence[str]:
    """The best explanation. The search for it may not end, so a worker uses `story.explanations` instead."""
    from hflz.explanation.story import explanations

    return list(explanations(goal, checked))[-1]
