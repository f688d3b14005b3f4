"""Compiled and lazy evaluation agree with substitution, which `test_meaning.py` holds to Z3."""

import random

import pytest

from hflz_chc.terms import BOOL, constant, free_variables, substitute, var
from hflz_chc.terms.compiling import LazyEvaluator, compiled, compiled_on_mapping
from smtlib.oracle import THEORIES, random_text, term


@pytest.mark.parametrize("theory", ["integers", "products"])
def test_every_way_to_evaluate_gives_one_value(theory):
    rng, compared = random.Random(theory), 0
    for _ in range(150):
        whole = term(random_text(rng, THEORIES[theory], rng.choice(["Int", "Bool"]), rng.randint(1, 3)))
        values = {x: rng.random() < 0.5 if x.sort is BOOL else rng.randint(-7, 7) for x in free_variables(whole)}
        expected = substitute(whole, {x: constant(value, x.sort) for x, value in values.items()})
        try:
            (found,) = compiled(list(values), [whole])(list(values.values()))
        except ZeroDivisionError:
            continue
        compared += 1
        assert found == expected.data == LazyEvaluator(values.__getitem__).value(whole)
        assert compiled_on_mapping(whole, lambda part: None)(values) == found
    assert compared > 50


def test_a_division_by_zero_counts_only_where_it_is_reached():
    values = {var("x"): 0, var("y"): 7}
    assert compiled_on_mapping(term("(ite (= x 0) y (div y x))"), lambda part: None)(values) == 7
    with pytest.raises(ZeroDivisionError):
        compiled_on_mapping(term("(ite (= x 0) (div y x) y)"), lambda part: None)(values)
