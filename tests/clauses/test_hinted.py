"""Spacer on the text of a script, and evidence from its answer."""

from types import SimpleNamespace

import pytest

from hflz.certificate import checker
from hflz.race import head_start
from hflz.race.strategies import strategies
from hflz_chc.certificate import check
from hflz_chc.engines.engine import Session
from hflz_chc.engines.spacer.hinted import from_hint
from hflz_chc.evidence import Undecided
from hflz_chc.smt.searches.scripts import hint_from
from hflz_chc.smtlib.reader import read_script
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import Source
from hflz_horn.goal import HornGoal

SCRIPT = """(set-logic HORN)
(declare-datatypes ((Box 0)) (((box (content Int)))))
(declare-fun |a loop| (Int Box) Bool) (declare-fun step (Int Box) Bool) (declare-fun other (Int) Bool)
(declare-fun any (Int) Bool) (declare-fun never () Bool)
(assert (forall ((x Int)) (any x)))
(assert (forall ((x Int)) (=> (> x 3) (other x))))
(assert (forall ((x Int)) (=> (and (other x) never) false)))
(assert (forall ((x Int)) (=> (and (= x 0) (any x)) (|a loop| x (box 0))))) ; false)
(assert (forall ((x Int) (b Box)) (=> (and (|a loop| x b) (< x 4)) (step (+ x 1) b))))
(assert (forall ((x Int) (b Box)) (=> (step x b) (|a loop| x (box (+ (content b) 1))))))
(assert (forall ((x Int) (b Box)) (=> (and (|a loop| x b) (> x {})) false)))
(check-sat)
"""


@pytest.mark.parametrize(("bound", "expected"), [(3, False), (4, True)])
def test_a_hint_leads_to_evidence(bound, expected):
    script = SCRIPT.format(bound)
    with unlimited():
        problem, hint = read_script(Source("test", script)).clauses, hint_from(script)
        assert check(problem, from_hint(problem, hint, Session())) == expected
    assert expected or (6 in hint.used and 2 not in hint.used)


def test_z3_gets_no_command_that_touches_a_file(tmp_path):
    option = f'(set-option :regular-output-channel "{tmp_path / "out"}")'
    assert hint_from(option + SCRIPT.format(3)).used
    for text in f'(include "{tmp_path / "in"}")', f"(assert #|(|# true) {option} #|)|#)":
        with pytest.raises(Undecided, match=r"no include|its own way"):
            hint_from(text + SCRIPT.format(3))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("large", "children"), [(0, 1), (10**9, 0)])
def test_the_strategy_gives_evidence_with_or_without_a_head_start(large, children, monkeypatch):
    monkeypatch.setattr(head_start, "_LARGE", large)
    script = SCRIPT.format(3)
    start = head_start.HeadStart(SimpleNamespace(text=script, backends=(), is_open=False, jobs=2), "smt2")
    try:
        assert bool(start.child) == children
        goal = HornGoal(read_script(Source("test", script)))
        every = list(strategies(goal, [], 2, text=start))
        [strategy] = [each for each in every if each.name == "chc:spacer-text"]
        assert (strategy is every[0]) == bool(children)
        assert not checker.check(goal, strategy.run(Session())).holds
    finally:
        start.cancel()
