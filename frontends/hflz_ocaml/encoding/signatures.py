"""The equations of a program's formula, as the functions that the user wrote."""

from collections import Counter
from collections.abc import Sequence

from hflz.frontend.signatures import Data, Function, Group, Shape, Signature, plain_shape
from hflz.logic.formulas import Variable, type_of
from hflz.logic.types import PredicateType, Type
from hflz.syntax.names import is_plain
from hflz_ocaml.encoding import symbolic
from hflz_ocaml.encoding.layout import Layout
from hflz_ocaml.encoding.symbolic import identifier
from hflz_ocaml.encoding.translation import Translation
from hflz_ocaml.ir import core, types


def signatures(translation: Translation) -> list[Signature]:
    """In the order of the source. Of several with one name, by shadowing or polymorphism, the second is `name/2`."""
    seen: Counter[str] = Counter()
    found = []
    for equation, binder, function, captured in sorted(translation.functions, key=lambda each: each.binder.at):
        name = binder.name if binder.name[0].isalpha() or binder.name[0] == "_" else f"( {binder.name} )"
        seen[name] += 1
        shape = _function(translation.layout, "", function.type, function.params)
        label = name if seen[name] == 1 else f"{name}/{seen[name]}"
        found.append(Signature(label, equation, shape, [_captured(each) for each in captured]))
    return found


def _function(layout: Layout, name: str, type: types.Type, patterns: Sequence[core.Pattern]) -> Function:
    """The regions and the handlers are shown as further arguments, and the new state as further results."""
    params, result, touched, written, handlers = layout.call(type)
    shapes = [_shape(layout, each, patterns[i] if i < len(patterns) else None) for i, each in enumerate(params)]
    shapes += _flat("state", tuple([layout.state_shape(each) for each in touched]))
    for each in handlers:
        shapes += _flat(f"on_{identifier(each.name, '')}", layout.exit_shape(layout.payload(each), written))
    given, after = _shape(layout, result, None), _flat("after", tuple([layout.state_shape(each) for each in written]))
    return Function(name, shapes, Group([given, *after]) if after else given)


def _shape(layout: Layout, type: types.Type, pattern: core.Pattern | None, name: str = "") -> Shape:
    type = type.resolved()
    if isinstance(pattern, core.Named):
        name, pattern = pattern.binder.name, pattern.inner
        name = name if is_plain(name) else identifier(name, "")
    if type.name == "->":
        return _function(layout, name, type, ())
    if type.name != "*":
        parts = _flat(name, layout.shape(type))
        return parts[0] if len(parts) == 1 else Group(parts, "string" if type is types.STRING else "unit")
    patterns = pattern.items if isinstance(pattern, core.Components) else [None] * len(type.args)
    return Group([_shape(layout, item, inner, name) for item, inner in zip(type.args, patterns, strict=True)])


def _flat(name: str, shape: symbolic.Shape) -> list[Shape]:
    return [plain_shape(name, leaf) for leaf in symbolic.leaf_types(shape)]


def _captured(variable: Variable) -> Shape:
    return _from_logic(variable.name, type_of(variable))


def _from_logic(name: str, type: Type) -> Shape:
    """Only the formula knows the type of a captured variable, so its tuples are flat."""
    if not isinstance(type, PredicateType):
        return Data(name, type)
    if not type.params or not isinstance(continuation := type.params[-1], PredicateType):
        return plain_shape(name, type)
    params = type.params[:-1]
    results = [_from_logic("", each) for each in continuation.params]
    shapes = [_from_logic("", each) for each in params] or [Group(())]
    return Function(name, shapes, results[0] if len(results) == 1 else Group(results))
