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
            Problem("original", "m.model", model.text(), _OPTIONS),
            Problem("reordered, unbounded", "m.model", reordered.text("int"), _OPTIONS),
            printed(rng, goals(model.text())["it"].views()[0].system),
        ],
    )
    # A spec and its negation can both fail, or both hold, so the oracle is asked again.
    negated = model._replace(spec=("not", model.spec))
    yield Family(Checker(negated).holds(), [Problem("negated", "m.model", negated.text(), _OPTIONS)])
    yield from _with_data(rng)


def _with_data(rng: Random) -> Iterator[Family]:
    """Records, sets and sequences, at a few sizes and for all of those at once."""
    world, logic = World(rng), rng.choice(["ltl", "ctl"])
    spec, tests = spec_of(world, rng, logic)
    with suppress(TooLarge):
        judges = {size: Judge(world, size, spec, tests, logic) for size in (1, 2, 3)}
        line, size = f"spec it: {show(spec)}\n", rng.choice(list(judges))
        yield Family(judges[size].holds(), [Problem("with data", "m.model", world.text(size) + line, _OPTIONS)])
        if "it" in goals(every := f"{world.text(None)}assume 1 <= n <= 3\n{line}"):
            holds = all(each.holds() for each in judges.values())
            yield Family(holds, [Problem("every size", "m.model", every, _OPTIONS)])
