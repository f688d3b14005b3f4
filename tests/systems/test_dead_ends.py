import pytest

import hflz
from hflz.certificate.checker import check
from hflz.frontend import Outcome
from hflz_chc import terms
from hflz_chc.evidence import Rejected
from hflz_chc.queries import ask_z3
from systems.support import evidence, goals, load

WORK = """param n: int
var x: int = 0
var done: bool = false
var noise: int = 0
assume n > 0
action work when x < n do x += 1
action finish when x >= n and not done do done := true
action idle do noise += 1
"""
DEEP = """var x: int = 0
var broken: bool = false
action up do x += 1
action down when x > 0 and not broken do x -= 1
action snap when x >= 6000 do broken := true
spec s: AG EF x = 0
"""
SHALLOW = DEEP.replace("6000", "3").partition("spec")[0]


@pytest.mark.parametrize(
    ("text", "steps", "note"),
    [
        (f"{WORK}fair work, finish\nspec s: EG not done", 0, "`EG not done` is false here"),
        (f"{WORK}fair work, finish\nspec s: AG (x = 2 implies EG not done)", 2, "`EG not done` is false here"),
        (f"{WORK}spec s: AG EX not done", 2, "`EX not done` is false here"),
        (f"{SHALLOW}spec s: AG EF (x = 1 and EF x = 0)", 4, "`EF (x = 1 and EF x = 0)` is false here"),
        (f"{SHALLOW}spec s: EF (EF x < 0 and EF broken)", 0, "`EF (EF x < 0 and EF broken)` is false here"),
        (f"{SHALLOW}spec s: EF AG x < 0", 0, "`EF AG x < 0` is false here"),
        (f"{SHALLOW}assume always eventually x > 1 spec s: AG EF x = 0", 4, "`EF x = 0` is false here"),
        (DEEP, 6001, "no state with x = 0 can be reached"),
    ],
    ids=["EG", "AG EG", "AG EX", "nested", "two nested", "EF AG", "recurrence", "deep trap"],
)
def test_a_run_leads_to_where_the_spec_is_false(text, steps, note):
    goal = goals(text)["s"]
    checked = check(goal, evidence(goal, "traces"))
    trace = goal.details(checked.holds, checked.witness)["trace"]
    assert not checked.holds and len(trace["actions"]) == steps and trace["note"].startswith(note)


def test_the_denial_needs_the_fairness():
    found = evidence(goals(f"{WORK}fair work, finish\nspec s: EG not done")["s"], "traces")
    with pytest.raises(Rejected):
        check(goals(f"{WORK}fair work\nspec s: EG not done")["s"], found)


def test_a_state_without_a_fair_run_denies_nothing():
    text = f"{SHALLOW}assume always eventually x > 1 spec s: AG EF x = 0"
    found = evidence(goals(text)["s"], "traces")
    with pytest.raises(Rejected):
        check(goals(text.replace("x > 1", "not broken"))["s"], found)


def test_a_refutation_of_the_formula_is_traced_to_an_initial_state(file):
    text = "var x: int init x >= 0 action up do x += 1 action down do x -= 1 spec s: nu X. x != 9 and [up] [down] X"
    result = hflz.verify(file(text, "m.model"), backend="unfolding", no_warnings=True)
    assert result.holds is False and result.details["specs"][0]["trace"]["states"] == [{"x": 9}]


@pytest.mark.parametrize(
    "failing", ["x = -123456 and y = 77 and on", "x = y + 1000 and not on", "r > 9.25 and r < 9.5"]
)
def test_halving_finds_a_failing_initial_state(failing):
    """An SMT solver stands in for the race, and refutes without a witness."""
    verification = load(f"var x, y: int var on: bool var r: real spec s: not ({failing})", no_warnings="true")
    outcomes = {}
    while parts := [each for each in verification.parts(outcomes) if each.name not in outcomes]:
        for name, goal, *_ in parts:
            holds = not ask_z3([goal.model.initial, terms.not_(goal.formula.data)])
            outcomes[name] = Outcome(holds, details=goal.details(holds, None))
    assert len(verification.summary(outcomes).details["specs"][0]["trace"]["states"]) == 1
