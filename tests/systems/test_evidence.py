"""Each kind of evidence is found, shown, and rejected once it is tampered with."""

import copy

import pytest

from hflz.backends.models.abstraction import find_diagram
from hflz.backends.models.symmetry import proofs
from hflz.certificate.checker import check
from hflz_chc.evidence import Rejected
from hflz_chc.queries import ask_z3
from hflz_systems.reports.display import condition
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
NESTED = """
var i, n: int = 0
action inner when i < n do i += 1
action outer when i >= n do i := 0, n += 1
spec settles: eventually always i > 0
"""
LOCK = """
type Process = 1..2
type Phase = {idle, waiting, critical}
var phase[Process]: Phase = idle
var ticket[Process], issued, served: int = 0
var holder: 0..2 = 0
action take(p: Process) when phase[p] = idle do ticket[p] := issued, issued += 1, phase[p] := waiting
action enter(p: Process) when phase[p] = waiting and ticket[p] = served do phase[p] := critical, holder := p
action leave(p: Process) when holder = p do served += 1, phase[p] := idle, holder := 0
fair enter, leave
spec order: forall p, q: Process. always (phase[p] = waiting and phase[q] = idle implies
  (phase[q] != critical unless phase[p] = critical))
spec served_: forall p: Process. always (phase[p] = waiting implies eventually phase[p] = critical)
"""
SUMS = """
param limit: int
var total: int = 0
var level: real = 0
action add(n: int) when n != 0 and 0 <= total and total + n < 10000 do total += n
action pour(v: real) when 0 < v < 1 and 0 <= total do level += v
spec total_: always total < 100
spec level_: always level < 1
spec limit_: always (limit > 3 implies total <= limit)
spec stuck: always not deadlock
"""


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
        (COUNTER, "small", "lemmas", "3  up     x: 2 -> 3"),
        (NESTED, "settles", "traces", "it goes on for ever with `outer`, `inner`"),
        (SUMS, "total_", "traces", "1  add(100)"),
        (SUMS, "total_", "lemmas", "1  add(100)"),
        (SUMS, "level_", "traces", "2  pour(0.5)"),
        (SUMS, "limit_", "traces", "with limit = 4\n0  start   total = 0, level = 0\n1  add(5)"),
        (SUMS, "total_", "states", "1  add(100)"),
        (SUMS, "stuck", "traces", "the last state: total = -1, level = 0"),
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
        (FINITE, "often", "states", "states", lambda gaps: gaps[:-1]),
        (FINITE, "often", "states", "states", lambda gaps: []),
        (COUNTER, "natural", "lemmas", "observed", lambda observed: ["true"]),
        (COUNTER, "natural", "lemmas", "observed", lambda observed: ["(= x 0)"]),
        (NESTED, "settles", "traces", "policy", lambda policy: [0, 0]),
        (NESTED, "settles", "traces", "policy", lambda policy: [1, 1]),
        (LOCK, "order", "lemmas", "conjuncts", lambda proofs: proofs[:-1]),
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


def test_the_number_of_states_that_format_1_gives_is_still_evidence():
    goal, data = found(FINITE, "often", "states")
    count = len(data["data"]["states"])
    assert check(goal, {**data, "data": {"states": count}}).holds
    with pytest.raises(Rejected, match="leaves the listed states"):
        check(goal, {**data, "data": {"states": count - 1}})
    failing = goals(FINITE.replace("action a do", "action a when x != 1 do"))["often"]
    with pytest.raises(Rejected, match="fair cycle"):
        check(failing, {**data, "data": {"states": 1000}})


@pytest.mark.parametrize(
    ("condition", "first"),
    [
        ("assume always 0 <= x <= n assume 1 <= n <= 9", "states"),
        ("assume always x <= 20 assume n = 2", "states"),
        ("assume always x <= n assume n >= 1", "traces"),
        ("assume always x >= 0 assume n = 2", "traces"),
        ("assume x <= 20 assume n = 2", "traces"),
    ],
)
def test_states_are_listed_first_if_assumptions_leave_few(condition, first):
    goal = goals(f"param n: int var x: int = 0 action a do x += 2 {condition} spec s: always x != 3")["s"]
    assert goal.searches()[0].name == first


def test_a_run_goes_on_by_a_policy_only_if_that_is_fair():
    _, data = found(NESTED, "settles", "traces")
    with pytest.raises(Rejected):
        check(goals(f"{NESTED} assume always eventually n < 0")["settles"], data)


def test_one_diagram_serves_processes_that_are_alike():
    claim, drawn = goals(LOCK)["served_"].claim, []

    def draw(part):
        drawn.append(part)
        return find_diagram(part.product)

    claim.check_proof({"conjuncts": proofs(claim.conjuncts, draw)}, ask_z3)
    assert len(drawn) == 1 < len(claim.conjuncts)


def test_a_real_falls_by_a_rate_that_is_unknown():
    text = f"param rate: real assume rate > 0 {DRAIN.replace('0.25', 'rate')}"
    goal, data = found(text, "empties", "diagram")
    assert check(goal, data).holds
    with pytest.raises(Rejected):
        check(goals(text.replace("rate > 0", "rate >= 0"))["empties"], data)


def test_a_set_is_shown_as_it_would_be_written():
    model = goals("var x, y: int init 2 * (x mod 3) <= y spec s: true")["s"].model
    assert condition(model, model.initial) == "2 * (x mod 3) <= y"
