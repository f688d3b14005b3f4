"""The back end `states`: a formula with finitely many calls is decided as a finite model is, by a parity game."""

from itertools import count

from hflz.backends.games import Solution
from hflz.backends.models.exploring import require_small
from hflz.certificate.checker import Evidence, about_formula
from hflz.certificate.models.calls import CallGame
from hflz.logic import formulas as f
from hflz.logic.formulas import Formula
from hflz.logic.system import System
from hflz.passes.steps import Reduced
from hflz_chc.evidence import Undecided
from hflz_chc.terms import INT, REAL, Term

_MOST_POSITIONS = 30_000


def solve(reduced: Reduced, most: int = _MOST_POSITIONS) -> Evidence:
    solution = _solved(reduced.system, most)
    if not solution.is_proved(reduced.system.goal):
        reduced = reduced.then("dual")
        solution = _solved(reduced.system, most)
    if reduced.if_valid is None:
        raise Undecided("the result would not carry over to the problem")
    choices, size = solution.choices([reduced.system.goal])
    return about_formula(reduced, "states", {"strategy": choices, "positions": size})


def _solved(system: System, most: int) -> Solution[Formula]:
    game, turns = CallGame(system), count()

    def turn(position: Formula) -> tuple[bool, list[Formula], int]:
        if next(turns) > most:
            raise Undecided(f"the game has more than {most} positions")
        args = [each for each in f.spine(position)[1] if isinstance(each, Term)]
        require_small([each.data for each in args if each.op == "const" and each.sort in (INT, REAL)])
        return *game.moves(position), game.priority(position)

    return Solution([system.goal], turn)
