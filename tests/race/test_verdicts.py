"""The whole race against the reference evaluator."""

from random import Random

import hflz
from hflz.logic.evaluate import evaluate
from hflz_chc.evidence import Undecided
from random_formulas import random_system


def test_random_formulas_with_alternation_get_the_right_verdict(deep):
    rng, decided = Random(6), 0
    for _ in range(30):
        system = random_system(rng, order=rng.choice([1, 2]), modal=rng.random() < 0.3)
        try:
            expected = evaluate(system)
        except Undecided:
            continue
        holds = hflz.solve(system, timeout=3).holds
        assert holds in (None, expected)
        decided += holds is not None
    assert decided >= 15
