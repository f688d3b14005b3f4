"""One step of the search: the value of a call, from the present values of the calls that it makes."""

from collections.abc import Callable

from hflz.backends.pure.facts import Fact, Frame, Key
from hflz.backends.pure.plan import Plan
from hflz.backends.pure.tables import Domain, Point, Table, Value
from hflz.certificate.pure.program import APPLY, CALL, JUNCTION

Read = Callable[[Key], Fact]
_Code = list[tuple[int, Value, tuple[int, ...], Domain | None]]


class Evaluator:
    """Evaluates the program, or its dual if `dual`."""

    def __init__(self, plan: Plan, dual: bool) -> None:
        self.plan, self.dual = plan, dual
        self._rules, self._states = plan.program.rules, plan.program.states
        self._code: dict[int, _Code] = {}
        self._ignored: dict[int, list[int]] = {}
        for number in plan.rank:
            rule = self._rules[number]
            arity = len(rule.types)
            self._code[number] = [(JUNCTION, None, (), None)] * arity + [
                (kind, detail, plan.operands.get((number, slot), ()), plan.domains.get((number, slot)))
                for slot, (kind, detail, _) in enumerate(rule.operations, arity)
            ]
            self._ignored[number] = [i for i in range(arity) if (number, i) not in plan.needed]

    def evaluate(self, key: Key, read: Read) -> tuple[Value, Frame]:
        """If the key is a closure, its rule must forward the missing arguments."""
        number, args, domain = key
        rule, code = self._rules[number], self._code[number]
        # The last slot is where UNUSED points.
        slots = [*args, *[None] * (len(code) - len(args)), 0]
        uses: dict[int, Fact] = {}
        if domain is not None:
            _, callee, operands, _ = code[-1]
            code = [*code[:-1], (CALL, callee, operands[: len(args) - len(rule.types)], domain)]
        value = slots[rule.body]
        return self._fill(code, rule.body, slots, uses, read) if value is None else value, Frame(slots, uses)

    def _fill(self, code: _Code, slot: int, slots: list[Value], uses: dict[int, Fact], read: Read) -> Value:
        kind, detail, operands, domain = code[slot]
        value: Value
        if kind == JUNCTION:
            conjunctive = detail != self.dual
            value, final = (self._states.all, 0) if conjunctive else (0, self._states.all)
            for operand in operands:
                states = slots[operand]
                if states is None:
                    states = self._fill(code, operand, slots, uses, read)
                value = value & states if conjunctive else value | states
                if value == final:
                    break
        else:
            args = []
            for operand in operands:
                value = slots[operand]
                args.append(self._fill(code, operand, slots, uses, read) if value is None else value)
            if kind == CALL:
                fact = uses[slot] = read((detail, tuple(args), domain))
                value = fact.value
            elif kind == APPLY:
                value = slots[detail].at(tuple(args))
            else:
                value = self._states.modal(detail[0] != self.dual, detail[1], args[0])
        slots[slot] = value
        return value

    def tabulate(self, number: int, args: Point, domain: Domain, read: Read) -> tuple[Table, list[Fact]]:
        ignored = [i for i in self._ignored[number] if i >= len(args)]
        facts: list[Fact] = []
        while len(facts) < domain.size:
            full = args + domain.points[len(facts)]
            if ignored:
                full = tuple([0 if i in ignored else value for i, value in enumerate(full)])
            facts.append(read((number, full, None)))
        return domain.table([fact.value for fact in facts]), facts
