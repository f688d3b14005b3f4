"""The specs and the fairness that a file states."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hflz_chc.support.source import Source
from hflz_ocaml.ir.places import Places
from hflz_ocaml.readers.embedded.lexing import comments
from hflz_ocaml.readers.embedded.parsing import syntax_tree

_MARK = b"{SPEC}"
_PAIR = re.compile(rb"\(\s*([\w']+)\s*,\s*([\w']+)\s*\)")
_ENTRY = re.compile(rb"fairness\s*:(?:\s*%s\s*[;,]?)++(?!\s*\()" % _PAIR.pattern)


class Written(NamedTuple):
    """A formula, which starts at a character offset of the source."""

    text: str
    source: Source
    start: int = 0


class Pair(NamedTuple):
    """If the `request` happens infinitely often, so does the `response`. `at` is a byte offset."""

    at: int
    request: str
    response: str


def attributes(source: Source) -> Iterator[Written]:
    """Those of the form `[@@@hflz.spec {| ... |}]`."""
    data, places = source.encode(), Places(source)
    stack = [syntax_tree(data)]
    while stack:
        node = stack.pop()
        stack += reversed(node.named_children)
        if node.type == "attribute_id" and node.text == b"hflz.spec" and node.parent:
            payload = node.parent.named_children[-1]
            found = re.fullmatch(
                rb'"((?:[^"\\]|\\")*)"|\{([a-z_]*)\|((?:(?!\|\2\}).)*)\|\2\}', payload.text or b"", re.DOTALL
            )
            if not found:
                raise places.error(node.start_byte, "expected one formula in a string, as in [@@@hflz.spec {| ... |}]")
            group = 1 if found[1] is not None else 3
            text = found[group].decode("utf-8", "surrogateescape")
            # Each escaped quote keeps its width, so that offsets stay those of the file.
            text = re.sub(r'\\"(.*?)\\"', r' "\1" ', text) if group == 1 else text
            yield Written(text, source, len(places.text_around(payload.start_byte + found.start(group))[0]))


def fairness(source: Source) -> Iterator[Pair]:
    """The lines `fairness: (A, B)` of the comments `(*{SPEC} ... {SPEC}*)`, outside the comments in those."""
    data = source.encode()
    for start, end in comments(data):
        if not data[start + 2 : end].lstrip().startswith(_MARK):
            continue
        text = bytearray(data[start + 2 : end - 2])
        for first, last in comments(bytes(text)):
            text[first:last] = b" " * (last - first)
        for word in re.finditer(rb"\bfairness\b", text):
            if not (entry := _ENTRY.match(text, word.start())):
                raise Places(source).error(start + 2 + word.start(), "expected `fairness: (A, B)`, with two events")
            for request, response in _PAIR.findall(entry[0]):
                yield Pair(start + 2 + word.start(), request.decode(), response.decode())
