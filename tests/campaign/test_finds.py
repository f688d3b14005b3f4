"""What the campaign has found, shrunk."""

import pytest

from hflz.certificate.checker import check
from hflz.frontend.loading import frontend_for, load
from hflz.race.strategies import strategies
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Undecided
from hflz_chc.support.source import Source
from systems.support import MODELS, goals

pytestmark = pytest.mark.usefixtures("deep")


def _goal(text, file="f.hes", **options):
    source = Source(file, text)
    return load(frontend_for(source, None, None), source, options)


def _holds(goal, name):
    (strategy,) = [each for each in strategies(goal, [name.split()[0]], 1) if each.name == name]
    return check(goal, strategy.run(Session())).holds


def test_spacer_takes_integer_counters_beside_fractions():
    goal = goals((MODELS / "heater.model").read_text())["warms_up"]
    assert _holds(goal, "chc:spacer-global")


def test_a_derivation_refutes_under_a_least_fixpoint():
    goal = _goal("%HES\nS =v F (\\x. x > 0) 3. F p x =u p x /\\ (F p (x - 1) \\/ F p (x - 2)).")
    assert _holds(goal, "unfolding:derivation") is False


def test_a_derivation_over_integers_that_leaves_the_range_of_a_word_is_not_offered():
    text = """(declare-fun P ((_ BitVec 5) (_ BitVec 5) (_ BitVec 5)) Bool)
        (assert (forall ((n (_ BitVec 5))) (P #b00000 #b00001 n)))
        (assert (forall ((x (_ BitVec 5)) (y (_ BitVec 5)) (n (_ BitVec 5)))
          (=> (P x y n) (P (bvadd y #b00001) (bvand n #b00011) n))))
        (assert (forall ((x (_ BitVec 5)) (y (_ BitVec 5)) (n (_ BitVec 5)))
          (=> (and (P x y n) (= (bvadd y x) #b00000) (= (bvsdiv x #b00011) #b00000)) false)))"""
    with pytest.raises(Undecided, match="leaves the range"):
        _holds(_goal(text, "c.smt2"), "chc:spacer-informed (integers)")
    assert _holds(_goal(text, "c.smt2"), "chc:spacer-global")
