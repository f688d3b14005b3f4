"""Whether a node may do more than compute a value, judged without types."""

from hflz_ocaml.core import (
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
    patterns,
    subpatterns,
)
from hflz_ocaml.primitives import PRIMITIVES


def may_work(expression: Expression) -> bool:
    """Whether this node alone, whatever its parts do, may call, fail, choose or touch something mutable.

    A comparison also reads the mutable parts of its operands. That is left out, since only types show it.
    """
    if isinstance(expression, Primitive):
        return not PRIMITIVES[expression.name].pure and (expression.name != "array_literal" or bool(expression.args))
    if isinstance(expression, Construct | Get):
        return _may_be_mutable(expression)
    if isinstance(expression, Function):
        return False
    if isinstance(expression, Match) and expression.cases[-1].guard:
        return True
    return isinstance(expression, Apply | Set | Argument) or any(map(inspects, patterns(expression)[-1:]))


def _may_be_mutable(node: Construct | Get) -> bool:
    return not node.is_variant if node.fields else node.constructor.is_mutable


def inspects(pattern: Pattern) -> bool:
    """Whether it may fail, or read something mutable."""
    return any(isinstance(part, Constant | Interval | Constructed | Cells) for part in subpatterns(pattern))
