from pathlib import Path
from random import Random

import pytest

from amounts import floor, rounds
from hflz.backends.backend import Insufficient
from hflz.backends.clausal import Untypable
from hflz.certificate.first_order import first_order_clauses
from hflz.logic.evaluate import evaluate
from hflz.passes.defunctionalise import defunctionalise
from hflz_chc import terms
from hflz_chc.clauses.expansion import Expansion
from hflz_chc.evidence import Undecided
from hflz_chc.smt.solver import Solver
from random_formulas import random_system
from refinement.strategies import checked

GROWING = """
let rec relay give take =
  if Random.bool () then relay (fun () -> give () + 1) (fun y -> take (y - 1)) else take (give ())
let main n = relay (fun () -> n) (fun y -> assert (y = n))
"""


def steps(result):
    return [each["step"] for each in result.reduced.steps]


def test_a_report_of_a_closure_that_needs_a_ghost():
    text = (Path(__file__).parents[2] / "benchmarks/reports/closure-needs-ghost-argument.ml").read_text()
    assert checked(text, "refinement", "precise").holds


def test_each_use_gets_a_copy():
    text = """%HES
    S =v Pass (\\k. k 1) (\\x. x > 0) /\\ Pass (\\k. k 0) (\\x. x <= 0) /\\ Other 0 (\\x. x >= 0).
    Pass give take =v give take /\\ Pass (\\k. give (\\x. k (2 * x))) (\\x. x = 7 \\/ take x).
    Other n k =v k n /\\ Other (n + 1) (\\x. x = 7 \\/ k x) /\\ Other (n + 2) k.
    """
    with pytest.raises(Untypable):
        checked(text, "refinement", "spacer-global")
    result = checked(text, "refinement", "precise")
    assert result.holds
    assert result.reduced.steps[-1]["names"] == ["Pass"]


@pytest.mark.parametrize("engine", ["precise", "ghosts"])
def test_closures_that_grow_get_ghosts(engine):
    result = checked(GROWING, "refinement", engine)
    assert result.holds
    assert steps(result)[-1] == "ghosts"


def test_closures_become_data():
    text = "%HES\nS =v App (\\y. y = 0) 0. App f x =v f x /\\ App (\\y. f (y + 1)) (x - 1)."
    result = checked(text, "refinement", "data")
    assert result.holds
    assert steps(result)[-1] == "defunctionalise"


def test_the_ladder_ends_on_an_unsafe_program():
    with pytest.raises(Insufficient, match="no refinement typing"):
        checked(GROWING.replace("y - 1", "y - 2"), "refinement", "precise")


def test_a_failed_typing_is_followed_to_a_refutation():
    text = "%HES\nS =v ∀n. Wrap (\\x. x != 4711) (3 * n). Wrap f n =v f n /\\ Wrap (\\y. n < 4710 \\/ f (y + 1)) n."
    assert not checked(text, "refinement", "precise").holds


def _fails_within(system, depth):
    clauses = first_order_clauses(system)
    expansion = Expansion(clauses, lambda _: True, lambda _: terms.FALSE, recursive=True)
    roots = [expansion.root(position) for position in clauses.by_head()[None]]
    for _ in range(depth):
        if len(expansion.frontier) < 60:
            expansion.deepen()
    solver = Solver({"rlimit": 300_000})
    solver.add([terms.or_(root.chosen for root in roots), *expansion.take_constraints()])
    return solver.satisfiable([terms.not_(node.used) for node in expansion.frontier])


def test_closures_as_data_keep_the_verdict(deep):
    """The evaluator lacks datatypes, so the result is unfolded to a depth at which nearly every failure shows."""
    rng = Random(0)
    outcomes = []
    for _ in range(rounds(80)):
        system = random_system(rng, order=rng.choice([2, 2, 3]), least=False)
        try:
            outcomes.append((evaluate(system), _fails_within(defunctionalise(system), 7)))
        except Undecided:
            continue
    assert (True, True) not in outcomes
    assert outcomes.count((True, False)) >= floor(10)
    assert outcomes.count((False, True)) >= floor(10) * max(1, outcomes.count((False, False)))
