"""A pure system without lambdas, in which everything is numbered: the form that strategies speak of.

Each lambda, each partial application of a variable and the goal become rules of their own, after the equations. That
keeps the meaning: the new rules are innermost and form no cycle, so solving them is substituting them back.
The numbering depends only on the shape of the system, so a system and its dual are numbered alike.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, cast

from hflz.logic import formulas as f
from hflz.logic.formulas import Formula
from hflz.logic.system import Equation, Lts, System, equation
from hflz.logic.types import PredicateType
from hflz_chc.support.graphs import breadth_first, nests, reachable

CALL, APPLY, JUNCTION, MODAL = range(4)

Operation = tuple[int, Any, tuple[int, ...]]
"""A kind, a detail and the slots of the operands.

CALL: the number of a rule, which may get fewer arguments than it takes. APPLY: the slot of a parameter, which gets all
its arguments. JUNCTION: whether it is a conjunction. MODAL: whether it is a box, and the action.
"""


class Rule(NamedTuple):
    """The first slots hold the parameters, and each operation fills one more. `body` is the slot of the result."""

    name: str
    greatest: bool
    types: tuple[Any, ...]
    operations: list[Operation]
    body: int

    def forwards(self, given: int) -> bool:
        """Whether the body is a call that ends in the parameters after the first `given`, which have no other use."""
        if not self.operations:
            return False
        kind, _, operands = self.operations[-1]
        rest = range(given, len(self.types))
        if kind != CALL or operands[-len(rest) :] != tuple(rest):
            return False
        read = [slot for _, _, operands in self.operations for slot in operands]
        read += [detail for kind, detail, _ in self.operations if kind == APPLY]
        return sum([slot in rest for slot in read]) == len(rest)


def is_pure(system: System) -> bool:
    """Whether the system has no data at all."""
    types = {each.ref.type for each in system.equations}
    for part in system.subformulas():
        if isinstance(part, f.Quantifier) or (isinstance(part, f.Atom) and part not in (f.TRUE, f.FALSE)):
            return False
        types.add(part.type)
    inner = breadth_first(types, lambda type: [each for each in type.params if isinstance(each, PredicateType)])
    return all(isinstance(param, PredicateType) for type in inner for param in type.params)


class States:
    """The reachable states, the initial one first. A set of them is a number, with a bit for each."""

    def __init__(self, lts: Lts) -> None:
        successors: dict[str, list[str]] = {}
        for source, _, target in lts.transitions:
            successors.setdefault(source, []).append(target)
        self.names = [lts.initial, *sorted(reachable(successors, [lts.initial]) - {lts.initial})]
        self.all = (1 << len(self.names)) - 1
        position = {name: i for i, name in enumerate(self.names)}
        self.edges: dict[str, list[tuple[int, int]]] = {}
        for source, action, target in lts.transitions:
            if source in position:
                self.edges.setdefault(action, []).append((position[source], position[target]))
        self._known: dict[tuple[str, int], int] = {}

    def modal(self, universal: bool, action: str, states: int) -> int:
        flip = self.all if universal else 0
        targets = states ^ flip
        sources = self._known.get((action, targets))
        if sources is None:
            sources = 0
            for source, target in self.edges.get(action, ()):
                sources |= (targets >> target & 1) << source
            self._known[action, targets] = sources
        return sources ^ flip


class Program:
    """The equations keep their positions among the `rules`, and the `goal` comes next."""

    def __init__(self, system: System) -> None:
        if not is_pure(system):
            raise ValueError("the formula is not pure")
        self.states = States(system.lts)
        self.goal = len(system.equations)
        self.rules: list[Rule] = []
        self._positions = {each.name: i for i, each in enumerate(system.equations)}
        self._lambdas: dict[Formula, int] = {}
        self._equations = [*system.equations, Equation("", True, (), system.goal)]
        for each in self._equations:
            operations: list[Operation] = []
            slots: dict[Any, int] = {param: i for i, param in enumerate(each.params)}
            body = self._slot(each.body, slots, len(each.params), operations)
            self.rules.append(Rule(each.name, each.greatest, tuple(map(f.type_of, each.params)), operations, body))

    def _slot(self, formula: Formula, slots: dict[Any, int], arity: int, operations: list[Operation]) -> int:
        if formula in slots:
            return slots[formula]
        head, args = f.spine(formula)
        detail: Any
        operands: Sequence[Any]
        if isinstance(head, f.Ref):
            kind, detail, operands = CALL, self._positions[head.name], args
        elif isinstance(head, f.Var) and not formula.type.params:
            kind, detail, operands = APPLY, slots[head], args
        elif isinstance(head, f.Var) and args:
            kind, detail, operands = CALL, self._lift(f.lam([head], head)), [head, *args]
        elif isinstance(head, f.Lambda):
            free = sorted(head.free, key=lambda each: (each.name, repr(f.type_of(each))))
            if head not in self._lambdas:
                self._lambdas[head] = self._lift(f.lam(free, head))
            kind, detail, operands = CALL, self._lambdas[head], [*free, *args]
        elif isinstance(head, f.Modal):
            kind, detail, operands = MODAL, (head.universal, head.action), [head.body]
        elif isinstance(head, f.Junction):
            kind, detail, operands = JUNCTION, head.conjunctive, head.operands
        elif isinstance(head, f.Atom):
            kind, detail, operands = JUNCTION, head is f.TRUE, ()
        else:
            raise ValueError("the formula has a free variable")
        filled = [self._slot(cast(Formula, operand), slots, arity, operations) for operand in operands]
        slots[formula] = arity + len(operations)
        operations.append((kind, detail, tuple(filled)))
        return slots[formula]

    def _lift(self, closed: Formula) -> int:
        self._equations.append(equation("", True, closed))
        return len(self._equations) - 1

    def nests(self, edges: Mapping[int, Sequence[int]], rule: Callable[[int], int]) -> Iterator[tuple[bool, list[int]]]:
        """Groups of nodes, each before those inside it, and whether the outermost `rule` of each is a ν."""
        return nests(edges, rule, lambda number: self.rules[number].greatest)
