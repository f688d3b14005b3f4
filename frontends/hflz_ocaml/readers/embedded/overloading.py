"""Disambiguate constructors and record fields.

As in OCaml, a type that is already known decides, else the latest one.
"""

from collections.abc import Sequence
from typing import TypeVar, cast

from hflz_ocaml.ir.core import (
    Components,
    Construct,
    Constructed,
    Expression,
    Get,
    Pattern,
    ProgramError,
    Set,
    Tuple,
    Unsupported,
    Wildcard,
)
from hflz_ocaml.ir.predefined import EXCEPTIONS
from hflz_ocaml.ir.types import Constructor, Declaration, Type

_Item = TypeVar("_Item", bound=Pattern | Expression | None)


def _spread(at: int, constructor: Constructor, items: Sequence[_Item]) -> Sequence[_Item]:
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
    if node.is_variant:
        assert isinstance(node, Construct | Constructed)
        node.constructor = found = _usable(node.at, _constructor(node, names[0], declaration))
        unseen = [node.identity(found)] if found.local else []
        node.items = [*unseen, *_spread(node.at, found, node.items)]  # type: ignore[assignment]
        return
    whole = isinstance(node, Construct) and node.base is None
    node.constructor = _usable(node.at, _record(node, names, whole, declaration))
    positions, seen = node.constructor.positions, set[str]()
    for name in names:
        if name not in positions:
            raise ProgramError(node.at, f"the type `{node.constructor.declaration.name}` has no field `{name}`")
        if name in seen:
            raise ProgramError(node.at, f"the field `{name}` is given twice")
        seen.add(name)
    if isinstance(node, Get | Set):
        node.position = positions[names[0]]
        if isinstance(node, Set) and not node.constructor.fields[node.position].mutable:
            raise ProgramError(node.at, f"the field `{names[0]}` is not mutable")
    elif isinstance(node, Constructed):
        given = dict(zip(names, node.items, strict=True))
        node.items = [given.get(name) or Wildcard(node.at) for name in positions]
    else:
        if whole and (missing := [name for name in positions if name not in seen]):
            raise ProgramError(node.at, f"the field `{missing[0]}` is not given")
        values = dict(zip(names, node.items, strict=True))
        node.items = [values.get(name) for name in positions]


def _constructor(node: Construct | Constructed, name: str, known: Declaration | None) -> Constructor:
    if known and name in known.by_name:
        return known.by_name[name]
    if known is EXCEPTIONS and (exceptions := _exceptions(node.candidates) or _exceptions(node.hidden())):
        return exceptions[0]
    if not node.candidates:
        raise ProgramError(node.at, f"unbound constructor `{name}`")
    return node.candidates[0]


def _exceptions(candidates: Sequence[Constructor]) -> list[Constructor]:
    return [each for each in candidates if each.declaration is EXCEPTIONS]


def _record(
    node: Construct | Constructed | Get | Set, names: Sequence[str], whole: bool, known: Declaration | None
) -> Constructor:
    """If the record is `whole`, one with no further fields comes first."""

    def misfit(record: Constructor) -> tuple[bool, bool]:
        has_more = whole and len(record.fields) != len(names) and not record.refusal
        return any(name not in record.positions for name in names), has_more

    if known and known.is_record:
        return known.constructors[0]
    if not node.candidates:
        raise ProgramError(node.at, f"unbound record field `{names[0]}`")
    fitting = next((each for each in node.candidates if not any(misfit(each))), None)
    return fitting or min([*node.candidates, *node.hidden()], key=misfit)


def _usable(at: int, constructor: Constructor) -> Constructor:
    if constructor.refusal:
        raise Unsupported(at, constructor.refusal)
    return constructor
