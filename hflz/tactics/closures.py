"""Choose which function parameters to specialise away."""

from hflz.passes.specialise import bounded_positions, copying_limit, only_kind
from hflz.passes.steps import Reduced
from hflz.tactics.simplify import simplify
from hflz_chc.evidence import Undecided


def specialised(reduced: Reduced) -> Reduced:
    """With a copy of each equation for the closures that it gets, unless they are too many, or μ and ν both occur."""
    positions = bounded_positions(reduced.system)
    if not positions or only_kind(reduced.system) is None:
        return reduced
    try:
        copied = reduced.then("specialise", positions=positions, limit=copying_limit(reduced.system))
    except Undecided:
        return reduced
    return (
        reduced
        if set(copied.system.equations) == set(reduced.system.equations)
        else simplify(copied, quantifiers=False)
    )
