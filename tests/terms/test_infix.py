"""The infix printer, with the words of each language."""

import pytest

from hflz_ocaml.induction.printing import Printer
from hflz_systems.language.notation import expression
from smtlib.oracle import term


@pytest.mark.parametrize(
    ("text", "in_ocaml", "in_a_model"),
    [
        ("(<= x 5)", "x <= 5", "x <= 5"),
        ("(>= x 0)", "0 <= x", "x >= 0"),
        ("(> y x)", "x < y", "x < y"),
        ("(<= (+ x 3) y)", "x + 3 <= y", "x <= y - 3"),
        ("(distinct x (* 2 y))", "x <> 2 * y", "x != 2 * y"),
        ("(- y (* 2 (mod x 3)) 1)", "y - 2 * (x mod 3) - 1", "y - 2 * (x mod 3) - 1"),
        ("(div (- x) (* x y))", "-x / (x * y)", "-x div (x * y)"),
        ("(or (and (= x 0) (= y 0)) (= z 1))", "x = 0 && y = 0 || z = 1", "(x = 0 and y = 0) or z = 1"),
        ("(+ (ite (= x 0) y z) 1)", "(if x = 0 then y else z) + 1", "(if x = 0 then y else z) + 1"),
    ],
)
def test_a_term_in_each_language(text, in_ocaml, in_a_model):
    assert Printer(None, {}, {}).text(term(text)) == in_ocaml
    assert expression(term(text)) == in_a_model
