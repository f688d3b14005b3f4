"""From a finished search to the strategy of the side that won.

If the goal came out true, values are read as lower bounds. Otherwise they are read as upper bounds, whose complements
are lower bounds for the other side. Where the winner has a least fixpoint, a fact rests on the earlier facts that gave
rise to it. Where it has a greatest one, the final values support each other.
"""

from collections.abc import Sequence
from typing import Any, cast

from hflz.backends.pure.facts import Fact, Frame, Reason
from hflz.backends.pure.plan import Plan
from hflz.backends.pure.tables import Domain, Table, Value
from hflz.certificate.pure.program import APPLY


def extract(plan: Plan, goal: Fact) -> dict[str, Any]:
    return _Extraction(plan, lower=bool(goal.value & 1)).strategy(goal)


class _Extraction:
    def __init__(self, plan: Plan, lower: bool) -> None:
        self._plan, self._lower = plan, lower
        self._flip = 0 if lower else plan.program.states.all
        self._positions: dict[Fact, int] = {}
        self._claims: list[tuple[Fact, Sequence[Reason]]] = []
        self._applied: dict[Domain, dict[int, None]] = {}
        self._closures: dict[Domain, list[list[Fact]]] = {}
        self._types: dict[Table, int] = {}
        self._tables: list[list[list[int]]] = []

    def strategy(self, goal: Fact) -> dict[str, Any]:
        self._position(goal)
        for fact, reasons in self._claims:
            for reason in reasons:
                if isinstance(reason, Frame):
                    self._visit_frame(fact.cell.key[0], reason)
                else:
                    self._visit_closure(fact.value, cast(list[Fact], reason))
        claims = [self._claim(fact, reasons) for fact, reasons in self._claims]
        return {"tables": self._tables, "claims": claims}

    def _position(self, fact: Fact) -> int:
        position = self._positions.get(fact)
        if position is None:
            cell = fact.cell
            reasons = fact.reasons
            if cell.greatest == self._lower:
                if fact is not cell.fact:
                    return self._position(cell.fact)
                reasons = (cast(Reason, cell.latest),)
            if reasons and isinstance(reasons[0], Fact):
                return self._position(reasons[0])
            position = self._positions[fact] = len(self._claims)
            self._claims.append((fact, reasons))
        return position

    def _visit_frame(self, number: int, frame: Frame) -> None:
        for fact in frame.uses.values():
            self._position(fact)
        if self._lower:
            return
        rule, slots = self._plan.program.rules[number], frame.slots
        for slot, (kind, detail, operands) in enumerate(rule.operations, len(rule.types)):
            if kind == APPLY and slots[slot] not in (None, self._flip):
                domain = slots[detail].domain
                position = domain.positions[tuple([slots[operand] for operand in operands])]
                if position not in self._applied.setdefault(domain, {}):
                    self._applied[domain][position] = None
                    for facts in self._closures.get(domain, ()):
                        self._position(facts[position])

    def _visit_closure(self, table: Table, facts: list[Fact]) -> None:
        self._closures.setdefault(table.domain, []).append(facts)
        for position, _ in self._rows(table):
            self._position(facts[position])

    def _rows(self, table: Table) -> Sequence[tuple[int, int]]:
        """An upper bound is stated only at the points where the strategy applies a function."""
        if self._lower:
            return table.rows
        points = table.domain.points
        rows = [(position, table.at(points[position]) ^ self._flip) for position in self._applied.get(table.domain, ())]
        return [row for row in rows if row[1]]

    def _type(self, value: Value) -> int:
        if isinstance(value, int):
            return value ^ self._flip
        if value not in self._types:
            points = value.domain.points
            rows = [[*[self._type(arg) for arg in points[position]], states] for position, states in self._rows(value)]
            self._tables.append(rows)
            self._types[value] = len(self._tables)
        return self._types[value]

    def _claim(self, fact: Fact, reasons: Sequence[Reason]) -> list[Any]:
        number, args, _ = fact.cell.key
        rule = self._plan.program.rules[number]
        derivations, rows = [], []
        for reason in reasons:
            if isinstance(reason, Frame):
                derivation = [0] * len(rule.operations)
                for i, (kind, _, _) in enumerate(rule.operations):
                    slot = len(rule.types) + i
                    if slot in reason.uses:
                        derivation[i] = self._position(reason.uses[slot])
                    elif kind == APPLY and reason.slots[slot] is not None:
                        derivation[i] = self._type(reason.slots[slot])
                derivations.append(derivation)
            else:
                rows = [self._position(cast(list[Fact], reason)[position]) for position, _ in self._rows(fact.value)]
        types = [self._type(arg) if (number, i) in self._plan.needed else 0 for i, arg in enumerate(args)]
        return [number, types, self._type(fact.value), derivations, rows]
