"""Collect the constants in the exported functions, and find which functions share mutable state."""

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any, NamedTuple

from hflz_ocaml.audit.witnesses.checker.interface import Interface
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Definition
from hflz_ocaml.lowering.reach import acts
from hflz_ocaml.running.files import NULL_DEVICE
from hflz_ocaml.running.units import UnitInterpreter, is_code, mutable_parts
from hflz_ocaml.running.values import ARRAY, BYTES

_MOST_UNITS = 150
_NAMING = {"failwith", "invalid_arg", "undefined", "opaque", "exactly", "ask", "once", "assuming", "mentions", "since"}
"""The first operand of these is a message, or names a part of the model."""


class _Contents(NamedTuple):
    mentioned: list[Definition]
    constants: list[Any]
    writes_cells: bool
    writes: bool
    places: set[int]


class Survey:
    """Reads a unit when a search first needs it. The `machine` has run the top level."""

    def __init__(self, interface: Interface, machine: UnitInterpreter) -> None:
        self._interface, self._variables = interface, machine.variables
        self._owners = {binder: unit for unit in interface.reading.units for binder in unit.binders}
        self._postponed = interface.units_of_functors
        self._read: dict[Definition, _Contents] = {}
        self._states: dict[Definition, frozenset[Definition]] = {}
        self._changes: dict[Definition, frozenset[Definition]] = {}
        self._reached: dict[Definition, frozenset[Definition]] = {}

    def constants(self, names: Iterable[str]) -> list[Any]:
        """Of these exports and of what they mention, the nearest first. A character is a text of length 1."""
        units = [self._unit(name) for name in names]
        seen, found = set(units), {}
        for position, unit in enumerate(units):
            if position < _MOST_UNITS:
                mentioned, constants, *_ = self._contents(unit)
                found.update({(type(each), each): each for each in constants})
                units += [each for each in mentioned if each not in seen]
                seen.update(mentioned)
        return list(found.values())

    def sharers(self, name: str, others: Iterable[str]) -> list[str]:
        """Those of the others that may change some state of the top level which this export reaches."""
        state = self._state(self._unit(name))
        return [each for each in others if not state.isdisjoint(self._changed(self._unit(each)))] if state else []

    def installers(self, name: str, sharers: Iterable[str], places: Collection[int]) -> list[str]:
        """Those with code at one of the places that the export does not mention. They may leave it a closure."""
        own = self._below(self._unit(name))
        apart = {each: self._below(self._unit(each)) - own for each in sharers}
        return [each for each in apart if any(not self._contents(x).places.isdisjoint(places) for x in apart[each])]

    def _changed(self, unit: Definition) -> frozenset[Definition]:
        """The state that it, or a function that it calls, mentions on the way to a write."""
        if unit not in self._changes:
            self._changes[unit] = frozenset()
            mentioned = self._contents(unit).mentioned
            may_write = any(self._contents(each).writes for each in self._below(unit))
            own = [each for each in [unit, *mentioned] if may_write and each in self._state(each)]
            self._changes[unit] = frozenset(own).union(*map(self._changed, filter(is_code, mentioned)))
        return self._changes[unit]

    def breadth(self, name: str) -> int:
        """How many definitions the export mentions, directly or not."""
        return len(self._below(self._unit(name)))

    def _below(self, unit: Definition) -> frozenset[Definition]:
        if unit not in self._reached:
            self._reached[unit] = own = frozenset([unit])
            self._reached[unit] = own.union(*map(self._below, self._contents(unit).mentioned))
        return self._reached[unit]

    def _unit(self, name: str) -> Definition:
        return self._owners[self._interface.exports[name].binder]

    def _state(self, unit: Definition) -> frozenset[Definition]:
        if unit not in self._states:
            self._states[unit] = own = frozenset([unit] if self._is_state(unit) else [])
            self._states[unit] = own.union(*[self._state(each) for each in self._contents(unit).mentioned])
        return self._states[unit]

    def _is_state(self, unit: Definition) -> bool:
        """An array is taken for a constant table, unless some function that mentions it writes to arrays."""
        if unit in self._postponed:
            return acts(unit)
        values = [] if is_code(unit) else [self._variables.get(each) for each in unit.binders]
        heads = {block[0] for block in mutable_parts(values)}
        if not heads or not heads <= {ARRAY, BYTES}:
            return bool(heads)
        return unit in self._written

    @cached_property
    def _written(self) -> set[Definition]:
        functions = [self._contents(each) for each in self._interface.reading.units if not acts(each)]
        return {unit for each in functions if each.writes_cells for unit in each.mentioned}

    def _contents(self, unit: Definition) -> _Contents:
        if unit not in self._read:
            nodes = [node for _, value in unit.bindings for node in traversal.walk(value)]
            primitives = [node for node in nodes if isinstance(node, core.Primitive)]
            names = {node.args[0] for node in primitives if node.name in _NAMING}
            constants = [
                each for node in (*nodes, *traversal.all_patterns(nodes)) if node not in names for each in _values(node)
            ]
            if any(".open_in" in node.library for node in primitives):
                constants.append(NULL_DEVICE)
            uses = [self._owners.get(node.binder) for node in nodes if isinstance(node, core.Use)]
            writes = any(node.name in ("array_set", "bytes_set") for node in primitives)
            changes = any(isinstance(node, core.Set) for node in nodes)
            changes |= any(node.name.startswith(("array_set", "bytes_", "opaque")) for node in primitives)
            mentioned = list(dict.fromkeys(filter(None, uses)))
            self._read[unit] = _Contents(mentioned, constants, writes, changes, {node.at for node in primitives})
        return self._read[unit]


def _values(node: object) -> list[Any]:
    if isinstance(node, core.Interval):
        return [bytes([node.low]), bytes([node.high])]
    if isinstance(node, core.Character):
        return [bytes([int(node.value)])]
    return [node.value] if isinstance(node, core.Constant) and not isinstance(node.value, bool) else []
