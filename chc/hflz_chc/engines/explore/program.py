"""Linear clauses as a program: its steps, its variables, and the constants and conditions that it tests."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.evidence import Undecided, parameters, successors
from hflz_chc.support.graphs import reachable
from hflz_chc.terms import (
    BOOL,
    FALSE,
    INT,
    REAL,
    TRUE,
    Predicate,
    Term,
    and_,
    eq,
    free_variables,
    linear,
    subterms,
    var,
)

Slot = tuple[Predicate, int]
"""An argument of a predicate."""


class Step(NamedTuple):
    """The `guard` and the `values` are over the `parameters` of the `source`, and over variables of the step's own."""

    source: Predicate | None
    guard: Term
    target: Predicate | None
    values: tuple[Term, ...]

    def assignments(self) -> list[Term]:
        return list(map(eq, successors(self.target), self.values)) if self.target else []


def _step(clause: Clause) -> Step:
    renaming = {each: var(f"local{i}", each.sort) for i, each in enumerate(clause.variables())}
    pairs = [pair for atom in clause.body for pair in zip(atom.args, parameters(atom.predicate), strict=True)]
    renaming.update({arg: parameter for arg, parameter in pairs if arg.op == "var"})
    clause = clause.substitute(renaming)
    links = [eq(*pair) for atom in clause.body for pair in zip(atom.args, parameters(atom.predicate), strict=True)]
    source = clause.body[0].predicate if clause.body else None
    return Step(source, and_([*links, clause.constraint]), clause.target, clause.head.args if clause.head else ())


def steps_of(problem: ClauseSet) -> list[Step]:
    if not problem.is_linear:
        raise Undecided("the clauses are not linear")
    return list(map(_step, problem.clauses))


class Program:
    """A *variable* is a number for the slots that hold one thing in turn, as steps hand it on."""

    def __init__(self, problem: ClauseSet) -> None:
        self.steps = steps_of(problem)
        slots = [(each, i) for each in problem.predicates for i in range(len(each.sorts))]
        self._classes = _classes(slots, [pair for step in self.steps for pair in _handed_on(step)])
        numbers: dict[int, int] = {}
        self.variables = {slot: numbers.setdefault(id(each), len(numbers)) for slot, each in self._classes.items()}
        self.conditions: dict[Predicate, dict[Term, None]] = {each: {} for each in problem.predicates}
        """Over the parameters, other than their equations with constants."""
        self._flows: dict[Hashable, list[Hashable]] = {}
        self._tested: dict[Hashable, dict[Term, None]] = {}
        self._sources: list[Hashable] = []
        for step in self.steps:
            self._read(step)
        self._inputs = reachable(self._flows, self._sources)

    def _read(self, step: Step) -> None:
        slots = _slots(step)

        def holder(term: Term) -> Hashable:
            return slots.get(term) or (id(step), term)

        def flow(term: Term, to: Hashable) -> None:
            self._flows.setdefault(holder(term), []).append(to)
            if term.op not in ("const", "ite") and term not in slots:
                self._sources.append(holder(term))

        for i, value in enumerate(step.values):
            flow(value, (step.target, i))
        for part in subterms([step.guard, *step.values]):
            for branch in part.args[1:] if part.op == "ite" else ():
                flow(branch, holder(part))
            if part.op == "+" and len(part.args) == 2 and part.args[1].op == "const":
                flow(part.args[0], holder(part))
            if part.op not in ("=", "<=", "<") or part.args[0].sort not in (INT, REAL):
                continue
            coefficients = linear((1, part.args[0]))[0]
            if part.op == "=" and len(coefficients) == 1:
                self._tested.setdefault(holder(part.args[0]), {})[part.args[1]] = None
            elif step.source and all(each in slots for each in free_variables(part)):
                self.conditions[step.source][part] = None
            elif part.op == "=" and sorted(coefficients.values()) == [-1, 1] and not part.args[1].data:
                for first, second in permutations(coefficients):
                    if second.op == "var" and second not in slots:
                        flow(first, holder(second))

    def is_input(self, slot: Slot) -> bool:
        """Whether it may get something other than constants."""
        return slot in self._inputs

    def finite_variables(self) -> set[int]:
        return set(self.variables.values()) - {number for slot, number in self.variables.items() if self.is_input(slot)}

    def constants(self, slot: Slot, everywhere: bool) -> set[Term]:
        """Those that its value is tested against from here on or, with `everywhere`, that its variable ever is."""
        if slot[0].sorts[slot[1]] is BOOL:
            return {TRUE, FALSE}
        holders = reachable(self._flows, self._classes[slot].values() if everywhere else [slot])
        return {constant for each in holders for constant in self._tested.get(each, ())}


def _slots(step: Step) -> dict[Term, Slot]:
    return {each: (step.source, i) for i, each in enumerate(parameters(step.source))} if step.source else {}


def _handed_on(step: Step) -> Iterator[tuple[Slot, Slot]]:
    """Where a parameter is the only one that an argument may get, and no other argument may get it."""
    slots, takers = _slots(step), dict[Term, list[int]]()
    for i, value in enumerate(step.values):
        branches = {part: part.args[1:] for part in subterms([value], opaque=("=", "<=", "<")) if part.op == "ite"}
        if len(given := reachable(branches, [value]) & slots.keys()) == 1:
            takers.setdefault(given.pop(), []).append(i)
    yield from [(slots[each], (step.target, to[0])) for each, to in takers.items() if step.target and len(to) == 1]


def _classes(slots: Sequence[Slot], pairs: Sequence[tuple[Slot, Slot]]) -> dict[Slot, dict[Predicate, Slot]]:
    """No two slots of one predicate are put together."""
    classes = {slot: {slot[0]: slot} for slot in slots}
    for first, second in pairs:
        if classes[first].keys().isdisjoint(classes[second]):
            classes[first].update(classes[second])
            classes.update(dict.fromkeys(classes[second].values(), classes[first]))
    return classes
