"""The engine `unfolding:runs`: evaluate the formula on concrete values, in search of a finite refutation.

A run gives each ∀ one value, goes through all disjuncts of each ∨, and backtracks over the conjuncts of each ∧. It asks
no solver, so it gets thousands of times deeper than symbolic unfolding.
"""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from operator import itemgetter
from random import Random
from typing import Any

from hflz.backends.backend import Insufficient, Refutation
from hflz.backends.unfolding import Stack, disjuncts, oldest_first
from hflz.logic import formulas as f
from hflz.logic.machine import Environment, head_form
from hflz.logic.system import System
from hflz.tactics.approximate import boundaries, thresholds
from hflz_chc import terms
from hflz_chc.engines.cubes import is_arithmetic
from hflz_chc.evidence import Undecided
from hflz_chc.terms import BOOL, INT, Term
from hflz_chc.terms.compiling import compiled_on_mapping

_Chooser = Callable[[f.Quantifier, Environment], int]
_Path = tuple[Stack, Stack]
"""The closures that are still to be refuted, and the moves so far."""

_SCALES = (1, 2, 3, 5, 10, 30, 100, 1000, 100_000)
_FIRST_FUEL = 300
_MOST_FUEL = 6_000_000
"""A run keeps all its moves, so this bounds its memory too."""

_FUEL_PER_INFERENCE = 100
_RETRIES = [3000] * 20
_MOST_BITS = 4096


def refute(system: System, seed: int) -> Refutation:
    """Each amount of fuel gets about the same total time."""
    machine = _Machine(system, seed)
    for number in count(1):
        fuel = min(_FIRST_FUEL * (number & -number), _MOST_FUEL) if machine.has_quantifiers else _MOST_FUEL
        if found := machine.run(machine.random_chooser(), fuel, breadth_first=machine.random.random() < 0.5):
            return found
        if not machine.has_quantifiers and (machine.finished or number > 4):
            break
    raise Insufficient("no concrete run refutes the formula")


def follow(system: System, values: Mapping[f.Quantifier, Sequence[int]], length: int, seed: int) -> Refutation:
    """Each ∀ takes its `values` from a derivation of `length` inferences: in order at first, then at random."""
    machine = _Machine(system, seed)
    for attempt, fuel in enumerate([min(_RETRIES[0] + _FUEL_PER_INFERENCE * length, _MOST_FUEL), *_RETRIES]):
        rest = {quantifier: iter(each) for quantifier, each in values.items() if not attempt}
        guess = machine.random_chooser()

        def choose(quantifier: f.Quantifier, env: Environment, rest: Any = rest, guess: _Chooser = guess) -> int:
            known = values.get(quantifier)
            if not known:
                return guess(quantifier, env)
            return next(rest.get(quantifier, iter(())), machine.random.choice(known))

        if found := machine.run(choose, fuel, breadth_first=attempt % 2 == 0):
            return found
    raise Undecided("no run with the values of the derivation refutes the formula")


class _Code(dict[Term, Callable[[Environment], Any]]):
    """Compiles a term when it is first looked up. The code raises `ArithmeticError` for no value, or a huge one."""

    def __missing__(self, term: Term) -> Callable[[Environment], Any]:
        if not all(map(is_arithmetic, terms.subterms([term]))):
            raise Undecided("concrete runs know only integers and Booleans")
        self[term] = itemgetter(term) if term.op == "var" else compiled_on_mapping(term, _checked)
        return self[term]

    def value(self, term: Term, env: Environment) -> Any:
        return self[term](env)


def _checked(part: Term) -> Callable[[int, int], int] | None:
    return _multiply if part.op == "*" and part.args[0] is not terms.num(-1) else None


def _multiply(left: int, right: int) -> int:
    if left.bit_length() + right.bit_length() > _MOST_BITS:
        raise OverflowError
    return left * right


class _Machine:
    def __init__(self, system: System, seed: int) -> None:
        self._goal, self._equations = system.goal, {each.name: each for each in system.equations}
        self._code, self._constants = _Code(), [0, *thresholds(system)]
        self._boundaries: dict[f.Quantifier, list[Term]] = {}
        self._cases: dict[f.Junction, list[tuple[int, Term, Sequence[f.Formula]]]] = {}
        self.random = Random(seed)
        self.has_quantifiers = any(isinstance(part, f.Quantifier) for part in system.subformulas())
        self.finished = False

    def random_chooser(self) -> _Chooser:
        """A value that makes a guard on the variable true, if one of a few tries does."""
        random = self.random
        scale, bias, special = random.choice(_SCALES), random.choice((0.1, 0.5, 0.9)), random.choice((0, 0.4, 0.9))
        lowest = random.choice((-scale, 0))

        def sample(near: Sequence[Term], env: Environment, eagerness: float) -> int:
            if random.random() >= eagerness:
                return random.randint(lowest, scale)
            base: int = self._code[random.choice(near)](env) if near else random.choice(self._constants)
            return base + random.choice((0, 0, 1, -1))

        def choose(quantifier: f.Quantifier, env: Environment) -> int:
            if quantifier.variable.sort is BOOL:
                return random.random() < bias
            if quantifier not in self._boundaries:
                self._boundaries[quantifier] = boundaries(quantifier)
            near, guard = self._boundaries[quantifier], disjuncts(quantifier.body)[0]
            value = sample(near if random.random() < 0.7 else (), env, special)
            if isinstance(guard, f.Atom):
                for term in random.sample(near, len(near)):
                    if not self._code[guard.term]({**env, quantifier.variable: value}):
                        break
                    value = self._code[term](env)
                    value += self._code[guard.term]({**env, quantifier.variable: value})
            return value

        return choose

    def run(self, choose: _Chooser, fuel: int, breadth_first: bool) -> Refutation | None:
        self._fuel = fuel
        paths: deque[_Path] = deque([(((self._goal, {}), None), None)])
        order = self.random.choice((1, -1))
        while paths and self._fuel > 0:
            pending, moves = paths.popleft() if breadth_first else paths.pop()
            if pending is None:
                return _refutation(oldest_first(moves))
            try:
                paths += self._advance(pending, moves, choose)[::order]
            except ArithmeticError:
                continue
        self.finished = not paths and self._fuel > 0
        return None

    def _advance(self, pending: Stack, moves: Stack, choose: _Chooser) -> list[_Path]:
        """Follow a path to the next conjunction, and return the ways on. Data variables have Python values."""
        while pending is not None:
            (closure, unfolded), pending = head_form(pending[0], self._equations, self._code.value), pending[1]
            formula, env = closure
            self._fuel -= 1
            if unfolded is not None:
                self._fuel -= 2
                moves = (unfolded.name, moves)
            if type(formula) is f.Junction and formula.conjunctive:
                return self._branches(formula, env, pending, moves)
            if unfolded is not None:
                # Pause, so that a loop without conjunctions cannot keep the other paths waiting.
                return [((closure, pending), moves)]
            if type(formula) is f.Junction:
                pending = _pushed(formula.operands, env, pending)
            elif type(formula) is f.Quantifier and formula.universal:
                if formula.variable.sort not in (INT, BOOL):
                    raise Undecided("concrete runs know only integers and Booleans")
                value = choose(formula, env)
                pending = ((formula.body, {**env, formula.variable: value}), pending)
                moves = ((value, formula.variable.sort), moves)
            elif type(formula) is not f.Atom or self._code[formula.term](env):
                return []
        return [(None, moves)]

    def _branches(self, conjunction: f.Junction, env: Environment, pending: Stack, moves: Stack) -> list[_Path]:
        if conjunction not in self._cases:
            self._cases[conjunction] = [
                (i, first.term, rest) if isinstance(first, f.Atom) else (i, terms.FALSE, (first, *rest))
                for i, (first, *rest) in enumerate(map(disjuncts, conjunction.operands))
            ]
        paths = []
        for position, guard, rest in self._cases[conjunction]:
            if not self._code[guard](env):
                paths.append((_pushed(rest, env, pending), (position, moves)))
                if paths[-1][0] is None:
                    return [paths[-1]]
        return list(paths)


def _pushed(operands: Sequence[f.Formula], env: Environment, pending: Stack) -> Stack:
    for operand in reversed(operands):
        pending = ((operand, env), pending)
    return pending


def _refutation(moves: Sequence[Any]) -> Refutation:
    """A value is paired with its sort."""
    return Refutation.of([terms.constant(*move) if isinstance(move, tuple) else move for move in moves])
