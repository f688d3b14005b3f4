"""Installed libraries, as their `META` files describe them."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from hflz.support.inputs import read
from hflz_chc.support.graphs import closure

_ENTRY = r'#.*|package\s*"([^"]*)"\s*\(|(\))|([\w.]+)\s*(?:\(([^)]*)\))?\s*\+?=\s*"((?:[^"\\]|\\.)*)"'
_PREDICATES = {"byte", "mt", "mt_posix"}
_LEVELS = 4


class Package(NamedTuple):
    """`archives` have no extension. `home` is the folder that holds its main package among others."""

    name: str
    folder: Path
    requires: tuple[str, ...]
    archives: tuple[str, ...]
    home: Path


def meta_over(folder: Path) -> Path | None:
    """That of a package within a package is further up."""
    return next(filter(os.path.isfile, [each / "META" for each in (folder, *folder.parents)[:_LEVELS]]), None)


class Packages:
    def __init__(self, standard_library: Path) -> None:
        self._standard = standard_library
        self._described: dict[Path, list[Package]] = {}

    def needed_by(self, folders: Iterable[Path]) -> list[Package]:
        """The packages in these folders and those that they require, in the order of linking."""
        own = [each for folder in folders for each in self._in_file(meta_over(folder)) if each.folder == folder]
        return closure(own, self._required)

    def _required(self, package: Package) -> Iterator[Package]:
        listed = [Path(each).resolve() for each in os.environ.get("OCAMLPATH", "").split(os.pathsep) if each]
        homes = [*listed, package.home, self._standard.parent, self._standard]
        for name in package.requires:
            described = (each for home in homes for each in self._in_file(home / name.partition(".")[0] / "META"))
            if found := next((each for each in described if each.name == name), None):
                yield found

    def _in_file(self, meta: Path | None) -> list[Package]:
        if meta is None or not os.path.isfile(meta):
            return []
        if meta not in self._described:
            folders: dict[tuple[str, ...], Path] = {(): meta.parent}
            self._described[meta] = []
            for path, variables in _variables(read(meta).text).items():
                folders[path] = self._folder(folders[path[:-1]], "".join(variables.get("directory", [])))
                archives = [each.removesuffix(".cma") for each in _words(variables.get("archive", []))]
                name, requires = ".".join([meta.parent.name, *path]), _words(variables.get("requires", []))
                self._described[meta].append(
                    Package(name, folders[path], requires, tuple(archives), meta.parent.parent)
                )
        return self._described[meta]

    def _folder(self, outer: Path, written: str) -> Path:
        return (self._standard / written[1:] if written.startswith(("^", "+")) else outer / written).resolve()


def _variables(text: str) -> dict[tuple[str, ...], dict[str, list[str]]]:
    """Those that apply to a program in bytecode, for the main package and each one inside."""
    path: tuple[str, ...] = ()
    found: dict[tuple[str, ...], dict[str, list[str]]] = {path: {}}
    for package, closing, variable, predicates, value in re.findall(_ENTRY, text):
        if package:
            found.setdefault(path := (*path, package), {})
        elif closing:
            path = path[:-1]
        elif variable and all(map(_holds, _words([predicates]))):
            found[path].setdefault(variable, []).append(value)
    return found


def _holds(predicate: str) -> bool:
    return (predicate.lstrip("-") in _PREDICATES) != predicate.startswith("-")


def _words(texts: Sequence[str]) -> tuple[str, ...]:
    return tuple(" ".join(texts).replace(",", " ").split())
