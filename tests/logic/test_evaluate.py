from collections.abc import Sequence
from itertools import product
from random import Random
from typing import Any

import pytest

from amounts import floor, rounds
from hflz.logic.dual import dual
from hflz.logic.evaluate import evaluate
from hflz.logic.formulas import App, Argument, Atom, Junction, Lambda, Modal, Quantifier, Ref, Var
from hflz.logic.system import System
from hflz.logic.types import PredicateType, Type
from hflz.syntax.reader import read_system
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.support.source import Source
from hflz_chc.terms import BOOL, INT, Term
from random_formulas import random_system


def hes(text: str) -> System:
    return read_system(Source("f", f"%HES {text}"))


@pytest.mark.parametrize(
    ("text", "valid"),
    [
        (r"S =v ∀x. x < 0 \/ x > 2 \/ F x. F x =u x = 0 \/ F (x - 1).", True),
        (r"S =v ∃x. x * x = 4 /\ x < 0.", True),
        (r"S =v ∀x. x < 7.", False),
        (r"S =v F 0. F x =v x >= 0 /\ F (x + 1).", True),
        (r"S =v F 0. F x =u x < 0 \/ F (x + 1).", False),
        (r"S =v {∀x. x < 0 \/ x + 1 > 0}.", True),
        (r"S =v Sum 3 (\r. r = 6). Sum n k =u n = 0 /\ k 0 \/ n > 0 /\ Sum (n - 1) (\r. k (r + n)).", True),
        (r"S =v F (\k. k 0). F m =v m (\x. x < 3) /\ F (\k. m (\x. k (x + 1))).", False),
        (r"S =v F (\k. k 0). F m =v m (\x. x < 3) /\ F (\k. m (\x. k ((x + 1) % 3))).", True),
        # An infinite path through an argument belongs to the equation that made the argument.
        (r"S =v F. Id p =v p /\ Id true. F =u Id F.", False),
        (r"S =v F. Id p =u p \/ Id false. F =v Id F.", True),
    ],
)
def test_value(text: str, valid: bool) -> None:
    assert evaluate(hes(text)) == valid


@pytest.mark.parametrize(
    "text",
    [
        "S =v ∀x. x != 100.",
        r"S =v F 0. F x =v x != 100 /\ F (x + 1).",
        r"S =v F 100. F x =u x = 0 \/ F (x - 1).",
        "S =v @div 1 0 = 0.",
        "S =v ∀(r : real). r > 0.",
    ],
)
def test_no_guess_beyond_the_bound(text: str) -> None:
    with pytest.raises(Undecided):
        evaluate(hes(text))


@pytest.mark.parametrize("order", range(4))
@pytest.mark.parametrize("least", [False, True])
def test_dual_flips_the_value(order: int, least: bool) -> None:
    values = []
    for seed in range(rounds(60)):
        system = random_system(Random(seed), order, least, modal=seed % 3 == 0)
        assert system.order <= order
        assert dual(dual(system)) == system
        values.append(evaluate(system))
        assert evaluate(dual(system)) != values[-1], seed
    assert min(values.count(True), values.count(False)) >= floor(15)


class TooLarge(Exception):
    pass


class Textbook:
    """Nested Kleene iteration on full tables, with 0..2 for the integers, which is where random systems stay."""

    def __init__(self, system: System) -> None:
        self.system = system
        self.states = frozenset([system.lts.initial, *[q for p, _, r in system.lts.transitions for q in (p, r)]])

    def domain(self, type: Type) -> Sequence[Any]:
        if not isinstance(type, PredicateType):
            return [terms.num(n) for n in range(3)] if type is INT else [terms.FALSE, terms.TRUE]
        if type.order > 1 or any(param not in (INT, BOOL) for param in type.params):
            raise TooLarge
        sets = {frozenset(q for q, bit in zip(self.states, bits, strict=True) if bit) for bits in self.subsets()}
        points = self.points(type)
        if len(sets) ** len(points) > 8:
            raise TooLarge
        return [frozenset(zip(points, row, strict=True)) for row in product(sets, repeat=len(points))]

    def subsets(self) -> Sequence[Sequence[bool]]:
        return list(product([False, True], repeat=len(self.states)))

    def points(self, type: PredicateType) -> list[tuple[Any, ...]]:
        points = list(product(*map(self.domain, type.params)))
        if len(points) > 30:
            raise TooLarge
        return points

    def holds(self) -> bool:
        return self.system.lts.initial in self.at(self.system.goal, (), self.solve(0, {}))

    def solve(self, index: int, env: dict[Any, Any]) -> dict[Any, Any]:
        if index == len(self.system.equations):
            return env
        each = self.system.equations[index]
        table = frozenset(
            (point, self.states if each.greatest else frozenset()) for point in self.points(each.ref.type)
        )
        while True:
            inner = self.solve(index + 1, {**env, each.ref: table})
            table, before = self.value(each.definition, inner), table
            if table == before:
                return inner

    def value(self, node: Argument, env: dict[Any, Any]) -> Any:
        if isinstance(node, Term):
            return terms.substitute(node, env)
        return frozenset((point, self.at(node, point, env)) for point in self.points(node.type))

    def at(self, node: Argument, point: tuple[Any, ...], env: dict[Any, Any]) -> Any:
        match node:
            case Atom(term):
                return self.states if self.value(term, env) is terms.TRUE else frozenset()
            case Var() | Ref():
                # Only a call whose guard is false leaves the table.
                return dict(env[node]).get(point, frozenset())
            case App(head, args):
                return self.at(head, (*[self.value(arg, env) for arg in args], *point), env)
            case Lambda(params, body):
                return self.at(body, point[len(params) :], {**env, **dict(zip(params, point, strict=False))})
            case Junction(every, operands):
                cases = [self.at(operand, (), env) for operand in operands]
            case Quantifier(every, bound, body):
                cases = [self.at(body, (), {**env, bound: x}) for x in self.domain(bound.sort)]
            case Modal(every, action, body):
                after, edges = self.at(body, (), env), self.system.lts.transitions
                test = all if every else any
                return frozenset(
                    q for q in self.states if test(r in after for p, a, r in edges if (p, a) == (q, action))
                )
        return frozenset.intersection(*cases) if every else frozenset.union(*cases)


@pytest.mark.parametrize("order", range(3))
def test_agrees_with_the_textbook(order: int) -> None:
    compared = 0
    for seed in range(rounds(120)):
        system = random_system(Random(seed), order, modal=seed % 3 == 0)
        try:
            expected = Textbook(system).holds()
        except TooLarge:
            continue
        assert evaluate(system) == expected, seed
        compared += 1
    assert compared >= floor(15)
