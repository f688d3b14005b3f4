"""Account for the hooks that the standard library stores and runs later, of which the model sees only some."""

from hflz_ocaml.ir.core import Opaque, first_literal
from hflz_ocaml.ir.traversal import walk
from hflz_ocaml.ir.units import Reading

RUN_HOOKS = ("exit", "pretty_print")
"""The primitives that would run them."""


def may_set_hooks(reading: Reading) -> bool:
    """Whether some code was not read, or calls a function of `Format` that has no model."""
    nodes = (node for unit in reading.units for _, value in unit.bindings for node in walk(value))
    return bool(reading.unread) or any(
        isinstance(node, Opaque) and (node.hidden is not None or first_literal(node).startswith("`Format."))
        for node in nodes
    )
