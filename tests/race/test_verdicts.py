"""The whole race against the reference evaluator."""

from random import Random

import hflz
from amounts import rounds
from hflz.logic.evaluate import evaluate
from hflz_chc.evidence import Undecided
from random_formulas import needs_an_engine, random_system


def test_random_formulas_with_alternation_get_the_right_verdict(deep):
    rng, verdicts = Random(6), []
    while min(verdicts.count(True), verdicts.count(False)) < rounds(8):
        system = random_system(rng, order=rng.choice([1, 2]), modal=rng.random() < 0.3)
        try:
            expected = evaluate(system)
        except Undecided:
            continue
        if verdicts.count(expected) < rounds(8) and needs_an_engine(system):
            assert hflz.solve(system).holds == expected
            verdicts.append(expected)
