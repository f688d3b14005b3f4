"""Specs of CTL that take a plan of several phases, or that one run refutes, on infinitely many states."""

from contextlib import suppress
from functools import cache
from random import Random

import pytest

from amounts import floor, rounds
from hflz.backends.models.guiding import Guide
from hflz.certificate.checker import check
from hflz.certificate.models.plans import aims, sets_of
from hflz.temporal.models.space import Space
from hflz.temporal.words import necessary
from hflz_chc import terms
from hflz_chc.evidence import Rejected
from hflz_chc.queries import ask_z3
from hflz_systems.questions.goals import LinearGoal
from systems.explicit import TESTS, Checker, sample
from systems.support import decide, evidence, goals, load

ERRAND = """
var x: int = 0
var key: bool = false
action east do x += 1
action west do x -= 1
action pick when x = 100 and not key do key := true
spec it: AG EF (key and x = -7)
"""
SHUTTLE = """
var load: int
init load >= 0
machine cart { out: home -> away when load > 0 do load -= 1   back: away -> home   fill: home -> home do load += 5 }
spec it: AG EF (cart = home and load = 0)
"""
BANK = """
stock balance = 100
var open: bool = true
flow deposit(v: real): outside -> balance by v when open and v > 0
flow withdraw(v: real): balance -> outside by v when open and 0 < v <= balance
action close when open and balance = 0 do open := false
spec it: AG (open implies EG open)
"""


LATER = """
var x: int = 0
var fuel: int
init fuel >= 0
action east do x += 1
action west do x -= 1
action burn when fuel > 0 do fuel -= 1
fair burn
spec it: AF (fuel = 0 and EF x = 7)
"""


@cache
def by_plans(text):
    return evidence(goals(text)["it"], "lemmas")


@pytest.mark.parametrize("text", [ERRAND, SHUTTLE, BANK, BANK.replace("EG open", "EF not open"), LATER], ids=len)
def test_a_plan_proves_a_spec(text):
    assert check(goals(text)["it"], by_plans(text)).holds


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (ERRAND, "action west", "action west when x != 40"),
        (ERRAND, "x -= 1", "x -= 1, key := false"),
        (ERRAND, "EF (key and x = -7)", "E[x != 50 until (key and x = -7)]"),
        (SHUTTLE, "load > 0", "load > 1"),
        (BANK, "spec", "action crash when open do open := false fair crash spec"),
        (BANK, "EG open", "E[open until balance < 0]"),
    ],
)
def test_a_plan_does_not_fit_a_model_that_fails(text, old, new):
    data = by_plans(text)
    with pytest.raises(Rejected):
        check(goals(text.replace(old, new))["it"], data)


@pytest.mark.parametrize(
    ("spec", "phase"),
    [
        ("EF x = -1", [None, [0], {"x": 1}]),
        ("EF x = -1", [0, [0], {"x": -1}]),
        ("EF x = -1", [0, [], {"x": -1}]),
        ("EF x = -1", [0, [0], {"x": 1}]),
        ("EF x = -1", [1, [0], {}]),
        ("EG x < 9", [None, [], {}]),
        ("EG x < 9", [None, [0], {}]),
        ("EG x < 9", [None, [1], {}]),
        ("EG x < 9", [None, [0], {"x": 1}]),
    ],
)
def test_a_forged_phase_does_not_gain_the_initial_state(spec, phase):
    goal = goals(f"var x: int = 0 action up do x += 1 spec it: {spec}")["it"]
    (aim,) = aims(goal.model, goal.formula).values()
    sets = []
    with suppress(Rejected):
        sets = sets_of(goal.model, aim, [phase], ask_z3)
    assert not ask_z3([goal.model.initial, terms.or_(sets)])


TANK = """
param rate, inflow: real
assume rate > 0 and inflow > 0
stock tank = 1000
action fill do tank += inflow
action rain(v: real) when v > 0 do tank += v
action drain when tank > 0 do tank := max(0, tank - rate)
spec it: AG EF tank = 0
"""
BATCHES = """
param size: int
assume size > 0
var queued: int = 0
machine worker { take: idle -> busy when queued > 0   done: busy -> idle do queued := max(0, queued - size) }
action one do queued += 1
action burst(n: int) when n > 0 do queued += n
spec it: AG EF (queued = 0 and worker = idle)
"""
TIMER = """
param timeout: real
assume timeout > 0
var clock: real = 0
machine watch { arm: off -> armed do clock := 0   ring: armed -> rung when clock >= timeout   reset: rung -> off }
action wait(d: real) when d > 0 and (watch = armed implies clock + d <= timeout) do clock += d
spec it: AG EF watch = rung
"""


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (TANK, "rate > 0 and", "rate >= 0 and"),
        (TANK, "tank - rate)", "tank - rate) + 1"),
        (TANK.replace("EF tank = 0", "EG tank >= 0"), "EG tank >= 0", "EG tank < 2000"),
        (BATCHES, "when queued > 0", "when queued > 1"),
        (TIMER, "clock + d <= timeout", "clock + d < timeout"),
    ],
    ids=["no rate", "no end", "for ever", "batches", "timer"],
)
def test_a_plan_from_examples_fits_its_model_and_not_one_that_fails(text, old, new):
    goal = goals(text)["it"]
    data = evidence(goal, "lemmas")
    assert check(goal, data).holds
    with pytest.raises(Rejected):
        check(goals(text.replace(old, new))["it"], data)


@pytest.mark.parametrize("rank", [None, "0.0", ["tank", "0.0"], ["tank", "(/ tank 2.0)"], "(- tank)"])
def test_a_loop_needs_a_rank_that_runs_out(rank):
    goal = goals("stock tank = 8 action halve do tank := tank / 2 spec it: EF tank <= 0")["it"]
    (aim,) = aims(goal.model, goal.formula).values()
    with pytest.raises(Rejected):
        sets_of(goal.model, aim, [[None, [0], {}, [[]], "true", rank]], ask_z3)


def test_the_sets_of_a_plan_satisfy_their_part():
    random, phases = Random(0), 0
    for _ in range(40):
        test = "test", random.choice(list(TESTS))
        each = sample(random, "ctl")._replace(spec=(random.choice(["EF", "EG"]), test))
        goal = goals(each.text())["it"]
        for aim in aims(goal.model, goal.formula).values():
            guide = Guide(goal.model, aim, 0)
            for state in Space(goal.model).initial():
                phases += guide.take_in(state)
            planned = goal.claim.planned([sets_of(goal.model, aim, guide.plan, ask_z3)])
            holds = decide(LinearGoal(planned.model, planned.formula))
            assert holds == Checker(each).holds() or (not holds and each.spec[0] == "EG"), each.text()
    assert phases > 5


@pytest.mark.parametrize("logic", ["ctl", "mu"])
def test_a_formula_that_is_necessary_is(logic):
    random, refuted = Random(logic), 0
    for each in (sample(random, logic) for _ in range(rounds(80))):
        document = load(each.text())._document
        if not decide(LinearGoal(document.model, necessary(document.specs[0].formula))):
            assert not Checker(each).holds(), each.text()
            refuted += 1
    assert refuted >= floor(6)


@pytest.mark.parametrize("spec", ["AF AG x < 0", "mu X. [] X", "(AF x < 0) or AG x < 5", "(EF x = 3) and AF x < 0"])
def test_a_run_refutes_a_branching_spec(spec):
    goal = goals(f"var x: int = 0 action up(n: int) when n > 0 do x += n spec it: {spec}")["it"]
    checked = check(goal, evidence(goal, "traces"))
    assert not checked.holds
    assert "from a state of the recurrent set" in goal.report(False, checked.witness)[-1]
