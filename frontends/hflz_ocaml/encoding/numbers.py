"""The meaning in a formula of the primitives on floats, integers of fixed width and Unicode characters.

An integer of fixed width is its value, and each operation wraps around as the machine does.
"""

from collections.abc import Sequence

from hflz_chc import terms
from hflz_chc.terms import Term, between, plus
from hflz_ocaml.encoding.bits import bitwise
from hflz_ocaml.encoding.floats import Floats
from hflz_ocaml.encoding.layout import Layout
from hflz_ocaml.encoding.symbolic import Value, as_term, leaves, natural
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.numbers import FIXED, INT_BITS, limits, wrapped
from hflz_ocaml.ir.types import FLOAT, UCHAR

_LOGICAL = {"logand": "land", "logor": "lor", "logxor": "lxor"}


def _wrapped(value: Term, bits: int) -> Term:
    """The case without wrapping stands apart, since solvers do much better without `mod`."""
    if value.op == "const":
        return terms.num(wrapped(value.data, bits))
    least, greatest = limits(bits)
    around = plus(terms.mod(plus(value, -least), terms.num(1 << bits)), least)
    return terms.ite(between(least, value, greatest), value, around)


def _wrapped_once(value: Term, bits: int) -> Term:
    """Of a value that is at most one turn outside the range."""
    least, greatest = map(terms.num, limits(bits))
    from_below = terms.ite(terms.lt(value, least), plus(value, 1 << bits), value)
    return terms.ite(terms.gt(value, greatest), plus(value, -(1 << bits)), from_below)


def _unsigned(value: Term, bits: int) -> Term:
    return terms.ite(natural(value), value, plus(value, 1 << bits))


class Numbers:
    def __init__(self, layout: Layout) -> None:
        self._layout, self._builder = layout, layout.builder
        literals = [each.value for each in traversal.literals(layout.program) if isinstance(each.value, float)]
        self._floats = Floats(layout.builder, literals)

    def apply(self, node: core.Primitive, values: Sequence[Value]) -> Value:
        """A divisor is not zero."""
        type, _, name = node.name.partition("_")
        if "parse" in (type, name):
            return self._layout.some_result(node.type, (node.name, *leaves(tuple(values))))
        if name == "unspecified":
            return self._layout.any_value(FLOAT)
        args = [self._in_range(arg, as_term(value)) for arg, value in zip(node.args, values, strict=True)]
        if type == "uchar":
            return args[0]
        if node.name == "int_of_fixed":
            return args[0] if _width(node.args[0]) < INT_BITS else _wrapped_once(args[0], INT_BITS)
        if name in ("to_int", "of_float"):
            return self._floats.truncated(args[0], _width(node))
        if type in FIXED:
            return self._fixed(node, name, args)
        return self._floats.apply(name, args) if node.type.resolved() is FLOAT else self._layout.any_value(node.type)

    def _in_range(self, operand: core.Expression, value: Term) -> Term:
        """Saying so spares the solver an invariant."""
        type = operand.type.resolved()
        if value.op == "var" and (type.name in FIXED or type is UCHAR):
            self._builder.current.assume(self._layout.in_range(type, value))
        return value

    def _fixed(self, node: core.Primitive, name: str, args: Sequence[Term]) -> Value:
        bits, left, right = _width(node), args[0], args[-1]
        match name:
            case "of_integer":
                is_narrower = node.args[0].type.resolved().name in FIXED and _width(node.args[0]) <= bits
                return left if is_narrower else _wrapped(left, bits)
            case "add":
                return _wrapped_once(terms.add(args), bits)
            case "sub":
                return _wrapped_once(terms.sub(left, right), bits)
            case "mul":
                return _wrapped(terms.mul(left, right), bits)
            case "div":
                return _wrapped_once(terms.truncated_div(left, right), bits)
            case "rem":
                return terms.truncated_mod(left, right)
            case "unsigned_div" | "unsigned_rem":
                divide = terms.div if name == "unsigned_div" else terms.mod
                return _wrapped_once(divide(_unsigned(left, bits), _unsigned(right, bits)), bits)
            case "logand" | "logor" | "logxor":
                result = bitwise(self._builder, _LOGICAL[name], left, right, precise=True)
                return self._in_range(node, result)
        return self._shift(node, name, left, right)

    def _shift(self, node: core.Primitive, name: str, value: Term, count: Term) -> Value:
        """OCaml leaves the result open if the count is not below the width."""
        bits = _width(node)
        is_proper = between(0, count, bits - 1)
        if count.op == "const" and is_proper is terms.TRUE:
            power = terms.num(1 << count.data)
            if name == "shift_left":
                return _wrapped(terms.mul(value, power), bits)
            return terms.div(_unsigned(value, bits) if name != "shift_right" and count.data else value, power)
        shrinks = terms.and_([is_proper, natural(value), terms.boolean(name != "shift_left")])
        return self._builder.guess(
            terms.INT,
            lambda result: terms.and_(
                [self._layout.in_range(node.type.resolved(), result), terms.implies(shrinks, between(0, result, value))]
            ),
        )


def _width(node: core.Expression) -> int:
    kind = FIXED.get(node.type.resolved().name)
    return kind.bits if kind else INT_BITS
