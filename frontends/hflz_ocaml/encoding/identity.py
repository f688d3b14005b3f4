"""Physical equality of immutable data. OCaml only promises that it implies structural equality."""

from hflz_chc import terms
from hflz_chc.terms import Term
from hflz_ocaml.encoding.comparison import compare
from hflz_ocaml.encoding.layout import Layout
from hflz_ocaml.encoding.symbolic import Value
from hflz_ocaml.ir.types import FLOAT, Type, is_mutable
from hflz_ocaml.lowering.flows import within


def identical(layout: Layout, type: Type, left: Value, right: Value) -> Term:
    """A NaN is not equal to itself, and `==` reads nothing mutable. So with those the structure is left out."""
    is_plain = not any(part is FLOAT or is_mutable(part) for part in within([type], into_functions=False))
    possibly = compare(layout, "=", type, left, right) if is_plain else terms.TRUE
    certainly = terms.FALSE
    if layout.is_variant(type):
        form = layout.form(type)
        constants = [each for each in form.members if not each.fields]
        certainly = terms.or_([terms.and_([form.test(left, each), form.test(right, each)]) for each in constants])
    return terms.or_([certainly, terms.and_([possibly, layout.builder.guess(terms.BOOL)])])
