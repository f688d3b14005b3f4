"""The back end `diagram`, which proves a formula as a model."""

from contextlib import suppress
from random import Random

import hflz
from hflz.backends.models.formulas import solve
from hflz.certificate.models.formulas import refuting_runs
from hflz.frontend import View
from hflz.logic.evaluate import evaluate
from hflz.passes.steps import Reduced
from hflz_chc.evidence import Undecided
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
