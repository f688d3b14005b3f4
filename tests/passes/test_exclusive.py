from random import Random

from hflz.logic.evaluate import evaluate
from passes.test_steps import parsed


def test_cases_become_implications_only_if_that_keeps_the_verdict(deep):
    rng, changed = Random(0), []

    def guard():
        sums, relations = ["x", "x", "-x", "x - y", "2 * y - 2 * x"], ["=", "=", "!=", "<", ">"]
        tests = [f"{rng.choice(sums)} {rng.choice(relations)} {rng.randint(0, 1)}" for _ in range(rng.randint(1, 2))]
        return " /\\ ".join(tests)

    for _ in range(100):
        body = " \\/ ".join(
            f"({guard()} /\\ {call})" for call in rng.sample(["T x", "T y", "F x"], rng.choice([2, 2, 3]))
        )
        for x, y in (0, 0), (1, 0), (0, 1), (2, 1), (-1, 1):
            reduced = parsed(f"S =v G ({x}) {y}. G x y =v {body}. T x =v T x. F x =u F x.")
            if (result := reduced.then("exclusive")) is not reduced:
                changed.append(evaluate(reduced.system))
                assert evaluate(result.system) is changed[-1]
    assert min(changed.count(True), changed.count(False)) >= 15


def test_a_base_case_and_a_positive_case_exclude_each_other():
    written = parsed("S n =v F n. F n =u (n = 0 /\\ F 1) \\/ (n > 0 /\\ F 2).")
    meant = parsed("S n =v F n. F n =u (n = 0 \\/ n > 0) /\\ (n != 0 \\/ F 1) /\\ (n <= 0 \\/ F 2).")
    assert written.then("exclusive").system == meant.system
