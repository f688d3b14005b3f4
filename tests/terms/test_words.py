"""Bit-vectors as integers, and their constant folding, against Z3's own bit-vectors."""

from random import Random

import pytest

from hflz_chc.queries.integers import Integers, as_integers
from hflz_chc.smt.solver import solver_for
from hflz_chc.terms import BOOL, BV_OPERATORS, INT, and_, bitvec, bv, bv_const, eq, ite, num, substitute, var
from hflz_chc.terms.words import word_bounds

WIDTH = 4
X, Y = var("x", bitvec(WIDTH)), var("y", bitvec(WIDTH))
VALUES = [(x, y) for x in range(1 << WIDTH) for y in range(1 << WIDTH)]


def operation(name, operands, random):
    """A word of the usual width, or a formula."""
    indices = {"extract": [(high := random.randrange(WIDTH)), random.randint(0, high)], "int2bv": [WIDTH]}
    if name == "int2bv":
        operands = [bv("bv2nat", (), [bv("concat", (), operands)])]
    count, arity = BV_OPERATORS[name]
    term = bv(name, indices.get(name, [random.randint(1, 5)] * count), operands[:arity])
    if term.sort is INT:
        return bv("int2bv", [WIDTH], [term])
    if term.sort is BOOL or term.sort.width == WIDTH:
        return term
    if (more := WIDTH - term.sort.width) > 0:
        return bv(random.choice(["zero_extend", "sign_extend"]), [more], [term])
    low = random.randint(0, -more)
    return bv("extract", [low + WIDTH - 1, low], [term])


def word(random, depth):
    if depth == 0:
        return random.choice([X, Y, X, Y, bv_const(random.randrange(1 << WIDTH), WIDTH)])
    operands = [word(random, random.randrange(depth)) for _ in "12"]
    term = operation(random.choice(sorted(BV_OPERATORS)), operands, random)
    return ite(term, *operands) if term.sort is BOOL else term


def compare(term, points, signed):
    """The term's value under Z3, by folding, and through integers."""
    result, integers = var("r", term.sort), Integers(signed, ())
    *_, translated = integers.of([X, Y, result, eq(result, term)])
    low, _ = word_bounds(WIDTH, signed)
    solver = solver_for([])
    for x, y in points:
        values = {X: bv_const(x, WIDTH), Y: bv_const(y, WIDTH)}
        assert solver.satisfiable([and_([eq(*pair) for pair in values.items()])])
        values[result] = solver.value(term)
        assert substitute(term, values) is values[result]
        numbers = {
            integers.variables.get(old, old): num((new.data - low) % (1 << WIDTH) + low) if old.sort.width else new
            for old, new in values.items()
        }
        assert substitute(translated, numbers).data is True, (term, x, y)


@pytest.mark.parametrize("name", sorted(BV_OPERATORS))
def test_each_operator_on_edges_and_samples(name):
    random, edges = Random(name), (0, 1, 7, 8, 15)
    points = [(x, y) for x in edges for y in edges] + random.sample(VALUES, 10)
    compare(operation(name, [X, Y], random), points, random.random() < 0.5)


def test_nested_operators():
    random = Random(0)
    for _ in range(150):
        compare(word(random, 3), random.sample(VALUES, 3), random.random() < 0.5)


def test_satisfiability_is_kept():
    random, answers = Random(1), []
    for _ in range(60):
        formula = and_([eq(word(random, 2), word(random, 1)), bv("bvslt", (), [word(random, 2), word(random, 1)])])
        answers.append(solver_for([formula]).satisfiable())
        assert solver_for([as_integers(formula)]).satisfiable() == answers[-1], formula
    assert set(answers) == {True, False}


def test_variables_that_share_a_name_stay_apart():
    facts = [eq(X, bv_const(1, WIDTH)), eq(var("x", bitvec(8)), bv_const(2, 8)), eq(var("x"), num(3))]
    assert solver_for([as_integers(and_(facts))]).satisfiable()
