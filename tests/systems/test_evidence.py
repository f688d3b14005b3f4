"""Each kind of evidence is found, shown, and rejected once it is tampered with."""

import copy

import pytest

from hflz.certificate.checker import check
from hflz_chc.evidence import Rejected
from hflz_systems.display import condition
from systems.support import evidence, goals

COUNTER = """
var x: int = 0
var broken: bool = false
action up do x += 1
action down when x > 0 and not broken do x -= 1
action snap when x = 2 and not broken do broken := true
spec small: always x < 3
spec repaired: always eventually not broken
spec returns: always eventually x = 0
spec can_return: AG EF x = 0
spec can_grow: AG EF x > 0
spec natural: always x >= 0
"""
UNBROKEN = COUNTER.replace("broken := true", "broken := false")
RING = "var x: 0..2 = 0 action a do x := (x + 1) mod 3 action b do x := x fair a"
FINITE = f"{RING} spec often: always eventually x = 0 spec reach: AG EF x = 2 spec stay: EG x < 2"
DRAIN = "stock tank init tank > 0 flow leak: tank -> outside by 0.25 when tank > 0 spec empties: eventually tank <= 0"


def found(text, name, search):
    goal = goals(text)[name]
    return goal, evidence(goal, search)


@pytest.mark.parametrize(
    ("text", "name", "search", "shown"),
    [
        (COUNTER, "small", "traces", "3  up     x: 2 -> 3"),
        (COUNTER, "returns", "states", "repeat for ever"),
        (COUNTER, "repaired", "traces", "from a state of the recurrent set: broken"),
        (COUNTER, "can_return", "traces", "no state with x = 0 can be reached from here"),
        (FINITE, "stay", "states", "`EG x < 2` is false here"),
        (
            "var x: int = 0 action a when x' > x do x := any spec s: eventually x < 0",
            "s",
            "traces",
            "a.x is always x + ",
        ),
        (
            "param n: int var x: int = 0 action a when x < n do x += 1 spec s: always x < 900",
            "s",
            "states",
            "with n = 90",
        ),
    ],
)
def test_a_failure_is_shown(text, name, search, shown):
    goal, data = found(text, name, search)
    checked = check(goal, data)
    assert not checked.holds
    assert shown in "\n".join(goal.report(False, checked.witness))


@pytest.mark.parametrize(
    ("text", "name", "search", "field", "change"),
    [
        (COUNTER, "small", "traces", "start", lambda start: {**start, "x": 1}),
        (COUNTER, "small", "traces", "start", lambda start: {**start, "#keep0": True}),
        (COUNTER, "small", "traces", "steps", lambda steps: [[1], *steps[1:]]),
        (COUNTER, "small", "traces", "steps", lambda steps: [[-4], *steps[1:]]),
        (COUNTER, "small", "traces", "steps", lambda steps: steps[:-1]),
        (COUNTER, "small", "traces", "loop", lambda loop: 0),
        (COUNTER, "returns", "states", "loop", lambda loop: None),
        (COUNTER, "returns", "states", "edges", lambda edges: [0] * len(edges)),
        (COUNTER, "repaired", "traces", "region", lambda region: f"(and {region} (<= x 50))"),
        (COUNTER, "repaired", "traces", "region", lambda region: "false"),
        (COUNTER, "repaired", "traces", "region", lambda region: "true"),
        (COUNTER, "can_return", "traces", "region", lambda region: "(>= x 1)"),
        (COUNTER, "can_return", "traces", "region", lambda region: "true"),
        (COUNTER, "natural", "diagram", "arcs", lambda arcs: arcs[1:]),
        (COUNTER, "natural", "diagram", "nodes", lambda nodes: [[9] * len(nodes[0]), *nodes[1:]]),
        (COUNTER, "can_grow", "diagram", "arcs", lambda arcs: [[a, b, -1, 0] for a, b, *_ in arcs]),
        (UNBROKEN, "can_return", "diagram", "avoided", lambda avoided: 1),
        (COUNTER, "natural", "diagram", "arcs", lambda arcs: [[a, b, c | 1 << 40, d] for a, b, c, d in arcs]),
        (DRAIN, "empties", "diagram", "ranks", lambda ranks: ["tank"]),
        (FINITE, "often", "states", "states", lambda count: count - 1),
        (FINITE, "reach", "states", "strategy", lambda choices: [1] * len(choices)),
        (FINITE, "stay", "states", "start", lambda start: {"x": 2}),
    ],
)
def test_forged_evidence_is_rejected(text, name, search, field, change):
    goal, data = found(text, name, search)
    check(goal, data)
    forged = copy.deepcopy(data)
    forged["data"][field] = change(forged["data"][field])
    with pytest.raises(Rejected):
        check(goal, forged)


@pytest.mark.parametrize(("name", "search"), [("often", "states"), ("reach", "states")])
def test_a_proof_does_not_fit_a_model_that_fails(name, search):
    _, data = found(FINITE, name, search)
    with pytest.raises(Rejected):
        check(goals(FINITE.replace("action a do", "action a when x != 1 do"))[name], data)


def test_a_set_is_shown_as_it_would_be_written():
    model = goals("var x, y: int init 2 * (x mod 3) <= y spec s: true")["s"].model
    assert condition(model, model.initial) == "2 * (x mod 3) <= y"
