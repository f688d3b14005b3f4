"""Front ends and back ends that installed packages register.

`importlib.metadata` would add 25 ms to the start-up, and would look in the working directory too.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from importlib import import_module
from typing import Any


def registered(group: str) -> list[Any]:
    """In the order of their names. Of two with one name, that which Python would import counts."""
    targets: dict[str, str] = {}
    for path in _listings():
        for name, target in _entries(path, group):
            targets.setdefault(name, target)
    return [_load(targets[name]) for name in sorted(targets)]


def _listings() -> list[str]:
    found: dict[str, str] = {}
    for folder in filter(None, sys.path):
        with suppress(OSError):
            for name in os.listdir(folder):
                if name.lower().endswith((".dist-info", ".egg-info")):
                    package = name.lower().rpartition(".")[0].partition("-")[0]
                    found.setdefault(package, os.path.join(folder, name, "entry_points.txt"))
    return list(found.values())


def _entries(path: str, group: str) -> Iterator[tuple[str, str]]:
    with suppress(OSError), open(path, "rb") as file:
        section = ""
        for line in map(str.strip, file.read().decode(errors="replace").splitlines()):
            name, equals, target = line.partition("=")
            if line.startswith("["):
                section = line.strip("[]")
            elif section == group and equals and not line.startswith(("#", ";")):
                yield name.strip(), target


def _load(target: str) -> Any:
    """`module:attribute [extras]`, of which only the module must be there."""
    module, _, attribute = target.partition("[")[0].partition(":")
    return reduce(getattr, attribute.replace(".", " ").split(), import_module(module.strip()))
