"""Model bigarrays in proofs: their layout and dimensions, which never change.

The dimension of a vector is its length. One of a matrix is not bounded like a length, since another may be 0.
"""

import re
from collections.abc import Callable, Sequence

from hflz_chc.terms import FALSE, Term, and_, eq, ite, num
from hflz_ocaml.audit.summaries.conditions.arithmetic import ONE, ZERO
from hflz_ocaml.audit.summaries.conditions.machine import Machine
from hflz_ocaml.audit.summaries.conditions.symbols import Range, revealed, within
from hflz_ocaml.audit.summaries.conditions.values import CELLS, Unknown, Value, component
from hflz_ocaml.audit.summaries.conditions.views import Views
from hflz_ocaml.ir import core
from hflz_ocaml.ir.core import Primitive
from hflz_ocaml.ir.numbers import INT_BITS, limits
from hflz_ocaml.ir.types import Type, arrows

_MOST_DIMENSIONS = 16
_ELEMENTS = {
    "int8_unsigned_elt": (0, 255),
    "int8_signed_elt": (-128, 127),
    "int16_unsigned_elt": (0, 65535),
    "int16_signed_elt": (-32768, 32767),
}


def is_vector(type: Type) -> bool:
    declaration = type.declaration
    return bool(declaration and declaration.at is None and declaration.prefix.endswith("Bigarray.Array1."))


def measure(machine: Machine, node: Primitive, args: Sequence[Value]) -> Term | None:
    """Its result, if it only gives a dimension of its argument, or the first index for a guard."""
    if _matches(node, "the C function `caml_ba_layout`") and not _signature(node):
        return ite(_is_fortran(machine.views, args[0]), ONE, ZERO)
    found = _matches(node, r"the C function `%caml_ba_dim_([123])`|`Bigarray\.Array1\.dim`")
    if not found or len(args) != 1:
        return None
    dimension = _dimension(machine.views, args[0], int(found[1] or 1), _is_on_vectors(node))
    machine.assume(within(dimension, (0, limits(INT_BITS)[1])))
    return dimension


def promise(machine: Machine, node: Primitive, args: Sequence[Value]) -> Callable[[Value], Term]:
    """What will hold of the bigarray that it returns."""
    views, sizes, layouts = machine.views, list[Term](), list[Term]()
    if (found := _matches(node, r"`Bigarray\.Array([123])\.(create|init)`")) and len(args) >= int(found[1]) + 2:
        sizes = [views.integer(each) for each in args[2 : int(found[1]) + 2]]
    elif _matches(node, r"`Bigarray\.Array[123]\.of_array`") and len(args) == 3:
        sizes = [views.length(args[2])]
    elif _matches(node, "the C function `caml_ba_create`") and len(args) == 3:
        rank, cells = views.length(args[2]), machine.read(args[2], CELLS)
        sizes = [views.integer(views.element(cells, num(i))[1]) for i in range(rank.data if rank.op == "const" else 0)]
    if sizes and (signature := _signature(node)) and (own := revealed(arrows(signature)[1].args[0]).declaration):
        layouts = [views.has(args[1], each) for each in own.constructors if each.name == "Fortran_layout"]
    if isinstance(node, core.ForeignCode) and node.cuts_first_axis and len(args) == 3:
        sizes = [views.integer(args[2])]
    return lambda result: and_(
        [eq(_dimension(views, result, axis, _is_on_vectors(node)), size) for axis, size in enumerate(sizes, 1)]
        + [eq(_is_fortran(views, result), each) for each in layouts]
    )


def element_range(node: Primitive) -> Range | None:
    """Of its result, if that is a small integer."""
    if _matches(node, "the C function `caml_ba_num_dims`"):
        return 0, _MOST_DIMENSIONS
    if not (signature := _signature(node)) or not _matches(node, r"the C function `%caml_ba_(unsafe_)?ref_[123]`"):
        return None
    array = revealed(revealed(signature).args[0])
    kind = revealed(array.args[1]).declaration if len(array.args) == 3 else None
    return _ELEMENTS.get(kind.name) if kind and kind.at is None else None


def writes(node: Primitive) -> bool:
    return bool(_matches(node, r"the C function `\S*_(set|fill)\w*`"))


def _dimension(views: Views, array: Value, axis: int, of_vector: bool) -> Term:
    """A bigarray is no tuple, so the components that it lacks can stand for its dimensions."""
    return views.length(array) if of_vector and axis == 1 else views.integer(views.field(array, component(axis)))


def _is_on_vectors(node: Primitive) -> bool:
    """Whether its first argument or its result is one."""
    steps = arrows(revealed(signature)) if (signature := _signature(node)) else []
    return bool(steps) and (is_vector(revealed(steps[0].args[0])) or is_vector(revealed(steps[-1].args[1])))


def _is_fortran(views: Views, array: Value) -> Term:
    type = array.type if isinstance(array, Unknown) else None
    layout = revealed(type.args[2]).declaration if type and len(type.args) == 3 else None
    is_c = layout and layout.at is None and layout.name == "c_layout"
    return FALSE if is_c else views.truth(views.field(array, component(0)))


def _signature(node: Primitive) -> Type | None:
    return node.signature if isinstance(node, core.ForeignCode) else None


def _matches(node: Primitive, pattern: str) -> re.Match[str] | None:
    return re.fullmatch(pattern, core.first_literal(node)) if isinstance(node, core.ForeignCode) else None
