"""What is known before the search: which arguments matter, which functions may meet, and how the fixpoints nest."""

from hflz.backends.pure.tables import Domain
from hflz.certificate.pure.program import APPLY, CALL, Program
from hflz_chc.graphs import components

UNUSED = -1
"""Stands for an operand that its rule never looks at."""

Slot = tuple[int, int]
"""A rule and one of its slots."""


class Block:
    """Rules that are iterated together. The `path` leads from the outermost block of their component to this one."""

    def __init__(self, greatest: bool, outer: "Block | None") -> None:
        self.greatest = greatest
        self.path: list[Block] = [*outer.path, self] if outer else [self]


class Plan:
    """Covers the rules that the goal needs. A rule's `rank` is that of its component, and above those that it calls."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.needed = _needed(program)
        self.grown: list[Domain] = []
        self.operands: dict[Slot, tuple[int, ...]] = {}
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
                self.operands[number, slot] = operands
        self.rank = {number: rank for rank, group in enumerate(components(calls)) for number in group}
        self.blocks: dict[int, Block] = {}
        for greatest, members in program.nests(calls, lambda number: number):
            outer = self.blocks.get(members[0])
            if outer is None or outer.greatest != greatest:
                self.blocks.update(dict.fromkeys(members, Block(greatest, outer)))
        self.domains = self._domains()

    def _domains(self) -> dict[Slot, Domain]:
        """A domain for each partial call. This is a flow analysis by unification, and so takes near-linear time."""
        rules, flows = self.program.rules, _Flows()
        partial = []
        for (number, slot), operands in self.operands.items():
            rule = rules[number]
            kind, detail, _ = rule.operations[slot - len(rule.types)]
            if kind == CALL:
                types = rules[detail].types
                for i, operand in enumerate(operands):
                    if operand != UNUSED and types[i].params:
                        flows.unify((number, operand), (detail, i))
                if len(operands) < len(types):
                    partial.append((number, slot))
                    flows.takes(
                        (number, slot), [(detail, i) for i in range(len(operands), len(types)) if types[i].params]
                    )
            elif kind == APPLY:
                types = rule.types[detail].params
                flows.takes((number, detail), [(number, each) for i, each in enumerate(operands) if types[i].params])
        shared = {root: Domain(self.grown) for root in {flows.find(slot) for slot in partial}}
        return {slot: shared[flows.find(slot)] for slot in partial}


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


class _Flows:
    """Classes of slots that hold functions. Where two classes merge, so do those of their function arguments."""

    def __init__(self) -> None:
        self._parents: dict[Slot, Slot] = {}
        self._arguments: dict[Slot, list[Slot]] = {}

    def find(self, slot: Slot) -> Slot:
        path = []
        while slot in self._parents:
            path.append(slot)
            slot = self._parents[slot]
        for each in path:
            self._parents[each] = slot
        return slot

    def takes(self, function: Slot, arguments: list[Slot]) -> None:
        known = self._arguments.setdefault(self.find(function), arguments)
        if known is not arguments:
            for left, right in zip(known, arguments, strict=True):
                self.unify(left, right)

    def unify(self, left: Slot, right: Slot) -> None:
        left, right = self.find(left), self.find(right)
        if left != right:
            self._parents[right] = left
            if right in self._arguments:
                self.takes(left, self._arguments.pop(right))
