"""The work for a wide program, and the size of its formula, grow linearly. Work is counted in calls."""

import cProfile
import pstats

import pytest

from amounts import rounds
from hflz.passes.steps import Reduced
from hflz.tactics.simplify import simplify
from hflz_chc.support.limits import unlimited
from ocaml.oracles import judge_safety
from ocaml.shapes import SHAPES
from ocaml.support import formula, load


def _cost(text: str) -> tuple[int, int]:
    with cProfile.Profile() as profile, unlimited():
        view = load(text).views()[0]
        simplify(Reduced.of(view))
    size = view.system.goal.size + sum(each.body.size for each in view.system.equations)
    return pstats.Stats(profile).total_calls, size


@pytest.mark.parametrize("shape", SHAPES)
def test_twice_the_width_costs_twice_as_much(shape: str) -> None:
    load(SHAPES[shape](1))
    width = max(rounds(60), 20)
    for small, large in zip(_cost(SHAPES[shape](width)), _cost(SHAPES[shape](2 * width)), strict=True):
        assert large < 2.4 * small


def test_a_value_of_a_wide_variant_is_small() -> None:
    assert max(len(each.params) for each in formula(SHAPES["constructors"](100)).equations) == 3


_WIDE = f"""type t = {" ".join(f"| C{i} of int" for i in range(40))} | Letter of char | Maybe of int option | Last
type tree = Leaf {" ".join(f"| N{i} of int * tree" for i in range(30))}
let f = function
  | C3 7 -> 1000 | C5 v when v > 0 -> 2000 | C6 v | C7 v -> 3000 + v | C7 _ -> 0 | C9 0 -> 4000
  {" ".join(f"| C{i} v -> 10 * {i} + v" for i in range(1, 40) if i not in (9, 20))}
  | Maybe (Some v) -> v | Letter c -> Char.code c | Last -> 5000 | C20 1 -> 1
let g = function {" ".join(f"| {3 * i} -> {i}" for i in range(30))} | n -> -n
let h = function Leaf -> 0 {" ".join(f"| N{i} (v, _) -> {i} + v" for i in range(30))}
"""


@pytest.mark.parametrize(
    ("call", "value"),
    [
        *[("f (C3 7)", 1000), ("f (C3 1)", 31), ("f (C5 1)", 2000), ("f (C5 0)", 50), ("f (C7 1)", 3001)],
        *[("f (C9 0)", 4000), ("f (C39 2)", 392), ("f Last", 5000), ("f (Letter 'a')", 97), ("f (C20 1)", 1)],
        *[(f"try f ({each}) with Match_failure _ -> 9", 9) for each in ("C0 0", "C9 1", "Maybe None")],
        *[("g 0", 0), ("g 87", 29), ("g 4", -4), ("g 88", -88), ("h (N29 (1, Leaf))", 30), ("h Leaf", 0)],
        ("compare (C4 1) (C5 0)", -1),
    ],
)
def test_a_long_match_takes_the_right_case(call: str, value: int) -> None:
    assert judge_safety(f"{_WIDE}let () = assert (({call}) = {value})")[-1] == (True, True)
    assert judge_safety(f"{_WIDE}let () = assert (({call}) <> {value})")[-1] == (False, False)
