"""Find the function types that would contain themselves in a formula, and turn their functions into data.

A predicate's type has those of the function's parameters and result, of the mutable state that it touches, and of the
exceptions that it hands to handlers. Any of them may hold such a function again.
"""

from itertools import islice

from hflz_chc.support.graphs import cycles
from hflz_ocaml.encoding.layout import effects
from hflz_ocaml.encoding.symbolic import Untranslatable
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.types import Type
from hflz_ocaml.lowering.flows import within

_MOST_ROUNDS, _MOST_NODES = 30, 20_000
"""Beyond these, making the formula would take the time that the searches for a failure can use."""


def without_cycles(program: core.Expression) -> core.Expression:
    """The variables that a closure captures become data too, which may bring further types onto a cycle."""
    for _ in range(_MOST_ROUNDS):
        if not (circular := _circular(program)):
            return program
        if any(islice(traversal.walk(program), _MOST_NODES, None)):
            break
        from hflz_ocaml.lowering.closures import as_data

        program = as_data(program, circular)
    raise Untranslatable("too much of its code is stored in data that it takes or changes itself")


def _circular(program: core.Expression) -> set[Type]:
    types = within(list({node.type: None for node in traversal.walk(program)}))
    edges = {type: _parts(type, mutable=False) for type in types}
    if found := _functions_on_cycles(edges):
        return found
    calls, regions = effects(program)
    payloads = (calls.exceptions.members if calls.exceptions else None) or {}
    for type in types:
        edges[type] += [part for region in regions.of_call(type) for part in _parts(region, mutable=True)]
        edges[type] += [part for each in calls.handlers(type) for part in payloads[each]] if type.name == "->" else []
    return _functions_on_cycles(edges)


def _functions_on_cycles(edges: dict[Type, list[Type]]) -> set[Type]:
    return {type for group in cycles(edges) for type in group if type.name == "->"}


def _parts(type: Type, mutable: bool) -> list[Type]:
    """Those that are in the state of its region, or else those that are in the value itself."""
    if type.members is None:
        return list(type.args) if mutable != (type.name in ("*", "->")) else []
    pairs = [pair for each, types in type.members.items() for pair in zip(each.fields, types, strict=True)]
    return [part for field, part in pairs if field.mutable == mutable]
