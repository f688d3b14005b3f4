from random import Random

import pytest

import hflz
from amounts import floor, rounds
from hflz.backends.backend import Insufficient
from hflz.backends.refinement import REFINEMENT
from hflz.frontend import View
from hflz.logic import formulas as f
from hflz.logic.evaluate import evaluate
from hflz.logic.types import PredicateType
from hflz.passes.steps import Reduced
from hflz.tactics.approximate import approximations
from hflz.tactics.simplify import simplify
from hflz_chc import terms
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Rejected, Undecided
from random_formulas import random_system


def start(system):
    return Reduced.of(View("formula", system, proves=True, refutes=True))


def parsed(text):
    return start(hflz.parse("%HES\n" + text))


def with_small_counters(system, largest):
    """The evaluator cannot try every large counter. Without the larger ones the formula must still be sound."""

    def limited(formula):
        inner = f.with_parts(formula, [limited(part) for part in f.parts(formula)])
        if isinstance(inner, f.Quantifier) and inner.variable.name.startswith("fuel"):
            return f.forall([inner.variable], f.guarded(terms.le(inner.variable, terms.num(largest)), inner.body))
        return inner

    return system.map_bodies(limited)


def holds_within(reduced, offset, counters, steps=300_000):
    bounded = reduced.then("bound", scale=0, offset=offset, counters=counters)
    return evaluate(with_small_counters(bounded.system, offset), bound=3, steps=steps)


def test_sizes_do_not_change_the_value(deep):
    rng = Random("sizes")
    compared = 0
    for _ in range(rounds(110)):
        system = random_system(rng, order=rng.choice([2, 3]))
        types = {repr(p) for part in system.subformulas() for p in part.type.params if isinstance(p, PredicateType)}
        sized = start(system).then("sizes", types=[each for each in sorted(types) if rng.random() < 0.8]).system
        assert not sized.goal.free
        assert all(each.body.free <= set(each.params) for each in sized.equations)
        try:
            assert evaluate(sized, steps=10_000) == evaluate(system, steps=10_000)
        except Undecided:
            continue
        compared += sized != system and system.alternation_depth > 1
    assert compared >= floor(10)


def test_two_counters_prove_nothing_false(deep):
    rng = Random(2)
    compared = 0
    for _ in range(rounds(80)):
        system = random_system(rng, order=rng.choice([0, 1, 1, 2]))
        try:
            if not evaluate(system, steps=10_000):
                assert not holds_within(start(system), 2, 2, steps=20_000)
                compared += system.alternation_depth > 1
        except Undecided:
            continue
    assert compared >= floor(5)


@pytest.mark.parametrize("counters", [1, 2])
@pytest.mark.parametrize(
    ("equations", "valid"),
    [("X k =v Y k. Y k =u k (X k).", True), ("Y k =u k (X k). X k =v Y k.", False)],
)
def test_the_outer_equation_decides(equations, valid, counters):
    reduced = parsed(f"S =v X (\\p. p). {equations}")
    assert evaluate(reduced.system) == holds_within(reduced, 2, counters) == valid


@pytest.mark.parametrize("counters", [0, -1, 10**9])
def test_the_number_of_counters_is_checked(counters):
    with pytest.raises(Rejected):
        parsed("S =v F. F =u F.").then("bound", scale=1, offset=1, counters=counters)


def is_typable(reduced, engine="spacer-global"):
    try:
        REFINEMENT.solve(reduced, engine, Session())
    except Insufficient:
        return False
    return True


def proves(text, rung, engine):
    return is_typable(next(approximations(simplify(parsed(text)), rung)), engine)


@pytest.mark.parametrize(("counters", "unfoldings"), [(1, 1), (2, 2), (3, 4)])
def test_the_counters_run_down_like_digits(counters, unfoldings):
    countdowns = [parsed(f"S =v F {n}. F x =u x <= 1 \\/ F (x - 1).") for n in (unfoldings, unfoldings + 1)]
    bounded = [each.then("bound", scale=0, offset=1, counters=counters) for each in countdowns]
    assert [is_typable(each) for each in bounded] == [True, False]


def test_a_size_bounds_what_a_closure_hides():
    text = """S =v ∀n. Again (\\k. k n).
    Again get =v Count get /\\ Again (\\k. get (\\x. k (x + 1))).
    Count get =u get (\\x. x <= 0 \\/ Count (\\k. k (x - 1)))."""
    assert proves(text, 0, "spacer-global")


def test_ackermanns_function_needs_two_counters():
    text = """S =v ∀m. ∀n. m < 0 \\/ n < 0 \\/ Ack m n (\\r. true).
    Ack m n k =u (m != 0 \\/ k (n + 1)) /\\ (m = 0 \\/ n != 0 \\/ Ack (m - 1) 1 k)
        /\\ (m = 0 \\/ n = 0 \\/ Ack m (n - 1) (\\r. Ack (m - 1) r k))."""
    assert not proves(text, 0, "spacer-global")
    assert proves(text, 3, "ice")
