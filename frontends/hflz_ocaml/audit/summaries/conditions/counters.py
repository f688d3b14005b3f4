"""The parameters and references that the text shows to move in one direction only."""

from collections.abc import Sequence
from functools import cache

from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.core import Apply, Binder, Definition, Expression, Function, Use, is_use
from hflz_ocaml.ir.predefined import CELL

_STEPS = {"Stdlib.incr": 1, "Stdlib.decr": -1}


@cache
def directions(group: Definition, wraps: bool) -> dict[int, int]:
    """1 for each parameter of a lone function that its own calls never decrease, and -1 if they never increase it."""
    if len(group.bindings) > 1 or not isinstance(function := group.bindings[0][1], Function):
        return {}
    name, nodes, found = group.binders[0], list(traversal.walk(function)), {}
    calls = [node for node in nodes if isinstance(node, Apply) and is_use(node.function, name)]
    is_only_called = len(calls) == sum(is_use(node, name) for node in nodes)
    for position, param in enumerate(core.curried(function)[0] if is_only_called else ()):
        signs = {_sign(each.args[position:], core.plain_variable(param), wraps) for each in calls} - {0}
        if len(signs) == 1 and (sign := signs.pop()):
            found[position] = sign
    return found


def _sign(args: Sequence[Expression], param: Binder | None, wraps: bool) -> int | None:
    """Of what the first argument adds to the parameter."""
    match args:
        case [Use() as use, *_] if use.binder is param:
            return 0
        case [core.Primitive(name="+" | "-", args=[left, core.Constant(value=int(step))]) as total, *_]:
            if is_use(left, param) and step > 0 and (isinstance(total, core.Step) or not wraps):
                return 1 if total.name == "+" else -1
    return None


@cache
def direction(scope: core.Let) -> int:
    """Likewise for the `ref` that it defines, or else 0. Nothing but `!` and such steps may use that."""
    (pattern, made), *others = scope.definition.bindings
    name, signs, seen = core.plain_variable(pattern), set[int | None](), 0
    if others or scope.definition.recursive or not (name and isinstance(made, core.Construct)):
        return 0
    nodes = list(traversal.walk(scope.body)) if made.constructor is CELL else []
    for node in nodes:
        if isinstance(node, core.Get | core.Set) and is_use(node.record, name):
            seen += 1
            signs.update([_step(node.value, name)] if isinstance(node, core.Set) else [])
        elif isinstance(node, Apply) and node.function.origin in _STEPS and is_use(node.args[0], name):
            seen += 1
            signs.add(_STEPS[node.function.origin])
    return (signs.pop() or 0) if len(signs) == 1 and seen == sum(is_use(node, name) for node in nodes) else 0


def _step(value: Expression, cell: Binder) -> int | None:
    match value:
        case core.Primitive(name="+" | "-", args=[core.Get() as old, core.Constant(value=int(step))]):
            if is_use(old.record, cell) and step > 0:
                return 1 if value.name == "+" else -1
    return None
