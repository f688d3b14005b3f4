"""The facts on which the value of the goal rests, as a lower bound or as an upper bound.

A bound in the direction in which a cell moved rests on the earlier facts that gave rise to it. In the other direction
the final values support each other. An upper bound on a function matters only at the points where it is applied.
"""

from collections.abc import Sequence
from typing import cast

from hflz.backends.pure.facts import Cell, Fact, Frame, Reason
from hflz.backends.pure.plan import Plan
from hflz.backends.pure.values import Domain, Point, Table
from hflz.certificate.pure.program import APPLY, CALL


class Support:
    """`facts` starts with the goal. `calls` has, for each frame among their reasons, the calls that matter."""

    def __init__(self, plan: Plan, goal: Fact, lower: bool) -> None:
        self._plan, self.lower = plan, lower
        self.trivial = 0 if lower else plan.top
        self.facts: list[tuple[Fact, Sequence[Reason]]] = []
        self.cells: set[Cell] = set()
        self.calls: dict[Frame, list[int]] = {}
        self.applied: dict[Domain, dict[int, None]] = {}
        self._positions: dict[Fact, int] = {}
        self._closures: dict[Domain, list[tuple[Table, dict[int, Fact]]]] = {}
        self.position(goal)
        for fact, reasons in self.facts:
            for reason in reasons:
                if isinstance(reason, Frame):
                    self._visit_frame(fact.cell, reason)
                elif isinstance(reason, dict):
                    self._closures.setdefault(fact.value.domain, []).append((fact.value, reason))
                    for position, _ in self.rows(fact.value):
                        if position in reason:
                            self.position(reason[position])

    def position(self, fact: Fact) -> int:
        """Where in `facts` the fact is that stands for this one."""
        position = self._positions.get(fact)
        if position is None:
            cell, reasons = fact.cell, fact.reasons
            self.cells.add(cell)
            if cell.greatest == self.lower:
                if fact is not cell.fact:
                    return self.position(cell.fact)
                reasons = (cast(Reason, cell.latest),)
            if reasons and isinstance(reasons[0], Fact):
                return self.position(reasons[0])
            position = self._positions[fact] = len(self.facts)
            self.facts.append((fact, reasons))
        return position

    def rows(self, table: Table) -> Sequence[tuple[int, int]]:
        """The points at which the table bounds its function, and the bounds."""
        if self.lower:
            return table.rows
        domain = table.domain
        positions = domain.active if domain.complete else self.applied.get(domain, ())
        rows = [(position, table.at(domain.points[position])) for position in positions]
        return [row for row in rows if row[1] != self.trivial]

    def _visit_frame(self, cell: Cell, frame: Frame) -> None:
        code, slots = self._plan.code[cell.key[0]], frame.slots
        calls = self.calls[frame] = []
        pending, seen = [self._plan.program.rules[cell.key[0]].body], set()
        while pending:
            slot = pending.pop()
            kind, detail, operands, _ = code[slot]
            if slot in seen or slot < 0 or slots[slot] is None:
                continue
            seen.add(slot)
            if kind in (CALL, APPLY):
                if slots[slot] == self.trivial:
                    continue
                calls.append(slot)
                if kind == CALL:
                    self.position(frame.uses[slot])
                else:
                    table = slots[detail]
                    if not self.lower and not table.domain.complete:
                        self._visit_point(table.domain, tuple([slots[operand] for operand in operands]))
                    operands = tuple([each for i, each in enumerate(operands) if i not in table.ignored])
            pending += operands

    def _visit_point(self, domain: Domain, point: Point) -> None:
        position = domain.positions[point]
        if position not in self.applied.setdefault(domain, {}):
            self.applied[domain][position] = None
            for table, facts in self._closures.get(domain, ()):
                if position in facts and table.at(point) != self.trivial:
                    self.position(facts[position])
