"""The back ends `diagram` and `states`, which treat a formula as a model."""

from contextlib import suppress
from random import Random

import pytest

import hflz
from hflz.backends.models import calls
from hflz.backends.models.formulas import solve
from hflz.certificate.models.calls import CallGame
from hflz.certificate.models.formulas import refuting_runs
from hflz.certificate.models.games import check_strategy
from hflz.frontend import View
from hflz.logic.dual import dual
from hflz.logic.evaluate import evaluate
from hflz.passes.steps import Reduced
from hflz_chc.evidence import Rejected, Undecided
from random_formulas import random_system

ROUNDS = "%HES\nS =v ∀n. Round n.\n{}\n{}\n"
ROUND, COUNT = "Round n =v Count n n.", "Count i n =μ (i <= 0 \\/ Count (i - 1) n) /\\ (i > 0 \\/ Round (n + 1))."


def test_the_outermost_equation_decides(file):
    path = file(ROUNDS.format(ROUND, COUNT), "f.hes")
    result = hflz.solve(path, backend="diagram", explain=True)
    assert result.holds and "a diagram of" in "\n".join(result.explanation)
    assert hflz.solve(file(ROUNDS.format(COUNT, ROUND), "g.hes"), backend="diagram").holds is None


def test_a_diagram_proves_only_valid_formulas(deep):
    random, proved = Random(0), 0
    for _ in range(60):
        system = random_system(random, order=1)
        with suppress(Undecided):
            refuting_runs(system)
            solve(Reduced.of(View("formula", system, proves=True, refutes=True)), rungs=2)
            assert evaluate(system)
            proved += 1
    assert proved > 5


OFTEN = "%HES\nS =v Often 1.\nOften n =v Reach n.\n"
OFTEN += "Reach n =u (n = {} /\\ Often 9) \\/ Reach ((n * 9) % 101) \\/ Reach ((n * 81) % 101)."
COLLATZ = "%HES\nS =v ∀n. n < {} \\/ n > 30 \\/ Stops n.\n"
COLLATZ += "Stops n =u n = 1 \\/ (n % 2 = 0 /\\ Stops (n / 2)) \\/ (n % 2 = 1 /\\ Stops (3 * n + 1))."


@pytest.mark.parametrize(
    ("text", "valid"),
    [(OFTEN.format(1), True), (OFTEN.format(3), False), (COLLATZ.format(1), True), (COLLATZ.format(0), False)],
)
def test_finitely_many_calls_are_decided_either_way(file, text, valid):
    result = hflz.solve(file(text, "f.hes"), backend="states", explain=True)
    assert result.holds is valid
    assert "a strategy wins" in "\n".join(result.explanation)


@pytest.mark.parametrize("goal", ["∀n. n < 0 \\/ F n", "∃n. F n", "F 0"])
def test_infinitely_many_calls_are_left_open(goal):
    system = hflz.parse(f"%HES\nS =v {goal}.\nF n =v F (n + 1).")
    with pytest.raises(Undecided):
        calls.solve(Reduced.of(View("formula", system, proves=True, refutes=True)), most=100)


def test_the_game_on_calls_agrees_with_the_reference(deep):
    random, verdicts = Random(0), []
    for _ in range(300):
        system = random_system(random, order=1)
        with suppress(Undecided):
            found = calls.solve(Reduced.of(View("formula", system, proves=True, refutes=True)), most=200)
            valid, strategy = not found["steps"], (found["strategy"], found["positions"])
            winner, loser = (system, dual(system)) if valid else (dual(system), system)
            check_strategy(CallGame(winner), [winner.goal], *strategy)
            with pytest.raises((Rejected, Undecided)):
                check_strategy(CallGame(loser), [loser.goal], *strategy)
            assert evaluate(system) == valid
            verdicts.append(valid)
    assert min(verdicts.count(True), verdicts.count(False)) > 30
