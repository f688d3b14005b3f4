"""Expand files, folders, patterns and lists to the problems that they name."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar
from unicodedata import normalize

from hflz.bench.manifest import MANIFEST, read_manifest
from hflz.bench.tasks import NoTask, matches, on_disk, read_set, read_task
from hflz.bench.verdicts import OPPOSITE
from hflz_chc.support.source import InputError

_POSITIVE_VERDICTS = {
    ".smt2": "sat",
    ".cnf": "sat",
    ".hes": "valid",
    ".hfl": "valid",
    ".in": "valid",
    ".ml": "safe",
    ".model": "holds",
    ".ari": "terminating",
}
"""By the extensions that count as problems in a folder."""

_TASKS = (".yml", ".yaml")


class Key(NamedTuple):
    """What tells one problem from another. `ask` is the command of hflz, with its options."""

    suite: str
    name: str
    ask: str

    def __str__(self) -> str:
        options = self.ask.partition(" ")[2]
        return f"{self.suite}/{self.name} {options}".rstrip()


class Problem(NamedTuple):
    """If it `is_listed`, in a manifest or a task, then `expected` is `None` only because nobody knows the verdict."""

    suite: str
    name: str
    ask: str
    path: str
    expected: str | None
    is_listed: bool

    @property
    def key(self) -> Key:
        return Key(normalize("NFC", self.suite), normalize("NFC", self.name), self.ask)


def extension(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def collect(inputs: Sequence[str], ask: str | None = None) -> list[Problem]:
    """`ask` is for the problems that bring no question of their own. A file that is named twice counts once."""
    by_file: dict[tuple[str, str], Problem] = {}
    for pattern in map(on_disk, inputs):
        if not (paths := matches(pattern)):
            raise InputError("there is no such file or folder, and none matches this as a pattern", pattern)
        for problem in _given(pattern, paths, ask):
            place = os.path.realpath(problem.path), problem.ask
            first = by_file.setdefault(place, problem)
            if first.expected is None:
                by_file[place] = first._replace(
                    expected=problem.expected, is_listed=first.is_listed or problem.is_listed
                )
            elif problem.expected not in (None, first.expected):
                raise InputError(f"this is labelled both {first.expected} and {problem.expected}", problem.path)
    by_key: dict[Key, Problem] = {}
    for problem in by_file.values():
        if (first := by_key.setdefault(problem.key, problem)) is not problem:
            message = f"this and {first.path} would both be called {problem.key}; name a folder that holds both"
            raise InputError(message, problem.path)
    return list(by_key.values())


def _given(pattern: str, paths: Sequence[str], ask: str | None) -> Iterator[Problem]:
    """The suite is the folder that was named, or the last one before a wildcard."""
    if paths != [pattern]:
        root = os.path.join("", *takewhile(lambda part: not re.search(r"[*?[]", part), Path(pattern).parts))
        wanted = [each for each in paths if os.path.isdir(each) or _is_known(each)] or paths
    else:
        root, wanted = pattern if os.path.isdir(pattern) else os.path.dirname(pattern), paths
    root = os.path.abspath(root)
    for path in wanted:
        yield from _expand(path, os.path.basename(root), root, ask)


def _is_known(path: str) -> bool:
    return extension(path) in (*_POSITIVE_VERDICTS, *_TASKS, ".set", ".tsv")


def _expand(path: str, suite: str, root: str, ask: str | None) -> Iterator[Problem]:
    if os.path.isfile(os.path.join(path, MANIFEST)):
        yield from _listed(os.path.join(path, MANIFEST), ask)
    elif os.path.isdir(path):
        yield from _found_in(path, suite, root, ask)
    elif extension(path) == ".tsv":
        yield from _listed(path, ask)
    elif extension(path) == ".set":
        for each in read_set(path):
            yield _problem(each, Path(path).stem, os.path.dirname(os.path.abspath(path)), ask)
    else:
        yield _problem(path, suite, root, ask)


def _found_in(folder: str, suite: str, root: str, ask: str | None) -> Iterator[Problem]:
    for path in sorted(Path(folder).rglob("*")):
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if not hidden and path.is_file() and extension(path.name) in (*_POSITIVE_VERDICTS, *_TASKS):
            try:
                yield _problem(str(path), suite, root, ask)
            except NoTask:
                continue


def _problem(path: str, suite: str, root: str, ask: str | None) -> Problem:
    is_task = extension(path) in _TASKS
    path, holds = read_task(path) if is_task else (path, None)
    ask = ask or _usual_question(path)
    positive = "terminating" if "--termination" in ask else _POSITIVE_VERDICTS.get(extension(path), "valid")
    expected = None if holds is None else positive if holds else OPPOSITE[positive]
    return Problem(suite, os.path.relpath(path, root), ask, path, expected, is_task)


def _usual_question(path: str) -> str:
    return "verify" if extension(path) in (".ml", ".model", ".ari") else "solve"


def _listed(manifest: str, ask: str | None) -> Iterator[Problem]:
    for entry in read_manifest(manifest):
        path = on_disk(os.path.join(os.path.dirname(manifest), entry.suite, entry.name))
        if not os.path.isfile(path):
            advice = "; `hflz bench fetch` gets it" if entry.cells.get("repo", "") not in ("", "-") else ""
            raise entry.error("name", f"there is no file {path}{advice}")
        yield Problem(
            entry.suite, entry.name, entry.ask() or ask or _usual_question(path), path, entry.expected(), True
        )


class _Named(Protocol):
    @property
    def suite(self) -> str: ...

    @property
    def name(self) -> str: ...


Item = TypeVar("Item", bound=_Named)


class Selection(NamedTuple):
    """Of the `suites` (all, if none is named), take the names that `match`, and of those `every` Nth in each suite."""

    suites: Sequence[str] = ()
    match: re.Pattern[str] | None = None
    every: int = 1

    def of(self, items: Iterable[Item]) -> list[Item]:
        by_suite: dict[str, list[Item]] = {}
        for item in items:
            by_suite.setdefault(item.suite, []).append(item)
        if not by_suite:
            raise InputError(f"no problem was found; in a folder, they end in {', '.join(_POSITIVE_VERDICTS)} or .yml")
        if unknown := [each for each in self.suites if each not in by_suite]:
            raise InputError(f"there is no suite '{unknown[0]}'; choose from {', '.join(by_suite)}")
        chosen = []
        for suite, members in by_suite.items():
            if suite in self.suites or not self.suites:
                chosen += [each for each in members if not self.match or self.match.search(each.name)][:: self.every]
        if not chosen:
            raise InputError("no problem's name fits --match")
        return chosen
