"""The comparisons of a typed copy whose outcome depends on more than the structure that formulas know."""

from hflz_ocaml.ir.core import Construct, Primitive
from hflz_ocaml.ir.numbers import FIXED
from hflz_ocaml.ir.predefined import CLOSURES, MIXED, TAGS
from hflz_ocaml.ir.primitives import EQUALITIES, IDENTITIES, ORDERINGS
from hflz_ocaml.ir.types import Type, is_mutable, parts_of
from hflz_ocaml.lowering.flows import within


def is_shallow(comparison: Primitive) -> bool:
    """Against a constant constructor, only the top of the other operand is looked at."""
    return any(isinstance(arg, Construct) and not arg.items for arg in comparison.args)


def _may_be_function(type: Type) -> bool:
    return type.name in ("->", CLOSURES) or bool(type.declaration and type.declaration.is_stand_in)


def has_other_layout(type: Type) -> bool:
    """Whether OCaml sees something else in its values than the formula has."""
    return _may_be_function(type) or type.declaration is MIXED


def is_unordered(type: Type) -> bool:
    """The order of exceptions, and of other extensions, is that in which OCaml happens to make them."""
    return bool(type.declaration and type.declaration.is_open and type.declaration is not TAGS)


def _looked_at(node: Primitive) -> list[Type]:
    return [] if is_shallow(node) else within([node.args[0].type], into_functions=False)


def may_meet_function(node: Primitive) -> bool:
    """Then it raises `Invalid_argument`."""
    return node.name in ORDERINGS and any(map(_may_be_function, _looked_at(node)))


def may_meet_cycle(node: Primitive) -> bool:
    return node.name in ORDERINGS and not is_shallow(node) and may_be_cyclic(node.args[0].type)


def may_be_cyclic(type: Type) -> bool:
    return any(is_mutable(part) and part in within(parts_of(part)) for part in within([type]))


def compares_boxes(node: Primitive) -> bool:
    """Whether it is `==` or `!=` on immutable values that may be blocks."""
    if node.name not in IDENTITIES or is_shallow(node) or is_mutable(type := node.args[0].type):
        return False
    if type.declaration:
        return any((type.members or {}).values())
    return bool(type.args) or type.name in ("string", "float", *FIXED)


def lack(node: Primitive) -> str | None:
    """The name, for a report, of what is guessed about this node."""
    if compares_boxes(node):
        return "physical equality of immutable data"
    for part in _looked_at(node) or [node.args[0].type] if node.name in ORDERINGS else ():
        if part.declaration and part.declaration.is_stand_in:
            return f"comparison of values of the type `{part.declaration.prefix}{part.name}`"
        if has_other_layout(part):
            return "comparison of " + ("values of several types" if part.declaration is MIXED else "functions")
        if is_unordered(part) and node.name not in EQUALITIES:
            return "the order of exceptions or other extensions"
    return None
