"""The OCaml implementations that a verdict is about: each version, as bytecode and as native code.

A program depends on its platform only through the primitives in `QUESTIONS`. A proof allows every answer to each
question. A run has one platform, which answers them all.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from hflz_ocaml.ir.core import Constant, Expression, Primitive

VERSIONS = (413, 414, 500, 501, 502, 503, 504)
QUESTIONS = ("since", "native", "order")


class Platform(NamedTuple):
    """The `version` of OCaml 5.2 is 502."""

    version: int
    native: bool = False

    def __str__(self) -> str:
        return f"{_spelled(self.version)} {_back_end(self.native)}"


PLATFORMS = tuple([Platform(version, native) for native in (False, True) for version in VERSIONS])


class Order(Primitive):
    """Which of `count` orders of evaluation is taken. Bytecode takes the first.

    `in_native_code` has the answer for the versions of which it is known.
    """

    def __init__(self, at: int, count: int, in_native_code: Mapping[int, int]) -> None:
        super().__init__(at, "order", [Constant(at, count)])
        self.count, self.in_native_code = count, in_native_code


def since(at: int, version: int) -> Primitive:
    return Primitive(at, "since", [Constant(at, version)])


def answer(question: Primitive, platform: Platform) -> int | None:
    """`None` if it is not known."""
    if isinstance(question, Order):
        return question.in_native_code.get(platform.version) if platform.native else 0
    if question.name == "native":
        return platform.native
    (version,) = question.args
    assert isinstance(version, Constant) and isinstance(version.value, int)
    return platform.version >= version.value


def grouped(nodes: Iterable[Expression], platforms: Sequence[Platform]) -> list[list[Platform]]:
    """The platforms, with those together that a program with these nodes cannot tell apart."""
    questions = [node for node in nodes if isinstance(node, Primitive) and node.name in QUESTIONS]
    groups: dict[tuple[int | None, ...], list[Platform]] = {}
    for platform in platforms:
        groups.setdefault(tuple([answer(each, platform) for each in questions]), []).append(platform)
    return list(groups.values())


def describe(platforms: Collection[Platform]) -> str:
    """Such as `OCaml 5.2 or later`, or `OCaml 4.13 as native code`."""
    bytecode, native = [
        _spans([each.version for each in platforms if each.native == is_native]) for is_native in (False, True)
    ]
    if bytecode == native:
        return f"OCaml {bytecode}"
    kinds = [(spans, _back_end(is_native)) for spans, is_native in ((bytecode, False), (native, True)) if spans]
    return ", or ".join([kind if spans == _spans(VERSIONS) else f"OCaml {spans} as {kind}" for spans, kind in kinds])


def _spans(versions: Collection[int]) -> str:
    spans: list[list[int]] = []
    for previous, version in zip((0, *VERSIONS), VERSIONS, strict=False):
        if version in versions and previous in versions:
            spans[-1].append(version)
        elif version in versions:
            spans.append([version])
    return " or ".join(map(_span, spans))


def _span(versions: Sequence[int]) -> str:
    first, last = _spelled(versions[0]), _spelled(versions[-1])
    if versions[-1] == VERSIONS[-1]:
        return f"{first} or later"
    return first if first == last else f"{first} to {last}"


def _spelled(version: int) -> str:
    return f"{version // 100}.{version % 100}"


def _back_end(native: bool) -> str:
    return "native code" if native else "bytecode"
