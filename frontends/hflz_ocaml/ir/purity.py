"""Decide without types whether a node may have a side effect."""

from hflz_ocaml.ir.core import (
    Apply,
    Argument,
    Cells,
    Constant,
    Construct,
    Constructed,
    Expression,
    Function,
    Get,
    Interval,
    Match,
    Pattern,
    Primitive,
    Set,
    subpatterns,
)
from hflz_ocaml.ir.primitives import ORDERINGS, PRIMITIVES
from hflz_ocaml.ir.traversal import children, patterns, walk


def may_work(expression: Expression) -> bool:
    """Whether this node alone, whatever its parts do, may call, fail, choose or touch something mutable.

    A comparison also reads the mutable parts of its operands. That is left out, since only types show it.
    """
    if isinstance(expression, Primitive) and expression.name == "format":
        return not isinstance(expression.args[0], Constant)  # A `*` may ask for more than a string can hold.
    if isinstance(expression, Primitive):
        return not PRIMITIVES[expression.name].pure and (expression.name != "array_literal" or bool(expression.args))
    if isinstance(expression, Construct | Get):
        return _may_be_mutable(expression)
    if isinstance(expression, Function):
        return False
    if isinstance(expression, Match) and expression.cases[-1].guard:
        return True
    return isinstance(expression, Apply | Set | Argument) or any(map(inspects, patterns(expression)[-1:]))


def works(value: Expression) -> bool:
    """Whether evaluating it, with its parts, may do any of that, or compare what may be mutable."""
    return any(may_work(part) or _compares_data(part) for part in walk(value, into_functions=False))


def _compares_data(node: Expression) -> bool:
    is_comparison = isinstance(node, Primitive) and node.name in ORDERINGS
    return is_comparison and not any(isinstance(operand, Constant) for operand in children(node))


def _may_be_mutable(node: Construct | Get) -> bool:
    return not node.is_variant if node.fields else node.constructor.is_mutable


def inspects(pattern: Pattern) -> bool:
    """Whether it may fail, or read something mutable."""
    return any(isinstance(part, Constant | Interval | Constructed | Cells) for part in subpatterns(pattern))
