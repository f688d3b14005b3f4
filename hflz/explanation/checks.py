"""Find which checks of a goal can be proved one at a time. This decides no verdict."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from hflz.backends.clausal import typable_shape
from hflz.certificate.checker import Evidence, check
from hflz.explanation.hints import Claim
from hflz.explanation.inference import EFFORT, Typing, bounded, prove_with_hints
from hflz.frontend import Check
from hflz.frontend.loading import FormulaGoal
from hflz.logic.system import System
from hflz.passes.steps import Reduced
from hflz.tactics.closures import specialised
from hflz.tactics.simplify import simplify
from hflz_chc.evidence import Rejected, Undecided


def provable(checks: Sequence[Check], hints: Sequence[Claim]) -> Iterator[int]:
    """Their positions. All get a small effort first, so that a hard one does not hide the easy ones behind it."""
    pending = {position: each.formula for position, each in enumerate(checks) if each.formula is not None}
    for effort in EFFORT // 15, EFFORT:
        for position, formula in list(pending.items()):
            if _proved(formula(), hints, effort):
                del pending[position]
                yield position


def _proved(system: System, hints: Sequence[Claim], effort: int) -> bool:
    goal, solve = FormulaGoal(system), partial(bounded, effort=effort)
    start = Reduced.of(goal.views()[0])
    with suppress(Undecided, Rejected):
        if hints:
            return check(goal, prove_with_hints(start, hints, solve, lambda warnings: None)).holds
    return bounded_proof(system, effort) is not None


def bounded_proof(system: System, effort: int = EFFORT) -> Evidence | None:
    """Evidence that the checker has accepted for the `FormulaGoal` of this formula."""
    goal = FormulaGoal(system)
    with suppress(Undecided, Rejected):
        reduced = typable_shape(specialised(simplify(Reduced.of(goal.views()[0]), quantifiers=False)))
        evidence = Typing(reduced, ()).prove(partial(bounded, effort=effort))
        return evidence if check(goal, evidence).holds else None
    return None
