"""Find the effects of one node of a monomorphic program, apart from its parts and the functions that it calls."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hflz_ocaml.ir.core import (
    Argument,
    Cells,
    Construct,
    Constructed,
    Expression,
    Get,
    Let,
    Match,
    Pattern,
    Primitive,
    Set,
    Wildcard,
    subpatterns,
)
from hflz_ocaml.ir.coverage import covers, is_exhaustive
from hflz_ocaml.ir.predefined import INVALID_ARGUMENT, MATCH_FAILURE
from hflz_ocaml.ir.primitives import ORDERINGS, PRIMITIVES
from hflz_ocaml.ir.traversal import patterns
from hflz_ocaml.ir.types import Constructor, Type, is_mutable, parts_of
from hflz_ocaml.lowering.comparisons import may_meet_function
from hflz_ocaml.lowering.flows import within

MANY = 5


class Access(NamedTuple):
    """How a region is used: how many values are made in it, up to `MANY`, and whether it changes.

    A region is the type object of a mutable record, an array or a byte sequence.
    """

    allocations: int = 0
    writes: bool = False


_READ, _WRITE, _ALLOCATE = Access(), Access(0, True), Access(1, True)
_ON_ARRAYS = {
    **dict.fromkeys(["array_get", "array_get_unchecked", "string_of_array"], _READ),
    **dict.fromkeys(["bytes_get", "bytes_get_unchecked", "bytes_sub_string", "bytes_peek"], _READ),
    **dict.fromkeys(["array_set", "array_set_unchecked"], _WRITE),
    **dict.fromkeys(["bytes_set", "bytes_set_unchecked", "bytes_fill", "bytes_share"], _WRITE),
}


def raised(node: Expression) -> Sequence[Constructor]:
    match node:
        case Primitive(name="raise", args=[Construct() as exception]):
            return [exception.constructor]
        case Primitive(name="raise"):
            return exceptions_of(node.args[0].type)
        case Primitive() if may_meet_function(node):
            return [INVALID_ARGUMENT]
        case Primitive():
            return [own] if (own := PRIMITIVES[node.name].raises) else []
        case Match() if not is_exhaustive(node):
            return [MATCH_FAILURE]
        case Let() if not all(covers([pattern]) for pattern in patterns(node)):
            return [MATCH_FAILURE]
    return ()


def exceptions_of(type: Type) -> list[Constructor]:
    """All that the program mentions."""
    return list(type.resolved().members or ())


def accesses(node: Expression) -> Iterator[tuple[Type, Access]]:
    match node:
        case Construct() if node.constructor.is_mutable:
            yield node.type.resolved(), _ALLOCATE
        case Get() | Set() if node.constructor.fields[node.position].mutable:
            yield node.record.type.resolved(), _WRITE if isinstance(node, Set) else _READ
        case Primitive(name="array_make" | "array_literal" | "bytes_create" | "bytes_make") if node.args:
            yield node.type.resolved(), _ALLOCATE
        case Primitive(name="array_snapshot" | "bytes_snapshot"):
            yield from [(node.args[0].type.resolved(), _READ), (node.type.resolved(), _ALLOCATE)]
        case Primitive(name="bytes_blit" | "bytes_blit_string"):
            if node.name == "bytes_blit":
                yield ((node.args[0].type.resolved(), _READ))
            yield node.args[2].type.resolved(), _WRITE
        case Primitive() if node.name in _ON_ARRAYS:
            yield node.args[0].type.resolved(), _ON_ARRAYS[node.name]
        case Primitive() if node.name in ORDERINGS:
            yield from [(part, _READ) for part in within([node.args[0].type]) if is_mutable(part)]
        case Argument():
            yield from [(part, Access(count, True)) for part, count in _occurrences(node.type) if is_mutable(part)]
    yield from [(region, _READ) for pattern in patterns(node) for region in read_by(pattern)]


def read_by(pattern: Pattern) -> list[Type]:
    return [part.type.resolved() for part in subpatterns(pattern) if _reads(part)]


def _reads(pattern: Pattern) -> bool:
    if isinstance(pattern, Constructed):
        pairs = zip(pattern.constructor.fields, pattern.items, strict=True)
        return any(field.mutable and not isinstance(item, Wildcard) for field, item in pairs)
    return isinstance(pattern, Cells)


def _occurrences(root: Type) -> list[tuple[Type, int]]:
    """How many parts of each type one value may have, up to `MANY`."""
    counts: dict[Type, int] = {}
    stack = [root]
    while stack:
        type = stack.pop().resolved()
        if counts.get(type, 0) < MANY:
            counts[type] = counts.get(type, 0) + 1
            inner = parts_of(type)[len(type.args) if type.members is not None else 0 :]
            stack += inner * (MANY if type.name == "array" and not type.declaration else 1)
    return list(counts.items())
