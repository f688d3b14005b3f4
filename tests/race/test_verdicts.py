"""The whole race against the reference evaluator."""

from random import Random

import hflz
from amounts import floor, rounds
from hflz.logic.evaluate import evaluate
from hflz_chc.evidence import Undecided
from random_formulas import random_system


def test_random_formulas_with_alternation_get_the_right_verdict(deep):
    rng, decided = Random(6), 0
    for _ in range(rounds(30)):
        system = random_system(rng, order=rng.choice([1, 2]), modal=rng.random() < 0.3)
        try:
            expected = evaluate(system)
        except Undecided:
            continue
        assert hflz.solve(system).holds == expected
        decided += 1
    assert decided >= floor(15)
