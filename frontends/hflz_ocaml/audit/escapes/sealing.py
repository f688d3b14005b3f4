"""Find the state that signatures hide from clients. Code without a model is only assumed to leave it alone."""

from collections.abc import Collection

from hflz_ocaml.audit.summaries.conditions.privacy import private_constructors
from hflz_ocaml.audit.verdicts.sites import assumption, is_inert
from hflz_ocaml.ir import core
from hflz_ocaml.ir.core import Opaque
from hflz_ocaml.ir.traversal import walk
from hflz_ocaml.ir.types import Declaration, constituents, variables
from hflz_ocaml.ir.units import Reading

_UNTYPED = ("Obj.", "Marshal.from_", "input_value")


def types_at_risk(reading: Reading) -> frozenset[Declaration]:
    """The program's hidden types, if some of its code may be able to get round a signature."""
    nodes = [node for unit in reading.units for _, value in unit.bindings for node in walk(value)]
    codes = [*reading.unread.values(), *[node for node in nodes if isinstance(node, Opaque)]]
    if not codes:
        return frozenset()
    types = [each.type for each in reading.exports.values()] + [x.type for unit in reading.units for x in unit.binders]
    known = {part.declaration for part in constituents(types) if part.declaration}
    known |= {node.constructor.declaration for node in nodes if isinstance(node, core.Construct)}
    hidden = {each for each in known if each.at is not None and (each.representation or reading.is_nameless(each))}
    hidden |= {each.declaration for each in private_constructors(reading)}
    return frozenset(hidden if any(_may_trespass(each, hidden) for each in codes) else ())


def _may_trespass(code: Opaque, hidden: Collection[Declaration]) -> bool:
    if isinstance(code, core.Cast):
        return not code.is_safe
    if not isinstance(code, core.ForeignCode):
        return code.hidden is not None and code.opens is None
    if code.library:
        return code.library.removeprefix("Stdlib.").startswith(_UNTYPED)
    if is_inert(code) or core.first_literal(code).startswith("`Bigarray."):
        return False
    if not code.signature or not assumption(code) or variables([code.signature]):
        return True
    declarations = [part.declaration for part in constituents([code.signature]) if part.declaration]
    return any(each in hidden or each.prefix.endswith("Obj.") for each in declarations)
