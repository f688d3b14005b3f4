"""The shape and the size of the formulas. `test_agreement.py` tests their meaning."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from amounts import DEPTH
from hflz.frontend import Witness
from hflz.logic.formulas import App, Atom, Lambda
from hflz_chc.queries import ask_z3
from hflz_chc.support.limits import unlimited
from ocaml.support import formula, holds_on, load


def _types(text: str) -> dict[str, str]:
    return {each.name: str(each.ref.type) for each in formula(text).equations}


def test_mult_is_first_order_but_for_its_continuation() -> None:
    system = formula((Path(__file__).parents[2] / "examples" / "mult.ml").read_text())
    assert [(each.name, [param.name for param in each.params]) for each in system.equations] == [
        ("Mult", ["x", "y", "k"]),
        ("Main", ["x", "y", "k"]),
    ]
    assert not any(isinstance(part, App) and isinstance(part.head, Lambda) for part in system.subformulas())
    assert holds_on(system, [3, 4])


@pytest.mark.parametrize(
    ("definition", "expected"),
    [
        ("let f x y = assert (x > y); x", "Int -> Int -> (Int -> o) -> o"),
        ("let f x = let z = x + 1 in fun y -> y / z", "Int -> Int -> (Int -> o) -> o"),
        ("let g x y z = x + y + z\nlet f x = g 1 x", "Int -> Int -> (Int -> o) -> o"),
        ("let f x = if x > 0 then succ else pred", "Int -> Int -> (Int -> o) -> o"),
        ("let f x = assert (x > 0); succ", "Int -> ((Int -> (Int -> o) -> o) -> o) -> o"),
        ("let rec f x = if x > 0 then f x else succ", "Int -> ((Int -> (Int -> o) -> o) -> o) -> o"),
    ],
)
def test_arguments_are_taken_together_unless_work_lies_between(definition: str, expected: str) -> None:
    types = _types(f"{definition}\nlet use g = g 1 2\nlet main () = use f")
    assert types["F"] == expected
    assert types["Use"] == f"({expected}) -> (Int -> o) -> o"


def test_instances_tuples_and_captured_variables() -> None:
    types = _types("let c = 5\nlet id x = x\nlet main n = let f () = n + c in id (f (), true), id ()")
    assert types["F"] == "Int -> (Int -> o) -> o"
    assert {types["Id"], types["Id_1"]} == {"Int -> Bool -> (Int -> Bool -> o) -> o", "o -> o"}


def test_pure_code_is_a_term() -> None:
    (main,) = formula("let main x y = let a, b = if x < y then x, y else y, x in assert (abs a <= max b 9)").equations
    assert main.body.size == 4
    assert isinstance(main.body.operands[0], Atom)


@pytest.mark.parametrize(
    "body",
    [
        "let ( ~- ) x = x and ( ~+ ) _ = 0 in assert (- - 1 = 1 && + (- 1) = 0 - 1 && - (1 : int) = 1)",
        "assert (not ((( && ) : bool -> bool -> bool) false (assert false)))",
        "assert ((( || ) : _) true (assert false))",
        "let f (x : _) : _ * _ = (x, 1) in assert (fst (f true) && fst (f 1) = 1)",
        "let rec a = 1 + 1 and b = (2, 3) and c = read_int () in assert (a = fst b)",
    ],
)
def test_corners_that_ocaml_runs_without_failing(body: str) -> None:
    assert holds_on(formula(f"let main () = {body}"), [])


@pytest.mark.parametrize(
    "body",
    [
        "(" * DEPTH + "x" + ")" * DEPTH,
        "1 + (" * DEPTH + "x" + ")" * DEPTH,
        "let x = id x in " * DEPTH + "x",
        "if x = 1 then id x else " * DEPTH + "x",
        "let f x = " * DEPTH + "x" + " in f x" * DEPTH,
        "let " + "(_, " * DEPTH + "y" + ")" * DEPTH + " = " + "(1, " * DEPTH + "x" + ")" * DEPTH + " in y",
    ],
    ids=["parentheses", "sums", "lets", "branches", "functions", "tuples"],
)
def test_deep_nesting(body: str) -> None:
    text = f"let id (x : int) = x\nlet main x = ignore ({body}); assert false"
    goal = load(text)
    with unlimited():
        assert goal.views()
        goal.check_witness(Witness({"entry": "main", "arguments": [0], "draws": []}), ask_z3)


@pytest.mark.parametrize(
    "line",
    [
        "let x = if x > 0 then f x else x in ",
        "let x = x * x / 3 in ",
        "let c = c * c in ",
        "let f = let g = f in twice (fun y -> g (g y)) in ",
        "let f = if x > 0 then twice f else f in ",
    ],
)
def test_nothing_is_copied_without_bound(line: str) -> None:
    count = 100
    system = formula(f"let twice f x = f (f x)\nlet main x = let c = 3 and f y = y in {line * count} assert (f x > c)")
    assert system.goal.size + sum(each.body.size for each in system.equations) < 30 * count
    assert all(part.term.size < 1000 for part in system.subformulas() if isinstance(part, Atom))


def test_every_process_gives_the_same_formula() -> None:
    script = (
        "from hflz.syntax.printer import print_system\n"
        "from ocaml.generator import program\n"
        "from ocaml.support import formula\n"
        "for seed in range(10): print(ascii(print_system(formula(program(seed)))))"
    )
    outputs = [
        subprocess.check_output(
            [sys.executable, "-c", script], cwd=Path(__file__).parents[1], env={**os.environ, "PYTHONHASHSEED": seed}
        )
        for seed in "12"
    ]
    assert outputs[0] == outputs[1]
