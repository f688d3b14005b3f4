"""Compile patterns to Python closures that test a value and store its parts in a frame."""

from collections.abc import Callable
from typing import assert_never

from hflz_ocaml.ir import core
from hflz_ocaml.running.failure_places import reads_place
from hflz_ocaml.running.machine import Machine
from hflz_ocaml.running.values import CHARS, Frame, OutOfFuel, Value, string

Matcher = Callable[[Frame, Value], bool]
Slots = Callable[[core.Binder], int]


def constant(node: core.Constant) -> Value:
    if isinstance(node.value, bytes):
        return string(node.value)
    return CHARS[int(node.value)] if isinstance(node, core.Character) else node.value


def matcher(pattern: core.Pattern, slot_of: Slots, machine: Machine) -> Matcher:
    match pattern:
        case core.Wildcard():
            return lambda frame, value: True
        case core.Constant() | core.Interval():
            return machine.observed(pattern, _literal(pattern, machine))
        case core.Named():
            slot = slot_of(pattern.binder)
            inner = None if core.plain_variable(pattern) else matcher(pattern.inner, slot_of, machine)

            def bind(frame: Frame, value: Value) -> bool:
                frame[slot] = value
                return inner is None or inner(frame, value)

            return bind
        case core.Alternatives():
            items = [matcher(item, slot_of, machine) for item in pattern.items]

            def either(frame: Frame, value: Value) -> bool:
                for matches in items:  # noqa: SIM110, for NOTE(depth)
                    if matches(frame, value):
                        return True
                return False

            return either
        case core.Components() | core.Constructed() | core.Cells():
            return _block(pattern, slot_of, machine)
    assert_never(pattern)


def _literal(pattern: core.Constant | core.Interval, machine: Machine) -> Matcher:
    def within(frame: Frame, value: Value) -> bool:
        machine.node = pattern
        return bool(low <= value <= high)

    def equal(frame: Frame, value: Value) -> bool:
        machine.node = pattern
        return machine.compare("=", value, expected) if type(value) is tuple else bool(value == expected)

    if isinstance(pattern, core.Interval):
        low, high = pattern.low, pattern.high
        return within
    expected = constant(pattern)
    return equal


def _block(pattern: core.Components | core.Constructed | core.Cells, slot_of: Slots, machine: Machine) -> Matcher:
    head = pattern.constructor if isinstance(pattern, core.Constructed) else None
    size, variables, tests = len(pattern.items) + 1, [], []
    for position, item in enumerate(pattern.items, 1):
        if binder := core.plain_variable(item):
            variables.append((position, slot_of(binder)))
        elif not isinstance(item, core.Wildcard):
            inner = matcher(item, slot_of, machine)
            tests.append((position, machine.observed(item, inner) if isinstance(item, core.Constructed) else inner))

    def take_apart(frame: Frame, value: Value) -> bool:
        if len(value) != size if head is None else value[0] is not head:
            return False
        for position, matches in tests:
            if not matches(frame, value[position]):
                return False
        for position, slot in variables:
            frame[slot] = value[position]
        return True

    def take_place_apart(frame: Frame, value: Value) -> bool:
        if value[0] is head:
            machine.check_place(value[1])
        return take_apart(frame, value)

    def give_up(frame: Frame, value: Value) -> bool:
        raise OutOfFuel

    if head and head.is_supplied:
        return give_up
    return take_place_apart if reads_place(pattern) else take_apart
