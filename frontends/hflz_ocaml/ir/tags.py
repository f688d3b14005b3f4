"""Polymorphic variants. All their tags are constructors of one open type, ordered as OCaml orders them."""

from collections.abc import Sequence
from functools import cache

from hflz_ocaml.ir.predefined import TAGS, UNKNOWN
from hflz_ocaml.ir.types import Constructor, Declaration, Field, Type

_BLOCKS = 1 << 32
"""Those with an argument come after all others."""


@cache
def tag(name: str, has_argument: bool) -> Constructor:
    """`name` has no backquote. Several arguments are one tuple."""
    code = 0
    for byte in name.encode("utf-8", "surrogateescape"):
        code = (223 * code + byte) % (1 << 31)
    code -= (code >> 30) << 31
    return Constructor(
        f"`{name}", TAGS, [Field(UNKNOWN)] if has_argument else [], code + _BLOCKS if has_argument else code
    )


def define_row(declaration: Declaration, cases: Sequence[tuple[str, Type | None]]) -> None:
    """Make it the type of these tags, with arguments of these types. They may mention it and its parameters."""
    declaration.prefix = ""
    for own in declaration.define([(f"`{name}", [Field(type)] if type else []) for name, type in cases]):
        own.shared = tag(own.name[1:], bool(own.fields))


def row(cases: Sequence[tuple[str, Type | None]]) -> Type:
    """A type without a name, such as that of the parameter of an entry point."""
    ordered = sorted(cases, key=lambda case: case[0])
    declaration = _row(tuple([(name, type is not None) for name, type in ordered]))
    return declaration.of(*[type for _, type in ordered if type])


@cache
def _row(cases: tuple[tuple[str, bool], ...]) -> Declaration:
    declaration = Declaration(f"[ {' | '.join([f'`{name}' for name, _ in cases])} ]", sum(each for _, each in cases))
    params = iter(declaration.params)
    define_row(declaration, [(name, next(params) if has_argument else None) for name, has_argument in cases])
    return declaration
