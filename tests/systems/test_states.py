from fractions import Fraction
from itertools import islice

import pytest

import hflz_systems
from hflz_systems.states import Action, NotEnabled
from systems.support import MODELS


@pytest.fixture
def lift():
    return hflz_systems.load(MODELS / "lift.model")


def test_the_lift(lift):
    start = lift.initial()
    assert start == {"floor": 4}
    assert start.step("up").step("up").step("up")["floor"] == 7
    assert (start.replace(floor=42)["floor"], (start | {"floor": 42})["floor"], start["floor"]) == (42, 42, 4)
    assert lift.state({"floor": 97}).step("down") == lift.state(floor=96)
    assert start.enabled == (Action("up"), Action("down"))
    assert len({start, lift.state(floor=4), start.step("up")}) == 2
    with pytest.raises(TypeError):
        start["floor"] = 5


def test_arguments_are_given_or_solved_for(lift):
    ground = lift.state(floor=0)
    assert ground.enabled == (Action("up"), Action("express", (None,)))
    assert (
        ground.step("express", 60) == ground.step("express", to=60) == ground.step("express", floor=60) == {"floor": 60}
    )
    assert ground.step(ground.enabled[1])["floor"] >= 50
    assert sorted(each["floor"] for each in ground.successors("express")) == list(range(50, 100))
    for action in ("down",), ("express", 10):
        with pytest.raises(NotEnabled):
            ground.step(*action)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({}, "no value for floor"),
        ({"floor": 100}, "outside 0..99"),
        ({"flor": 1}, "did you mean `floor`"),
        ({"floor": True}, "has type int"),
    ],
)
def test_a_bad_state_is_refused(lift, values, message):
    with pytest.raises(ValueError, match=message):
        lift.state(values)


def test_tables_reals_and_parameters():
    state = hflz_systems.load(MODELS / "bakery.model").initial().step("draw", "b").step("draw", p="a")
    assert state["ticket"] == {"a": 2, "b": 1, "c": 0}
    assert set(map(repr, state.enabled)) == {"draw(c)", "enter(b)"}
    assert state.replace(ticket={"b": 5}).step("enter")["phase"] == {"a": "critical", "b": "waiting", "c": "idle"}
    lunch = hflz_systems.load(MODELS / "lunch-assumed.model")
    assert lunch.initial(pantry=0.5, people=3).step("prepare").step("serve")["eaten"] == Fraction(3)
    assert len(set(islice(lunch.initial_states(), 5))) == 5
    with pytest.raises(ValueError, match="no such initial state"):
        lunch.initial(people=0)
    assert hflz_systems.load(MODELS / "vending.model", set={"capacity": 3}).parameters == {"capacity": 3}
