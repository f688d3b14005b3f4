"""Horn clauses over bit-vectors, arrays, reals and datatypes."""

import operator
from collections.abc import Callable, Iterator, Mapping
from itertools import product
from random import Random
from typing import Any

import z3

from campaign.expressions import parsed, value
from campaign.families import Family, Problem
from clauses import test_backward, test_data, test_words
from hflz_chc.smtlib.printer import print_clauses

_INTEGERS = {"+": operator.add, "-": operator.sub, "<": operator.lt, "<=": operator.le, "=": operator.eq}


def _problem(text: str, engines: str, mutation: str = "original") -> Problem:
    return Problem(mutation, "c.smt2", text, favoured=[f"chc:{each}" for each in engines.split()])


def _on_words(width: int) -> Mapping[str, Callable[..., Any]]:
    size = 1 << width

    def signed(x: int) -> int:
        return x - size * (x >= size // 2)

    return {
        "bvadd": lambda x, y: (x + y) % size,
        "bvsub": lambda x, y: (x - y) % size,
        "bvmul": lambda x, y: x * y % size,
        "bvand": operator.and_,
        "bvlshr": operator.rshift,
        "bvsdiv": lambda x, y: int(signed(x) / signed(y)) % size,
        "bvurem": operator.mod,
        "bvslt": lambda x, y: signed(x) < signed(y),
        "bvule": operator.le,
        "=": operator.eq,
        "and": operator.and_,
    }


def words(rng: Random) -> Iterator[Family]:
    """Judged by running the loop for every `n`."""
    width, (start, guard, step, bad) = rng.randint(3, 5), test_words.random_loop(rng)
    functions, states, holds = _on_words(width), [(0, 1, n) for n in range(1 << width)], True
    seen = set(states)
    for x, y, n in states:
        names = {**functions, "x": x, "y": y, "n": n}
        holds = holds and not value(parsed(bad), names)
        after = (*[value(each, names) for each in parsed(f"({step})")], n)
        if value(parsed(guard), names) and after not in seen:
            seen.add(after)
            states.append(after)
    yield Family(holds, [_problem(test_words.loop(width, start, guard, step, bad), "execute")])


def arrays(rng: Random) -> Iterator[Family]:
    """A loop fills an array, and a claim is made of some cell. Judged by running it for small sizes."""
    cell = rng.choice(["i", "7", "(+ i 1)", "(- n i)", "(+ (select a (- i 1)) 1)", "(+ (select a i) i)"])
    stride, is_bounded = rng.choice([1, 1, 1, 2]), rng.random() < 0.5

    def holds(claim: str) -> bool:
        for n in range(7):
            cells: dict[int, int] = {}
            names = {**_INTEGERS, "select": lambda a, i: a.get(i, 0), "a": cells, "n": n}
            for i in range(0, n, stride):
                cells[i] = value(parsed(cell), {**names, "i": i})
            if not all(value(parsed(claim), {**names, "j": j}) for j in range(n)):
                return False
        return True

    sides = ["0", "1", "7", "j", "n", "(+ j 1)", "(- n j)", "(select a (- j 1))"]
    claims = [f"({op} {side} (select a j))" for op, side in product(["<", "<=", "="], sides)]
    claims += [f"(<= (select a j) {side})" for side in sides]
    variables = "((a (Array Int Int)) (i Int) (j Int) (n Int))"
    for expected in True, False:
        claim = rng.choice([each for each in claims if holds(each) == expected])
        rules = [
            f"(=> (<= 0 n {6 if is_bounded else 'n'}) (P ((as const (Array Int Int)) 0) 0 n))",
            f"(=> (and (P a i n) (< i n)) (P (store a i {cell}) (+ i {stride}) n))",
            f"(=> (and (P a i n) (<= n i) (<= 0 j) (< j n) (not {claim})) false)",
        ]
        text = "(declare-fun P ((Array Int Int) Int Int) Bool)\n"
        text += "".join(f"(assert (forall {variables} {each}))\n" for each in rules)
        yield Family(None if expected and not is_bounded else expected, [_problem(text, "quantified" * expected)])


def reals(rng: Random) -> Iterator[Family]:
    """No oracle knows these, so the engines must agree."""
    text = print_clauses(test_backward.random_system(rng))
    yield Family(None, [_problem(text, "backward backward-whole explore split")])


_RELATIONS = {
    "even": lambda x: x % 2 == 0,
    "add": lambda total, x, y: total == x + y,
    "le": operator.le,
    "ne": operator.ne,
}
_ARITIES = {"even": 1, "add": 3, "le": 2, "ne": 2}


def data(rng: Random) -> Iterator[Family]:
    """Relations on Peano numbers, judged by Z3 on what they mean over the integers."""
    rules = test_data.PARITY + test_data.PLUS + test_data.ORDER + test_data.DIFFERENT
    variables = {name: z3.Int(name) for name in "hij"}
    names, found = {**_RELATIONS, **variables, "s": lambda x: x + 1}, {}
    for _ in range(12):
        atoms = [
            f"({name} {' '.join(rng.choices(['h', 'i', 'i', 'j', '(s i)', '(s j)'], k=_ARITIES[name]))})"
            for name in rng.choices(list(_RELATIONS), k=rng.randint(2, 3))
        ]
        solver = z3.SimpleSolver()
        solver.add(*[each >= 0 for each in variables.values()], *[value(parsed(each), names) for each in atoms])
        found[solver.check() == z3.unsat] = test_data.script(rules, " ".join(atoms))
    for holds, text in found.items():
        yield Family(holds, [_problem(text, "folds automata induction" if holds else "testing")])
