from random import Random

import pytest

import hflz
from amounts import floor, rounds
from hflz.frontend import View
from hflz.logic.evaluate import evaluate
from hflz.passes.rank import data, least_nests, rank
from hflz.passes.steps import Reduced
from hflz_chc import terms
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.smtlib.printer import print_term
from hflz_chc.support.source import InputError
from random_formulas import random_system


def parsed(text):
    return hflz.parse("%HES\n" + text)


def random_component(rng, variables):
    integers = [each for each in variables if each.sort is terms.INT]

    def linear():
        return terms.add([terms.num(rng.randint(-1, 3)), *[terms.scale(rng.randint(-1, 1), x) for x in integers]])

    if integers and rng.random() < 0.3:
        return terms.ite(terms.le(rng.choice(integers), terms.num(rng.randint(0, 2))), linear(), linear())
    return linear()


def random_rankings(rng, system):
    params = {each.name: data(each.params) for each in system.equations}
    return [
        {
            name: [print_term(random_component(rng, params[name]), variables=params[name]) for _ in range(length)]
            for name in nest.members
        }
        for nest in least_nests(system)
        for length in [rng.randint(1, 3)]
    ]


def test_no_ranking_proves_an_invalid_formula(deep):
    rng = Random(0)
    proved = tempted = alternating = 0
    for _ in range(rounds(300)):
        system = random_system(rng, order=rng.choice([1, 1, 2, 3]))
        if not least_nests(system):
            continue
        start = Reduced.of(View("formula", system, proves=True, refutes=True))
        ranked = start.then("rank", rankings=random_rankings(rng, system))
        assert ranked.if_invalid is None
        assert all(each.greatest and each.body.free <= set(each.params) for each in ranked.system.equations)
        try:
            before, after, relaxed = (evaluate(x.system, steps=20_000) for x in (start, ranked, start.then("relax")))
        except Undecided:
            continue
        assert before or not after
        proved += after
        tempted += relaxed and not before
        alternating += system.alternation_depth > 1
    assert min(proved, tempted, alternating) >= floor(5)


@pytest.mark.parametrize(
    ("text", "ranking", "proved"),
    [
        ("S =v X 3. X x =u x <= 0 \\/ X (x - 1).", {"X": ["x"]}, True),
        ("S =v X 3. X x =u x <= 0 \\/ X (x - 1).", {"X": []}, False),
        ("S =v X 3. X x =u X (x - 1).", {"X": ["x"]}, False),
        ("S =v X 3. X x =u X x.", {"X": ["x", "0"]}, False),
        ("S =v X 0. X x =u X (1 - x).", {"X": ["x", "(- 1 x)"]}, False),
        ("S =v X 3. X x =u x <= 0 \\/ Y (x - 1). Y y =v Y y /\\ X y.", {"X": ["x"], "Y": ["y"]}, True),
        ("S =v X 3. X x =u Y (x - 1). Y y =v X (y + 1).", {"X": ["x"], "Y": ["y"]}, False),
        ("S =v X 3. X x =u x <= 0 \\/ A X (x - 1). A p y =v p y.", {"X": ["x"]}, True),
        ("S =v X 3. X x =u A X x. A p y =v p y.", {"X": ["x"]}, False),
        ("S =v X 3. X x =u (\\x. X (x - 1)) (x + 1).", {"X": ["x"]}, False),
        ("S =v X 3. X x =u ∃x. x = 4 /\\ X (x - 1).", {"X": ["x"]}, False),
    ],
)
def test_a_call_has_to_descend(text, ranking, proved):
    assert evaluate(rank(parsed(text), [ranking])) is proved


@pytest.mark.parametrize(
    "rankings",
    [
        [],
        [{"X": ["x"]}],
        [{"X": ["x"], "Y": ["y", "y"]}],
        [{"X": ["(< x 0)"], "Y": ["y"]}],
        [{"X": ["0.5"], "Y": ["y"]}],
        [{"X": ["y"], "Y": ["y"]}],
    ],
)
def test_a_forged_ranking_is_refused(rankings):
    with pytest.raises((Rejected, InputError)):
        rank(parsed("S =v X 3. X x =u Y (x - 1). Y y =v X y."), rankings)
