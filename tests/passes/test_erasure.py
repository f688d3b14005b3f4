from contextlib import suppress
from random import Random

import pytest

import hflz
from hflz.annotations.ghosts import add_ghosts
from hflz.annotations.sizes import add_sizes
from hflz.logic import formulas as f
from hflz.logic.evaluate import evaluate
from hflz.passes.erasure import erasable
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.terms import INT, Term
from random_formulas import random_system

NARROW = "S =v ∀n. F n (\\x k. k x). F n f =v f n (\\r. r >= n) /\\ F (n + 1) f."


def erased(text):
    return erasable(hflz.parse(f"%HES\n{text}"), hflz.parse(f"%HES\n{NARROW}"))


@pytest.mark.parametrize(
    "text",
    [
        "S =v ∀n. F 7 n (\\x k. k x). F g n f =v f n (\\r. r >= n) /\\ F (g + n) (n + 1) f.",
        "S =v ∀n. F n (\\x s k. k x). F n f =v f n (n + 3) (\\r. r >= n) /\\ F (n + 1) f.",
    ],
)
def test_unused_integers_may_be_added_at_any_depth(text):
    assert erased(text).equations


@pytest.mark.parametrize(
    "text",
    [
        "S =v ∀n. F 7 n (\\x k. k x). F g n f =v f n (\\r. r >= g) /\\ F g (n + 1) f.",
        "S =v ∀n. F 7 n (\\x k. k x). F g n f =v f n (\\r. r >= n) /\\ F (n + 1) g f.",
        "S =v ∀n. F 7 n (\\x k. k x). F g n f =u f n (\\r. r >= n) /\\ F g (n + 1) f.",
        "S =v ∀n. F 7 n (\\x k. k x). F g n f =v f n (\\r. r >= n) \\/ F g (n + 1) f.",
        "S =v ∃n. F 7 n (\\x k. k x). F g n f =v f n (\\r. r >= n) /\\ F g (n + 1) f.",
        "S =v ∀n. F n (\\s x k. k x). F n f =v f n (n + 3) (\\r. r >= n) /\\ F (n + 1) f.",
        "S =v ∀n. F n (\\x s k. k s). F n f =v f n (n + 3) (\\r. r >= n) /\\ F (n + 1) f.",
    ],
)
def test_nothing_else_may_change(text):
    with pytest.raises(Rejected):
        erased(text)


def _with_arguments_shuffled(formula, rng):
    formula = f.with_parts(formula, [_with_arguments_shuffled(each, rng) for each in f.parts(formula)])
    head, args = f.spine(formula)
    numbers = [i for i, each in enumerate(args) if isinstance(each, Term) and each.sort is INT]
    if len(numbers) < 2 or rng.random() < 0.7:
        return formula
    first, second = rng.sample(numbers, 2)
    return f.app(head, [args[{first: second, second: first}.get(i, i)] for i in range(len(args))])


def test_what_is_accepted_means_the_same():
    compared = rejected = 0
    for seed in range(120):
        narrow = random_system(rng := Random(seed), order=2 + seed % 2)
        functions = {x.name: [i for i, p in enumerate(x.params) if isinstance(p, f.Var)] for x in narrow.equations}
        types = sorted({repr(x.params[i].type) for x in narrow.equations for i in functions[x.name]})
        wide = erasable(add_sizes(narrow, types) if seed % 3 else add_ghosts(narrow, functions), narrow)
        try:
            changed = erasable(wide.map_bodies(lambda body, rng=rng: _with_arguments_shuffled(body, rng)), narrow)
        except Rejected:
            rejected += 1
            continue
        with suppress(Undecided):
            assert evaluate(changed, steps=20_000) == evaluate(narrow, steps=20_000), seed
            compared += 1
    assert min(compared, rejected) >= 10
