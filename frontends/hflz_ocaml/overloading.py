"""Which constructor or record a name means. As in OCaml, a type that is already known decides, else the latest one."""

from collections.abc import Sequence
from typing import TypeVar, cast

from hflz_ocaml.core import (
    Components,
    Construct,
    Constructed,
    Expression,
    Get,
    Pattern,
    ProgramError,
    Set,
    Tuple,
    Wildcard,
)
from hflz_ocaml.types import Constructor, Type

_Item = TypeVar("_Item", bound=Pattern | Expression | None)


def spread(at: int, constructor: Constructor, items: Sequence[_Item]) -> Sequence[_Item]:
    """The arguments of a constructor, from what is written after it: nothing, or one item that may be a tuple."""
    arity = len(constructor.fields) - constructor.local
    if items and isinstance(items[0], Wildcard) and arity != 1:
        return cast(Sequence[_Item], [Wildcard(at) for _ in range(arity)])
    if items and arity > 1 and isinstance(items[0], Tuple | Components) and items[0].items:
        items = cast(Sequence[_Item], items[0].items)
    if len(items) != arity:
        message = f"the constructor `{constructor.name}` expects {arity} argument(s), but is given {len(items)}"
        raise ProgramError(at, message)
    return items


def resolve(node: Construct | Constructed | Get | Set, known: Type) -> None:
    """Set the node's constructor, and put its items in order. `known` is its type, or that of its record."""
    if not node.fields:
        return
    names, node.fields = node.fields, ()
    declaration = known.resolved().declaration
    declared = declaration.constructors if declaration else []
    if node.is_variant:
        assert isinstance(node, Construct | Constructed)
        fitting = [each for each in node.candidates if each.declaration is declaration]
        found = [*fitting, *[each for each in declared if each.name == names[0]], *node.candidates]
        if not found:
            raise ProgramError(node.at, f"unbound constructor `{names[0]}`")
        node.constructor = found[0]
        node.items = spread(node.at, found[0], node.items)  # type: ignore[assignment]
        return
    whole = isinstance(node, Construct) and node.base is None
    records = declared if declaration and declaration.is_record else node.candidates
    if not records:
        raise ProgramError(node.at, f"unbound record field `{names[0]}`")
    node.constructor = min(records, key=lambda each: _misfit(each, names, whole))
    positions = {field.name: position for position, field in enumerate(node.constructor.fields)}
    for index, name in enumerate(names):
        if name not in positions:
            raise ProgramError(node.at, f"the type `{node.constructor.declaration.name}` has no field `{name}`")
        if name in names[:index]:
            raise ProgramError(node.at, f"the field `{name}` is given twice")
    if isinstance(node, Get | Set):
        node.position = positions[names[0]]
        if isinstance(node, Set) and not node.constructor.fields[node.position].mutable:
            raise ProgramError(node.at, f"the field `{names[0]}` is not mutable")
    elif isinstance(node, Constructed):
        given = dict(zip(names, node.items, strict=True))
        node.items = [given.get(name) or Wildcard(node.at) for name in positions]
    else:
        if whole and (missing := [name for name in positions if name not in names]):
            raise ProgramError(node.at, f"the field `{missing[0]}` is not given")
        values = dict(zip(names, node.items, strict=True))
        node.items = [values.get(name) for name in positions]


def _misfit(record: Constructor, names: Sequence[str], whole: bool) -> tuple[bool, bool]:
    return not {field.name for field in record.fields}.issuperset(names), whole and len(record.fields) != len(names)
