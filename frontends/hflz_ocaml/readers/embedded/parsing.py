"""Syntax trees from tree-sitter. It knows all of OCaml, so what hflz lacks is refused by name."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import TYPE_CHECKING

from hflz_chc.support.source import MAX_DEPTH, TOO_DEEP
from hflz_ocaml.ir.core import ProgramError, unsupported

if TYPE_CHECKING:
    from tree_sitter import Node

_IGNORED = frozenset(["comment", "attribute", "item_attribute", "floating_attribute"])

_CONSTRUCTS = {
    "tag": "a polymorphic variant",
    "polymorphic_variant": "a polymorphic variant",
    "polymorphic_variant_type": "a polymorphic variant",
    "external": "`external`",
    "abstract_type": "a locally abstract type",
    "polymorphic_type": "an explicitly polymorphic annotation",
    "attribute_id": "an extension node",
    "new": "an object",
    "method_invocation": "an object",
    "object_type": "an object",
    "module_parameter": "a functor",
    "module_application": "a functor",
    "functor_type": "a functor",
    "package": "a first-class module",
    "package_type": "a first-class module",
    "packed_module": "a first-class module",
    "effect": "an effect handler",
}


def parse_program(data: bytes) -> Node:
    """The tree is that of the masked text. Nodes read their text from its buffer, which then gets the real one."""
    from hflz_ocaml.readers.embedded.lexing import masked

    buffer = masked(data)
    root = parse(buffer)
    buffer[:] = data
    assert root.text == data[root.start_byte : root.end_byte]
    return root


def syntax_tree(data: bytes | bytearray, is_interface: bool = False) -> Node:
    """It may have errors. The compiler's reader seldom gets here, so tree-sitter is loaded on demand."""
    from tree_sitter import Language, Parser

    grammar = _grammars().language_ocaml_interface if is_interface else _grammars().language_ocaml
    return Parser(Language(grammar())).parse(data).root_node


@cache
def _grammars() -> ModuleType:
    """The extension module of tree-sitter-ocaml. The package around it would add 9 ms of imports."""
    package = find_spec("tree_sitter_ocaml")
    spec = package and PathFinder.find_spec(f"{package.name}._binding", package.submodule_search_locations)
    return module_from_spec(spec) if spec else import_module("tree_sitter_ocaml")


def parse(data: bytes | bytearray) -> Node:
    root = syntax_tree(data)
    if root.has_error:
        raise _syntax_error(root)
    _check_depth(root)
    return root


def _check_depth(root: Node) -> None:
    stack = [(root, 0)]
    while stack:
        node, depth = stack.pop()
        if depth > MAX_DEPTH:
            raise ProgramError(node.start_byte, TOO_DEEP)
        if depth + node.descendant_count > MAX_DEPTH:
            stack += [(child, depth + 1) for child in node.named_children]


def _syntax_error(node: Node) -> ProgramError:
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    if node.is_missing:
        missing = "something" if node.is_named else f"`{node.type}`"
        return ProgramError(node.start_byte, f"syntax error: {missing} is missing")
    # An error node opens with the phrases that did parse.
    stray = next((child for child in node.children if not child.is_named), node)
    return ProgramError(stray.start_byte, "syntax error at or after this point")


def field(node: Node, name: str) -> Node:
    found = node.child_by_field_name(name)
    if found is None:
        raise refusal(node)
    return found


def parts(node: Node) -> list[Node]:
    """The named children, without comments and attributes."""
    found = [child for child in node.named_children if child.type not in _IGNORED]
    if found and found[0].type == "attribute_id":
        raise refusal(found[0])
    return found


def has_token(node: Node, token: str) -> bool:
    return any(child.type == token for child in node.children)


def text(node: Node) -> str:
    return (node.text or b"").decode("utf-8", "surrogateescape")


def name(node: Node) -> str:
    """An identifier, an operator with or without its parentheses, or a path."""
    if node.type.endswith("_path"):
        return ".".join([name(part) for part in parts(node)])
    if node.type == "parenthesized_operator":
        return "".join([text(part) for part in node.children[1:-1] if part.type not in _IGNORED])
    spelling = text(node).removeprefix("\\#")
    if spelling.isascii():
        return spelling
    from hflz_ocaml.readers.embedded.lexing import composed

    return composed(spelling)


def refusal(node: Node) -> ProgramError:
    kind = node.type
    for suffix in "_expression", "_pattern", "_definition", "_declaration", "_path":
        kind = kind.removesuffix(suffix)
    article = "an" if kind[0] in "aeiou" else "a"
    return unsupported(node.start_byte, _CONSTRUCTS.get(kind, f"{article} {kind.replace('_', ' ')}"))
