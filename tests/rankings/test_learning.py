import json
from itertools import count

import pytest

from hflz.backends import rankings
from hflz.backends.backend import Insufficient
from hflz.backends.catalog import named
from hflz.backends.rankings.fitting import Fitter
from hflz.certificate.checker import check
from hflz.frontend.loading import frontend_for, load
from hflz.passes.steps import Reduced
from hflz.tactics.simplify import simplify
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Undecided
from hflz_chc.support.source import Source

pytestmark = pytest.mark.usefixtures("deep")


@pytest.fixture(autouse=True)
def few_rounds(monkeypatch):
    fit, rounds = Fitter.fit, count()

    def counted(self):
        assert next(rounds) < 80
        return fit(self)

    monkeypatch.setattr(Fitter, "fit", counted)


def learn(text, backend="chc", dual=False):
    """The checked verdict, and the choices of the steps."""
    source = Source("problem", "%HES\n" + text)
    goal = load(frontend_for(source, None, "solve"), source, {})
    reduced = Reduced.of(goal.views()[0])
    reduced = simplify(reduced.then("dual") if dual else reduced)
    evidence = json.loads(json.dumps(rankings.solve(reduced, named(backend), "alternate", Session())))
    return check(goal, evidence).holds, {key: value for step in evidence["steps"] for key, value in step.items()}


RANKED = {
    "linear": "S =v ∀i. ∀n. X i n. X i n =u i >= n \\/ X (i + 2) (n + 1).",
    "far constant": "S =v ∀i. X i. X i =u i >= 5000 \\/ X (i + 2).",
    "invariant": "S =v ∀x. ∀d. d < 1 \\/ X x d. X x d =u x < 0 \\/ X (x - d) d.",
    "lexicographic": "S =v ∀x. ∀y. X x y. X x y =u x < 0 \\/ y < 0 \\/ (X x (y - 1) /\\ ∀z. X (x - 1) z).",
    "multi-phase": "S =v ∀x. ∀y. X x y. X x y =u x < 0 \\/ X (x + y) (y - 1).",
    "piecewise": "S =v ∀x. X x. X x =u (x <= 0 \\/ X (1 - x)) /\\ (x >= 0 \\/ X (0 - x - 1)).",
    "choice": "S =v ∀x. X x. X x =u x < 0 \\/ X (x + 1) \\/ X (x - 2).",
    "alternation": "S =v ∀x. X x. X x =u (x <= 0 \\/ X (x - 2)) /\\ Y x. Y y =v Y y /\\ (y <= 5 \\/ X (y - 3)).",
}


@pytest.mark.parametrize("kind", RANKED)
def test_a_ranking_is_learned(kind):
    holds, choices = learn(RANKED[kind])
    assert holds
    assert choices["rankings"]


def test_the_simplest_ranking_is_preferred():
    [ranking] = learn("S =v ∀x. ∀y. X x y. X x y =u x < 0 \\/ y = 7 \\/ X (x - 2) (y + 1).")[1]["rankings"]
    [component] = ranking["X"]
    assert "y" not in component


def test_ackermann_terminates():
    text = """S =v ∀m. ∀n. m < 0 \\/ n < 0 \\/ A m n (\\r. true).
    A m n k =u (m != 0 \\/ k (n + 1)) /\\ (m = 0 \\/ n != 0 \\/ A (m - 1) 1 k)
        /\\ (m = 0 \\/ n = 0 \\/ A m (n - 1) (\\r. A (m - 1) r k))."""
    assert learn(text, "refinement")[0]


WITNESSED = {
    "linear": "S =v ∀a. ∀b. ∃y. G y a b. G y a b =v y = 2 * a - b + 1 /\\ G (y + 2) (a + 1) b.",
    "piecewise": "S =v ∀a. ∃y. G y a. G y a =v (y = a \\/ y + a = 0) /\\ y >= 0 /\\ G y (0 - a).",
    "with a ranking": "S =v ∀x. X x. X x =u x <= 0 \\/ ∃y. y + 3 > x /\\ X y.",
}


@pytest.mark.parametrize("backend", ["chc", "refinement"])
@pytest.mark.parametrize("kind", WITNESSED)
def test_a_witness_is_learned(kind, backend):
    holds, choices = learn(WITNESSED[kind], backend)
    assert holds
    assert choices["witnesses"]


def test_a_witness_for_the_dual_shows_divergence():
    assert learn("S =v ∀x. X x. X x =u x < 40 \\/ ∀y. y <= x \\/ X y.", dual=True)[0] is False


def test_a_loop_has_no_ranking():
    with pytest.raises(Insufficient):
        learn("S =v X 0. X x =u X (1 - x).")


def test_a_formula_without_mu_and_exists_is_left_to_others():
    with pytest.raises(Undecided, match="needs no ranking"):
        learn("S =v X 0. X x =v x >= 0 /\\ X (x + 1).")
