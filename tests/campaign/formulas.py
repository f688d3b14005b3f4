"""Formulas, judged by the reference evaluator."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import groupby
from random import Random

from campaign.families import Family, Problem
from folding.test_folding import random_fold
from hflz.logic import formulas as f
from hflz.logic.dual import dual
from hflz.logic.evaluate import evaluate
from hflz.logic.reduction import unfold
from hflz.logic.system import System
from hflz.syntax.printer import print_system
from hflz_chc.evidence import Undecided
from passes.test_names import INVENTED, VARIABLES, renamed
from pure.test_pure import random_pure
from random_formulas import needs_an_engine, random_system


def greatest(rng: Random) -> Iterator[Family]:
    yield _family(rng, lambda: random_system(rng, rng.randint(1, 3), least=False, modal=rng.random() < 0.15))


def alternating(rng: Random) -> Iterator[Family]:
    yield _family(rng, lambda: random_system(rng, rng.randint(1, 2), modal=rng.random() < 0.15))


def first_order(rng: Random) -> Iterator[Family]:
    yield _family(rng, lambda: random_fold(rng)[0])


def pure(rng: Random) -> Iterator[Family]:
    yield _family(rng, lambda: random_pure(rng, modal=rng.random() < 0.8), (_reordered, _unfolded))


def printed(rng: Random, system: System, prefix: str = "") -> Problem:
    """A formula that stands for another kind of problem, or its dual."""
    if rng.random() < 0.5:
        return Problem(f"{prefix}formula", "f.hes", print_system(system))
    return Problem(f"{prefix}dual", "f.hes", print_system(dual(system)), flips=True)


def _renamed(rng: Random, system: System) -> System:
    return renamed(system, dict(zip(VARIABLES, rng.choice(INVENTED).split(), strict=True)))


def _reordered(rng: Random, system: System) -> System:
    """The operands of each junction, and neighbouring equations of one kind."""

    def shuffled(formula: f.Formula) -> f.Formula:
        parts = [shuffled(each) for each in f.parts(formula)]
        return f.with_parts(formula, rng.sample(parts, len(parts)) if isinstance(formula, f.Junction) else parts)

    blocks = [list(block) for _, block in groupby(system.equations, lambda each: each.greatest)]
    equations = tuple(each for block in blocks for each in rng.sample(block, len(block)))
    return system._replace(equations=equations).map_bodies(shuffled)


def _unfolded(rng: Random, system: System) -> System:
    return system._replace(goal=unfold(system.goal, {each.name: each.definition for each in system.equations}))


def _family(rng: Random, generate: Callable[[], System], mutations=(_renamed, _reordered, _unfolded)) -> Family:
    for _ in range(5):
        system = generate()
        if needs_an_engine(system):
            break
    holds = None
    with suppress(Undecided):
        holds = evaluate(system, steps=20_000)
    mutate = rng.choice(mutations)
    problems = [
        Problem("original", "f.hes", print_system(system)),
        Problem("dual", "f.hes", print_system(dual(system)), flips=True),
        printed(rng, mutate(rng, system), f"{mutate.__name__[1:]} "),
    ]
    return Family(holds, problems)
