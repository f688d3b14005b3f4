"""Syntax trees from tree-sitter. It knows all of OCaml, so what hflz lacks is refused by name."""

import re

import tree_sitter_ocaml
from tree_sitter import Language, Node, Parser

from hflz_chc.source import MAX_DEPTH, TOO_DEEP
from hflz_ocaml.core import ProgramError, unsupported

_IGNORED = frozenset(
    ["comment", "attribute", "item_attribute", "floating_attribute", "shebang", "line_number_directive"]
)

_CONSTRUCTS = {
    "tag": "a polymorphic variant",
    "polymorphic_variant": "a polymorphic variant",
    "polymorphic_variant_type": "a polymorphic variant",
    "external": "`external`",
    "abstract_type": "a locally abstract type",
    "polymorphic_type": "an explicitly polymorphic annotation",
    "attribute_id": "an extension node",
    "lazy": "`lazy`",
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

_ESCAPE = re.compile(rb"\\(?:\n[ \t]*|(\d{3})|x([0-9a-fA-F]{2})|o([0-3][0-7]{2})|u\{([0-9a-fA-F]+)\}|([\\\"'ntbr ]))")
_LETTERS = {b"n": b"\n", b"t": b"\t", b"b": b"\b", b"r": b"\r"}


def parse(data: bytes) -> Node:
    root = Parser(Language(tree_sitter_ocaml.language_ocaml())).parse(data).root_node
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
    return text(node).removeprefix("\\#")


def refusal(node: Node) -> ProgramError:
    kind = node.type
    for suffix in "_expression", "_pattern", "_definition", "_declaration", "_path":
        kind = kind.removesuffix(suffix)
    article = "an" if kind[0] in "aeiou" else "a"
    return unsupported(node.start_byte, _CONSTRUCTS.get(kind, f"{article} {kind.replace('_', ' ')}"))


def integer(node: Node) -> int:
    spelling = "".join(text(node).split()).replace("_", "").lower()
    decimal = spelling.lstrip("+-")[:2] not in ("0x", "0o", "0b")
    try:
        value = int(spelling, 10 if decimal else 0)
    except ValueError:
        construct = "a fixed-width integer" if spelling[-1] in "ln" else "a floating-point number"
        raise unsupported(node.start_byte, construct) from None
    if not decimal and abs(value) >= 1 << 62:
        raise unsupported(node.start_byte, "an integer literal that wraps around")
    return -value if value == 1 << 62 else value  # OCaml reads this one literal as min_int.


def contents(node: Node) -> bytes:
    """Of a string or a character."""
    if node.type == "quoted_string":
        return b"".join([part.text or b"" for part in node.named_children])

    def unescape(found: re.Match[bytes]) -> bytes:
        decimal, hexadecimal, octal, unicode, letter = found.groups(b"")
        try:
            if unicode:
                return chr(int(unicode, 16)).encode()
            if digits := decimal or hexadecimal or octal:
                return bytes([int(digits, 10 if decimal else 16 if hexadecimal else 8)])
        except (ValueError, OverflowError):
            raise ProgramError(node.start_byte, f"the escape `{found[0].decode()}` is out of range") from None
        return _LETTERS.get(letter, letter)

    return _ESCAPE.sub(unescape, (node.text or b"")[1:-1])


def character(node: Node) -> int:
    found = contents(node)
    if len(found) != 1:
        raise ProgramError(node.start_byte, "a character is one byte; write this as a string")
    return found[0]
