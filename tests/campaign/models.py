"""System models, judged by the explicit-state checker."""

from collections.abc import Iterator
from contextlib import suppress
from random import Random

from campaign.families import Family, Problem
from campaign.formulas import printed
from systems.explicit import Checker, sample, show
from systems.interpreter import Judge, TooLarge, World, spec_of
from systems.support import goals

_OPTIONS = {"no_warnings": "true"}


def models(rng: Random) -> Iterator[Family]:
    model = sample(rng, rng.choice(["ltl", "ctl", "mu"]))
    reordered = model._replace(actions=dict(rng.sample(list(model.actions.items()), len(model.actions))))
    yield Family(
        Checker(model).holds(),
        [
            Problem("original", "m.model", model.text(), _OPTIONS, favoured=["states"]),
            Problem("reordered, unbounded", "m.model", reordered.text("int"), _OPTIONS),
            printed(rng, goals(model.text())["it"].views()[0].system),
        ],
    )
    # A spec and its negation can both fail, or both hold, so the oracle is asked again.
    negated = model._replace(spec=("not", model.spec))
    yield Family(Checker(negated).holds(), [Problem("negated", "m.model", negated.text(), _OPTIONS)])


def with_data(rng: Random) -> Iterator[Family]:
    """Records, sets and sequences, at one size."""
    world, logic, size = World(rng), rng.choice(["ltl", "ctl"]), rng.randint(1, 3)
    spec, tests = spec_of(world, rng, logic)
    with suppress(TooLarge):
        text = f"{world.text(size)}spec it: {show(spec)}\n"
        yield Family(Judge(world, size, spec, tests, logic).holds(), [Problem("original", "m.model", text, _OPTIONS)])


def every_size(rng: Random) -> Iterator[Family]:
    """A spec that holds at the sizes 1 to 3, and one that fails only from 2 or 3 on, if a few draws give such."""
    found = {}
    for _ in range(6):
        world = World(rng, rng.choice(["stu", "stux"]))
        spec, tests = spec_of(world, rng, "ltl")
        if rng.random() < 0.7:
            spec = "always", ("test", (test := world.test(2)).text)
            tests[test.text] = test
        with suppress(TooLarge):
            answers = [Judge(world, size, spec, tests, "ltl").holds() for size in (1, 2, 3)]
            if answers[0]:
                found[all(answers)] = f"{world.text(None)}assume 1 <= n <= 3\nspec it: {show(spec)}\n"
    for holds, text in found.items():
        # The first goal is then the proof for every size.
        if "it" in goals(text, **_OPTIONS):
            yield Family(holds, [Problem("original", "m.model", text, _OPTIONS, favoured=["sizes"])])
