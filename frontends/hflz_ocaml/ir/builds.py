"""Describe the build of a program of several files: enough to report on them, and to build them again."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple


class SourceFile(NamedTuple):
    """The compiler takes the unit from the `name`. The `content` is text, or the tree that a preprocessor wrote."""

    name: str
    content: bytes
    flags: Sequence[str] = ()


class Recipe(NamedTuple):
    """How to make an executable of a program's sources and a call of its entry point."""

    files: Sequence[SourceFile]
    """In the order of compilation."""

    linked: Sequence[str]
    """The names of the `.ml` files whose top levels run, in that order."""

    opened: Sequence[str]
    """The modules in whose scope the names of the entry points have their meaning."""

    started: Sequence[str]
    """The installed units whose top levels have to run, even if nothing uses them."""

    folders: Sequence[str]
    archives: Sequence[str]
    """Of the installed libraries, in the order of linking and without the extension."""

    stubs: Sequence[SourceFile]
    """The files in C."""

    untouched: Collection[str]
    """The files that were asked for, but cannot be compiled again."""


class Build(NamedTuple):
    digest: bytes
    """Of all the code that was read, wherever it lies."""

    files: Collection[str]
    """The source files, as reports name them."""

    facts: Mapping[str, str]
    """For reports."""

    recipe: Callable[[Collection[str], bool], Recipe]
    """Takes the files, as reports name them, that have to be compiled again, and whether an entry point is called."""
