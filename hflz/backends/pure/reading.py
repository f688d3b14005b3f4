"""Explain a winning strategy, as a refuting unfolding or as the types of the equations."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hflz.certificate.pure.program import APPLY, CALL, JUNCTION, Program
from hflz.certificate.pure.strategy import Claim, Strategy
from hflz.certificate.refutation import Move
from hflz.logic.system import System
from hflz_chc.evidence import Undecided

_STEPS = 200_000
_LINES = 12
_WIDTH = 160


class _Instance(NamedTuple):
    """A derivation, the types in its slots, and the subformulas that its parameters stand for."""

    rule: int
    derivation: list[int]
    types: list[int]
    args: Sequence["_Thunk"]

    def thunk(self, slot: int) -> "_Thunk":
        return self.args[slot] if slot < len(self.args) else (self, slot)


_Thunk = tuple[_Instance, int]


def unfolding(strategy: Strategy) -> list[Move]:
    """The moves that refute a system without modalities, from a strategy for its dual."""
    rules = strategy.program.rules
    moves: list[Move] = []
    pending = [_enter(strategy, strategy.claims[0], [], moves)]
    for _ in range(_STEPS):
        if not pending:
            return moves
        instance, slot = pending.pop()
        kind, detail, operands = rules[instance.rule].operations[slot - len(instance.args)]
        args = [instance.thunk(operand) for operand in operands]
        if kind == APPLY:
            instance, slot = instance.args[detail]
            captured = rules[instance.rule].operations[slot - len(instance.args)][2]
            args = [*[instance.thunk(operand) for operand in captured], *args]
        if kind in (CALL, APPLY):
            pending.append(
                _enter(strategy, strategy.claims[instance.derivation[slot - len(instance.args)]], args, moves)
            )
        elif kind != JUNCTION:
            raise Undecided("a refuting unfolding cannot follow a modality")
        elif detail:
            pending += reversed(args)
        else:
            position = next(i for i, operand in enumerate(operands) if instance.types[operand])
            moves.append(position)
            pending.append(args[position])
    raise Undecided("the refuting unfolding is too long")


def _enter(strategy: Strategy, claim: Claim, args: Sequence[_Thunk], moves: list[Move]) -> _Thunk:
    """Unfold a call, and return its body."""
    rule = strategy.program.rules[claim.rule]
    if not claim.derivations:
        given = [instance.types[slot] for instance, slot in args[len(claim.args) :]]
        rows = zip(strategy.tables[claim.result], claim.rows, strict=True)
        types = rule.types[len(claim.args) :]
        claim = strategy.claims[next(position for point, position in rows if strategy.meets(types, given, point))]
    if rule.name:
        moves.append(rule.name)
    derivation = claim.derivations[0]
    return _Instance(claim.rule, derivation, strategy.slots(claim, derivation, []), args).thunk(rule.body)


def describe(system: System, data: Mapping[str, Any]) -> list[str]:
    """The types that a strategy for the system, or for its dual, gives to the first equations."""
    strategy = Strategy(Program(system), data)
    rules = strategy.program.rules
    named = [claim for claim in strategy.claims if rules[claim.rule].name and claim.result]
    claims = sorted({(claim.rule, tuple(claim.args), claim.result) for claim in named})
    lines = []
    for number, args, result in claims[:_LINES]:
        line = f"{rules[number].name} : {_arrow(strategy, rules[number].types, args, result, _WIDTH)}"
        lines.append(line if len(line) <= _WIDTH else line[: _WIDTH - 3] + "...")
    return [*lines, f"and {len(claims) - _LINES} more types"] if len(claims) > _LINES else lines


def _arrow(strategy: Strategy, params: Sequence[Any], args: Sequence[int], result: int, room: int) -> str:
    """Stops soon after `room` characters, since the text of a type can be exponentially long."""
    text = ""
    for param, arg in zip(params, args, strict=False):
        text += _type(strategy, param.params, arg, room - len(text)) + " -> "
    return text + _type(strategy, params[len(args) :], result, room - len(text))


def _type(strategy: Strategy, params: Sequence[Any], type: int, room: int) -> str:
    if not params:
        return "{" + ", ".join(name for i, name in enumerate(strategy.program.states.names) if type >> i & 1) + "}"
    text = ""
    for point, states in strategy.tables[type].items():
        if len(text) < room:
            text += (" & " if text else "") + f"({_arrow(strategy, params, point, states, room - len(text) - 1)})"
    return f"({text})" if len(strategy.tables[type]) > 1 else text or "any"
