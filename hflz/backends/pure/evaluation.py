"""One step of the search: the value of a call, from the present values of the calls that it makes."""

from collections.abc import Callable, Mapping

from hflz.backends.pure.facts import Fact, Frame, Key
from hflz.backends.pure.plan import UNUSED, Code, Plan
from hflz.backends.pure.values import Table, Value
from hflz.certificate.pure.program import APPLY, CALL, JUNCTION, MODAL

Read = Callable[[Key], Fact]


class Evaluator:
    """Evaluates the program, or its dual if `dual`."""

    def __init__(self, plan: Plan, dual: bool) -> None:
        self.plan, self.dual = plan, dual
        self._rules, self._states, self._top = plan.program.rules, plan.program.states, plan.top

    def evaluate(self, key: Key, read: Read) -> tuple[Value, Frame]:
        """If the key is a closure, its rule must forward the missing arguments."""
        number, args, domain = key
        rule, code = self._rules[number], self.plan.code[number]
        # The last slot is where UNUSED points.
        slots = [*args, *[None] * (len(code) - len(args)), 0]
        uses: dict[int, Fact] = {}
        if domain is not None:
            _, callee, operands, _ = code[-1]
            code = [*code[:-1], (CALL, callee, operands[: len(args) - len(rule.types)], domain)]
        value = slots[rule.body]
        if value is None:
            value = self._fill(code, rule.body, slots, uses, read)
        return value, Frame(slots, uses)

    def _fill(self, code: Code, slot: int, slots: list[Value], uses: dict[int, Fact], read: Read) -> Value:
        kind, detail, operands, extra = code[slot]
        value: Value
        if kind == JUNCTION:
            conjunctive = detail != self.dual
            value, final = (extra, 0) if conjunctive else (0, extra)
            for operand in operands:
                states = slots[operand]
                if states is None:
                    states = self._fill(code, operand, slots, uses, read)
                value = value & states if conjunctive else value | states & extra
                if value == final:
                    break
        elif kind == MODAL:
            states = slots[operands[0]]
            if states is None:
                states = self._fill(code, operands[0], slots, uses, read)
            value = self._states.modal(detail[0] != self.dual, detail[1], states) & extra
        else:
            if kind == APPLY and slots[detail].ignored:
                operands = tuple([UNUSED if i in slots[detail].ignored else each for i, each in enumerate(operands)])
            args = []
            for operand in operands:
                value = slots[operand]
                args.append(self._fill(code, operand, slots, uses, read) if value is None else value)
            if kind == CALL:
                fact = uses[slot] = read((detail, tuple(args), extra))
                value = fact.value
            else:
                table, point = slots[detail], tuple(args)
                value = table.at(point)
                table.domain.request(point)
        slots[slot] = value
        return value

    def tabulate(self, key: Key, read: Read, old: Mapping[int, Fact]) -> tuple[Table, dict[int, Fact]]:
        """The table of a closure. The `old` facts stay for the points that are no longer active."""
        number, args, domain = key
        assert domain is not None
        ignored = [i for i in range(len(args), len(self._rules[number].types)) if (number, i) not in self.plan.needed]
        facts = dict(old)
        saturated = 0
        for position in domain.active:
            if not domain.below[position] & saturated:
                full = args + domain.points[position]
                if ignored:
                    full = tuple([0 if i in ignored else value for i, value in enumerate(full)])
                fact = facts[position] = read((number, full, None))
                if fact.value == self._top:
                    saturated |= 1 << position
        return domain.table(sorted([(position, fact.value) for position, fact in facts.items()])), facts
