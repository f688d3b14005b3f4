"""The back end `pure`: a decision procedure for formulas without data. docs/internals/pure.md describes the method."""

from typing import Any

from hflz.backends.pure.extraction import extract
from hflz.backends.pure.plan import Plan
from hflz.backends.pure.propositions import play
from hflz.backends.pure.reading import describe, unfolding
from hflz.backends.pure.saturation import saturate
from hflz.certificate.pure.program import Program
from hflz.certificate.pure.strategy import Strategy
from hflz.certificate.refutation import Move
from hflz.logic.dual import dual
from hflz.logic.system import System
from hflz_chc.evidence import Undecided

__all__ = ["counterexample", "decide", "describe"]


def decide(system: System, side: str = "formula") -> tuple[bool, dict[str, Any]]:
    """Whether a pure system is valid, and a winning strategy: for the system if so, and else for its dual.

    `side` says whether to saturate the "formula" or its "dual". Either gives both verdicts. It is ignored if all
    recursion is of one kind, since the side that has only least fixpoints is then the better one.
    With "game", a formula without parameters is solved as a parity game, and any other raises `Undecided`.
    """
    plan = Plan(Program(system))
    if side == "game":
        return play(plan)
    kinds = {block.greatest for block in plan.blocks.values()}
    flipped = kinds.pop() if len(kinds) == 1 else {"formula": False, "dual": True}[side]
    support = saturate(plan, flipped)
    return support.lower != flipped, extract(plan, support)


def counterexample(system: System) -> list[Move]:
    """A refuting unfolding of a pure ν-formula without modalities. Raises `Undecided` if there is no short one."""
    valid, data = decide(system)
    if valid:
        raise Undecided("the formula is valid")
    return unfolding(Strategy(Program(dual(system)), data))
