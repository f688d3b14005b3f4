"""Analyse a pure formula: which arguments matter, which functions may meet, and how the fixpoints nest."""

from collections.abc import Hashable
from typing import Any

from hflz.backends.pure.values import Domain, Wanted
from hflz.certificate.pure.program import APPLY, CALL, JUNCTION, MODAL, Program, Rule
from hflz_chc.support.graphs import Classes, components

UNUSED = -1
"""Stands for an operand that its rule never looks at."""

Slot = tuple[int, int]
"""A rule and one of its slots."""

PARAMETER = -1
Code = list[tuple[int, Any, tuple[int, ...], Any]]
"""For each slot of a rule its operation, and the domain if it is a partial call, or else the states that matter."""


class Block:
    """Rules that are iterated together. The `path` leads from the outermost block of their component to this one."""

    def __init__(self, greatest: bool, outer: "Block | None") -> None:
        self.greatest = greatest
        self.path: list[Block] = [*outer.path, self] if outer else [self]


class Plan:
    """Covers the rules that the goal needs. A rule's `rank` is that of its component, and above those that it calls.

    Only recursive rules have `blocks`. The sets of states that pass between rules are cut down to those in `top`.
    """

    def __init__(self, program: Program) -> None:
        self.program = program
        self.needed = _needed(program)
        self.wanted: Wanted = {}
        self._operands: dict[Slot, tuple[int, ...]] = {}
        calls: dict[int, list[int]] = {program.goal: []}
        for number, slot in self.needed:
            rule = program.rules[number]
            calls.setdefault(number, [])
            if slot >= len(rule.types):
                kind, detail, operands = rule.operations[slot - len(rule.types)]
                if kind == CALL:
                    calls[number].append(detail)
                    operands = tuple(
                        [each if (detail, i) in self.needed else UNUSED for i, each in enumerate(operands)]
                    )
                self._operands[number, slot] = operands
        self.rank = {number: rank for rank, group in enumerate(components(calls)) for number in group}
        self.blocks: dict[int, Block] = {}
        for greatest, members in program.nests(calls, lambda number: number):
            outer = self.blocks.get(members[0])
            if outer is None or outer.greatest != greatest:
                self.blocks.update(dict.fromkeys(members, Block(greatest, outer)))
        exposed = {number: _exposed(program.rules[number]) for number in calls}
        self.top = self._observed(exposed)
        domains = self._domains()
        self.code: dict[int, Code] = {}
        for number, slots in exposed.items():
            rule = program.rules[number]
            code = self.code[number] = [(PARAMETER, None, (), None)] * len(rule.types)
            for slot, (kind, detail, _) in enumerate(rule.operations, len(rule.types)):
                scope = self.top if slot in slots else program.states.all
                extra = domains.get((number, slot)) if kind == CALL else scope
                code.append((kind, detail, self._operands.get((number, slot), ()), extra))

    def _observed(self, exposed: dict[int, set[int]]) -> int:
        """The states in which an exposed value can be looked at. Values that differ only elsewhere count as one.

        The other states lie between two nested modalities, as when the transitions encode a tree automaton.
        """
        actions = {
            detail[1]
            for number, slots in exposed.items()
            for kind, detail, operands in self.program.rules[number].operations
            if kind == MODAL and operands[0] in slots
        }
        edges = self.program.states.edges
        return sum({1, *[1 << target for action in actions for _, target in edges.get(action, ())]})

    def _domains(self) -> dict[Slot, Domain]:
        """A domain for each partial call. This is a flow analysis by unification, and so takes near-linear time."""
        rules, flows = self.program.rules, _Flows()
        partial: dict[Slot, tuple[Any, ...]] = {}
        for (number, slot), operands in self._operands.items():
            rule = rules[number]
            kind, detail, _ = rule.operations[slot - len(rule.types)]
            if kind == CALL:
                types = rules[detail].types
                for i, operand in enumerate(operands):
                    if operand != UNUSED and types[i].params:
                        flows.unify((number, operand), (detail, i))
                if len(operands) < len(types):
                    partial[number, slot] = types[len(operands) :]
                    flows.takes(
                        (number, slot), [(detail, i) for i in range(len(operands), len(types)) if types[i].params]
                    )
            elif kind == APPLY:
                types = rule.types[detail].params
                flows.takes((number, detail), [(number, each) for i, each in enumerate(operands) if types[i].params])
        classes = {flows.find(slot): params for slot, params in partial.items()}
        shared = {root: Domain(params, self.top, self.wanted) for root, params in classes.items()}
        return {slot: shared[flows.find(slot)] for slot in partial}


def _exposed(rule: Rule) -> set[int]:
    """The slots whose values pass between rules, and the junctions that take in such a value."""
    exposed = {rule.body, *range(len(rule.types))}
    for slot, (kind, _, operands) in enumerate(rule.operations, len(rule.types)):
        if kind in (CALL, APPLY):
            exposed.update([slot, *operands])
    for slot, (kind, _, operands) in enumerate(rule.operations, len(rule.types)):
        if kind == JUNCTION and not exposed.isdisjoint(operands):
            exposed.add(slot)
    return exposed


def _needed(program: Program) -> dict[Slot, None]:
    """The slots that can have an effect on the goal."""
    needed: dict[Slot, None] = {}
    waiting: dict[Slot, list[Slot]] = {}
    pending = [(program.goal, program.rules[program.goal].body)]
    while pending:
        number, slot = here = pending.pop()
        if here in needed:
            continue
        needed[here] = None
        rule = program.rules[number]
        if slot < len(rule.types):
            pending += waiting.pop(here, ())
            continue
        kind, detail, operands = rule.operations[slot - len(rule.types)]
        if kind == CALL:
            pending.append((detail, program.rules[detail].body))
        elif kind == APPLY:
            pending.append((number, detail))
        for i, operand in enumerate(operands):
            later = kind == CALL and (detail, i) not in needed
            (waiting.setdefault((detail, i), []) if later else pending).append((number, operand))
    return needed


class _Flows(Classes):
    """Classes of slots that hold functions. Where two classes merge, so do those of their function arguments."""

    def __init__(self) -> None:
        super().__init__()
        self._arguments: dict[Hashable, list[Slot]] = {}

    def takes(self, function: Slot, arguments: list[Slot]) -> None:
        known = self._arguments.setdefault(self.find(function), arguments)
        if known is not arguments:
            for left, right in zip(known, arguments, strict=True):
                self.unify(left, right)

    def unify(self, left: Slot, right: Slot) -> None:
        if (old := self.find(right)) != self.find(left):
            self.join(left, right)
            if old in self._arguments:
                self.takes(left, self._arguments.pop(old))
