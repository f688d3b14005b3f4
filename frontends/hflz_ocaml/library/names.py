"""The names that OCaml's real library has, whether they are modelled or not. They are listed in `names.txt`."""

import os
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from hflz_ocaml.ir.platforms import VERSIONS


class Name(NamedTuple):
    """`kind` is `value`, `constructor`, `exception`, `field`, `type`, `module` or `signature`."""

    kind: str
    spelling: str
    versions: frozenset[int]


@cache
def _table() -> str:
    with open(os.path.join(os.path.dirname(__file__), "names.txt"), encoding="ascii") as file:
        return file.read()


@cache
def names_in(module: str) -> list[Name]:
    """Empty for a functor, and for a path that is not in the library."""
    found = []
    for onwards in _table().split(f"\n{module} ")[1:]:
        kind, span, *spellings = onwards.partition("\n")[0].split()
        first, _, last = span.partition("-")
        versions = frozenset([each for each in VERSIONS if int(first) <= each <= int(last or VERSIONS[-1])])
        found += [Name(kind, spelling, versions) for spelling in spellings]
    return found


def split_path(path: str) -> tuple[str, str]:
    """The module, which may be empty, and the name of a value. An operator may have dots of its own."""
    module = ".".join(takewhile(lambda part: part[:1].isupper(), path.split(".")))
    return module, path[len(module) + bool(module) :]


def versions_with(path: str) -> frozenset[int]:
    """Those that have this value, such as `List.take`. All have the model's private ones."""
    module, spelling = split_path(path)
    named = (each.versions for each in names_in(module) if each.spelling == spelling and each.kind == "value")
    return next(named, frozenset(VERSIONS))
