"""Extract the winning strategy from a finished search.

If the goal came out true, values are read as lower bounds. Otherwise they are read as upper bounds, whose complements
are lower bounds for the other side.
"""

from collections.abc import Sequence
from typing import Any

from hflz.backends.pure.facts import Fact, Frame, Reason
from hflz.backends.pure.plan import Plan
from hflz.backends.pure.support import Support
from hflz.backends.pure.values import Table, Value


def extract(plan: Plan, support: Support) -> dict[str, Any]:
    writer = _Writer(plan, support)
    claims = [writer.claim(fact, reasons) for fact, reasons in support.facts]
    return {"tables": writer.tables, "claims": claims}


class _Writer:
    def __init__(self, plan: Plan, support: Support) -> None:
        self._plan, self._support = plan, support
        self._types: dict[Table, int] = {}
        self.tables: list[list[list[int]]] = []

    def _type(self, value: Value) -> int:
        if isinstance(value, int):
            return value ^ self._support.trivial
        if value not in self._types:
            points, rows = value.domain.points, self._support.rows(value)
            self.tables.append([[self._type(each) for each in (*points[row], states)] for row, states in rows])
            self._types[value] = len(self.tables)
        return self._types[value]

    def claim(self, fact: Fact, reasons: Sequence[Reason]) -> list[Any]:
        number, args, _ = fact.cell.key
        rule, support = self._plan.program.rules[number], self._support
        derivations, rows = [], []
        for reason in reasons:
            if isinstance(reason, Frame):
                derivation = [0] * len(rule.operations)
                for slot in support.calls[reason]:
                    used = reason.uses.get(slot)
                    derivation[slot - len(rule.types)] = (
                        support.position(used) if used else self._type(reason.slots[slot])
                    )
                derivations.append(derivation)
            elif isinstance(reason, dict):
                rows = [support.position(reason[position]) for position, _ in support.rows(fact.value)]
        types = [self._type(arg) if (number, i) in self._plan.needed else 0 for i, arg in enumerate(args)]
        return [number, types, self._type(fact.value), derivations, rows]
