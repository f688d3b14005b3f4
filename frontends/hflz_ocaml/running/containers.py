"""Finds the code for the primitives on maps, and for the operations that the model names with `exactly`."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from hflz_ocaml.ir.core import Constant, Primitive
from hflz_ocaml.running.buckets import Buckets
from hflz_ocaml.running.trees import Trees
from hflz_ocaml.running.values import Value

if TYPE_CHECKING:
    from hflz_ocaml.running.machine import Machine


def container_operation(machine: "Machine", primitive: Primitive) -> Callable[..., Value]:
    """`exactly` takes a name, and then the only operand or a tuple of them."""
    if primitive.name != "exactly":
        return _method(machine, primitive.name)
    name = primitive.args[0]
    assert isinstance(name, Constant) and isinstance(name.value, bytes)
    method = _method(machine, name.value.decode())
    takes_one = method.__code__.co_argcount == 2
    return lambda name, operands: method(operands) if takes_one else method(*operands[1:])


def _method(machine: "Machine", name: str) -> Callable[..., Value]:
    method: Callable[..., Value] = getattr(Buckets(machine) if name.startswith("table_") else Trees(machine), name)
    return method
