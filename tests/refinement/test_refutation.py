from random import Random

import pytest

from hflz import parse
from hflz.backends.unfolding import runs
from hflz.backends.unfolding.derivations import follow_typing, refute
from hflz.certificate.refinement import typing_clauses
from hflz.certificate.refutation import check_refutation
from hflz.logic.evaluate import evaluate
from hflz_chc.engines.engine import Session
from hflz_chc.engines.solving import solve
from hflz_chc.evidence import Undecided
from random_formulas import random_system
from refinement.strategies import checked

SUM = "Sum n k =v (n > 0 \\/ k 0) /\\ (n <= 0 \\/ Sum (n - 1) (\\r. k (r + 3)))."


def test_the_checker_accepts_every_refuting_run(deep):
    rng = Random(0)
    refuted = 0
    for seed in range(150):
        system = random_system(rng, order=rng.choice([1, 2, 3]))
        machine = runs._Machine(system, seed)
        if found := machine.run(machine.random_chooser(), 2000, breadth_first=seed % 2 == 0):
            check_refutation(system, found.moves)
            try:
                assert not evaluate(system)
            except Undecided:
                continue
            refuted += 1
    assert refuted >= 20


@pytest.mark.parametrize("engine", ["runs", "derivation"])
def test_a_value_that_an_equality_fixes_and_thousands_of_calls(engine):
    text = f"%HES\nS =v ∀n. ∀m. m != 3 * n + 77 \\/ n != 2000 \\/ Sum n (\\r. r + 77 != m). {SUM}"
    assert not checked(text, "unfolding", engine).holds


@pytest.mark.parametrize("inner", ["n", "n_1", "m"])
def test_the_values_of_a_derivation_reach_their_quantifiers_whatever_the_names(inner):
    text = f"%HES\nS =v ∀n. F (7 * n) (\\r. r != 63007). F a k =v ∀{inner}. 11 * {inner} != a + 9593 \\/ k a."
    system = parse(text)
    found = follow_typing(system, clauses := typing_clauses(system, False), solve(clauses, "spacer", Session()), 0)
    assert [each.data for each in found.values] == [9001, 6600]
    assert refute(system, 0) == found


def test_a_billion_rounds_are_one_step_of_the_evidence():
    text = "%HES\nS =v F 0 0. F n s =v s != 3000000000 /\\ F (n + 1) (s + 3)."
    assert not checked(text, "unfolding", "derivation").holds


def test_runs_give_up_when_there_is_nothing_to_vary():
    with pytest.raises(Undecided):
        checked(f"%HES\nS =v Sum 10 (\\r. r = 30). {SUM}", "unfolding", "runs")


@pytest.mark.parametrize(
    ("program", "field", "values"),
    [
        (
            "let rec loop i s n = if i < n then loop (i + 1) (s + 3) n else s\n"
            "let main n = assert (loop 0 7 n <> 15028)",
            "arguments",
            [5007],
        ),
        (
            "let rec sum n = if n <= 0 then 0 else 3 + sum (n - 1)\nlet main n = assert (sum (n - 17000) <> 3003)",
            "arguments",
            [18001],
        ),
        (
            "let rec loop i = if i >= 100 then assert false else if read_int () = 7 * i + 1234 then loop (i + 1)\n"
            "let main () = loop 0",
            "draws",
            [7 * i + 1234 for i in range(100)],
        ),
        (
            "let rec fib n = if n < 2 then n else fib (n - 1) + fib (n - 2)\nlet main n = assert (fib (n - 9000) <> 3)",
            "arguments",
            [9004],
        ),
    ],
)
def test_a_derivation_gives_the_inputs_of_a_program(program, field, values):
    assert checked(program, "chc", "accelerate", "inputs").witness.data[field] == values
