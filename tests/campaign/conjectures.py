"""Equations between functions on lists, judged by Python's own lists."""

import operator
from collections import defaultdict
from collections.abc import Iterator
from itertools import product, takewhile
from random import Random
from typing import Any

from campaign.expressions import parsed, value
from campaign.families import Family, Problem
from conjectures.scripts import over_lists

_FORMS = {
    "L": ["(++ L L)", "(++ L L)", "(rev L)", "(rev L)", "(sort L)", "(insert I L)", "(cons I L)"],
    "I": ["(len L)", "(len L)", "(+ I I)"],
}
_LEAVES = {"L": ["xs", "xs", "ys"], "I": ["k", "1"]}
_OCAML = """let ( ++ ) = ( @ ) and rev = List.rev and len = List.length and cons = List.cons
let rec insert (k : int) = function z :: zs when z < k -> z :: insert k zs | l -> k :: l
let rec sort = function [] -> [] | z :: zs -> insert z (sort zs)
"""


def _insert(k: int, items: tuple[int, ...]) -> tuple[int, ...]:
    before = tuple(takewhile(lambda each: each < k, items))
    return (*before, k, *items[len(before) :])


_FUNCTIONS = {
    "++": operator.add,
    "+": operator.add,
    "rev": lambda items: items[::-1],
    "sort": lambda items: tuple(sorted(items)),
    "insert": _insert,
    "cons": lambda k, items: (k, *items),
    "len": len,
}
_LISTS = [(), (1,), (0, 2), (2, 0), (1, 1), (3, 0, 2)]
_POINTS = [{**_FUNCTIONS, "k": k, "xs": xs, "ys": ys} for ys, xs, k in product(_LISTS, _LISTS, (0, 2))]


def _term(rng: Random, sort: str, depth: int) -> str:
    form = rng.choice(_FORMS[sort] if depth else _LEAVES[sort])
    return "".join(_term(rng, each, rng.randrange(depth)) if each in _FORMS else each for each in form)


def _in_ocaml(expression: Any) -> str:
    if isinstance(expression, str):
        return expression
    return f"(({expression[0]}) {' '.join(map(_in_ocaml, expression[1:]))})"


def equations(rng: Random) -> Iterator[Family]:
    """The sides agree on every test, and then only on those with a short `xs` and an empty `ys`."""
    sort = rng.choice("LLI")
    terms = dict.fromkeys(_term(rng, sort, 3) for _ in range(80))
    values = {each: [value(parsed(each), point) for point in _POINTS] for each in terms}
    for points in _POINTS, _POINTS[:4]:
        alike = defaultdict(list)
        for term, found in values.items():
            alike[tuple(found[: len(points)])].append(term)
        if not (groups := [each for each in alike.values() if each[1:]]):
            continue
        left, right = rng.sample(rng.choice(groups), 2)
        script = over_lists(f"(= {left} {right})")
        negated = f"{script.replace('(prove ', '(assert (not ')}) (check-sat)"
        claim = f"assert ({_in_ocaml(parsed(left))} = {_in_ocaml(parsed(right))})"
        program = f"{_OCAML}let main (k : int) (xs : int list) (ys : int list) = {claim}\n"
        mutation, text = rng.choice([("original", script), ("asserted", negated)])
        yield Family(
            None if values[left] == values[right] else False,
            [
                Problem(mutation, "c.smt2", text, favoured=("induction", "exploration")),
                Problem("as a program", "lists.ml", program, {"ideal": "true"}, favoured=("induction", "mixed")),
            ],
        )
