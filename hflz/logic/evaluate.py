"""A reference evaluator for tests: slow, independent of the passes and of `dual`, and never wrong.

It tries to establish that the goal holds, and then that it fails, and each attempt only ever underestimates:

- A proposition evaluates to a set of states in which it is *established*. For the second attempt, "established" means
  known to be false, so each connective and fixpoint plays the part of its opposite.
- Data evaluates to an interval, and what is established holds for every value in it. A quantifier ranges over the
  integers up to `bound`, one by one, and over the two unbounded intervals beyond.
- A recursive equation is a table of claims: "for arguments like these, it is established in these states". An integer
  argument beyond `bound` is widened to an unbounded interval. A predicate argument is itself a table, over the points
  at which it has been needed so far. Where a table has no entry, nothing is established.

The claims of a least fixpoint are built up from none, so each is true. Those of a greatest fixpoint are cut down
until they support themselves, so they are true by coinduction. Which entries the tables hold therefore affects only
whether there is an answer, and they are added on demand.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import groupby, product
from math import inf
from typing import Any, assert_never

from hflz.logic.formulas import App, Argument, Atom, Junction, Lambda, Modal, Quantifier, Ref, Var, Variable
from hflz.logic.system import Equation, System
from hflz.logic.types import PredicateType, Type
from hflz_chc.evidence import Undecided
from hflz_chc.support.graphs import cycles
from hflz_chc.terms import BOOL, INT, Sort, Term

Interval = tuple[float, float]
"""Integers or infinities. False is 0 and true is 1."""
States = frozenset[str]
Value = Any
"""An `Interval`, `States`, or a function from one value to another."""
Environment = Mapping[Variable, Value]
Point = tuple[Any, ...]
"""Arguments in a form that can be compared."""
Site = tuple[str | int, ...]
"""An equation's name, the position of one of its parameters, the position of one of that one's parameters, ..."""

_NOWHERE: States = frozenset()


def evaluate(system: System, bound: int = 6, steps: int = 300_000) -> bool:
    """Whether the system is valid. Raises `Undecided` if `bound` or `steps` is too small, or for other theories."""
    reason = f"it depends on integers beyond {bound}, or on a division by zero"
    for truth in True, False:
        try:
            if _Attempt(system, truth, bound, steps).establish():
                return truth
        except Undecided as failure:
            reason = str(failure)
    raise Undecided(reason)


class _Restart(Exception):
    """Predicate arguments are needed at more points, so the tables that they index are out of date."""


class _Attempt:
    def __init__(self, system: System, truth: bool, bound: int, steps: int) -> None:
        self.system, self.truth, self.bound, self.steps = system, truth, bound, steps
        lts = system.lts
        self.everywhere = frozenset([lts.initial, *[state for s, _, t in lts.transitions for state in (s, t)]])
        self.equations = {each.name: each for each in system.equations}
        recursive = {name for group in cycles(system.calls()) for name in group}
        blocks = groupby([each for each in system.equations if each.name in recursive], lambda each: each.greatest)
        self.blocks = [list(block) for _, block in blocks]
        self.level_of = {each.name: level for level, block in enumerate(self.blocks) for each in block}
        self.tables: list[dict[tuple[str, Point], States]] = []
        self.points: dict[Site, dict[Point, None]] = {}
        self.wanted: dict[tuple[Site, Point], None] = {}
        self.level = -1
        self.unsolved = False

    def establish(self) -> bool:
        self.tables = [{} for _ in self.blocks]
        while True:
            try:
                self.solve(0)
                self.level, self.unsolved = -1, False
                if self.system.lts.initial in self.value(self.system.goal, {}):
                    return True
                self.add_points()
                if not self.unsolved:
                    return False
            except _Restart:
                self.tables = [{} for _ in self.blocks]

    def solve(self, level: int) -> None:
        """Compute the tables from `level` inwards, given those further out."""
        if level == len(self.blocks):
            return
        table = self.tables[level]
        table.update(dict.fromkeys(table, self.start(level)))
        descending = bool(self.start(level))
        while True:
            before = dict(table)
            self.solve(level + 1)
            self.level, self.unsolved = level, False
            done: set[tuple[str, Point]] = set()
            while keys := [key for key in reversed(table) if key not in done]:
                done.update(keys)
                for key in keys:
                    states = self.unfold(self.equations[key[0]], key[1])
                    if not self.unsolved:
                        table[key] = table[key] & states if descending else table[key] | states
            self.add_points()
            if table == before and not self.unsolved:
                return

    def start(self, level: int) -> States:
        return self.everywhere if self.blocks[level][0].greatest == self.truth else _NOWHERE

    def unfold(self, equation: Equation, point: Point) -> States:
        args = self.thaw(point, equation.ref.type, (equation.name,))
        states: States = self.value(equation.body, dict(zip(equation.params, args, strict=True)))
        return states

    def call(self, equation: Equation, args: list[Value]) -> States:
        level = self.level_of[equation.name]
        key = (equation.name, self.freeze(args, equation.ref.type, (equation.name,)))
        if key not in self.tables[level]:
            # Only a table that is still being iterated can take an entry on credit.
            self.tables[level][key] = self.start(level) if level <= self.level else _NOWHERE
            self.unsolved |= level > self.level
        return self.tables[level][key]

    def freeze(self, args: list[Value], type: PredicateType, site: Site) -> Point:
        pairs = zip(args, type.params, strict=True)
        return tuple([self.tabulate(arg, param, (*site, i)) for i, (arg, param) in enumerate(pairs)])

    def tabulate(self, value: Value, type: Type, site: Site) -> Any:
        if isinstance(type, Sort):
            low, high = value
            return (
                -inf if low < -self.bound else min(low, self.bound + 1),
                inf if high > self.bound else max(high, -self.bound - 1),
            )
        if not type.params:
            return value
        return tuple([(point, _apply(value, self.thaw(point, type, site))) for point in self.points.get(site, ())])

    def thaw(self, point: Point, type: PredicateType, site: Site) -> list[Value]:
        return [
            _curry(len(param.params), partial(self.look_up, dict(frozen), param, (*site, i)), [])
            if isinstance(param, PredicateType) and param.params
            else frozen
            for i, (frozen, param) in enumerate(zip(point, type.params, strict=True))
        ]

    def look_up(self, table: dict[Point, States], type: PredicateType, site: Site, args: list[Value]) -> States:
        point = self.freeze(args, type, site)
        if point not in table:
            self.wanted[site, point] = None
        return table.get(point, _NOWHERE)

    def add_points(self) -> None:
        if self.wanted:
            for site, point in self.wanted:
                self.points.setdefault(site, {})[point] = None
            for site, _ in self.wanted:
                for length in range(len(site)):
                    self.points.pop(site[:length], None)
            self.wanted = {}
            raise _Restart

    def value(self, node: Argument, env: Environment) -> Value:
        self.spend()
        match node:
            case Term():
                return self.interval(node, env)
            case Atom(term):
                return self.everywhere if self.interval(term, env) == (self.truth, self.truth) else _NOWHERE
            case Var():
                return env[node]
            case Ref(name) if name in self.level_of:
                return _curry(len(node.type.params), partial(self.call, self.equations[name]), [])
            case Ref(name):
                return self.value(self.equations[name].definition, {})
            case Junction(conjunctive, operands):
                return self.combine(conjunctive, (self.value(operand, env) for operand in operands))
            case Quantifier(universal, bound, body):
                # Every case is tried, so that one round finds all the entries that they need.
                return self.combine(universal, [self.value(body, {**env, bound: x}) for x in self.pieces(bound)])
            case Modal(universal, action, body):
                after = self.value(body, env)
                steps = [(source, target) for source, label, target in self.system.lts.transitions if label == action]
                if universal == self.truth:
                    return self.everywhere - {source for source, target in steps if target not in after}
                return frozenset(source for source, target in steps if target in after)
            case Lambda(params, body):
                return _curry(
                    len(params), lambda xs: self.value(body, {**env, **dict(zip(params, xs, strict=True))}), []
                )
            case App(head, args):
                return _apply(self.value(head, env), [self.value(arg, env) for arg in args])
        assert_never(node)

    def spend(self) -> None:
        self.steps -= 1
        if self.steps < 0:
            raise Undecided("it takes too many steps")

    def combine(self, conjunctive: bool, operands: Iterable[States]) -> States:
        meet = conjunctive == self.truth
        states, final = (self.everywhere, _NOWHERE) if meet else (_NOWHERE, self.everywhere)
        for operand in operands:
            states = states & operand if meet else states | operand
            if states == final:
                break
        return states

    def pieces(self, variable: Term) -> list[Interval]:
        """Intervals that are not empty and cover the variable's sort."""
        _require_supported(variable)
        if variable.sort is BOOL:
            return [(0, 0), (1, 1)]
        small = sorted(range(-self.bound, self.bound + 1), key=abs)
        return [*[(n, n) for n in small], (self.bound + 1, inf), (-inf, -self.bound - 1)]

    def interval(self, term: Term, env: Environment) -> Interval:
        _require_supported(term)
        if term.op == "var":
            value: Interval = env[term]
            return value
        if term.op == "const":
            return term.data, term.data
        self.spend()
        if term.op in ("forall", "exists"):
            choices = product(*[self.pieces(bound) for bound in term.data])
            cases = [self.interval(term.args[0], {**env, **dict(zip(term.data, x, strict=True))}) for x in choices]
            return _operate("and" if term.op == "forall" else "or", cases)
        return _operate(term.op, [self.interval(arg, env) for arg in term.args])


def _require_supported(term: Term) -> None:
    if term.sort is not INT and term.sort is not BOOL:
        raise Undecided(f"the sort {term.sort} is not supported")


def _curry(count: int, function: Callable[[list[Value]], Value], args: list[Value]) -> Value:
    return function(args) if len(args) == count else lambda arg: _curry(count, function, [*args, arg])


def _apply(function: Value, args: Iterable[Value]) -> Value:
    for arg in args:
        function = function(arg)
    return function


def _operate(op: str, args: list[Interval]) -> Interval:
    """An interval that holds every result of the operator."""
    lows, highs = zip(*args, strict=True)
    match op:
        case "+":
            return sum(lows), sum(highs)
        case "*":
            corners = [a * b if a and b else 0 for a in args[0] for b in args[1]]
            return min(corners), max(corners)
        case "div" | "mod":
            return _divide(op, args[0], args[1])
        case "not":
            return 1 - highs[0], 1 - lows[0]
        case "and":
            return min(lows), min(highs)
        case "or":
            return max(lows), max(highs)
        case "<=":
            return highs[0] <= lows[1], lows[0] <= highs[1]
        case "=":
            return min(lows) == max(highs), max(lows) <= min(highs)
        case "ite" if lows[0] == highs[0]:
            return args[1] if lows[0] else args[2]
        case "ite":
            return min(lows[1:]), max(highs[1:])
    raise Undecided(f"the operator {op} is not supported")


def _divide(op: str, dividend: Interval, divisor: Interval) -> Interval:
    (low, high), size = dividend, abs(divisor[0])
    if divisor[0] != divisor[1] or not size:
        return -inf, inf
    if op == "mod":
        return (low % size, low % size) if low == high else (0, size - 1)
    low, high = (end if abs(end) == inf else end // size for end in dividend)
    return (low, high) if divisor[0] > 0 else (-high, -low)
