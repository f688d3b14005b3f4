"""System models, judged by the explicit-state checker."""

from collections.abc import Iterator
from random import Random

from campaign.families import Family, Problem
from campaign.formulas import printed
from systems.explicit import Checker, sample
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
