"""Records, sets and sequences; `let`; conditional effects; the past; and indices that may leave their range."""

import pytest

import hflz
import hflz_systems
from systems.support import MODELS, decide, goals

DATA = """
type Colour = {red, green, blue}
type Lamp = {on: bool, colour: Colour}
var signal: {red, amber} = red
var lit: set of Colour = {red, blue}
var lamps: set of Lamp = {{on: true, colour: red}}
var q: queue[3] of 0..5 = [4, 1]
var none: seq[2] of Lamp = []
var nested[bool]: {rows: seq[2] of seq[2] of int, tags: set of 1..2} = {rows: [[7], []], tags: {2}}
def front(s: seq[3] of int) = remove(s, len(s) - 1)
"""


@pytest.mark.parametrize(
    "formula",
    [
        "red in lit and green not in lit and size(lit) = 2 and size(Colour) = 3",
        "lit + {green} = set(c: Colour. true) and lit - {red} = {blue} and lit * {red, green} = {red}",
        "{red} < lit <= lit and not lit < lit and lit != {} and size({q[0], 4, q[1]}) = 2",
        "{colour: red, on: true} in lamps and (forall m in lamps. m.on) and (exists m: Lamp. m not in lamps)",
        "head(q) = 4 and last(q) = 1 and tail(q) = [1] and append(q, 2) = q + [2] = [4, 1, 2] and front(q) = [4]",
        "1 in q and 0 not in q and (forall x in q. x > 0) and (forall i in 1..len(q) - 1. q[i - 1] > q[i])",
        "none = [] and (if none = [] then q else []) = q and (forall m in none. false)",
        "nested[true].rows[0][0] = 7 and nested[false].rows[1] = [] and (forall x in nested[true].tags. x = 2)",
        "(let n = len(q) in let twice = n + n in twice = 4) and (let m = head(none) in none = [] or m.on)",
        "sum(x in q + q. x) = 10 and count(m in lamps + lamps. m.on) = 1 and sum(x in nested[true].tags. x) = 2",
        "count(red in lit, q[0] in q) = 2 and sum(x in {q[0], 4}. x) = 4 and count(m in none. true) = 0",
        "exists s: set of Colour. s < lit and size(s) = 1",
    ],
)
def test_an_expression_is_true_and_its_negation_is_not(formula):
    asked = goals(f"{DATA} spec yes: {formula}\nspec no: not ({formula})", no_warnings="true")
    assert {name for name, goal in asked.items() if not decide(goal)} == {"no"}


def test_the_new_keywords_are_still_names():
    text = """
        var let, of, since, stock, flow, machine: int = 0  var previous[bool]: {historically, leadsto} = leadsto
        def once(k: int) = k + 1
        machine m { a -> b when let = 0 do of := once(since)  since: b -> a }
        spec s: [] (forall p: bool.previous[p] != historically and of = 1) and ([since] false) and once(1) = 2
    """
    assert decide(goals(text)["s"])


def test_an_index_that_can_leave_its_range_is_a_failure(file):
    text = "var t[0..1]: int = 0\nvar n: 0..3 = 0\naction put when n < {} do t[n] := 1, n += 1\nspec s: always n >= 0"
    assert list(goals(text.format(2), no_warnings="true")) == ["s"]
    result = hflz.verify(path := file(text.format(3), "m.model"), no_warnings=True)
    assert result.report[:2] == ["s: holds", "range check 1: fails"]
    assert result.report[-1].endswith("m.model:3:28: the index `n` is outside 0..1, in `put`")
    assert result.details["specs"][1]["trace"]["states"][-1]["n"] == 2
    assert hflz.check(path, result.certificate).verdict == "accepted"


@pytest.mark.parametrize(
    ("spec", "in_range"),
    [
        ("t[n] = 0", True),
        ("always (n < 2 implies t[n] = 0)", True),
        ("n < 2 implies always t[n] = 0", False),
        ("always (n < 2 implies t[n]' = 0)", False),
        ("forall k: int. 0 <= k < 2 implies always t[k] = 0", True),
        ("forall k: int. always t[k] = 0", None),
    ],
)
def test_a_condition_narrows_an_index_only_at_its_own_time(spec, in_range):
    text = f"var t[0..1]: int = 0 var n: 0..2 = 0 action a do n += 1 spec s: {spec}"
    if in_range is None:
        with pytest.raises(hflz.InputError, match="the index `k` is outside"):
            goals(text)
    else:
        assert all(decide(goal) for name, goal in goals(text).items() if "range check" in name) == in_range


def test_traces_and_states_show_values_as_written(file):
    path = file(
        """type M = {urgent: bool, size: 1..2}
        var q: queue[1] of M = []  var seen: set of 1..2 = {}
        action put(m: M) when m.urgent and m.size = 2 do q += m, seen += m.size
        spec s: always q = []""",
        "m.model",
    )
    trace = hflz.verify(path, no_warnings=True).details["specs"][0]["trace"]
    assert trace["actions"] == ["put({urgent: true, size: 2})"]
    assert trace["states"] == [{"q": "[]", "seen": "{}"}, {"q": "[{urgent: true, size: 2}]", "seen": "{2}"}]
    system, message = hflz_systems.load(path), {"urgent": True, "size": 2}
    assert system.initial().enabled == (("put", (message,)),)
    assert {system.initial().step("put", message)} == {system.state(q=[message], seen={2})}
    with pytest.raises(ValueError, match="cannot be"):
        system.state(q=[message, message], seen=())


def test_the_alternating_bit_protocol_needs_its_bit():
    text = (MODELS / "alternating-bit.model").read_text()
    assert [decide(goal) for goal in goals(text, no_warnings="true", set="capacity=1").values()] == [True] * 3
    assert not decide(goals(text.replace("head(acks) = sending.bit", "true"))["none_skipped"])


@pytest.mark.parametrize("among", ["s + u", "{y, z}", "[y, z]"])
def test_an_argument_takes_every_element(among):
    text = "var s: set of 1..2 = {1} var u: set of 3..4 = {4} var y: 0..1 = 0 var z: int = 4 var x: int = 0"
    assert not decide(goals(f"{text} action a(m in {among}) do x := m spec ok: always x != 4")["ok"], "traces")


QUEUE = "var q: queue[2] of 0..1 = [1, 0] var t[0..1]: 0..3 = 0 def soon(k: int) = eventually t[k] = 0\n"


def test_a_prime_leaves_a_named_value_as_it_is():
    action = "action a let j = head(q) when len(q) = 2 and t[j]' = 0 do t[j] := any, q := tail(q)"
    assert decide(goals(f"{QUEUE}{action} spec ok: always t[1] = 0")["ok"])


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("spec s: forall j in q. soon(j)", "value at one time"),
        ("spec s: count(j in q. once j = 1) = 1", "value at one time"),
        ("spec s: let j = t[0] in j' = j", "cannot be primed"),
        ("action a(k in 1..3, j: 0..k) spec s: true", "bound in the same list"),
    ],
)
def test_a_name_is_refused_where_it_has_no_value(rest, message):
    with pytest.raises(hflz.InputError, match=message):
        goals(QUEUE + rest)
