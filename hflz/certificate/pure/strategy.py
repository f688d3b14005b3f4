"""The checker for a winning strategy: claims in intersection types, each derived from others.

A type is a number, read according to the simple type at which it stands. For a proposition it is a set of states, and
says that the proposition holds in them. For a function it is the position of a table, and says, for each row, that
arguments of the row's types give a proposition of the row's states. The type 0 says nothing.

Why this is sound: a type stands for the least monotone function that has it, so a claim is a lower bound on a rule.
Deriving it shows that the rule's body is above that bound if the rules are above the claims that it uses. The claims
are thus a strategy in the fixpoint game of the system, and it wins if the outermost rule on every cycle is a ν.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hflz.certificate.pure.program import APPLY, CALL, JUNCTION, Program
from hflz.logic.system import System
from hflz_chc.evidence import Rejected


class Claim(NamedTuple):
    """The rule, applied to arguments of the types `args`, has the type `result`.

    With all arguments given, the `derivations` together cover the result. With fewer, there is one derivation, or else
    `rows` has a claim for each row of the result. A derivation has a number for each operation of the rule: for a
    call, the position of a claim, or 0 for none; for a parameter that is applied, the resulting states.
    """

    rule: int
    args: list[int]
    result: int
    derivations: list[list[int]]
    rows: list[int]


def check_pure(system: System, data: Mapping[str, Any]) -> None:
    """Raises `Rejected`, or an error of Python's if `data` is malformed, unless it proves the system valid."""
    Strategy(Program(system), data).check()


def _naturals(numbers: Sequence[int]) -> None:
    if not all(type(number) is int and number >= 0 for number in numbers):
        raise Rejected("a strategy is made of natural numbers")


class Strategy:
    """Claim 0 is about the goal, which no rule calls."""

    def __init__(self, program: Program, data: Mapping[str, Any]) -> None:
        self.program = program
        self.claims = [Claim(*each) for each in data["claims"]]
        self.tables: list[dict[tuple[int, ...], int]] = [{}]
        for rows in data["tables"]:
            _naturals([number for row in rows for number in row])
            self.tables.append({tuple(row[:-1]): row[-1] for row in rows})
        for rule, args, result, derivations, rows in self.claims:
            _naturals([rule, *args, result, *rows, *[number for each in derivations for number in each]])
        self._implied: dict[tuple[Any, int, int], bool] = {}
        self._yields: dict[tuple[Any, int, tuple[int, ...]], int] = {}

    def check(self) -> None:
        if self.claims[0].rule != self.program.goal or not self.claims[0].result & 1:
            raise Rejected("the strategy does not claim the goal in the initial state")
        edges = {position: self.uses(claim) for position, claim in enumerate(self.claims)}
        for greatest, _ in self.program.nests(edges, lambda position: self.claims[position].rule):
            if not greatest:
                raise Rejected("the strategy can unfold a least fixpoint for ever")

    def uses(self, claim: Claim) -> list[int]:
        """The claims from which this one follows."""
        rule = self.program.rules[claim.rule]
        uses: list[int] = []
        if len(claim.args) == len(rule.types):
            states = 0
            for derivation in claim.derivations:
                states |= self.slots(claim, derivation, uses)[rule.body]
            follows = not claim.result & ~states
        elif len(claim.args) > len(rule.types):
            follows = False
        elif claim.derivations:
            [derivation] = claim.derivations
            follows = rule.forwards(len(claim.args)) and self.slots(claim, derivation, uses)[-1] == claim.result
        else:
            uses, follows = claim.rows, True
            for (point, states), position in zip(self.tables[claim.result].items(), uses, strict=True):
                if len(claim.args) + len(point) != len(rule.types):
                    raise Rejected("a table does not fit its function")
                follows &= not states & ~self._call(claim.rule, [*claim.args, *point], position)
        if not follows:
            raise Rejected(f"a claim about {rule.name or 'a subformula'} does not follow")
        return uses

    def slots(self, claim: Claim, derivation: Sequence[int], uses: list[int]) -> list[int]:
        """A type for each slot of the rule. Parameters that the claim leaves out are left out of the last call too."""
        rule, states = self.program.rules[claim.rule], self.program.states
        missing = len(rule.types) - len(claim.args)
        slots = claim.args + [0] * missing
        for (kind, detail, operands), choice in zip(rule.operations, derivation, strict=True):
            args = [slots[operand] for operand in operands]
            if kind == CALL:
                result = 0
                if choice:
                    uses.append(choice)
                    result = self._call(
                        detail, args[: len(args) - missing] if len(slots) == rule.body else args, choice
                    )
            elif kind == APPLY:
                result = choice
                if not self._gives(rule.types[detail], slots[detail], tuple(args), result):
                    raise Rejected("the type of a parameter does not give the result that is claimed")
            elif kind == JUNCTION:
                result = states.all if detail else 0
                for arg in args:
                    result = result & arg if detail else result | arg
            else:
                result = states.modal(detail[0], detail[1], args[0])
            slots.append(result)
        return slots

    def _call(self, rule: int, args: list[int], position: int) -> int:
        claim = self.claims[position]
        if claim.rule != rule or not self.meets(self.program.rules[rule].types, args, claim.args):
            raise Rejected("a claim is used for a call that it does not cover")
        return claim.result

    def meets(self, types: Sequence[Any], given: Sequence[int], needed: Sequence[int]) -> bool:
        """Whether arguments of the types `given` have the types `needed`."""
        if given != needed:
            for position, (strong, weak) in enumerate(zip(given, needed, strict=True)):
                if strong != weak and not self._implies(types[position], strong, weak):
                    return False
        return True

    def _implies(self, type: Any, strong: int, weak: int) -> bool:
        if not type.params:
            return not weak & ~strong
        key = type, strong, weak
        if key not in self._implied:
            rows = self.tables[weak].items()
            self._implied[key] = False not in [self._gives(type, strong, point, states) for point, states in rows]
        return self._implied[key]

    def _gives(self, type: Any, table: int, point: tuple[int, ...], states: int) -> bool:
        """Whether a function of the type `table`, for arguments of the types `point`, holds in the `states`."""
        rows = self.tables[table]
        if not states & ~rows.get(point, 0):
            return True
        key = type, table, point
        if key not in self._yields:
            found = 0
            for needed, result in rows.items():
                if result & ~found and self.meets(type.params, point, needed):
                    found |= result
            self._yields[key] = found
        return not states & ~self._yields[key]
