"""The exported functions to which no other code can pass a closure or an exception.

What may escape from one of those depends only on the code that it mentions, so it can be analysed without the rest.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from hflz_chc.support.graphs import reachable
from hflz_ocaml.audit.escapes.shapes import may_hold_code
from hflz_ocaml.audit.verdicts.sites import registries_filled, registries_run
from hflz_ocaml.ir import core
from hflz_ocaml.ir.core import Binder, Construct, Definition, Expression, Opaque, Primitive, Use
from hflz_ocaml.ir.places import file_of
from hflz_ocaml.ir.predefined import OPTION
from hflz_ocaml.ir.purity import may_work, works
from hflz_ocaml.ir.traversal import walk
from hflz_ocaml.ir.types import Type, arrows, variables
from hflz_ocaml.ir.units import Export, Reading


def isolated(reading: Reading, names: Sequence[str]) -> Iterator[Reading]:
    """For each file, a reading with those of these functions, and the units that they need."""
    unit_of = {binder: unit for unit in reading.units for binder in unit.binders}
    nodes = {unit: [node for _, value in unit.bindings for node in walk(value)] for unit in reading.units}
    needs = {unit: [*{unit_of[x] for x in _named(own) if x in unit_of}] for unit, own in nodes.items()}
    users: dict[Definition, list[Definition]] = {unit: [] for unit in needs}
    for unit, needed in needs.items():
        for each in needed:
            users[each].append(unit)
    allocating = reachable(users, [unit for unit, own in nodes.items() if any(map(_may_allocate, own))])
    shared = [unit for unit, own in nodes.items() if _meets_others(own)]
    exposed = reachable(users, [*shared, *filter(_may_keep_code, allocating)])
    files = defaultdict[int, dict[str, Export]](dict)
    for name in names:
        export = reading.exports[name]
        if unit_of[export.binder] not in exposed and not export.applications and _is_plain_function(export.type):
            files[file_of(export.binder.at)][name] = export
    for exports in files.values():
        kept = reachable(needs, [unit_of[each.binder] for each in exports.values()])
        yield reading._replace(units=[unit for unit in reading.units if unit in kept], exports=exports, unread={})


def _named(nodes: Sequence[Expression]) -> Iterator[Binder]:
    for node in nodes:
        if isinstance(node, Use):
            yield node.binder
        elif isinstance(node, Opaque):
            yield from node.hidden or ()


def _meets_others(nodes: Sequence[Expression]) -> bool:
    """Through the standard library's state, a functor's argument, or code that was not read."""
    is_unread = any(isinstance(node, Opaque) and node.hidden is not None for node in nodes)
    is_supplied = any(isinstance(node, core.Supplied) for node in nodes)
    return is_unread or is_supplied or bool(registries_filled(nodes) or registries_run(nodes))


def _may_allocate(node: Expression) -> bool:
    """Whether it may make something mutable that can hold code."""
    if isinstance(node, Primitive):
        return node.name == "opaque" or node.name.startswith("array_") or node.name.endswith(("_make", "_create"))
    return isinstance(node, Construct) and may_work(node)


def _may_keep_code(unit: Definition) -> bool:
    """Whether its value may be, or capture, state with code in it."""
    types = [each.type for each in unit.binders]
    return any(works(value) for _, value in unit.bindings) and bool(variables(types) or any(map(may_hold_code, types)))


def _is_plain_function(type: Type) -> bool:
    """Whether it takes only data without code, and callbacks on that. It may also return an abstract value."""
    steps = arrows(type)
    parameters, result = [each.args[0] for each in steps], steps[-1].args[1]
    return all(map(_is_plain, parameters)) and not may_hold_code(result, into_hidden=False)


def _is_plain(type: Type) -> bool:
    type = type.resolved()
    if type.name == "->":
        return all(map(_is_plain, type.args))
    if type.declaration is OPTION:
        return _is_plain(type.args[0])
    return not may_hold_code(type)
