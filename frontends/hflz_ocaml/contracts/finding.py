"""Finds the specifications of a file, and the definition or `val` that each belongs to."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from tree_sitter import Node

from hflz_ocaml.contracts import File
from hflz_ocaml.contracts.specifications import Specification, specification
from hflz_ocaml.ir.places import Places
from hflz_ocaml.readers.embedded.lexing import comments, masked
from hflz_ocaml.readers.embedded.parsing import name, parts, syntax_tree

_STRUCTURES = ("compilation_unit", "structure", "signature")
_BETWEEN = ("compilation_unit", "structure", "signature", "module_definition", "module_binding")
_NAMES = ("value_name", "parenthesized_operator")


class Found(NamedTuple):
    """Its definitions can be used until the place `reach`. Its clauses are about a value, or else have a `problem`.

    A definition has its name at the place `at`, and its phrase goes to `end`. A `val` has a `path` instead.
    """

    specification: Specification
    reach: int
    at: int | None = None
    end: int | None = None
    path: Sequence[str] = ()
    problem: str = ""


def specifications(file: File, places: Places) -> list[Found]:
    data, buffer = file.data, masked(file.data)
    root = syntax_tree(buffer, is_interface=bool(file.implementation))
    buffer[:] = data
    spans = [(start, start + 3, end - 2) for start, end in comments(data) if data.startswith(b"(*@", start)]
    place, found = partial(_place, file, places), []
    for anchor, start, end in sorted([*spans, *(_attributes(root, data) if b"@gospel" in data else ())]):
        text = data[start:end].decode("utf-8", "surrogateescape")
        read = specification(text, partial(_in_text, place, start, text))
        around = _around(root, anchor)
        reach = next((node.end_byte for node in reversed(around[1:]) if node.type in _STRUCTURES), len(data))
        found.append(_attached(Found(read, place(reach)), around, anchor, place, bool(file.implementation)))
    return found


def _place(file: File, places: Places, offset: int) -> int:
    if places.is_in_source(file.at):
        return offset
    line, column = file.data.count(b"\n", 0, offset) + 1, offset - file.data.rfind(b"\n", 0, offset) - 1
    return places.in_file_of(file.at, line, column)


def _in_text(place: Callable[[int], int], start: int, text: str, position: int) -> int:
    return place(start + len(text[:position].encode("utf-8", "surrogateescape")))


def _attributes(root: Node, data: bytes) -> Iterator[tuple[int, int, int]]:
    """`[@@gospel {| ... |}]` stands for a comment after the item. Gives that place, and the span of its text."""
    stack = [root]
    while stack:
        node = stack.pop()
        stack += node.named_children
        if node.type in ("item_attribute", "floating_attribute") and node.named_children[0].text == b"gospel":
            payload = node.named_children[-1]
            start, end = payload.start_byte + 1, payload.end_byte - 1
            if data.startswith(b"{", payload.start_byte):
                start, end = data.find(b"|", start) + 1, data.rfind(b"|", start, end)
            owner = node.parent if node.parent and node.type == "item_attribute" else node
            yield owner.end_byte, start, end


def _around(root: Node, offset: int) -> list[Node]:
    """From the outermost."""
    found = [root]
    while inner := [each for each in found[-1].named_children if each.start_byte < offset < each.end_byte]:
        found.append(inner[0])
    return found


def _attached(found: Found, around: list[Node], offset: int, place: Callable[[int], int], in_interface: bool) -> Found:
    before = [each for each in parts(around[-1]) if each.end_byte <= offset]
    owner = before[-1] if before else around[-1]
    if owner.type == "value_specification" and in_interface and all(each.type in _BETWEEN for each in around):
        modules = [name(each.children[0]) for each in around if each.type == "module_binding"]
        return found._replace(path=[*modules, name(parts(owner)[0])])
    phrase, outer = (owner, around[-1]) if owner.type == "value_definition" else (around[-1], around[-2:][0])
    if phrase.type == "value_definition" and outer.type in _STRUCTURES and before:
        binding = parts(owner)[-1] if owner is phrase else owner
        if (pattern := parts(binding)[0]).type in _NAMES:
            return found._replace(at=place(pattern.start_byte), end=place(phrase.end_byte))
    if owner.type == "value_specification":
        return found._replace(problem="contracts in module types and in the results of functors are not supported")
    return found._replace(problem="it does not follow the definition of a name in a structure, or a `val`")
